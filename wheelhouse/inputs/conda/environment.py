"""What a conda file or prefix asks for, whatever its format."""

import re
from pathlib import Path

import msgspec

from wheelhouse.inputs.reader import BadInputError, quoted
from wheelhouse.model.url import as_url, filename_in, scheme_of
from wheelhouse.targets.target import Target

_SUBDIRS = {
    "glibc": {"x86_64": "linux-64", "aarch64": "linux-aarch64", "ppc64le": "linux-ppc64le", "s390x": "linux-s390x"},
    "macos": {"x86_64": "osx-64", "arm64": "osx-arm64"},
    "windows": {"amd64": "win-64", "arm64": "win-arm64", "win32": "win-32"},
}
_PACKAGE_FILE = re.compile(r"([\w.+-]+)-([\w.+!]+)-([\w.+]+)\.(?:conda|tar\.bz2)", re.ASCII)


class Spec(msgspec.Struct, frozen=True):
    """A conda match spec, such as `conda-forge::numpy>=1.26`."""

    text: str
    origin: str
    system: str = ""  # "linux", "osx", "win" or "unix", if the spec is only for that

    @property
    def name(self) -> str:
        return spec_name(self.text)

    def applies_to(self, subdir: str) -> bool:
        if self.system == "unix":
            return not subdir.startswith("win")
        return subdir.startswith(self.system)


class LockedPackage(msgspec.Struct, frozen=True):
    """One exact package file."""

    url: str
    name: str
    version: str
    build: str
    origin: str
    platform: str = ""  # the subdir that it is locked for; empty for all
    hashes: dict[str, str] = {}
    depends: tuple[str, ...] | None = None  # None if the lock does not list them

    @property
    def subdir(self) -> str:
        return self.url.rpartition("/")[0].rpartition("/")[2]


class LockedWheel(msgspec.Struct, frozen=True):
    """A package of the pip part of a lock."""

    name: str
    version: str
    url: str
    origin: str
    platform: str = ""
    sha256: str = ""


class Environment(msgspec.Struct):
    name: str  # as messages show it
    folder: Path = Path()  # relative paths start here
    channels: list[str] = []
    specs: list[Spec] = []
    locked: list[LockedPackage] = []
    pip_lines: list[tuple[int, str]] = []  # lines of a requirements file, with their numbers
    wheels: list[LockedWheel] = []
    variables: list[str] = []  # the names under `variables:`

    @property
    def platforms(self) -> list[str]:
        """The subdirs that a lock is for. Empty if it fits any."""
        entries: list[LockedPackage | LockedWheel] = [*self.locked, *self.wheels]
        return sorted({entry.platform for entry in entries if entry.platform})

    def locked_for(self, subdir: str) -> list[LockedPackage]:
        return [package for package in self.locked if package.platform in ("", subdir)]


def subdir_of(target: Target) -> str:
    """Return conda's name for the target's platform, or "" if conda has none."""
    return _SUBDIRS.get(target.system, {}).get(target.cpu, "")


def spec_name(text: str) -> str:
    return re.split(r"[\s=<>!~\[]", text.rpartition("::")[2].strip())[0].lower()


def locked_package(
    place: str, origin: str, folder: Path, platform: str, hashes: dict[str, str], depends: tuple[str, ...] | None = None
) -> LockedPackage:
    """Describe the package file at a URL or path. Its file name gives its name, version and build."""
    url = place if scheme_of(place) else as_url(str(folder / Path(place).expanduser()))
    if not (parts := _PACKAGE_FILE.fullmatch(filename_in(url))):
        raise BadInputError(f"{quoted(filename_in(url))} is not a .conda or .tar.bz2 package file")
    hashes = {name: digest.lower() for name, digest in hashes.items() if digest and name in ("sha256", "md5")}
    return LockedPackage(url, parts[1].lower(), parts[2], parts[3], origin, platform, hashes, depends)
