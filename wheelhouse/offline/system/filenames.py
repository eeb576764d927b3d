"""File names as bytes and as JSON, the same whatever the Python and its locale."""

import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def to_bytes(path):
    # type: (str) -> bytes
    if sys.version_info[0] > 2:
        return os.fsencode(path)
    else:
        return path


def from_bytes(name):
    # type: (bytes) -> str
    if sys.version_info[0] > 2:
        return os.fsdecode(name)
    else:
        return name


def utf8(text):
    # type: (Any) -> bytes
    return text if isinstance(text, bytes) else bytes(text.encode("utf-8", "surrogateescape"))


def from_utf8(raw):
    # type: (Any) -> str
    """What a program or a file says, to be read or shown."""
    return raw if isinstance(raw, str) else str(raw.decode("utf-8", "replace"))


def native(value):
    # type: (Any) -> Any
    """Parsed JSON with byte strings on Python 2: joined to a unicode one, a path with Chinese would not decode."""
    if sys.version_info[0] > 2:
        return value
    if isinstance(value, dict):
        return {native(key): native(item) for key, item in value.items()}
    if isinstance(value, list):
        return [native(item) for item in value]
    return value.encode("utf-8") if hasattr(value, "encode") else value


def portable(path):
    # type: (str) -> str
    """One character a byte, which JSON carries unharmed."""
    return to_bytes(path).decode("latin-1")


def from_portable(text):
    # type: (str) -> str
    return from_bytes(text.encode("latin-1"))


def folded(path):
    # type: (str) -> str
    """Equal for two spellings of one name, on the systems that ignore case."""
    return path.lower() if sys.platform in ("win32", "darwin") else path


def is_within(path, folder):
    # type: (str, str) -> bool
    return (folded(path) + os.sep).startswith(folded(folder).rstrip(os.sep) + os.sep)


def rebased(path, old, new):
    # type: (str, str, str) -> str
    """A path within the folder `old`, at the same place within `new`."""
    rest = path[len(old) :].lstrip(os.sep)
    return os.path.join(new, rest) if rest else new


def real_path(path):
    # type: (str) -> str
    """With its links followed. One with no link keeps its spelling, as on a mapped drive of Windows."""
    above = path
    while not os.path.islink(above) and above != os.path.dirname(above):
        above = os.path.dirname(above)
    return os.path.realpath(path) if os.path.islink(above) else path


def shell_word(path):
    # type: (str) -> str
    """For a command that is printed."""
    return path if re.match(r"[\w./-]+\Z", path) else "'%s'" % path.replace("'", "'\"'\"'")
