"""From the entries that a lock gives the targets to statements, with the place where each one's files are."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from wheelhouse.inputs import paths
from wheelhouse.inputs.locks.records import Lock, LockEntry
from wheelhouse.inputs.logins import bare, with_login
from wheelhouse.inputs.reader import Reader
from wheelhouse.inputs.requirements.line import Place
from wheelhouse.inputs.statements import Statement
from wheelhouse.model.url import Url, scheme_of


class Indexes(msgspec.Struct, frozen=True):
    """What the job knows of indexes, against which a lock's own are weighed."""

    is_default: Callable[[str], bool] = lambda url: False  # pip's built-in one, for which a mirror may be set
    main_is_given: bool = False  # by -i
    none: bool = False  # by --no-index


def pins(
    lock: Lock, chosen: Mapping[LockEntry, str | None], folder: Path, indexes: Indexes, reader: Reader
) -> Iterator[Statement]:
    """Turn the entries into pins.

    The first statement for an entry pins it. Any further ones are constraints that name its other files.
    """
    counts = Counter(entry.index for entry in lock.entries if not entry.direct)
    # The lock's main index is the one that -i takes the place of.
    main = next(
        (url for url in counts if url is None or indexes.is_default(url)),
        max(counts, key=counts.__getitem__, default=None),
    )
    homes = Counter(name for name, _ in {(entry.name, entry.index) for entry in chosen})
    for entry, marker in chosen.items():
        is_main = entry.index in (main, *_main_of(lock))
        # The job can tie a package to only one index, so on the other targets its files are named.
        is_split = homes[entry.name] > 1 and not is_main and not indexes.none
        files, index = (
            (_files(entry.files), None) if is_split and entry.files else _places(entry, folder, indexes, is_main)
        )
        if not entry.specifier and not entry.direct:
            reader.warn(entry.origin, f"{entry.name} has no version in the lock")
        where = f" ; {marker}" if marker else ""
        pin = Statement(entry.name + entry.specifier + where, entry.origin, (folder,), hashes=entry.hashes)
        if login := reader.logins.get(bare(entry.index or "")):  # its files need that too
            files = [
                with_login(file, login) if Url(file).host == Url(entry.index or "").host else file for file in files
            ]
        if files:
            yield msgspec.structs.replace(pin, text=f"{entry.name} @ {files[0]}{where}")
            yield from (msgspec.structs.replace(pin, is_constraint=True, file=file) for file in files[1:])
        else:
            yield msgspec.structs.replace(pin, index=index, index_marker=marker)


def _main_of(lock: Lock) -> list[str]:
    return [setting.value for setting in lock.settings if setting.key == "index_url"]


def _places(entry: LockEntry, folder: Path, indexes: Indexes, is_main: bool) -> tuple[list[str], str | None]:
    """Return the very files to take, or else the index to ask; with neither, the job's own indexes are asked."""
    if entry.direct:
        return [_spelt(entry.direct)], None
    local = [file for file in entry.files if not scheme_of(file) or file.startswith("file:")]
    if local_wheels := [
        place for place in local if paths.find(paths.path_in(place) if scheme_of(place) else place, [folder])
    ]:
        return _files(local_wheels), None
    index = entry.index or ""
    if indexes.none or (is_main and indexes.main_is_given) or indexes.is_default(index):
        return [], None
    # uv writes a page of links, as -f takes, in the place of an index.
    is_flat = index.endswith((".html", ".htm")) or any(
        file.rpartition("/")[0] == index.rstrip("/") for file in entry.files
    )
    if (scheme_of(index) or "${" in index) and not (is_flat and entry.files):
        return [], index
    return _files(entry.files), None


def _files(places: Iterable[str]) -> list[str]:
    """List the files, wheels first."""
    return sorted(map(_spelt, places), key=lambda place: not Place(place).filename.endswith(".whl"))


def _spelt(place: str) -> str:
    return place if scheme_of(place) or place.startswith("${") else os.path.join(".", place)
