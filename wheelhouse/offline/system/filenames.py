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
    """Decode the output of a program or the content of a file."""
    return raw if isinstance(raw, str) else str(raw.decode("utf-8", "replace"))


def native(value):
    # type: (Any) -> Any
    """Convert parsed JSON to native strings.

    Python 2 needs byte strings: a path that is not ASCII cannot be joined to a unicode string.
    """
    if sys.version_info[0] > 2:
        return value
    if isinstance(value, dict):
        return {native(key): native(item) for key, item in value.items()}
    if isinstance(value, list):
        return [native(item) for item in value]
    return value.encode("utf-8") if hasattr(value, "encode") else value


def portable(path):
    # type: (str) -> str
    """Encode a path with one character for each byte, which JSON preserves."""
    return to_bytes(path).decode("latin-1")


def path_expression(path):
    # type: (str) -> str
    """Write a path as an ASCII expression for a .pth file, whose encoding depends on the locale."""
    escaped = re.sub(r"[^-a-zA-Z0-9_./]", lambda match: "\\x%02x" % ord(match.group()), portable(path))
    return str("getattr(os, 'fsdecode', str)(b'%s')" % escaped)


def from_portable(text):
    # type: (str) -> str
    return from_bytes(text.encode("latin-1"))


def folded(path):
    # type: (str) -> str
    """Return a key that is equal for two spellings of one name, on systems that ignore case."""
    return path.lower() if sys.platform in ("win32", "darwin") else path


def is_within(path, folder):
    # type: (str, str) -> bool
    return (folded(path) + os.sep).startswith(folded(folder).rstrip(os.sep) + os.sep)


def rebased(path, old, new):
    # type: (str, str, str) -> str
    """Return a path within the folder `old`, at the same place within `new`."""
    rest = path[len(old) :].lstrip(os.sep)
    return os.path.join(new, rest) if rest else new


def real_path(path):
    # type: (str) -> str
    """Follow the links in a path. A path with no link keeps its spelling, as on a mapped Windows drive."""
    above = path
    while not os.path.islink(above) and above != os.path.dirname(above):
        above = os.path.dirname(above)
    return os.path.realpath(path) if os.path.islink(above) else path


def shell_word(path):
    # type: (str) -> str
    """Quote a word for a printed command."""
    return path if re.match(r"[\w./-]+\Z", path) else "'%s'" % path.replace("'", "'\"'\"'")
