"""Says what a path holds, in a form that can be recorded and compared."""

import hashlib
import os
import stat

from ..bundle.sums import sha256_of
from ..system.filenames import rebased, to_bytes
from ..system.trees import files_below

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

UNREADABLE = "unreadable"
_LARGE = 2**20  # a smaller file is always read, so that even a quick edit of the same size is seen
_hashes = {}  # type: dict[tuple[object, ...], str]


def content_of(path):
    # type: (str) -> str | None
    """Return a file's sha256, or a digest of a link or a folder. None where there is nothing."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    try:
        if stat.S_ISLNK(status.st_mode):
            return link_content(os.readlink(path))
        if stat.S_ISDIR(status.st_mode):
            return "folder:" + _digest_of_folder(path)
        if not stat.S_ISREG(status.st_mode):
            return UNREADABLE
        key = path, status.st_ino, status.st_size, status.st_mtime, status.st_ctime
        if key not in _hashes or status.st_size < _LARGE:
            _hashes[key] = sha256_of(path)
        return _hashes[key]
    except EnvironmentError:
        return UNREADABLE


def link_content(end):
    # type: (str) -> str
    return "link:" + hashlib.sha256(to_bytes(end)).hexdigest()


def looks_unchanged(path, row):
    # type: (str, dict[str, Any]) -> bool
    """Return whether it still holds what the record says. A large file with its recorded size and time is not read.

    That decides only whether to leave a file alone. Before a file is replaced or removed, it is always read.
    """
    if row["content"].startswith("folder:"):
        return os.path.isdir(path)
    if os.path.isfile(path) and not os.path.islink(path):
        status = os.stat(path)
        if status.st_size != row["size"]:
            return False
        # Python 2 and copies keep a time only to the microsecond.
        if (status.st_size >= _LARGE or not os.access(path, os.R_OK)) and abs(status.st_mtime - row["mtime"]) < 2e-6:
            return True
    return bool(content_of(path) == row["content"])


def _digest_of_folder(folder):
    # type: (str) -> str
    digest = hashlib.sha256()
    for path in sorted(files_below(folder), key=to_bytes):
        name = rebased(path, folder, "").replace(os.sep, "/")
        digest.update(to_bytes("%s\0%s\0" % (name, content_of(path))))
    return digest.hexdigest()
