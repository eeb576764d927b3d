"""Pipfile.lock."""

import re
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from wheelhouse.host.git import is_commit
from wheelhouse.inputs.document import Document, checked
from wheelhouse.inputs.locks import shapes
from wheelhouse.inputs.locks.records import SEEDED, Choice, Environment, Lock, LockEntry, check_format, digests
from wheelhouse.inputs.markers import holds, names
from wheelhouse.inputs.projects.pipfile import add_sources, location_in, with_braces
from wheelhouse.inputs.projects.project import Project
from wheelhouse.inputs.projects.shapes import PipenvPackage
from wheelhouse.inputs.reader import Reader

Table = dict[str, Any]

_SECTIONS = {"dev": "develop", "dev-packages": "develop", "packages": "default"}  # as the Pipfile calls them


def read(document: Document, reader: Reader) -> Lock:
    data = document.json()
    checked(data, shapes.PipenvLock, "Pipfile.lock")
    meta = data["_meta"]
    check_format(meta.get("pipfile-spec", 6), 6)
    indexes = add_sources(project := Project(), meta.get("sources", []), document)
    sections = {section: packages for section, packages in data.items() if section != "_meta"}
    checked(sections, dict[str, dict[str, PipenvPackage]], "Pipfile.lock")
    entries = tuple(
        _entry(name, package, section, indexes, document.origin_of(f'"{name}"', document.text.find(f'"{section}": ')))
        for section, packages in sections.items()
        for name, package in packages.items()
    )
    python = meta.get("requires", {}).get("python_version", "")

    def select(choice: Choice, environment: Environment) -> list[LockEntry]:
        if python and not f"{environment['python_full_version']}.".startswith(f"{python}."):
            reader.warn(document.name, f"it was made for Python {python}, not {environment['python_version']}")
        wanted = {"default", *(_SECTIONS.get(group, group) for group in choice.groups), *choice.groups}
        return [entry for entry in entries if entry.groups[0] in wanted and holds(entry.marker, environment, choice)]

    return Lock(
        document.path or Path(document.name),
        "Pipfile.lock",
        entries,
        select,
        offers=Choice(groups=names([*sections, "dev"])),
        settings=tuple(project.settings),  # it names the index only of what the Pipfile lists
        unpinned=SEEDED,
        logins=project.logins,
    )


def _entry(name: str, package: Table, section: str, indexes: dict[str, str], origin: str) -> LockEntry:
    specifier = package.get("version", "").removeprefix("*")
    git, revision, direct = package.get("git"), package.get("ref"), location_in(package)
    index = None if direct else indexes.get(package.get("index", ""))
    pin = re.fullmatch(r"===?([^,*]+)", specifier)
    urls = [with_braces(git or package.get("file") or "")] if direct else [index] if index else indexes.values()
    return LockEntry(
        name=canonicalize_name(name),
        version=pin[1] if pin else None,
        specifier=specifier,
        hashes=digests(package.get("hashes", ())),
        marker=package.get("markers"),
        urls=tuple(filter(None, urls)),
        git_ref=revision,
        git_commit=revision if is_commit(revision) else None,
        groups=(canonicalize_name(section),),
        origin=origin,
        index=index,
        direct=direct,
    )
