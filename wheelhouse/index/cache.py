"""The cache on disk. Files are named by their content, and every entry appears whole or not at all."""

import contextlib
import hashlib
import os
import threading
from pathlib import Path

from wheelhouse.errors import FetchError

_LAYOUT = "v1"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Cache:
    def __init__(self, folder: Path) -> None:
        self.root = folder.absolute() / _LAYOUT
        try:
            for kind in ("files", "partial", "pages", "metadata"):
                (self.root / kind).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FetchError(
                f"cannot use the cache in {folder}: {error.strerror}", hint="Choose another with --cache-dir."
            ) from None

    def file(self, sha256: str) -> Path:
        return self.root / "files" / sha256

    def partial(self, key: str) -> Path:
        return self._entry("partial", key)

    def read(self, kind: str, key: str) -> bytes | None:
        """None for an entry that is absent or damaged."""
        try:
            stored = self._entry(kind, key).read_bytes()
        except OSError:
            return None
        return stored[32:] if hashlib.sha256(memoryview(stored)[32:]).digest() == stored[:32] else None

    def write(self, kind: str, key: str, content: bytes) -> None:
        self._store(self._entry(kind, key), hashlib.sha256(content).digest() + content)

    def keep(self, content: bytes) -> None:
        """A small file that arrived on the way to something else."""
        self._store(self.file(hashlib.sha256(content).hexdigest()), content)

    def _store(self, path: Path, content: bytes) -> None:
        """Small entries only save time, so a failure to keep one is no failure of the job."""
        draft = self.root / "partial" / f"{os.getpid()}-{threading.get_ident()}"
        try:
            draft.write_bytes(content)
            draft.replace(path)
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()

    def _entry(self, kind: str, key: str) -> Path:
        return self.root / kind / hashlib.sha256(key.encode("utf-8", "surrogateescape")).hexdigest()
