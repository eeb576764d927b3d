"""uv's indexes and other settings: from its variables, the project's files and the user's uv.toml, in that order."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from wheelhouse.inputs.document import Document, checked
from wheelhouse.inputs.logins import from_variables
from wheelhouse.inputs.projects import shapes
from wheelhouse.inputs.projects.project import Project
from wheelhouse.inputs.projects.tool_config import add_index, cutoff
from wheelhouse.inputs.projects.workspace import pyproject_above, toml_at
from wheelhouse.inputs.reader import Reader
from wheelhouse.inputs.statements import PUBLIC

Table = dict[str, Any]

_INDEX_KEYS = {"name", "url", "explicit", "default", "format", "ignore-error-codes"}
_INDEX_KEYS |= {"publish-url", "authenticate", "cache-control", "hash-algorithm", "exclude-newer"}
_PLACE_KEYS = {"index", "index-url", "extra-index-url", "no-index", "index-strategy", "find-links"}
_PLACE_KEYS |= {"sources", "no-sources", "no-sources-package", "link-mode"}
_NOT_APPLIED = ("dependency-metadata", "exclude-newer-package", "prerelease-package")


class _Layer(NamedTuple):
    table: Table
    document: Document
    is_machines: bool = False  # and not the project's


class UvSettings:
    def __init__(self, table: Table, document: Document, reader: Reader) -> None:
        """`table` is that of the workspace's root."""
        self._layers = [*_project_layer(table, document, reader)]
        if not reader.isolated:
            self._layers = [*_variables(), *self._layers, *_machine_layers(reader)]
        for layer in (layer for layer in self._layers if layer.table is not table):
            checked(layer.table, shapes.Uv, f"table of uv's settings in {layer.document.name}")
        self._without_sources = {canonicalize_name(name) for name, _ in self._all("no-sources-package")}

    def uses_sources_of(self, name: str) -> bool:
        return not self._first("no-sources")[0] and canonicalize_name(name) not in self._without_sources

    def source_of_further_indexes(self) -> str:
        """Where one is named that uv asks before the public index; empty if none is."""
        further = (layer for index, layer in self._indexes() if not (index.get("default") or index.get("explicit")))
        return next((layer.document.name for layer in further), "")

    def pinned(self, project: Project, index: Table, document: Document) -> str:
        """The place of an index that a source names. A variable may give that name another."""
        for other, layer in self._all("index"):
            if layer is self._layers[0] and layer.is_machines and other.get("name") == index.get("name"):
                return _place(project, other, layer.document)
        return _place(project, index, document)

    def add_to(self, project: Project) -> None:
        self._add_indexes(project)
        for table, document, _ in self._layers:
            for key in sorted(table.keys() - _PLACE_KEYS):
                if re.search("index|source|link|registry", key):
                    project.refuse(key, document)
            for key in filter(table.get, _NOT_APPLIED):
                project.ignore(key, document)
            if table.get("resolution", "highest") != "highest":
                project.ignore("resolution", document)
        for key, option in (
            ("find-links", "find_links"),
            ("allow-insecure-host", "trusted_hosts"),
            ("no-build-package", "only_binary"),
            ("no-binary-package", "no_binary"),
        ):
            for value, layer in self._all(key):
                project.set(option, value.split("//")[-1] if option == "trusted_hosts" else value, layer.document)
        for key, meaning, option in (
            ("no-index", True, "no_index"),
            ("no-build", True, "only_binary"),
            ("no-binary", True, "no_binary"),
            ("prerelease", "allow", "pre"),
        ):
            if (found := self._first(key))[0] == meaning:
                project.set(option, ":all:", found[1], key)
        self._add_cutoff(project)

    def _add_indexes(self, project: Project) -> None:
        named, places, defaults = set(), [], []
        for index, layer in self._indexes():
            if (name := index.get("name")) in named:
                continue
            named |= {name} - {None}
            place = _place(project, index, layer.document)
            if index.get("default"):
                defaults.append((None if index.get("explicit") else place, layer))
            elif not index.get("explicit"):
                places.append((place, layer))
        strategy, document = self._first("index-strategy")
        if strategy == "unsafe-best-match":
            project.set("index_strategy", "merge", document, "index-strategy")
        elif strategy not in (None, "first-index", "unsafe-first-match"):
            project.refuse("index-strategy", document)
        if strategy == "unsafe-first-match" and places:  # a later index serves a release that the first lacks
            later = [*places[1:], *(defaults[:1] or [(PUBLIC, places[0][1])])]
            for url, layer in later:
                if url:
                    project.set("supplemental_index_urls", url, layer.document)
            places, defaults = places[:1], [(None, places[0][1])]
        for place, layer in places:
            project.set("extra_index_urls", place, layer.document)
        for url, layer in defaults:
            if url is None:  # the public index is off, and nothing takes its place
                project.set("last_index", places[-1][0] if places else "", layer.document, "default")
            elif layer.is_machines:
                project.set("extra_index_urls", url, layer.document)
                project.set("machine_index", url, layer.document)
            else:
                project.set("index_url", url, layer.document)
            # A variable's index is asked before the project's, which is private more often than not.
            if not layer.is_machines or layer is not self._layers[0]:
                break

    def _indexes(self) -> Iterator[tuple[Table, _Layer]]:
        yield from self._all("index")
        yield from (({"url": url}, layer) for url, layer in self._all("extra-index-url"))
        for layer in self._layers:
            if "index-url" in layer.table:
                yield {"url": layer.table["index-url"], "default": True}, layer

    def _add_cutoff(self, project: Project) -> None:
        written, document = self._first("exclude-newer")
        if any("exclude-newer" in index for index, _ in self._all("index")):
            project.ignore("exclude-newer", document)
            return
        if written:
            project.set("exclude_newer", _moment(written), document, "exclude-newer")
        exceptions, document = self._first("exclude-newer-package")
        for name, when in (exceptions or {}).items():
            entry = f"{name}={'false' if when is False else _moment(when)}"
            project.set("exclude_newer_package", entry, document, "exclude-newer-package")

    def _all(self, key: str) -> Iterator[tuple[Any, _Layer]]:
        return ((value, layer) for layer in self._layers for value in layer.table.get(key, ()))

    def _first(self, key: str) -> tuple[Any, Document]:
        found = ((layer.table[key], layer.document) for layer in self._layers if key in layer.table)
        return next(found, (None, self._layers[0].document))


def _moment(written: object) -> str:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", str(written)):  # uv takes the whole of that day
        return f"{written}T23:59:59.999999"
    return cutoff(str(written))


def _place(project: Project, index: Table, document: Document) -> str:
    for key in sorted(index.keys() - _INDEX_KEYS):
        project.refuse(f"index.{key}", document)
    if index.get("format", "simple") not in ("simple", "flat"):
        project.refuse("index.format", document)
    login = from_variables("UV_INDEX_", index.get("name", ""))
    place = add_index(project, index["url"], document, login, is_flat=index.get("format") == "flat")
    if 403 in index.get("ignore-error-codes", ()) and not index.get("explicit"):
        project.set("missing_if_403", place, document)
    return place


def _project_layer(table: Table, document: Document, reader: Reader) -> Iterator[_Layer]:
    """The nearest file that has any of uv's settings. In one folder, uv.toml takes the place of pyproject.toml."""
    start = document.folder.resolve()
    for folder in (start, *start.parents) if document.path else ():
        found = toml_at(folder / "uv.toml", reader)
        if not found and folder == start:
            found = (document, table) if table else None
        elif not found:
            found = pyproject_above(folder, "uv", reader)
        if found:
            yield _Layer(found[1], found[0])
            return
    yield _Layer(table, document)


def _variables() -> Iterator[_Layer]:
    def index(written: str) -> Table:
        named = re.fullmatch(r"([\w.-]+)=(.+)", written)
        return {"name": named[1], "url": named[2]} if named else {"url": written}

    get = os.environ.get
    default = get("UV_DEFAULT_INDEX") or get("UV_INDEX_URL")
    indexes = [*map(index, f"{get('UV_INDEX', '')} {get('UV_EXTRA_INDEX_URL', '')}".split())]
    table = {
        "index": indexes + ([{**index(default), "default": True}] if default else []),
        "find-links": [*filter(None, get("UV_FIND_LINKS", "").split(","))],
        "index-strategy": get("UV_INDEX_STRATEGY"),
        "exclude-newer": get("UV_EXCLUDE_NEWER"),
        "no-sources": _is_on("UV_NO_SOURCES"),
    }
    yield _Layer({key: value for key, value in table.items() if value}, Document("uv's variables", ""), True)


def _machine_layers(reader: Reader) -> Iterator[_Layer]:
    get = os.environ.get
    if sys.platform == "win32":
        folders = [get("APPDATA"), get("PROGRAMDATA")]
    else:
        folders = [get("XDG_CONFIG_HOME") or "~/.config", *(get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    paths = [os.path.join(folder, "uv", "uv.toml") for folder in filter(None, folders) if not _is_on("UV_NO_CONFIG")]
    for path in [get("UV_CONFIG_FILE", "")] if get("UV_CONFIG_FILE") else paths:
        if found := toml_at(Path(os.path.expanduser(path)), reader):
            yield _Layer(found[1], found[0], True)


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes", "on")
