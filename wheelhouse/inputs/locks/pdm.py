"""pdm.lock. It calls extras groups too, and leaves its indexes and overrides to pyproject.toml."""

import re
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from wheelhouse.inputs.document import Document, checked
from wheelhouse.inputs.locks import shapes
from wheelhouse.inputs.locks.records import SEEDED, Choice, Environment, Lock, LockEntry, check_format, digests
from wheelhouse.inputs.locks.tracing import Edge, edge_of, project_beside, trace
from wheelhouse.inputs.markers import both, holds, names
from wheelhouse.inputs.projects.locations import from_root, git_url, with_subdirectory
from wheelhouse.inputs.projects.poetry_syntax import alternatives, python_marker
from wheelhouse.inputs.projects.project import Project
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.requirements.line import Place
from wheelhouse.inputs.statements import PUBLIC

Table = dict[str, Any]

_SYSTEMS = {"linux": "Linux", "alpine": "Linux", "windows": "Windows", "macos": "Darwin"}


def read(document: Document, reader: Reader) -> Lock:
    data = document.toml()
    checked(data, shapes.PdmLock, "pdm.lock")
    metadata, packages = data["metadata"], data.get("package", [])
    check_format(metadata.get("lock_version", "1"), 4)
    found = project_beside(document, "pdm", reader)
    project = found or Project()
    places = ("index_url", "extra_index_urls", "supplemental_index_urls", "find_links")
    indexes = tuple(setting.value for setting in project.settings if setting.key in places and setting.value != PUBLIC)
    files = {
        canonicalize_name(key.partition(" ")[0]): listed for key, listed in metadata.get("files", {}).items()
    }  # before 4.3
    every = [
        _entry(package, package.get("files", files.get(canonicalize_name(package["name"]), [])), origin, indexes)
        for package, origin in zip(packages, document.origins_of_tables("package", len(packages)), strict=True)
    ]
    # A package is listed once more for each set of extras that is asked of it.
    entries = tuple(entry for entry, package in zip(every, packages, strict=True) if not package.get("extras"))
    locked = names(metadata.get("groups", ["default", *project.extras, *project.groups]))

    tables: dict[tuple[str, str | None], list[Table]] = {}
    for entry, package in zip(every, packages, strict=True):
        tables.setdefault((entry.name, entry.version), []).append(package)

    def edges_of(entry: LockEntry, extra: str) -> list[Edge]:
        return [
            edge_of(text)
            for package in tables[entry.name, entry.version]
            if extra in (names(package.get("extras", ())) or {""})
            for text in package.get("dependencies", ())
        ]

    def select(choice: Choice, environment: Environment) -> list[LockEntry]:
        wanted = frozenset({"default", *choice.extras, *choice.groups})
        if unlocked := sorted(wanted & {"default", *project.extras, *project.groups} - locked):
            raise BadInputError(
                f"it does not have the group {unlocked[0]}; lock again with `pdm lock -G {unlocked[0]}`"
            )
        if not all("groups" in package for package in packages):
            return trace(found, entries, edges_of, lambda entry: True, Choice(wanted, wanted), environment)
        return [entry for entry in entries if wanted & set(entry.groups) and holds(entry.marker, environment, choice)]

    offered = locked | names([*project.extras, *project.groups])
    return Lock(
        document.path or Path(document.name),
        "pdm.lock",
        entries,
        select,
        offers=Choice(names(project.extras) if found else offered, offered),
        environments=tuple(map(_environment, metadata.get("targets", ()))),
        settings=tuple(setting for setting in project.settings if setting.key not in ("exclude_newer", "pre")),
        overrides=tuple(
            edge_of(statement.text).name if "@" in statement.text else statement.text for statement in project.overrides
        ),
        excluded=names(project.excluded),
        unpinned=SEEDED if "groups" not in metadata else frozenset(),
    )


def _environment(target: Table) -> str:
    marker = python_marker(alternatives(target.get("requires_python") or "*"))
    if system := next((name for word, name in _SYSTEMS.items() if word in target.get("platform", "")), None):
        marker = both(marker, f'platform_system == "{system}"')
    if "implementation" in target:
        marker = both(marker, f'implementation_name == "{target["implementation"]}"')
    return marker


def _entry(package: Table, files: list[Table], origin: str, indexes: tuple[str, ...]) -> LockEntry:
    version, git, url = package.get("version"), package.get("git"), package.get("url")
    direct = package.get("path") or url
    if git:
        direct = git_url(git, package.get("revision") or package.get("ref"))
    if direct:
        direct = from_root(with_subdirectory(direct, package.get("subdirectory")))
    places = tuple(from_root(file["url"]) for file in files if "url" in file)
    needs = (
        re.split(r"[^\w.-]", text)[0] if text[:2] != "-e" else edge_of(text).name
        for text in package.get("dependencies", ())
    )
    return LockEntry(
        name=canonicalize_name(package["name"]),
        version=version,
        specifier=f"=={version}" if version else "",
        hashes=digests(file.get("hash") for file in files),
        marker=package.get("marker"),
        urls=(*places, *filter(None, [git, url]), *(() if direct else indexes)),
        filenames=tuple(file.get("file") or Place(file.get("url", "")).filename for file in files),
        git_ref=package.get("ref"),
        git_commit=package.get("revision"),
        dependencies=tuple(dict.fromkeys(map(canonicalize_name, needs))),
        groups=tuple(map(canonicalize_name, package.get("groups", ()))),
        origin=origin,
        files=() if direct else places,
        direct=direct,
    )
