"""Finds the older Python that all of a refused job's pins were made for, as with the code of an old paper."""

from collections.abc import Iterable

import msgspec

from wheelhouse.errors import ResolutionError, UsageError, WheelhouseError
from wheelhouse.model.closure import Rules
from wheelhouse.model.records import Request
from wheelhouse.model.specifiers import pins_exactly
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.targets.target import Target
from wheelhouse.targets.with_python import with_python


def older_python_hint(catalog: Catalog, excluded: frozenset[str], obstacles: Iterable[WheelhouseError]) -> str:
    """Go by the lists of files alone, so that nothing is downloaded or built for a hint.

    `excluded` are the user's own exclusions. The catalog also leaves out what blocked the resolver.
    """
    request = msgspec.structs.replace(catalog.rules.request, excluded=excluded)
    target = catalog.rules.target
    if target.implementation != "cpython" or target.python < (3, 0):
        return ""
    try:
        misfits = _pins_that_do_not_fit(catalog, request, target)
        if not any(_may_be_caused_by(obstacle, misfits) for obstacle in obstacles):
            return ""
        for version in [*(f"3.{minor}" for minor in range(target.python[1] - 1, 5, -1)), "2.7"]:
            if _all_fit(catalog, request, version):
                return (
                    f"All of your pinned versions fit Python {version}."
                    f" To include that Python in the bundle, use: --with-python {version}"
                )
    except WheelhouseError:  # the refusal itself must still be told
        pass
    return ""


def _may_be_caused_by(obstacle: WheelhouseError, misfits: set[str]) -> bool:
    if isinstance(obstacle, ResolutionError):
        return not misfits.isdisjoint(obstacle.dead_ends)
    return bool(misfits)  # a build, for lack of a wheel


def _all_fit(catalog: Catalog, request: Request, version: str) -> bool:
    try:
        (target,) = with_python([catalog.rules.target], version)
    except UsageError:  # that Python does not exist for this system
        return False
    return not _pins_that_do_not_fit(catalog, request, target)


def _pins_that_do_not_fit(like: Catalog, request: Request, target: Target) -> set[str]:
    catalog, found = Catalog(like.repository, Rules(request, target), like.policy), set()
    for name in {need.name for need in catalog.rules.roots}:
        if pins_exactly(catalog.bounded(name, [])) and not _has_file(catalog, name):
            found.add(name)
    return found


def _has_file(catalog: Catalog, name: str) -> bool:
    """Return whether the version has a usable file.

    A source counts only where its version has no wheels at all, or where the user asked for it.
    """
    release = next(catalog.choices(name, []), None)
    if release is None:
        return False
    if release.file.is_wheel or not catalog.policy.formats.takes_wheels(name):
        return True
    return not any(file.endswith(".whl") for file in catalog.listing(name).filenames(release.version))
