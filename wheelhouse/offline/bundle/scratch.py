"""Room to unpack in. /tmp may be small or held in memory, and the bundle's medium may be read-only."""

import contextlib
import os
import shutil
import tempfile
import time

from ..system.failure import Failure
from ..system.locking import FileLock
from ..system.space import free_room
from ..system.trees import nearest_existing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

_PREFIX = ".wheelhouse-unpacked-"
_SMALL = 32 * 2**20
_SPARE = 2**20


@contextlib.contextmanager
def scratch(size, near=None):
    # type: (int, str | None) -> Iterator[str]
    """Yield an empty folder with room for `size` bytes. `near` is a place that is about to be written anyway."""
    work = _claim(size + _SPARE, near)
    lock = FileLock(os.path.join(work, "lock"))
    lock.try_acquire()
    try:
        os.mkdir(os.path.join(work, "bundle"))
        yield os.path.join(work, "bundle")
    finally:
        lock.release()
        shutil.rmtree(work, ignore_errors=True)


def _claim(size, near):
    # type: (int, str | None) -> str
    reasons = []
    for place in _places(size, near):
        try:
            _sweep(place)
            free = free_room(place)[0]
            if free is None or free >= size:
                return tempfile.mkdtemp(prefix=_PREFIX, dir=place)
            reasons.append("%s has %d MB free" % (place, free // 10**6))
        except EnvironmentError as error:
            reasons.append("%s: %s" % (place, error.strerror))
    raise Failure(
        "there is not enough space to unpack %d MB; nothing was changed" % (size // 10**6),
        reasons,
        "Set TMPDIR to a folder with more free space.",
    )


def _places(size, near):
    # type: (int, str | None) -> list[str]
    beside = near and nearest_existing(os.path.dirname(os.path.abspath(near)), os.path.isdir)
    usual = [os.environ.get("TEMP")] if os.name == "nt" else ["/tmp"]
    roomy = [beside, None if os.name == "nt" else "/var/tmp"]
    places = [os.environ.get("TMPDIR")] + (usual + roomy if size < _SMALL else roomy + usual)
    found = [os.path.abspath(place) for place in places + [os.path.expanduser("~"), "."] if place]
    return sorted(set(found), key=found.index)


def _sweep(place):
    # type: (str) -> None
    """Remove what killed runs left, which may be gigabytes."""
    for entry in os.listdir(place):
        path = os.path.join(place, entry, "lock")
        try:
            if entry.startswith(_PREFIX) and _is_abandoned(path):
                shutil.rmtree(os.path.dirname(path), ignore_errors=True)
        except EnvironmentError:
            continue


def _is_abandoned(path):
    # type: (str) -> bool
    facts = os.lstat(os.path.dirname(path))
    if facts.st_uid != getattr(os, "geteuid", int)() or time.time() - facts.st_mtime < 5:  # it may not be locked yet
        return False
    lock = FileLock(path)
    if os.path.islink(os.path.dirname(path)) or not lock.try_acquire():
        return False
    lock.release()
    return True
