"""Finds the advisory database that a command should use."""

import dataclasses
from collections.abc import Collection, Iterable
from pathlib import Path

from wheelhouse.auditing.advisories.database import Database, read_database
from wheelhouse.auditing.advisories.osv import ecosystem_in
from wheelhouse.auditing.policy_file import options_with_policy
from wheelhouse.job.options import BundleOptions, LockOptions
from wheelhouse.job.policy_options import PolicyOptions
from wheelhouse.observer import Observer


def find_database(
    named: Path | None, usual: Iterable[Path | None], projects: Collection[str], cache: Path
) -> Database | None:
    """Read the named database or, with none named, the newest in the usual places.

    An ecosystem that the newest lacks is taken from another.
    """
    if named is not None:
        return read_database(named, projects, cache)
    found = [read_database(path, projects, cache) for path in usual if path and path.is_file()]
    if not found:
        return None
    newest, *others = sorted(found, key=lambda database: -database.newest.timestamp() if database.newest else 0)
    for other in others:
        if gained := (other.ecosystems - newest.ecosystems) & set(map(ecosystem_in, projects)):
            newest.ecosystems |= gained
            newest.by_project |= {key: kept for key, kept in other.by_project.items() if ecosystem_in(key) in gained}
            newest.unreadable += other.unreadable
            newest.newest = other.newest
            newest.supplements.append(dataclasses.replace(other, by_project={}))
    return newest


def job_advisories(options: LockOptions, observer: Observer) -> Path:
    """Return the named database, else the policy's, else the last fetched."""
    carried = options.with_advisories if isinstance(options, BundleOptions) else None
    named = options.advisories or (carried if isinstance(carried, Path) else None)
    settings = {"config": options.config, "no_config": options.no_config}
    return named or options_with_policy(settings, observer, [PolicyOptions])[1].advisories or options.kept_advisories
