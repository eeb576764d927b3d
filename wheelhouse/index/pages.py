"""Fetches project pages and folder listings."""

import json
import os
import re
import time
from pathlib import Path

from wheelhouse.errors import FetchError
from wheelhouse.index.cache import Cache
from wheelhouse.index.http import Client, Response
from wheelhouse.index.simple_api import ACCEPT, parse_page
from wheelhouse.index.urls import local_path
from wheelhouse.model import DistFile, Shelf

MAX_PAGE_BYTES = 128 * 2**20


class Pages:
    def __init__(self, client: Client, cache: Cache) -> None:
        self._client, self._cache = client, cache

    def project(self, index: str, name: str) -> Shelf | None:
        """None only where the index says that it has no such project; trouble is an error."""
        url = f"{index}{name}/"
        root = local_path(index)
        if root is None:
            return self._remote(url, index)
        if not root.is_dir():
            raise FetchError(f"the index {index} does not exist")
        return _local(root / name, index, prefer_page=True)

    def links(self, url: str) -> Shelf:
        """What --find-links offers: a folder, or a page of links."""
        path = local_path(url)
        shelf = self._remote(url, None) if path is None else _local(path, None, prefer_page=False)
        if shelf is None:
            raise FetchError(f"--find-links {path or url} does not exist")
        return shelf

    def _remote(self, url: str, index: str | None) -> Shelf | None:
        head, _, body = (self._cache.read("pages", url) or b"{}\n").partition(b"\n")
        entry: dict[str, str] = json.loads(head)
        if float(entry.get("expires", 0)) > time.time():
            return parse_page(body, entry["type"], entry["url"], index)
        headers = {"Accept": ACCEPT, "Accept-Encoding": "gzip"}
        if entry.get("etag"):
            headers["If-None-Match"] = entry["etag"]

        def attempt() -> bytes | None:
            with self._client.get(url, headers) as response:
                if response.status in (404, 410):
                    return None
                entry["expires"] = str(time.time() + _lifetime(response))
                if response.status == 304 and "url" in entry:
                    return body
                if response.status != 200:
                    raise response.refusal()
                found = response.headers
                entry.update(url=response.url, type=found.get("Content-Type", ""), etag=found.get("ETag", ""))
                return response.body(MAX_PAGE_BYTES)

        fresh = self._client.retrying(url, attempt)
        if fresh is None:
            return None
        shelf = parse_page(fresh, entry["type"], entry["url"], index)
        self._cache.write("pages", url, json.dumps(entry).encode() + b"\n" + fresh)
        return shelf


def _lifetime(response: Response) -> int:
    control = response.headers.get("Cache-Control", "")
    age = re.search(r"\bmax-age=(\d{1,9})", control)
    return int(age[1]) if age and "no-cache" not in control and "no-store" not in control else 0


def _local(path: Path, index: str | None, *, prefer_page: bool) -> Shelf | None:
    page = path / "index.html" if prefer_page else path
    if page.is_file():
        return parse_page(page.read_bytes(), "text/html", page.as_uri(), index)
    if not path.is_dir():
        return None
    names = sorted(entry.name for entry in os.scandir(path) if entry.is_file())
    return Shelf(names, lambda position: DistFile(names[position], (path / names[position]).as_uri(), index=index))
