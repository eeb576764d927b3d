"""Reads .conda and .tar.bz2 packages. Zstandard comes from the library that the starter brings."""

import contextlib
import ctypes
import os
import sys
import tarfile
import zipfile

from ..system.failure import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any, Iterator

_CHUNK = 2**20
_LARGEST_WINDOW = 100, 31  # ZSTD_d_windowLogMax, and its highest value


class _Buffer(ctypes.Structure):
    """ZSTD_inBuffer and ZSTD_outBuffer."""

    _fields_ = (("data", ctypes.c_void_p), ("size", ctypes.c_size_t), ("position", ctypes.c_size_t))


class _ZstdReader(object):
    def __init__(self, source):
        # type: (IO[bytes]) -> None
        self._source, self._zstd = source, zstd_library()
        self._stream = ctypes.c_void_p(self._zstd.ZSTD_createDStream())
        self._zstd.ZSTD_initDStream(self._stream)
        if hasattr(self._zstd, "ZSTD_DCtx_setParameter"):
            self._zstd.ZSTD_DCtx_setParameter(self._stream, *_LARGEST_WINDOW)
        self._packed, self._input = b"", _Buffer()
        self._room = ctypes.create_string_buffer(_CHUNK)

    def read(self, size):
        # type: (int) -> bytes
        """Return at most `size` bytes, and none only at the end."""
        output = _Buffer(ctypes.addressof(self._room), min(size, _CHUNK), 0)
        while True:
            if self._input.position == self._input.size:
                self._packed = self._source.read(_CHUNK)
                self._input = _Buffer(ctypes.cast(ctypes.c_char_p(self._packed), ctypes.c_void_p), len(self._packed), 0)
            status = self._zstd.ZSTD_decompressStream(self._stream, ctypes.byref(output), ctypes.byref(self._input))
            if self._zstd.ZSTD_isError(ctypes.c_size_t(status)):
                raise tarfile.ReadError("its compressed data is not valid")
            if output.position or not self._packed:
                return ctypes.string_at(self._room, output.position)

    def close(self):
        # type: () -> None
        self._zstd.ZSTD_freeDStream(self._stream)


def zstd_library():
    # type: () -> Any
    name = "libzstd.1.dylib" if sys.platform == "darwin" else "libzstd.so.1"
    own = os.path.join(sys.prefix, "lib", name)
    try:
        library = ctypes.CDLL(own if os.path.exists(own) else name)
    except OSError as error:
        raise Failure(
            "cannot load zstd to unpack the conda packages: %s" % error,
            hint="The bundle includes it. Run `sh install.sh` instead of install.py, with the same options.",
        )
    library.ZSTD_createDStream.restype = ctypes.c_void_p
    library.ZSTD_decompressStream.restype = ctypes.c_size_t
    return library


def tars_in(path):
    # type: (str) -> Iterator[tarfile.TarFile]
    """Yield the tar archives of a package. Each can be read once, from its start to its end."""
    if not path.endswith(".conda"):
        with tarfile.open(path, "r:*", encoding="utf-8") as archive:
            yield archive
        return
    with zipfile.ZipFile(path) as outer:
        for name in sorted(name for name in outer.namelist() if name.endswith(".tar.zst")):
            with contextlib.closing(_ZstdReader(outer.open(name))) as reader:
                stream = reader  # type: Any
                with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16, encoding="utf-8") as archive:
                    yield archive
