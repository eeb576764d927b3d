"""`wheelhouse.sbom`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wheelhouse.auditing.reports.sbom import render_sbom
from wheelhouse.auditing.subjects.choosing import opened, wheel_folders
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.job.options import LinkOptions, SbomOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.observer import Observer


def sbom(
    path: str | os.PathLike[str],
    *,
    find_links: Sequence[str | os.PathLike[str]] = (),
    observer: Observer | None = None,
    **options: object,
) -> dict[str, Any]:
    """A CycloneDX 1.6 document for a bundle, a lock or a folder of wheels, as plain data."""
    observer = observer or Observer()
    chosen = read_options(SbomOptions, {**options, "find_links": find_links or None}, observer, LinkOptions)
    with opened(Path(path), observer, deep=False, folders=wheel_folders(chosen), bases=chosen.bases) as subject:
        if not (subject.packages or subject.cargo):
            raise UsageError(f"{path} has no packages")
        if damage := [finding.message for finding in subject.findings if finding.rule in ("changed-file", "bad-wheel")]:
            raise BundleError(f"{path} is damaged, so its bill of materials would be wrong", damage)
        if unread := sum(component.description is None for component in subject.packages):
            advice = "use -f with a folder of wheels, or --base with the base bundle of a delta"
            observer.warn(
                f"{unread} of the packages have an unknown licence, because their wheels are not available; {advice}"
            )
        return render_sbom(subject)
