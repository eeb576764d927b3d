"""Checks the packages that a bundle relies on and does not include, and lets an environment see those of its base."""

import os
import re

from ..environment.destination import search_path
from ..environment.inventory import distributions
from ..placing.entry import text_entry
from ..system.failure import Failure
from ..system.filenames import is_within, path_expression
from ..system.packages import metadata_places, normalized, text_of
from .breakage import needs_of, unmet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ..environment.destination import Destination
    from ..environment.inventory import Distribution
    from ..placing.entry import Area, Entry
    from .pips import Pips

_BASE_FILE = "wheelhouse-base.pth"
_PLAIN = re.compile(r"[ -~]+$")
_HINT = (
    "Install into the environment or the Python that was probed, with the same modules loaded. If its packages have "
    "changed, probe it again and make a new bundle."
)


class Reliance(object):
    def __init__(self, target, destination, base, is_asked, is_new):
        # type: (dict[str, Any], Destination, str | None, bool, bool) -> None
        """Set up the check of packages that are already installed.

        `base` is the Python whose packages a virtual environment may see. `is_asked` is --system-site-packages.
        """
        self._target, self._destination, self._base = target, destination, base
        self._relied = target.get("relies_on", [])  # type: list[dict[str, Any]]
        self._folders = []  # type: list[str]  # those of the base that the destination is to see from now on
        kind = target.get("server_state", {}).get("kind", "")
        own = []  # type: list[str]
        if self._relied and not is_new:
            own = destination.sites + search_path(destination.python)
        self._visible = _by_name(own)
        lacks_some = any("version" in one and one["name"] not in self._visible for one in self._relied)
        # A bundle that adds to an environment must not make up for a lost package with the system's.
        is_needed = (is_new and kind == "system") or (lacks_some and (is_new or kind != "environment"))
        if base and (is_asked or is_needed):
            self._folders = _package_folders(base, destination.root)
            self._visible = _by_name(own + self._folders)
        self._lacks_environment = is_new and kind == "environment" and not self._folders

    def check(self, python, pips, warn):
        # type: (str, Pips, Callable[[str], None]) -> None
        """Raise unless the packages that are there will do."""
        problems = []
        cases = []  # type: list[tuple[str, str, str]]
        for relied in self._relied:
            name, found = relied["name"], self._visible.get(relied["name"])
            needs = [(_need(asker, line), line) for asker, line in sorted(relied["needed_by"].items())]
            if self._destination.is_flat and "version" not in relied:  # the folder is most often for another machine
                warn("%s. The bundle excludes %s, so whatever uses the folder must have it" % (needs[0][0], name))
            elif found is None and "version" in relied:
                problems += ["%s, which is not installed" % need for need, _ in needs[:1]]
            elif found is None:
                warn(self._not_seen(name, ", and ".join(need for need, _ in needs[:2])))
            elif found.version != relied.get("version"):
                here = "%s %s is installed" % (name, found.version)
                cases += [("%s, and %s" % (need, here), line, found.version) for need, line in needs if line != name]
                cases += self._own_needs(found)
        faults = unmet(python, pips, [[line, None, version] for _, line, version in cases])
        if faults is None:
            problems += ["this cannot be checked: " + case[0] for case in cases]
        else:
            problems += [case[0] for number, case in enumerate(cases) if faults[number]]
        if problems:
            summary = (
                "this bundle relies on installed packages, and the versions here do not match; nothing was changed"
            )
            raise Failure(summary, problems, _HINT)

    def warnings(self):
        # type: () -> list[str]
        if not self._lacks_environment:
            return []
        return [
            "this bundle adds to an existing environment, and %s is a new one, without that environment's packages. "
            "To add to the existing one, pass its folder to --venv" % self._destination.root
        ]

    def entries(self, area, destination):
        # type: (Area, Destination) -> list[Entry]
        """Give the file that makes the destination see the packages of its base."""
        if not self._folders:
            return []
        path = os.path.join(destination.sites[0], _BASE_FILE)
        # What the environment saw before stays: an earlier bundle may rely on it.
        lines = [str(line) for line in text_of(path).splitlines() if _PLAIN.match(line)]
        for folder in self._folders:
            if _PLAIN.match(folder):  # for tools that read the file and run nothing
                lines.append(folder)
            # A plain line leaves the folder's own .pth files unread.
            lines.append("import os, site; site.addsitedir(%s)" % path_expression(folder))
        text = "".join(line + "\n" for number, line in enumerate(lines) if line not in lines[:number])
        entry = text_entry(area, path, "setting", "system-site-packages", text)
        entry.is_recorded = False  # so --sync leaves it
        return [entry]

    def _own_needs(self, dist):
        # type: (Distribution) -> list[tuple[str, str, str]]
        """List what a package that the probe did not show at this version asks of the bundle's packages."""
        versions = {package["name"]: package["version"] for package in self._target["packages"]}
        overridden = {normalized(re.split(r"[^\w.-]", line)[0]) for line in self._target.get("overrides", [])}
        return [
            ("the installed %s, and the bundle has %s" % (need, versions[name]), line, versions[name])
            for need, line, name in needs_of([dist])
            if name in versions and name not in overridden
        ]

    def _not_seen(self, name, need):
        # type: (str, str) -> str
        text = "%s. The bundle excludes %s, and %s cannot see it" % (need, name, self._destination.python)
        if self._base and name in _by_name(_package_folders(self._base, self._destination.root)):
            return "%s. To use the copy that %s has, add --system-site-packages" % (text, self._base)
        return text


def _need(asker, line):
    # type: (str, str) -> str
    return "%s needs %s" % (asker or "the bundle", line)


def _by_name(folders):
    # type: (list[str]) -> dict[str, Distribution]
    """Give the copy of each package that Python finds first. An upgrade may have left an empty folder behind."""
    found = [dist for dist in distributions(folders) if os.path.isfile(dist.info) or _has_files(dist.info)]
    return {dist.name: dist for dist in reversed(found)}


def _has_files(folder):
    # type: (str) -> bool
    return os.path.isdir(folder) and os.access(folder, os.R_OK) and bool(os.listdir(folder))


def _package_folders(python, avoided):
    # type: (str, str) -> list[str]
    """List where a Python finds packages, in its order. That includes what a cluster's modules have added."""
    folders = [folder for folder in search_path(python) if not is_within(os.path.realpath(folder), avoided)]
    return [folder for folder in folders if folder.endswith("-packages") or metadata_places(folder)]
