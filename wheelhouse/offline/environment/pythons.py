"""Finds Pythons on PATH."""

import os
import re

from ..system.failure import Failure
from ..system.interpreter import ask
from ..system.machine import describe
from ..system.matching import differences, pick_target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAME = re.compile(r"(?:python|pypy)(\d(?:\.\d+)?)?t?(?:\.exe)?$", re.IGNORECASE)


def locate(python):
    # type: (str) -> str
    """Return an absolute path, with links left as they are: an environment's Python is one."""
    if os.path.dirname(python):
        return os.path.abspath(python)
    for folder in _path():
        for name in (python, python + ".exe"):
            if _runs(os.path.join(folder, name)):
                return os.path.join(folder, name)
    raise Failure("there is no %s on PATH" % python, hint="Use --python with the full path.")


def target_for(python, targets, venv=None):
    # type: (str | None, list[dict[str, Any]], str | None) -> tuple[dict[str, Any], dict[str, Any]]
    """Return the target that fits this Python (None: the running one), and its machine.

    `venv` is the one it belongs to.
    """
    machine = ask(python, "system/machine.py", "run " + python) if python else describe()
    try:
        return pick_target(targets, machine), machine
    except Failure as failure:
        other = _fitting(targets, machine)
        if other:
            how = "Specify it with --python." if python and not venv else "Run install.py with that Python."
            failure.hint = "%s matches the bundle. %s" % (other, how)
        if venv:
            failure.hint += (
                "\nThe environment %s always uses the Python that it was created with, so choose a new folder." % venv
            )
        raise


def _fitting(targets, machine):
    # type: (list[dict[str, Any]], dict[str, Any]) -> str | None
    versions = [
        "%d.%d." % tuple(target["needs"]["python"])
        for target in targets
        if target["needs"]["system"] == machine["system"]
    ]
    tried = set()
    for folder in _path():
        for name in sorted(os.listdir(folder), reverse=True):
            match, path = _NAME.match(name), os.path.join(folder, name)
            start = match.group(1) + "." if match and match.group(1) else ""
            if not (match and any(version.startswith(start) for version in versions) and _runs(path)):
                continue
            if os.path.realpath(path) not in tried:
                tried.add(os.path.realpath(path))
                try:
                    found = ask(path, "system/machine.py", "run " + path)
                except Failure:
                    continue
                if any(not differences(target["needs"], found) for target in targets):
                    return path
    return None


def _path():
    # type: () -> list[str]
    folders = os.environ.get("PATH", "").split(os.pathsep)
    return [os.path.abspath(folder) for folder in folders if os.path.isdir(folder) and os.access(folder, os.R_OK)]


def _runs(path):
    # type: (str) -> bool
    return os.path.isfile(path) and os.access(path, os.X_OK)
