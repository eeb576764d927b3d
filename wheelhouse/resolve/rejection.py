"""Says why a release, or every release that a requirement allows, is of no use on the target."""

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from wheelhouse.host.text import counted
from wheelhouse.model.closure import python_rejection, runs_on
from wheelhouse.model.records import DistFile
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.targets.tags import interpreter_tag, parse_platform, platforms, wheel_tags
from wheelhouse.targets.target import Target

_SYSTEM_NAMES = {"glibc": "glibc", "musl": "musl", "macos": "macOS", "windows": "Windows"}


class Rejection(msgspec.Struct, frozen=True):
    kind: str
    text: str  # follows "name version"


_HINTS = {
    "installed": "",  # the cure depends on why it is held
    "missing": "Check the spelling, and the index (-i) or folder (-f).",
    "refused": "Choose another version or package. A rule of the policy can be waived under [[audit.waivers]].",
    "lock": "Update the lock file for this target, with the tool that wrote it.",
    "version": "Choose one of the available versions.",
    "python": "Allow another version, or use another Python on the server.",
    "wheel": "Allow another version, check the target, or supply your own wheel with -f.",
    "source": "A source distribution is used only if no matching version has a wheel and --only-binary allows it. To "
    "build from source, pass --no-binary NAME.",
    "format": "Remove the package from --no-binary.",
    "yanked": "A yanked release is used only when it is pinned with ==.",
    "early": "Pass --pre to allow pre-releases.",
    "cut-off": "Move --exclude-newer to a later date, or add --exclude-newer-package NAME=false for one package.",
    "hash": "Add the file's hash if you trust it.",
}


def hint_for(kind: str) -> str:
    return _HINTS[kind]


def rejection(catalog: Catalog, name: str, version: Version) -> Rejection | None:
    """None for a release with a file of the kind that is wanted."""
    target = catalog.rules.target
    if objection := catalog.policy.objection(name, version):
        return Rejection("refused", objection)
    if release := catalog.release(name, version):
        if (reason := release.file.yanked) is not None:
            return Rejection("yanked", "is yanked" + (f" ({reason[:200]})" if reason else ""))
        if release.file.is_wheel or not catalog.policy.formats.takes_wheels(name):
            return None
    every = catalog.listing(name).files(version)
    files = [file for file in every if not catalog.too_new(name, file)]
    fitting = [file for file in files if catalog.rank(file) is not None]
    if not fitting and (not files or any(catalog.rank(file) is not None for file in every)):
        first = min(file.uploaded or "" for file in every if file not in files)
        return Rejection("cut-off", f"is newer than the --exclude-newer date (uploaded {first[:10]})")
    if not any(runs_on(file.requires_python, target) for file in fitting or files):
        return Rejection("python", python_rejection((fitting or files)[0].requires_python, target))
    if fitting and not catalog.policy.formats.takes_wheels(name):
        return Rejection("format", "has no source distribution, and --no-binary excludes its wheel")
    sources = [file for file in files if not file.is_wheel and catalog.policy.formats.takes_sources(name)]
    if not release and (fitting or sources):
        file = (fitting or sources)[0]
        return Rejection("hash", f"has no compatible file with a listed hash ({file.filename} is sha256:{file.sha256})")
    wheels = [file for file in files if file.is_wheel]
    return (
        Rejection("wheel", wheel_rejection(wheels, target))
        if wheels
        else Rejection("source", "has only a source distribution")
    )


def wheel_rejection(wheels: list[DistFile], target: Target) -> str:
    """The nearest miss among wheels of which none fits."""
    every = {tag for wheel in wheels for tag in wheel_tags(wheel.filename)}
    places, system = {"any", *platforms(target)}, _SYSTEM_NAMES[target.system]
    for_python = {place for python, abi, place in every if _suits_python(python, abi, target)}
    newer = [
        parsed[1]
        for parsed in map(parse_platform, for_python)
        if parsed and parsed[1] and parsed[0] == target.system and parsed[2] in (target.cpu, "universal2")
    ]
    if newer and target.system_version:
        return f"needs {system} {_dotted(min(newer))}, and the target has {_dotted(target.system_version)}"
    here = {(python, abi) for python, abi, place in every if place in places}
    if abis := sorted({abi for python, abi in here if python == interpreter_tag(target)}):
        return f"has wheels for {_some(abis)}, not {target.abi}"
    if here:
        pythons = sorted({python for python, _ in here}, key=lambda tag: (tag[:3], len(tag), tag))
        return f"has wheels for {_some(pythons)}, not {interpreter_tag(target)}"
    others = sorted(for_python or {place for _, _, place in every})
    return f"has no wheel for {next(platforms(target))}, only for {_some(others)}"


def _suits_python(python: str, abi: str, target: Target) -> bool:
    major, minor = target.python
    if python == interpreter_tag(target) and abi in (target.abi, "none"):
        return True
    earlier = {f"{major}{digit}" for digit in ("", *range(minor + 1))}
    stable = target.implementation == "cpython" and not target.abi.endswith("t")
    return python[2:] in earlier and (python[:2], abi) in (("py", "none"), ("cp", "abi3" if stable else ""))


def why_none(catalog: Catalog, name: str, specifier: SpecifierSet) -> list[Rejection]:
    """Whole sentences on the releases that match and cannot be taken: the newest of each kind of trouble."""
    if installed := catalog.rules.request.installed.get(name):
        return [Rejection("installed", f"{name} {installed.version} is installed")]
    versions = catalog.listing(name).versions
    if catalog.outside_lock(name):
        return [Rejection("lock", f"{catalog.rules.request.sealed_by} lacks {name}")]
    if not versions:
        return [Rejection("missing", f"{name} was not found in any index or folder")]
    matching = list(specifier.filter(versions, prereleases=True))
    if not matching:
        shown = [str(version) for version in reversed(versions)]
        listed = ", ".join(shown) if len(shown) <= 6 else f"{shown[0]} to {shown[-1]}"
        return [Rejection("version", f"no release of {name} matches {specifier}; there {_is(shown)} {listed}")]
    by_kind: dict[str, list[tuple[Version, Rejection]]] = {}
    for version in [version for version in matching if not version.is_prerelease] + [
        version for version in matching if version.is_prerelease
    ]:
        found = rejection(catalog, name, version)
        if found is None and version.is_prerelease and not (catalog.policy.pre or specifier.prereleases):
            found = Rejection("early", "is a pre-release")
        if found:
            by_kind.setdefault(found.kind, []).append((version, found))
    sentences = []
    for kind, ((version, found), *rest) in by_kind.items():
        more = f"; likewise {counted(len(rest), 'more release')}" if rest else ""
        sentences.append(Rejection(kind, f"{name} {version} {found.text}{more}"))
    return sentences


def _is(items: list[str]) -> str:
    return "is" if len(items) == 1 else "are"


def _dotted(version: tuple[int, int]) -> str:
    return f"{version[0]}.{version[1]}"


def _some(items: list[str]) -> str:
    return ", ".join(items[:5]) + (f" and {len(items) - 5} more" if len(items) > 5 else "")
