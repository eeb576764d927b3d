"""Fetches project pages and folder listings."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.cache.store import Cache
from wheelhouse.errors import FetchError
from wheelhouse.index.simple_api import ACCEPT, Page, is_empty_listing, parse_page, safe_filename
from wheelhouse.model.records import DistFile, sdist_release
from wheelhouse.model.url import filename_in, local_path, origin_of
from wheelhouse.network import sign_in
from wheelhouse.network.body import ResumableBody
from wheelhouse.network.client import Client
from wheelhouse.network.freshness import Freshness, freshness_of
from wheelhouse.network.response import TransientError
from wheelhouse.observer import Observer

MAX_PAGE_BYTES = 128 * 2**20


class ForbiddenError(FetchError):
    """An index answered 403 for a project."""

    def __init__(self, refusal: FetchError, *, logged_in: bool) -> None:
        super().__init__(refusal.summary, refusal.problems, refusal.hint)
        self.logged_in = logged_in


class _Answer(msgspec.Struct):
    """A page as the cache has it."""

    url: str = ""  # after redirects; empty where there is no such page
    content_type: str = ""
    body: bytes = b""
    freshness: Freshness = Freshness()
    unmasked_sha256: bytes = b""  # set where secrets were taken out of the body
    refreshes: bool = False  # it came with a Refresh header, which sends a browser elsewhere


class Pages:
    def __init__(self, client: Client, cache: Cache, observer: Observer) -> None:
        self._client, self._cache, self._observer = client, cache, observer
        self.took_on_trust = False  # whether a page came from the cache without the server being asked

    def project(self, index: str, name: str) -> Page | None:
        """Fetch a project's page.

        None only where the index says that it has no such project; trouble is an error.
        """
        if root := local_path(index):
            if not root.is_dir():
                raise FetchError(f"the index {index} does not exist")
            page = self._local(root / name, index)
        else:
            page = self._remote_project(index, name)
        # Some indexes answer an unknown name with an empty page. A quarantined project has one too, and does count.
        return page if page and (page.has_files or page.status) else None

    def keep_as_missing(self, index: str, name: str) -> None:
        """Cache the project as missing, for --offline."""
        self._keep(self._project_url(index, name), _Answer())

    def links(self, url: str) -> Page:
        """Return what --find-links offers: a folder, a page of links, or one file."""
        path = local_path(url)
        if url.partition("?")[0].endswith((".whl", ".tar.gz")) and (path is None or path.is_file()):
            name = safe_filename(filename_in(url))
            return Page([name], lambda _: DistFile(name, url))

        def check(answer: _Answer, page: Page) -> None:
            if any(filename.endswith(".whl") or sdist_release(filename) for filename in page.filenames):
                return
            if answer.refreshes or not is_empty_listing(answer.body, answer.content_type, ""):
                if answer.refreshes or sign_in.looks_like_sign_in(answer.body):
                    raise FetchError(f"--find-links {url} returned a page that has no files", hint=sign_in.HINT)
                self._observer.warn(f"--find-links {url} is not a page of links to wheels or sdists")

        page = self._local(path, None) if path else self._remote(url, None, check)
        if page is None:
            raise FetchError(f"--find-links {path or url} does not exist")
        return page

    def _project_url(self, index: str, name: str) -> str:
        base, mark, query = self._client.mask.reveal(index).partition("?")
        return self._client.mask.given(f"{base}{name}/{mark}{query}")

    def _remote_project(self, index: str, name: str) -> Page | None:
        url = self._project_url(index, name)

        def check(answer: _Answer, page: Page) -> None:
            final = self._client.mask.reveal(answer.url)
            (_, host, port), (scheme, to_host, to_port) = origin_of(self._client.mask.reveal(index)), origin_of(final)
            if page.lists(name):
                if host != to_host or (port != to_port and (scheme, to_port) != ("https", 443)):
                    self._observer.warn(f"{index} redirects {name} to another host: it comes from {answer.url}")
            elif not page.status:
                last = final.partition("?")[0].removesuffix("index.html").rstrip("/").rpartition("/")[2]
                is_elsewhere = canonicalize_name(last) != name or answer.refreshes
                if is_elsewhere or not is_empty_listing(answer.body, answer.content_type, name):
                    raise FetchError(f"{url} returned something other than a project page", hint=sign_in.HINT)

        return self._remote(url, index, check)

    def _remote(self, url: str, index: str | None, check: Callable[[_Answer, Page], None]) -> Page | None:
        """Fetch a page from a server or the cache.

        An answer is kept only once it has proved to be a page.
        """
        mask, options = self._client.mask, self._client.options
        known = None if options.refresh else self._recall(url)
        answer = known if known and (options.offline or known.freshness.is_fresh) else self._ask(url, index, known)
        page = None
        if answer.url:
            page = parse_page(answer.body, answer.content_type, mask.reveal(answer.url), index, self._client.admit)
            check(answer, page)
        if answer is known:
            self.took_on_trust = True
        else:
            self._keep(url, answer)
        return page

    def _keep(self, url: str, answer: _Answer) -> None:
        if (hidden := self._client.mask.page(answer.body)) is not None:
            answer = msgspec.structs.replace(answer, body=hidden, unmasked_sha256=hashlib.sha256(answer.body).digest())
        self._cache.write_record("pages", self._client.mask.reveal(url), answer)

    def _recall(self, url: str) -> _Answer | None:
        known = self._cache.read_record("pages", self._client.mask.reveal(url), _Answer)
        if known is None or not known.unmasked_sha256:
            return known
        body = self._client.mask.restore_page(known.body)
        # Links that lack their credentials may not work, but --offline follows none.
        usable = self._client.options.offline or hashlib.sha256(body).digest() == known.unmasked_sha256
        return msgspec.structs.replace(known, body=body, unmasked_sha256=b"") if usable else None

    def _ask(self, url: str, index: str | None, known: _Answer | None) -> _Answer:
        headers = {"Accept": ACCEPT, "Accept-Encoding": "gzip", **(known.freshness.conditions if known else {})}
        if self._client.options.refresh:
            headers["Cache-Control"] = "no-cache"

        body = ResumableBody(MAX_PAGE_BYTES)

        def attempt() -> _Answer:
            try:
                with self._client.get(url, headers | body.resumption) as response:
                    if response.status in (404, 410):
                        if response.url != url and sign_in.is_sign_in_address(response.url, url):
                            raise response.refusal(sign_in.HINT)
                        return _Answer()
                    if response.status == 304 and known and known.freshness.conditions:
                        return msgspec.structs.replace(known, freshness=freshness_of(response.headers, known.freshness))
                    if response.status == 403 and index:
                        hint = (
                            "If this index returns 403 for packages that it does not have, pass --missing-if-403 "
                            f"'{index}'."
                        )
                        raise ForbiddenError(response.refusal(hint), logged_in=response.logged_in)
                    if response.status not in (200, 206, 416):
                        raise response.refusal()
                    content, freshness = body.read(response), freshness_of(response.headers)
                    refreshes = "Refresh" in response.headers
                    return _Answer(response.url, body.content_type, content, freshness, refreshes=refreshes)
            except TransientError as error:
                error.progressed = body.progressed()
                raise

        return self._client.retrying(url, attempt)

    def _local(self, path: Path, index: str | None) -> Page | None:
        page = path / "index.html" if index else path
        try:
            if page.is_file():
                if page.stat().st_size > MAX_PAGE_BYTES:
                    raise FetchError(f"{page} is over the limit of {MAX_PAGE_BYTES >> 20} MiB")
                return parse_page(page.read_bytes(), "text/html", page.as_uri(), index, self._client.admit)
            if not path.is_dir():
                return None
            names = sorted(entry.name for entry in os.scandir(path) if safe_filename(entry.name) and entry.is_file())
        except OSError as error:
            raise FetchError(f"cannot read {path}: {error.strerror}") from None
        return Page(names, lambda position: DistFile(names[position], (path / names[position]).as_uri(), index=index))
