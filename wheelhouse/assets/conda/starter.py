"""The starter: the few files of a Python and of zstd that run the installer on a server that has neither.

It is the only repacked part of a conda environment. It has no OpenSSL, Tk or SQLite, so it seldom changes.
"""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from wheelhouse.assets.conda.package_files import package_entries
from wheelhouse.assets.python.archives import Entry
from wheelhouse.contents.assets import Part

# The packages that may give it files. Old channels have libraries in zlib and libgcc-ng.
SOURCES = ("python", "libpython", "zstd", "libzlib", "zlib", "bzip2", "libffi", "libgcc", "libgcc-ng")

_PROGRAM = re.compile(r"bin/python[\d.tm]*")
_LIBRARY = re.compile(r"lib/lib(z|bz2|zstd|ffi|gcc_s)\.[^/]*(?<!\.a)")
_LIBPYTHON = re.compile(r"lib/(libpython\d\.\d+\w*\.(?:so\.1\.0|dylib))")
_STANDARD_LIBRARY = re.compile(r"lib/python\d\.\d+t?/(.*)")
_UNUSED = re.compile(
    r"(asyncio|config-.*|curses|dbm|ensurepip|html|http|idlelib|lib2to3|lib-tk|pydoc_data|site-packages|sqlite3|test"
    r"|tkinter|turtledemo|unittest|venv|wsgiref|xml|xmlrpc|zoneinfo)/.*"
    r"|lib-dynload/(_asyncio|_ctypes_test|_curses|_dbm|_decimal|_elementtree|_gdbm|_hashlib|_interp|_lsprof|_lzma"
    r"|_sqlite3|_ssl|_test|_tkinter|_uuid|_xx|_zoneinfo|audioop|cmath|pyexpat|readline|xx).*"
)


def starter_entries(packages: Sequence[tuple[Part, Path]]) -> Iterator[Entry]:
    """Yield its files, from packages that begin with Python itself."""
    program = b""
    libpython: list[Entry] = []
    for part, path in packages:
        for entry, content in package_entries(part.file, path):
            if _PROGRAM.fullmatch(entry.name) and content:
                program = content.read()
                yield entry, io.BytesIO(program)
            elif _LIBPYTHON.fullmatch(entry.name) and content:
                libpython.append((entry, io.BytesIO(content.read())))
            elif entry.name.startswith("info/licenses/") and entry.isfile():
                entry.name = entry.name.replace("info/licenses", f"licenses/{part.name}", 1)
                yield entry, content
            elif _is_needed(entry.name):
                yield entry, content
    # conda-forge links its Python statically, and the library is as large again.
    for entry, content in libpython:
        if _links_to(program, entry.name.removeprefix("lib/")):
            yield entry, content


def _is_needed(name: str) -> bool:
    if inner := _STANDARD_LIBRARY.fullmatch(name):
        return not _UNUSED.fullmatch(inner[1])
    return bool(_PROGRAM.fullmatch(name) or _LIBRARY.fullmatch(name))


def _links_to(program: bytes, library: str) -> bool:
    """Look for the name near the start of the program, where ELF and Mach-O files list their libraries."""
    return library.encode() + b"\0" in program[: 2**17]
