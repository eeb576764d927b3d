"""Lets pip run on a Python 3.6 to 3.9 that lacks distutils, which Debian and Ubuntu package apart.

Importing this is enough, and it acts only once pip is imported. Run as a script in a virtual environment, it puts
itself there for that environment's own pip.
"""

import importlib
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAME = "_pip_without_distutils"


def is_needed():
    # type: () -> bool
    """Return whether this Python lacks distutils.

    By its files: importing it might find the copy in setuptools, which pip switches off.
    """
    command = os.path.join(os.path.dirname(os.__file__), "distutils", "cmd.py")
    before_sysconfig = (3, 0) < sys.version_info[:2] < (3, 10)
    return before_sysconfig and os.name == "posix" and not (os.path.exists(command) or os.path.exists(command + "c"))


def use_sysconfig():
    # type: () -> None
    """Tell pip to, as distributors may. Debian's own Python looks in /usr/local, which only its distutils knew."""
    sysconfig = importlib.import_module("sysconfig")  # type: Any
    sysconfig._PIP_USE_SYSCONFIG = True
    local = "{base}/local/lib/python{py_version_short}/dist-packages"
    searched = importlib.import_module("site").getsitepackages()
    scheme = sysconfig._INSTALL_SCHEMES["posix_prefix"]
    if sysconfig.get_path("purelib") not in searched and local.format(**sysconfig.get_config_vars()) in searched:
        scheme.update(purelib=local, platlib=local, scripts="{base}/local/bin", data="{base}/local")
        scheme.update(include="{base}/local/include/python{py_version_short}")


def _stand_in_for_distutils():
    # type: () -> None
    """Provide empty replacements for the distutils modules.

    pip 21.3, the last for Python 3.6, imports these names even where it uses sysconfig.
    """
    modules = {
        "": {},
        ".cmd": {"Command": None},
        ".command": {},
        ".command.install": {"SCHEME_KEYS": (), "install": None},
        ".errors": {"DistutilsArgError": ValueError},
        ".fancy_getopt": {"FancyGetopt": list},
        ".sysconfig": {"get_python_lib": None},
        ".util": {"change_root": lambda root, path: os.path.join(root, path.lstrip(os.sep))},
    }  # type: dict[str, dict[str, Any]]
    for name in sorted(modules):
        if name or "distutils" not in sys.modules:
            module = sys.modules["distutils" + name] = type(sys)("distutils" + name)
            vars(module).update(modules[name])
        if name.count(".") == 1:
            setattr(sys.modules["distutils"], name[1:], module)
    vars(importlib.import_module("pip._internal.locations"))["_USE_SYSCONFIG"] = True


class _PipWatcher(object):
    """An import finder that finds nothing."""

    def find_spec(self, name, *_):
        # type: (str, *object) -> None
        if name == "pip._internal" and is_needed():
            use_sysconfig()
        elif name == "pip._internal.cli" and is_needed() and int(sys.modules["pip"].__version__.split(".")[0]) < 22:
            _stand_in_for_distutils()


def _settle_in():
    # type: () -> None
    site = importlib.import_module("sysconfig").get_path("purelib")
    with open(sys.argv[0], "rb") as source, open(os.path.join(site, _NAME + ".py"), "wb") as copy:
        copy.write(source.read())
    with open(os.path.join(site, _NAME + ".pth"), "wb") as hook:
        hook.write(("import %s\n" % _NAME).encode("ascii"))


if is_needed():
    if __name__ == "__main__":
        _settle_in()
    else:
        sys.meta_path.insert(0, _PipWatcher())
