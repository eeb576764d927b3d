"""The record of a file that a build made, with what was seen on the way."""

import posixpath
import re
import zipfile
from collections.abc import Collection
from pathlib import Path

import msgspec

from wheelhouse.cache.store import Cache
from wheelhouse.sources.backend import Backend, Site
from wheelhouse.sources.failures import missing_files
from wheelhouse.sources.traits import text_of
from wheelhouse.wheels.reader import open_wheel

_BUILD_SCRIPT = re.compile(r"setup\.py|build\.(?:py|sh)|Makefile")
_COMPILED = re.compile(r"\.(?:so|pyd|dll|dylib|exe)(?:\.\d[\d.]*)?$")


class Built(msgspec.Struct, frozen=True):
    filename: str
    sha256: str  # by which the cache has it
    has_binaries: bool = False
    tried_to_compile: bool = False
    lost_extensions: tuple[str, ...] = ()  # it failed to compile these, and went on
    missing: tuple[str, ...] = ()  # sentences on the headers and programs that it lacked
    uses_cxx: bool = False
    is_tuned: bool = False  # for the very CPU that compiled it
    went_online: bool = False
    made_binaries: bool = False  # as against carrying those of its source, or downloading some


def keep_wheel(path: Path, backend: Backend, site: Site, cache: Cache, sources: Collection[Path]) -> Built:
    """Cache a wheel that `backend` has just built from these files."""
    with open_wheel(path, path.name) as wheel:
        binaries = [entry.filename for entry in wheel.archive.infolist() if _is_compiled(wheel.archive, entry)]
    modules = {posixpath.basename(name).partition(".")[0] for name in binaries}
    begun = sorted(set(re.findall(r"(?m)^building '([\w./]+)' extension", backend.output)))
    is_new = not {posixpath.basename(name) for name in binaries} <= {file.name for file in sources}
    # A compiler that a script runs by itself leaves no line in the output.
    scripts = (text_of(file) for file in sources if is_new and not begun and _BUILD_SCRIPT.fullmatch(file.name))
    return Built(
        path.name,
        cache.add(path).sha256,
        has_binaries=bool(binaries),
        tried_to_compile=any(backend.copy.project.glob("build/temp.*")),  # a script on distutils prints nothing of it
        lost_extensions=tuple(name for name in begun if re.split(r"[./]", name)[-1] not in modules),
        missing=tuple(missing_files(backend.output, site.place)),
        uses_cxx=bool(re.search(r" -c \S+\.(?:cpp|cc|cxx) ", backend.output)),
        is_tuned=any(re.search(r"-m(?:arch|cpu)=native\b", text) for text in (backend.output, *scripts)),
        went_online=backend.went_online,
        made_binaries=is_new and not backend.went_online,
    )


def _is_compiled(wheel: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bool:
    if "." in posixpath.basename(entry.filename):
        return bool(_COMPILED.search(entry.filename))
    with wheel.open(entry) as program:
        return program.read(4) == b"\x7fELF"
