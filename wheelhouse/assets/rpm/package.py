"""One package, as a repository lists it, as its file describes it, or as a server has it."""

from dataclasses import dataclass
from typing import NamedTuple

from wheelhouse.assets.rpm.versions import EQUAL, Capability, Evr

RELATIONS = ("provides", "requires", "conflicts", "obsoletes")


class Location(NamedTuple):
    href: str
    base: str  # where it does not lie in its repository
    algorithm: str
    checksum: str
    size: int | None


@dataclass(eq=False, slots=True)
class Rpm:
    name: str
    evr: Evr
    arch: str
    provides: tuple[Capability, ...] = ()
    requires: tuple[Capability, ...] = ()
    conflicts: tuple[Capability, ...] = ()
    obsoletes: tuple[Capability, ...] = ()
    files: tuple[str, ...] = ()
    source_rpm: str = ""
    vendor: str = ""
    location: Location | None = None  # None: it is installed

    def __str__(self) -> str:
        return f"{self.name}-{self.evr}.{self.arch}"

    @property
    def spellings(self) -> list[str]:
        """Each way in which dnf's user may name it."""
        _, version, release = self.evr
        stems = ["", f"-{version}", f"-{version}-{release}", f"-{self.evr}", f"-{self.evr._replace(release='')}"]
        return [self.name + stem + arch for stem in stems for arch in ("", f".{self.arch}")]

    @property
    def source(self) -> str:
        """Its source package, as "lvm2" or, where that has another version, "lvm2@2.03.21-3.el9"."""
        name, *version = self.source_rpm.removesuffix(".src.rpm").rsplit("-", 2)
        return name if version in ([], [self.evr.version, self.evr.release]) else f"{name}@{'-'.join(version)}"

    @property
    def identity(self) -> Capability:
        return Capability(self.name, EQUAL, self.evr)

    @property
    def is_installed(self) -> bool:
        return self.location is None

    def takes_place_of(self, other: "Rpm") -> bool:
        """Whether a server has one or the other. It may have a name once for each CPU, and several kernels."""
        is_same = self.name == other.name and (self.arch == other.arch or "noarch" in (self.arch, other.arch))
        return is_same and not any(provided.name.startswith("installonlypkg(") for provided in self.provides)
