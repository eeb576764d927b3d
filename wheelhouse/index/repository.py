"""Listings, metadata and files from every configured place: each fetched once, in the background."""

import hashlib
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future
from typing import Any, Self, TypeVar

from wheelhouse.errors import BadWheelError, FetchError
from wheelhouse.index.cache import Cache
from wheelhouse.index.download import Download, Fetched
from wheelhouse.index.http import MAX_CONNECTIONS_PER_HOST, Client
from wheelhouse.index.pages import Pages
from wheelhouse.index.remote_wheel import NoRangesError, RemoteWheel
from wheelhouse.index.settings import Settings
from wheelhouse.index.simple_api import digests_in
from wheelhouse.index.urls import filename_in, local_path
from wheelhouse.index.workers import Workers
from wheelhouse.metadata import MAX_METADATA_BYTES, Metadata, open_wheel, parse_metadata, read_dist_info
from wheelhouse.model import DistFile, Listing, Shelf
from wheelhouse.observer import Observer

T = TypeVar("T")

_DOWNLOADERS = 8
_SMALL_WHEEL = 512 * 1024  # where the wheel is wanted anyway, cheaper whole than by ranges
_MAX_GUESSES = 2  # a project that the solver keeps changing its mind about is not downloaded ahead


class Repository:
    def __init__(self, settings: Settings, observer: Observer, *, wants_wheels: bool) -> None:
        self._observer, self._wants_wheels = observer, wants_wheels
        self.cache = Cache(settings.cache_dir)
        self._client = Client(settings, observer)
        self._pages = Pages(self._client, self.cache)
        self._indexes = [self._client.adopt(url) for url in settings.indexes]
        self._lookups = Workers(MAX_CONNECTIONS_PER_HOST - _DOWNLOADERS)
        self._downloaders = Workers(_DOWNLOADERS)
        self._lock = threading.RLock()
        self._futures: dict[Hashable, Future[Any]] = {}
        self._downloads: dict[str, tuple[Download, Future[Fetched]]] = {}
        self._needed: set[str] = set()
        self._guesses: dict[Hashable, str] = {}
        self._guess_counts: Counter[Hashable] = Counter()
        self._rangeless: set[str | None] = set()
        # Queued before any listing, so that a listing that waits for them cannot starve them.
        self._links = [self._start_links(self._client.adopt(url)) for url in settings.find_links]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._lookups.close()
        self._downloaders.close()
        self._client.close()

    def listing(self, name: str) -> Future[Listing]:
        return self._once(("listing", name), lambda: Listing(name, self._shelves(name)))

    def listing_of(self, name: str, urls: tuple[str, ...]) -> Future[Listing]:
        """A listing of exactly these files, which the user named."""

        def describe(position: int) -> DistFile:
            url, _, fragment = self._client.adopt(urls[position]).partition("#")
            return DistFile(filename_in(url), url, digests_in(fragment))

        return self._once(("named", name, urls), lambda: Listing(name, [Shelf([*map(filename_in, urls)], describe)]))

    def metadata(self, file: DistFile) -> Future[Metadata]:
        return self._once(("metadata", file.url), lambda: parse_metadata(self._raw_metadata(file), file.filename))

    def correct_metadata(self, file: DistFile, raw: bytes) -> None:
        """Replace what the index said of a wheel with what the wheel says of itself."""
        self._futures[("metadata", file.url)] = future = Future[Metadata]()
        future.set_result(parse_metadata(raw, file.filename))
        if file.sha256:
            self.cache.write("metadata", file.sha256, raw)

    def fetch(self, file: DistFile) -> Future[Fetched]:
        with self._lock:
            self._needed.add(file.url)
            return self._start_download(file)

    def fetch_ahead(self, slot: Hashable, file: DistFile) -> None:
        """Start on a file that will probably be needed, in place of the last guess for this slot."""
        with self._lock:
            earlier = self._guesses.pop(slot, None)
            self._guess_counts[slot] += earlier != file.url
            if self._guess_counts[slot] <= _MAX_GUESSES:
                self._guesses[slot] = file.url
                self._start_download(file)
            self._abandon([earlier] if earlier else [])

    def drop_guesses(self) -> None:
        """Stop the downloads that `fetch` was never asked for."""
        with self._lock:
            guessed, self._guesses = self._guesses.values(), {}
            self._abandon(guessed)

    def _abandon(self, urls: Iterable[str]) -> None:
        for url in urls:
            if url not in self._needed and url not in self._guesses.values() and url in self._downloads:
                download, future = self._downloads.pop(url)
                download.abandoned.set()
                future.cancel()

    def _start_download(self, file: DistFile) -> Future[Fetched]:
        if file.url not in self._downloads:
            download = Download(file, self._client, self.cache, self._observer)
            # Largest first: the small ones then fill the link while the last large one ends.
            self._downloads[file.url] = download, self._downloaders.submit(download.run, urgency=file.size or 0)
        return self._downloads[file.url][1]

    def _once(self, key: Hashable, task: Callable[[], T]) -> Future[T]:
        future = self._futures.get(key)
        if future is None:
            with self._lock:
                if key not in self._futures:
                    self._futures[key] = self._lookups.submit(task)
                future = self._futures[key]
        return future

    def _start_links(self, url: str) -> Future[Shelf]:
        return self._lookups.submit(lambda: self._pages.links(url))

    def _shelves(self, name: str) -> list[Shelf]:
        """The --find-links places, and the first index that has the project."""
        pages = (self._pages.project(index, name) for index in self._indexes)
        first = next((shelf for shelf in pages if shelf and shelf.filenames), None)
        return [*(links.result() for links in self._links), *([first] if first else [])]

    def _raw_metadata(self, file: DistFile) -> bytes:
        if path := local_path(file.url):
            try:
                with open_wheel(path, file.filename) as archive:
                    return read_dist_info(archive, file.filename, "METADATA")
            except OSError as error:
                raise FetchError(f"cannot read {path}: {error.strerror}") from None
        raw = self.cache.read("metadata", file.sha256) if file.sha256 else None
        if raw is None:
            raw = self._from_metadata_file(file) or self._from_ranges(file) or self._from_whole_wheel(file)
            if file.sha256:
                self.cache.write("metadata", file.sha256, raw)
        return raw

    def _from_metadata_file(self, file: DistFile) -> bytes | None:
        if file.metadata_hashes is None:
            return None
        path, mark, query = file.url.partition("?")
        url = f"{path}.metadata{mark}{query}"

        def attempt() -> bytes | None:
            with self._client.get(url, {"Accept-Encoding": "gzip"}) as response:
                return response.body(MAX_METADATA_BYTES) if response.status == 200 else None

        raw = self._client.retrying(url, attempt)
        expected = file.metadata_hashes.get("sha256")
        return raw if raw and b"Name:" in raw and expected in (None, hashlib.sha256(raw).hexdigest()) else None

    def _from_ranges(self, file: DistFile) -> bytes | None:
        small = self._wants_wheels and file.size is not None and file.size <= _SMALL_WHEEL
        if small or not file.sha256 or file.index in self._rangeless or self.cache.file(file.sha256).exists():
            return None
        try:
            remote = RemoteWheel(self._client, file.url, file.size)
            with open_wheel(remote, file.filename) as archive:
                raw = read_dist_info(archive, file.filename, "METADATA")
        except NoRangesError:
            self._rangeless.add(file.index)
            return None
        except BadWheelError:  # the whole wheel, checked by its hash, will tell whose fault that is
            return None
        if (whole := remote.whole()) and hashlib.sha256(whole).hexdigest() == file.sha256:
            self.cache.keep(whole)
        return raw

    def _from_whole_wheel(self, file: DistFile) -> bytes:
        # Run here, not behind the large downloads: the solver is waiting.
        with self._lock:
            self._needed.add(file.url)
            started = self._downloads.get(file.url)
            if started is None:
                download, future = Download(file, self._client, self.cache, self._observer), Future[Fetched]()
                self._downloads[file.url] = download, future
        if started is None:
            try:
                future.set_result(download.run())
            except BaseException as error:
                future.set_exception(error)
        with open_wheel(self._downloads[file.url][1].result().path, file.filename) as archive:
            return read_dist_info(archive, file.filename, "METADATA")
