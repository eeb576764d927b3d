"""An answer whose body has not been read yet."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import BinaryIO

import msgspec
from zlib_ng import zlib_ng  # twice as fast as zlib, and pages are large

from wheelhouse.errors import FetchError, NotFoundError
from wheelhouse.network.throttle import Throttle

PROXY_LOGIN = "Put the proxy's user and password in its URL."

_MAX_GZIP_MEMBERS = 100
_LOG_IN = "Put your credentials in the index's URL, in ~/.netrc or in a keyring."


class TransientError(Exception):
    """A failure that another try may cure."""

    def __init__(self, reason: str, *, pause: float | None = None, status: int = 0) -> None:
        super().__init__(reason)
        self.pause, self.status = pause, status
        self.progressed = False
        self.refused_by: Throttle | None = None  # set where the server or proxy may have had too many requests


class PausedGuessError(TransientError):
    """A guess gave its connection to a request that is needed. This is no failure."""


class Form(msgspec.Struct, frozen=True):
    """The body of an upload. Each file has its name, and is read from its start at every try."""

    fields: Mapping[str, list[str]]
    files: Mapping[str, tuple[str, BinaryIO]]


class Stream:
    """The bytes of a body as they arrive, so that nothing received is lost when the link drops."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, b""

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._next, b"")

    def read(self, size: int) -> bytes:
        found = b""
        while len(found) < size and (chunk := self._next()):
            found += chunk
        self._rest = found[size:]
        return found[:size]

    def _next(self) -> bytes:
        rest, self._rest = self._rest, b""
        return rest or next(self._chunks, b"")


class Response(msgspec.Struct, frozen=True):
    url: str  # after redirects, and then without its query, which may be a signature
    status: int
    reason: str
    headers: Mapping[str, str]
    stream: Stream
    asked: str  # the URL before redirects
    logged_in: bool
    throttle: Throttle

    @property
    def is_gzipped(self) -> bool:
        return "gzip" in self.headers.get("Content-Encoding", "").lower()

    @property
    def length(self) -> int | None:
        given = self.headers.get("Content-Length", "")
        return int(given) if re.fullmatch(r"\d{1,18}", given) and "Transfer-Encoding" not in self.headers else None

    @property
    def span(self) -> tuple[int, int | None] | None:
        """For a part of a file: where it starts, and the size of the whole."""
        given = re.fullmatch(r"bytes (\d{1,18})-\d+/(?:(\d{1,18})|\*)", self.headers.get("Content-Range", "").strip())
        return (int(given[1]), int(given[2]) if given[2] else None) if given and self.status == 206 else None

    def body(self, limit: int) -> bytes:
        """Return the whole body, unzipped."""
        held = bytearray()
        self.read_into(held, limit)
        return self.unzipped(held, limit)

    def read_into(self, held: bytearray, limit: int) -> None:
        self._check(self.length or 0, limit)
        for chunk in self.stream:
            held += chunk
            self._check(len(held), limit)

    def unzipped(self, held: bytearray, limit: int) -> bytes:
        if not self.is_gzipped:
            return bytes(held)
        parts, rest, size = [], bytes(held), 0
        while rest:  # not the gzip module, which takes 8 kB at a time
            inflater = zlib_ng.decompressobj(zlib_ng.MAX_WBITS | 16)
            with contextlib.suppress(zlib_ng.error):  # type: ignore[arg-type]  # its stub is wrong
                parts.append(inflater.decompress(rest, limit - size + 1))
                self._check(size := size + len(parts[-1]), limit)
            if not inflater.eof or len(parts) > _MAX_GZIP_MEMBERS:
                held.clear()
                raise TransientError("the compressed response is damaged")
            rest = inflater.unused_data.lstrip(b"\0")
        return b"".join(parts)

    def refusal(self, hint: str = "") -> FetchError:
        hints = [PROXY_LOGIN if self.status == 407 else "", hint]
        if self.status in (401, 403):
            hints[0] = (
                "The server rejected your credentials. Check the user name and password or token."
                if self.logged_in
                else _LOG_IN
            )
        where = self.asked if self.url == self.asked else f"{self.asked}, which redirects to {self.url},"
        kind = NotFoundError if self.status in (404, 410) else FetchError
        return kind(f"{where} answered {self.status} {self.reason[:80]}".rstrip(), hint=" ".join(filter(None, hints)))

    def _check(self, size: int, limit: int) -> None:
        if size > limit:
            raise FetchError(f"{self.asked} is over the limit of {limit >> 20} MiB")
