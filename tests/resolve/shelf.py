"""A repository in memory, for tests that resolve thousands of graphs."""

from packaging.requirements import Requirement

from wheelhouse.host.workers import settled
from wheelhouse.model.closure import Rules
from wheelhouse.model.records import DistFile, FileList, Line, Listing, Request
from wheelhouse.observer import Observer
from wheelhouse.resolve.catalog import Catalog, Preferences
from wheelhouse.resolve.solver import Solver
from wheelhouse.targets.names import parse_target
from wheelhouse.wheels.metadata import Metadata

TARGET = parse_target("cp3.11.7-manylinux_2_28_x86_64")


class Memory:
    """`graph` maps each project to its versions, and each version to its Requires-Dist lines."""

    def __init__(self, graph):
        self._listings, self._metadata = {}, {}
        for name, releases in graph.items():
            files = [DistFile(f"{name}-{version}-py3-none-any.whl", f"{name}/{version}") for version in releases]
            self._listings[name] = settled(
                Listing(name, [FileList([file.filename for file in files], files.__getitem__)])
            )
            for file, (version, lines) in zip(files, releases.items(), strict=True):
                self._metadata[file.url] = settled(Metadata(name, str(version), "", tuple(lines), frozenset("x")))

    def listing(self, name):
        return self._listings.get(name) or settled(Listing(name))

    def metadata(self, file):
        return self._metadata[file.url]


def catalog_of(graph, roots, constraints=()):
    def lines(texts):
        return tuple(Line(Requirement(text), "the test") for text in texts)

    return Catalog(Memory(graph), Rules(Request(lines(roots), constraints=lines(constraints)), TARGET), Preferences())


def solve(graph, roots, constraints=()):
    closure = Solver(catalog_of(graph, roots, constraints)).solve(Observer())
    return {package.name: package.version for package in closure.packages}
