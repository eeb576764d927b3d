"""A wheel on a server, read through range requests as far as zipfile asks."""

import io
import re

from wheelhouse.index.http import Client
from wheelhouse.metadata import MAX_METADATA_BYTES

_TAIL = 64 * 1024  # holds the directory and the metadata of most wheels
_MAX_READ = 4 * MAX_METADATA_BYTES


class NoRangesError(Exception):
    """The server does not do ranges, or does them wrongly."""


class RemoteWheel(io.BytesIO):
    def __init__(self, client: Client, url: str, size: int | None) -> None:
        self._client, self._url, self._position = client, url, 0
        self._pieces: list[tuple[int, bytes]] = []
        # Some CDNs refuse "the last n bytes", so that form is used only where the size is unknown.
        self.size = self._fetch(f"{max(size - _TAIL, 0)}-{size - 1}" if size else f"-{_TAIL}")

    def whole(self) -> bytes | None:
        """The file, if it was small enough to come in one piece."""
        return next((piece for _, piece in self._pieces if len(piece) == self.size), None)

    def seek(self, offset: int, whence: int = 0, /) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def tell(self) -> int:
        return self._position

    def read(self, size: int | None = -1, /) -> bytes:
        start = self._position
        end = self.size if size is None or size < 0 else min(start + size, self.size)
        if start >= end:
            return b""
        if self._held(start, end) is None:
            self._fetch(f"{start}-{min(max(end, start + _TAIL), self.size) - 1}")
        found = self._held(start, end)
        if found is None:
            raise NoRangesError
        self._position = end
        return found

    def _held(self, start: int, end: int) -> bytes | None:
        pieces = ((offset, piece) for offset, piece in self._pieces if offset <= start and end <= offset + len(piece))
        return next((piece[start - offset : end - offset] for offset, piece in pieces), None)

    def _fetch(self, span: str) -> int:
        """Keep that span, and return the size of the whole file."""

        def attempt() -> int:
            with self._client.get(self._url, {"Range": f"bytes={span}"}) as response:
                if response.status in (401, 404, 410):
                    raise response.refusal()
                given = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", response.headers.get("Content-Range", ""))
                if response.status != 206 or not given:
                    raise NoRangesError
                self._pieces.append((int(given[1]), response.body(_MAX_READ)))
                return int(given[3])

        return self._client.retrying(self._url, attempt)
