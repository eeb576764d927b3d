"""A wheel on a server, read through range requests as far as zipfile asks."""

import io

from wheelhouse.network.client import Client
from wheelhouse.network.response import TransientError
from wheelhouse.wheels.metadata import MAX_METADATA_BYTES

_TAIL = 64 * 1024  # holds the directory and the metadata of most wheels
_MAX_READ = 4 * MAX_METADATA_BYTES


class NoRangesError(Exception):
    """The server does not do ranges, or does them wrongly."""


class RemoteWheel(io.BytesIO):
    def __init__(self, client: Client, url: str, size: int | None) -> None:
        self._client, self._url, self._position = client, url, 0
        self._pieces: list[tuple[int, bytes]] = []
        # Some CDNs refuse "the last n bytes", so that form is used only where the size is unknown.
        self.size = self._fetch(max(size - _TAIL, 0), size) if size else self._fetch(None, _TAIL)

    def whole(self) -> bytes | None:
        """Return the file, if it was small enough to come in one piece."""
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
            self._fetch(start, min(max(end, start + _TAIL), self.size))
        found = self._held(start, end)
        if found is None:
            raise NoRangesError
        self._position = end
        return found

    def _held(self, start: int, end: int) -> bytes | None:
        pieces = ((offset, piece) for offset, piece in self._pieces if offset <= start and end <= offset + len(piece))
        return next((piece[start - offset : end - offset] for offset, piece in pieces), None)

    def _fetch(self, start: int | None, end: int) -> int:
        """Keep that span or, with no start, the last `end` bytes. Returns the size of the whole file."""
        wanted, piece = end - (start or 0), bytearray()
        if wanted + sum(len(held) for _, held in self._pieces) > _MAX_READ:
            raise NoRangesError

        def attempt() -> int:
            if start is None:
                piece.clear()
            held = len(piece)
            span = f"-{end}" if start is None else f"{start + held}-{end - 1}"
            try:
                with self._client.get(self._url, {"Range": f"bytes={span}"}) as response:
                    if response.status in (401, 404, 410):
                        raise response.refusal()
                    first, size = response.span or (0, None)
                    if size is None or (start is not None and first != start + held):
                        raise NoRangesError
                    for chunk in response.stream:
                        piece.extend(chunk)
                        if len(piece) > wanted:
                            raise NoRangesError
            except TransientError as error:
                error.progressed = start is not None and len(piece) > held
                raise
            self._pieces.append((first - held, bytes(piece)))
            return size

        return self._client.retrying(self._url, attempt)
