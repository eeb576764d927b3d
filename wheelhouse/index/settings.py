"""Where packages come from, and how to get there."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from wheelhouse.index import pip_config
from wheelhouse.index.urls import as_url
from wheelhouse.observer import Observer


class IndexOptions(TypedDict, total=False):
    index_url: str
    extra_index_urls: Sequence[str]
    find_links: Sequence[str | os.PathLike[str]]
    no_index: bool
    timeout: float
    cache_dir: str | os.PathLike[str]
    isolated: bool
    variables: Mapping[str, str]  # each ${NAME} that was expanded, with its value, which must never be shown


@dataclass(frozen=True, slots=True)
class Settings:
    indexes: tuple[str, ...]  # in the order in which they are asked
    find_links: tuple[str, ...]
    cache_dir: Path
    timeout: float = 15
    retries: int = 5


def settle(options: IndexOptions, observer: Observer) -> Settings:
    """The options, with pip's own settings where they are silent."""
    pip = {} if options.get("isolated") else pip_config.settings()
    indexes: list[str] = []
    if not options.get("no_index"):
        main = options.get("index_url") or pip.get("index-url") or pip_config.default_index()
        indexes = [as_url(url).rstrip("/") + "/" for url in (*options.get("extra_index_urls", ()), main)]
    return Settings(
        indexes=tuple(dict.fromkeys(indexes)),
        find_links=tuple(as_url(os.fspath(place)) for place in options.get("find_links", ())),
        cache_dir=Path(options.get("cache_dir") or default_cache_dir()),
        timeout=options.get("timeout", 15),
    )


def pip_constraint_files(options: IndexOptions) -> list[str]:
    """The constraint files that pip on this host is set to use."""
    return [] if options.get("isolated") else pip_config.settings().get("constraint", "").split()


def default_cache_dir() -> Path:
    if chosen := os.environ.get("WHEELHOUSE_CACHE_DIR"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("wheelhouse", appauthor=False)
