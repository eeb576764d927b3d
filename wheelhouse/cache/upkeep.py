"""Measures and prunes the cache."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.cache.store import GATE, RUNS
from wheelhouse.errors import FetchError
from wheelhouse.offline.system.locking import FileLock


@dataclass(frozen=True, slots=True)
class CacheEntry:
    """A file or a folder, one level below its kind."""

    kind: str
    path: Path
    size: int
    used: float


def entries(root: Path) -> Iterator[CacheEntry]:
    kinds = sorted(root.iterdir()) if root.is_dir() else []
    for kind in kinds:
        if kind.is_dir() and not kind.is_symlink() and kind.name != RUNS:
            for path in kind.iterdir():
                with contextlib.suppress(FileNotFoundError):  # a run may be moving it
                    inner = () if path.is_symlink() else os.walk(path)
                    parts = [path, *(Path(folder, name) for folder, _, names in inner for name in names)]
                    facts = [part.lstat() for part in parts]
                    yield CacheEntry(kind.name, path, sum(f.st_size for f in facts), max(f.st_mtime for f in facts))


def prune(root: Path, unused_for: float) -> list[CacheEntry]:
    """Remove what has not been used for that many seconds. Returns what went."""
    if not root.is_dir():
        return []
    with FileLock(str(root / GATE)):
        for run in (root / RUNS).glob("*"):
            lock = FileLock(str(run))
            if not lock.try_acquire():
                raise FetchError(
                    f"another wheelhouse process is using {root.parent}",
                    hint="Wait for it to finish, then prune again.",
                )
            lock.release()
            run.unlink(missing_ok=True)  # left by a run that was killed
        limit = time.time() - unused_for
        old = [entry for entry in entries(root) if not unused_for or entry.used < limit]
        for entry in old:
            if entry.path.is_dir() and not entry.path.is_symlink():
                shutil.rmtree(entry.path)
            else:
                entry.path.unlink()
    return old
