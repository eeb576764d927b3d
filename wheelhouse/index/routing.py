"""Which indexes a project comes from: the protection against a namesake on a public one."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from fnmatch import fnmatchcase

from wheelhouse.errors import FetchError
from wheelhouse.index import pytorch
from wheelhouse.index.pages import ForbiddenError, Pages
from wheelhouse.index.simple_api import Page, SharedPage
from wheelhouse.job.network_options import UNKNOWN_INDEX, IndexOptions
from wheelhouse.model.url import Url


class Router:
    def __init__(
        self, options: IndexOptions, pages: Pages, links: Mapping[str, Future[SharedPage]], adopt: Callable[[Url], str]
    ) -> None:
        def rules(pairs: Sequence[tuple[str, Url]]) -> list[tuple[str, str]]:
            return (
                []
                if options.no_index
                else [(pattern, adopt(url) if url != UNKNOWN_INDEX else "") for pattern, url in pairs]
            )

        self._pages = pages
        self.indexes = list(dict.fromkeys(map(adopt, options.indexes)))
        self.supplemental = [] if options.no_index else [*map(adopt, options.supplemental_index_urls)]
        only, self._never = rules(options.index_for), rules(options.index_not_for)
        self._by_name = dict(only)
        self._patterns = [(pattern, index) for pattern, index in only if not set("*?[").isdisjoint(pattern)]
        self._missing_if_403 = set(map(adopt, options.missing_if_403))
        # A --find-links place that is named as an index too is a flat one, and takes its turn among the indexes.
        indexes = {index.rstrip("/") for index in (*self.indexes, *self.supplemental, *(url for _, url in only))}
        self._flat = {url.rstrip("/"): page for url, page in links.items() if url.rstrip("/") in indexes}
        self._links = [page for url, page in links.items() if url.rstrip("/") not in indexes]
        self._is_pytorch: dict[str, bool] = {}
        self._probing = threading.Lock()

    def _named_for(self, name: str) -> list[str]:
        """Return the indexes to which --index-for ties the project, if any."""
        if name in self._by_name:
            indexes = [self._by_name[name]]
        else:
            indexes = list(dict.fromkeys(index for pattern, index in self._patterns if fnmatchcase(name, pattern)))
        if "" in indexes:
            raise FetchError(
                f"the base bundle got {name} from a path or URL that could not be recorded, so no other index was "
                "searched",
                hint=f"Specify it again with --index-for '{name}=URL', or pass the package's file or folder.",
            )
        return indexes

    def pages(self, name: str, *, merge: bool) -> list[Page]:
        """Return the page of the first index that has the project or, when merging, of each one."""
        indexes = self._named_for(name) or self._allowed(name, self.indexes)
        found = self._found(name, indexes)
        if merge:
            return [page for _, page in found]
        index, page = next(found, ("", None))
        if page is None or pytorch.has_own_builds(page):
            return [page] if page else []
        if name in pytorch.COMMON_PROJECTS and index != indexes[-1] and self.is_pytorch(index):
            for other, newer in found:
                if other == indexes[-1] or not self.is_pytorch(other):
                    return [newer, page]
        is_contested = pytorch.is_its_triton(name) and index != indexes[-1] and not self.is_pytorch(index)
        if is_contested or pytorch.is_built_by_flavour(name):
            # As `-i PYTORCH --extra-index-url PUBLIC` is meant: the flavour that was named, not the default one.
            for _, builds in self._found(name, filter(self.is_pytorch, indexes[indexes.index(index) + 1 :])):
                if is_contested or pytorch.has_own_builds(builds):
                    return [builds]
        return [page]

    def supplemental_pages(self, name: str) -> Iterator[Page]:
        indexes = [] if self._named_for(name) else self._allowed(name, self.supplemental)
        return (page for _, page in self._found(name, indexes))

    def supplied(self, name: str) -> list[Page]:
        """Return what --find-links adds."""
        return [] if self._named_for(name) else [links.result().part(name) for links in self._links]

    def is_pytorch(self, index: str) -> bool:
        with self._probing:
            if index not in self._is_pytorch:
                try:
                    page = self._page(index, pytorch.PROJECT)
                except FetchError:  # then it gets the stricter treatment
                    page = None
                self._is_pytorch[index] = page is not None and pytorch.is_its_index(index, page)
            return self._is_pytorch[index]

    def _page(self, index: str, name: str) -> Page | None:
        flat = self._flat.get(index.rstrip("/"))
        if flat is None or flat.result().is_empty:  # some people give one simple index to both options
            return self._pages.project(index, name)
        part = flat.result().part(name)
        return part if part.filenames else None

    def _allowed(self, name: str, indexes: list[str]) -> list[str]:
        barred = {index for pattern, index in self._never if fnmatchcase(name, pattern)}
        return [index for index in indexes if index not in barred]

    def _found(self, name: str, indexes: Iterable[str]) -> Iterator[tuple[str, Page]]:
        """Search the indexes in order.

        Each index is asked only when its turn comes, so that a private name goes no further than it must.
        """
        for index in indexes:
            try:
                page = self._page(index, name)
            except ForbiddenError as error:
                # After a login, 403 may well mean that the project is there and this user may not have it.
                if index not in self._missing_if_403 and (error.logged_in or not self.is_pytorch(index)):
                    raise
                self._pages.keep_as_missing(index, name)
                page = None
            if page:
                yield index, page
