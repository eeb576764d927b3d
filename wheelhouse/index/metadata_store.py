"""Keeps the metadata of wheels in the cache.

The solver may read a thousand releases of one project. A file for each would take a seventh of that time, so all but
the first few share one cache entry.
"""

import hashlib
import threading
from collections import Counter

import msgspec

from wheelhouse.cache.store import Cache

_KEPT_APART = 8  # for each project, in one run
_LARGEST_GROUP = 2**24  # bytes; a group is read whole


class _Group(msgspec.Struct):
    entries: dict[bytes, bytes] = {}  # by the hash of the key, which may hold a URL
    size: int = 0


class MetadataStore:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._groups: dict[str, _Group] = {}  # by project
        self._added: Counter[str] = Counter()
        self._lock = threading.Lock()

    def get(self, project: str, key: str) -> bytes | None:
        return self._cache.read("metadata", key) or self._group(project).entries.get(_hashed(key))

    def add(self, project: str, key: str, raw: bytes) -> None:
        """Keep what `get` did not find."""
        group = self._group(project)
        with self._lock:
            self._added[project] += 1
            if self._added[project] > _KEPT_APART and group.size + len(raw) <= _LARGEST_GROUP:
                group.entries[_hashed(key)] = raw
                group.size += len(raw)
                return
        self.replace(key, raw)

    def replace(self, key: str, raw: bytes) -> None:
        self._cache.write("metadata", key, raw)

    def save(self) -> None:
        """Write the groups that have grown, with what other runs have added to them meanwhile."""
        with self._lock:
            for project in (project for project, count in self._added.items() if count > _KEPT_APART):
                entries = self._load(project).entries | self._groups[project].entries
                merged = _Group(entries, sum(map(len, entries.values())))
                self._cache.write_record("metadata", f"group {project}", merged)

    def _group(self, project: str) -> _Group:
        if project not in self._groups:
            self._groups.setdefault(project, self._load(project))
        return self._groups[project]

    def _load(self, project: str) -> _Group:
        return self._cache.read_record("metadata", f"group {project}", _Group) or _Group()


def _hashed(key: str) -> bytes:
    return hashlib.sha256(key.encode("utf-8", "surrogateescape")).digest()
