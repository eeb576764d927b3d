"""`wheelhouse.sbom`."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wheelhouse.auditing.findings import Weight
from wheelhouse.auditing.reports.notices import may_hold_licences, render_notices
from wheelhouse.auditing.reports.sbom import render_sbom
from wheelhouse.auditing.subjects.choosing import opened, wheel_folders
from wheelhouse.auditing.subjects.subject import Subject
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.host.text import some_of
from wheelhouse.job.network_options import LinkOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.job.report_options import SbomOptions
from wheelhouse.observer import Observer


def sbom(
    path: str | os.PathLike[str],
    *,
    find_links: Sequence[str | os.PathLike[str]] = (),
    observer: Observer | None = None,
    **options: object,
) -> dict[str, Any]:
    """A CycloneDX 1.6 document for a bundle, a lock, a folder or an environment, as plain data."""
    observer = observer or Observer()
    with _described(path, {**options, "find_links": find_links or None}, observer) as subject:
        return render_sbom(subject)


def notices(
    path: str | os.PathLike[str],
    *,
    find_links: Sequence[str | os.PathLike[str]] = (),
    observer: Observer | None = None,
    **options: object,
) -> str:
    """Return the licence texts of everything in a bundle, a folder or an environment, as one text."""
    observer = observer or Observer()
    with _described(path, {**options, "find_links": find_links or None}, observer, may_hold_licences) as subject:
        return render_notices(subject, observer)


@contextmanager
def _described(
    path: str | os.PathLike[str],
    given: Mapping[str, object],
    observer: Observer,
    also: Callable[[str], bool] | None = None,
) -> Iterator[Subject]:
    chosen = read_options(SbomOptions, given, observer, LinkOptions)
    with opened(
        Path(path), observer, deep=False, folders=wheel_folders(chosen), bases=chosen.bases, also=also
    ) as subject:
        if not (subject.packages or subject.cargo or subject.others):
            raise UsageError(f"{path} has no packages")
        if damage := [finding.message for finding in subject.findings if finding.rule in ("changed-file", "bad-wheel")]:
            raise BundleError(f"{path} is damaged, so its bill of materials would be false", damage)
        if unread := sum(component.description is None for component in subject.packages):
            advice = "pass a folder of wheels with -f, or the base bundle with --base"
            observer.warn(f"{unread} of the packages have no wheel here to tell their licence; {advice}")
        for omission in (omission for omission in subject.omissions if omission.weight is not Weight.LISTED):
            observer.warn(f"not included: {some_of(omission.names)} ({omission.reason})")
        yield subject
