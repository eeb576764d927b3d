"""Fetches, finds and describes advisory databases."""

import os
from pathlib import Path

from wheelhouse.auditing.advisories.database import Database, read_database
from wheelhouse.auditing.advisories.locating import kept_advisories
from wheelhouse.auditing.advisories.updating import update_database
from wheelhouse.job.options import (
    CacheOptions,
    NetworkOptions,
    UpdateOptions,
)
from wheelhouse.job.precedence import read_options
from wheelhouse.observer import Observer

OSV_EXPORT = "https://osv-vulnerabilities.storage.googleapis.com/PyPI/all.zip"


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

    observer = observer or Observer()
    chosen = read_options(UpdateOptions, {**options, "url": url, "output": output}, observer, NetworkOptions)
    return update_database(chosen.url or OSV_EXPORT, chosen, observer)
