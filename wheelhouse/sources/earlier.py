"""`--since`: a wheel that has crossed is taken again, since a second build would give it other bytes."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

from wheelhouse.cache.store import Cache
from wheelhouse.contents.forms import Contents
from wheelhouse.contents.history import copy_earlier, earlier_builds, installed_before, read_history
from wheelhouse.model.records import Fetched, Package, Provenance
from wheelhouse.targets.target import Target


class EarlierWheels:
    def __init__(self, since: Sequence[Path], cache: Cache) -> None:
        self._since, self._cache = since, cache

    @functools.cached_property
    def _history(self) -> list[Contents]:
        return read_history(self._since)

    def built_from(self, source: Provenance) -> Iterator[tuple[Package, Fetched]]:
        """Yield those whose bytes the cache or a base still has, the newest first."""
        for package in earlier_builds(self._history, source):
            if kept := self._cache.get(package.file.sha256 or "") or self._copied(package):
                yield package, kept

    def went_to(self, target: Target, package: Package) -> bool:
        there = installed_before(self._history, target).get(package.name)
        return there is not None and there.file.sha256 == package.file.sha256

    def _copied(self, package: Package) -> Fetched | None:

        with self._cache.scratch() as folder:
            copied = copy_earlier(self._history, {folder / package.file.filename: package.file.sha256 or ""})
            return self._cache.add(copied.pop()) if copied else None
