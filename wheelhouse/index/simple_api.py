"""Project pages in JSON (PEP 691) and HTML (PEP 503). Whatever they say is untrusted."""

import functools
import html
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import urljoin

import msgspec
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from wheelhouse.errors import FetchError
from wheelhouse.host.text import decode
from wheelhouse.model.records import DistFile, FileList, release_stem
from wheelhouse.model.url import Url, filename_in, origin_of
from wheelhouse.network.sign_in import looks_like_sign_in

ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.1, text/html;q=0.01"

_SAFE_FILENAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+!-]{0,240}")
_DIGEST_LENGTHS = {"md5": 32, "sha1": 40, "sha224": 56, "sha256": 64, "sha384": 96, "sha512": 128}
# A tag ends at the first ">" outside quotes; some indexes leave the one in requires-python unescaped.
_TAG = re.compile(
    r"""<!--.*?(?:-->|\Z)|<(a|base|meta)\s((?:[^<>"']++|"[^"]{0,8192}+"|'[^']{0,8192}+'){0,64}+)>""", re.I | re.S
)
_ATTRIBUTE = re.compile(r"""([^\s=/]+)(?:\s*+=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?""")
_HREF = re.compile(r"""(?:^|\s)href\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*))""", re.I)
_MARKUP = re.compile(rb"<[^<>]*+>")
_LISTING_TITLE = re.compile(
    rb"<(?:title|h1)[^<>]*+>[^<>]{0,200}?(?:links for|index of|directory listing|simple index)"
    rb"|<meta[^<>]{1,200}?(?:pypi:repository|api)-version",
    re.I,
)
_DEMANDS = re.compile(rb"type\s*+=\W{0,3}password|http-equiv\s*+=\W{0,3}refresh", re.I)
_PICTURE = re.compile(rb"<(?:img|svg|button)\b", re.I)
_OLD_WILDCARD = re.compile(r"([<>]=?\s*\d[\d.]{0,20}?)\.\*")  # ">=3.6.*" is not valid, but its meaning is plain
_VERSION_START = re.compile(r"-(?=v?\d)")


class Page(FileList, frozen=True, kw_only=True):
    status: tuple[str, str] | None = None  # a marker other than "active", and its reason (PEP 792)

    @property
    def has_files(self) -> bool:
        return any(map(release_stem, self.filenames))

    def lists(self, project: str) -> bool:
        """Return whether any file is this project's, be it only an egg."""
        return any(project in _projects_in(filename) for filename in self.filenames)


class SharedPage:
    """A folder or page of many projects' files, sorted by project once."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._positions: dict[str, list[int]] = {}
        for position, filename in enumerate(page.filenames):
            for project in _projects_in(release_stem(filename)):
                self._positions.setdefault(project, []).append(position)

    @property
    def is_empty(self) -> bool:
        return not self._positions

    def part(self, project: str) -> Page:
        page, positions = self._page, self._positions.get(project, [])
        return Page([page.filenames[position] for position in positions], lambda nth: page.describe(positions[nth]))


def _projects_in(filename: str) -> Iterator[str]:
    """Return those that it may belong to: in an old sdist's name, any hyphen may be where the version begins."""
    return (canonicalize_name(filename[: cut.start()]) for cut in _VERSION_START.finditer(filename))


class _Links(msgspec.Struct, frozen=True):
    base: str
    admit: Callable[[str], str]

    @property
    def page(self) -> str:
        return self.admit(self.base)

    def absolute(self, link: str) -> str:
        try:
            url = urljoin(self.base, link.partition("#")[0])
            scheme, host, _ = origin_of(url)
            if (scheme in ("http", "https") and host) or (scheme == "file" and self.base.startswith("file:")):
                return url
        except ValueError:
            pass
        raise FetchError(f"{self.page} has an unsafe or unsupported link to {filename_in(link)[:200]}")

    def follow(self, link: str) -> str:
        return self.admit(self.absolute(link))


class _Named(msgspec.Struct, gc=False):
    filename: str


class _File(msgspec.Struct, rename="kebab"):
    filename: str
    url: str
    hashes: dict[str, str | None] | None = None
    requires_python: Any = None
    size: int | None = None
    upload_time: str | None = None
    yanked: bool | str | None = None
    core_metadata: bool | dict[str, str | None] | None = None
    dist_info_metadata: bool | dict[str, str | None] | None = None


class _Names(msgspec.Struct):
    files: list[_Named]


class _Page(msgspec.Struct, rename="kebab"):
    files: list[msgspec.Raw]
    meta: dict[str, Any] | None = None
    project_status: Any = None


_decode_page = msgspec.json.Decoder(_Page).decode
_decode_names = msgspec.json.Decoder(_Names).decode
_decode_file = msgspec.json.Decoder(_File).decode


def parse_page(
    body: bytes,
    content_type: str,
    url: str,
    index: str | None,
    admit: Callable[[str], str] = lambda link: Url(link).plain,
) -> Page:
    """Parse a project page.

    `url` is where the page was finally found; its links are relative to that. `admit` makes one fit to record.
    """
    if _is_json(content_type):
        return _json_page(body.removeprefix(b"\xef\xbb\xbf"), _Links(url, admit), index)
    return _html_page(decode(body), _Links(url, admit), index)


def is_empty_listing(body: bytes, content_type: str, project: str) -> bool:
    """Return whether a page with no files is an index's way of saying that the project has none."""
    if _is_json(content_type):  # it has been parsed as a project page
        return True
    if _LISTING_TITLE.search(body):  # some indexes put a script or a button on every page
        return not _DEMANDS.search(body)
    words = {canonicalize_name(decode(word)) for word in _MARKUP.sub(b" ", body[: 2**16]).split()}
    return words <= {project} and not looks_like_sign_in(body) and not _PICTURE.search(body)


def _is_json(content_type: str) -> bool:
    return content_type.partition(";")[0].strip().lower().endswith("json")


def _json_page(body: bytes, links: _Links, index: str | None) -> Page:
    # numpy lists thousands of files: only their names are decoded until the solver looks at a release.
    try:
        page = _decode_page(body)
        names = [safe_filename(named.filename) for named in _decode_names(body).files]
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise FetchError(f"{links.page} is not a valid project page: {error}") from None
    meta = page.meta or {}
    _check_version(str(meta.get("api-version", "1.0")), links)
    marker = page.project_status if isinstance(page.project_status, dict) else {}
    status = _status(marker.get("status") or marker.get("state"), marker.get("reason"))
    status = status or _status(meta.get("project-status"), meta.get("project-status-reason"))

    def describe(position: int) -> DistFile:
        try:
            entry = _decode_file(page.files[position])
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise FetchError(f"{links.page} lists {names[position]} wrongly: {error}") from None
        metadata = entry.dist_info_metadata if entry.core_metadata is None else entry.core_metadata
        return DistFile(
            filename=entry.filename,
            url=links.follow(entry.url),
            hashes=_digests(entry.hashes or {}),
            size=entry.size if entry.size and 0 < entry.size < 2**53 else None,
            requires_python=_readable_python(entry.requires_python),
            uploaded=entry.upload_time,
            yanked="" if entry.yanked is True else _one_line(entry.yanked) if entry.yanked else None,
            metadata_hashes=_digests(metadata) if isinstance(metadata, dict) else {} if metadata else None,
            index=index,
        )

    return Page(names, describe, status=status)


def _html_page(text: str, links: _Links, index: str | None) -> Page:
    base, anchors, meta = None, [], {}
    for tag, attributes in _TAG.findall(text):
        if tag.lower() == "meta":
            values = _attributes(attributes)
            meta[values.get("name", "")] = values.get("content", "")
        elif tag and (found := _HREF.search(attributes)):
            href = _unescape("".join(found.groups(""))).strip()
            if len(tag) == 1:
                anchors.append((href, attributes))
            elif base is None:
                base = links.absolute(href)
    _check_version(meta.get("pypi:repository-version") or "1.0", links)
    links = _Links(base or links.base, links.admit)
    names = [safe_filename(filename_in(href)) for href, _ in anchors]

    def describe(position: int) -> DistFile:
        href, attributes = anchors[position]
        values = _attributes(attributes)
        metadata = values.get("data-core-metadata", values.get("data-dist-info-metadata", "false"))
        return DistFile(
            filename=names[position],
            url=links.follow(href),
            hashes=digests_in(href.partition("#")[2]),
            requires_python=_readable_python(values.get("data-requires-python")),
            uploaded=values.get("data-upload-time"),
            yanked=_one_line(values["data-yanked"]) if "data-yanked" in values else None,
            metadata_hashes=None if metadata == "false" else digests_in(metadata),
            index=index,
        )

    return Page(
        names, describe, status=_status(meta.get("pypi:project-status"), meta.get("pypi:project-status-reason"))
    )


def _attributes(text: str) -> dict[str, str]:
    return {name.lower(): _unescape("".join(value)) for name, *value in _ATTRIBUTE.findall(text)}


def _unescape(text: str) -> str:
    try:
        return html.unescape(text)
    except ValueError:  # a character number with thousands of digits
        return text


def _check_version(version: str, links: _Links) -> None:
    if version.partition(".")[0] != "1":
        raise FetchError(f"{links.page} uses version {version[:20]} of the simple API; wheelhouse supports version 1")


def _status(status: object, reason: object) -> tuple[str, str] | None:
    if not isinstance(status, str) or status in ("", "active"):
        return None
    return _one_line(status[:40]), _one_line(reason) if isinstance(reason, str) else ""


def _readable_python(requires_python: object) -> str:
    """Drop a value that cannot be read, as pip does. The release's own metadata still decides."""
    text = _one_line(requires_python, 2000) if isinstance(requires_python, str) else ""
    return text if _is_specifier(text) else ""


@functools.lru_cache(maxsize=256)
def _is_specifier(text: str) -> bool:
    try:
        SpecifierSet(_OLD_WILDCARD.sub(r"\1", text))
    except InvalidSpecifier:
        return False
    return True


def _one_line(text: str, most: int = 200) -> str:
    """Reduce an index's text to one line, so that it cannot imitate our output."""
    return " ".join(text[:most].split())


def safe_filename(filename: str) -> str:
    """Return the name, or nothing if it could escape a folder."""
    return filename if _SAFE_FILENAME.fullmatch(filename) else ""


def digests_in(fragment: str) -> dict[str, str]:
    """Return the hashes in "sha256=...", as a URL's fragment has them."""
    return _digests({name: value for name, _, value in (pair.partition("=") for pair in fragment.split("&"))})


def _digests(hashes: Mapping[str, str | None]) -> dict[str, str]:
    return {
        name.lower(): value.lower()
        for name, value in hashes.items()
        if value and len(value) == _DIGEST_LENGTHS.get(name.lower()) and re.fullmatch(r"[0-9a-fA-F]+", value)
    }
