"""One project's releases as sets of bits, so that a step of the search costs no more for a long history."""

import bisect
import contextlib
import enum
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
from packaging.specifiers import Specifier, SpecifierSet
from packaging.version import Version

from wheelhouse.model.records import DistFile

INSTALLED = "installed:"  # the URL of the made-up wheel that stands for an installed package
_Base = tuple[int, tuple[int, ...]]  # an epoch, and a release number without its last zeros


class Release(msgspec.Struct, frozen=True, eq=False):
    """A version of a project with its best file for the target. There is one object for each."""

    name: str
    version: Version
    file: DistFile

    @property
    def is_installed(self) -> bool:
        return self.file.url == INSTALLED

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


class FileKind(enum.IntEnum):
    WHEEL, SOURCE, YANKED_WHEEL, YANKED_SOURCE = range(4)


class Releases:
    """The lowest bit stands for the newest version. A version's files are looked at only when its turn comes."""

    def __init__(self, name: str, versions: Sequence[Version], best_file: Callable[[Version], DistFile | None]) -> None:
        self._name, self._versions, self._best_file = name, versions, best_file
        self.every = (1 << len(versions)) - 1
        self.prereleases = sum(1 << place for place, version in enumerate(versions) if version.is_prerelease)
        self._places = {version: place for place, version in enumerate(versions)}
        self._matching: dict[Specifier, int] = {}
        self._releases: dict[int, Release | None] = {}
        self._maybe = [self.every] * len(FileKind)  # by kind: those that are of it, or have not been looked at
        self._lock = threading.Lock()

    def bit(self, version: Version) -> int:
        return 1 << self._places[version] if version in self._places else 0

    def older_than(self, version: Version) -> int:
        if version in self._places:
            newer = self._places[version] + 1
        else:
            newer = bisect.bisect_left(self._versions, True, key=lambda listed: listed < version)
        return self.every >> newer << newer

    def get(self, version: Version) -> Release | None:
        """Return the release, or None if that version has no usable file."""
        return self._at(self._places[version]) if version in self._places else None

    def usable(self) -> int:
        return sum(1 << place for place in range(len(self._versions)) if self._at(place))

    def of_kind(self, kind: FileKind, among: int, *, oldest_first: bool = False) -> Iterator[Release]:
        while among := among & self._maybe[kind]:
            place = (among if oldest_first else among & -among).bit_length() - 1
            among ^= 1 << place
            if (release := self._at(place)) and _kind_of(release.file) == kind:
                yield release

    def matching(self, specifiers: Iterable[SpecifierSet]) -> int:
        """List the matching versions, including pre-releases."""
        found = self.every
        for specifier in specifiers:
            for clause in specifier:
                if clause not in self._matching:
                    self._matching[clause] = self._match(clause)
                found &= self._matching[clause]
        return found

    def _match(self, clause: Specifier) -> int:
        """Match the versions against a specifier.

        Between the release numbers that a clause names, one version answers for all.
        """
        cuts = {0, len(self._versions)}
        for edge in _edges(clause):
            start = bisect.bisect_left(self._versions, True, key=lambda version: _base(version) <= edge)
            end = bisect.bisect_left(self._versions, True, start, key=lambda version: _base(version) < edge)
            cuts.update(range(start, end + 1))
        return sum(
            (1 << end) - (1 << start)
            for start, end in itertools.pairwise(sorted(cuts))
            if clause.contains(self._versions[start], prereleases=True)
        )

    def _at(self, place: int) -> Release | None:
        if place not in self._releases:
            file = self._best_file(version := self._versions[place])
            with self._lock:
                self._releases.setdefault(place, Release(self._name, version, file) if file else None)
                own = _kind_of(file) if file else None
                self._maybe = [mask if kind == own else mask & ~(1 << place) for kind, mask in enumerate(self._maybe)]
        return self._releases[place]


def _kind_of(file: DistFile) -> FileKind:
    if file.yanked is None:
        return FileKind.WHEEL if file.is_wheel else FileKind.SOURCE
    return FileKind.YANKED_WHEEL if file.is_wheel else FileKind.YANKED_SOURCE


def _edges(clause: Specifier) -> list[_Base]:
    with contextlib.suppress(ValueError):  # === takes any text
        version = Version(clause.version.removesuffix(".*"))
        prefix = version.release[:-1] if clause.operator == "~=" else version.release
        if clause.operator == "~=" or clause.version.endswith(".*"):
            return [_base(version), (version.epoch, (*prefix[:-1], prefix[-1] + 1))]
        return [_base(version)]
    return []


def _base(version: Version) -> _Base:
    release = version.release
    while release and not release[-1]:
        release = release[:-1]
    return version.epoch, release
