"""The cache on disk. Files are named by their content, and an entry counts only once it is whole."""

import atexit
import contextlib
import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from wheelhouse.errors import FetchError
from wheelhouse.host.disk import NO_ROOM
from wheelhouse.host.hashing import measure, sha256_of
from wheelhouse.model.records import Fetched
from wheelhouse.offline.system.locking import FileLock
from wheelhouse.offline.system.renaming import replace

T = TypeVar("T")

LAYOUT = "wheelhouse-v1"  # pruning stays inside it, whatever else the chosen folder holds
RUNS = "runs"  # a lock for each run in progress
GATE = "gate.lock"  # held while a run begins, and for as long as pruning lasts

_WORTH_A_STAMP = 2**20  # a smaller file is hashed as fast as a note about it is read
_HOUR = 3600


def _stamp(path: Path) -> bytes:
    facts = path.stat()
    return f"{facts.st_size} {facts.st_ino} {facts.st_mtime_ns} {facts.st_ctime_ns}".encode()


def _new_stamp(path: Path) -> bytes:
    """Mark the file as used, a moment ago. Any later write then changes its time, even where times are coarse."""
    moment = time.time() - 3
    with contextlib.suppress(OSError):
        os.utime(path, (moment, moment))
    return _stamp(path)


def _mark_used(path: Path | str) -> None:
    """Record the time of last use, which pruning goes by."""
    with contextlib.suppress(OSError):
        os.utime(path)


class Cache:
    def __init__(self, folder: Path) -> None:
        self.root = folder.absolute() / LAYOUT
        try:
            for kind in ("files", "partial", "pages", "metadata", "urls", RUNS):
                (self.root / kind).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self.failure(error) from None

    @classmethod
    def temporary(cls) -> "Cache":
        """Return a cache that is deleted when the program ends."""
        folder = tempfile.mkdtemp(prefix="wheelhouse-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return cls(Path(folder))

    def failure(self, error: OSError, doing: str = "") -> FetchError:
        folder = self.root.parent
        if error.errno in NO_ROOM:
            hint = (
                "Free some space (wheelhouse cache prune), or choose another disk with --cache-dir. Completed "
                "downloads are kept."
            )
            return FetchError(f"the disk of the cache {folder} is full{doing}: {error.strerror}", hint=hint)
        hint = "Choose another folder with --cache-dir."
        return FetchError(f"cannot use the cache in {folder}{doing}: {error.strerror or error}", hint=hint)

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Prevent pruning while the block runs."""
        path = self.root / RUNS / os.urandom(8).hex()
        with contextlib.ExitStack() as held:
            # A cache that may only be read cannot be pruned either.
            with contextlib.suppress(OSError), FileLock(str(self.root / GATE)):
                held.callback(_remove, path)
                held.enter_context(FileLock(str(path)))
            yield

    def get(self, sha256: str) -> Fetched | None:
        """Return the file with this hash, or None where it is absent or damaged.

        It is hashed again, unless it is large and its size, inode, mtime and ctime are as when it was last hashed.
        """
        if not self.has(sha256):
            return None
        path = self._file(sha256)
        try:
            facts = path.stat()
            is_unchanged = facts.st_size >= _WORTH_A_STAMP and self.read("metadata", f"stamp {sha256}") == _stamp(path)
            found = Fetched(path, sha256, facts.st_size)
            if is_unchanged and time.time() - facts.st_mtime < _HOUR:
                return found
            stamp = _new_stamp(path)  # before the hash, so that a write during it shows next time
            if not is_unchanged and measure(path) != found:
                return None
        except OSError:
            return None
        self._keep_stamp(found, stamp)
        return found

    def _keep_stamp(self, file: Fetched, stamp: bytes) -> None:
        if file.size >= _WORTH_A_STAMP:
            self.write("metadata", f"stamp {file.sha256}", stamp)

    def has(self, sha256: str) -> bool:
        """Return whether the cache seems to have the file. Only `get` checks its content."""
        return re.fullmatch("[0-9a-f]{64}", sha256) is not None and self._file(sha256).is_file()

    def add(self, path: Path, sha256: str | None = None) -> Fetched:
        """Move a file in, from any disk. Give `sha256` only if it was taken as the file was written."""
        kept, size = self._file(sha256 or sha256_of(path)), path.stat().st_size
        if kept.is_dir():
            shutil.rmtree(kept)
        replace(shutil.move(path, self.draft()), kept)
        added = Fetched(kept, kept.name, size)
        self._keep_stamp(added, _new_stamp(kept))
        return added

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """Yield a private folder on the cache's disk: /tmp may be small, or forbid programs."""
        with tempfile.TemporaryDirectory(dir=self.root / "partial", ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def draft(self) -> Path:
        """Return a name that nobody else has, for what will be added."""
        # Not named by the process id: containers that share a cache have the same ones.
        return self.root / "partial" / os.urandom(8).hex()

    def partial(self, key: str) -> Path:
        return Path(self._entry("partial", key))

    def read(self, kind: str, key: str) -> bytes | None:
        """Read an entry, or return None if it is absent or damaged."""
        path = self._entry(kind, key)
        try:
            with open(path, "rb", buffering=0) as file:
                checksum, content = file.read(32), file.readall()
        except OSError:
            return None
        _mark_used(path)
        return content if hashlib.sha256(content).digest() == checksum else None

    def write(self, kind: str, key: str, content: bytes) -> None:
        """Small entries only save time, so a failure to keep one is no failure of the job."""
        path, entry = self._entry(kind, key), hashlib.sha256(content).digest() + content
        # A new entry needs no draft: until it is whole, its checksum is wrong.
        with contextlib.suppress(OSError), open(path, "xb", buffering=0) as file:
            if file.write(entry) == len(entry):
                return
        draft = self.draft()
        try:
            draft.write_bytes(entry)
            Path(path).parent.mkdir(exist_ok=True)
            replace(draft, path)
        except OSError:
            _remove(draft)

    def read_record(self, kind: str, key: str, shape: type[T]) -> T | None:
        try:
            return msgspec.msgpack.decode(self.read(kind, key) or b"", type=shape)
        except msgspec.DecodeError:
            return None

    def write_record(self, kind: str, key: str, record: msgspec.Struct) -> None:
        with contextlib.suppress(UnicodeError):
            self.write(kind, key, msgspec.msgpack.encode(record))

    def _file(self, sha256: str) -> Path:
        return self.root / "files" / sha256

    def _entry(self, kind: str, key: str) -> str:
        return os.sep.join([str(self.root), kind, hashlib.sha256(key.encode("utf-8", "surrogateescape")).hexdigest()])


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
