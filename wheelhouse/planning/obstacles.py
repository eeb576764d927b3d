"""Joins all that stands in a job's way into one error, so that one run tells it all."""

from collections.abc import Sequence

from wheelhouse.errors import BuildError, ResolutionError, WheelhouseError
from wheelhouse.host.text import counted


class _MixedError(ResolutionError, BuildError):
    """Whoever catches either kind gets it."""


def as_one(errors: Sequence[WheelhouseError], summary: str = "") -> WheelhouseError:
    errors = list({(error.summary, error.problems): error for error in errors}.values())
    if len(errors) == 1:
        return errors[0]
    summary = summary or f"{counted(len(errors), 'thing')} stand in the way"
    problems = [str(WheelhouseError(error.summary, error.problems)) for error in errors]
    hint = "\n".join(dict.fromkeys(line for error in errors for line in error.hint.splitlines()))
    unmet = [error for error in errors if isinstance(error, ResolutionError)]
    if not unmet:
        return BuildError(summary, problems, hint)
    kind = _MixedError if any(isinstance(error, BuildError) for error in errors) else ResolutionError
    return kind(summary, problems, hint, {name for error in unmet for name in error.dead_ends})
