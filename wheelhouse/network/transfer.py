"""Moves the bytes of one URL into a partial file, hashed as they arrive, and resumed where the link drops."""

import hashlib
import zlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import BinaryIO

from wheelhouse.errors import FetchError
from wheelhouse.model.records import DistFile
from wheelhouse.network.client import Client
from wheelhouse.network.freshness import Freshness, freshness_of
from wheelhouse.network.response import Response, TransientError

Echo = Callable[[int, bytes], None]  # is given each piece as it arrives, after its offset

_OVERLAP = 4096
_SLACK = 2**20  # how far a file may run past twice its listed size


class Digests:
    def __init__(self, algorithms: Collection[str], source: BinaryIO | None = None) -> None:
        """Start a transfer that continues from the content of `source`."""
        self._digests = {name: hashlib.new(name, usedforsecurity=False) for name in algorithms}
        if source:
            source.seek(0)
            while chunk := source.read(2**20):
                self.update(chunk)

    def update(self, chunk: bytes) -> None:
        for digest in self._digests.values():
            digest.update(chunk)

    def result(self) -> dict[str, str]:
        return {name: digest.hexdigest() for name, digest in self._digests.items()}


def algorithms_for(file: DistFile) -> set[str]:
    return {"sha256"} if file.sha256 else {"sha256", *(file.hashes.keys() & hashlib.algorithms_available)}


def is_far_too_large(file: DistFile, size: int) -> bool:
    return bool(file.size and size > 2 * file.size + _SLACK)


def gunzip(file: DistFile, source: Path, destination: Path) -> dict[str, str]:
    """Undo the Content-Encoding of a whole download. Returns the hashes of the result."""
    import gzip

    digests = Digests(algorithms_for(file))
    try:
        with gzip.open(source) as packed, destination.open("wb") as sink:
            while chunk := packed.read(2**20):
                sink.write(chunk)
                digests.update(chunk)
                if is_far_too_large(file, sink.tell()):
                    raise FetchError(f"{file.url} is much larger than its listed size of {file.size} bytes")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        hint = "Run the command again. To keep the bytes as they are sent, add their #sha256=... to the URL."
        raise FetchError(
            f"the server says that {file.url} is gzipped, but it cannot be unpacked: {error}", hint=hint
        ) from None
    return digests.result()


class Transfer:
    """Goes on from whatever `sink` holds. `freshness` describes the answer that those bytes came from."""

    def __init__(
        self,
        file: DistFile,
        client: Client,
        sink: BinaryIO,
        freshness: Freshness,
        *,
        on_answer: Callable[[Freshness], None],
        on_chunk: Echo,
    ) -> None:
        self._file, self._client, self._sink = file, client, sink
        self._on_answer, self._on_chunk = on_answer, on_chunk
        self.freshness = freshness
        self.digests = Digests(algorithms_for(file), sink)
        self._furthest = sink.tell()
        self._total: int | None = None
        self._heed_guard = True
        self.is_gzipped: bool | None = None  # by the server, for the way; None until it has answered

    def run(self, *, past_caches: bool) -> None:
        headers = {"Cache-Control": "no-cache"} if past_caches else {}
        self._client.retrying(self._file.url, lambda: self._attempt(dict(headers)))

    def _attempt(self, headers: dict[str, str]) -> None:
        held, guard = self._sink.tell(), self.freshness.range_guard if self._heed_guard else ""
        # With neither a hash nor If-Range to vouch for the join, the last bytes are asked for again and compared.
        start = held if guard or self._file.hashes else max(held - _OVERLAP, 0)
        if start:
            headers |= {"Range": f"bytes={start}-", **({"If-Range": guard} if guard else {})}
        try:
            with self._client.get(self._file.url, headers) as response:
                if response.status == 416 and response.headers.get("Content-Range") == f"bytes */{held}":
                    return  # an earlier run was killed after the last byte
                self._begin(response, start)
                self._receive(response)
        except TransientError as error:
            # Against the best so far: a server with no ranges would otherwise be tried for ever.
            error.progressed = self._sink.tell() > self._furthest
            self._furthest = max(self._furthest, self._sink.tell())
            raise

    def _begin(self, response: Response, start: int) -> None:
        if response.status == 200:
            # Servers behind one name may each have a tag of their own. A hash can judge the whole without it.
            self._heed_guard = self._heed_guard and not (start and self._file.hashes)
            self._empty()
            self._total = response.length
        elif response.status not in (206, 416):
            raise response.refusal()
        elif (span := response.span) and span[0] == start and self._total in (None, span[1]) and self._joins(response):
            self._total = span[1]
        else:
            self._empty()
            raise TransientError("the server sent the wrong byte range")
        self.freshness = freshness_of(response.headers, self.freshness if response.status == 206 else None)
        self.is_gzipped = response.is_gzipped
        # A later run could not tell that its bytes are gzipped, so it gets nothing that lets it resume.
        self._on_answer(Freshness() if self.is_gzipped else self.freshness)

    def _joins(self, response: Response) -> bool:
        if self.is_gzipped not in (None, response.is_gzipped):
            return False
        start, _ = response.span or (0, None)
        self._sink.seek(start)
        again = self._sink.read()
        return not again or response.stream.read(len(again)) == again

    def _receive(self, response: Response) -> None:
        listed = self._file.size
        for chunk in response.stream:
            self._sink.write(chunk)
            self.digests.update(chunk)
            self._on_chunk(self._sink.tell() - len(chunk), chunk)
            if is_far_too_large(self._file, self._sink.tell()):
                self._empty()
                raise FetchError(f"{self._file.url} is much larger than its listed size of {listed} bytes")
        expected = self._total if self.is_gzipped else self._total or listed
        if self._sink.tell() < (expected or 0):
            raise TransientError("the response ended early")

    def _empty(self) -> None:
        self._sink.seek(0)
        self._sink.truncate()
        self._total, self.digests = None, Digests(algorithms_for(self._file))
