"""A project's PEP 517 hooks, run on a copy of it, in an environment that holds only its build requirements."""

import abc
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from wheelhouse.sources.repack import EPOCH
from wheelhouse.targets.target import Target
from wheelhouse.wheels.reader import open_wheel

Distribution = Literal["wheel", "sdist"]

STEADY_VARIABLES = {"SOURCE_DATE_EPOCH": str(EPOCH), "PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1"}


class HookError(Exception):
    """The project's code failed. The argument is what it printed."""


@dataclass(frozen=True, slots=True)
class Copy:
    """What one backend may write to."""

    scratch: Path
    root: Path  # in `scratch`
    project: Path  # in `root`
    log: Path


class Site(Protocol):
    """Where builds run."""

    @property
    def target(self) -> Target:
        """The Python that runs them, and its system."""

    @property
    def place(self) -> str:
        """As "on this host"."""

    @property
    def key(self) -> str:
        """A cached result is good only while this stays the same."""

    @property
    def has_compiler(self) -> bool:
        """And Python's headers."""

    def backend(self, copy: Copy, build_system: Mapping[str, object]) -> "Backend": ...


class Backend(abc.ABC):
    def __init__(self, copy: Copy) -> None:
        self.copy = copy
        self.output = ""  # of the last hook
        self._installed: set[str] | None = None
        copy.log.parent.mkdir(parents=True, exist_ok=True)
        copy.log.write_bytes(b"")

    def provide(self, wheels: Mapping[str, Path]) -> None:
        """Install exactly these wheels in the environment. The keys are their file names."""
        if self._installed is None or not self._installed <= wheels.keys():
            self._new_environment()
            self._installed = set()
        for filename in sorted(wheels.keys() - self._installed):
            self._install(wheels[filename], filename)
        self._installed |= wheels.keys()

    @abc.abstractmethod
    def further_requirements(self, distribution: Distribution) -> list[str]:
        """Return what the backend itself asks for."""

    @abc.abstractmethod
    def metadata(self) -> bytes: ...

    @abc.abstractmethod
    def build(self, distribution: Distribution) -> Path: ...

    def as_seen(self, path: Path) -> str:
        """Return a path in the copy, as the build sees it."""
        return str(path)

    @property
    def went_online(self) -> bool:
        """Whether any hook so far has looked up a host's name."""
        return False

    @abc.abstractmethod
    def _new_environment(self) -> None: ...

    @abc.abstractmethod
    def _layout(self) -> tuple[dict[str, str], str, bool]:
        """Return the environment's folders by scheme, its Python, and whether it is Windows'."""

    def _install(self, path: Path, filename: str) -> None:
        import installer
        from installer.destinations import SchemeDictionaryDestination
        from installer.sources import WheelFile
        from installer.utils import get_launcher_kind

        folders, python, is_windows = self._layout()
        kind = get_launcher_kind() if is_windows else "posix"
        with open_wheel(path, filename) as wheel, warnings.catch_warnings(action="ignore"):
            wheel.check_installable()
            places = SchemeDictionaryDestination(folders, python, kind, overwrite_existing=True)
            installer.install(WheelFile(wheel.archive), places, {})

    def _note(self, output: str) -> None:
        self.output = output.replace("\r\n", "\n")
        with self.copy.log.open("a", encoding="utf-8") as log:
            log.write(self.output)
