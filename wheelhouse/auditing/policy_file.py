"""Reads the policy that applies in the working folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from wheelhouse.auditing.policy import Policy
from wheelhouse.auditing.policy_search import policy_above
from wheelhouse.contents.paths import kind_of
from wheelhouse.job.precedence import Precedence
from wheelhouse.job.report_options import AuditOptions
from wheelhouse.job.settings_file import settings_in
from wheelhouse.observer import Observer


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
    if options.config or options.no_config or (path := policy_above()) is None:
        return options, Policy.of(options, None)
    above = Precedence(AuditOptions, {**given, "config": path}, observer, shared).settle()
    return options if settings else above, Policy.of(above, path)


def passed_by(subject: Path, policy: Policy) -> Path | None:
    """Return a policy beside a lock that is not the one in force, as in a part of a monorepo."""
    settings = settings_in(subject.parent) if kind_of(subject) == "lock" and subject.is_file() else None
    is_other = settings and "audit" in settings.table and not (policy.source and policy.source.samefile(settings.path))
    return settings.path if settings and is_other else None
