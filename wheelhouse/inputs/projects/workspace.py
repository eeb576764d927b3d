"""The workspace, of uv or PDM, that a project is the root or a member of."""

import contextlib
import functools
import glob
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from wheelhouse.inputs.document import Document, checked, read_document
from wheelhouse.inputs.projects import shapes
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.statements import Statement


@dataclass(frozen=True)
class Workspace:
    root: Document
    table: dict[str, Any]  # the tool's own, in the root
    folders: frozenset[Path]  # of the members, the root too
    members: dict[str, str]  # the URL of each that has a name

    def is_root(self, folder: Path) -> bool:
        return folder.resolve() == self.root.folder.resolve()

    @functools.cached_property
    def placements(self) -> list[Statement]:
        return [Statement(f"{name} @ {url}", self.root.name, (self.root.folder,)) for name, url in self.members.items()]


def workspace_of(folder: Path, tool: str, reader: Reader) -> Workspace | None:
    folder = folder.resolve()
    for place in (folder, *folder.parents):
        if (place, tool) not in reader.seen:
            reader.seen[place, tool] = _rooted_at(place, tool, reader)
        found: Workspace | None = reader.seen[place, tool]
        if found:
            return found if folder in found.folders else None
    return None


def toml_at(path: Path, reader: Reader) -> tuple[Document, dict[str, Any]] | None:
    """Read a file that the user did not name. An error therefore says which file it is."""
    if not os.path.isfile(path):
        return None
    with contextlib.suppress(ValueError):  # on another drive
        path = min(path, Path(os.path.relpath(path)), key=lambda spelling: len(str(spelling)))
    try:
        document = read_document(path, reader)
        return document, document.toml()
    except BadInputError as error:
        raise BadInputError(f"{path}: {error}") from None


def pyproject_above(folder: Path, tool: str, reader: Reader) -> tuple[Document, dict[str, Any]] | None:
    """Read a pyproject.toml in a parent folder.

    With the tool's table, if it has one. A file that cannot be read may have nothing to do with the project.
    """
    try:
        found = toml_at(folder / "pyproject.toml", reader)
    except BadInputError as error:
        with contextlib.suppress(BadInputError):
            if f"tool.{tool}" in read_document(folder / "pyproject.toml", reader).text:
                raise ValueError(str(error)) from None
        return None
    tools = found[1].get("tool") if found else None
    return (found[0], tools[tool]) if found and isinstance(tools, dict) and isinstance(tools.get(tool), dict) else None


def _rooted_at(place: Path, tool: str, reader: Reader) -> Workspace | None:
    found = pyproject_above(place, tool, reader)
    if not found or "workspace" not in found[1]:
        return None
    document, table = found
    checked(table, shapes.Uv if tool == "uv" else shapes.Pdm, f"[tool.{tool}] in {document.name}")

    def matches(key: str) -> set[Path]:
        patterns = table["workspace"].get(key, ())
        paths = (path for pattern in patterns for path in glob.glob(pattern, root_dir=place, recursive=True))
        return {Path(os.path.realpath(place / path)) for path in paths}

    folders, members = set(), {}
    for folder in [place, *sorted(matches("members") - matches("exclude") - {place})]:
        if member := toml_at(folder / "pyproject.toml", reader):
            folders.add(folder)
            if name := checked(member[1].get("project", {}), shapes.ProjectTable, member[0].name).name:
                members[str(canonicalize_name(name))] = folder.as_uri()
    return Workspace(document, table, frozenset(folders), members)
