"""One pass over a wheel's members, which checks their checksums and notes what they need of a machine."""

import contextlib
import posixpath
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from packaging.utils import canonicalize_name

from wheelhouse.wheels import imports, syntax
from wheelhouse.wheels.conditional_imports import ConditionalImport, conditional_imports
from wheelhouse.wheels.entry_points import commands
from wheelhouse.wheels.members import DAMAGE, Member, Seekable, local_entries
from wheelhouse.wheels.native.linkage import ELF_MAGIC, Linkage
from wheelhouse.wheels.native.numpy_abi import NumpyWatch
from wheelhouse.wheels.native.opened import may_open_libraries, opened_libraries
from wheelhouse.wheels.reader import destination, readable
from wheelhouse.wheels.statements import NOT_PARSED, Statements, find_starts, statements

_SHARED_OBJECT = re.compile(r"\.so(\.\d[\w.]*)?$")
_PYTHON_BINDING = re.compile(r"_python[\w.]*\.(?:so|dll|dylib)[\d.]*$")  # the bulk of torch's and pyarrow's modules
_CHANGES_SEARCH = re.compile(rb"sys\.(?:path(?:\.(?:insert|append|extend)|\[| \+?= )|meta_path|modules\[.*\] = )")
_REQUIRES_PYTHON = re.compile(rb"(?im)^Requires-Python: *\S")
_FOR_OTHER_SYSTEMS = (".dll", ".pyd", ".exe", ".dylib")
_MAX_SOURCE = 2**20
_MAX_PARSED = 2**19  # of all of a wheel's files together
_MAX_PARSED_FOR_SYNTAX = 2**22


class SyntaxUse(Struct, frozen=True):
    python: tuple[int, int]  # the version that added this syntax, or that removed it
    path: str
    line: int


class WheelScan(Struct, frozen=True):
    binaries: dict[str, Linkage]  # by member
    serves_other_systems: bool  # it has programs or libraries for Windows or macOS
    main_modules: list[str]  # "importing it" means importing these
    imports: dict[str, str]  # the modules from elsewhere that importing it needs, each with a file that imports it
    command_imports: dict[str, str]  # the same for its command
    conditional_imports: dict[str, list[ConditionalImport]]  # by the path of the file that has them
    compiled_imports: list[str]  # its own compiled modules that importing it needs, by path
    changes_search: bool  # importing it changes where Python finds modules
    opens: dict[str, bool]  # the libraries that it opens, each with whether importing it needs that
    commands: dict[str, str]  # each with the "module:function" that it runs
    numpy: dict[str, int]  # the major version that each file was built for, by path
    syntax: SyntaxUse | None  # the newest that importing it meets; None if it states a Requires-Python
    removed_syntax: SyntaxUse | None  # the same for syntax that a later Python removed


class _Source(msgspec.Struct, frozen=True):
    statements: Statements
    conditional_imports: list[ConditionalImport]
    may_open_libraries: bool
    changes_search: bool


class _Binary(msgspec.Struct, frozen=True):
    linkage: Linkage | None
    numpy: int | None


Scanned = Mapping[str, _Binary | _Source | None]


def scan_early(source: Seekable) -> Scanned:
    """Scan as much as has arrived of a wheel. `scan_wheel` does the rest, and reports damage."""
    scanned: dict[str, _Binary | _Source | None] = {}
    with contextlib.suppress(OSError, *DAMAGE):
        for entry in local_entries(source):
            member = Member(source, entry)
            scanned[_identity(entry)] = _source(member.content()) if _is_source(entry) else _binary(member)
    return scanned


def scan_wheel(path: Path, filename: str, entries: Sequence[zipfile.ZipInfo], early: Scanned) -> WheelScan:
    """Scan a wheel.

    `entries` are those that `open_wheel` found. Raises BadWheelError where one is damaged.
    """
    binaries: dict[str, Linkage] = {}
    with readable(filename), path.open("rb", 2**16) as file:
        modules = _Modules(file)
        for entry in entries:
            found = early[key] if (key := _identity(entry)) in early else _binary(Member(file, entry))
            modules.add(entry, found)
            if isinstance(found, _Binary) and found.linkage:
                binaries[entry.filename] = found.linkage
        project = canonicalize_name(filename.partition("-")[0])
        paths = [*modules.compiled, *modules.entries]
        graph, main = imports.ImportGraph(paths, modules.statements), imports.main_modules(project, paths)
        declared = commands(_info_file(file, entries, "entry_points.txt"))
        at_import, for_command = dict(graph.run_by(main)), dict(graph.run_by(_command_modules(project, declared)))
        sources = [name for name in at_import if name in modules.entries]
        states_python = _REQUIRES_PYTHON.search(_info_file(file, entries, "METADATA").partition(b"\n\n")[0])
        parsed = [] if states_python else _parsed_at_import(paths, main, modules)
        return WheelScan(
            binaries,
            serves_other_systems=any(entry.filename.endswith(_FOR_OTHER_SYSTEMS) for entry in entries),
            main_modules=main,
            imports=_importers(at_import, modules),
            command_imports=_importers(for_command, modules),
            conditional_imports={name: own for name in sources if (own := modules.read(name).conditional_imports)},
            compiled_imports=[name for name in at_import if name not in modules.entries],
            changes_search=any(modules.read(name).changes_search for name in sources),
            opens=_opened(sources, modules),
            commands=declared,
            numpy=modules.numpy,
            syntax=_newest_syntax(parsed, filename),
            removed_syntax=_removed_syntax(parsed),
        )


class _Modules:
    """A wheel's modules, by the place where they land. Few run at import, so a source is read when it is reached."""

    def __init__(self, file: Seekable) -> None:
        self._file = file
        self.entries: dict[str, zipfile.ZipInfo] = {}  # the sources
        self.compiled: list[str] = []
        self.numpy: dict[str, int] = {}
        self._read: dict[str, _Source] = {}

    def add(self, entry: zipfile.ZipInfo, found: _Binary | _Source | None) -> None:
        path = destination(entry.filename)
        if isinstance(found, _Source):
            self._read[path] = found
        elif found and found.numpy:
            self.numpy[path] = found.numpy
        if _is_source(entry):
            self.entries[path] = entry
        elif imports.is_compiled(path):
            self.compiled.append(path)

    def content(self, path: str) -> bytes:
        return Member(self._file, self.entries[path]).content()

    def read(self, path: str) -> _Source:
        if path not in self._read:
            self._read[path] = _source(self.content(path))
        return self._read[path]

    def has_compiled_copy(self, path: str) -> bool:
        return any(compiled.startswith(path.removesuffix("py")) for compiled in self.compiled)

    def statements(self, path: str) -> Statements:
        return self.read(path).statements if path in self.entries else []

    def statements_for_syntax(self, path: str) -> Statements:
        """`except ImportError` does not catch a SyntaxError, so more statements count for the syntax."""
        return statements(find_starts(self.content(path)), NOT_PARSED) if path in self.entries else []


def _info_file(file: Seekable, entries: Sequence[zipfile.ZipInfo], name: str) -> bytes:
    """Return the first part of a file in .dist-info, or nothing if there is no such file."""
    for entry in reversed(entries):
        if entry.filename.endswith(f".dist-info/{name}") and entry.filename.count("/") == 1:
            return Member(file, entry).check()
    return b""


def _command_modules(project: str, declared: Mapping[str, str]) -> list[str]:
    own = (runs for name, runs in declared.items() if len(declared) == 1 or canonicalize_name(name) == project)
    return [runs.partition(":")[0] for runs in own]


def _importers(files_run: Mapping[str, set[str]], modules: _Modules) -> dict[str, str]:
    """Return each outside module with the nearest file that imports it. Two parts of its name say enough."""
    found: dict[str, str] = {}
    seen: set[str] = set()
    for path, outside in files_run.items():
        for name in sorted(outside - seen):
            # Cython's compiler answers this import itself.
            if name.partition(".")[0] != "cython" or not modules.has_compiled_copy(path):
                seen.add(name)
                found.setdefault(imports.first_two(name), path)
        if path in modules.numpy:
            found.setdefault("numpy", path)
    return found


def _opened(paths: Iterable[str], modules: _Modules) -> dict[str, bool]:
    libraries: dict[str, bool] = {}
    budget = _MAX_PARSED
    for path in paths:
        if modules.read(path).may_open_libraries and (budget := budget - modules.entries[path].file_size) >= 0:
            for soname, is_needed in opened_libraries(modules.content(path)).items():
                libraries[soname] = is_needed or libraries.get(soname, False)
    return libraries


def _parsed_at_import(paths: Iterable[str], main: Iterable[str], modules: _Modules) -> list[tuple[str, bytes]]:
    """Return each source that importing the wheel parses, with its content."""
    found, budget = [], _MAX_PARSED_FOR_SYNTAX
    for path, _ in imports.ImportGraph(paths, modules.statements_for_syntax).run_by(main):
        if path in modules.entries and (budget := budget - modules.entries[path].file_size) >= 0:
            found.append((path, modules.content(path)))
    return found


def _newest_syntax(sources: Iterable[tuple[str, bytes]], filename: str) -> SyntaxUse | None:
    claims_python_2 = bool(re.search(r"[-.](?:py|cp|pp)2\d*[-.]", filename))
    newest = SyntaxUse(syntax.ANY, "", 0)
    for path, content in sources:
        python, line = syntax.oldest_python(content, claims_python_2=claims_python_2 and newest.python == syntax.ANY)
        if python > newest.python:
            newest = SyntaxUse(python, path, line)
    return newest if newest.path else None


def _removed_syntax(sources: Iterable[tuple[str, bytes]]) -> SyntaxUse | None:
    for path, content in sources:
        if found := syntax.removed_syntax(content):
            return SyntaxUse(found[0], path, found[1])
    return None


def _identity(entry: zipfile.ZipInfo) -> str:
    sizes = f"{entry.compress_size} {entry.file_size}"
    return f"{entry.header_offset} {entry.compress_type} {sizes} {entry.CRC} {entry.orig_filename}"


def _is_source(entry: zipfile.ZipInfo) -> bool:
    return entry.filename.endswith(".py") and entry.file_size <= _MAX_SOURCE and "/tests/" not in entry.filename


def _source(content: bytes) -> _Source:
    starts = find_starts(content)
    return _Source(
        statements(starts),
        conditional_imports(starts),
        may_open_libraries(content),
        bool(_CHANGES_SEARCH.search(content)),
    )


def _binary(member: Member) -> _Binary | None:
    """Read a binary member, and verify its checksum."""
    name = member.entry.filename
    if imports.is_compiled(name) or ("_python" in name and _PYTHON_BINDING.search(name)):
        watch = NumpyWatch()
        is_elf = member.check(watch.read).startswith(ELF_MAGIC)
        return _Binary(_linkage(member) if is_elf else None, watch.built_for())
    return _Binary(_linkage(member), None) if member.check().startswith(ELF_MAGIC) else None


def _linkage(member: Member) -> Linkage | None:
    name = member.entry.filename
    from wheelhouse.wheels.native.elf import read_linkage

    linkage = read_linkage(member.read)
    # Firmware and code for GPUs come as ELF files too.
    is_loaded = linkage and (linkage.needed or _SHARED_OBJECT.search(name) or "." not in posixpath.basename(name))
    return linkage if is_loaded else None
