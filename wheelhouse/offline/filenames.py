"""File names as bytes and as JSON, the same whatever the Python and its locale."""

import os
import sys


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
