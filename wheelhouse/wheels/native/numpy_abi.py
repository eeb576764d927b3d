"""Which NumPy a compiled module was built for, as its strings show.

A module finds NumPy's C functions in `_ARRAY_API`. One that was built for NumPy 2 looks for that in `numpy._core`
first. One that was built for NumPy 1 knows only `numpy.core`, and NumPy 2 does not let it load.
"""

import re

from msgspec import Struct

_WORDS = re.compile(rb"numpy\.(?:_core|core\.(?:_multiarray_umath|multiarray))")
_TABLE, _NOT_LOADED = b"_ARRAY_API", b"core.multiarray failed to import"
_OVERLAP = 64  # a string may lie across two chunks


class NumpyUse(Struct, frozen=True):
    knows_numpy_2: bool
    calls_import_array: bool  # as it is loaded; pybind11 waits for the first array


class NumpyWatch:
    """Reads a file's chunks as they pass."""

    def __init__(self) -> None:
        self._tail = b""
        self._found: set[bytes] = set()

    def read(self, chunk: bytes) -> None:
        for text in (self._tail + chunk[:_OVERLAP], chunk):
            if b"numpy." in text:
                self._found.update(_WORDS.findall(text))
                if _NOT_LOADED in text:
                    self._found.add(_NOT_LOADED)
            if _TABLE in text:
                self._found.add(_TABLE)
        self._tail = chunk[-_OVERLAP:]

    def result(self) -> NumpyUse | None:
        """Return None for a file that does not use NumPy's C functions."""
        if _TABLE not in self._found or len(self._found) == 1:
            return None
        return NumpyUse(b"numpy._core" in self._found, _NOT_LOADED in self._found)
