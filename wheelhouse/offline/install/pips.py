"""Finds the pip that installs a package: a carried one, or else the server's."""

import importlib
import os
import sys
import zipfile

from ..system import trees
from ..system.failure import Failure
from ..system.filenames import from_portable, to_bytes
from ..system.interpreter import ask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .early_pip import EarlyPip


class Pips(object):
    def __init__(self, tools, pythons, early=None):
        # type: (dict[str, str], list[str], EarlyPip | None) -> None
        """Collect the available pips.

        `tools` has the carried wheels by role; `pythons` may lend theirs, the first before the second.
        """
        self._tools, self._pythons, self._early = tools, pythons, early

    def role_for(self, package):
        # type: (dict[str, Any]) -> str
        return str(package["pip"]) if package.get("pip") in self._tools else "pip"

    def location(self, role="pip"):
        # type: (str) -> str
        """Return what to put on sys.path."""
        if role in self._tools:
            return self._tools[role]
        for python in self._pythons:
            for folder in map(from_portable, ask(python, "scripts/layout.py", "run " + python)["path"]):
                if os.path.isfile(os.path.join(folder, "pip", "__init__.py")):
                    return folder
        raise Failure(
            "the bundle does not include pip, and this Python has none; nothing was changed",
            hint="Create the bundle again from an index or a --find-links folder that has pip.",
        )

    def unpacked(self, role, scratch):
        # type: (str, str) -> str
        """Unpack pip, and return its folder.

        Importing from the zip would compile each module twice, which costs more than unpacking.
        """
        if role not in self._tools:
            return self.location(role)
        folder = os.path.join(scratch, "tool-" + role)
        if role == "pip" and self._early:
            self._early.move_to(folder)
        if not os.path.isdir(folder):
            with zipfile.ZipFile(self._tools[role]) as archive:
                for name in archive.namelist():
                    archive.extract(name if isinstance(name, str) else str(name), folder)
        return folder

    def discard(self, scratch):
        # type: (str) -> None
        for role in self._tools:
            trees.remove(os.path.join(scratch, "tool-" + role))


def as_requirement(path):
    # type: (str) -> str
    """Write a wheel's path as a requirement.

    pip and uv take a ";" in a path for the start of a marker.
    """
    if ";" not in path:
        return path
    urls = importlib.import_module("urllib.request" if sys.version_info[0] > 2 else "urllib")
    quoted = urls.pathname2url(path) if os.name == "nt" else urls.quote(to_bytes(path))
    return str("file:" + quoted if quoted.startswith("//") else "file://" + quoted)


def seed_for(target):
    # type: (dict[str, Any]) -> list[dict[str, Any]]
    """Return the pip that a new environment gets: the older one, where the newer would choke on what is installed."""
    tools, packages = target["tools"], target["packages"]
    roles = [package["pip"] for package in packages if package.get("pip") in tools] + ["pip"]
    if roles[0] not in tools or any(package["name"] == "pip" for package in packages):
        return []
    return [dict(tools[roles[0]], layer=0, seed=True)]
