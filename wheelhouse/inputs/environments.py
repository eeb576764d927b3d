"""`-r ENVIRONMENT`: a virtual environment or a conda prefix as the list of what to bundle. None of its code is run."""

import contextlib
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelhouse.errors import BadWheelError, UsageError
from wheelhouse.host.text import some_of
from wheelhouse.inputs.frozen import LAPTOP_ONLY
from wheelhouse.inputs.gathering import Gathering
from wheelhouse.inputs.paths import file_url
from wheelhouse.inputs.reader import BadInputError
from wheelhouse.inputs.statements import Statement
from wheelhouse.model.graph import discoverers
from wheelhouse.model.specifiers import installed_version
from wheelhouse.model.url import scheme_of
from wheelhouse.targets.installed import (
    InstalledPackage,
    python_version_of,
    read_installed,
    site_folders,
    visible_folders,
)
from wheelhouse.targets.names import parse_target
from wheelhouse.wheels.metadata import Metadata, dependencies, extras_named, names_needed

_SEEDED = ("pip", "setuptools", "wheel", "distribute", "pkg-resources")  # by whatever made the environment
_OWN_SYSTEM = {"windows": ("pywin", "pypiwin", "win", "pyreadline"), "macos": ("app", "pyobjc", "tensorflow-m")}


def add_environment(gathering: Gathering, folder: Path) -> None:
    """Ask for the packages that nothing else there needs, and hold all the others to their versions.

    So each target gets the dependencies that it needs itself, and not those of the environment's own system.
    """
    packages = _read_packages(gathering, folder)
    roots = _Graph(packages, _markers_of(folder)).roots()
    systems = {target.system for target in gathering.targets}
    if dropped := [name for name in roots if _is_for_another_system(name, systems)]:
        gathering.reader.warn(
            str(folder), f"skipped, because they are specific to that machine or its tools: {some_of(dropped, 10)}"
        )
    if len(dropped) == len(roots):
        raise BadInputError("this environment has no Python packages to bundle")
    if (folder / "conda-meta").is_dir():
        text = (
            "only its Python packages are included, from the index. To include its conda packages, pass it to --conda"
        )
        gathering.reader.warn(str(folder), text)
    for name, package in packages.items():
        origin, extras = f"{folder} ({name})", ",".join(roots.get(name, ()))
        wanted = f"{name}[{extras}]" if extras else name
        if package.url:  # an index may have a stranger's package of that name
            url = package.url if scheme_of(package.url) else file_url(Path(package.url))
            gathering.stated.roots.append(Statement(f"{wanted} @ {url}", origin, (Path(),)))
        elif name in roots and name not in dropped:
            gathering.stated.roots.append(Statement(f"{wanted}=={installed_version(package.version)}", origin, ()))
        else:
            pin = f"{name}=={installed_version(package.version)}"
            gathering.stated.constraints.append(Statement(pin, origin, (), is_constraint=True))


def _read_packages(gathering: Gathering, folder: Path) -> dict[str, InstalledPackage]:
    """Read its own packages, and those that they need of the Python that it was made from."""
    own, visible = read_installed(site_folders(folder)), read_installed(visible_folders(folder))
    if visible.keys() == own.keys():
        return own
    needed = discoverers(_Graph(visible, _markers_of(folder)).edges(), own)
    if unused := sorted(visible.keys() - needed.keys() - set(_SEEDED)):
        text = (
            f"it also sees {some_of(unused)}, outside the environment. If your code imports one, add it to the command"
        )
        gathering.reader.warn(str(folder), text)
    return {name: package for name, package in visible.items() if name in needed}


def _is_for_another_system(name: str, systems: Collection[str]) -> bool:
    is_of_a_target = all(name.startswith(_OWN_SYSTEM.get(system, ())) for system in systems)
    return bool(LAPTOP_ONLY.fullmatch(name)) and not is_of_a_target


def _markers_of(folder: Path) -> dict[str, str]:
    """Guess the markers of the environment's own machine."""
    platform = "macosx_11_0_arm64" if sys.platform == "darwin" else "manylinux_2_17_x86_64"
    if (folder / "Scripts").is_dir() and not (folder / "bin").is_dir():
        platform = "win_amd64"
    with contextlib.suppress(UsageError):  # its version is unknown, or is not supported
        return parse_target(f"cp{(python_version_of(folder) or '').replace('.', '')}-{platform}").markers()
    return parse_target(f"cp312-{platform}").markers()


class _Graph:
    def __init__(self, packages: Mapping[str, InstalledPackage], markers: Mapping[str, str]) -> None:
        self._packages, self._markers = packages, markers
        self._metadata = {
            name: Metadata(name, package.version, "", package.requires or (), frozenset())
            for name, package in packages.items()
        }

    def edges(self) -> dict[str, set[str]]:
        return {name: self._needed_by(name) for name in self._packages}

    def roots(self) -> dict[str, list[str]]:
        """Name the packages that the user seems to have asked for, each with its extras."""
        own = {name: package for name, package in self._packages.items() if name not in _SEEDED}
        edges = self.edges()
        needed = {other for name in own for other in edges[name]}
        needed_elsewhere = {other for name in own for other in names_needed(self._metadata[name])} - needed
        # uv, conda and `pip install -r FREEZE` mark every package as requested.
        marks_tell = not all(package.is_requested for package in own.values())
        chosen = {name for name, one in own.items() if marks_tell and one.is_requested and one.installer == "pip"}
        loose = {name for name in own.keys() - needed if name not in needed_elsewhere or own[name].is_requested}
        extras = {name: self._extras_in_use(name, loose - chosen) for name in sorted(loose | chosen)}
        for name, used in extras.items():
            edges[name] |= {other for extra in used for other in self._needed_by(name, extra)}
        of_extras = {other for name in extras for other in edges[name] if name not in edges.get(other, ())}
        roots = {name: used for name, used in extras.items() if name in chosen or name not in of_extras}
        reached = discoverers(edges, [*roots, *needed_elsewhere - loose])
        for name in own:  # those of a cycle all need one another
            if name not in reached:
                roots[name] = extras.get(name, [])
                reached |= discoverers(edges, [name])
        return roots

    def _extras_in_use(self, name: str, unexplained: Collection[str]) -> list[str]:
        """Find each extra that is wholly installed, and that explains a package which nothing else does."""
        found = []
        for extra in extras_named(self._metadata[name]):
            wanted = self._requirements(name, extra)
            if all(map(self._is_met, wanted)) and self._needed_by(name, extra) & set(unexplained):
                found.append(extra)
        return found

    def _is_met(self, requirement: Requirement) -> bool:
        package = self._packages.get(canonicalize_name(requirement.name))
        return package is not None and requirement.specifier.contains(installed_version(package.version), True)

    def _needed_by(self, name: str, extra: str = "") -> set[str]:
        """Name its dependencies there, with those of the extras that it asks of them."""
        found = set[str]()
        for requirement in self._requirements(name, extra):
            other = canonicalize_name(requirement.name)
            further = (one for asked in requirement.extras for one in self._requirements(other, asked))
            found |= {other, *(canonicalize_name(one.name) for one in further)}
        return found - {name}

    def _requirements(self, name: str, extra: str) -> list[Requirement]:
        if name in self._metadata:
            with contextlib.suppress(BadWheelError):  # the index's wheel is read again, and its faults are told then
                found = dependencies(self._metadata[name], self._markers, canonicalize_name(extra))
                return [dependency.requirement for dependency in found]
        return []
