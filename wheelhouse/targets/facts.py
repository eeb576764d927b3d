"""What is known of a server, beyond what decides tags and markers."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from wheelhouse.targets.installed import InstalledPackage

Numbers = tuple[int, ...]  # a version


def numbers_in(text: str) -> Numbers | None:
    """Return the first dotted number: (1, 0, 2) in "OpenSSL 1.0.2k-fips"."""
    match = re.search(r"\d{1,9}(?:\.\d{1,9}){0,5}", text, re.ASCII)
    return tuple(map(int, match[0].split("."))) if match else None


def dotted(numbers: Numbers) -> str:
    return ".".join(map(str, numbers))


@dataclass(frozen=True, slots=True)
class SystemPackage:
    """A package that dpkg, rpm or apk has installed."""

    name: str
    version: str  # an rpm's is [EPOCH:]VERSION-RELEASE
    architecture: str = ""  # as its manager spells it: "amd64", "all", "x86_64"
    provides: str = ""  # as its manager writes them, with commas between
    relations: tuple[str, ...] = ()  # an rpm's requires, conflicts and obsoletes, likewise, where the probe has them


@dataclass(frozen=True, slots=True)
class Gpu:
    name: str
    capability: Numbers | None = None  # CUDA's compute capability; old drivers do not tell


@dataclass(frozen=True, slots=True)
class Facts:
    """What a probe found, or what holds on every server of a preset. None is "not known", never "no"."""

    has_compiler: bool | None = None  # for C
    has_cxx_compiler: bool | None = None
    has_headers: bool | None = None  # Python.h
    openssl: Numbers | None = None  # what Python's ssl module is linked to
    sqlite: Numbers | None = None
    missing_modules: frozenset[str] = frozenset()  # of the standard library, known to be missing
    glibcxx: Numbers | None = None  # the newest GLIBCXX_ symbol version of libstdc++
    cxxabi: Numbers | None = None
    page_size: int | None = None
    kernel: str | None = None  # its release
    nvidia_driver: Numbers | None = None
    gpus: tuple[Gpu, ...] | None = None  # NVIDIA's


@dataclass(frozen=True, slots=True)
class Probe:
    distribution: str = ""  # ID in os-release: "debian", "ubuntu", "rocky"; empty where unknown
    release: str = ""  # VERSION_ID: "12", "22.04", "9.4"
    codename: str = ""  # VERSION_CODENAME: "bookworm"
    like: tuple[str, ...] = ()  # ID_LIKE
    compiler: str | None = None  # what the C compiler calls itself
    headers: bool = False  # whether Python.h is there
    libraries: frozenset[str] | None = None  # the names that the loader finds; None where they were not listed
    python_packages: Mapping[str, InstalledPackage] = field(default_factory=dict, hash=False)  # by name
    package_manager: str | None = None  # "dpkg", "rpm" or "apk"
    system_packages: tuple[SystemPackage, ...] = ()
    module_streams: Mapping[str, str] = field(default_factory=dict, hash=False)  # dnf's enabled ones, by module
    facts: Facts = Facts()


def common_probe(one: Probe, other: Probe) -> Probe:
    """Return what holds on both of two servers."""
    same = one if (one.distribution, one.release) == (other.distribution, other.release) else Probe()
    listed = [probe.libraries for probe in (one, other) if probe.libraries is not None]
    theirs = set(other.system_packages)
    return dataclasses.replace(
        same,
        compiler=one.compiler and other.compiler,
        headers=one.headers and other.headers,
        libraries=listed[0] & listed[1] if len(listed) == 2 else None,
        python_packages={
            name: package
            for name, package in one.python_packages.items()
            if name in other.python_packages and other.python_packages[name].version == package.version
        },
        system_packages=tuple(package for package in same.system_packages if package in theirs),
        module_streams=dict(sorted(one.module_streams.items() & other.module_streams.items())),
        facts=_worse(one.facts, other.facts),
    )


def _worse(one: Facts, other: Facts) -> Facts:
    def known(name: str) -> list[Any]:
        return [value for value in (getattr(one, name), getattr(other, name)) if value is not None]

    lowest = (
        "has_compiler",
        "has_cxx_compiler",
        "has_headers",
        "openssl",
        "sqlite",
        "glibcxx",
        "cxxabi",
        "nvidia_driver",
    )
    return Facts(
        **{name: min(known(name), default=None) for name in lowest},
        missing_modules=one.missing_modules | other.missing_modules,
        page_size=max(known("page_size"), default=None),
        kernel=one.kernel if one.kernel == other.kernel else None,
        gpus=sum(known("gpus"), ()) or (() if len(known("gpus")) == 2 else None),  # none only if neither has one
    )
