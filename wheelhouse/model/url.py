"""URLs, and the one place that knows which of their parts may be secret."""

import functools
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

Origin = tuple[str, str, int | None]
Login = tuple[str, str]

OBJECT_STORES = ("s3", "gs", "oss", "hf")  # their clients hold the credentials, and @ or ? may be part of a name
PLACEHOLDER = re.compile(r"\$\{(\w+)\}", re.ASCII)  # for a variable's value

# The second form is a password with a character that should have been percent-encoded.
_PARTS = re.compile(
    r"(?P<start>[^/:]+://)(?:(?P<login>[^/?#]*|[^/:@\[]*:(?!\d+[/?#]).*)@)?(?P<host>[^/?#]*)(?P<rest>.*)", re.DOTALL
)
_LOGIN_IN_TEXT = re.compile(
    r'(?<=://)(?!git@)(?:[^\s/"<>]{1,8192}|[^\s/:@\["<>]{1,200}:(?![\d$][^/]{0,40}/)[^\s"<>]{1,2000})@'
)
_BARE_LOGIN_IN_TEXT = re.compile(r"(?<![\w/:.%+-])[\w.%+-]{1,200}:(?!//)[^\s@]{1,2000}@(?=\w)")
_QUERY_IN_TEXT = re.compile(r"(://[^\s?]{1,2000}\?)[^\s#']+")


@dataclass(frozen=True, slots=True, repr=False)
class Url:
    """An address or a path as someone gave it. Printed, it has no login, query or fragment."""

    revealed: str  # only for the request itself

    def __str__(self) -> str:
        if self.scheme in OBJECT_STORES:
            return self.revealed
        if not self.scheme:  # a path, or a proxy written as user:password@host
            return re.sub(r"^[^/\\]{2,}:.*@", "", self.revealed)
        return re.split(r"[?#]", self.plain)[0]

    def __repr__(self) -> str:
        return f"Url({str(self)!r})"

    @property
    def scheme(self) -> str:
        return scheme_of(self.revealed)

    @property
    def host(self) -> str:
        """With its port, as written."""
        parts = _PARTS.fullmatch(self.revealed)
        return parts["host"] if parts else ""

    @property
    def origin(self) -> Origin:
        """Raises ValueError for a URL that is not valid."""
        return origin_of(self.revealed)

    @property
    def login(self) -> Login | None:
        parts = _PARTS.fullmatch(self.revealed)
        if not parts or parts["login"] is None:
            return None
        user, _, password = parts["login"].partition(":")
        return unquote(user), unquote(password)

    @property
    def plain(self) -> str:
        """Without its login: what a lock may record, once variables are masked."""
        parts = _PARTS.fullmatch(self.revealed)
        return parts["start"] + parts["host"] + parts["rest"] if parts else self.revealed


def without_logins(text: str) -> str:
    """Remove the credentials from URLs in running text, and keep the URLs usable."""
    return _LOGIN_IN_TEXT.sub("", text) if "@" in text else text


def redact(text: str) -> str:
    """Mask credentials and queries, for a message that quotes what someone wrote."""
    text = _BARE_LOGIN_IN_TEXT.sub("****@", _LOGIN_IN_TEXT.sub("****@", text))
    return _QUERY_IN_TEXT.sub(r"\1****", text)


def scheme_of(place: str) -> str:
    """Return the scheme of a URL, or nothing for a path, with or without a drive letter."""
    match = re.match(r"(?i)([a-z][a-z0-9+.-]+)://|(file):", place)
    return (match[1] or match[2]).lower() if match else ""


def is_remote(place: str) -> bool:
    return scheme_of(place) in ("http", "https")


def as_url(place: str) -> str:
    return place if scheme_of(place) else Path(os.path.expanduser(place)).absolute().as_uri()


def origin_of(url: str) -> Origin:
    path_start = url.find("/", url.find("//") + 2)
    return _origin_of(url[:path_start] if path_start > 0 else url)


@functools.lru_cache(maxsize=256)
def _origin_of(url: str) -> Origin:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or {"http": 80, "https": 443}.get(parts.scheme)


def local_path(url: str) -> Path | None:
    """Return the path that a file: URL names; None for any other URL."""
    if url[:5].lower() != "file:":
        return None
    from urllib.request import url2pathname

    parts = urlsplit(url)
    share = f"//{parts.netloc}" if parts.netloc not in ("", "localhost") else ""
    return Path(url2pathname(share + parts.path))


def filename_in(url: str) -> str:
    return unquote(url.partition("#")[0].partition("?")[0].rpartition("/")[2])


def is_loopback(host: str) -> bool:
    """Return whether a host is this machine. It may have a port, as in a URL."""
    return re.fullmatch(r"(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d*)?|::1", host.lower()) is not None
