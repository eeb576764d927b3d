"""poetry.lock."""

import re
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from wheelhouse.inputs.document import Document, checked
from wheelhouse.inputs.locks import shapes
from wheelhouse.inputs.locks.records import SEEDED, Choice, Environment, Lock, LockEntry, check_format, digests
from wheelhouse.inputs.locks.tracing import Edge, project_beside, trace
from wheelhouse.inputs.logins import bare
from wheelhouse.inputs.markers import either, holds, names
from wheelhouse.inputs.projects.locations import git_url, with_subdirectory
from wheelhouse.inputs.projects.poetry_indexes import login_in_variables
from wheelhouse.inputs.projects.poetry_syntax import alternatives, marker_of, python_marker, variants
from wheelhouse.inputs.reader import Reader

Table = dict[str, Any]


def read(document: Document, reader: Reader) -> Lock:
    data = document.toml()
    checked(data, shapes.PoetryLock, "poetry.lock")
    metadata, packages = data["metadata"], data.get("package", [])
    check_format(metadata.get("lock-version", "1.0"), 2)
    files = {canonicalize_name(name): listed for name, listed in metadata.get("files", {}).items()}  # before format 2
    for name, listed in metadata.get("hashes", {}).items():  # before Poetry 1, which named no files
        files[canonicalize_name(name)] = [
            {"hash": digest if ":" in digest else f"sha256:{digest}"} for digest in listed
        ]
    entries = tuple(
        _entry(package, package.get("files", files.get(canonicalize_name(package["name"]), [])), origin)
        for package, origin in zip(packages, document.origins_of_tables("package", len(packages)), strict=True)
    )
    tables = {id(entry): package for entry, package in zip(entries, packages, strict=True)}
    project = project_beside(document, "poetry", reader)
    extras = {canonicalize_name(extra): names(members) for extra, members in data.get("extras", {}).items()}

    def select(choice: Choice, environment: Environment) -> list[LockEntry]:
        def runs_here(entry: LockEntry) -> bool:
            return holds(python_marker(alternatives(tables[id(entry)].get("python-versions", "*"))), environment)

        def is_wanted(entry: LockEntry) -> bool:
            markers = _markers(tables[id(entry)])
            return any(
                holds(markers[group], environment, choice) for group in markers.keys() & {"main", *choice.groups}
            )

        if all("groups" in package for package in packages):  # since format 2.1
            return [*filter(is_wanted, entries)]
        return trace(
            project, entries, lambda one, extra: _edges(tables[id(one)], extra), runs_here, choice, environment
        )

    groups = {"main", *(group for entry in entries for group in entry.groups), *(project.groups if project else ())}
    sources = (package["source"] for package in packages if package.get("source", {}).get("type") == "legacy")
    logins = {bare(source["url"]): login_in_variables(source.get("reference", "")) for source in sources}
    return Lock(
        document.path or Path(document.name),
        "poetry.lock",
        entries,
        select,
        offers=Choice(names([*extras, *(project.extras if project else ())]), names(groups)),
        requires_python=alternatives(metadata.get("python-versions", "*")),
        logins={url: login for url, login in logins.items() if login},
        unpinned=SEEDED if str(metadata.get("lock-version", "1")).startswith("1") else frozenset(),
    )


def _markers(package: Table) -> dict[str, str | None]:
    """Return the package's marker in each group that has it."""
    markers = package.get("markers")
    groups = package.get("groups", [package["category"]] if "category" in package else [])
    if isinstance(markers, dict):
        markers = {canonicalize_name(group): marker for group, marker in markers.items()}
    return {
        group: markers.get(group) if isinstance(markers, dict) else markers for group in map(canonicalize_name, groups)
    }


def _edges(package: Table, extra: str) -> list[Edge]:
    listed: Table = {canonicalize_name(name): listed for name, listed in package.get("extras", {}).items()}
    added = names(re.split(r"[^\w.-]", text)[0] for text in listed.get(extra, ()))
    return [
        Edge(
            canonicalize_name(name),
            alternatives(variant.get("version", "*")),
            marker_of(variant),
            names(variant.get("extras", ())),
        )
        for name, declaration in package.get("dependencies", {}).items()
        for variant in variants(declaration)
        if not variant.get("optional") or canonicalize_name(name) in added
    ]


def _entry(package: Table, files: list[Table], origin: str) -> LockEntry:
    source = package.get("source", {})
    kind, url, direct = source.get("type"), source.get("url"), None
    commit = source.get("resolved_reference") if kind == "git" else None
    if kind == "git":
        direct = git_url(url, commit or source.get("reference"), source.get("subdirectory"))
    elif kind in ("directory", "file", "url"):
        direct = with_subdirectory(url, source.get("subdirectory"))
    markers = _markers(package)
    return LockEntry(
        name=canonicalize_name(package["name"]),
        version=package["version"],
        specifier=f"=={package['version']}",
        hashes=digests(file.get("hash") for file in files),
        marker=either(markers.values()),
        urls=(url,) if url and kind not in ("directory", "file") else (),
        filenames=tuple(file["file"] for file in files if "file" in file),
        git_ref=source.get("reference") if kind == "git" else None,
        git_commit=commit,
        dependencies=tuple(map(canonicalize_name, package.get("dependencies", ()))),
        groups=tuple(markers),
        origin=origin,
        index=None if direct else url,
        direct=direct,
        names_its_index=True,
    )
