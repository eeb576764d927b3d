"""Finds one file in the cache, or brings it there."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from wheelhouse.cache.store import Cache
from wheelhouse.errors import FetchError, HashMismatchError, OfflineError
from wheelhouse.host.hashing import digests_of, measure
from wheelhouse.host.workers import current_task
from wheelhouse.model.records import DistFile, Fetched
from wheelhouse.model.url import local_path
from wheelhouse.network.client import Client
from wheelhouse.network.freshness import Freshness, freshness_of
from wheelhouse.network.throttle import AbandonedError
from wheelhouse.network.transfer import Echo, Transfer, algorithms_for, gunzip
from wheelhouse.observer import Observer
from wheelhouse.offline.system.locking import FileLock

_CHECKSUM_LAST = (".whl", ".zip", ".gz", ".tgz")  # formats that end in checksums of their content
_TAIL = 4096
_WORTH_A_NOTE = 2**19  # a smaller file is seldom left half done, and its hash can judge it alone


class _Seen(msgspec.Struct):
    """What a URL held last time, for a file that is listed with no sha256."""

    sha256: str
    freshness: Freshness


class Download:
    def __init__(
        self, file: DistFile, client: Client, cache: Cache, observer: Observer, echo: Echo | None = None
    ) -> None:
        self._file, self._client, self._cache, self._observer, self._echo = file, client, cache, observer, echo
        self._key = client.mask.reveal(file.url)
        self._seen_key = f"decoded {self._key}"  # an entry under the plain URL may be for the bytes as they were sent

    def run(self) -> Fetched:
        if path := local_path(self._file.url):
            return self._local(path)
        if found := self._cached():
            return found
        if self._client.options.offline:
            raise OfflineError(self._file.filename)
        partial = self._cache.partial(self._file.sha256 or self._key)
        try:
            with self._turn(partial) as waited:
                found = self._cached() if waited or self._file.sha256 else None
                return found or self._fetch(partial)
        except OSError as error:
            raise self._cache.failure(error, f" (fetching {self._file.filename})") from None

    @contextlib.contextmanager
    def _turn(self, partial: Path) -> Iterator[bool]:
        """Wait until no other run is downloading this file.

        Another run may be fetching the same file; once it is done, the file is in the cache.
        """
        lock, waited = FileLock(f"{partial}.lock"), False
        while not lock.try_acquire():
            if not waited:
                self._observer.detail(f"waiting for another download of {self._file.filename}")
            waited = True
            self._client.closed.wait(0.05)
            self._go_on()
        try:
            yield waited
        finally:
            lock.release()

    def _go_on(self) -> None:
        task = current_task()
        if (task and task.is_dropped) or self._client.closed.is_set():
            raise AbandonedError(self._file.url)

    def _local(self, path: Path) -> Fetched:
        try:
            found = measure(path)
        except OSError as error:
            raise FetchError(f"cannot read {path}: {error.strerror}") from None
        if mismatch := self._mismatch(
            digests_of(found, algorithms_for(self._file)),
            "The file may be damaged or tampered with. Find the cause before you continue.",
        ):
            raise mismatch
        return found

    def _cached(self) -> Fetched | None:
        seen = None if self._file.sha256 else self._cache.read_record("urls", self._seen_key, _Seen)
        found = self._cache.get(seen.sha256 if seen else self._file.sha256 or "")
        if found is None or self._mismatch(digests_of(found, algorithms_for(self._file))):
            return None
        if seen and not self._file.hashes and not self._still_holds(seen, found):
            return None
        return found

    def _still_holds(self, seen: _Seen, found: Fetched) -> bool:
        """Return whether the URL still has this file, asked as cheaply as its server allows."""
        options, headers = self._client.options, seen.freshness.conditions
        if options.offline or (seen.freshness.is_fresh and not options.refresh):
            return True
        start = max(found.size - _TAIL, 0)
        if not headers:
            if not self._file.filename.endswith(_CHECKSUM_LAST):
                return False
            headers = {"Range": f"bytes={start}-"}

        def attempt() -> bool:
            with self._client.get(self._file.url, headers) as response:
                if response.status == 304:
                    renewed = _Seen(seen.sha256, freshness_of(response.headers, seen.freshness))
                    self._cache.write_record("urls", self._seen_key, renewed)
                    return True
                if response.span != (start, found.size):
                    return False
                with found.path.open("rb") as file:
                    file.seek(start)
                    return file.read() == response.stream.read(_TAIL)

        return self._client.retrying(self._file.url, attempt)

    def _fetch(self, partial: Path) -> Fetched:
        self._observer.download_started(self._file.filename, self._file.size)
        complete = False
        try:
            for afresh in (False, True):
                hashes, freshness = self._transfer(partial, afresh=afresh)
                hint = (
                    f"Try --refresh. If the error remains, the content of {self._file.url} has changed: contact the "
                    "administrator of the index."
                )
                if not (mismatch := self._mismatch(hashes, hint)):
                    break
                partial.unlink()
            if mismatch:
                raise mismatch
            fetched = self._cache.add(partial, hashes["sha256"])
            if not self._file.sha256:
                self._cache.write_record("urls", self._seen_key, _Seen(hashes["sha256"], freshness))
            complete = True
            return fetched
        finally:
            self._observer.download_ended(self._file.filename, complete=complete)

    def _transfer(self, partial: Path, *, afresh: bool) -> tuple[dict[str, str], Freshness]:
        note = f"begun {self._key}"
        is_brief = self._file.sha256 and self._file.size and self._file.size < _WORTH_A_NOTE
        begun = (self._cache.read_record("urls", note, Freshness) if partial.exists() else None) or Freshness()
        # What an earlier run left is used only where If-Range or a hash will judge it.
        with partial.open("a+b" if self._file.hashes or begun.range_guard else "w+b") as sink:
            transfer = Transfer(
                self._file,
                self._client,
                sink,
                begun,
                on_answer=lambda freshness: None if is_brief else self._cache.write_record("urls", note, freshness),
                on_chunk=self._advanced,
            )
            if sink.tell():
                self._observer.detail(f"resuming {self._file.filename} after {sink.tell()} bytes")
            transfer.run(past_caches=afresh)
        hashes = transfer.digests.result()
        if transfer.is_gzipped and not self._is_wanted_as_sent(hashes):
            hashes = self._gunzip(partial)
        return hashes, transfer.freshness

    def _is_wanted_as_sent(self, hashes: Mapping[str, str]) -> bool:
        """Return whether the body must be kept compressed.

        Servers also say "Content-Encoding: gzip" of files that are meant to stay gzipped.
        """
        if hashes.keys() & self._file.hashes.keys():
            return not self._mismatch(hashes)
        return self._file.filename.lower().endswith((".gz", ".tgz"))

    def _gunzip(self, partial: Path) -> dict[str, str]:
        if self._echo:
            self._echo(0, b"")  # what it was given is not the file
        packed = partial.rename(self._cache.draft())
        try:
            return gunzip(self._file, packed, partial)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise
        finally:
            packed.unlink()

    def _advanced(self, offset: int, chunk: bytes) -> None:
        self._go_on()
        if self._echo:
            self._echo(offset, chunk)
        self._observer.download_advanced(self._file.filename, offset + len(chunk))

    def _mismatch(self, hashes: Mapping[str, str], hint: str = "") -> FetchError | None:
        for name, digest in sorted(hashes.items()):
            if self._file.hashes.get(name, digest).lower() != digest:
                expected = f"{name}:{self._file.hashes[name]}"
                return HashMismatchError(self._file.filename, expected, f"{name}:{digest}", hint)
        return None
