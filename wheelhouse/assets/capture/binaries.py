"""Whether a captured program or library is built for a target."""

import os
from pathlib import Path

from wheelhouse.targets.target import Target
from wheelhouse.wheels.native.binaries import for_other_pythons, why_not_loadable
from wheelhouse.wheels.native.elf import read_linkage
from wheelhouse.wheels.native.linkage import ELF_MAGIC

_WINDOWS_CPUS = {0x8664: "amd64", 0x14C: "win32", 0xAA64: "arm64"}
_MACOS_CPUS = {0x1000007: "x86_64", 0x100000C: "arm64"}
_MACH_O, _UNIVERSAL = b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"
_MOST_SLICES = 20  # a Java class begins like a universal file, and has its version, from 45 up, in this place


def is_binary(path: Path) -> bool:
    """Whether it is a program or a library, which works on only one kind of system."""
    with path.open("rb") as file:
        return file.read(4).startswith((ELF_MAGIC, b"MZ\x90", b"MZx", _MACH_O))


def misfit(name: str, path: Path, target: Target) -> str:
    """Return why the file would not work on the target. Empty for data, and for a binary that fits."""
    if for_other_pythons([name], target):
        return f"{name} is built for a different Python version than {target.name}"
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size

        def read(offset: int, count: int) -> bytes:
            file.seek(min(offset, size))
            return file.read(count)

        if linkage := read_linkage(read):
            return why_not_loadable(name, linkage, target)
        head = read(0, 64)
        header = read(int.from_bytes(head[60:64], "little"), 6) if head.startswith(b"MZ") else b""
    if header.startswith(b"PE\0\0"):
        cpu = _WINDOWS_CPUS.get(int.from_bytes(header[4:], "little"), "another CPU")
        fits, system = target.system == "windows" and cpu in (target.cpu, "win32"), f"Windows on {cpu}"
    elif head.startswith(_MACH_O):
        cpu = _MACOS_CPUS.get(int.from_bytes(head[4:8], "little"), "another CPU")
        fits, system = (target.system, target.cpu) == ("macos", cpu), f"macOS on {cpu}"
    elif head.startswith(_UNIVERSAL) and 0 < int.from_bytes(head[4:8], "big") <= _MOST_SLICES:
        fits, system = target.system == "macos", "macOS"
    else:
        return ""
    return "" if fits else f"{name} is built for {system}, not for {target.name}"
