"""A project folder that the user names: what its files say, which lock is its own, and the folders that it leads to."""

import dataclasses
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs

from wheelhouse.inputs import paths
from wheelhouse.inputs.document import Document, parsing, read_document
from wheelhouse.inputs.markers import Choice, names
from wheelhouse.inputs.projects.pipfile import read_pipfile
from wheelhouse.inputs.projects.project import Project, under
from wheelhouse.inputs.projects.pyproject import TOOLS, read_pyproject
from wheelhouse.inputs.projects.workspace import workspace_of
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.requirements.line import Place, name_in, place_in
from wheelhouse.inputs.statements import Statement

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")


@dataclass(slots=True)
class ProjectFolder:
    path: Path
    statement: Statement
    place: Place
    named_lock: Document | None = None  # its own, which -r names too

    @property
    def label(self) -> str:
        return self.path.resolve().name if str(self.path) == "." else str(self.path)

    @property
    def extras(self) -> frozenset[str]:
        return names(self.place.extras)

    def locks(self, reader: Reader) -> list[Path]:
        """List the lock files, the likeliest first: the workspace's, or that of a tool with a table in
        pyproject.toml.
        """
        for tool in ("uv", "pdm"):
            workspace = workspace_of(self.path, tool, reader.quiet())
            if workspace and not workspace.is_root(self.path):
                return [path for path in [workspace.root.folder / f"{tool}.lock"] if os.path.isfile(path)]
        found = [self.path / name for name in _LOCKS if os.path.isfile(self.path / name)]
        found = [path for path in found if path.stem != "Pipfile" or os.path.isfile(self.path / "Pipfile")]
        text = document.text if len(found) > 1 and (document := self._file("pyproject.toml", reader)) else ""
        return sorted(found, key=lambda path: f"[tool.{path.stem}" not in text)

    def has_lock(self, document: Document, reader: Reader) -> bool:
        """Return whether the lock file belongs to this project.

        A pylock that -r names need not have been made from the project, so all of it is wanted.
        """
        own = [path.resolve() for path in self.locks(reader) if path.suffix == ".lock"]
        return document.path is not None and document.path.resolve() in own

    def read(self, reader: Reader, tool: str = "") -> Project:
        """Read the project.

        A fault in a project that none of the tools manages is left for its build to tell.
        """
        quiet = reader.quiet()
        if document := self._file("pyproject.toml", quiet):
            try:
                with parsing("pyproject.toml"):
                    return read_pyproject(document, quiet, tool if tool in TOOLS else None)
            except BadInputError as error:
                is_managed = tool in TOOLS or re.search(r"tool\.(uv|poetry|pdm)\b", document.text)
                if is_managed or any(workspace_of(self.path, name, quiet) for name in ("uv", "pdm")):
                    raise BadInputError(f"its pyproject.toml is not valid: {error}") from None
        return Project(untold="it must be built to find out")

    def with_pipfile(self, project: Project, reader: Reader, *, is_locked: bool) -> Project:
        """Add the dependencies and indexes of a Pipfile."""
        pipfile = self._file("Pipfile", reader)
        if not pipfile or (project.settings and not is_locked):
            return project
        with parsing("Pipfile"):
            own = read_pipfile(pipfile, reader)
        scripts = filter(None, (self._file(name, reader.quiet()) for name in ("setup.py", "setup.cfg")))
        own.is_package = bool(project.name) or any(re.search(r"setup\(|\[metadata", file.text) for file in scripts)
        own.name, own.dependencies, own.extras = project.name, project.dependencies, project.extras
        return own

    def needs(self, project: Project, choice: Choice | None = None) -> list[Statement]:
        """Return the dependencies, as far as the project's files state them."""
        choice = choice or Choice(self.extras)
        wanted = project.wanted(choice.extras, choice.groups, base=not project.untold)
        return [under(statement, self.place.marker) for statement in wanted]

    def _file(self, name: str, reader: Reader) -> Document | None:
        return read_document(self.path / name, reader) if os.path.isfile(self.path / name) else None


def folder_of(statement: Statement, reader: Reader) -> ProjectFolder | None:
    """Return the project folder that the statement names, or None."""
    place = place_in(statement, reader)
    if place is None or not place.is_local:
        return None
    path = paths.find(place.path, statement.folders or [Path()])
    if path and (subdirectory := parse_qs(place.fragment).get("subdirectory")):
        path /= subdirectory[0].strip("/")
    return ProjectFolder(path, statement, place) if path and os.path.isdir(path) else None


@dataclass(slots=True)
class Reached:
    """The project folders that some statements lead to, each of which may say where its own needs come from."""

    projects: list[Project] = dataclasses.field(default_factory=list)
    needs: list[Statement] = dataclasses.field(default_factory=list)  # of them all
    virtual: set[str] = dataclasses.field(default_factory=set)  # the projects that are not installed themselves
    of_virtual: list[Statement] = dataclasses.field(default_factory=list)  # their needs, which no metadata will tell


def reach(statements: Iterable[Statement], reader: Reader, seen: set[tuple[Path, frozenset[str]]]) -> Reached:
    """Read the folders that this one needs.

    `seen` has the folders to stop at, each with its extras, and gains those that are read.
    """
    reached, todo = Reached(), [*statements]
    found: list[tuple[Statement, Project, list[Statement]]] = []
    for statement in todo:  # which grows
        with reader.at(statement.origin), parsing("project"):
            if (folder := folder_of(statement, reader)) and (key := (folder.path.resolve(), folder.extras)) not in seen:
                seen.add(key)
                project = folder.read(reader)
                found.append((statement, project, needs := folder.needs(project)))
                todo += needs
    asked = {name_in(statement.text) for statement in todo if not statement.is_implied}
    for statement, project, needs in found:
        reached.projects.append(project)
        reached.needs += needs
        if (
            project.is_virtual
            or statement.is_virtual
            or (not project.is_package and project.name not in asked and statement.is_implied)
        ):
            reached.virtual.add(project.name)
            reached.of_virtual += needs
    return reached
