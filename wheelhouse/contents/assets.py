"""What a bundle carries besides wheels, as its manifest says it."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import msgspec


@dataclass(frozen=True, slots=True)
class Part:
    """One of the packages that a carried Python is made of."""

    name: str
    version: str
    licence: str  # as its channel states it, which is mostly SPDX
    sha256: str
    file: str  # below its channel, as "linux-64/tk-8.6.13-h0_1.conda"; for an archive, its name


@dataclass(frozen=True, slots=True)
class InnerDistribution:
    """A Python package inside a conda package, as its own metadata describes it."""

    name: str
    version: str
    # Only what its extras need. For the rest, the conda package's own dependencies count.
    requires: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class CondaFacts:
    """What the solver and the installer need to know of a conda package."""

    build: str = ""
    build_number: int = 0
    depends: tuple[str, ...] = ()  # the channel's, which may have been corrected since the package was built
    constrains: tuple[str, ...] = ()
    noarch: str = ""  # "python" or "generic"
    site_packages: str = ""  # of a Python that does not have it in the usual place
    distributions: tuple[InnerDistribution, ...] = ()
    post_link: str = ""  # "local" or "downloads", if it has such a script
    unpacked_size: int = 0
    requested: tuple[str, ...] = ()  # the user's own specs for it
    is_locked: bool = False


@dataclass(frozen=True, slots=True)
class Asset:
    """A file that is no wheel: the user's own, Bazel's, a system package, one of a model's, or a packed Python."""

    kind: str  # one of the `names` of a kind in assets/
    name: str  # of the file, the Bazel rule, the package or the model
    path: str  # in the bundle
    sha256: str
    size: int
    destination: str = ""  # below --files-to, or within its model
    executable: bool = False
    targets: tuple[str, ...] = ()  # none: all
    sources: tuple[str, ...] = ()  # URLs, with no credentials
    version: str = ""  # a package's version, or a commit
    architecture: str = ""
    origin: str = ""  # the file and line of a Bazel rule
    flag: str = ""  # the option that makes Bazel use a repository
    pin: str = ""  # stands for what was asked for with no hash, so that a later bundle carries the same
    link: str = ""  # for a file that was a link, the destination that it led to
    variable: str = ""  # the environment variable that is set to `folder`
    folder: str = ""  # below --files-to
    revision: str = ""  # a model's branch or tag, as it was asked for
    licence: str = ""  # of a model, as the hub names it, of a Python or of an rpm
    source_package: str = ""  # of a deb or an rpm, as "openssl" or, with a version of its own, "openssl@3.0.7-2"
    vendor: str = ""  # of an rpm, or the Origin of a deb's repository
    conda: CondaFacts | None = None
    parts: tuple[Part, ...] = ()  # of a Python
    libraries: tuple[str, ...] = ()  # those that a Python brings, which wheels find before the server's
    private: bool = False  # only its owner could read it, and so it stays
    entry: str = ""  # for a file, the --file that brought it: a destination, with a last / for a folder


class PackedPython(msgspec.Struct, frozen=True):
    asset: Asset
    path: Path  # of the archive on this host


@dataclass(frozen=True, slots=True)
class System:
    """The system packages that one target asked for."""

    target: str
    distribution: str
    release: str
    architecture: str
    wanted: tuple[str, ...]
    index: str  # the member that lists them for the server's package manager
    manager: Literal["dpkg", "rpm"] = "dpkg"
    metadata: tuple[str, ...] = ()  # the further members that dnf reads: lists and keys
    unchecked: tuple[str, ...] = ()  # the rpms that are installed with no check of a signature
    asked: tuple[str, ...] = ()  # what --rpm was given, for --add; a file as its member


@dataclass(frozen=True, slots=True)
class Assets:
    items: tuple[Asset, ...] = ()
    systems: tuple[System, ...] = ()
    gaps: tuple[str, ...] = ()  # what a Bazel workspace may need beyond the items, each with its file and line
    # By target, the rpm that holds each shared library. It is known only while the bundle is made.
    libraries: Mapping[str, Mapping[str, str]] = field(default_factory=dict, compare=False, repr=False)

    def __bool__(self) -> bool:
        return bool(self.items or self.systems or self.gaps)

    def __add__(self, other: "Assets") -> "Assets":
        return Assets(
            tuple(dict.fromkeys((*self.items, *other.items))),
            (*self.systems, *other.systems),
            tuple(dict.fromkeys((*self.gaps, *other.gaps))),
            {**self.libraries, **other.libraries},
        )

    @property
    def private_members(self) -> set[str]:
        return {item.path for item in self.items if item.private}

    @property
    def lists(self) -> list[str]:
        """The members that a package manager reads, even where the server has every package."""
        return [member for system in self.systems for member in (system.index, *system.metadata)]

    @property
    def size(self) -> int:
        return sum({item.path: item.size for item in self.items}.values())

    def of(self, *kinds: str) -> list[Asset]:
        return [item for item in self.items if item.kind in kinds]

    def for_target(self, name: str) -> Self:
        items = tuple(item for item in self.items if not item.targets or name in item.targets)
        return dataclasses.replace(
            self, items=items, systems=tuple(system for system in self.systems if system.target == name)
        )

    def record(self) -> dict[str, Any]:
        items = [
            {key: value for key, value in dataclasses.asdict(item).items() if value or key == "size"}
            for item in self.items
        ]
        return {"items": items, "systems": [*map(dataclasses.asdict, self.systems)], "gaps": list(self.gaps)}
