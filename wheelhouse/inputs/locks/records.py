"""A lock of any tool, in one shape."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from wheelhouse.inputs.markers import Choice, Environment, names
from wheelhouse.inputs.reader import BadInputError
from wheelhouse.inputs.statements import Setting
from wheelhouse.model.url import Login, Url

if TYPE_CHECKING:
    from packaging.pylock import Pylock

__all__ = [
    "FORMAT_VERSION",
    "SEEDED",
    "Budget",
    "Choice",
    "Environment",
    "Lock",
    "LockEntry",
    "check_format",
    "digests",
    "names",
]

FORMAT_VERSION = 2  # of the [tool.wheelhouse] tables in a pylock.toml

# Pipenv, and Poetry and PDM in their older formats, take these for part of every environment.
SEEDED = frozenset({"setuptools", "pip", "wheel", "distribute"})


class LockEntry(msgspec.Struct, frozen=True):
    name: str  # canonical; empty for a path or URL that does not tell
    version: str | None = None
    specifier: str = ""
    hashes: frozenset[str] = frozenset()  # "sha256:..."
    marker: str | None = None
    urls: tuple[str, ...] = ()  # of files, repositories and indexes, as written
    filenames: tuple[str, ...] = ()
    git_ref: str | None = None
    git_commit: str | None = None
    dependencies: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()  # those that a requirements file asks for
    origin: str = ""
    index: str | None = None  # None: the default one, or none at all
    files: tuple[str, ...] = ()  # the URL or path of each wheel and sdist, where the lock has them
    direct: str | None = None  # the one file, folder or git+ URL that it comes from in place of an index
    is_project: bool = False  # the project that the lock was made for
    names_its_index: bool = False  # its format does, so that None means the default one

    @property
    def label(self) -> str:
        """Its name or, for a path or URL that does not tell its project, its last part."""
        place = str(Url(self.direct or "")).partition("#")[0]
        return self.name or re.split(r"[/\\]", place.rstrip("/\\"))[-1].partition("@")[0].strip(".") or "unnamed"


@dataclass(frozen=True, slots=True)
class Lock:
    path: Path
    format: str  # "pylock", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock" or "requirements"
    entries: tuple[LockEntry, ...]
    # What the lock's own tool would install. Only a requirements file has no such function.
    select: Callable[[Choice, Environment], Iterable[LockEntry]] | None = field(default=None, compare=False)
    offers: Choice = field(default_factory=Choice)
    requires_python: tuple[str, ...] = ()  # it holds where any of these does; if none, everywhere
    environments: tuple[str, ...] = ()  # markers, likewise
    settings: tuple[Setting, ...] = ()  # the indexes, where the entries do not name them
    overrides: tuple[str, ...] = ()
    excluded: frozenset[str] = frozenset()
    replacements: Mapping[str, str] = field(default_factory=dict, hash=False)
    droppable: frozenset[str] = frozenset()  # left out of some packages' needs
    unpinned: frozenset[str] = frozenset()  # what its tool never locks, even where a package needs it
    logins: Mapping[str, Login] = field(default_factory=dict, compare=False, repr=False)
    no_deps: bool = False
    # The lock as one project of its workspace sees it, where the format tells them apart.
    for_member: "Callable[[str], Lock] | None" = field(default=None, compare=False)
    is_own: bool = False  # wheelhouse wrote it, for one target
    pylock: "Pylock | None" = field(default=None, compare=False)


class Budget:
    """For the walks of a lock's graph, which a tangled one could make last for hours."""

    def __init__(self, steps: int) -> None:
        self._limit = self._left = steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise BadInputError(f"following its dependencies takes more than the limit of {self._limit:,} steps")


def digests(given: Iterable[str | None]) -> frozenset[str]:
    found = frozenset(digest.lower() for digest in given if digest)
    if odd := [digest for digest in found if not re.fullmatch(r"\w+:[0-9a-f]+", digest)]:
        raise ValueError(f"{odd[0][:80]!r} is not a hash")
    return found


def check_format(version: object, newest: int) -> None:
    major = str(version).partition(".")[0]
    if not major.isdecimal():
        raise ValueError(f"its format version is {version!r}")
    if int(major) > newest:
        raise BadInputError(f"its format {version} is newer than this wheelhouse reads; export it as pylock.toml")
