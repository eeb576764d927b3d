"""Fetches ahead of the solver. It only warms the repository, so a wrong guess never changes an answer.

It leaves sources alone: their metadata may take running their code.
"""

import contextlib
import itertools
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any

from wheelhouse.errors import WheelhouseError
from wheelhouse.model.closure import Need
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.resolve.releases import Release

_LONGEST_LEAD = 96
_TRIES_BEFORE_BATCHING = 3


class Prefetcher:
    def __init__(self, catalog: Catalog, on_guess: Callable[[Release], None] = lambda release: None) -> None:
        self._catalog, self._on_guess = catalog, on_guess
        self._seen: set[object] = set()
        self.tried: set[Release] = set()  # by the solver, not by guessing
        self._tries: Counter[str] = Counter()
        self._fetched: dict[str, int] = {}  # by project, the releases that have been in a batch
        self._steps: deque[Callable[[], None]] = deque()
        self._stepping = threading.Lock()

    def follow(self, needs: Iterable[Need]) -> None:
        """Guess the best release for each need, then for its needs, to the end of the graph."""
        for need in needs:
            if self._first_time(str(need)):
                self._after(self._catalog.request_listing(need.name), self._guess, need)

    def trying(self, release: Release) -> None:
        """Note that the solver is trying this release."""
        if release not in self.tried:
            self.tried.add(release)
            self.batch(release)

    def batch(self, release: Release) -> None:
        """Fetch the following releases too, if the solver keeps coming back to a project."""
        self._tries[release.name] += 1
        tries = self._tries[release.name]
        # Families that move in step, as boto3 and botocore do, are walked release by release.
        if tries >= _TRIES_BEFORE_BATCHING:
            releases = self._catalog.releases(release.name)
            older, fetched = releases.older_than(release.version), self._fetched.get(release.name, 0)
            lead = min(tries * 2, _LONGEST_LEAD)
            if (ahead := (older & fetched).bit_count()) <= lead // 2:
                with contextlib.suppress(WheelhouseError):
                    batch = itertools.islice(self._catalog.choices(release.name, (), older & ~fetched), lead - ahead)
                    for candidate in (release, *batch):
                        fetched |= releases.bit(candidate.version)
                        if candidate.file.is_wheel and not candidate.is_installed:
                            self._catalog.repository.metadata(candidate.file)
                self._fetched[release.name] = fetched

    def _guess(self, need: Need) -> None:
        release = next(self._catalog.choices(need.name, [need.specifier]), None)
        if release and release.is_installed:
            self._expand(release, need.extras)
        elif release and release.file.is_wheel and self._first_time((release, need.extras)):
            self._after(self._catalog.repository.metadata(release.file), self._expand, release, need.extras)
            self._on_guess(release)

    def _expand(self, release: Release, extras: tuple[str, ...]) -> None:
        for extra in ("", *extras):
            self.follow(self._catalog.needs(release, extra))

    def _first_time(self, key: object) -> bool:
        first = key not in self._seen
        self._seen.add(key)
        return first

    def _after(self, future: Future[Any], step: Callable[..., None], *arguments: object) -> None:
        def queue(done: Future[Any]) -> None:
            if not done.cancelled() and done.exception() is None:
                self._steps.append(lambda: step(*arguments))
                self._drain()

        future.add_done_callback(queue)

    def _drain(self) -> None:
        # Steps queue up instead of nesting: with a warm cache a long chain would overflow the stack.
        while self._steps and self._stepping.acquire(blocking=False):
            try:
                while self._steps:
                    with contextlib.suppress(WheelhouseError):  # the solver meets it again, if it matters
                        self._steps.popleft()()
            finally:
                self._stepping.release()
