"""Finds the project's policy from any of its folders."""

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from wheelhouse.auditing.policy import Policy
from wheelhouse.contents.paths import kind_of
from wheelhouse.job.options import AuditOptions
from wheelhouse.job.precedence import Precedence
from wheelhouse.job.settings_file import settings_in
from wheelhouse.observer import Observer


def repository_root() -> Path | None:
    return next((folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / ".git").exists()), None)


def options_with_policy(
    given: Mapping[str, object], observer: Observer, shared: Sequence[type]
) -> tuple[AuditOptions, Policy]:
    """Return the options with the policy that applies.

    Settings in the working folder that have no policy keep their other options.
    """
    precedence = Precedence(AuditOptions, given, observer, shared)
    options, settings = precedence.settle(), precedence.settings
    if settings and "audit" in settings.table:
        return options, Policy.of(options, settings.path)
    if options.config or options.no_config or (path := _policy_above()) is None:
        return options, Policy.of(options, None)
    above = Precedence(AuditOptions, {**given, "config": path}, observer, shared).settle()
    return options if settings else above, Policy.of(above, path)


def passed_by(subject: Path, policy: Policy) -> Path | None:
    """Return a policy beside a lock that is not the one in force, as in a part of a monorepo."""
    settings = settings_in(subject.parent) if kind_of(subject) == "lock" and subject.is_file() else None
    is_other = settings and "audit" in settings.table and not (policy.source and policy.source.samefile(settings.path))
    return settings.path if settings and is_other else None


def _policy_above() -> Path | None:
    """Return the nearest settings with an [audit] table above the working folder."""
    for folder in _folders_above():
        # What is audited does not choose its own rules, and nor does whoever can write in /tmp.
        if kind_of(folder) != "bundle" and not folder.stat().st_mode & stat.S_ISVTX:
            settings = settings_in(Path(os.path.relpath(folder)))
            if settings and "audit" in settings.table:
                return settings.path
    return None


def _folders_above() -> Iterator[Path]:
    folder, top = Path.cwd(), repository_root() or Path.home()
    while folder not in (top, folder.parent):
        folder = folder.parent
        if os.access(folder, os.R_OK):
            yield folder
