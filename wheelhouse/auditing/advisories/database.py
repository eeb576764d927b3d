"""A database of OSV records, with those records that one command needs."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from wheelhouse.auditing.advisories.contents_list import ContentsList, cache_list, cached_list, list_contents
from wheelhouse.auditing.advisories.osv import ECOSYSTEM, Record, ecosystem_in, family_of, moment
from wheelhouse.auditing.advisories.record_files import DAMAGE, HINT, decode_records, record_files
from wheelhouse.auditing.findings import AuditError
from wheelhouse.host.hashing import sha256_of
from wheelhouse.host.text import counted, human_size

_STALE = 30  # days


@dataclass(slots=True)
class Database:
    path: Path
    records: int = 0  # withdrawn ones too
    size: int = 0
    # A file's own date does not survive the trip, so age goes by the records: those of the stalest ecosystem in use.
    newest: datetime | None = None
    unreadable: list[str] = field(default_factory=list)
    sha256: str = ""  # of the file or, for a folder, of the list that sha256sum would give of its records
    by_project: dict[str, list[Record]] = field(default_factory=dict, repr=False)  # by `osv.key_of`
    ecosystems: frozenset[str] = frozenset()  # those that it has records for, such as PyPI and Debian:12
    supplements: list["Database"] = field(default_factory=list)  # others that gave what this one lacks

    @property
    def families(self) -> list[str]:
        return sorted(set(map(family_of, self.ecosystems)))

    @property
    def age(self) -> int | None:
        """In days."""
        return None if self.newest is None else max((datetime.now(UTC) - self.newest).days, 0)

    @property
    def is_stale(self) -> bool:
        return self.age is None or self.age > _STALE

    def __str__(self) -> str:
        dated = f"newest {self.newest:%Y-%m-%d}, {counted(self.age or 0, 'day')} old" if self.newest else "undated"
        records = f"{self.records:,} record{'' if self.records == 1 else 's'}"
        others = "".join(f"; and {other}" for other in self.supplements)
        return f"{self.path}: {records}, {human_size(self.size)}, {dated}{others}"

    def as_json(self) -> dict[str, Any]:
        facts = {
            "path": str(self.path),
            "records": self.records,
            "size": self.size,
            "age_days": self.age,
            "sha256": self.sha256,
            "ecosystems": sorted(self.ecosystems),
            "supplements": [other.as_json() for other in self.supplements],
        }
        return {**facts, "newest": self.newest and self.newest.isoformat(), "unreadable": self.unreadable}


def read_database(path: Path, projects: Collection[str] | None = (), cache: Path | None = None) -> Database:
    """Count every record, and keep those about `projects`; given None, those about any Python package.

    A project is a Python package's name, or another `osv.key_of`.
    """
    if not path.exists():
        raise AuditError(f"the advisory database {path} does not exist", hint=HINT)
    keeper = _Keeper(projects)
    digest = "" if path.is_dir() else sha256_of(path)
    contents = cached_list(cache, digest) if cache and digest else None
    if contents:
        _read_listed(path, contents, keeper)
    else:
        contents = list_contents(path, keeper.add)
        if cache and digest:
            cache_list(cache, digest, contents)
    wanted = {ECOSYSTEM} if projects is None else set(map(ecosystem_in, projects))
    if not contents.records or (wanted == {ECOSYSTEM} and ECOSYSTEM not in contents.ecosystems):
        raise AuditError(f"the advisory database {path} has no {ECOSYSTEM} records", contents.unreadable[:10], HINT)
    in_use = set(map(family_of, (wanted & contents.ecosystems) or contents.ecosystems))
    dates = [contents.newest[family] for family in in_use if family in contents.newest]
    return Database(
        path,
        contents.records,
        path.stat().st_size if digest else contents.size,
        min(dates) if dates and len(dates) == len(in_use) else None,
        contents.unreadable,
        digest or contents.sha256,
        keeper.by_project(),
        frozenset(contents.ecosystems),
    )


class _Keeper:
    """Keeps the newest copy of each record that is about a wanted project, without its other packages."""

    def __init__(self, projects: Collection[str] | None) -> None:
        self._projects = None if projects is None else frozenset(projects)
        self._records: dict[str, Record] = {}

    def wants(self, key: str) -> bool:
        return ecosystem_in(key) == ECOSYSTEM if self._projects is None else key in self._projects

    def add(self, record: Record) -> None:
        if any(map(self.wants, record.keys)) and _supersedes(record, self._records.get(record.id)):
            self._records[record.id] = record.narrowed(self.wants)

    def by_project(self) -> dict[str, list[Record]]:
        found: dict[str, list[Record]] = {}
        now = datetime.now(UTC)
        for record in self._records.values():
            if not record.withdrawn or (moment(record.withdrawn) or now) > now:
                for key in record.keys:
                    found.setdefault(key, []).append(record)
        return found


def _read_listed(path: Path, contents: ContentsList, keeper: _Keeper) -> None:
    numbers = {number for key in contents.numbers if keeper.wants(key) for number in contents.files_about(key)}
    if not numbers:
        return
    for number, (name, _, read) in enumerate(record_files(path)):
        if number in numbers:
            try:
                records = decode_records(name, read())
            except DAMAGE as error:
                raise AuditError(f"{name} in the advisory database {path} cannot be read: {error}") from None
            for record in records:
                keeper.add(record)


def _supersedes(record: Record, other: Record | None) -> bool:
    never = datetime.min.replace(tzinfo=UTC)
    return other is None or (moment(record.modified) or never) > (moment(other.modified) or never)
