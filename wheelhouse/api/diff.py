"""`wheelhouse.diff`."""

import os
from collections.abc import Sequence
from pathlib import Path

from wheelhouse.auditing.advisories.database import read_database
from wheelhouse.auditing.advisories.vulnerabilities import keys_of
from wheelhouse.auditing.reports.comparison import Difference, compare
from wheelhouse.auditing.subjects.choosing import opened, wheel_folders
from wheelhouse.job.network_options import LinkOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.job.report_options import DiffOptions
from wheelhouse.observer import Observer


def diff(
    old: str | os.PathLike[str],
    new: str | os.PathLike[str],
    *,
    advisories: str | os.PathLike[str] | None = None,
    find_links: Sequence[str | os.PathLike[str]] = (),
    observer: Observer | None = None,
    **options: object,
) -> Difference:
    """Compare two bundles, locks or folders of wheels; with `advisories`, their vulnerabilities too."""
    observer, given = observer or Observer(), {**options, "advisories": advisories, "find_links": find_links or None}
    chosen = read_options(DiffOptions, given, observer, LinkOptions)
    folders = wheel_folders(chosen)
    with (
        opened(Path(old), observer, deep=False, folders=folders) as before,
        opened(Path(new), observer, deep=False, folders=folders) as after,
    ):
        for subject in (before, after):
            if not (subject.packages or subject.cargo or subject.others):
                observer.warn(f"{subject.path} has no packages")
            if any(
                finding.rule in ("missing-file", "changed-file", "bad-wheel") and finding.severity != "note"
                for finding in subject.findings
            ):
                observer.warn(f"{subject.path} has missing or changed files; `wheelhouse audit` lists them")
        names = keys_of([*before.inventory(), *after.inventory()])
        database = read_database(chosen.advisories, names) if chosen.advisories else None
        if database and database.unreadable:
            observer.warn(
                f"{len(database.unreadable)} of the database's files cannot be read, for example "
                f"{database.unreadable[0]}"
            )
        return compare(before, after, database)
