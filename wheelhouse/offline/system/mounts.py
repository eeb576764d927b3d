"""Where other file systems are mounted. What they hold is never ours to move or delete."""

import os
import re
import sys

from .filenames import from_bytes, is_within, rebased

_NOEXEC = 8  # ST_NOEXEC, which Python 2 does not name


class Mounts(object):
    """Those below some folders, spelled as these are."""

    def __init__(self, *folders):
        # type: (*str) -> None
        self._points = None  # type: set[str] | None
        try:
            # Nothing else shows a bind mount from the same file system.
            with open("/proc/self/mountinfo", "rb") as file:
                points = [_unescaped(line.split(b" ")[4]) for line in file.read().split(b"\n") if line]
        except EnvironmentError:
            return
        self._points = set()
        for folder in folders:
            real = os.path.realpath(folder)
            self._points.update(rebased(point, real, folder) for point in points if is_within(point, real))

    def may_exist(self):
        # type: () -> bool
        return os.name == "posix" and self._points != set()

    def __contains__(self, path):
        # type: (str) -> bool
        return os.path.isdir(path) and os.path.ismount(path) if self._points is None else path in self._points


def forbids_programs(folder):
    # type: (str) -> bool
    """Return whether it is mounted noexec."""
    if sys.platform.startswith("linux"):
        return bool(os.statvfs(folder).f_flag & _NOEXEC)
    else:
        return False


def _unescaped(field):
    # type: (bytes) -> str
    return from_bytes(re.sub(b"\\\\([0-3][0-7]{2})", lambda code: bytes(bytearray([int(code.group(1), 8)])), field))
