"""Builds a carried sdist into a wheel, in an environment of its own."""

import os
import tempfile

from ..bundle.names import place_in
from ..environment.creation import make_venv, python_in
from ..system import trees
from ..system.failure import Failure
from ..system.interpreter import ISOLATION, ask, finish, start
from .pips import as_requirement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from .pips import Pips

# A build calls the programs of its requirements, such as cython or ninja, by name.
_PIP = ISOLATION + (
    "import os, runpy; sys.path.insert(0, sys.argv[0]); "
    "os.environ['PATH'] = os.path.dirname(sys.executable) + os.pathsep + os.environ.get('PATH', ''); "
    "os.environ['PIP_NO_INDEX'] = '1'; runpy.run_module('pip', run_name='__main__', alter_sys=True)"
)
_OFFLINE = ["--no-index", "--no-deps", "--no-cache-dir", "--disable-pip-version-check"]


def require_toolchain(python, packages):
    # type: (str, list[dict[str, Any]]) -> None
    compiled = [package["name"] for package in packages if _compiles(package)]
    lacking = ask(python, "scripts/toolchain.py", "run " + python) if compiled else []
    if lacking:
        raise Failure(
            "%s must be compiled here; nothing was changed" % ", ".join(compiled),
            lacking,
            "Install gcc and python3-dev (python3-devel on RHEL), or create the bundle on a system like this one.",
        )


def _compiles(package):
    # type: (dict[str, Any]) -> bool
    build = package.get("build")
    return bool(build and (build["compiles"] or any(map(_compiles, build["requires"]))))


class Builder(object):
    def __init__(self, bundle, python, machine, tools, pips, scratch, say):
        # type: (str, str, dict[str, Any], dict[str, str], Pips, str, Callable[[str], None]) -> None
        self._bundle, self._python, self._machine, self._tools = bundle, python, machine, tools
        self._pips, self._scratch, self._say = pips, scratch, say

    def wheel(self, package):
        # type: (dict[str, Any]) -> str
        """Return the package's file or, if that is an sdist, the wheel built from it."""
        path = place_in(self._bundle, package["path"])
        if "build" not in package:
            return path
        needed = [as_requirement(self.wheel(need)) for need in package["build"]["requires"]]
        label = "%s %s" % (package["name"], package["version"])
        self._say("Building " + label)
        folder = tempfile.mkdtemp(prefix="build-", dir=self._scratch)
        venv, output = os.path.join(folder, "env"), os.path.join(folder, "wheel")
        make_venv(self._python, self._machine, venv, self._tools, folder)
        doing = "build %s; nothing was changed" % label
        pip = [python_in(venv), "-c", _PIP, self._pips.unpacked("pip", self._scratch)]
        if needed:
            finish(start(pip + ["install", "--quiet", "--no-compile"] + _OFFLINE + needed, doing, folder), doing)
        arguments = (
            ["wheel", "--quiet", "--no-build-isolation", "--wheel-dir", output] + _OFFLINE + [as_requirement(path)]
        )
        finish(start(pip + arguments, doing, folder), doing)
        trees.remove(venv)
        return os.path.join(output, os.listdir(output)[0])
