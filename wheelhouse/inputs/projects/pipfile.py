"""A Pipfile, and what its lock has in common with it."""

import os
import re
from typing import Any

from packaging.markers import default_environment
from packaging.utils import canonicalize_name

from wheelhouse.inputs.document import Document, checked
from wheelhouse.inputs.logins import filled_in
from wheelhouse.inputs.markers import both
from wheelhouse.inputs.projects import shapes
from wheelhouse.inputs.projects.locations import git_url, spelt, with_subdirectory
from wheelhouse.inputs.projects.project import Project
from wheelhouse.inputs.projects.tool_config import add_index
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.statements import PUBLIC, Statement
from wheelhouse.model.url import Url

Table = dict[str, Any]

_NOT_PACKAGES = ("source", "requires", "scripts", "pipenv", "pipfile", "build-system")
_KEYS = {"version", "extras", "markers", "index", "git", "hg", "svn", "bzr", "ref", "path", "file", "subdirectory"}
_KEYS |= {"editable", "hashes", "skip_resolver", "no_binary"}
_MARKER_KEYS = tuple(default_environment())


def read_pipfile(document: Document, reader: Reader) -> Project:
    data = document.toml()
    shape = checked(data, shapes.Pipfile, "Pipfile")
    sections = {name: packages for name, packages in data.items() if name not in _NOT_PACKAGES}
    checked(sections, dict[str, dict[str, str | shapes.PipenvPackage]], "Pipfile")
    python = shape.requires.python_version or shape.requires.python_full_version
    project = Project(is_package=False, python=(f"=={python}.*",) if re.fullmatch(r"\d+(\.\d+)*", python) else ())
    places = add_sources(project, data.get("source", []), document, pooled=shape.pipenv.install_search_all_sources)
    if shape.pipenv.allow_prereleases:
        project.set("pre", "true", document, "allow_prereleases")
    project.groups["dev"] = []
    for section, packages in sections.items():
        start = max(document.text.find(f"[{section}]"), 0)
        found = [_statement(project, name, package, places, document, start) for name, package in packages.items()]
        if section == "packages":
            project.beside_metadata = found
        else:
            project.groups["dev" if section == "dev-packages" else canonicalize_name(section)] = found
    project.includes = {"develop": ["dev"], "dev-packages": ["dev"]}
    return project


def add_sources(project: Project, sources: list[Table], document: Document, *, pooled: bool = False) -> dict[str, str]:
    """Return the place of each by its name. A package that names none comes from the first."""
    places = {}
    for source in sources:
        url = with_braces(source["url"])
        places[source.get("name") or url] = add_index(project, url, document, filled_in(Url(url).login))
        if source.get("verify_ssl") is False and url.startswith("https:"):
            project.set("trusted_hosts", Url(url).host, document, "verify_ssl")
    for number, place in enumerate(places.values()):
        if number == 0 or pooled:
            project.set("extra_index_urls" if number else "index_url", place, document)
    if pooled and len(places) > 1:
        project.set("index_strategy", "merge", document, "install_search_all_sources")
    return places


def with_braces(text: str) -> str:
    """Rewrite Pipenv's $NAME, '${NAME}' and, on Windows, %NAME% as ${NAME}."""
    text = re.sub(r"'(\$\{\w+\})'", r"\1", re.sub(r"\$([A-Za-z_]\w*)", r"${\1}", text))
    return (
        re.sub(r"%(\w+)%", lambda m: f"${{{m[1]}}}" if m[1] in os.environ else m[0], text) if os.name == "nt" else text
    )


def location_in(package: Table) -> str | None:
    subdirectory = package.get("subdirectory")
    if git := package.get("git"):
        revision = package.get("ref")
        address = re.sub(r"(://[^/]*/[^@#]*)@[^#]*$", r"\1", git) if revision else git
        return git_url(with_braces(address), revision, subdirectory)
    if other := next((f"{vcs}+{package[vcs]}" for vcs in ("hg", "svn", "bzr") if vcs in package), None):
        return other
    place = package.get("path") or package.get("file")
    return with_subdirectory(with_braces(place), subdirectory) if place else None


def _statement(
    project: Project, name: str, package: str | Table, places: dict[str, str], document: Document, start: int
) -> Statement:
    table = {"version": package} if isinstance(package, str) else package
    tests = [f"{key} {table[key]}" for key in _MARKER_KEYS if key in table]  # as os_name = "== 'nt'"
    for key in sorted(table.keys() - _KEYS - set(_MARKER_KEYS)):
        project.refuse(f"{name}.{key}", document)
    if table.get("no_binary"):
        project.set("no_binary", name, document)
    index = table.get("index")
    if index and index not in places and (places or index != "pypi") and "://" not in index:
        raise BadInputError(f"the index of {name} is {index}, which is not defined in any [[source]]")
    version = table.get("version", "*").strip().removeprefix("*")
    wanted = f"=={version}" if version[:1].isdigit() else version
    if location := location_in(table):
        wanted = f" @ {location if ':' in location else os.path.join('.', location)}"
    text = spelt(name, table.get("extras", ()), wanted, both(table.get("markers"), *tests))
    if "path" in table and re.fullmatch(r"e?[0-9a-f]{7}", name):  # older Pipenv made up a name for a folder
        text = spelt(wanted.removeprefix(" @ "), table.get("extras", ()), "", both(table.get("markers"), *tests))
    place = places.get(index, PUBLIC if index == "pypi" else index) if index else None
    is_first = place == next(iter(places.values()), PUBLIC) and not any(
        s.key == "index_strategy" for s in project.settings
    )
    statement = Statement(text, document.origin_of(name, start), (document.folder,), index=None if is_first else place)
    if statement.index or location:
        project.placements.append(statement)
    return statement
