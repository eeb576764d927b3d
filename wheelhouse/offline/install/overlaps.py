"""Two packages may own one file, as opencv-python and its headless twin do. The later one in the bundle wins."""

import os
import re

from ..bundle.names import place_in
from ..environment.inventory import distributions
from ..environment.record import has_hash
from ..system import trees
from ..system.filenames import is_within, rebased
from ..system.listings import listing_of
from ..transaction.change import bytecode_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..environment.destination import Destination
    from ..environment.inventory import Distribution
    from .plan import Plan

_LIBRARY = re.compile(r"^[^/]+\.data/(purelib|platlib)/")


def overwriter(dist, owners, winners, bundle):
    # type: (Distribution, dict[str, list[Distribution]], dict[str, dict[str, Any] | None], str) -> str
    """Return the package whose copy of one of its files is there and should not be; empty if there is none.

    `winners` are the bundle's later packages, each with its record if it is about to be installed.
    """
    for path, digest in sorted(dist.hashes().items()):
        others = [other for other in owners[path] if other is not dist and other.hashes()[path] not in ("", digest)]
        if not (digest and others) or path.endswith(".pyc") or has_hash(path, digest):
            continue
        writers = [other for other in others if has_hash(path, other.hashes()[path])]
        if writers and not any(_still_wins(other, path, winners, bundle) for other in writers):
            return writers[0].name
    return ""


def _still_wins(dist, path, winners, bundle):
    # type: (Distribution, str, dict[str, dict[str, Any] | None], str) -> bool
    package = winners.get(dist.name)
    wheel = place_in(bundle, package["path"]) if package else ""
    if not (wheel.endswith(".whl") and os.path.isfile(wheel) and is_within(path, dist.site)):
        return dist.name in winners
    return rebased(path, dist.site, "").replace(os.sep, "/") in _paths_in(wheel)


def _paths_in(wheel):
    # type: (str) -> set[str]
    return {_LIBRARY.sub("", name) for name, _ in listing_of(wheel).members}


def separate(wheels):
    # type: (list[tuple[dict[str, Any], str]]) -> list[list[tuple[dict[str, Any], str]]]
    """Cut a list of wheels where one shares a file or a command with an earlier one, as pip takes them in any order."""
    groups, seen = [[]], set()  # type: list[list[tuple[dict[str, Any], str]]], set[str]
    for wheel in wheels:
        own = {re.sub(r"^[^/]+\.data/", "", path) for path in _paths_in(wheel[1]) if not path.endswith("/")}
        own.update("scripts/" + command for command in listing_of(wheel[1]).commands)
        if not own.isdisjoint(seen):
            groups.append([])
            seen.clear()
        groups[-1].append(wheel)
        seen.update(own)
    return groups


def settle_overlaps(destination, plan, tree):
    # type: (Destination, Plan, str) -> list[str]
    """Take out of the staged tree what a package that stays wins. Gives a warning for each package that loses files."""
    if not plan.staying:
        return []
    incoming = {}  # type: dict[str, str]
    staged = distributions(rebased(site, destination.anchor, tree) for site in destination.sites)
    for dist in sorted(staged, key=lambda dist: plan.order.get(dist.name, -1)):
        paths = (rebased(path, tree, destination.anchor) for path in dist.files() if is_within(path, tree))
        incoming.update((destination.canonical(path), dist.name) for path in paths)
    warnings = []
    for dist in plan.staying:
        lost = []
        for path, digest in sorted(dist.hashes().items()):
            path = destination.canonical(path)
            draft = rebased(path, destination.anchor, tree)
            if path not in incoming or not digest or has_hash(draft, digest) or not has_hash(path, digest):
                continue
            if plan.order.get(dist.name, -1) > plan.order.get(incoming[path], -1):
                for unwanted in [draft] + bytecode_of(os.path.dirname(draft), {os.path.basename(draft)}):
                    trees.remove(unwanted)
            elif os.path.exists(draft) and not _is_namespace_marker(path):
                lost.append(path)
        if lost:
            more = " and %d more" % len(lost[1:]) if lost[1:] else ""
            words = incoming[lost[0]], dist.name, dist.version, lost[0], more
            warnings.append(
                "%s overwrites files of %s %s, which stays installed: %s%s. If they are alternatives, keep only one"
                % words
            )
    return warnings


def _is_namespace_marker(path):
    # type: (str) -> bool
    """Return whether the file only marks a namespace package.

    The parts of an old-style namespace package each bring their own spelling of the same __init__.py.
    """
    if os.path.basename(path) != "__init__.py":
        return False
    with open(path, "rb") as file:
        return bool(re.search(b"extend_path|declare_namespace", file.read(4096)))
