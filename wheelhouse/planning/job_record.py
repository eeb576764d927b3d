"""Writes the job record of a resolved job, and says how it differs from the base's."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement

from wheelhouse.inputs.locks.moving import how_to_move
from wheelhouse.inputs.requirements.line import name_in
from wheelhouse.job.declaring import Scope, options_of
from wheelhouse.job.inheritance import entries_of, flag_of
from wheelhouse.job.options import BundleOptions, LockOptions
from wheelhouse.job.recording import record_place
from wheelhouse.model.job_record import JobRecord, RecordedLine, RecordedValue
from wheelhouse.model.records import Closure, Line, Request
from wheelhouse.observer import Observer
from wheelhouse.planning.job import Job
from wheelhouse.planning.job_lines import for_all_targets, record_line
from wheelhouse.resolve.catalog import Catalog


@dataclass(frozen=True, slots=True)
class Inherited:
    """What --add did with the base's job, each entry as one would type it."""

    kept: tuple[str, ...] = ()
    replaced: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()  # the options whose place the base could not record


def record_job(
    job: Job[LockOptions], catalogs: Sequence[Catalog], closures: Sequence[Closure], observer: Observer
) -> JobRecord:
    """Build the job record, and warn of each pin of an inherited lock file that has changed."""
    variables = job.options.variables or {}
    requests = {catalog.rules.target: catalog.rules.request for catalog in catalogs}
    moved = _moved_pins(requests.values(), closures, observer)

    def lines(part: Callable[[Request], Iterable[RecordedLine]]) -> tuple[RecordedLine, ...]:
        return for_all_targets({target: [*part(request)] for target, request in requests.items()})

    def spelt(given: Iterable[Line]) -> Iterator[RecordedLine]:
        for line in (record_line(line, variables) for line in given if not line.is_derived):
            yield moved.get(line, line)

    def places(request: Request) -> Iterator[RecordedLine]:
        return (RecordedLine(one.name or "", place=record_place(one.url, variables)) for one in request.places)

    return JobRecord(
        lines(lambda request: spelt(request.roots)),
        lines(lambda request: (*spelt(request.constraints), *places(request))),
        lines(lambda request: spelt(request.overrides)),
        tuple(sorted(set(spelt(job.build_constraints)))),
        job.inputs,
        tuple(closure.target.name for closure in closures),
        _options(job, closures),
    )


def compare_with_base(job: Job[LockOptions], record: JobRecord) -> Inherited | None:
    if job.base is None:
        return None
    before, now = _entries(job.base), _entries(record)
    unused = [f"{flag_of(key)} {entry}" for key, entries in job.inheritance.lost.items() for entry in entries]
    replaced = []
    for entry in (entry for entry in before if entry not in now):
        successors = [other for other in now if now[other] == before[entry] and other not in before]
        replaced.append(f"{entry} by {' and '.join(successors)}" if successors else entry)
    kept = (entry for entry in before if entry in now and entry not in unused)
    return Inherited(tuple(kept), tuple(replaced), tuple(unused))


def option_words(options: Mapping[str, RecordedValue]) -> list[str]:
    return [f"{flag_of(key)} {entry}".strip() for key, value in options.items() for entry in entries_of(value)]


def _entries(record: JobRecord) -> dict[str, str]:
    """Return each entry that --add can inherit, with the project or option that it is about."""
    declared, found = options_of(BundleOptions), dict[str, str]()
    for prefix, lines in (("", record.requirements), ("-c ", record.constraints), ("--override ", record.overrides)):
        found |= {prefix + line.text: name_in(line.text) for line in lines}
    for key, value in record.options.items():
        if declared[key].scope in (Scope.INHERITED, Scope.REMEMBERED):
            for entry in entries_of(value):
                about = declared[key].identity(entry) if declared[key].repeats else ""
                found[f"{flag_of(key)} {entry}".strip()] = f"{key} {about}"
    return found


def _options(job: Job[LockOptions], closures: Sequence[Closure]) -> dict[str, RecordedValue]:
    """Return the options that differ from their defaults, so that stating a default changes nothing."""
    replacements = {f"{old}={new}" for closure in closures for old, new in closure.replacements.items()}
    found: dict[str, RecordedValue] = {
        **job.inheritance.record,
        # Input files and the base add to these.
        "exclude": tuple(sorted({name for closure in closures for name in closure.excluded})),
        "replace": tuple(sorted(replacements)),
        "no_deps": any(closure.no_deps for closure in closures),
    }
    return {key: value for key, value in sorted(found.items()) if value and value != getattr(BundleOptions, key)}


def _moved_pins(
    requests: Iterable[Request], closures: Sequence[Closure], observer: Observer
) -> dict[RecordedLine, RecordedLine]:
    """Return each inherited pin that --fix or -P has moved, with the line that takes its place."""
    moved = {}
    for request, closure in zip(requests, closures, strict=True):
        versions = {package.name: package.version for package in closure.packages}
        overridden = {line.name for line in request.overrides}
        for line in (*request.roots, *request.constraints):
            if not (line.lock and line.recorded and line.name in versions and line.name not in overridden):
                continue
            pin, now = Requirement(line.recorded.text), versions[line.name]
            if line.applies(closure.target.markers()) and not pin.specifier.contains(now, prereleases=True):
                observer.warn(
                    f"{line.lock} pins {line.name}{pin.specifier}, but this run selects {now}. The next run that "
                    f"reads {line.lock} goes back to that pin, unless you update that file too. "
                    f"{how_to_move(line.lock, line.name)}"
                )
                moved[line.recorded] = RecordedLine(str(line.requirement), lock=line.lock)
    return moved
