"""Older locks of Poetry and PDM do not say who needs what where, so that is traced from pyproject.toml."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelhouse.inputs.document import Document, parsing
from wheelhouse.inputs.locks.records import SEEDED, Budget, Choice, Environment, LockEntry
from wheelhouse.inputs.markers import holds
from wheelhouse.inputs.projects.pipfile import read_pipfile
from wheelhouse.inputs.projects.project import Project
from wheelhouse.inputs.projects.pyproject import TOOLS, read_pyproject
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.requirements.line import Place
from wheelhouse.inputs.statements import Statement


@dataclass(frozen=True, slots=True)
class Edge:
    name: str
    specifiers: tuple[str, ...] = ("",)  # any of them will do
    marker: str = ""
    extras: frozenset[str] = frozenset()

    def admits(self, version: str | None) -> bool:
        return version is None or any(
            SpecifierSet(specifier).contains(version, prereleases=True) for specifier in self.specifiers
        )


def edge_of(statement: Statement | str) -> Edge:
    text, any_of = (statement, ()) if isinstance(statement, str) else (statement.text, statement.any_of)
    place = Place(text.removeprefix("-e "))
    if place.is_one:
        name = canonicalize_name(place.name or "")
        return Edge(name, marker=place.marker, extras=frozenset(map(canonicalize_name, place.extras)))
    requirement = Requirement(text)
    extras = frozenset(map(canonicalize_name, requirement.extras))
    specifiers = tuple(f"{requirement.specifier},{specifier}" for specifier in any_of or ("",))
    return Edge(canonicalize_name(requirement.name), specifiers, str(requirement.marker or ""), extras)


def project_beside(document: Document, tool: str, reader: Reader) -> Project | None:
    """Read the project next to a lock file, or return None if there is no readable one."""
    reader = reader.quiet()
    with contextlib.suppress(BadInputError), parsing("project"):
        if found := document.beside("Pipfile" if tool == "Pipfile" else "pyproject.toml", reader):
            if tool == "Pipfile":
                return read_pipfile(found, reader)
            return read_pyproject(found, reader, only=tool if tool in TOOLS else None)
    return None


def trace(
    project: Project | None,
    entries: Sequence[LockEntry],
    edges_of: Callable[[LockEntry, str], list[Edge]],
    runs_here: Callable[[LockEntry], bool],
    choice: Choice,
    environment: Environment,
) -> list[LockEntry]:
    """Follow the dependencies of a lock file.

    `edges_of` gives what an entry needs or, given an extra, what that adds.
    """
    if project is None:
        raise BadInputError("its format does not record groups and markers; put its pyproject.toml in the same folder")
    roots = [edge_of(statement) for statement in project.wanted(choice.extras, choice.groups)]
    roots = [edge for edge in roots if holds(edge.marker, environment, choice)]
    by_name: dict[str, list[LockEntry]] = {}
    for entry in sorted(entries, key=lambda entry: (runs_here(entry), Version(entry.version or "0")), reverse=True):
        by_name.setdefault(entry.name, []).append(entry)
    if missing := sorted(
        {edge.name for edge in roots} - by_name.keys() - {"", *SEEDED, *map(canonicalize_name, project.excluded)}
    ):
        raise BadInputError(f"it is missing {', '.join(missing)}, which pyproject.toml requires; update the lock file")
    todo, reached = [*roots], set[tuple[str, str]]()
    budget = Budget(100_000)
    while todo:
        edge = todo.pop()
        budget.spend(1)
        candidates = by_name.get(edge.name)
        if not candidates:  # the resolver will name it, with the chain that leads to it
            continue
        if not edge.admits(candidates[0].version) and (
            rest := [entry for entry in candidates if edge.admits(entry.version)]
        ):
            candidates = by_name[edge.name] = rest
            if (edge.name, "") in reached:  # what the other version brought in may no longer be needed
                todo, reached = [*roots], set()
                continue
        for extra in ("", *edge.extras):
            if (edge.name, extra) not in reached:
                reached.add((edge.name, extra))
                asked = Choice(frozenset([extra]))
                todo += [edge for edge in edges_of(candidates[0], extra) if holds(edge.marker, environment, asked)]
    return [by_name[name][0] for name in sorted({name for name, _ in reached})]
