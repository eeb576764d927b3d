"""The modules that a package may take for granted, and that a server's Python may lack."""

import sys

from wheelhouse.host.tables import table
from wheelhouse.targets.facts import Numbers, numbers_in
from wheelhouse.targets.target import Target


def _by_version(key: str) -> dict[str, Numbers]:
    rows = table(__file__, "stdlib")[key].items()
    return {name: numbers_in(version) or () for version, names in rows for name in names.split()}


ADDED_IN, REMOVED_IN = _by_version("added"), _by_version("removed")
# Up to Python 3.11, `python -m venv` installed these unasked.
FROM_SETUPTOOLS = frozenset({"pkg_resources", "setuptools"})
_PACKAGED_APART = {
    "distutils": {"dpkg": "python3-distutils"},
    "ensurepip": {"dpkg": "python3-venv"},
    "gdbm": {"dpkg": "python3-gdbm"},
    "lib2to3": {"dpkg": "python3-lib2to3"},
    "tkinter": {"dpkg": "python3-tk", "rpm": "python3-tkinter"},
    "Tkinter": {"dpkg": "python-tk"},
}


def is_standard(module: str) -> bool:
    """Return whether the standard library of any Python has this top-level module."""
    return module in sys.stdlib_module_names or module in ADDED_IN or module in REMOVED_IN or module == "__main__"


def is_for_another_system(module: str, target: Target) -> bool:
    key = "not-on-windows" if target.system == "windows" else "only-on-windows"
    return module in table(__file__, "stdlib")[key].split()


def packaged_apart(module: str, target: Target) -> str | None:
    """Return the system package that has this part of the standard library."""
    if module in REMOVED_IN and target.python >= REMOVED_IN[module]:
        return None
    return _PACKAGED_APART.get(module, {}).get(target.package_manager or "")
