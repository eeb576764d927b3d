"""What has to change for a destination to hold a bundle's packages."""

import os

from ..environment.inventory import distributions
from ..system.failure import Failure
from ..system.filenames import is_within
from ..system.packages import normalized
from .overlaps import overwriter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..environment.inventory import Distribution

_KEPT_BY_SYNC = ("pip", "setuptools", "wheel")


class Plan(object):
    """`install` has the manifest's records, in order. `outgoing` is what they replace, and what --sync removes."""

    def __init__(self, target, sites, sync=False, absent=frozenset(), bundle="", present=None):
        # type: (dict[str, Any], list[str], bool, frozenset[str], str, list[Distribution] | None) -> None
        """`present` has the packages to consider, if not all that are in `sites`."""
        if present is None:
            present = distributions(sites)
        named = {}  # type: dict[str, list[Distribution]]
        sizes = {}  # type: dict[str, set[str]]
        for dist in present:
            named.setdefault(dist.name, []).append(dist)
            for path, size in dist.files().items():
                sizes.setdefault(path, set()).add(size)
        wanted = {package["name"] for package in target["packages"]}
        spared = wanted.union(_KEPT_BY_SYNC, map(normalized, target.get("excluded", ())))
        spared.update(one["name"] for one in target.get("relies_on", []) + target.get("supplied", []))
        if target.get("server_state", {}).get("kind"):  # the bundle adds to these
            spared.update(target["server_state"].get("packages", ()))
        unwanted = [dist for dist in present if sync and dist.name not in spared]
        # Two packages may own one file. The one that stays gets its own copy back.
        vacated = {path for dist in unwanted for path in dist.files()}

        self.install = []  # type: list[dict[str, Any]]
        self.repairs = set()  # type: set[str]
        for package in target["packages"]:
            copies = named.get(package["name"], [])
            if len(copies) == 1 and not copies[0].is_removable() and copies[0].version == package["version"]:
                continue  # the system's own package of it
            # Where a delta has left the file out, the same release from another installer has to do.
            allowed = [package["sha256"]]
            if package["path"] in absent and copies and copies[0].version == package["version"]:
                allowed.append(None)
            if len(copies) == 1 and copies[0].sha256() in allowed:
                if _is_whole(copies[0], sizes) and vacated.isdisjoint(copies[0].files()):
                    continue
                self.repairs.add(package["name"])
            self.install.append(package)
        self.order = {package["name"]: position for position, package in enumerate(target["packages"])}
        self.warnings = []  # type: list[str]
        self._repair_overwritten(target["packages"], present, named, absent, bundle)
        self.removed = unwanted
        self.outgoing = [dist for package in self.install for dist in named.get(package["name"], [])] + unwanted
        self.staying = [dist for dist in present if dist not in self.outgoing]
        self.unchanged = len(wanted) - len(self.install)
        refuse_unremovable(self.outgoing)

    def _repair_overwritten(self, packages, present, named, absent, bundle):
        # type: (list[dict[str, Any]], list[Distribution], dict[str, list[Distribution]], frozenset[str], str) -> None
        owners = {}  # type: dict[str, list[Distribution]]
        for dist in present:
            for path in dist.files():
                owners.setdefault(path, []).append(dist)
        due = {package["name"]: package for package in self.install}
        winners = {}  # type: dict[str, dict[str, Any] | None]
        for package in reversed(packages):
            name = package["name"]
            other = "" if name in due else overwriter(named[name][0], owners, winners, bundle)
            if other and package["path"] in absent:
                text = (
                    "%s has overwritten files of %s, and this delta cannot repair that. Pass its base bundle to --base"
                )
                self.warnings.append(text % (other, name))
            elif other:
                due[name] = package
                self.repairs.add(name)
            winners[name] = due.get(name)
        self.install = [package for package in packages if package["name"] in due]

    def incoming(self):
        # type: () -> list[tuple[str, str]]
        return [(package["name"], package["version"]) for package in self.install]

    def is_empty(self):
        # type: () -> bool
        return not (self.install or self.outgoing)

    def only_repairs(self):
        # type: () -> bool
        return not self.removed and len(self.repairs) == len(self.install)


def refuse_unremovable(outgoing):
    # type: (list[Distribution]) -> None
    stuck = ["%s %s (%s)" % (dist.name, dist.version, dist.info) for dist in outgoing if not dist.is_removable()]
    if stuck:
        raise Failure(
            "these packages have no list of their files, so they cannot be replaced or removed; nothing was changed",
            stuck,
            "Remove them with the tool that installed them, or install into a new --venv.",
        )


def _is_whole(distribution, sizes):
    # type: (Distribution, dict[str, set[str]]) -> bool
    """Return whether an installed package still has all its files.

    By size, which is quick. Files outside site-packages, such as settings, are the user's to edit.
    """
    for path in distribution.files():
        try:
            size = str(os.stat(path).st_size)
        except OSError:
            if not path.endswith(".pyc"):
                return False
        else:
            if sizes[path].isdisjoint((size, "")) and is_within(path, distribution.site) and path[-4:] != ".pyc":
                return False
    return bool(distribution.files())
