"""What a database holds, and in which files. It is cached, so that a large database is read in full only once."""

import contextlib
import os
import tempfile
from array import array
from collections.abc import Callable
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import msgspec

from wheelhouse.auditing.advisories.osv import ECOSYSTEM, Record, family_of, moment
from wheelhouse.auditing.advisories.record_files import DAMAGE, MAX_RECORD_BYTES, decode_records, record_files

_FOLDER = "advisory-lists-1"  # a change of the format, or of how records are read, needs a new number
_WORTH_CACHING = 2000  # files
_MOST_KEPT = 4


class ContentsList(msgspec.Struct):
    records: int = 0
    files: int = 0
    size: int = 0
    sha256: str = ""  # of the list that sha256sum would give of the files
    unreadable: list[str] = []
    ecosystems: set[str] = set()
    newest: dict[str, datetime] = {}  # by family of ecosystems, such as Debian
    numbers: dict[str, bytes] = {}  # for each package's key, the numbers of the files about it

    def files_about(self, key: str) -> "array[int]":
        return array("I", self.numbers.get(key, b""))


def list_contents(path: Path, on_record: Callable[[Record], None]) -> ContentsList:
    """Read every file, one at a time."""
    found, listing, now = ContentsList(), sha256(), datetime.now(UTC)
    numbers: dict[str, array[int]] = {}
    for number, (name, size, read) in enumerate(record_files(path)):
        found.files, found.size = number + 1, found.size + size
        try:
            if size > MAX_RECORD_BYTES:
                raise ValueError(f"it is over the limit of {MAX_RECORD_BYTES >> 20} MiB")
            raw = read()
            listing.update(f"{sha256(raw).hexdigest()}  {name}\n".encode(errors="replace"))
            records = decode_records(name, raw)
        except DAMAGE as error:
            found.unreadable.append(f"{name}: {' '.join(str(error).split())[:200]}")
            continue
        for record in records:
            for key in record.keys:
                numbers.setdefault(key, array("I")).append(number)
            _count(record, found, now)
            on_record(record)
    found.sha256 = listing.hexdigest()
    found.numbers = {key: files.tobytes() for key, files in numbers.items()}
    if not found.ecosystems and any("/" not in key for key in numbers):
        found.ecosystems.add(ECOSYSTEM)
    return found


def _count(record: Record, found: ContentsList, now: datetime) -> None:
    ecosystems = {entry.ecosystem for entry in record.affected or () if entry.name}
    families = set(map(family_of, ecosystems))
    found.records += bool(families)
    # The export for Python has a few records that name a crate too. That does not make it a database of crates.
    if len(families) == 1:
        found.ecosystems |= ecosystems
    # One record dated in the future would make the database fresh for ever.
    if (modified := moment(record.modified)) and (modified - now).days < 1:
        for family in families:
            found.newest[family] = max(found.newest.get(family, modified), modified)


def cached_list(cache: Path, digest: str) -> ContentsList | None:
    try:
        return msgspec.msgpack.decode((cache / _FOLDER / digest).read_bytes(), type=ContentsList)
    except (OSError, msgspec.MsgspecError):
        return None


def cache_list(cache: Path, digest: str, contents: ContentsList) -> None:
    """Save the list in the cache.

    A cache that cannot be written costs only time.
    """
    if contents.files < _WORTH_CACHING:
        return
    folder = cache / _FOLDER
    with contextlib.suppress(OSError, UnicodeError):
        encoded = msgspec.msgpack.encode(contents)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
            draft.write(encoded)
        os.replace(draft.name, folder / digest)
        for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-_MOST_KEPT]:
            old.unlink()
