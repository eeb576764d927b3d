"""From the arguments of a repository rule to what it downloads."""

import base64
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from wheelhouse.assets.bazel.values import UNKNOWN, Unknown, is_plain
from wheelhouse.model.url import scheme_of

_DIGEST_BYTES = {"sha1": 20, "sha256": 32, "sha384": 48, "sha512": 64}


class UnreadableError(Exception):
    """Why a rule's download cannot be told without running Bazel, or would fail there too."""


@dataclass(frozen=True, slots=True)
class ArchiveRule:
    name: str
    origin: str  # "third_party/zlib.bzl:12"
    urls: tuple[str, ...]
    hashes: Mapping[str, str] = field(default_factory=dict)
    unread: str = ""  # what could not be worked out, though the archive can be fetched


@dataclass(frozen=True, slots=True)
class Checkout:
    name: str
    origin: str
    remote: str
    revision: str  # a commit, or a ref
    flag: str = "override_repository"
    submodules: bool = False
    strip_prefix: str = ""
    patches: tuple[bytes, ...] = ()
    patch_strip: int = 0
    added: Mapping[str, bytes] = field(default_factory=dict)  # BUILD and the like


def downloads_in(named: Mapping[Any, Any]) -> Iterator[tuple[Any, Any, Any]]:
    """Yield each download that the keywords name: its URLs, its sha256 and its integrity."""
    keys = [key for key in named if isinstance(key, str)]
    for prefix in dict.fromkeys(match[1] for key in keys if (match := re.fullmatch(r"(|\w*jar_)urls?", key))):
        urls = [url for key in ("url", "urls") for url in _listed(named.get(prefix + key))]
        if urls:
            yield urls, named.get(f"{prefix}sha256", named.get(UNKNOWN)), named.get(f"{prefix}integrity")
    for key in ("sha256_urls", "sha256_urls_extract"):  # filegroup_external; the same with _macos and _windows
        for table in (named[candidate] for candidate in keys if candidate in (key, f"{key}_macos", f"{key}_windows")):
            for sha256, mirrors in table.items() if isinstance(table, dict) else [(UNKNOWN, UNKNOWN)]:
                yield mirrors, sha256, None
    if isinstance(remote := named.get("remote_patches"), dict):
        yield from ((url, None, integrity) for url, integrity in remote.items())


def names_a_file(urls: Any, sha256: Any, integrity: Any) -> bool:
    """Return whether the rule's URL refers to a file.

    For a rule whose code is in another repository: its URL could as well be a server's, or a template.
    """
    known = [url for url in _listed(urls) if isinstance(url, str)]
    looks_so = any(re.search(r"\.(zip|jar|tgz|tar(\.\w+)?)\s*$", url) for url in known)
    return bool(sha256 or integrity or looks_so) and not any("{" in url for url in known)


def read_archive(name: str, origin: str, urls: Any, sha256: Any, integrity: Any) -> ArchiveRule:
    listed = _listed(urls)
    known = [url.strip() for url in listed if isinstance(url, str) and url.strip()]
    if not known:
        raise UnreadableError("its URL is only known when Bazel runs")
    if not any(map(is_fetchable, known)):
        raise UnreadableError("it has no http, https or file URL")
    if isinstance(sha256 or integrity, Unknown):
        return ArchiveRule(name, origin, tuple(known), unread="its hash is only known when Bazel runs")
    unread = (
        "" if isinstance(listed[0], str) else "its first URL, whose name Bazel looks for, is only known when it runs"
    )
    return ArchiveRule(name, origin, tuple(dict.fromkeys(known)), _hashes(sha256, integrity), unread)


def is_fetchable(url: str) -> bool:
    """Return whether Bazel can download this URL.

    Bazel itself takes no bare path and no object store.
    """
    return scheme_of(url) in ("http", "https", "file")


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value] if value else []


def _hashes(sha256: Any, integrity: Any) -> dict[str, str]:
    """Read the hashes of a download.

    Bazel fetches only what a target needs, so a malformed hash can lie in a workspace for years.
    """
    if sha256:
        if not (isinstance(sha256, str) and re.fullmatch(r"[0-9a-fA-F]{64}", sha256.strip())):
            raise UnreadableError(f"its sha256 is not 64 hex digits: {_shown(sha256)}")
        return {"sha256": sha256.strip().lower()}
    if not integrity:
        return {}
    match = re.fullmatch(r"(sha\d+)-([A-Za-z0-9+/]+)=*", _shown(integrity).strip())
    digest = base64.b64decode(match[2] + "==") if match and len(match[2]) % 4 != 1 else b""
    if not match or len(digest) != _DIGEST_BYTES.get(match[1]):
        raise UnreadableError(f"its integrity is not of the form sha256-BASE64: {_shown(integrity)}")
    return {match[1]: digest.hex()}


def _shown(value: Any) -> str:
    return str(value)[:200] if is_plain(value) else "?"
