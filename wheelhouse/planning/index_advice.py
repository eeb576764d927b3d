"""What the indexes have to do with an answer, or with the lack of one."""

from collections.abc import Iterator, Sequence

from packaging.version import Version

from wheelhouse.errors import ResolutionError, WheelhouseError
from wheelhouse.host.text import some_of
from wheelhouse.index import pytorch
from wheelhouse.index.repository import Repository
from wheelhouse.inputs import frozen
from wheelhouse.model.records import Closure, DistFile, Listing, Package
from wheelhouse.observer import Observer
from wheelhouse.planning.relisted import Relisted
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.resolve.solver import Solver


def index_warnings(repository: Repository, closure: Closure) -> Iterator[str]:
    yield from _marker_warnings(repository, closure)
    yield from _old_copies(repository, closure)


def _old_copies(repository: Repository, closure: Closure) -> Iterator[str]:
    """List the unpinned packages from PyTorch's index that are not PyTorch's own."""
    router = repository.router
    pinned = {
        name
        for package in closure.packages
        for name, text in (*package.requires.items(), *((package.name, text) for text in package.requested))
        if "==" in text
    }
    # Asking each index whether it is PyTorch's costs a request, so there has to be some sign of that.
    suspects = {
        index
        for package in closure.packages
        if (index := package.file.index) and (pytorch.is_built_by_flavour(package.name) or pytorch.is_likely(index))
    }
    for index in sorted(suspects):
        copies = [
            package
            for package in closure.packages
            if package.file.index == index and package.name not in pinned and not pytorch.is_its_own(package)
        ]
        if copies and router.is_pytorch(index):
            yield from _copy_warnings(repository, index, copies)


def _copy_warnings(repository: Repository, index: str, copies: Sequence[Package]) -> Iterator[str]:
    if all(other == index or pytorch.is_likely(other) for other in repository.router.indexes):
        yield (
            f"{some_of([f'{copy.name} {copy.version}' for copy in copies], 30)}: downloaded from {index}. PyTorch's "
            "indexes may have only old versions of these. To get them from the main index, pass PyTorch's index with "
            "--extra-index-url"
        )
        return
    for copy, pooled in [(copy, repository.pooled_listing(copy.name)) for copy in copies]:
        if pooled.exception() is None and copy.name not in pytorch.COMMON_PROJECTS:
            newest = next((version for version in pooled.result().versions if not version.is_prerelease), None)
            if (
                newest
                and newest not in repository.listing(copy.name).result().versions
                and newest > Version(copy.version)
            ):
                other = pooled.result().files(newest)[0].index
                yield (
                    f"{copy.name} {copy.version} comes from {index}, which may have an outdated copy: {other} has "
                    f"{newest}. If that is the same project, pass --index-for '{copy.name}={other}'"
                )


def _marker_warnings(repository: Repository, closure: Closure) -> Iterator[str]:
    marked = repository.marked()
    for package in closure.packages:
        if package.name in marked and package.file.index:
            yield _marker(package.name, *marked[package.name])


def advice_on_failure(repository: Repository, catalog: Catalog, error: ResolutionError) -> Iterator[str]:
    for name, (status, reason) in repository.marked().items():
        if status == "quarantined" and name in error.dead_ends:
            yield f"{_marker(name, status, reason)}."
    yield from frozen.advice(error.dead_ends)
    if repository.could_pool and (pins := _pins_that_cure(catalog, repository)):
        yield "Each package comes from the first index that has it, but the required version is on a later index."
        yield f"If you trust that index, pass {' '.join(pins)}, or search all indexes with --index-strategy merge."
    elif repository.may_be_stale:
        yield "If a release was published very recently, pass --refresh: the index pages came from the cache."


def _marker(name: str, status: str, reason: str) -> str:
    return f"{name} is marked as {status} by its index" + (f": {reason}" if reason else "")


def _pins_that_cure(catalog: Catalog, repository: Repository) -> list[str]:
    """Resolve again with all indexes merged, to find the --index-for options to suggest."""
    try:
        closure = Solver(Catalog(Relisted(repository, repository.pooled_listing), catalog.rules, catalog.policy)).solve(
            Observer()
        )
        return [
            f"--index-for '{package.name}={package.file.index}'"
            for package in closure.packages
            if package.file.index and not _lists(catalog.listing(package.name), package.file)
        ]
    except WheelhouseError:
        return []


def _lists(listing: Listing, file: DistFile) -> bool:
    return any(file.filename in listing.filenames(version) for version in listing.versions)
