"""The presets in systems.toml."""

import functools
import tomllib
from dataclasses import dataclass
from pathlib import Path

_LINUX_CPUS = ("x86_64", "aarch64", "ppc64le", "s390x", "i686", "armv7l", "riscv64", "loongarch64", "ppc64")
# The default first.
CPUS = {
    "glibc": _LINUX_CPUS,
    "musl": _LINUX_CPUS,
    "macos": ("arm64", "x86_64"),
    "windows": ("amd64", "arm64", "win32"),
}


@dataclass(frozen=True, slots=True)
class Preset:
    name: str
    title: str
    aliases: tuple[str, ...]
    system: str
    system_version: tuple[int, int] | None
    pythons: tuple[str, ...]


@functools.cache
def presets() -> tuple[Preset, ...]:
    found = []
    for name, entry in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items():
        system = next((system for system in CPUS if system in entry), "windows")
        major, _, minor = entry.get(system, "").partition(".")
        version = (int(major), int(minor)) if major else None
        aliases, pythons = tuple(entry.get("aliases", ())), tuple(entry.get("pythons", ()))
        found.append(Preset(name, entry["title"], aliases, system, version, pythons))
    return tuple(found)
