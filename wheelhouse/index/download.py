"""Brings one file into the cache, hashed as it arrives, and resumed where the link drops."""

import contextlib
import hashlib
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from wheelhouse.errors import FetchError
from wheelhouse.index.cache import Cache, sha256_of
from wheelhouse.index.http import AbandonedError, Client, TransientError
from wheelhouse.index.urls import local_path
from wheelhouse.model import DistFile
from wheelhouse.observer import Observer
from wheelhouse.offline.locking import FileLock


@dataclass(frozen=True, slots=True)
class Fetched:
    """A file on this host whose content has been checked in this run."""

    path: Path
    sha256: str
    size: int


class Download:
    def __init__(self, file: DistFile, client: Client, cache: Cache, observer: Observer) -> None:
        self._file, self._client, self._cache, self._observer = file, client, cache, observer
        self._algorithms = {"sha256"} if file.sha256 else {"sha256", *file.hashes}
        self._digests = {name: hashlib.new(name, usedforsecurity=False) for name in self._algorithms}
        self._validator = ""
        self.abandoned = threading.Event()

    def run(self) -> Fetched:
        if path := local_path(self._file.url):
            return self._local(path)
        partial = self._cache.partial(self._file.sha256 or self._file.url)
        # Another run may be fetching the same file; once it is done, the file is in the cache.
        with FileLock(f"{partial}.lock"):
            return self._cached() or self._fetch(partial)

    def _local(self, path: Path) -> Fetched:
        try:
            with path.open("rb") as source:
                size = self._rehash(source)
        except OSError as error:
            raise FetchError(f"cannot read {path}: {error.strerror}") from None
        if mismatch := self._mismatch():
            raise mismatch
        return Fetched(path, self._digests["sha256"].hexdigest(), size)

    def _cached(self) -> Fetched | None:
        if sha256 := self._file.sha256:
            path = self._cache.file(sha256)
            with contextlib.suppress(FileNotFoundError):
                if sha256_of(path) == sha256:
                    return Fetched(path, sha256, path.stat().st_size)
        return None

    def _fetch(self, partial: Path) -> Fetched:
        self._observer.download_started(self._file.filename, self._file.size)
        complete = False
        try:
            with partial.open("a+b") as sink:
                # What an earlier run left is trusted only where a hash will judge the whole.
                for keep in (bool(self._file.hashes), False):
                    self._restart(sink, keep=keep)
                    self._client.retrying(self._file.url, lambda: self._attempt(sink))
                    if not (mismatch := self._mismatch()):
                        break
                size = sink.tell()
            if mismatch:
                partial.unlink()
                raise mismatch
            sha256 = self._digests["sha256"].hexdigest()
            partial.replace(self._cache.file(sha256))
            complete = True
            return Fetched(self._cache.file(sha256), sha256, size)
        finally:
            self._observer.download_ended(self._file.filename, complete=complete)

    def _attempt(self, sink: BinaryIO) -> None:
        start = sink.tell()
        headers = {"Range": f"bytes={start}-"} if start else {}
        if start and self._validator:
            headers["If-Range"] = self._validator
        try:
            with self._client.get(self._file.url, headers) as response:
                resumed = response.headers.get("Content-Range", "").startswith(f"bytes {start}-")
                if response.status == 416 or (response.status == 206 and not resumed):
                    self._restart(sink, keep=False)
                    raise TransientError("it sent the wrong range")
                if response.status not in (200, 206):
                    raise response.refusal()
                if response.status == 200 and start:
                    self._restart(sink, keep=False)
                self._validator = response.headers.get("ETag", "")
                for chunk in response.chunks():
                    if self.abandoned.is_set() or self._client.closed.is_set():
                        raise AbandonedError(self._file.url)
                    sink.write(chunk)
                    for digest in self._digests.values():
                        digest.update(chunk)
                    self._observer.download_advanced(self._file.filename, sink.tell())
        except TransientError as error:
            error.progressed = sink.tell() > start
            raise

    def _restart(self, sink: BinaryIO, *, keep: bool) -> None:
        if not keep:
            sink.truncate(0)
        self._rehash(sink)

    def _rehash(self, source: BinaryIO) -> int:
        self._digests = {name: hashlib.new(name, usedforsecurity=False) for name in self._algorithms}
        source.seek(0)
        while chunk := source.read(2**20):
            for digest in self._digests.values():
                digest.update(chunk)
        return source.tell()

    def _mismatch(self) -> FetchError | None:
        for name, digest in self._digests.items():
            if self._file.hashes.get(name, digest.hexdigest()) != digest.hexdigest():
                return FetchError(
                    f"{self._file.filename} is not the file that was promised",
                    [f"expected {name}:{self._file.hashes[name]}", f"received {name}:{digest.hexdigest()}"],
                    f"Something changes {self._file.url} on its way. Ask whoever runs the index or the proxy.",
                )
        return None
