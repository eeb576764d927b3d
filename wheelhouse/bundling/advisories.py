"""`--with-advisories`: puts the advisory database into a bundle."""

import tempfile
import zipfile
from pathlib import Path

from wheelhouse.auditing.advisories.database import read_database
from wheelhouse.auditing.advisories.locating import job_advisories
from wheelhouse.auditing.advisories.record_files import loose_records
from wheelhouse.auditing.coverage import needed_ecosystems
from wheelhouse.auditing.findings import AuditError
from wheelhouse.auditing.reports.update_command import update_command
from wheelhouse.auditing.subjects.subject import Subject
from wheelhouse.bundling.output.archives import write_zip
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.layout import ADVISORIES
from wheelhouse.host.hashing import sha256_of
from wheelhouse.job.options import (
    BundleOptions,
)
from wheelhouse.observer import Observer

_FRESH = 7  # days


def advisories_to_carry(options: BundleOptions, observer: Observer) -> Path:
    """Return the database to include. It is checked before any download."""
    path = job_advisories(options, observer)
    database = read_database(path, cache=options.cache_folder)
    if database.unreadable:
        raise AuditError(
            f"{path} cannot be fully read, so every audit of the bundle would be incomplete", database.unreadable[:10]
        )
    if database.age is None or database.age > _FRESH:
        observer.warn(f"the vulnerability database may be out of date ({database}); run `wheelhouse advisories update`")
    return path


def warn_of_lacking_ecosystems(path: Path, assets: Assets, options: BundleOptions, observer: Observer) -> None:
    """Warn if an audit on the server could not look up the bundle's system packages or its Python."""
    needed = needed_ecosystems(Subject("bundle", Path(), cargo=assets).inventory())
    essential = {ecosystem for ecosystem, is_essential in needed.items() if is_essential}
    if essential and (lacking := essential - read_database(path, cache=options.cache_folder).ecosystems):
        command = update_command(options.output or Path("bundle"), None if path == options.kept_advisories else path)
        observer.warn(
            f"the included advisories have no records for {', '.join(sorted(lacking))}, so an audit with them will be"
            f" PARTIAL. Run `{command}`, and make the bundle again with that database"
        )


def carry_advisories(path: Path, staging: Staging) -> None:
    """Add the database to the bundle. A folder or a single file is zipped."""

    if zipfile.is_zipfile(path):
        staging.copy(ADVISORIES, path, sha256_of(path))
        return
    with tempfile.TemporaryDirectory() as work:
        packed = Path(work, ADVISORIES)
        with packed.open("wb") as file:
            write_zip(file, loose_records(path))
        staging.copy(ADVISORIES, packed, sha256_of(packed))
