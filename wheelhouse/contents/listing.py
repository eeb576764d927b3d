"""The packages of what names no target: another tool's lock, or a folder of wheels."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from packaging.version import Version

from wheelhouse.contents.forms import Contents, FolderContents, LockContents
from wheelhouse.errors import BadWheelError
from wheelhouse.host.text import counted
from wheelhouse.model.graph import discoverers, install_layers, path_to
from wheelhouse.model.records import Closure, DistFile, Package
from wheelhouse.model.specifiers import parse_version
from wheelhouse.model.url import Url, local_path
from wheelhouse.observer import Observer
from wheelhouse.wheels.metadata import Metadata, names_needed
from wheelhouse.wheels.reader import metadata_of


def listed_packages(contents: Contents, observer: Observer) -> tuple[Package, ...]:
    """List the packages in install order for all machines, so a project may appear at several versions."""
    return in_order(_packages(contents, observer))


def in_order(listed: Iterable[Package]) -> tuple[Package, ...]:
    """Return each with its layer. What nothing else needs counts as asked for, and so does one of a cycle like that."""
    packages = [*listed]
    names = {package.name for package in packages}
    graph: dict[str, set[str]] = {}
    for package in packages:
        graph.setdefault(package.name, set()).update(package.requires.keys() & names - {package.name})
    layers = {name: number for number, layer in enumerate(install_layers(graph)) for name in layer}
    roots = set(covering_roots(graph, {package.name for package in packages if package.requested}))
    linked = (
        replace(
            package,
            layer=layers[package.name],
            requires={
                name: package.requires[name] or name for name in sorted(graph[package.name] & package.requires.keys())
            },
            requested=package.requested or ((package.name,) if package.name in roots else ()),
        )
        for package in packages
    )
    return tuple(
        sorted(
            linked, key=lambda package: (package.layer, package.name, parse_version(package.version) or Version("0"))
        )
    )


def covering_roots(graph: Mapping[str, Iterable[str]], known: Iterable[str]) -> list[str]:
    """Return the known ones, and as few more as reach the rest."""
    roots = [*known]
    reached = set(discoverers(graph, roots))
    for name in (name for layer in reversed(install_layers(graph)) for name in layer if name not in reached):
        roots.append(name)
        reached.update(discoverers(graph, [name]))
    return roots


def described(contents: Contents, observer: Observer) -> list[tuple[Package, Metadata]]:
    """Return the loose files with their metadata. An sdist's is not known, and an unreadable wheel is left out."""
    found, unreadable = [], []
    for package in contents.loose:
        path = local_path(package.file.url) if package.file.is_wheel else None
        try:
            found.append(
                (package, metadata_of(path) if path else Metadata(package.name, package.version, "", (), frozenset()))
            )
        except BadWheelError as error:
            unreadable.append(error.summary)
    if unreadable:
        observer.warn("\n".join([f"{counted(len(unreadable), 'wheel')} of {contents.path} skipped:", *unreadable]))
    return found


def _packages(contents: Contents, observer: Observer) -> Iterator[Package]:
    for package, metadata in described(contents, observer):
        yield replace(package, requires=dict.fromkeys(names_needed(metadata), ""))
    if isinstance(contents, LockContents) and not isinstance(contents, FolderContents):
        for lock in (lock for lock, closure in contents.locks if closure is None):
            asked = {name for entry in lock.entries if entry.is_project for name in entry.dependencies}
            for entry in (entry for entry in lock.entries if not entry.is_project):
                filename = entry.filenames[0] if len(entry.filenames) == 1 else ""
                file = DistFile(filename, str(Url(entry.direct or "")), index=entry.index and str(Url(entry.index)))
                requested = (entry.name,) if entry.name in asked else ()
                needs = dict.fromkeys(entry.dependencies, "")
                yield Package(
                    entry.label, entry.version or entry.specifier, file, 0, requires=needs, requested=requested
                )


def with_relied(closure: Closure) -> tuple[Package, ...]:
    """List its packages and the installed ones that it relies on, as one graph. Those have no file."""
    relied = [one for one in (*closure.relies_on, *closure.supplied) if one.version]
    names = {one.name for one in relied} | {package.name for package in closure.packages}
    found = []
    for one in relied:
        requires = {name: text for name, text in one.requires.items() if name in names}
        requested = tuple(filter(None, [one.needed_by.get("")]))
        found.append(Package(one.name, one.version, DistFile("", ""), 0, (), requires, requested))
    for package in closure.packages:
        further = {one.name: one.needed_by[package.name] for one in relied if package.name in one.needed_by}
        found.append(dataclasses.replace(package, requires={**package.requires, **further}))
    return tuple(found)


def chains_to(wanted: str, listed: Sequence[Package]) -> tuple[tuple[Package, ...], ...]:
    """Return the shortest chain from one of the user's requirements, through each package that needs this project."""
    packages = {package.name: package for package in listed}
    # A folder may have several releases of a project: each link is that of the newest that has it.
    links = {(package.name, needed): package for package in listed for needed in package.requires}
    graph: dict[str, list[str]] = {}
    for asker, needed in (link for link in links if link[0] != wanted):
        graph.setdefault(asker, []).append(needed)
    before = discoverers(graph, (package.name for package in listed if package.requested))
    paths = [path_to(asker, before) for asker in before if wanted in graph.get(asker, ())]
    paths = [[], *paths] if packages[wanted].requested else paths
    return tuple((*(links[link] for link in itertools.pairwise((*steps, wanted))), packages[wanted]) for steps in paths)
