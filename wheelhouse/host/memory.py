"""Keeps a program with many threads small. Only for our own processes: a library must not change its caller's."""

import contextlib
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def return_freed_memory() -> None:
    """Stop glibc from keeping, for each thread, as much memory as its largest page took. That was a quarter of ours."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):  # no ctypes, or another C library
            import ctypes

            set_option = ctypes.CDLL(None).mallopt
            set_option(_M_ARENA_MAX, 1)
            set_option(_M_MMAP_THRESHOLD, 3 * 2**19)  # just above the pieces in which files are read
            set_option(_M_TRIM_THRESHOLD, 2**23)
