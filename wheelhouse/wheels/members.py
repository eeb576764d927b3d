"""Unpacks one member of a wheel in bounded memory, whatever sizes the wheel claims."""

import bz2
import lzma
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from zlib_ng import zlib_ng  # over twice as fast as zlib, and every byte of every wheel passes here

Reader = Callable[[int, int], bytes]  # (offset, size); short at the end of the member

_INFLATE_ERROR: Any = zlib_ng.error  # its stub calls it an instance
DAMAGE: tuple[type[Exception], ...] = (
    zipfile.BadZipFile,
    _INFLATE_ERROR,
    zlib.error,
    lzma.LZMAError,
    struct.error,
    EOFError,
    UnicodeDecodeError,
    NotImplementedError,
)
USUAL_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
RARE_METHODS = {zipfile.ZIP_BZIP2: "bz2", zipfile.ZIP_LZMA: "lzma"}  # each with the module that unpacks it
ENCRYPTED = 0x41
_SIZES_FOLLOW, _UTF8_NAME, _SEE_ZIP64 = 0x8, 0x800, 2**32 - 1
_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")  # signature, flags, method, checksum, two sizes, two lengths
_PACKED_STEP, _STEP, _LZMA_MEMORY = 2**18, 2**20, 2**27
_CHECKPOINTS = 48  # each holds an inflater, and up to a step of its input


class Seekable(Protocol):
    def seek(self, offset: int, /) -> object: ...
    def read(self, size: int, /) -> bytes: ...


class Member:
    def __init__(self, source: Seekable, entry: zipfile.ZipInfo) -> None:
        self._source, self.entry = source, entry
        local, self._start = _name_and_start(source, entry.header_offset)
        if local != entry.orig_filename:
            raise zipfile.BadZipFile(f"{entry.filename} does not match the zip directory")
        self._end = self._start + entry.compress_size
        self._checkpoints: list[tuple[int, int, Any]] = []  # unpacked and packed offset, and the inflater there
        self._window = 0, b""

    def chunks(self) -> Iterator[bytes]:
        """Yield the whole content. Raises BadZipFile unless it has its stated size and checksum."""
        size = checksum = 0
        for chunk in self._unpacked():
            size += len(chunk)
            if size > self.entry.file_size:
                break
            checksum = zlib_ng.crc32(chunk, checksum)
            yield chunk
        if (size, checksum) != (self.entry.file_size, self.entry.CRC):
            raise zipfile.BadZipFile(f"{self.entry.filename} has a wrong checksum")

    def content(self) -> bytes:
        entry = self.entry
        if entry.compress_type == zipfile.ZIP_DEFLATED and max(entry.file_size, entry.compress_size) <= _STEP:
            # Nearly all members are small, and cost less to unpack than `chunks` costs to run.
            self._source.seek(self._start)
            packed = self._source.read(entry.compress_size)
            content = zlib_ng.decompressobj(-zlib_ng.MAX_WBITS).decompress(packed, entry.file_size + 1)
            if len(content) == entry.file_size and zlib_ng.crc32(content) == entry.CRC:
                return content
        return b"".join(self.chunks())

    def check(self, on_chunk: Callable[[bytes], object] = len) -> bytes:
        """Verify the member's checksum, and return its beginning. `on_chunk` receives all of the content."""
        if self.entry.file_size <= _STEP:
            self._window = 0, self.content()
            on_chunk(self._window[1])
            return self._window[1]
        beginning = b""
        for chunk in self.chunks():
            beginning = beginning or chunk
            on_chunk(chunk)
        return beginning

    def read(self, offset: int, size: int) -> bytes:
        """Read any part of the member, after `check` has verified it."""
        size = min(size, self.entry.file_size - offset)
        if offset < 0 or size <= 0:
            return b""
        if self.entry.compress_type == zipfile.ZIP_STORED:
            self._source.seek(self._start + offset)
            return self._source.read(size)
        at, held = self._window
        if not at <= offset <= at + len(held) - size:
            at, held = self._window = self._window_on(offset, size)
        return held[offset - at : offset - at + size]

    def _window_on(self, offset: int, size: int) -> tuple[int, bytes]:
        # zipfile starts again from the top at each backward seek, and an ELF file is read from its end backwards.
        if earlier := [checkpoint for checkpoint in self._checkpoints if checkpoint[0] <= offset]:
            at, packed_at, inflater = earlier[-1]
            chunks = self._inflated(at, packed_at, inflater.copy())
        else:
            at, chunks = 0, self._unpacked()
        held = b""
        for chunk in chunks:
            at, held = (at + len(held), chunk) if at + len(held) <= offset else (at, held + chunk)
            if at + len(held) >= offset + size:
                break
        return at, held

    def _unpacked(self) -> Iterator[bytes]:
        method = self.entry.compress_type
        if method == zipfile.ZIP_DEFLATED:
            return self._inflated(0, self._start, zlib_ng.decompressobj(-zlib_ng.MAX_WBITS))
        if method == zipfile.ZIP_STORED:
            return self._packed(self._start)
        if method == zipfile.ZIP_BZIP2:
            return self._decompressed(bz2.BZ2Decompressor(), self._start)
        # A zip's LZMA header is four bytes, then the properties of the .lzma format without its size.
        decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE, _LZMA_MEMORY)
        self._source.seek(self._start + 4)
        decompressor.decompress(self._source.read(5) + b"\xff" * 8)
        return self._decompressed(decompressor, self._start + 9)

    def _packed(self, start: int) -> Iterator[bytes]:
        for offset in range(start, self._end, _PACKED_STEP):
            self._source.seek(offset)
            if not (packed := self._source.read(min(_PACKED_STEP, self._end - offset))):
                return
            yield packed

    def _inflated(self, at: int, packed_at: int, inflater: Any) -> Iterator[bytes]:
        spacing = max(_STEP, self.entry.file_size // _CHECKPOINTS)
        for packed in self._packed(packed_at):
            packed_at += len(packed)
            while not inflater.eof and (chunk := inflater.decompress(packed, _STEP)):
                at, packed = at + len(chunk), inflater.unconsumed_tail
                if at >= (self._checkpoints[-1][0] if self._checkpoints else 0) + spacing and packed_at < self._end:
                    self._checkpoints.append((at, packed_at - len(packed), inflater.copy()))
                yield chunk

    def _decompressed(self, decompressor: bz2.BZ2Decompressor | lzma.LZMADecompressor, start: int) -> Iterator[bytes]:
        for packed in self._packed(start):
            while not decompressor.eof and (packed or not decompressor.needs_input):
                try:
                    chunk, packed = decompressor.decompress(packed, _STEP), b""
                except OSError as error:  # which is how bz2 says it
                    raise zipfile.BadZipFile(f"{self.entry.filename}: {error}") from None
                yield chunk


def local_entries(source: Seekable) -> Iterator[zipfile.ZipInfo]:
    """Yield the members of a zip that has no directory yet, as far as each states its size before its content."""
    offset = 0
    while True:
        source.seek(offset)
        signature, flags, method, checksum, packed, size, *_ = _LOCAL_HEADER.unpack(source.read(_LOCAL_HEADER.size))
        is_usual = method in USUAL_METHODS and not flags & (_SIZES_FOLLOW | ENCRYPTED)
        if signature != b"PK\x03\x04" or not is_usual or _SEE_ZIP64 in (packed, size):
            return
        name, start = _name_and_start(source, offset)
        entry = zipfile.ZipInfo(name)
        entry.header_offset, entry.compress_type, entry.CRC = offset, method, checksum
        entry.compress_size, entry.file_size = packed, size
        yield entry
        offset = start + packed


def _name_and_start(source: Seekable, offset: int) -> tuple[str, int]:
    """Return the member's name, and where its content starts."""
    source.seek(offset)
    signature, flags, *_, name_length, extra_length = _LOCAL_HEADER.unpack(source.read(_LOCAL_HEADER.size))
    if signature != b"PK\x03\x04":
        raise zipfile.BadZipFile("a member does not match the zip directory")
    name = source.read(name_length)
    start = offset + _LOCAL_HEADER.size + name_length + extra_length
    return name.decode("utf-8" if flags & _UTF8_NAME or name.isascii() else "cp437"), start
