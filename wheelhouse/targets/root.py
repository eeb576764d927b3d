"""The target for a root file system that has no Python to run the probe, read from its files."""

import dataclasses
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from wheelhouse.errors import InputError
from wheelhouse.offline.system import probe as server
from wheelhouse.targets.facts import Facts, Probe, SystemPackage, numbers_in
from wheelhouse.targets.names import parse_target
from wheelhouse.targets.probed import without_host_facts
from wheelhouse.targets.systems import cpu_of_elf
from wheelhouse.targets.target import Target

_MAX_LINKS, _MAX_BYTES = 40, 64 * 2**20
_PROGRAM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")


def root_target(root: Path, python: str) -> Target:
    """Build a target from the files of a root.

    `python` is the one that the bundle will carry, as in "3.12".
    """
    files = _Root(root)
    kind = server.elf_kind(str(files.find("/bin/sh")))
    libraries = {
        name: path for name, path in _libraries(files) if kind is not None and server.elf_kind(str(path)) == kind
    }
    is_musl = any(name.startswith("ld-musl-") for name in libraries) and "libc.so.6" not in libraries
    version = (1, 2) if is_musl else _glibc(libraries.get("libc.so.6"))
    if kind is None or version is None:
        raise InputError(
            f"{root} has no /bin/sh or no C library, so it is not a Linux system", hint="Specify the target with -t."
        )
    is_little = kind[1] == 1
    cpu = cpu_of_elf(struct.unpack("<H" if is_little else ">H", kind[2:])[0], 32 * kind[0], is_little)
    target = parse_target(f"cp{python}-{'musl' if is_musl else 'many'}linux_{version[0]}_{version[1]}_{cpu}")
    system = server.distribution(files.text("/etc/os-release") or files.text("/usr/lib/os-release"))
    manager, packages = _system_packages(files)
    cxx = server.cxx_versions([str(path) for name, path in libraries.items() if name == "libstdc++.so.6"])
    probe = Probe(
        system["id"],
        system["release"],
        system["codename"],
        tuple(system["like"]),
        libraries=frozenset(libraries),
        package_manager=manager,
        system_packages=tuple(
            SystemPackage(name, version, cpu, provides) for name, version, cpu, provides in sorted(packages)
        ),
        module_streams=server.module_streams([*map(files.text, files.listing("/etc/dnf/modules.d"))]),
        facts=Facts(
            has_compiler=files.has_program("cc", "gcc", "clang"),
            has_cxx_compiler=files.has_program("c++", "g++", "clang++"),
            glibcxx=numbers_in(cxx.get("GLIBCXX", "")),
            cxxabi=numbers_in(cxx.get("CXXABI", "")),
        ),
    )
    return without_host_facts(dataclasses.replace(target, probe=probe))


def resolve_in(root: Path, name: str) -> Path:
    """Follow links as they would be followed inside the root. An absolute one must not reach this machine's files."""
    done, ahead, links = list[str](), name.split("/")[::-1], 0
    while ahead:
        part = ahead.pop()
        if part == "..":
            del done[-1:]
        elif part not in ("", "."):
            if os.path.islink(path := root.joinpath(*done, part)):
                if (links := links + 1) > _MAX_LINKS:
                    return root
                link = os.readlink(path)
                done = [] if link.startswith("/") else done
                ahead += link.split("/")[::-1]
            else:
                done.append(part)
    return root.joinpath(*done)


class _Root:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, name: str) -> Path:
        return resolve_in(self._folder, name)

    def text(self, name: str) -> str:
        return _head(self.find(name)).decode("utf-8", "replace")

    def listing(self, folder: str) -> list[str]:
        try:
            return [f"{folder}/{name}" for name in sorted(os.listdir(self.find(folder)))]
        except OSError:
            return []

    def has_program(self, *names: str) -> bool:
        return any(os.path.isfile(self.find(f"{folder}/{name}")) for folder in _PROGRAM_FOLDERS for name in names)


def _head(path: Path) -> bytes:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with path.open("rb") as file:
        return file.read(_MAX_BYTES)


def _libraries(files: _Root) -> Iterator[tuple[str, Path]]:
    settings = "\n".join(map(files.text, ["/etc/ld.so.conf", *files.listing("/etc/ld.so.conf.d")]))
    for folder in dict.fromkeys([*server.LIBRARY_FOLDERS, *re.findall(r"(?m)^\s*(/\S+)", settings)]):
        for name in files.listing(folder):
            if ".so" in (base := PurePosixPath(name).name) and os.path.isfile(path := files.find(name)):
                yield base, path


def _glibc(libc: Path | None) -> tuple[int, int] | None:
    banner = re.search(rb"release version (\d)\.(\d{1,3})", _head(libc)) if libc else None
    return (int(banner[1]), int(banner[2])) if banner else None


def _system_packages(files: _Root) -> tuple[str | None, list[list[str]]]:
    """List the system packages of a root.

    Only rpm itself reads its database, so those packages go unlisted.
    """
    blocks = files.text("/var/lib/dpkg/status").split("\n\n")
    entries = [dict(re.findall(r"(?m)^([\w-]+): *(.*)", block)) for block in blocks]
    keys = ("Package", "Version", "Architecture", "Provides")
    if rows := [
        [entry.get(key, "") for key in keys] for entry in entries if server.is_installed(entry.get("Status", ""))
    ]:
        return "dpkg", rows
    if rows := server.apk_packages(files.text("/lib/apk/db/installed")):
        return "apk", rows
    return "rpm" if files.listing("/var/lib/rpm") or files.listing("/usr/lib/sysimage/rpm") else None, []
