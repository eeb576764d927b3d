"""Looks for the shared libraries that a bundle's wheels need and do not carry."""

import glob
import os

from ..system.failure import Failure
from ..system.interpreter import ask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FAMILIES = {"debian": "Debian or Ubuntu", "rhel": "RHEL and compatible systems"}
_MARKS = {"debian": "/etc/debian_version", "rhel": "/etc/redhat-release"}
_FOLDERS = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib"]


def missing_libraries(python, target):
    # type: (str, dict[str, Any]) -> list[dict[str, Any]]
    needed = target.get("libraries") or []
    sonames = [library["soname"] for library in needed]
    try:
        missing = ask(python, "scripts/loader.py", "look for libraries", *sonames) if needed else []
    except Failure:  # no ctypes, or a library that crashes when loaded alone
        folders = _FOLDERS + os.environ.get("LD_LIBRARY_PATH", "").split(":")
        folders += ["/usr/lib/%s-linux-gnu" % target["needs"]["cpu"]]
        missing = [name for name in sonames if not any(glob.glob(os.path.join(folder, name)) for folder in folders)]
    return [library for library in needed if library["soname"] in missing]


def library_warning(library):
    # type: (dict[str, Any]) -> str
    families = [family for family in sorted(_FAMILIES) if os.path.exists(_MARKS[family])] or sorted(_FAMILIES)
    packages = ["%s (%s)" % (library[family], _FAMILIES[family]) for family in families if library.get(family)]
    return "this server does not have %s, which %s needs. Install the system package %s." % (
        library["soname"],
        " and ".join(library["needed_by"]),
        " or ".join(packages) or "that provides it",
    )
