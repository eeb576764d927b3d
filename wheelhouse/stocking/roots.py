"""Splits what was asked for into roots. Each root is resolved by itself."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from wheelhouse.errors import WheelhouseError
from wheelhouse.inputs.paths import bare_name
from wheelhouse.job.options import StockOptions
from wheelhouse.model.records import DISTRIBUTION_SUFFIXES, Line, Request
from wheelhouse.model.specifiers import pins_exactly, split_marker
from wheelhouse.model.url import Url
from wheelhouse.observer import Observer
from wheelhouse.planning.job import Job

NO_INPUTS: Mapping[str, object] = {"requirements": (), "editable": (), "requirement_files": ()}
NO_CHOICES: Mapping[str, object] = {"extras": (), "groups": (), "all_extras": False}

JobReader = Callable[[Mapping[str, object]], Job[StockOptions]]  # reads the job with these options in place


@dataclass(frozen=True, slots=True)
class Root:
    """One requirement, one source or one whole lock."""

    label: str
    request: Request
    line: Line | None = None  # for a requirement that names a project on an index

    @property
    def freedom(self) -> int:
        """The roots with the least choice go first, so that the others can reuse their versions."""
        if self.line is None or pins_exactly(self.line.requirement.specifier):
            return 0
        return 1 if self.line.requirement.specifier else 2


@dataclass(frozen=True, slots=True)
class FailedRoot:
    """A root that could not be stocked."""

    root: str
    target: str  # empty where its input could not be read
    reason: str


@dataclass(frozen=True, slots=True)
class Input:
    """The roots of one file or argument. The indexes that a file names apply to its own roots only."""

    job: Job[StockOptions]
    roots: tuple[Root, ...]


def read_inputs(
    options: StockOptions, targets: Sequence[str | Path], read: JobReader, observer: Observer
) -> Iterator[Input | FailedRoot]:
    parts: list[tuple[str, Mapping[str, object]]] = []
    named = tuple(statement for statement in options.requirements if _is_plain(statement.text))
    if named:
        parts.append(("the command line", {**NO_CHOICES, "requirements": named}))
    for statement in (*options.requirements, *options.editable):
        if statement not in named:
            parts.append((str(Url(statement.text)), {"requirements": (statement,)}))
    parts += [(str(Url(path)), {"requirement_files": (path,)}) for path in options.requirement_files]
    for label, inputs in parts:
        found = [_read(label, inputs, read, observer)]
        if isinstance(found[0], FailedRoot) and len(targets) > 1 and label != "-":
            # A lock may cover only some of the targets.
            apart = [_read(label, {**inputs, "targets": (target,)}, read, observer) for target in targets]
            if any(isinstance(one, Input) for one in apart):
                found = [_with_target(one, target) for one, target in zip(apart, targets, strict=True)]
        yield from found
        faults = (fault for one in found if isinstance(one, Input) for fault in one.job.skipped)
        for fault in dict.fromkeys(faults):
            origin, _, reason = fault.partition(": ")
            yield FailedRoot(origin, "", reason)


def _with_target(one: Input | FailedRoot, target: str | Path) -> Input | FailedRoot:
    return dataclasses.replace(one, target=str(target)) if isinstance(one, FailedRoot) else one


def _is_plain(text: str) -> bool:
    """Whether it is no path or URL. A project's folder can have a lock and indexes of its own."""
    requirement = split_marker(text)[0]
    return not (re.search(r"^\.|[/\\@]", requirement) or requirement.endswith(DISTRIBUTION_SUFFIXES))


def _read(label: str, inputs: Mapping[str, object], read: JobReader, observer: Observer) -> Input | FailedRoot:
    try:
        job = read({**NO_INPUTS, **inputs})
    except WheelhouseError as error:
        if not (error.problems and all(problem.startswith(("--extra ", "--group ")) for problem in error.problems)):
            return FailedRoot(label, "", str(error))
        # One team's extra or group need not exist in another team's input.
        observer.warn("\n".join([f"{label} is stocked without --extra and --group:", *error.problems]))
        return _read(label, {**inputs, **NO_CHOICES}, read, observer)
    return Input(job, tuple(sorted(_roots(label, job.request), key=lambda root: root.freedom)))


def _roots(label: str, request: Request) -> Iterator[Root]:
    if request.sealed_by or any(line.lock for line in request.roots):
        yield Root(label, request)
        return
    for line in request.roots:
        text = bare_name(line.url) if line.url else str(line.requirement)
        yield Root(text, msgspec.structs.replace(request, roots=(line,), sources=()), None if line.url else line)
    for source in request.sources:
        yield Root(source.name or str(Url(source.url)), msgspec.structs.replace(request, roots=(), sources=(source,)))
