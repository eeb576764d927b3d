"""Whether the subject still meets its requirements."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence

import msgspec
from packaging.requirements import InvalidRequirement, Requirement

from wheelhouse.auditing.checks.namesakes import namesakes
from wheelhouse.auditing.findings import UNCHECKED, Finding
from wheelhouse.auditing.subjects.subject import Component, Subject
from wheelhouse.model.records import Line, Request
from wheelhouse.wheels.metadata import dependencies


def check_requirements(subject: Subject, request: Request, machines: Sequence[Mapping[str, str]]) -> list[Finding]:
    """`machines` are the markers of each machine on which the requirements must be met."""
    found: dict[Finding, None] = {}
    replaced = {old: new for closure in subject.closures for old, new in closure.replacements.items()}
    roots = (_replaced(line, replaced) for line in request.roots)
    request = msgspec.structs.replace(request, roots=tuple(roots))
    for markers in machines:
        choices = [selection.components for selection in subject.select(markers)] or [subject.packages]
        # What a lock holds for a group or an extra meets a requirement too.
        others = subject.packages if len(subject.selectors) == 1 and subject.has_groups else []
        fewest = min([list(_unmet(request, [*others, *choice], markers)) for choice in choices], key=len)
        found.update(dict.fromkeys(fewest))
    return list(found)


def _replaced(line: Line, replacements: Mapping[str, str]) -> Line:
    if line.name not in replacements:
        return line
    marker = f"; {line.requirement.marker}" if line.requirement.marker else ""
    with contextlib.suppress(InvalidRequirement):
        return Line(Requirement(replacements[line.name] + marker), line.origin)
    return line


def _unmet(request: Request, components: list[Component], markers: Mapping[str, str]) -> Iterator[Finding]:
    named: dict[str, list[Component]] = {}
    for component in components:
        named.setdefault(component.name, []).append(component)
    for line in (*request.roots, *request.constraints):
        if not line.applies(markers):
            continue
        if line.name in named:
            yield from _mismatches(line, named, markers)
        elif line in request.roots:
            yield Finding(
                "unsatisfied", f"{line.requirement} is required, but is missing", line.name, place=line.origin
            )
    placed = (s for s in (*request.sources, *request.places) if not s.marker or s.marker.evaluate(dict(markers)))
    for name, source in {source.name: source for source in reversed([*placed])}.items():
        yield from namesakes(source, named.get(name or "", []))
    for source in request.sources:
        if source.name and source.name not in named and (not source.marker or source.marker.evaluate(dict(markers))):
            yield Finding("unsatisfied", f"{source.name} is required, but is missing", source.name, place=source.origin)


def _mismatches(line: Line, named: Mapping[str, list[Component]], markers: Mapping[str, str]) -> Iterator[Finding]:
    wanted, candidates = line.requirement, named[line.name]
    meeting = [
        component for component in candidates if wanted.specifier.contains(component.version or "", prereleases=True)
    ]
    component = (meeting or candidates)[-1]
    if component.version is None and wanted.specifier:
        yield component.finding(UNCHECKED, f"it has no exact version to compare with {wanted}", place=line.origin)
    elif not meeting and wanted.specifier:
        yield component.finding("unsatisfied", f"{wanted} is required", place=line.origin)
    elif line.hashes and component.hashes and not line.hashes & (component.hashes | component.source_hashes):
        yield component.finding("unsatisfied", "it has none of the hashes that are required", place=line.origin)
    elif wanted.extras and component.description is None:
        yield component.finding(
            UNCHECKED,
            f"the dependencies of {wanted} are unknown, because its wheel is not available",
            place=line.origin,
        )
    elif component.description:
        for extra in sorted(wanted.extras):
            for dependency in dependencies(component.description.metadata, markers, extra):
                need = Line(dependency.requirement, line.origin)
                versions = (other.version or "" for other in named.get(need.name, ()))
                if not any(need.requirement.specifier.contains(text, prereleases=True) for text in versions):
                    yield component.finding(
                        "unsatisfied", f"its extra {extra} needs {need.requirement}", place=line.origin
                    )
