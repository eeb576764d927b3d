"""What the user should know about an answer that is right."""

from collections.abc import Collection, Iterator, Mapping

from packaging.version import Version

from wheelhouse.errors import WheelhouseError
from wheelhouse.model.closure import Reach, python_rejection, runs_on
from wheelhouse.model.records import PassedOver
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.resolve.rejection import rejection, why_none
from wheelhouse.resolve.releases import Release


def warnings(catalog: Catalog, chosen: Mapping[str, Release], reach: Reach) -> Iterator[str]:
    for name, release in chosen.items():
        if release.is_installed:
            continue
        if release.file.yanked is not None:
            yield f"{release} is yanked" + (f": {release.file.yanked[:200]}" if release.file.yanked else "")
        wanted = catalog.bounded(name, (need.specifier for need in reach.asked[name]))
        if release.version.is_prerelease and not (catalog.policy.pre or wanted.prereleases):
            kept = catalog.policy.keeps(release)
            yield (
                f"{release} is a pre-release, selected because "
                f"{'the existing lock has it' if kept else 'no other fits'}"
            )
        lack = None if release.file.is_wheel else rejection(catalog, name, release.version)
        if lack and lack.kind == "wheel":
            yield f"{release} {lack.text}, so it is built from source"
        metadata = catalog.metadata(release)
        for extra in sorted(reach.extras[name] - metadata.extras - {""}):
            if not catalog.rules.request.no_deps and not catalog.needs(release, extra):
                offered = f"it has {', '.join(sorted(metadata.extras))}" if metadata.extras else "it has none"
                yield f"{release} has no extra named {extra}; {offered}"
        for need in reach.asked[name]:
            was, releases = need.in_place_of, catalog.releases(name)
            # Only where the two projects share their version numbers, as a headless or binary twin does.
            same = releases.matching([was.specifier]) if was and not need.specifier else 0
            if was and same and not same & releases.bit(release.version):
                yield (
                    f"{release} replaces {was.name}{was.specifier}; to keep that range, pass --replace "
                    f"'{was.name}={name}{was.specifier}'"
                )
        for need in reach.needs[name]:
            if need.repaired_from:
                yield f"{release} has the non-standard requirement {need.repaired_from!r}, read as {need}"


def passed_over(
    catalog: Catalog, chosen: Mapping[str, Release], reach: Reach, tried: Collection[Release]
) -> Iterator[PassedOver]:
    """Yield each package that is older than its requirements allow, with the reason."""
    for name, release in sorted(chosen.items()):
        wanted = catalog.bounded(name, (need.specifier for need in reach.asked[name]))
        by_kind: dict[str, tuple[Version, str]] = {}
        for version in wanted.filter(catalog.listing(name).versions, prereleases=True):
            if version <= release.version:
                break
            if catalog.policy.pre or not version.is_prerelease:
                kind, reason = _reason(catalog, release, version, tried)
                by_kind.setdefault(kind, (version, reason))
                if kind == "kept":
                    break
        # That a release needs a newer Python is no surprise, so another reason goes before it.
        kind = next((kind for kind in ("kept", "wheel", "dependency", "python") if kind in by_kind), "")
        if kind:
            version, reason = by_kind[kind]
            reason = reason or _unmet_need(catalog, catalog.release(name, version), chosen, tried)
            yield PassedOver(name, str(release.version), str(version), kind, reason)


def _reason(catalog: Catalog, taken: Release, version: Version, tried: Collection[Release]) -> tuple[str, str]:
    """Return its kind, and its words unless they are costly to find."""
    if found := rejection(catalog, taken.name, version):
        # The cut-off, a yank and a hash list say that the release is not allowed at all.
        return {"python": "python", "wheel": "wheel", "source": "wheel", "refused": "wheel"}.get(
            found.kind, ""
        ), found.text
    newer = catalog.release(taken.name, version)
    if catalog.policy.keeps(taken):
        if newer and (lacking := _unlisted_python(catalog, newer)):
            return "python", lacking
        return "kept", "is available; --upgrade moves the existing pin"
    if catalog.policy.nearest and taken.name in catalog.policy.kept:
        return "kept", "is available; an installed package moves as little as it can"
    if newer and newer in tried and (flaw := catalog.flaw(newer)):
        return "wheel" if runs_on(catalog.metadata(newer).requires_python, catalog.rules.target) else "python", flaw
    return "dependency", ""


def _unlisted_python(catalog: Catalog, release: Release) -> str:
    """Return why the target's Python cannot take it, where only the wheel itself says so, as in a folder."""
    if release.file.requires_python or not release.file.is_wheel:
        return ""
    try:
        needed = catalog.metadata(release).requires_python
    except WheelhouseError:  # the job does not need this file
        return ""
    return "" if runs_on(needed, catalog.rules.target) else python_rejection(needed, catalog.rules.target)


def _unmet_need(
    catalog: Catalog, newer: Release | None, chosen: Mapping[str, Release], tried: Collection[Release]
) -> str:
    for need in catalog.needs(newer) if newer and newer in tried else ():
        if need.name in chosen and need.specifier.contains(chosen[need.name].version, prereleases=True):
            continue
        listed = catalog.request_listing(need.name).exception() is None
        hopeless = listed and next(catalog.choices(need.name, [need.specifier]), None) is None
        if hopeless and (reasons := why_none(catalog, need.name, need.specifier)):
            return f"needs {need}, but {reasons[0].text}"
        if need.name in chosen:
            return f"needs {need}, which conflicts with other requirements"
    return "has dependencies that conflict with other requirements"
