"""Reads files from an rpm's payload, which is a compressed cpio archive."""

import bz2
import gzip
import lzma
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from wheelhouse.assets.rpm.header import read_header
from wheelhouse.host.hashing import measure
from wheelhouse.host.zstd import zstd

_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"(\xb5": zstd.open}
_HEADER_BYTES = 110


def payload_files(path: Path, is_wanted: Callable[[str], bool], limit: int) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the first `limit` bytes of each wanted file. Raises ValueError for another format."""
    with path.open("rb") as file:
        start = file.seek(read_header(measure(path), path).span[1])
        opener = _OPENERS.get(file.read(2), lzma.open)
        file.seek(start)
        with opener(file) as stream:
            while (header := stream.read(_HEADER_BYTES)).startswith((b"070701", b"070702")):
                mode, size, length = (int(header[at : at + 8], 16) for at in (14, 54, 94))
                name = stream.read(min(length, 2**16)).rstrip(b"\0").decode(errors="replace").removeprefix("./")
                if name == "TRAILER!!!":
                    return
                content = stream.seek(_padded(stream.tell()))
                if stat.S_ISREG(mode) and size and is_wanted(name):
                    yield name, stream.read(min(size, limit))
                stream.seek(_padded(content + size))
    raise ValueError("its payload is not a cpio archive")


def _padded(offset: int) -> int:
    return offset + -offset % 4
