"""[tool.poetry]."""

from collections.abc import Iterator
from typing import Any

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.utils import NormalizedName, canonicalize_name

from wheelhouse.inputs.document import Document
from wheelhouse.inputs.markers import both
from wheelhouse.inputs.projects.locations import location_of, parsed, spelt
from wheelhouse.inputs.projects.poetry_indexes import add_sources
from wheelhouse.inputs.projects.poetry_syntax import alternatives, marker_of, variants
from wheelhouse.inputs.projects.project import Project
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.statements import Statement
from wheelhouse.model.specifiers import hull

Table = dict[str, Any]

_KEYS = {"version", "source", "git", "branch", "tag", "rev", "url", "path", "file", "subdirectory", "develop"}
_KEYS |= {"python", "platform", "markers", "optional", "extras", "allow-prereleases", "allows-prereleases"}


def add_poetry(project: Project, table: Table, head: Table, document: Document, reader: Reader) -> None:
    """Add Poetry's table.

    Where [project] or [dependency-groups] lists requirements, Poetry's table only adds to what they say.
    """
    places = add_sources(project, table.get("source", []), document, reader)
    main = _Dependencies(table.get("dependencies", {}), project, places, document)
    project.name = project.name or canonicalize_name(table.get("name", ""))
    project.is_package &= table.get("package-mode", True)
    if "python" in table.get("dependencies", {}) and not project.python:
        project.python = alternatives(table["dependencies"]["python"])
    project.dependencies = main.enriched(project.dependencies) if head.get("dependencies") else main.required()
    for statements in project.extras.values():
        statements[:] = main.enriched(statements)
    for extra, members in table.get("extras", {}).items():
        project.extras.setdefault(canonicalize_name(extra), main.named(members))
    groups = [*table.get("group", {}).items()]
    groups += [("dev", {"dependencies": table["dev-dependencies"]})] if "dev-dependencies" in table else []
    standard = {name for name, statements in project.groups.items() if statements}
    for written, group in groups:
        name, own = canonicalize_name(written), _Dependencies(group.get("dependencies", {}), project, places, document)
        listed = project.groups.get(name, [])
        if name == "main":
            project.dependencies += own.required()
        else:
            project.groups[name] = own.enriched(listed) if name in standard else listed + own.required()
        project.includes.setdefault(name, []).extend(map(canonicalize_name, group.get("include-groups", ())))


class _Dependencies:
    """One table of them."""

    def __init__(self, table: Table, project: Project, places: dict[str, str], document: Document) -> None:
        self._project, self._places, self._document = project, places, document
        self._variants = {canonicalize_name(name): variants(table[name]) for name in table if name.lower() != "python"}
        self._written = {canonicalize_name(name): name for name in table}
        self._start = max(document.text.find("[tool.poetry."), 0) if table else 0

    def required(self) -> list[Statement]:
        return [
            self._statement(name, variant)
            for name, listed in self._variants.items()
            for variant in listed
            if not variant.get("optional")
        ]

    def named(self, members: list[str]) -> list[Statement]:
        names = [canonicalize_name(member.partition("[")[0].strip()) for member in members]
        return [self._statement(name, variant) for name in names for variant in self._variants.get(name, ())]

    def enriched(self, statements: list[Statement]) -> list[Statement]:
        return [found for statement in statements for found in self._enrich(statement)]

    def _enrich(self, statement: Statement) -> Iterator[Statement]:
        requirement = parsed(statement.text)
        if requirement is None or (name := canonicalize_name(requirement.name)) not in self._variants:
            yield statement
            return
        if requirement.url or requirement.marker:  # the table's markers may have nothing in common with its own
            yield statement
        for variant in self._variants[name] if not requirement.url else ():
            marker = both(str(requirement.marker or ""), variant.get("markers"))
            whole = {**variant, "extras": requirement.extras, "markers": marker}
            yield msgspec.structs.replace(
                self._statement(name, whole, str(requirement.specifier)), origin=statement.origin
            )

    def _statement(self, name: NormalizedName, variant: Table, specifier: str = "") -> Statement:
        for key in sorted(variant.keys() - _KEYS):
            self._project.refuse(f"{name}.{key}", self._document)
        source, location = variant.get("source", "").lower(), location_of(variant)
        if source and source not in self._places:
            raise BadInputError(f"the source of {name} is {source}, which is not defined in [[tool.poetry.source]]")
        ranges = ("",) if location else alternatives(variant.get("version", "*"))
        widest = ranges[0] if len(ranges) == 1 else hull([*map(SpecifierSet, ranges)])
        wanted = f" @ {location}" if location else ",".join(filter(None, [specifier, widest]))
        statement = Statement(
            spelt(self._written[name], variant.get("extras", ()), wanted, marker_of(variant)),
            self._document.origin_of(self._written[name], self._start),
            (self._document.folder,),
            index=self._places.get(source),
            any_of=ranges if len(ranges) > 1 else (),
            allows_pre=bool(variant.get("allow-prereleases") or variant.get("allows-prereleases")),
        )
        if source or location:
            self._project.placements.append(statement)
        return statement
