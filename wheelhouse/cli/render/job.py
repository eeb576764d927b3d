"""The job record in words and in JSON."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from wheelhouse.host.text import counted, some_of
from wheelhouse.model.job_record import JobRecord, RecordedLine
from wheelhouse.planning.job_record import Inherited, option_words

_MOST = 12


def job_lines(job: JobRecord, *, verbose: bool) -> Iterator[str]:
    rows = {
        "requirements": _texts(job.requirements, verbose=verbose),
        "constraints": _texts(job.constraints, verbose=verbose),
        "overrides": _texts(job.overrides, verbose=verbose),
        "build constraints": _texts(job.build_constraints, verbose=verbose),
        "input files": job.inputs,
        "targets": job.targets,
        "options": option_words(job.options),
    }
    yield "The job"
    for title, entries in rows.items():
        if entries:
            yield f"  {title}: {some_of(entries, len(entries) if verbose else _MOST)}"


def job_json(job: JobRecord | None) -> Any:
    return msgspec.to_builtins(job)


def inherited_lines(inherited: Inherited | None, *, verbose: bool) -> Iterator[str]:
    if inherited is None:
        return
    options = [entry for entry in inherited.kept if entry.startswith("--")]
    rows = {
        "Inherited from the base bundle": [entry for entry in inherited.kept if entry not in options],
        "Inherited options": options,
        "Replaced": inherited.replaced,
        "Recorded without its path or URL": inherited.unused,
    }
    for title, entries in rows.items():
        if entries:
            yield f"{title}: {some_of(entries, len(entries) if verbose else _MOST)}"


def inherited_json(inherited: Inherited | None) -> dict[str, Any] | None:
    return dataclasses.asdict(inherited) if inherited else None


def _texts(lines: Sequence[RecordedLine], *, verbose: bool) -> list[str]:
    """Return the text of each entry.

    The pins of a lock are counted, unless `verbose`.
    """
    texts = [f"{line.text} @ {line.place}" if line.place else line.text for line in lines if verbose or not line.lock]
    if not verbose:
        for lock in sorted({line.lock for line in lines if line.lock}):
            texts.append(f"{counted(sum(line.lock == lock for line in lines), 'pin')} from {lock}")
    return texts
