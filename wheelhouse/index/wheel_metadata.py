"""The three ways to a wheel's METADATA, cheapest first: the index's copy, a few ranges, the whole wheel."""

import contextlib
import hashlib
import re
import threading
from collections.abc import Callable
from pathlib import Path

from wheelhouse.cache.store import Cache
from wheelhouse.errors import BadWheelError, FetchError
from wheelhouse.index.metadata_store import MetadataStore
from wheelhouse.index.remote_wheel import NoRangesError, RemoteWheel
from wheelhouse.model.records import DistFile, Fetched
from wheelhouse.model.url import local_path
from wheelhouse.network.client import Client, ServerFaultError
from wheelhouse.wheels.metadata import MAX_METADATA_BYTES
from wheelhouse.wheels.reader import raw_metadata_of

_SMALL_WHEEL = 512 * 1024  # where the wheel is wanted anyway, cheaper whole than by ranges
_WORTH_A_REQUEST = 8 * 2**20  # the same, at a server that limits requests


class MetadataReader:
    def __init__(self, client: Client, cache: Cache, fetch: Callable[[DistFile], Fetched], wants_wheels: bool) -> None:
        self._client, self._cache, self._fetch, self._wants_wheels = client, cache, fetch, wants_wheels
        self.store = MetadataStore(cache)
        self._has_ranges: dict[str | None, bool] = {}  # by index
        self._projects_seen: set[str] = set()
        self._probes: dict[str | None, threading.Lock] = {}

    def read(self, file: DistFile) -> bytes:
        if path := local_path(file.url):
            return _from_disk(path, file)
        # By index too: what one index says of a file must not pass for another's word.
        key = f"{file.index or file.url} {file.filename} {sorted(file.hashes.items())}"
        offline = self._client.options.offline
        reusable = offline or (file.hashes and not self._client.options.refresh)
        raw = self.store.get(_project_of(file), key) if reusable else None
        if raw is None and not offline and self._is_worth_fetching(file):
            raw = self._from_wheel(file)
        if raw is None:
            if not offline:
                raw = self._from_metadata_file(file) or self._from_ranges(file)
            raw = raw or _from_disk(self._fetch(file).path, file)
            if reusable:
                self.store.add(_project_of(file), key, raw)
            else:
                self.store.replace(key, raw)
        return raw

    def _is_worth_fetching(self, file: DistFile) -> bool:
        """Return whether to spare a request and read the wheel itself. A project's first candidate is usually taken."""
        project = _project_of(file)
        is_first = project not in self._projects_seen
        self._projects_seen.add(project)
        if not (self._wants_wheels and is_first):
            return False
        if self._client.is_limited(file.url):
            return (file.size or 0) <= _WORTH_A_REQUEST
        return file.size is not None and file.size <= _SMALL_WHEEL

    def _from_wheel(self, file: DistFile) -> bytes | None:
        # Cached apart from what the index says, so that a lock does not depend on an earlier bundle.
        key = f"inside {file.filename} {file.sha256}"
        if file.sha256 and (raw := self._cache.read("metadata", key)):
            return raw
        try:
            raw = _from_disk(self._fetch(file).path, file)
        except (FetchError, BadWheelError):  # it matters only if the solver takes this wheel
            return None
        self._cache.write("metadata", key, raw)
        return raw

    def _from_metadata_file(self, file: DistFile) -> bytes | None:
        if file.metadata_hashes is None:
            return None
        path, mark, query = file.url.partition("?")
        url = f"{path}.metadata{mark}{query}"

        def attempt() -> bytes | None:
            with self._client.get(url, {"Accept-Encoding": "gzip"}) as response:
                return response.body(MAX_METADATA_BYTES) if response.status == 200 else None

        try:
            raw = self._client.retrying(url, attempt) or b""
        except ServerFaultError:  # a mirror that passes the page on may not know such files
            return None
        digests = file.metadata_hashes.items()
        intact = all(hashlib.new(name, raw, usedforsecurity=False).hexdigest() == value for name, value in digests)
        return raw if intact and re.search(rb"^Name:", raw, re.MULTILINE | re.IGNORECASE) else None

    def _from_ranges(self, file: DistFile) -> bytes | None:
        small = self._wants_wheels and file.size is not None and file.size <= _SMALL_WHEEL
        # A wheel with no hash has to be fetched whole anyway, to be given one.
        if small or not file.hashes or (file.sha256 and self._cache.has(file.sha256)):
            return None
        try:
            remote = self._open(file)
            raw = raw_metadata_of(remote, file.filename)
        except (NoRangesError, ServerFaultError, BadWheelError):
            return None  # the whole wheel, checked by its hash, will tell whose fault that is
        if (whole := remote.whole()) and hashlib.sha256(whole).hexdigest() == file.sha256:
            with contextlib.suppress(OSError):  # it only spares a download
                (draft := self._cache.draft()).write_bytes(whole)
                self._cache.add(draft, file.sha256)
        return raw

    def _open(self, file: DistFile) -> RemoteWheel:
        # One request finds out for all: a server with no ranges answers each with the start of a whole wheel.
        with self._probes.setdefault(file.index, threading.Lock()):
            if file.index not in self._has_ranges:
                try:
                    remote = RemoteWheel(self._client, file.url, file.size)
                except (NoRangesError, ServerFaultError):
                    self._has_ranges[file.index] = False
                except FetchError:
                    self._has_ranges[file.index] = True  # or, in an outage, all would wait for their turn to fail
                    raise
                else:
                    self._has_ranges[file.index] = True
                    return remote
        if not self._has_ranges[file.index]:
            raise NoRangesError
        return RemoteWheel(self._client, file.url, file.size)


def _project_of(file: DistFile) -> str:
    return file.filename.partition("-")[0].lower()


def _from_disk(path: Path, file: DistFile) -> bytes:
    try:
        return raw_metadata_of(path, file.filename)
    except OSError as error:
        raise FetchError(f"cannot read {path}: {error.strerror}") from None
