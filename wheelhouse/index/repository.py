"""Listings, metadata and files from every configured place: each fetched once, in the background."""

import contextlib
import dataclasses
import functools
import itertools
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future
from typing import Any, Self, TypeVar

from wheelhouse.cache.store import Cache
from wheelhouse.errors import FetchError, WheelhouseError
from wheelhouse.host.workers import Task, Workers, settled
from wheelhouse.index.pages import Pages
from wheelhouse.index.routing import Router
from wheelhouse.index.simple_api import SharedPage, digests_in, safe_filename
from wheelhouse.index.wheel_metadata import MetadataReader
from wheelhouse.job.network_options import IndexOptions
from wheelhouse.model.records import DistFile, Fetched, FileList, Listing
from wheelhouse.model.url import Url, filename_in
from wheelhouse.network.client import Client
from wheelhouse.network.download import Download
from wheelhouse.network.transfer import Echo
from wheelhouse.observer import Observer
from wheelhouse.wheels.metadata import Metadata, parse_metadata

T = TypeVar("T")

_DOWNLOADERS = 20  # small wheels wait on latency alone, and should not queue behind the large ones
_LOOKUPS = 32
_MAX_GUESSES = 3  # a project that the solver keeps changing its mind about is not downloaded ahead


class Repository:
    def __init__(
        self,
        options: IndexOptions,
        observer: Observer,
        *,
        wants_wheels: bool,
        echo_for: Callable[[DistFile], Echo | None] = lambda file: None,
    ) -> None:
        """Set up access to the indexes.

        `echo_for` may ask to be given a file's bytes as they arrive.
        """
        self.options, self._observer, self._echo_for = options, observer, echo_for
        self.wants_wheels = wants_wheels
        self._merge = options.index_strategy == "merge"
        self.cache = Cache.temporary() if options.no_cache_dir else Cache(options.cache_folder)
        self._client = Client(options, observer)
        self._pages = Pages(self._client, self.cache, observer)
        self._reader = MetadataReader(self._client, self.cache, self._fetch_now, wants_wheels)
        self._statuses: dict[str, tuple[str, str] | None] = {}
        self._held = contextlib.ExitStack()
        self._lookups = Workers(_LOOKUPS)
        self._downloaders = Workers(_DOWNLOADERS)
        self._lock = threading.RLock()
        self._futures: dict[Hashable, Future[Any]] = {}
        self._downloads: dict[str, Task[Fetched]] = {}
        self._needed: set[str] = set()
        self._guesses: dict[Hashable, str] = {}
        self._guess_counts: Counter[Hashable] = Counter()
        self._settled = False
        self._on_guess_arrived: Callable[[DistFile, Fetched], None] = lambda file, fetched: None
        # Queued before any listing, so that a listing that waits for them cannot starve them.
        links = {url: self._start_links(url) for url in dict.fromkeys(map(self._client.adopt, options.find_links))}
        self.router = Router(options, self._pages, links, self._client.adopt)

    def __enter__(self) -> Self:
        self._held.enter_context(self.cache.in_use())
        return self

    def __exit__(self, kind: object = None, error: object = None, trace: object = None) -> None:
        self._lookups.close()
        self._downloaders.close()
        self._client.close()
        self._reader.store.save()
        self._held.close()
        if isinstance(error, WheelhouseError):  # whichever layer raised it
            error.summary, error.hint = self.masked(error.summary), self.masked(error.hint)
            error.problems, error.args = tuple(map(self.masked, error.problems)), (error.summary,)

    def masked(self, text: str) -> str:
        """Return the text with no credentials, and with ${NAME} in place of each variable's value."""
        return self._client.mask.text(text)

    def adopt(self, url: str) -> str:
        """Return a URL from the user, as it may be printed and recorded. `fetch` still gets there with it."""
        return self._client.adopt(Url(self._client.mask.from_environment(url)))

    def listing(self, name: str, supplements: int = 0, *, is_hashed: bool = False) -> Future[Listing]:
        """Return the files of a project.

        `supplements` is how many supplemental indexes to add, even though another index has the project.
        """
        merge = self._merge or (is_hashed and self.options.index_strategy == "hashed")
        return self._once(("listing", name, supplements, merge), lambda: self._listing(name, supplements, merge=merge))

    def pooled_listing(self, name: str) -> Future[Listing]:
        """Return the listing as --index-strategy merge would have it."""
        return self._once(("listing", name, 0, True), lambda: self._listing(name, 0, merge=True))

    @property
    def could_pool(self) -> bool:
        return len(self.router.indexes) > 1 and not self._merge

    @property
    def may_be_stale(self) -> bool:
        """Whether a listing came from the cache without its index being asked."""
        return self._pages.took_on_trust

    def status(self, name: str) -> tuple[str, str] | None:
        """Return the project's marker and the reason for it, as ("archived", ""); None for an active project."""
        self.listing(name).result()
        return self._statuses.get(name)

    def marked(self) -> dict[str, tuple[str, str]]:
        """Return the markers of the projects that have been listed so far."""
        return {name: status for name, status in sorted(self._statuses.copy().items()) if status}

    def listing_of(self, name: str, urls: tuple[str, ...]) -> Future[Listing]:
        """Return a listing of exactly these files, which the user named."""

        def describe(given: str) -> DistFile:
            real, _, fragment = self._client.mask.from_environment(given).partition("#")
            url = self._client.adopt(Url(real))
            if not safe_filename(filename_in(real)):
                raise FetchError(f"{url} does not end in the name of a wheel")
            return DistFile(filename_in(real), url, digests_in(fragment))

        def listing() -> Listing:
            files = [*map(describe, urls)]
            return Listing(name, [FileList([file.filename for file in files], files.__getitem__)])

        return self._once(("named", name, urls), listing)

    def metadata(self, file: DistFile) -> Future[Metadata]:
        return self._once(("metadata", file.url), lambda: parse_metadata(self._reader.read(file), file.filename))

    def correct_metadata(self, file: DistFile, raw: bytes) -> None:
        """Replace what the index said of a wheel with what the wheel says of itself."""
        # For this run only: a later lock must not depend on what the cache has seen.
        self._futures[("metadata", file.url)] = settled(parse_metadata(raw, file.filename))

    def fetch(self, file: DistFile) -> Future[Fetched]:
        with self._lock:
            self._needed.add(file.url)
            download = self._start_download(file)
            download.need()
            return download

    def fetch_ahead(self, slot: Hashable, file: DistFile, *, replacing: bool = True) -> None:
        """Start on a file that will probably be needed: in place of the last guess for this slot, or as its first."""
        with self._lock:
            if not replacing and (slot in self._guess_counts or self._settled):
                return
            earlier = self._guesses.pop(slot, None)
            self._guess_counts[slot] += earlier != file.url
            if self._guess_counts[slot] <= _MAX_GUESSES:
                self._guesses[slot] = file.url
                if file.url not in self._downloads:
                    self._start_download(file).add_done_callback(functools.partial(self._guess_ended, file))
            self._abandon([earlier] if earlier else [])

    def watch_guesses(self, on_arrival: Callable[[DistFile, Fetched], None]) -> None:
        """Tell of each file that `fetch_ahead` brings, from any thread."""
        self._on_guess_arrived = on_arrival

    def _guess_ended(self, file: DistFile, download: Future[Fetched]) -> None:
        if not download.cancelled() and download.exception() is None:
            self._on_guess_arrived(file, download.result())

    def drop_guesses(self) -> None:
        """Stop the downloads that `fetch` was never asked for."""
        with self._lock:
            guessed, self._guesses, self._settled = self._guesses.values(), {}, True
            self._abandon(guessed)

    def _abandon(self, urls: Iterable[str]) -> None:
        for url in urls:
            if url not in self._needed and url not in self._guesses.values() and url in self._downloads:
                self._downloads.pop(url).cancel()

    def _start_download(self, file: DistFile) -> Task[Fetched]:
        if file.url not in self._downloads:
            # Largest first: the small ones then fill the link while the last large one ends.
            self._downloads[file.url] = self._downloaders.submit(self._download(file).run, urgency=file.size or 0)
        return self._downloads[file.url]

    def _download(self, file: DistFile) -> Download:
        if file.index is None:  # it may have come straight from the user, secrets and all
            file = dataclasses.replace(file, url=self._client.adopt(Url(file.url)))
        return Download(file, self._client, self.cache, self._observer, self._echo_for(file))

    def _once(self, key: Hashable, task: Callable[[], T]) -> Future[T]:
        future = self._futures.get(key)
        if future is None:
            with self._lock:
                if key not in self._futures:
                    self._futures[key] = self._lookups.submit(task)
                future = self._futures[key]
        return future

    def _start_links(self, url: str) -> Future[SharedPage]:
        return self._lookups.submit(lambda: SharedPage(self._pages.links(url)))

    def _listing(self, name: str, supplements: int, *, merge: bool) -> Listing:
        pages = self.router.pages(name, merge=merge)
        supplied = self.router.supplied(name)
        if not pages and not any(part.filenames for part in supplied):
            supplements += 1
        pages += itertools.islice(self.router.supplemental_pages(name), supplements)
        if pages:
            self._statuses.setdefault(name, pages[0].status)
        return Listing(name, [*supplied, *pages])

    def _fetch_now(self, file: DistFile) -> Fetched:
        """Download the file at once, ahead of the large downloads, because the solver is waiting."""
        with self._lock:
            self._needed.add(file.url)
            if file.url not in self._downloads:
                self._downloads[file.url] = Task(self._download(file).run)
            download = self._downloads[file.url]
        return download.result()
