"""Calls pip several times with one start of it. Standard input has a call a line, its arguments parted by NUL.

The first argument is the folder that holds pip. pip ignores the order of its arguments under --no-deps, which is why
each layer of wheels is a call of its own.
"""

import gc
import importlib
import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _pip_main(folder):
    # type: (str) -> Any
    # Only pip itself is to come from there: the folder may be another Python's site-packages.
    sys.path.insert(0, folder)
    importlib.import_module("pip")
    sys.path.append(sys.path.pop(0))
    for name in ("pip._internal.cli.main", "pip._internal.main", "pip._internal", "pip"):
        try:
            main = importlib.import_module(name).main
        except (ImportError, AttributeError):
            continue
        if callable(main):
            return main
    sys.exit("the pip in %s does not run on this Python" % folder)


def _allow_names_outside_ascii():
    # type: () -> None
    """Patch pip to accept file names outside ASCII.

    Python 2's pip joins byte paths to unicode ones, and looks up as bytes what zipfile has decoded.
    """
    importlib.import_module("imp").reload(sys).setdefaultencoding("utf-8")
    importlib.import_module("zipfile").ZipInfo._decodeFilename = lambda member: member.filename


def _spare_pip_work():
    # type: () -> None
    """Speed up two parts of the standard library that pip calls for every file."""
    relpath = os.path.relpath

    def quick_relpath(path, start=None):
        # type: (Any, Any) -> Any
        is_text = isinstance(path, str) and isinstance(start, str)
        if is_text and os.path.isabs(start) and path.startswith(start + os.sep) and path == os.path.normpath(path):
            return path[len(start) + 1 :]
        return relpath(path) if start is None else relpath(path, start)

    vars(os.path)["relpath"] = quick_relpath
    vars(importlib.import_module("zipfile"))["ZipFile"] = importlib.import_module("quick_zip").QuickZip


if __name__ == "__main__":
    gc.set_threshold(500000)
    os.fsync = lambda fd: None  # these are drafts; the transaction flushes them all at once
    if os.name == "posix":
        os.environ["PATH"] = os.devnull  # or pip runs rustc and lsb_release, to describe the server to an index
    if sys.version_info[0] == 2:
        _allow_names_outside_ascii()
    sys.path.append(os.path.dirname(sys.argv[0]))
    importlib.import_module("without_distutils")
    if sys.version_info[0] > 2:
        _spare_pip_work()
    sys.path.pop()
    decode = getattr(os, "fsdecode", str)
    with io.open(0, "rb", closefd=False) as given:
        calls = given.read().split(b"\0\n")
    pip = _pip_main(sys.argv[1])
    for call in calls:
        status = pip([decode(argument) for argument in call.split(b"\0")])
        if status:
            sys.exit(status)
    os._exit(0)  # Python would take a while to free all that pip has loaded
