"""The lines of a job record: written from a resolved request, and read back for --add."""

from collections.abc import Mapping, Sequence

import msgspec
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from wheelhouse.job.recording import record_place
from wheelhouse.model.job_record import RecordedLine
from wheelhouse.model.records import Line
from wheelhouse.model.specifiers import split_marker
from wheelhouse.targets.target import Target

_MACHINE = ("python_version", "sys_platform", "platform_machine", "implementation_name")


def record_line(line: Line, variables: Mapping[str, str]) -> RecordedLine:
    if line.recorded:
        return line.recorded
    place = line.url or line.requirement.url
    return RecordedLine(
        str(_without_url(line.requirement)),
        tuple(sorted(line.hashes)),
        tuple(map(str, line.any_of)),
        record_place(place, variables) if place else "",
        line.lock,
    )


def read_line(recorded: RecordedLine, base: str) -> Line:
    """Parse a recorded requirement.

    Raises ValueError. The line names no file: a base must not make us read or build one.
    """
    return Line(
        _without_url(Requirement(recorded.text)),
        f"{recorded.lock} (from {base})" if recorded.lock else base,
        frozenset(recorded.hashes),
        any_of=tuple(map(SpecifierSet, recorded.any_of)),
        lock=recorded.lock,
        recorded=recorded,
    )


def without_version(line: Line) -> Line:
    """Return the same project, extras and marker, at any version and from any file."""
    old = line.requirement
    marker = f"; {old.marker}" if old.marker else ""
    requirement = Requirement(f"{old.name}[{','.join(sorted(old.extras))}]{marker}")
    return msgspec.structs.replace(line, requirement=requirement, hashes=frozenset(), any_of=())


def machine_marker(target: Target) -> str:
    markers = target.markers()
    return " and ".join(f"{key} == '{markers[key]}'" for key in _MACHINE)


def for_all_targets(by_target: Mapping[Target, Sequence[RecordedLine]]) -> tuple[RecordedLine, ...]:
    """Return one sorted list. A line that only some targets have holds only on machines like them."""
    common = set.intersection(*map(set, by_target.values())) if by_target else set()
    lines = {line if line in common else _only_on(line, target) for target in by_target for line in by_target[target]}
    return tuple(sorted(lines))


def _only_on(line: RecordedLine, target: Target) -> RecordedLine:
    text, marker = split_marker(line.text)
    condition = f"({marker}) and {machine_marker(target)}" if marker else machine_marker(target)
    return msgspec.structs.replace(line, text=str(Requirement(f"{text}; {condition}")))


def _without_url(requirement: Requirement) -> Requirement:
    if not requirement.url:
        return requirement
    return without_version(Line(requirement, "")).requirement
