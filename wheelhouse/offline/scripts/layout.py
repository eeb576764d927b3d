"""Prints where this Python installs and what it sees. With the argument "user", where it does for --user."""

import importlib
import json
import os
import site
import sys
import sysconfig

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def layout(user):
    # type: (bool) -> dict[str, Any]
    virtual = hasattr(sys, "real_prefix") or getattr(sys, "base_prefix", sys.prefix) != sys.prefix
    scheme = _scheme(user)
    notice = os.path.join(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED")
    return {
        "major": sys.version_info[0],
        "virtual": virtual,
        "root": _portable(sys.prefix if virtual else scheme["data"]),
        "sites": [_portable(scheme["purelib"]), _portable(scheme["platlib"])],
        "scripts": _portable(scheme["scripts"]),
        "path": [_portable(folder) for folder in sys.path if folder],
        "user_site": bool(getattr(site, "ENABLE_USER_SITE", False)),
        "managed": _portable(notice) if os.path.isfile(notice) and not virtual else "",
    }


def _scheme(user):
    # type: (bool) -> dict[str, str]
    """Return the install scheme.

    As pip has it: from distutils before 3.10, since that is what distributions patched.
    """
    if sys.version_info[:2] < (3, 10):
        if "_distutils_hack" in sys.modules:  # setuptools would put its own, unpatched distutils first
            getattr(sys.modules["_distutils_hack"], "remove_shim", tuple)()
        os.chdir(os.path.dirname(os.__file__))  # where there is no setup.cfg
        try:
            distribution = importlib.import_module("distutils.dist").Distribution({"script_args": ["--no-user-cfg"]})
            distribution.parse_config_files()
            command = distribution.get_command_obj("install")
            command.user = user
            command.prefix = "" if user else command.prefix
            command.finalize_options()
            return {key: getattr(command, "install_" + key) for key in ("purelib", "platlib", "scripts", "data")}
        except ImportError:
            sys.path.append(os.path.dirname(sys.argv[0]))
            adapter = importlib.import_module("without_distutils")
            sys.path.pop()
            if adapter.is_needed():
                adapter.use_sysconfig()
    if not user:
        return sysconfig.get_paths()
    preferred = getattr(sysconfig, "get_preferred_scheme", lambda _: os.name + "_user")
    return sysconfig.get_paths(preferred("user"))


def _portable(path):
    # type: (str) -> str
    """Encode a path as `filenames.portable` does."""
    path = os.path.abspath(path)
    return (path if isinstance(path, bytes) else os.fsencode(path)).decode("latin-1")


if __name__ == "__main__":
    sys.stdout.write("\n" + json.dumps(layout(sys.argv[1:] == ["user"])))
