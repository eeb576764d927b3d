"""[tool.uv], as far as it speaks of packages: their sources, constraints and overrides."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.inputs.document import Document
from wheelhouse.inputs.markers import both
from wheelhouse.inputs.projects.locations import location_of, parsed, spelt
from wheelhouse.inputs.projects.project import Project, declared, with_a_place
from wheelhouse.inputs.projects.uv_settings import UvSettings
from wheelhouse.inputs.projects.workspace import Workspace, workspace_of
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.statements import Statement

_SOURCE_KEYS = {"git", "rev", "tag", "branch", "url", "path", "subdirectory", "index", "workspace"}
_SOURCE_KEYS |= {"editable", "package", "marker", "extra", "group"}


class _Declared(NamedTuple):
    sources: list[dict[str, Any]]
    document: Document  # its paths start here


def add_uv(
    project: Project, table: dict[str, Any], document: Document, workspace: Workspace | None, reader: Reader
) -> None:
    """Add uv's table.

    A member takes the sources of its root, under its own. Everything else is the root's alone.
    """
    own = (table, document)
    root_table, root = (workspace.table, workspace.root) if workspace else own
    settings = UvSettings(root_table, root, reader)
    settings.add_to(project)
    if "dev-dependencies" in table:
        project.groups.setdefault("dev", []).extend(declared(table["dev-dependencies"], document, "dev-dependencies"))
    texts = {}
    for key in ("constraint-dependencies", "override-dependencies", "exclude-dependencies"):
        texts[key] = [text for text in root_table.get(key, ()) if isinstance(text, str)]
        if len(texts[key]) < len(root_table.get(key, ())):  # a table, which holds for one package's needs
            project.ignore(f"a table in tool.uv.{key}", root)
    project.constraints += declared(texts["constraint-dependencies"], root, "constraint-dependencies")
    project.excluded += texts["exclude-dependencies"]
    sources = _Sources(project, [(root_table, root), own], settings, workspace, reader)
    project.overrides += sources.placed(declared(texts["override-dependencies"], root, "override-dependencies"), {})
    for within, statements in project.lists():
        statements[:] = sources.placed(statements, within)
    if not root_table.get("conflicts"):  # uv then resolves every extra and group as one
        project.placements += with_a_place(statement for _, statements in project.lists() for statement in statements)
    if project.untold:  # whatever the build asks for
        sources.placed(declared([*sources.by_name], document, "sources"), {})
    members = workspace.placements if workspace else []
    project.placements += members
    if workspace and not project.name and workspace.is_root(document.folder):  # a root that is no project has them all
        project.beside_metadata = [msgspec.structs.replace(member, is_implied=True) for member in members]
    for statement in sources.placed(project.build_requirements, {}):
        if " @ " in statement.text and statement not in project.build_requirements:
            project.build_faults.append((statement.origin, "a build requirement from a path or URL is not supported"))


class _Sources:
    def __init__(
        self,
        project: Project,
        layers: list[tuple[dict[str, Any], Document]],
        settings: UvSettings,
        workspace: Workspace | None,
        reader: Reader,
    ) -> None:
        self._project, self._settings, self._workspace, self._reader = project, settings, workspace, reader
        self._indexes = {index.get("name"): (index, file) for table, file in layers for index in table.get("index", ())}
        self.by_name = {
            str(canonicalize_name(name)): _Declared(sources if isinstance(sources, list) else [sources], document)
            for table, document in layers
            for name, sources in table.get("sources", {}).items()
            if settings.uses_sources_of(name)
        }

    def placed(self, statements: list[Statement], within: dict[str, str]) -> list[Statement]:
        """Return the statements, each with the place that the sources give its package."""
        return [located for statement in statements for located in self._place(statement, within)]

    def _place(self, statement: Statement, within: dict[str, str]) -> Iterator[Statement]:
        requirement = parsed(statement.text) if self.by_name else None
        name = canonicalize_name(requirement.name) if requirement else ""
        if not requirement or name == self._project.name or name not in self.by_name:
            yield statement
            return
        sources, document = self.by_name[name]
        scopes = [{key: canonicalize_name(one[key]) for key in ("extra", "group") if key in one} for one in sources]
        found = [(source, scope) for source, scope in zip(sources, scopes, strict=True) if scope in ({}, within)]
        if all(source.get("marker") for source, _ in found):  # elsewhere, it is as written
            yield statement
        for source, scope in found:
            for key in source.keys() - _SOURCE_KEYS:
                if source[key] is not False:
                    self._project.refuse(f"tool.uv.sources.{name}.{key}", document)
            if location := self._member(name, source, document) or location_of(source):
                marker = both(str(requirement.marker or ""), source.get("marker"))
                text = spelt(name, requirement.extras, f" @ {location}", marker)
                located = Statement(text, statement.origin, (document.folder,), is_virtual=not source.get("package", 1))
            else:
                index = self._index(name, source.get("index", ""))
                located = msgspec.structs.replace(statement, index=index, index_marker=source.get("marker"))
            self._project.placements += [] if scope else [located]
            yield located

    def _member(self, name: str, source: dict[str, Any], document: Document) -> str | None:
        if not (which := source.get("workspace")):
            return None
        workspace = self._workspace if which is True else workspace_of(document.folder / which, "uv", self._reader)
        if workspace is None or name not in workspace.members:
            raise BadInputError(f"no member of the workspace is named {name}")
        return workspace.members[name]

    def _index(self, package: str, name: str) -> str:
        if not name:
            raise BadInputError(f"the source of {package} specifies no index, path, url, git or workspace")
        if name not in self._indexes:
            raise BadInputError(
                f"the source of {package} is the index {name}, which is not defined in [[tool.uv.index]]"
            )
        return self._settings.pinned(self._project, *self._indexes[name])
