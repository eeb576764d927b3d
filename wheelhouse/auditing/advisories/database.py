"""Reads a database of OSV records: a zip, a folder or one file, in JSON or YAML."""

import functools
import hashlib
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from wheelhouse.auditing.advisories.osv import ECOSYSTEM, Record, moment
from wheelhouse.auditing.findings import AuditError
from wheelhouse.host.hashing import sha256_of
from wheelhouse.host.text import counted, decode, human_size

MAX_RECORD_BYTES = 32 * 2**20
_DEEPEST, _MOST_ALIASES = 50, 20
_MOST_INFLATION = 100
_STALE = 30  # days
_SUFFIXES = (".json", ".yaml", ".yml")
_HINT = "Get a database with `wheelhouse advisories update` on a machine that is online."
_DAMAGE = (
    ValueError,
    OSError,
    RuntimeError,
    EOFError,
    msgspec.MsgspecError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)
_DECODER = msgspec.json.Decoder(Record | list[Record])


@dataclass(slots=True)
class Database:
    path: Path
    records: int = 0  # of Python packages, withdrawn ones too
    size: int = 0
    newest: datetime | None = None  # a file's own date does not survive the trip, so age goes by the records
    unreadable: list[str] = field(default_factory=list)
    sha256: str = ""  # of the file or, for a folder, of the list that sha256sum would give of its records
    by_project: dict[str, list[Record]] = field(default_factory=dict, repr=False)

    @property
    def age(self) -> int | None:
        """In days."""
        return None if self.newest is None else max((datetime.now(UTC) - self.newest).days, 0)

    @property
    def is_stale(self) -> bool:
        return self.age is None or self.age > _STALE

    def __str__(self) -> str:
        dated = f"newest {self.newest:%Y-%m-%d}, {counted(self.age or 0, 'day')} old" if self.newest else "undated"
        return (
            f"{self.path}: {self.records:,} record{'' if self.records == 1 else 's'}, {human_size(self.size)}, {dated}"
        )

    def as_json(self) -> dict[str, Any]:
        facts = {
            "path": str(self.path),
            "records": self.records,
            "size": self.size,
            "age_days": self.age,
            "sha256": self.sha256,
        }
        return {**facts, "newest": self.newest and self.newest.isoformat(), "unreadable": self.unreadable}


def read_database(path: Path, projects: Container[str] | None = ()) -> Database:
    """Count every record, and keep those about `projects`; given None, all."""
    if not path.exists():
        raise AuditError(f"the advisory database {path} does not exist", hint=_HINT)
    database, now = Database(path, size=0 if path.is_dir() else path.stat().st_size), datetime.now(UTC)
    kept: dict[str, Record] = {}
    listing = hashlib.sha256()
    for name, size, read in _members(path):
        database.size += size if path.is_dir() else 0
        try:
            if size > MAX_RECORD_BYTES:
                raise ValueError(f"it is over the limit of {MAX_RECORD_BYTES >> 20} MiB")
            raw = read()
            listing.update(f"{hashlib.sha256(raw).hexdigest()}  {name}\n".encode(errors="replace"))
            records = _decode(name, raw)
        except _DAMAGE as error:
            database.unreadable.append(f"{name}: {' '.join(str(error).split())[:200]}")
            continue
        for record in records:
            if names := _projects(record):
                database.records += 1
                # One record dated in the future would make the database fresh for ever.
                if (modified := moment(record.modified)) and (modified - now).days < 1:
                    database.newest = max(database.newest or modified, modified)
            if any(projects is None or name in projects for name in names) and _supersedes(record, kept.get(record.id)):
                kept[record.id] = record
    if not database.records:
        raise AuditError(f"the advisory database {path} has no {ECOSYSTEM} records", database.unreadable[:10], _HINT)
    database.sha256 = listing.hexdigest() if path.is_dir() else sha256_of(path)
    for record in kept.values():
        if not record.withdrawn or (moment(record.withdrawn) or now) > now:
            for project in _projects(record):
                database.by_project.setdefault(project, []).append(record)
    return database


def _supersedes(record: Record, other: Record | None) -> bool:
    never = datetime.min.replace(tzinfo=UTC)
    return other is None or (moment(record.modified) or never) > (moment(other.modified) or never)


def _is_record_name(name: str) -> bool:
    hidden = any(part.startswith(".") and part != "." for part in name.split("/"))
    return name.lower().endswith(_SUFFIXES) and not hidden


def loose_records(path: Path) -> Iterator[tuple[str, Path]]:
    """The files of a database that is not a zip, each with its name within it."""

    def refuse(error: OSError) -> None:
        raise error

    if not path.is_dir():
        yield path.name, path
        return
    for folder, inner, names in os.walk(path, onerror=refuse):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for file in (Path(folder, name) for name in sorted(names) if _is_record_name(name)):
            yield file.relative_to(path).as_posix(), file


def _members(path: Path) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    try:
        if path.is_dir() or path.name.lower().endswith(_SUFFIXES):
            yield from ((name, file.stat().st_size, file.read_bytes) for name, file in loose_records(path))
        else:
            with zipfile.ZipFile(path) as archive:
                for entry in archive.infolist():
                    if _is_record_name(entry.filename):
                        yield entry.filename, entry.file_size, functools.partial(_unzipped, archive, entry)
    except (OSError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise AuditError(f"the advisory database {path} cannot be read: {error}", hint=_HINT) from None


def _unzipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.file_size > max(2**20, _MOST_INFLATION * entry.compress_size):
        raise ValueError(f"it unpacks to over {_MOST_INFLATION} times its size, which is not plausible for an advisory")
    with archive.open(entry) as file:  # a plain read would inflate all of it, whatever size it states
        return file.read(entry.file_size + 1)


def _decode(name: str, raw: bytes) -> list[Record]:
    """The records in one file; none in a file that is well formed and is something else."""
    if name.lower().endswith(".json"):
        found = _DECODER.decode(decode(raw))
    else:
        import yaml

        try:
            _check_yaml(raw)
            found = msgspec.convert(yaml.load(raw, _yaml_loader()), Record | list[Record])
        except yaml.YAMLError as error:
            raise ValueError(str(error)) from None
    records: list[Record] = found if isinstance(found, list) else [found]
    for record in records:
        if record.affected and not record.id:
            raise ValueError("a record has no id")
        if (record.schema_version or "1").partition(".")[0] not in ("0", "1"):
            raise ValueError(f"it has schema version {record.schema_version}, and this wheelhouse reads 1.x")
    return records


def _check_yaml(raw: bytes) -> None:
    """Aliases of aliases can stand for any amount of data, and libyaml's composer overflows on deep nesting."""
    import yaml

    depth, aliases = 0, 0
    for event in yaml.parse(raw, _yaml_loader()):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > _DEEPEST or aliases > _MOST_ALIASES:
            raise ValueError(f"it is nested over {_DEEPEST} deep, or has over {_MOST_ALIASES} aliases")


@functools.cache
def _yaml_loader() -> Any:
    """One that leaves every scalar but null as text: as a number, version 1.10 would become 1.1."""
    import yaml

    safe = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    resolvers = {
        first: [(tag, pattern) for tag, pattern in pairs if tag.endswith(":null")]
        for first, pairs in safe.yaml_implicit_resolvers.items()
    }
    return type("TextLoader", (safe,), {"yaml_implicit_resolvers": resolvers})


def _projects(record: Record) -> set[str]:
    return {project for entry in record.affected or () if (project := entry.name)}
