"""Fetches an advisory database. The old one stays unless the new one can be read."""

import dataclasses
import shutil
import tempfile
from pathlib import Path

from wheelhouse.auditing.advisories.database import Database, read_database
from wheelhouse.auditing.advisories.locating import kept_advisories
from wheelhouse.auditing.findings import AuditError
from wheelhouse.contents.layout import ADVISORIES
from wheelhouse.errors import FetchError, UsageError
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import (
    UpdateOptions,
)
from wheelhouse.model.records import DistFile
from wheelhouse.model.url import Url, as_url, scheme_of
from wheelhouse.observer import Observer
from wheelhouse.offline.system.renaming import replace


def update_database(url: str, chosen: UpdateOptions, observer: Observer) -> Database:
    if scheme_of(url) not in ("", "http", "https", "file"):
        raise UsageError("--url must be a file, or an http or https URL")
    destination = chosen.output or kept_advisories(chosen)
    destination = destination / ADVISORIES if destination.is_dir() else destination
    earlier = _replaceable(destination) if chosen.output else _readable(destination)
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".advisories-") as work:
        # A cache of its own, so that old databases do not pile up among the wheels.
        own = dataclasses.replace(chosen, no_index=True, find_links=(), cache_dir=Path(work))
        with Repository(own, observer, wants_wheels=False) as repository:
            plain = repository.adopt(as_url(url))
            shown = Url(plain)
            observer.stage(f"Fetching {shown}")
            fetched = repository.fetch(DistFile(ADVISORIES, plain)).result()
        draft = Path(shutil.copyfile(fetched.path, Path(work, ADVISORIES)))
        try:
            database = read_database(draft)
        except AuditError:
            raise FetchError(
                f"{shown} is not a zip of OSV records about Python packages",
                hint=f"Check --url. {destination} was not changed.",
            ) from None
        replace(draft, destination)
    if earlier and earlier.newest and database.newest and database.newest < earlier.newest:
        observer.warn(
            f"the new database is older than the one it replaces, which had records up to {earlier.newest:%Y-%m-%d}"
        )
    if database.unreadable:
        observer.warn(f"{len(database.unreadable)} of its files cannot be read, for example {database.unreadable[0]}")
    return dataclasses.replace(database, path=destination)


def _readable(path: Path) -> Database | None:
    try:
        return read_database(path)
    except AuditError:
        return None


def _replaceable(path: Path) -> Database | None:
    database = _readable(path)
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        raise UsageError(f"the database is a zip, and cannot be named {path.name}")
    if database is None and path.exists() and path.stat().st_size:
        raise UsageError(
            f"will not overwrite {path}: it is not an advisory database", hint="Use -o with a different name."
        )
    return database
