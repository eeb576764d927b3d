"""uv.lock: a graph whose edges have markers, and which may hold a package at several versions."""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.inputs.document import Document, checked
from wheelhouse.inputs.locks import shapes
from wheelhouse.inputs.locks.records import Budget, Choice, Environment, Lock, LockEntry, check_format, digests
from wheelhouse.inputs.markers import either, holds, names
from wheelhouse.inputs.projects.locations import git_url, with_subdirectory
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.requirements.line import Place

Table = dict[str, Any]


def read(document: Document, reader: Reader) -> Lock:
    data = document.toml()
    check_format(data.get("version"), 1)
    if "distribution" in data:
        raise BadInputError("it was written by a preview version of uv; run `uv lock` again")
    checked(data, shapes.UvLock, "uv.lock")
    return _lock(data, document, reader, None)


def _lock(data: Table, document: Document, reader: Reader, member: str | None) -> Lock:
    graph = _Graph(data, document, reader, member)
    manifest = data.get("manifest", {})
    scoped = [
        name
        for table in manifest.get("excludes", ())
        if isinstance(table, dict)
        for name in table.get("dependencies", ())
    ]
    return Lock(
        document.path or Path(document.name),
        "uv.lock",
        graph.entries(),
        graph.select,
        offers=graph.offers(),
        requires_python=(data["requires-python"],) if "requires-python" in data else (),
        environments=tuple(data.get("supported-markers", ())),
        # The pins already obey these, but the wheels' own metadata does not.
        overrides=(
            *(_override(override) for override in manifest.get("overrides", ()) if "name" in override),
            *(
                dependency["name"]
                for table in manifest.get("overrides", ())
                for dependency in table.get("dependencies", ())
            ),
        ),
        excluded=names(exclude for exclude in manifest.get("excludes", ()) if isinstance(exclude, str)),
        droppable=names(scoped),
        no_deps=bool(manifest.get("dependency-metadata")),
        for_member=lambda name: _lock(data, document, reader, name),
    )


def _override(table: Table) -> str:
    return f"{table['name']}{table.get('specifier', '')}" + (f" ; {table['marker']}" if "marker" in table else "")


class _Graph:
    def __init__(self, data: Table, document: Document, reader: Reader, member: str | None) -> None:
        """Index the lock file.

        With a `member`, its folder was named; "" is a root that is no project.
        """
        self._packages: list[Table] = data.get("package", [])
        self._manifest: Table = data.get("manifest", {})
        self._conflicts: list[list[Table]] = data.get("conflicts", [])
        self._name, self._reader = document.name, reader
        self._budget = Budget(2_000_000)
        self._by_name: dict[str, list[int]] = {}
        for node, package in enumerate(self._packages):
            self._by_name.setdefault(package["name"], []).append(node)
        self._members = [node for name in self._manifest.get("members", ()) for node in self._by_name.get(name, ())]
        top = [node for node, package in enumerate(self._packages) if _folder(package["source"]) in (".", "")]
        self._is_named = member is not None
        named = [node for node in self._by_name.get(member or "", ()) if _folder(self._packages[node]["source"])]
        if member and not named:
            raise BadInputError(f"it does not have the project {member}; run `uv lock` again")
        self._roots = named or top or self._members
        top = named or top
        origins = document.origins_of_tables("package", len(self._packages))
        self._entries = [
            _entry(package, origin, is_project=node in top or "virtual" in package["source"])
            for node, (package, origin) in enumerate(zip(self._packages, origins, strict=True))
        ]

    def offers(self) -> Choice:
        extras, groups = [], [*self._manifest.get("dependency-groups", ())]
        for package in (self._packages[root] for root in self._roots):
            metadata = package.get("metadata", {})
            extras += [*package.get("optional-dependencies", ()), *metadata.get("provides-extras", ())]
            groups += [*package.get("dev-dependencies", ()), *metadata.get("requires-dev", ())]
        return Choice(names(extras), names(groups))

    def entries(self) -> tuple[LockEntry, ...]:
        """Return each with the groups that lead to it on any machine; "main" is the project's own dependencies and
        extras.
        """
        offers, nothing = self.offers(), frozenset[str]()
        reached = {"main": self._reach(Choice(offers.extras), None, nothing)}
        for group in sorted(offers.groups):
            reached[group] = self._reach(Choice(groups=frozenset([group])), None, nothing, base=False)
        return tuple(
            msgspec.structs.replace(entry, groups=tuple(group for group in reached if (node, "") in reached[group]))
            for node, entry in enumerate(self._entries)
        )

    def select(self, choice: Choice, environment: Environment) -> list[LockEntry]:
        # Edges that depend on conflicting extras and groups test for them under encoded names.
        active = {
            _encoded(kind, self._packages[root]["name"], label)
            for root in self._roots
            for kind, labels in (("project", [""]), ("extra", choice.extras), ("group", choice.groups))
            for label in labels
        }
        while True:
            reached = self._reach(choice, environment, frozenset(active))
            found = {
                _encoded("extra" if extra else "project", self._packages[n]["name"], extra) for n, extra in reached
            }
            if not self._conflicts or found <= active:
                break
            active |= found
        for rivals in self._conflicts:
            kinds = ((next((key for key in ("extra", "group") if key in rival), "project"), rival) for rival in rivals)
            both = [
                f"the {kind} {item.get(kind, item['package'])}"
                for kind, item in kinds
                if _encoded(kind, item["package"], item.get(kind, "")) in active
            ]
            if len(both) > 1:
                raise BadInputError(f"{' and '.join(both)} are declared to conflict; choose one")
        nodes = {node for node, _ in reached}
        entries = {node: self._entries[node] for node in sorted(nodes)}
        if not self._is_named:
            asked = {edge["name"] for node in nodes for edge in self._packages[node].get("dependencies", ())}
            for node in self._roots:  # a project that one of its own dependencies needs cannot be left out
                if node in entries and entries[node].name in asked and "virtual" not in self._packages[node]["source"]:
                    entries[node] = msgspec.structs.replace(entries[node], is_project=False)
            self._tell_what_is_left(entries)
        return [*entries.values()]

    def _tell_what_is_left(self, nodes: dict[int, LockEntry]) -> None:
        if left := [self._packages[node]["name"] for node in self._members if node not in nodes]:
            self._reader.warn(
                self._name, f"the project does not need these members of its workspace: {', '.join(left)}"
            )
        for node in nodes:
            source = self._packages[node]["source"]
            if nodes[node].is_project and "virtual" not in source:
                self._reader.warn(
                    self._name, f"{self._entries[node].name} itself is not included; pass its folder to include it"
                )

    def _reach(
        self, choice: Choice, environment: Environment | None, active: frozenset[str], *, base: bool = True
    ) -> set[tuple[int, str]]:
        """Yield each node reached, with "" and with each extra that is asked of it.

        No environment: follow every edge.
        """

        def followed(edges: list[Table]) -> Iterator[tuple[int, str]]:
            for edge in edges:
                if environment is None or holds(edge.get("marker"), environment, Choice(active)):
                    extras = ("", *edge.get("extra", ()), *edge.get("extras", ()))
                    yield from ((node, extra) for node in self._ends(edge, environment) for extra in extras)

        todo = [(root, extra) for root in self._roots for extra in ("", *choice.extras)] if base else []
        todo += followed(self._manifest.get("requirements", []) if base else [])  # a script's
        for group in choice.groups:
            todo += followed(self._manifest.get("dependency-groups", {}).get(group, []))
            for root in self._roots:
                todo += followed(self._packages[root].get("dev-dependencies", {}).get(group, []))
        reached = set()
        while todo:
            node, extra = step = todo.pop()
            if step not in reached:
                reached.add(step)
                package = self._packages[node]
                optional = package.get("optional-dependencies", {})
                todo += followed(optional.get(extra, []) if extra else package.get("dependencies", []))
        return reached

    def _ends(self, edge: Table, environment: Environment | None) -> list[int]:
        nodes = self._by_name.get(edge["name"], [])
        self._budget.spend(1 + len(nodes))
        for key in edge.keys() & {"version", "source"}:
            nodes = [node for node in nodes if edge[key] == self._packages[node].get(key)]
        if environment is None:
            return nodes
        if not nodes:
            raise BadInputError(f"it is missing {edge['name']}, which it lists as a dependency; run `uv lock` again")
        return nodes if len(nodes) == 1 else [node for node in nodes if holds(self._entries[node].marker, environment)]


def _encoded(kind: str, package: str, label: str) -> str:
    return f"{kind}-{len(package)}-{package}" + (f"-{label}" if label else "")


def _folder(source: Table) -> str | None:
    return next((source[key] for key in ("editable", "virtual", "directory") if key in source), None)


def _entry(package: Table, origin: str, *, is_project: bool) -> LockEntry:
    source, version = package["source"], package.get("version")
    files = [*package.get("wheels", ()), *([package["sdist"]] if "sdist" in package else [])]
    index, git, query, commit = source.get("registry"), source.get("git"), {}, None
    direct = _folder(source) or source.get("path")
    if git:
        address, _, commit = git.partition("#")
        address, _, rest = address.partition("?")
        query = dict(parse_qsl(rest))
        direct = git_url(address, commit, query.get("subdirectory"))
    elif "url" in source:
        direct = with_subdirectory(source["url"], source.get("subdirectory"))
    places = [] if direct else [file.get("url") or posixpath.join(index or "", file.get("path", "")) for file in files]
    edges = [package.get("dependencies", ()), *package.get("optional-dependencies", {}).values()]
    edges += package.get("dev-dependencies", {}).values()
    urls = [*(file.get("url") for file in files), source.get("url"), git, index if "://" in (index or "") else None]
    return LockEntry(
        name=canonicalize_name(package["name"]),
        version=version,
        specifier=f"=={version}" if version else "",
        hashes=digests(file.get("hash") for file in files),
        marker=either(package.get("resolution-markers", ())),
        urls=tuple(dict.fromkeys(filter(None, urls))),
        filenames=tuple(Place(place).filename for place in places or ([direct] if direct and files else [])),
        git_ref=query.get("rev") or query.get("tag") or query.get("branch"),
        git_commit=commit or None,
        dependencies=tuple(dict.fromkeys(canonicalize_name(edge["name"]) for edge_list in edges for edge in edge_list)),
        origin=origin,
        index=index,
        files=tuple(places),
        direct=direct,
        is_project=is_project,
        names_its_index=True,
    )
