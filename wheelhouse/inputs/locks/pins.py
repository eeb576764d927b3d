"""From the entries that a lock gives the targets to statements, with the place where each one's files are."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.inputs import paths
from wheelhouse.inputs.locks.records import Lock, LockEntry
from wheelhouse.inputs.reader import Reader
from wheelhouse.inputs.requirement import Place
from wheelhouse.inputs.statements import Statement


@dataclass(frozen=True, slots=True)
class Indexes:
    """What the job knows of indexes, against which a lock's own are weighed."""

    is_default: Callable[[str], bool] = lambda url: False  # pip's built-in one, for which a mirror may be set
    main_is_given: bool = False  # by -i
    none: bool = False  # by --no-index


def pins(
    lock: Lock, chosen: Mapping[LockEntry, str | None], folder: Path, indexes: Indexes, reader: Reader
) -> Iterator[Statement]:
    """The first statement for an entry pins it. Any further ones are constraints that name its other files."""
    counts = Counter(entry.index for entry in lock.entries if not entry.direct)
    # The lock's main index is the one that -i takes the place of.
    main = next(
        (url for url in counts if url is None or indexes.is_default(url)),
        max(counts, key=counts.__getitem__, default=None),
    )
    for entry, marker in chosen.items():
        places, index = _places(entry, folder, indexes, is_main=entry.index in (main, *_main_of(lock)))
        if not entry.specifier and not entry.direct:
            reader.warn(entry.origin, f"{entry.name} has no version in the lock")
        texts = [f"{entry.name} @ {place}" for place in places] or [entry.name + entry.specifier]
        for number, text in enumerate(texts):
            yield Statement(
                text + (f" ; {marker}" if marker else ""),
                entry.origin,
                (folder,),
                is_constraint=number > 0,
                hashes=entry.hashes,
                index=index,
                index_marker=marker,
            )


def _main_of(lock: Lock) -> list[str]:
    return [each.value for each in lock.settings if each.key == "index_url"]


def _places(entry: LockEntry, folder: Path, indexes: Indexes, *, is_main: bool) -> tuple[list[str], str | None]:
    """The very files to take, or else the index to ask; with neither, the job's own indexes are asked."""
    if entry.direct:
        return [_spelt(entry.direct)], None
    files = [each for each in entry.files if Place(each).filename.endswith(".whl")] or list(entry.files[:1])
    local = [each for each in files if not paths.is_url(each) or each.startswith("file:")]
    if at_hand := [each for each in local if paths.find(paths.path_in(each) if paths.is_url(each) else each, [folder])]:
        return [*map(_spelt, at_hand)], None
    if indexes.none or (is_main and indexes.main_is_given) or (entry.index and indexes.is_default(entry.index)):
        return [], None
    if (entry.index and paths.is_url(entry.index)) or "${" in (entry.index or ""):
        url = (entry.index or "").rstrip("/")
        is_page_of_links = files and (url.endswith((".html", ".htm")) or files[0].rpartition("/")[0] == url)
        if not is_page_of_links:
            return [], entry.index
    return [*map(_spelt, files)], None


def _spelt(place: str) -> str:
    return place if paths.is_url(place) or place.startswith("${") else os.path.join(".", place)
