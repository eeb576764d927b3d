"""Fetches project pages and folder listings."""

import os
import re
from collections.abc import Collection
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.errors import FetchError
from wheelhouse.index.cache import Cache
from wheelhouse.index.freshness import Freshness, freshness_of
from wheelhouse.index.http import Client
from wheelhouse.index.simple_api import ACCEPT, Page, parse_page, safe_filename
from wheelhouse.index.urls import filename_in, local_path, origin_of
from wheelhouse.model import DistFile
from wheelhouse.observer import Observer

MAX_PAGE_BYTES = 128 * 2**20


class _Answer(msgspec.Struct):
    """A page as the cache has it."""

    url: str = ""  # after redirects; empty where there is no such page
    content_type: str = ""
    body: bytes = b""
    freshness: Freshness = Freshness()
    masked: bool = False


class Pages:
    def __init__(self, client: Client, cache: Cache, observer: Observer, missing_if_403: Collection[str]) -> None:
        self._client, self._cache, self._observer = client, cache, observer
        self._missing_if_403 = missing_if_403
        self.took_on_trust = False  # whether a page came from the cache without the server being asked

    def project(self, index: str, name: str) -> Page | None:
        """None only where the index says that it has no such project; trouble is an error."""
        if root := local_path(index):
            if not root.is_dir():
                raise FetchError(f"the index {index} does not exist")
            page = self._local(root / name, index)
        else:
            page = self._remote_project(index, name)
        # Some indexes answer an unknown name with an empty page. A quarantined project has one too, and does count.
        return page if page and (page.has_files or page.status) else None

    def links(self, url: str) -> Page:
        """What --find-links offers: a folder, a page of links, or one file."""
        path = local_path(url)
        if url.partition("?")[0].endswith((".whl", ".tar.gz")) and (path is None or path.is_file()):
            name = safe_filename(filename_in(url))
            return Page([name], lambda _: DistFile(name, url))
        if path is None:
            answer = self._answer(url, None)
            page = self._parsed(url, answer, None) if answer.url else None
        else:
            page = self._local(path, None)
        if page is None:
            raise FetchError(f"--find-links {path or url} does not exist")
        return page

    def _remote_project(self, index: str, name: str) -> Page | None:
        base, mark, query = self._client.mask.reveal(index).partition("?")
        url = self._client.mask.given(f"{base}{name}/{mark}{query}")
        answer = self._answer(url, index)
        if not answer.url:
            return None
        page, final = self._parsed(url, answer, index), self._client.mask.reveal(answer.url)
        if not page.has_files and not page.status:
            last = final.partition("?")[0].removesuffix("index.html").rstrip("/").rpartition("/")[2]
            if canonicalize_name(last) != name or re.search(rb"<form\b", answer.body, re.IGNORECASE):
                hint = "It may be a sign-in page: check the index's URL, the credentials and the proxy."
                raise FetchError(f"{url} answered with something other than a project page", hint=hint)
        (_, host, port), (scheme, other_host, other_port) = origin_of(base), origin_of(final)
        if page.has_files and (host != other_host or (port != other_port and (scheme, other_port) != ("https", 443))):
            self._observer.warn(f"{index} redirects {name} to another host: it comes from {answer.url}")
        return page

    def _parsed(self, url: str, answer: _Answer, index: str | None) -> Page:
        mask, body = self._client.mask, answer.body
        if answer.masked:
            body = mask.reveal(body.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")
        try:
            return parse_page(body, answer.content_type, mask.reveal(answer.url), index, self._client.admit)
        except FetchError:
            self._cache.write_record("pages", mask.reveal(url), _Answer(answer.url, "json"))  # never fresh, nor valid
            raise

    def _answer(self, url: str, index: str | None) -> _Answer:
        settings, key = self._client.settings, self._client.mask.reveal(url)
        known = None if settings.refresh else self._cache.read_record("pages", key, _Answer)
        if known and (settings.offline or known.freshness.is_fresh):
            self.took_on_trust = True
            return known
        headers = {"Accept": ACCEPT, "Accept-Encoding": "gzip", **(known.freshness.conditions if known else {})}
        if settings.refresh:
            headers["Cache-Control"] = "no-cache"

        def attempt() -> _Answer:
            with self._client.get(url, headers) as response:
                if response.status in (404, 410) or (response.status == 403 and index in self._missing_if_403):
                    return _Answer()
                if response.status == 304 and known and known.freshness.conditions:
                    return msgspec.structs.replace(known, freshness=freshness_of(response.headers, known.freshness))
                if response.status != 200:
                    may_lack = index and response.status == 403
                    hint = f"If this index answers 403 for names that it lacks, pass --missing-if-403 '{index}'."
                    raise response.refusal(hint if may_lack else "")
                kind = response.headers.get("Content-Type", "")
                return _Answer(response.url, kind, response.body(MAX_PAGE_BYTES), freshness_of(response.headers))

        answer = self._client.retrying(url, attempt)
        # Without its secrets a page's links may not work, so that copy serves only --offline.
        hidden = self._client.mask.page(answer.body)
        kept = answer if hidden is None else _Answer(answer.url, answer.content_type, hidden, masked=True)
        self._cache.write_record("pages", key, kept)
        return answer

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
