"""Finds the advisory database that a command should use."""

from collections.abc import Container, Iterable
from pathlib import Path

from wheelhouse.auditing.advisories.database import Database, read_database
from wheelhouse.auditing.policy_file import options_with_policy
from wheelhouse.contents.layout import ADVISORIES
from wheelhouse.job.options import (
    BundleOptions,
    CacheOptions,
    LockOptions,
    PolicyOptions,
)
from wheelhouse.observer import Observer


def kept_advisories(options: CacheOptions) -> Path:
    """Where `update_advisories` keeps the database unless told otherwise."""
    return options.cache_folder / ADVISORIES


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
