"""Fetches, finds and describes advisory databases."""

import os
from collections.abc import Sequence
from pathlib import Path

from wheelhouse.auditing.advisories.database import Database, read_database
from wheelhouse.auditing.advisories.updating import update_database
from wheelhouse.auditing.coverage import needed_ecosystems
from wheelhouse.auditing.subjects.choosing import opened
from wheelhouse.job.network_options import CacheOptions, NetworkOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.job.report_options import UpdateOptions
from wheelhouse.observer import Observer

OSV_EXPORT = "https://osv-vulnerabilities.storage.googleapis.com/PyPI/all.zip"


def show_advisories(path: str | None, **options: object) -> Database:
    chosen = read_options(CacheOptions, options, Observer(), CacheOptions)
    return read_database(Path(path) if path else chosen.kept_advisories, cache=chosen.cache_folder)


def update_advisories(
    subjects: Sequence[str | os.PathLike[str]] = (),
    *,
    url: str = OSV_EXPORT,
    output: str | os.PathLike[str] | None = None,
    observer: Observer | None = None,
    **options: object,
) -> Database:
    """Fetch the OSV records for Python packages, and for everything else in `subjects`.

    The old database stays unless the new one can be read.
    """
    observer = observer or Observer()
    chosen = read_options(UpdateOptions, {**options, "url": url, "output": output}, observer, NetworkOptions)
    inventory = []
    for path in [subjects] if isinstance(subjects, str | os.PathLike) else subjects:
        with opened(Path(path), observer, deep=False) as subject:
            inventory += subject.inventory()
    return update_database(chosen.url or OSV_EXPORT, needed_ecosystems(inventory), chosen, observer)
