"""`wheelhouse.cache_info` and `wheelhouse.prune_cache`."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.cache import upkeep
from wheelhouse.cache.store import LAYOUT
from wheelhouse.errors import FetchError
from wheelhouse.job.network_options import CacheOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.job.report_options import PruneOptions
from wheelhouse.observer import Observer


@dataclass(frozen=True, slots=True)
class CacheContents:
    path: Path
    counts: Mapping[str, int]  # by kind: "files", "partial", "pages", "metadata" and so on
    sizes: Mapping[str, int]

    @property
    def size(self) -> int:
        return sum(self.sizes.values())


def cache_info(*, cache_dir: str | os.PathLike[str] | None = None, **options: object) -> CacheContents:
    """Return what the cache holds."""
    folder = read_options(
        CacheOptions, {**options, "cache_dir": cache_dir}, Observer(), CacheOptions
    ).cache_folder.absolute()
    try:
        return _summed(folder, upkeep.entries(folder / LAYOUT))
    except OSError as error:
        raise FetchError(f"cannot read the cache: {error.strerror}: {error.filename}") from None


def prune_cache(
    *, cache_dir: str | os.PathLike[str] | None = None, unused_days: float = PruneOptions.unused_days, **options: object
) -> CacheContents:
    """Remove what has not been used for so long, or with 0 everything. Returns what was removed."""
    given = {**options, "cache_dir": cache_dir, "unused_days": unused_days}
    chosen = read_options(PruneOptions, given, Observer(), CacheOptions)
    folder = chosen.cache_folder.absolute()
    try:
        return _summed(folder, upkeep.prune(folder / LAYOUT, chosen.unused_days * 86400))
    except OSError as error:
        raise FetchError(f"cannot prune the cache: {error.strerror}: {error.filename}") from None


def _summed(folder: Path, entries: Iterable[upkeep.CacheEntry]) -> CacheContents:
    counts, sizes = Counter[str](), Counter[str]()
    for entry in entries:
        if entry.path.suffix != ".lock":
            counts[entry.kind] += 1
            sizes[entry.kind] += entry.size
    return CacheContents(folder, dict(counts), dict(sizes))
