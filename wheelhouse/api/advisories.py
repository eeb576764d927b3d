"""Fetches, finds and describes advisory databases."""

import dataclasses
import os
import shutil
import tempfile
import zipfile
from collections.abc import Container, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from wheelhouse.auditing.advisories.database import Database, loose_records, read_database
from wheelhouse.auditing.findings import AuditError
from wheelhouse.auditing.policy_file import options_with_policy
from wheelhouse.contents.layout import ADVISORIES
from wheelhouse.errors import FetchError, UsageError
from wheelhouse.host.hashing import sha256_of
from wheelhouse.job.options import (
    BundleOptions,
    CacheOptions,
    LockOptions,
    NetworkOptions,
    PolicyOptions,
    UpdateOptions,
)
from wheelhouse.job.precedence import read_options
from wheelhouse.model.records import DistFile
from wheelhouse.model.url import Url, as_url, scheme_of
from wheelhouse.observer import Observer
from wheelhouse.offline.system.renaming import replace

if TYPE_CHECKING:
    from wheelhouse.bundling.output.staging import Staging

OSV_EXPORT = "https://osv-vulnerabilities.storage.googleapis.com/PyPI/all.zip"
_FRESH = 7  # days


def kept_advisories(options: CacheOptions) -> Path:
    """Where `update_advisories` keeps the database unless told otherwise."""
    return options.cache_folder / ADVISORIES


def show_advisories(path: str | None, **options: object) -> Database:
    return read_database(
        Path(path) if path else kept_advisories(read_options(CacheOptions, options, Observer(), CacheOptions))
    )


def update_advisories(
    *,
    url: str = OSV_EXPORT,
    output: str | os.PathLike[str] | None = None,
    observer: Observer | None = None,
    **options: object,
) -> Database:
    """Fetch a zip of OSV records. The old database stays unless the new one can be read."""
    from wheelhouse.index.repository import Repository

    observer = observer or Observer()
    chosen = read_options(UpdateOptions, {**options, "url": url, "output": output}, observer, NetworkOptions)
    url = chosen.url or OSV_EXPORT
    if scheme_of(url) not in ("", "http", "https", "file"):
        raise UsageError("--url must be a file, or an http or https URL")
    destination = chosen.output or kept_advisories(chosen)
    destination = destination / ADVISORIES if destination.is_dir() else destination
    earlier = _replaceable(destination) if output else _readable(destination)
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
                hint=f"Check --url. {destination} is as it was.",
            ) from None
        replace(draft, destination)
    if earlier and earlier.newest and database.newest and database.newest < earlier.newest:
        observer.warn(f"the new database is older than the one it replaces, which went up to {earlier.newest:%Y-%m-%d}")
    if database.unreadable:
        observer.warn(f"{len(database.unreadable)} of its files cannot be read, as {database.unreadable[0]}")
    return dataclasses.replace(database, path=destination)


def find_database(named: Path | None, usual: Iterable[Path | None], projects: Container[str] | None) -> Database | None:
    """The named database or, with none named, the newest that there is in the usual places."""
    if named is not None:
        return read_database(named, projects)
    found = [read_database(path, projects) for path in usual if path and path.is_file()]
    return max(found, key=lambda database: database.newest.timestamp() if database.newest else 0, default=None)


def job_advisories(options: LockOptions, observer: Observer) -> Path:
    """The named database, else the policy's, else the last fetched."""
    carried = options.with_advisories if isinstance(options, BundleOptions) else None
    named = options.advisories or (carried if isinstance(carried, Path) else None)
    settings = {"config": options.config, "no_config": options.no_config}
    return named or options_with_policy(settings, observer, [PolicyOptions])[1].advisories or kept_advisories(options)


def advisories_to_carry(options: BundleOptions, observer: Observer) -> Path:
    """It is checked before any download."""
    path = job_advisories(options, observer)
    database = read_database(path)
    if database.unreadable:
        raise AuditError(f"{path} would leave every audit of the bundle incomplete", database.unreadable[:10])
    if database.age is None or database.age > _FRESH:
        observer.warn(f"the advisories to carry may be out of date ({database}); run `wheelhouse advisories update`")
    return path


def carry_advisories(path: Path, staging: "Staging") -> None:
    """A folder, or a lone file, is zipped."""
    from wheelhouse.bundling.output.archives import write_zip

    if zipfile.is_zipfile(path):
        staging.copy(ADVISORIES, path, sha256_of(path))
        return
    with tempfile.TemporaryDirectory() as work:
        packed = Path(work, ADVISORIES)
        with packed.open("wb") as file:
            write_zip(file, loose_records(path))
        staging.copy(ADVISORIES, packed, sha256_of(packed))


def _readable(path: Path) -> Database | None:
    try:
        return read_database(path)
    except AuditError:
        return None


def _replaceable(path: Path) -> Database | None:
    database = _readable(path)
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        raise UsageError(f"the database is a zip, and cannot be called {path.name}")
    if database is None and path.exists() and path.stat().st_size:
        raise UsageError(f"will not overwrite {path}: it is not an advisory database", hint="Give -o a new name.")
    return database
