"""Which NumPy a compiled module was built for, as its strings show.

A module finds NumPy's C functions in `_ARRAY_API`. One that was built for NumPy 2 looks for that in `numpy._core`
first. One that was built for NumPy 1 knows only `numpy.core`, and NumPy 2 does not let it load.
"""

import re

# The messages of NumPy's own header. pybind11 and Rust's bindings lack them, and import with either NumPy.
_C_API = re.compile(rb"_ARRAY_API (?:not found|is )")
_NOT_LOADED = b"core.multiarray failed to import"
_OVERLAP = 64  # a string may lie across two chunks


class NumpyWatch:
    """Reads a file's chunks as they pass."""

    def __init__(self) -> None:
        self._tail = b""
        self._uses_c_api = self._knows_numpy_2 = False

    def read(self, chunk: bytes) -> None:
        for text in (self._tail + chunk[:_OVERLAP], chunk):
            if b"_ARRAY_API " in text:  # faster than the pattern
                self._uses_c_api |= bool(_C_API.search(text))
            if b"multiarray" in text:
                self._uses_c_api |= _NOT_LOADED in text
                self._knows_numpy_2 |= b"numpy._core" in text
        self._tail = chunk[-_OVERLAP:]

    def built_for(self) -> int | None:
        """Return NumPy's major version, or None for a file that does not use its C functions."""
        if not self._uses_c_api:
            return None
        return 2 if self._knows_numpy_2 else 1
