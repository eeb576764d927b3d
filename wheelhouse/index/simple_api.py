"""Project pages in JSON (PEP 691) and HTML (PEP 503). Whatever they say is untrusted."""

import html
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urljoin

import msgspec

from wheelhouse.errors import FetchError
from wheelhouse.index.urls import filename_in, split_credentials
from wheelhouse.model import DistFile, Shelf

ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.1, text/html;q=0.01"

_SAFE_FILENAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+!-]{0,240}")
_DIGEST_LENGTHS = {"md5": 32, "sha1": 40, "sha224": 56, "sha256": 64, "sha384": 96, "sha512": 128}
# A tag ends at the first ">" outside quotes; some indexes leave the one in requires-python unescaped.
_TAG = re.compile(r"""<!--.*?(?:-->|\Z)|<(a|base)\s((?:[^<>"']|"[^"]{0,8192}"|'[^']{0,8192}')*+)>""", re.I | re.S)
_ATTRIBUTE = re.compile(r"""([^\s=/]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?""")
_HREF = re.compile(r"""(?:^|\s)href\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*))""", re.I)


class _Named(msgspec.Struct, gc=False):
    filename: str


class _File(msgspec.Struct, rename="kebab"):
    filename: str
    url: str
    hashes: dict[str, str | None] | None = None
    requires_python: str | None = None
    size: int | None = None
    upload_time: str | None = None
    yanked: bool | str | None = None
    core_metadata: bool | dict[str, str | None] | None = None
    dist_info_metadata: bool | dict[str, str | None] | None = None


class _Page(msgspec.Struct):
    files: list[msgspec.Raw]
    meta: dict[str, Any] = msgspec.field(default_factory=dict)


_decode_page = msgspec.json.Decoder(_Page).decode
_decode_name = msgspec.json.Decoder(_Named).decode
_decode_file = msgspec.json.Decoder(_File).decode


def parse_page(body: bytes, content_type: str, url: str, index: str | None) -> Shelf:
    """`url` is where the page was finally found; its links are relative to that."""
    if content_type.partition(";")[0].strip().lower().endswith("json"):
        return _json_page(body, url, index)
    return _html_page(body.decode("utf-8", "replace"), url, index)


def _json_page(body: bytes, url: str, index: str | None) -> Shelf:
    # numpy lists thousands of files: only their names are decoded until the solver looks at a release.
    try:
        page = _decode_page(body)
        names = [_safe(_decode_name(raw).filename) for raw in page.files]
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise FetchError(f"{url} is not a valid project page: {error}") from None
    api_version = str(page.meta.get("api-version", "1.0"))
    if api_version.partition(".")[0] != "1":
        raise FetchError(f"{url} speaks version {api_version} of the simple API; wheelhouse knows version 1")

    def describe(position: int) -> DistFile:
        try:
            entry = _decode_file(page.files[position])
        except (msgspec.DecodeError, UnicodeError) as error:
            raise FetchError(f"{url} lists {names[position]} wrongly: {error}") from None
        metadata = entry.dist_info_metadata if entry.core_metadata is None else entry.core_metadata
        return DistFile(
            filename=entry.filename,
            url=_absolute(url, entry.url),
            hashes=_digests(entry.hashes or {}),
            size=entry.size,
            requires_python=entry.requires_python or "",
            uploaded=entry.upload_time,
            yanked=entry.yanked if isinstance(entry.yanked, str) else "" if entry.yanked else None,
            metadata_hashes=_digests(metadata) if isinstance(metadata, dict) else {} if metadata else None,
            index=index,
        )

    return Shelf(names, describe)


def _html_page(text: str, url: str, index: str | None) -> Shelf:
    base, anchors = url, []
    for tag, attributes in _TAG.findall(text):
        if tag and (found := _HREF.search(attributes)):
            href = html.unescape("".join(found.groups(""))).strip()
            if len(tag) == 1:
                anchors.append((href, attributes))
            elif base is url:
                base = _absolute(url, href)
    names = [_safe(filename_in(href)) for href, _ in anchors]

    def describe(position: int) -> DistFile:
        href, attributes = anchors[position]
        values = {name.lower(): html.unescape("".join(value)) for name, *value in _ATTRIBUTE.findall(attributes)}
        metadata = values.get("data-core-metadata", values.get("data-dist-info-metadata", "false"))
        return DistFile(
            filename=names[position],
            url=_absolute(base, href),
            hashes=digests_in(href.partition("#")[2]),
            requires_python=values.get("data-requires-python", ""),
            uploaded=values.get("data-upload-time"),
            yanked=values.get("data-yanked"),
            metadata_hashes=None if metadata == "false" else digests_in(metadata),
            index=index,
        )

    return Shelf(names, describe)


def _safe(filename: str) -> str:
    """The name, or nothing if it could escape a folder."""
    return filename if _SAFE_FILENAME.fullmatch(filename) else ""


def _absolute(base: str, link: str) -> str:
    try:
        url = split_credentials(urljoin(base, link.partition("#")[0]))[0]
    except ValueError:
        url = ""
    allowed = ("http:", "https:", "file:") if base.startswith("file:") else ("http:", "https:")
    if not url.lower().startswith(allowed):
        raise FetchError(f"{base} has a link that wheelhouse will not follow: {link[:200]}")
    return url


def digests_in(fragment: str) -> dict[str, str]:
    """The hashes in "sha256=...", as a URL's fragment has them."""
    return _digests({name: value for name, _, value in (pair.partition("=") for pair in fragment.split("&"))})


def _digests(hashes: Mapping[str, str | None]) -> dict[str, str]:
    return {
        name.lower(): value.lower()
        for name, value in hashes.items()
        if value and len(value) == _DIGEST_LENGTHS.get(name.lower()) and re.fullmatch(r"[0-9a-fA-F]+", value)
    }
