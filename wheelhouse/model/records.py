"""The records that pass between the layers."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from wheelhouse.model.job_record import RecordedLine
from wheelhouse.model.reliance import Relied, SeenPackage, ServerState
from wheelhouse.targets.installed import InstalledPackage
from wheelhouse.targets.target import Target

StrPath = str | os.PathLike[str]

SDIST_SUFFIXES = (".tar.gz", ".zip", ".tar.bz2", ".tgz", ".tar.xz", ".tar")
DISTRIBUTION_SUFFIXES = (".whl", *SDIST_SUFFIXES)


class Line(msgspec.Struct, frozen=True):
    """One requirement, constraint or override as the user gave it."""

    requirement: Requirement  # a wheel file is `name==version`, with its place in `url`
    origin: str  # "requirements.txt:3", or "the command line"
    hashes: frozenset[str] = frozenset()  # "sha256:..."; if any, no other file will do
    url: str | None = None  # the file to take in place of an index's
    any_of: tuple[SpecifierSet, ...] = ()  # Poetry's ||: the version must also be in one of these
    lock: str = ""  # the name of the lock that gave it
    recorded: RecordedLine | None = None  # for a line that --add inherits, as the base has it
    is_derived: bool = False  # it comes from this run or this host, and is no part of the job

    @property
    def name(self) -> str:
        return canonicalize_name(self.requirement.name)

    def applies(self, markers: Mapping[str, str]) -> bool:
        marker = self.requirement.marker
        return marker is None or marker.evaluate_prepared({**markers, "extra": ""})


class Source(msgspec.Struct, frozen=True):
    """A requirement on something that has to be built: a project folder, an sdist or a git repository."""

    url: str  # file:, http:, https: or git+..., with any #subdirectory= or #sha256=
    origin: str
    name: str | None = None  # where the user gave it; otherwise only its metadata can tell
    extras: frozenset[str] = frozenset()
    marker: Marker | None = None
    hashes: frozenset[str] = frozenset()


class Request(msgspec.Struct, frozen=True):
    """What the user wants, before any target is considered."""

    roots: tuple[Line, ...]
    sources: tuple[Source, ...] = ()  # become roots once their names are known
    constraints: tuple[Line, ...] = ()
    overrides: tuple[Line, ...] = ()  # each replaces every requirement on its project
    excluded: frozenset[str] = frozenset()  # projects to leave out, whoever asks
    no_deps: bool = False
    deps_only: bool = False  # take what the sources need, and not the sources themselves
    sealed_by: str = ""  # a lock's name: projects outside roots and constraints are then an error
    replacements: Mapping[str, str] = {}  # project to the requirement in its place
    base: "Request | None" = None  # what --add keeps: its lines hold for each project that no root here names
    places: tuple[Source, ...] = ()  # where a project comes from if anything needs it; the first that applies holds
    only_where: tuple[Line, ...] = ()  # uv's overrides: a project is left out where none of its lines applies
    installed: Mapping[str, InstalledPackage] = {}  # no other version may be taken


@dataclass(frozen=True, slots=True)
class DistFile:
    """A wheel or an sdist, as an index or a folder lists it."""

    filename: str
    url: str  # never with credentials
    hashes: Mapping[str, str] = field(default_factory=dict, hash=False)
    size: int | None = None
    requires_python: str = ""
    uploaded: str | None = None  # ISO 8601
    yanked: str | None = None  # the reason, which may be empty
    metadata_hashes: Mapping[str, str] | None = field(default=None, hash=False)  # None: no metadata file
    index: str | None = None  # None: the user supplied it, by name or through --find-links

    @property
    def sha256(self) -> str | None:
        return self.hashes.get("sha256")

    @property
    def is_wheel(self) -> bool:
        return self.filename.endswith(".whl")


class Fetched(msgspec.Struct, frozen=True):
    """A file on this host whose content has been checked in this run."""

    path: Path
    sha256: str
    size: int


class Listing:
    """A project's files by version. A record is made only for a release that somebody looks at."""

    def __init__(self, name: str, file_lists: Iterable["FileList"] = ()) -> None:
        self.name = name
        self._entries: dict[Version, list[tuple[FileList, int]]] = {}
        by_text: dict[str, list[tuple[FileList, int]]] = {}
        for file_list in file_lists:
            for position, filename in enumerate(file_list.filenames):
                by_text.setdefault(release_stem(filename), []).append((file_list, position))
        for stem, entries in by_text.items():
            if (version := _version_in(stem, name)) is not None:
                self._entries.setdefault(version, []).extend(entries)
        self.versions: Sequence[Version] = sorted(self._entries, reverse=True)

    def filenames(self, version: Version) -> list[str]:
        return [file_list.filenames[position] for file_list, position in self._entries.get(version, ())]

    def files(self, version: Version, wanted: Callable[[str], bool] = bool) -> list[DistFile]:
        entries = self._entries.get(version, ())
        return [
            file_list.describe(position) for file_list, position in entries if wanted(file_list.filenames[position])
        ]


class FileList(msgspec.Struct, frozen=True):
    """The file names in one place, and the way to the full record of each."""

    filenames: Sequence[str]
    describe: Callable[[int], DistFile]


def release_stem(filename: str) -> str:
    """The `name-version` that a wheel's or an sdist's name begins with; empty for any other file."""
    if filename.endswith(".whl"):
        tags = filename.count("-") - 1
        return filename.rsplit("-", tags)[0] if tags in (3, 4) else ""
    for suffix in SDIST_SUFFIXES:
        if filename.endswith(suffix):
            return filename[: -len(suffix)]
    return ""


def name_and_version(filename: str) -> tuple[str, str] | None:
    """Of a wheel, however old its way to write a version."""
    parts = filename.removesuffix(".whl").split("-")
    if not filename.endswith(".whl") or len(parts) not in (5, 6) or filename.startswith("."):
        return None
    return canonicalize_name(parts[0]), parts[1].replace("_", "-")


def _version_in(stem: str, project: str) -> Version | None:
    # Old sdists have hyphens both in the name and in the version.
    cut = stem.find("-", len(project) - 1)
    while cut != -1 and stem[:cut] != project and canonicalize_name(stem[:cut]) != project:
        cut = stem.find("-", cut + 1)
    try:
        return Version(stem[cut + 1 :].replace("_", "-")) if cut != -1 else None
    except (InvalidVersion, ValueError):
        return None


@dataclass(frozen=True, slots=True)
class Provenance:
    """The source that a package is, or was built from."""

    kind: str  # "sdist", "folder" or "git"
    url: str  # never with credentials
    sha256: str | None = None  # of the sdist, or of the folder's files
    commit: str | None = None
    ref: str | None = None
    subdirectory: str = ""
    filename: str = ""


@dataclass(frozen=True, slots=True)
class ServerBuild:
    """How the server builds an sdist."""

    requires: tuple["Package", ...]  # in install order; for the build alone
    compiles: bool


@dataclass(frozen=True, slots=True)
class Package:
    """One member of a closure."""

    name: str
    version: str
    file: DistFile
    layer: int  # its dependencies are in lower layers, or in a cycle with it
    extras: tuple[str, ...] = ()
    requires: Mapping[str, str] = field(default_factory=dict)  # project to the requirement on it
    requested: tuple[str, ...] = ()  # the user's own requirements on it
    requires_python: str = ""
    source: Provenance | None = None
    build: ServerBuild | None = None


@dataclass(frozen=True, slots=True)
class Library:
    """A shared library that the server has to have."""

    soname: str
    needed_by: tuple[str, ...]  # projects
    debian: str | None  # the system package that holds it, where known
    rhel: str | None


@dataclass(frozen=True, slots=True)
class PassedOver:
    """A newer release that the requirements allow and the closure does not have."""

    name: str
    chosen: str
    newest: str
    kind: str  # "python", "wheel", "dependency", "kept", or "scan" if its files show that it would not import
    reason: str


@dataclass(frozen=True, slots=True)
class Fix:
    """What --fix did to one package."""

    name: str
    old: str
    new: str  # the same, where it could not move
    fixed: tuple[str, ...] = ()  # advisories; none where it moved only for another's sake
    remaining: tuple[str, ...] = ()
    reason: str = ""  # why they remain


@dataclass(frozen=True, slots=True)
class Closure:
    """Everything that one target needs, in install order."""

    target: Target
    packages: tuple[Package, ...]
    patches: tuple[int, ...]  # the patch levels of the target's Python on which it is whole
    excluded: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    no_deps: bool = False
    passed_over: tuple[PassedOver, ...] = ()
    replacements: Mapping[str, str] = field(default_factory=dict)  # as in a Request
    fixes: tuple[Fix, ...] | None = field(default=None, kw_only=True)  # None without --fix
    conditional: tuple[str, ...] = field(default=(), kw_only=True)  # the user's requirements that have a marker
    relies_on: tuple[Relied, ...] = field(default=(), kw_only=True)  # what the server must have
    supplied: tuple[Relied, ...] = field(default=(), kw_only=True)  # what is needed of the bundle's other assets
    server_state: ServerState = field(default_factory=ServerState, kw_only=True)

    @property
    def base_packages(self) -> Mapping[str, SeenPackage]:
        """Give the server's packages that its environment will see."""
        if self.server_state.kind or any(relied.version for relied in self.relies_on):
            return self.server_state.packages
        return {}

    @property
    def size(self) -> int:
        return sum(package.file.size or 0 for package in self.packages)


def sdist_release(filename: str) -> tuple[str, str] | None:
    name, _, version = release_stem(filename).rpartition("-")
    return (name, version) if name and version[:1].isdigit() else None


def as_paths(given: StrPath | Iterable[StrPath]) -> list[Path]:
    """A caller may give one path in place of a list."""
    return [*map(Path, [given] if isinstance(given, str | os.PathLike) else given)]
