"""Random access to one member of a wheel, inflating no more of it than is asked for."""

import struct
import zipfile
import zlib
from collections.abc import Callable
from typing import IO

Reader = Callable[[int, int], bytes]  # (offset, size); short at the end of the member

_FIRST_STEP, _STEP = 2**12, 2**19
_CHECKPOINTS = 64
_LOCAL_HEADER = struct.Struct("<26xHH")


def reader(archive: zipfile.ZipFile, raw: IO[bytes], entry: zipfile.ZipInfo) -> Reader:
    """`raw` is the archive's file, opened once more."""
    if entry.compress_type == zipfile.ZIP_DEFLATED:
        return _Inflater(raw, entry).read

    def read(offset: int, size: int) -> bytes:
        with archive.open(entry) as member:
            member.seek(offset)
            return member.read(size)

    return read


class _Inflater:
    # zipfile starts again from the top at each backward seek, and an ELF file is read from its end backwards.
    def __init__(self, raw: IO[bytes], entry: zipfile.ZipInfo) -> None:
        raw.seek(entry.header_offset)
        start = raw.tell() + _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack(raw.read(_LOCAL_HEADER.size)))
        self._raw, self._spacing = raw, max(_STEP, entry.file_size // _CHECKPOINTS)
        self._checkpoints = [(0, start, zlib.decompressobj(-zlib.MAX_WBITS))]
        self._block_at, self._block = 0, b""
        self._source, self._state = start, self._checkpoints[0][2].copy()

    def read(self, offset: int, size: int) -> bytes:
        position, source, state = next(each for each in reversed(self._checkpoints) if each[0] <= offset)
        if offset < self._block_at or position > self._block_at + len(self._block):
            self._block_at, self._block, self._source, self._state = position, b"", source, state.copy()
        parts, end = [], offset + size
        while True:
            parts.append(self._block[max(offset - self._block_at, 0) : end - self._block_at])
            if self._block_at + len(self._block) >= end or not self._advance():
                return b"".join(parts)

    def _advance(self) -> bool:
        position = self._block_at + len(self._block)
        if position >= self._checkpoints[-1][0] + self._spacing:
            self._checkpoints.append((position, self._source, self._state.copy()))
        step = _STEP if position else _FIRST_STEP
        self._raw.seek(self._source)
        packed = self._raw.read(step // 4)
        if self._state.eof or not packed:
            return False
        self._block_at, self._block = position, self._state.decompress(packed, step)
        self._source += len(packed) - len(self._state.unconsumed_tail)
        return True
