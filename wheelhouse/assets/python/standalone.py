"""A Python from an `install_only` archive of python-build-standalone."""

import json
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from wheelhouse.assets.python.archives import TOP, Entry, entries_of, made_of
from wheelhouse.contents.assets import Part
from wheelhouse.errors import InputError
from wheelhouse.model.records import Fetched
from wheelhouse.offline.python.settle import PREFIXES
from wheelhouse.targets.target import Target
from wheelhouse.wheels.native.elf import read_linkage
from wheelhouse.wheels.native.sonames import is_glibc

_BUILT_IN = re.compile(rb"(?<![\w./-])(-[IL])?/install(?![\w-])")
_PLACEHOLDER = "/wheelhouse-placeholder"
_SETTINGS = re.compile(r"lib/python[^/]+/_sysconfigdata_[^/]*\.py")
_PROGRAM = re.compile(r"bin/python\d\.\d+t?|python\.exe")
_WINDOWS_CPUS = {0x8664: "amd64", 0xAA64: "arm64", 0x14C: "win32"}
_MAC_CPUS = {0x1000007: "x86_64", 0x100000C: "arm64"}


class Standalone:
    """What it is for is read from its files, as an archive is often renamed on its way."""

    def __init__(self, name: str, fetched: Fetched) -> None:
        self.name, self._path = name, fetched.path
        self._system = self._cpu = version = ""
        self._glibc, self._free_threaded = (0, 0), False
        for entry, content in _inside(self._path):
            if content and re.fullmatch(r"include/(python[^/]+/)?patchlevel\.h", entry.name):
                stated = re.search(rb'#define PY_VERSION\s+"([\w.]+)', content.read())
                version = stated[1].decode() if stated else ""
            elif content and _PROGRAM.fullmatch(entry.name):
                self._read_program(content.read())
            self._free_threaded |= bool(re.match(r"lib/python3\.\d+t/|python3\d+t\.dll", entry.name))
        if not (version and self._system):
            hint = "Use the archive whose name ends in install_only.tar.gz or install_only_stripped.tar.gz."
            raise InputError(f"{name} is not a Python from python-build-standalone", hint=hint)
        self.part = Part("python", version, "Python-2.0", fetched.sha256, name)

    def rejection(self, target: Target) -> str:
        """Return why it is not the target's Python; empty where it is."""
        wanted = target.minor_version if target.patch is None else str(target.version)
        if not re.match(rf"{re.escape(wanted)}(?!\d)", self.part.version):
            return f"is Python {self.part.version}"
        if self._free_threaded != target.abi.endswith("t"):
            return "is free-threaded" if self._free_threaded else "is not free-threaded"
        if self._system == "static":
            return "is linked statically, so it cannot load compiled packages; use a newer release"
        if (self._system, self._cpu) != (target.system, target.cpu):
            return f"is for {self._system} on {self._cpu}"
        if self._system == "glibc" and self._glibc > (target.system_version or (0, 0)):
            return "needs glibc {}.{}".format(*self._glibc)
        return ""

    def entries(self) -> Iterator[Entry]:
        """List the files of the Python.

        Its build settings name the machine that built it, and would fail a build on the server.
        """
        prefixes = []
        for entry, content in _inside(self._path):
            if content and _SETTINGS.fullmatch(entry.name):
                prefixes.append((entry.name, _PLACEHOLDER, "text"))
                yield made_of(entry.name, _for_any_machine(content))
            elif not re.search(r"__pycache__/_sysconfigdata_", entry.name):
                yield entry, content
        yield made_of(PREFIXES, json.dumps(prefixes).encode())

    def _read_program(self, program: bytes) -> None:
        if linkage := read_linkage(lambda offset, size: program[offset : offset + size]):
            libc = "glibc" if any(map(is_glibc, linkage.needed)) else "musl"
            self._system, self._cpu = libc if linkage.needed else "static", linkage.cpu
            versions = re.findall(r"GLIBC_(\d+)\.(\d+)", " ".join(linkage.versions))
            self._glibc = max(((int(major), int(minor)) for major, minor in versions), default=(0, 0))
        elif program.startswith(b"MZ"):
            (machine,) = struct.unpack_from("<H", program, struct.unpack_from("<I", program, 60)[0] + 4)
            self._system, self._cpu = "windows", _WINDOWS_CPUS.get(machine, "another CPU")
        elif program.startswith(b"\xcf\xfa\xed\xfe"):
            self._system, self._cpu = "macos", _MAC_CPUS.get(struct.unpack_from("<I", program, 4)[0], "another CPU")


def _inside(path: Path) -> Iterator[Entry]:
    with path.open("rb") as stream:
        for entry, content in entries_of(stream):
            if entry.name.startswith(f"{TOP}/"):
                entry.name = entry.name.removeprefix(f"{TOP}/")
                entry.linkname = entry.linkname.removeprefix(f"{TOP}/") if entry.islnk() else entry.linkname
                yield entry, content


def _for_any_machine(settings: IO[bytes]) -> bytes:
    text = re.sub(rb"(?<=['\"])(?:musl-)?clang(\+\+)?(?=[ '\"])", lambda m: b"c++" if m[1] else b"cc", settings.read())
    return _BUILT_IN.sub(rb"\1" + _PLACEHOLDER.encode(), text.replace(b"/tools/llvm/bin/llvm-ar", b"ar"))
