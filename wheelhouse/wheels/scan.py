"""One pass over a wheel's members, which checks their checksums and notes what they need of a machine."""

import contextlib
import posixpath
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct
from packaging.utils import canonicalize_name

from wheelhouse.wheels import imports
from wheelhouse.wheels.entry_points import script_modules
from wheelhouse.wheels.members import DAMAGE, Member, Seekable, local_entries
from wheelhouse.wheels.modules import MAY_BE_MISSING
from wheelhouse.wheels.native.linkage import ELF_MAGIC, Linkage
from wheelhouse.wheels.native.opened import may_open_libraries, opened_libraries
from wheelhouse.wheels.reader import destination, readable

_SHARED_OBJECT = re.compile(r"\.so(\.\d[\w.]*)?$")
_FOR_OTHER_SYSTEMS = (".dll", ".pyd", ".exe", ".dylib")
_MAX_SOURCE = 2**20
_MAX_PARSED = 2**19  # of all of a wheel's files together


class WheelScan(Struct, frozen=True):
    binaries: dict[str, Linkage]  # by member
    serves_other_systems: bool  # it has programs or libraries for Windows or macOS
    imports: dict[str, str]  # those of MAY_BE_MISSING that importing it needs, each with a file that imports it
    command_imports: dict[str, str]  # the same for its command
    opens: dict[str, bool]  # the libraries that it opens, each with whether importing it needs that


@dataclass(frozen=True, slots=True)
class _Source:
    statements: imports.Statements
    may_open_libraries: bool


Scanned = Mapping[tuple[object, ...], Linkage | _Source | None]


def scan_early(source: Seekable) -> Scanned:
    """Of a wheel that is still arriving, as much as can be read. `scan_wheel` does the rest, and tells of damage."""
    scanned: dict[tuple[object, ...], Linkage | _Source | None] = {}
    with contextlib.suppress(OSError, *DAMAGE):
        for entry in local_entries(source):
            member = Member(source, entry)
            scanned[_identity(entry)] = _source(member.content()) if _is_source(entry) else _linkage(member)
    return scanned


def scan_wheel(path: Path, filename: str, entries: Sequence[zipfile.ZipInfo], early: Scanned) -> WheelScan:
    """`entries` are those that `open_wheel` found. Raises BadWheelError where one is damaged."""
    binaries: dict[str, Linkage] = {}
    scripts: dict[str, str] = {}
    with readable(filename), path.open("rb", 2**16) as file:
        sources = _Sources(file)
        for entry in entries:
            found = early[key] if (key := _identity(entry)) in early else _linkage(Member(file, entry))
            if isinstance(found, Linkage):
                binaries[entry.filename] = found
            elif _is_source(entry):
                sources.add(entry, found)
            elif entry.filename.partition("/")[2] == "entry_points.txt" and entry.file_size <= _MAX_SOURCE:
                scripts |= script_modules(Member(file, entry).content())
        project = canonicalize_name(filename.partition("-")[0])
        graph = imports.ImportGraph(sources.entries, lambda path: sources.read(path).statements)
        modules, libraries = _needs_at_import(graph.run_by(imports.main_modules(project, sources.entries)), sources)
        commands = [
            module for name, module in scripts.items() if len(scripts) == 1 or canonicalize_name(name) == project
        ]
        for_commands = _needs_at_import(graph.run_by(commands), sources)[0]
    serves_others = any(entry.filename.endswith(_FOR_OTHER_SYSTEMS) for entry in entries)
    return WheelScan(binaries, serves_others, modules, for_commands, libraries)


class _Sources:
    """A wheel's Python files, by the place where they land. Few run at import, so each is read when it is reached."""

    def __init__(self, file: Seekable) -> None:
        self._file = file
        self.entries: dict[str, zipfile.ZipInfo] = {}
        self._read: dict[str, _Source | None] = {}

    def add(self, entry: zipfile.ZipInfo, known: _Source | None) -> None:
        path = destination(entry.filename)
        self.entries[path], self._read[path] = entry, known

    def content(self, path: str) -> bytes:
        return Member(self._file, self.entries[path]).content()

    def read(self, path: str) -> _Source:
        self._read[path] = source = self._read[path] or _source(self.content(path))
        return source


def _needs_at_import(
    files_run: Iterable[tuple[str, set[str]]], sources: _Sources
) -> tuple[dict[str, str], dict[str, bool]]:
    modules: dict[str, str] = {}
    libraries: dict[str, bool] = {}
    budget = _MAX_PARSED
    for path, outside in files_run:
        source = sources.read(path)
        watched = [name for name in outside if name.partition(".")[0] in MAY_BE_MISSING and name not in modules]
        if watched or source.may_open_libraries:
            content = sources.content(path)
            modules |= dict.fromkeys(sorted(imports.outside_docstrings(content).intersection(watched)), path)
            if source.may_open_libraries and (budget := budget - len(content)) >= 0:
                for soname, is_needed in opened_libraries(content).items():
                    libraries[soname] = is_needed or libraries.get(soname, False)
    return modules, libraries


def _identity(entry: zipfile.ZipInfo) -> tuple[object, ...]:
    return (
        entry.header_offset,
        entry.orig_filename,
        entry.compress_type,
        entry.compress_size,
        entry.file_size,
        entry.CRC,
    )


def _is_source(entry: zipfile.ZipInfo) -> bool:
    return entry.filename.endswith(".py") and entry.file_size <= _MAX_SOURCE and "/tests/" not in entry.filename


def _source(content: bytes) -> _Source:
    return _Source(imports.statements(content), may_open_libraries(content))


def _linkage(member: Member) -> Linkage | None:
    """It checks the member's checksum too."""
    name = member.entry.filename
    if not member.check().startswith(ELF_MAGIC):
        return None
    from wheelhouse.wheels.native.elf import read_linkage

    linkage = read_linkage(member.read)
    # Firmware and code for GPUs come as ELF files too.
    is_loaded = linkage and (linkage.needed or _SHARED_OBJECT.search(name) or "." not in posixpath.basename(name))
    return linkage if is_loaded else None
