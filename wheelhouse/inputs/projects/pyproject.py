"""pyproject.toml, and the same keys in a script's header (PEP 723)."""

import contextlib
import graphlib
import os
from typing import Any

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.inputs.document import Document, checked
from wheelhouse.inputs.projects import shapes
from wheelhouse.inputs.projects.locations import from_root
from wheelhouse.inputs.projects.pdm_table import add_pdm
from wheelhouse.inputs.projects.poetry_table import add_poetry
from wheelhouse.inputs.projects.project import Project, declared, with_a_place
from wheelhouse.inputs.projects.setup_cfg import BUILD_IT, from_files, read_setup_cfg
from wheelhouse.inputs.projects.uv_settings import UvSettings
from wheelhouse.inputs.projects.uv_sources import add_uv
from wheelhouse.inputs.projects.workspace import workspace_of
from wheelhouse.inputs.reader import BadInputError, Reader

TOOLS = ("uv", "poetry", "pdm")

# Those of `uv pip`, which `uv lock` does not use either, and of other tools.
_UNREAD_INDEXES = (
    *(f"tool.uv.pip.{key}" for key in ("index", "index-url", "extra-index-url")),
    *(f"tool.pixi.pypi-options.{key}" for key in ("index-url", "extra-index-urls")),
    "tool.rye.sources",
)


def read_pyproject(document: Document, reader: Reader, only: str | None = None) -> Project:
    """Read pyproject.toml.

    With `only`, the project is that tool's, and the tables of the other ones are skipped.
    """
    data = document.toml()
    others = set(TOOLS) - {only} if only else set()
    tables = checked(data.get("tool", {}), dict[str, Any], "pyproject.toml")
    tool, head = {key: table for key, table in tables.items() if key not in others}, data.get("project", {})
    checked({**data, "tool": tool}, shapes.Pyproject, "pyproject.toml")
    project = _declared(data, tool, document, reader)
    _add_groups(project, data.get("dependency-groups", {}), document)
    project.build_requirements = declared(data.get("build-system", {}).get("requires", []), document, "requires")
    workspaces = {name: workspace_of(document.folder, name, reader) for name in {"uv", "pdm"} - others if document.path}
    used = {only} if only else {name for name in TOOLS if name in tool or workspaces.get(name)}
    used |= {name for name in TOOLS if not only and _has_files_of(name, document, above=not used)}
    if "poetry" in used:
        add_poetry(project, tool.get("poetry", {}), head, document, reader)
    if "pdm" in used:
        add_pdm(project, tool.get("pdm", {}), document, workspaces.get("pdm"), reader)
    for _, statements in project.lists():
        for statement in statements:
            statement.editable = statement.text.startswith("-e ")
            statement.text = from_root(statement.text.removeprefix("-e "))
    if "pdm" in used:  # it locks the development groups together with the rest
        project.placements += with_a_place(statement for group in project.groups.values() for statement in group)
    if not used:
        _warn_of_uvs_indexes(project, document, reader)
    if "uv" in used:
        add_uv(project, table := tool.get("uv", {}), document, workspaces.get("uv"), reader)
        project.is_virtual = table.get("package") is False
        is_built = "build-system" in data or _has_setup(document) or tool.get("poetry")
        project.is_package &= table.get("package", bool(is_built))
    for key in _UNREAD_INDEXES:
        if _has(data, key):
            text = f"{key} is not read, so a private package may come from the public index; use --extra-index-url"
            project.warnings.append((document.origin_of(key.rpartition(".")[2]), text))
    project.is_member = any(found and not found.is_root(document.folder) for found in workspaces.values())
    return project


def _declared(data: dict[str, Any], tool: dict[str, Any], document: Document, reader: Reader) -> Project:
    if "project" in data or "poetry" in tool:
        project = _standard(head := data.get("project", {}), document)
        _add_dynamic(project, head.get("dynamic", ()), tool, document, reader)
        return project
    if (setup := document.beside("setup.cfg", reader)) and setup.text.count("[options"):
        return read_setup_cfg(setup, reader)
    is_root = any("workspace" in tool.get(name, ()) for name in ("uv", "pdm"))
    if ("dependency-groups" in data or is_root) and "build-system" not in data and not _has_setup(document):
        return Project(is_package=False)
    return Project(untold=f"it has no [project] table; {BUILD_IT}")


def _has(data: Any, dotted: str) -> bool:
    for key in dotted.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return bool(data)


def _has_setup(document: Document) -> bool:
    return document.path is not None and os.path.isfile(document.folder / "setup.py")


def _has_files_of(tool: str, document: Document, *, above: bool) -> bool:
    """Return whether the project has a tool's lock file or settings.

    A project may leave everything to its tool's lock and settings. uv looks for those in the folders above too.
    """
    if document.path is None:
        return False
    folders = document.folder.resolve().parents if above and tool == "uv" else ()
    paths = [document.folder / f"{tool}.lock", *(folder / f"{tool}.toml" for folder in (document.folder, *folders))]
    return any(map(os.path.isfile, paths))


def read_script(document: Document, reader: Reader) -> Project:
    lines = [line.rstrip() for line in document.text.split("\n")]
    starts = [number for number, line in enumerate(lines) if line == "# /// script"]
    if len(starts) != 1:
        raise BadInputError(f"it has {'more than one' if starts else 'no'} block that begins with `# /// script`")
    start = stop = starts[0] + 1
    while stop < len(lines) and lines[stop].startswith("#"):
        stop += 1
    ends = [number for number in range(start, stop) if lines[number] == "# ///"]
    if not ends:
        raise BadInputError(f"the block at line {start} is not closed by `# ///`; each of its lines must begin with #")
    # Blank lines stand for the code above, so that TOML's line numbers are the script's.
    text = "\n" * start + "\n".join(line[1:].removeprefix(" ") for line in lines[start : ends[-1]])
    block = msgspec.structs.replace(document, text=text)
    data = block.toml()
    if unknown := sorted(data.keys() - {"dependencies", "requires-python", "tool"}):
        raise BadInputError(f"its block has the key {unknown[0]}; the keys are dependencies, requires-python and tool")
    checked(data, shapes.Script, "script")
    project = _standard(data, block)
    if "uv" in data.get("tool", {}) or _has_files_of("uv", block, above=True):
        add_uv(project, data.get("tool", {}).get("uv", {}), block, None, reader)
    else:
        _warn_of_uvs_indexes(project, block, reader)
    return project


def _warn_of_uvs_indexes(project: Project, document: Document, reader: Reader) -> None:
    """Warn that uv's indexes are not used.

    They are not applied, since a project that is pip's would then be asked for in the wrong places.
    """
    with contextlib.suppress(BadInputError):
        if source := UvSettings({}, document, reader.quiet()).source_of_further_indexes():
            text = f"it is not marked as a uv project, so the indexes in {source} are not used; add an empty [tool.uv]"
            project.warnings.append((document.name, text))


def _standard(head: dict[str, Any], document: Document) -> Project:
    extras = head.get("optional-dependencies", {})
    return Project(
        name=canonicalize_name(head.get("name", "")),
        python=(head["requires-python"],) if "requires-python" in head else (),
        dependencies=declared(head.get("dependencies", []), document, "dependencies"),
        extras={
            canonicalize_name(name): declared(texts, document, "optional-dependencies")
            for name, texts in extras.items()
        },
    )


def _add_dynamic(project: Project, keys: list[str], tool: dict[str, Any], document: Document, reader: Reader) -> None:
    setuptools = tool.get("setuptools", {}).get("dynamic", {})
    if "optional-dependencies" in keys:
        for name, table in setuptools.get("optional-dependencies", {}).items():
            project.extras[canonicalize_name(name)] = from_files(table["file"], document, reader)
    if "dependencies" not in keys or "poetry" in tool:
        return
    if "dependencies" in setuptools:
        project.dependencies = from_files(setuptools["dependencies"]["file"], document, reader)
    else:
        project.untold = f"its dependencies are dynamic; {BUILD_IT}"


def _add_groups(project: Project, groups: dict[str, list[Any]], document: Document) -> None:
    for written, members in groups.items():
        name, texts = canonicalize_name(written), [member for member in members if isinstance(member, str)]
        project.groups[name] = declared(texts, document, "dependency-groups")
        project.includes[name] = [canonicalize_name(m["include-group"]) for m in members if isinstance(m, dict)]
    for including, included in project.includes.items():
        if absent := [group for group in included if group not in project.groups]:
            raise BadInputError(f"the group {including} includes {absent[0]}, which does not exist")
    try:
        graphlib.TopologicalSorter(project.includes).prepare()
    except graphlib.CycleError as error:
        raise BadInputError(f"its groups include each other in a cycle: {' > '.join(error.args[1][:-21:-1])}") from None
