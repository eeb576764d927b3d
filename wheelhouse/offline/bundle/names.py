"""The names of members, in a bundle, a wheel or any other archive."""

import os
import re
import sys

from ..system.failure import Failure

_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def escapes(name, windows=True):
    # type: (str, bool) -> bool
    """Return whether a member could land outside its folder. Unless `windows` is false, on Windows too."""
    if windows:
        name = name.replace("\\", "/")
    return name.startswith("/") or "/../" in "/" + name + "/" or "\0" in name or (windows and name[1:2] == ":")


def is_plain(name, windows=True):
    # type: (str, bool) -> bool
    """Return whether it stays inside its folder, and is the only spelling of its file."""
    parts = name.split("/")
    if os.name == "nt" and any(_DEVICES.match(part) or part.endswith((".", " ")) for part in parts):
        return False
    if windows and re.search(r"[\\:\x00-\x1f]", name):
        return False
    return not escapes(name, windows) and "" not in parts and "." not in parts


def place_in(folder, name):
    # type: (str, str) -> str
    """Return the path of a member on this system. A name that is not plain here is refused."""
    if not is_plain(name, os.name == "nt"):
        raise Failure("the bundle refers to a file outside its folder: %r" % name)
    if sys.version_info[0] > 2 and os.name != "nt":  # under LANG=C, Python 3.6 can spell it only as escaped bytes
        name = os.fsdecode(name.encode("utf-8", "surrogateescape"))
    return os.path.join(folder, *name.split("/"))


def make_place(folder, name):
    # type: (str, str) -> str
    path = place_in(folder, name)
    if not os.path.isdir(os.path.dirname(path)):
        os.makedirs(os.path.dirname(path))
    return path
