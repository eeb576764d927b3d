"""What a probe found on a real server, beyond what decides tags and markers."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class SystemPackage:
    """A package that dpkg, rpm or apk has installed."""

    name: str
    version: str
    architecture: str = ""  # as its manager spells it: "amd64", "all", "x86_64"
    provides: str = ""  # dpkg's Provides field, as written


@dataclass(frozen=True, slots=True)
class Probe:
    distribution: str = ""  # ID in os-release: "debian", "ubuntu", "rocky"; empty where unknown
    release: str = ""  # VERSION_ID: "12", "22.04", "9.4"
    codename: str = ""  # VERSION_CODENAME: "bookworm"
    like: tuple[str, ...] = ()  # ID_LIKE
    compiler: str | None = None  # what the C compiler calls itself
    headers: bool = False  # whether Python.h is there
    libraries: frozenset[str] | None = None  # the names that the loader finds; None where they were not listed
    python_packages: Mapping[str, str] = field(default_factory=dict, hash=False)  # project to version
    package_manager: str | None = None  # "dpkg", "rpm" or "apk"
    system_packages: tuple[SystemPackage, ...] = ()
