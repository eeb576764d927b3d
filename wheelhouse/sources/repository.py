"""A repository that also knows sources. It builds in the thread that asks, and never on a guess."""

import copy
from collections.abc import Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING, Self

from packaging.utils import canonicalize_name

from wheelhouse.errors import HashMismatchError, InputError
from wheelhouse.host.hashing import is_listed
from wheelhouse.host.workers import settled
from wheelhouse.index.repository import Repository
from wheelhouse.model.records import SDIST_SUFFIXES, DistFile, FileList, Listing, Source, sdist_release
from wheelhouse.model.url import is_remote
from wheelhouse.sources.context import BuildContext
from wheelhouse.wheels.metadata import Metadata

if TYPE_CHECKING:
    from wheelhouse.sources.project import SourceTree


class SourceRepository:
    def __init__(self, repository: Repository, context: BuildContext) -> None:
        self.repository, self._context = repository, context
        self._projects: dict[tuple[str, str], SourceTree] = {}
        self._opened: dict[str, tuple[SourceTree, DistFile]] = {}
        self._named: dict[str, DistFile] = {}
        self._hashes: Mapping[str, frozenset[str]] = {}
        self._pinned: Mapping[str, str] = {}

    def close(self) -> None:
        self._context.cleanup.close()

    def checking(self, hashes: Mapping[str, frozenset[str]], pinned: Mapping[str, str]) -> Self:
        """Return the same sources, of which none runs unless it has one of the user's hashes for its project.

        `pinned` has, by file name, the sha256 that an earlier run recorded.
        """
        view = copy.copy(self)
        view._hashes, view._pinned = hashes, pinned
        return view

    def listing(self, name: str, supplements: int = 0) -> Future[Listing]:
        return self.repository.listing(name, supplements, is_hashed=name in self._hashes)

    def listing_of(self, name: str, urls: tuple[str, ...]) -> Future[Listing]:
        sources = [self._named[url] for url in urls if url in self._named]
        if not sources:
            return self.repository.listing_of(name, urls)
        return settled(Listing(name, [FileList([file.filename for file in sources], sources.__getitem__)]))

    def metadata(self, file: DistFile) -> Future[Metadata]:
        return self.repository.metadata(file) if file.is_wheel else settled(self.project(file).metadata)

    def identify(self, source: Source | str) -> "SourceTree":
        """Open a source that was named by its URL, after which `listing_of` knows it."""
        from wheelhouse.sources.fetching import open_named

        source = Source(source, "") if isinstance(source, str) else source
        if source.url not in self._opened:
            self._opened[source.url] = open_named(source.url, self.repository, self._context)
        project, file = self._opened[source.url]
        self._check(project, file, source.name, source.hashes)
        if source.url not in self._named:
            name = f"{project.metadata.name.replace('-', '_')}-{project.metadata.version}"
            suffix = next((suffix for suffix in SDIST_SUFFIXES if file.filename.endswith(suffix)), ".tar.gz")
            self._named[source.url] = DistFile(name + suffix, file.url, file.hashes)
            self._projects[file.url, name + suffix] = project
        return project

    def project(self, file: DistFile) -> "SourceTree":
        from wheelhouse.sources.fetching import open_sdist

        key = (file.url, file.filename)  # one repository may hold several projects
        if key not in self._projects:
            self._projects[key] = open_sdist(file, "", self.repository, self._context)
        self._check(self._projects[key], file)
        self._check_pin(self._projects[key], file)
        return self._projects[key]

    def _check_pin(self, project: "SourceTree", file: DistFile) -> None:
        """Raise if an index's sdist has changed since it was pinned.

        An index never changes a file. One in the user's own folder, or at a branch's URL, may well change.
        """
        if file.index and is_remote(file.url) and (pinned := self._pinned.get(file.filename)):
            received = self.repository.fetch(file).result().sha256
            if received != pinned:
                hint = (
                    "An earlier run pinned it, and the file on the index now has a different hash. None of its code "
                    f"was run. If you expected this, accept it with -P {project.name}."
                )
                raise HashMismatchError(file.filename, f"sha256:{pinned}", f"sha256:{received}", hint)

    def _check(
        self, project: "SourceTree", file: DistFile, name: str | None = None, own: frozenset[str] = frozenset()
    ) -> None:
        """Check the hash under each name that the project has, since it may lie about its own."""
        names = {canonicalize_name(name or ""), project.name}
        if self._hashes and (release := sdist_release(file.filename)):
            names.add(canonicalize_name(release[0]))
        for listed in [*([own] if own else []), *(self._hashes[name] for name in names if name in self._hashes)]:
            if project.provenance.kind != "sdist":
                raise InputError(
                    f"{project.label} is given with --hash, but a folder or a repository has no file to check"
                )
            if not is_listed(fetched := self.repository.fetch(file).result(), listed):
                expected, hint = (
                    " or ".join(sorted(listed)[:3]),
                    "None of its code was run. The file may be damaged or tampered with. Find the cause before you "
                    "continue.",
                )
                raise HashMismatchError(file.filename, expected, f"sha256:{fetched.sha256}", hint)
