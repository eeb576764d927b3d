"""Fetches an advisory database. The old one stays unless the new one can be read."""

import dataclasses
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, urlsplit

from wheelhouse.auditing.advisories.database import Database, read_database
from wheelhouse.auditing.advisories.osv import ECOSYSTEM, family_of
from wheelhouse.auditing.advisories.record_files import MAX_RECORD_BYTES
from wheelhouse.auditing.findings import AuditError
from wheelhouse.contents.layout import ADVISORIES
from wheelhouse.errors import FetchError, NotFoundError, UsageError
from wheelhouse.index.repository import Repository
from wheelhouse.job.report_options import UpdateOptions
from wheelhouse.model.records import DistFile
from wheelhouse.model.url import Url, as_url, local_path, scheme_of
from wheelhouse.observer import Observer
from wheelhouse.offline.system.renaming import replace

_EXPORT = "all.zip"  # in the folder of each family of ecosystems


def update_database(url: str, needed: Mapping[str, bool], chosen: UpdateOptions, observer: Observer) -> Database:
    """Download or import the database.

    `needed` has further ecosystems, each with whether it must be had. Those of the old database are kept too.
    """
    if scheme_of(url) not in ("", "http", "https", "file"):
        raise UsageError("--url must be a file, a folder, or an http or https URL")
    destination, cache = chosen.output or chosen.kept_advisories, chosen.cache_folder
    destination = destination / ADVISORIES if destination.is_dir() else destination
    earlier = _replaceable(destination, cache) if chosen.output else _readable(destination, cache)
    families = {ECOSYSTEM: True} | {
        family: False for family in (earlier.families if earlier else ()) if family != ECOSYSTEM
    }
    for ecosystem, is_essential in sorted(needed.items()):
        families[family_of(ecosystem)] = families.get(family_of(ecosystem), False) or is_essential
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".advisories-") as work:
        # A cache of its own, so that old databases do not pile up among the wheels.
        own = dataclasses.replace(chosen, no_index=True, find_links=(), cache_dir=Path(work))
        draft = Path(work, ADVISORIES)
        with Repository(own, observer, wants_wheels=False) as repository:
            plain = repository.adopt(as_url(url))
            exports = _fetch_exports(plain, families, repository, observer)
        try:
            _join(exports, draft)
            observer.stage("Reading the advisories")
            database = read_database(draft, cache=cache)
        except (AuditError, zipfile.BadZipFile, zlib.error, EOFError):
            raise FetchError(
                f"{Url(plain)} is not a zip of OSV records", hint=f"Check --url. {destination} was not changed."
            ) from None
        replace(draft, destination)
    lacking = {name for name, is_essential in needed.items() if is_essential} - database.ecosystems
    lost = set(earlier.families if earlier else ()) - set(database.families)
    if lacking or lost:
        observer.warn(f"the new database has no records for {', '.join(sorted(lacking | lost))}")
    if earlier and earlier.newest and database.newest and database.newest.date() < earlier.newest.date():
        observer.warn(
            f"the new database is older than the one it replaces, which had records up to {earlier.newest:%Y-%m-%d}"
        )
    if database.unreadable:
        observer.warn(f"{len(database.unreadable)} of its files cannot be read, for example {database.unreadable[0]}")
    return dataclasses.replace(database, path=destination)


def _fetch_exports(
    url: str, families: Mapping[str, bool], repository: Repository, observer: Observer
) -> dict[str, Path]:
    """Fetch the one zip that `url` names or, if it is laid out as OSV's exports are, that of each family."""

    def fetch(place: str) -> Path:
        observer.stage(f"Fetching {Url(place)}")
        return repository.fetch(DistFile(ADVISORIES, place)).result().path

    address, mark, query = url.partition("?")
    base, folder = address.removesuffix(f"{ECOSYSTEM}/{_EXPORT}"), local_path(url)
    if not (base.endswith("/") or (folder and folder.is_dir()) or not urlsplit(base).path):
        return {"": fetch(url)}
    exports = {}
    for family, is_essential in families.items():
        try:
            exports[family] = fetch(f"{base.rstrip('/')}/{quote(family, safe='')}/{_EXPORT}{mark}{query}")
        except FetchError as error:
            if is_essential or not (folder or isinstance(error, NotFoundError)):
                raise
            observer.warn(f"there is no export for {family}, so its components will not be looked up")
    return exports


def _join(exports: Mapping[str, Path], joined: Path) -> None:
    """Write one zip with a folder for each export. Only one export is open at a time."""
    if len(exports) == 1:
        shutil.copyfile(next(iter(exports.values())), joined)
        return
    with zipfile.ZipFile(joined, "w") as sink:
        for family, path in exports.items():
            with zipfile.ZipFile(path) as source:
                for entry in (entry for entry in source.infolist() if not entry.is_dir()):
                    copy = zipfile.ZipInfo(f"{family}/{entry.filename}")
                    copy.compress_type = zipfile.ZIP_DEFLATED
                    with source.open(entry) as content:
                        sink.writestr(copy, content.read(MAX_RECORD_BYTES + 1), compresslevel=3)


def _readable(path: Path, cache: Path) -> Database | None:
    try:
        return read_database(path, cache=cache)
    except AuditError:
        return None


def _replaceable(path: Path, cache: Path) -> Database | None:
    database = _readable(path, cache)
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        raise UsageError(f"the database is a zip, and cannot be named {path.name}")
    if database is None and path.exists() and path.stat().st_size:
        raise UsageError(
            f"will not overwrite {path}: it is not an advisory database", hint="Use -o with a different name."
        )
    return database
