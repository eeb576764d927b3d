"""Checks that the disk has room before anything is written."""

import os
import shutil
import sys

from .failure import Failure
from .listings import listing_of
from .trees import nearest_existing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

_BLOCK = 4096
_RECORDS = 1000  # for each file, in the journal and the records
_BYTECODE = 1.5  # times the size of the source
_SPARE = 2 * 2**20


def require_room(folder, wheels, files=()):
    # type: (str, list[str], Iterable[tuple[str, int]]) -> None
    """Raise unless there is room for these wheels, unpacked and compiled, and for `files`.

    What they replace is kept for --rollback, and frees none.
    """
    sizes = {}  # type: dict[str, list[int]]
    for wheel in wheels:
        members = listing_of(wheel).members
        sizes.setdefault(folder, []).extend(length for _, length in members)
        sizes[folder] += [int(length * _BYTECODE) for name, length in members if name.endswith(".py")]
    for place, size in files:
        sizes.setdefault(place, []).append(size)
    by_device = {}  # type: dict[int, tuple[str, list[int]]]
    for place in sorted(sizes):
        existing = nearest_existing(place)
        by_device.setdefault(os.stat(existing).st_dev, (existing, []))[1].extend(sizes[place])
    lacks = list(filter(None, (_lack(*needs) for needs in by_device.values())))
    if lacks:
        raise Failure(
            "not enough disk space in %s; nothing was changed" % "; and in ".join(lacks),
            hint="Free some space, or install on another disk.",
        )


def _lack(folder, sizes):
    # type: (str, list[int]) -> str
    size = _SPARE + sum(size + -size % _BLOCK + _RECORDS for size in sizes)
    free_size, free_files = free_room(folder)
    if free_size is not None and free_size < size:
        return "%s: about %d MB are needed, and %d MB are free" % (folder, size // 10**6 + 1, free_size // 10**6)
    if free_files is not None and free_files < len(sizes):
        return "%s: about %d files must be written, and %d inodes are free" % (folder, len(sizes), free_files)
    return ""


def free_room(folder):
    # type: (str) -> tuple[int | None, int | None]
    """Return the free bytes and inodes, or None where the system does not say."""
    if sys.platform == "win32":
        return (shutil.disk_usage(folder).free if hasattr(shutil, "disk_usage") else None), None
    else:
        status = os.statvfs(folder)
        return (
            status.f_bavail * status.f_frsize if status.f_blocks else None,
            status.f_favail if status.f_files else None,
        )
