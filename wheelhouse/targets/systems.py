"""The presets in systems.toml."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from wheelhouse.host.tables import table
from wheelhouse.targets.facts import Facts, numbers_in

_LINUX_CPUS = ("x86_64", "aarch64", "ppc64le", "s390x", "i686", "armv7l", "riscv64", "loongarch64", "ppc64")
# The default first.
CPUS = {
    "glibc": _LINUX_CPUS,
    "musl": _LINUX_CPUS,
    "macos": ("arm64", "x86_64"),
    "windows": ("amd64", "arm64", "win32"),
}
_ELF_CPUS = {  # by e_machine, word size, and whether it is little-endian
    (62, 64, True): "x86_64",
    (3, 32, True): "i686",
    (183, 64, True): "aarch64",
    (40, 32, True): "armv7l",
    (21, 64, True): "ppc64le",
    (21, 64, False): "ppc64",
    (22, 64, False): "s390x",
    (243, 64, True): "riscv64",
    (258, 64, True): "loongarch64",
}


def cpu_of_elf(machine: int, bits: int, is_little: bool) -> str | None:
    """Return the CPU of an ELF file, as wheel tags spell it."""
    return _ELF_CPUS.get((machine, bits, is_little))


@dataclass(frozen=True, slots=True)
class Preset:
    name: str
    title: str
    aliases: tuple[str, ...]
    system: str
    system_version: tuple[int, int] | None
    pythons: tuple[str, ...]
    package_manager: str | None  # "dpkg", "rpm" or "apk"
    _entry: Mapping[str, Any] = field(compare=False, repr=False)

    def spellings(self) -> list[str]:
        releases = ("", *self._entry.get("releases", ()))
        return [name + release for name in (self.name, *self.aliases) for release in releases]

    def ships(self, minor_version: str) -> bool:
        return any(f"{python}.".startswith(f"{minor_version}.") for python in self.pythons)

    def facts(self, minor_version: str, cpu: str) -> Facts:
        # A Python from elsewhere brings its own OpenSSL and SQLite.
        linked = self._entry if self.ships(minor_version) else {}
        return Facts(
            openssl=numbers_in(linked.get("openssl", "")),
            sqlite=numbers_in(linked.get("sqlite", "")),
            glibcxx=numbers_in(self._entry.get("glibcxx", "")),
            cxxabi=numbers_in(self._entry.get("cxxabi", "")),
            page_size=self._entry.get("page_size", {}).get(cpu),
        )


@functools.cache
def presets() -> tuple[Preset, ...]:

    found = []
    for name, entry in table(__file__, "systems").items():
        system = next((system for system in CPUS if system in entry), "windows")
        major, _, minor = entry.get(system, "").partition(".")
        version = (int(major), int(minor)) if major else None
        aliases, pythons = tuple(entry.get("aliases", ())), tuple(entry.get("pythons", ()))
        found.append(Preset(name, entry["title"], aliases, system, version, pythons, entry.get("packages"), entry))
    return tuple(found)


def find_preset(name: str) -> Preset | None:
    """Find a preset by its name or an alias, such as "rocky9", "kylinv10sp3" or "windowsserver2022"."""
    if not (match := re.fullmatch(r"(?!cp\d|pp\d)([a-z]+?)(?:linux|server|v)*(\d[\w.]*)?", name)):
        return None
    family, release = match[1], match[2] or ""
    known = {spelling: preset for preset in presets() for spelling in preset.spellings()}
    # A point release, as in rhel8.10 or ubuntu22.04.3, has the libc of its major one.
    major = re.sub(r"(\.\d+|sp\d)$", "", release)
    return known.get(name) or known.get(family + release) or known.get(family + major)
