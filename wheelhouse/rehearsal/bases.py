"""Finds the Python that has the server's packages, for a test install of a bundle that builds on those."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from wheelhouse.model.records import Closure
from wheelhouse.model.specifiers import same_version
from wheelhouse.targets.installed import InstalledPackage, is_environment, read_installed, visible_folders
from wheelhouse.targets.target import Target

IN_ANY_ENVIRONMENT = frozenset({"pip", "setuptools", "wheel"})


def host_environments(closures: Sequence[Closure], named: Iterable[Path]) -> dict[str, Path]:
    """Return the Python of each environment of this machine that has the server's packages, with its folder.

    `named` are those of --since. The packages are never taken from an index, which may have a stranger's package
    with a private one's name.
    """
    activated = [Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
    pythons: dict[str, Path] = {}
    for folder in (path.resolve() for path in (*named, *activated, Path(sys.prefix))):
        if is_environment(folder) and any(_can_be_base(folder, closure) for closure in closures):
            places = (folder / name for name in ("bin/python", "Scripts/python.exe", "python.exe"))
            pythons |= {str(place): folder for place in places if place.is_file()}
    return pythons


def packages_of(system: Target) -> Mapping[str, InstalledPackage]:
    return system.probe.python_packages if system.probe else {}


def distance(closure: Closure, system: Target) -> tuple[int, int]:
    """Count the needed packages that a Python lacks, and then all in which it differs from the server's."""
    present = packages_of(system)
    missing = [one for one in closure.relies_on if one.version and one.name not in present]
    different = [
        name
        for name, package in closure.base_packages.items()
        if name not in present or not same_version(package.version, present[name].version)
    ]
    return len(missing), len(different)


def other_versions(closure: Closure, system: Target) -> list[str]:
    """Describe each needed package that a Python has at another version than the server."""
    present = packages_of(system)
    return [
        f"{one.name} {present[one.name].version} instead of {one.version}"
        for one in closure.relies_on
        if one.version and one.name in present and not same_version(one.version, present[one.name].version)
    ]


def _can_be_base(folder: Path, closure: Closure) -> bool:
    wanted = {relied.name for relied in closure.relies_on} or closure.base_packages.keys() - IN_ANY_ENVIRONMENT
    if not wanted:
        return False
    present = read_installed(visible_folders(folder)).keys()
    needed = {relied.name for relied in closure.relies_on if relied.version}
    return needed <= present and not present.isdisjoint(wanted)
