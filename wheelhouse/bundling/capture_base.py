"""The packages that take the place of the server's own, when `--capture` runs a bundle that builds on those."""

import dataclasses
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from wheelhouse.errors import BundleError
from wheelhouse.host.text import some_of
from wheelhouse.model.records import Closure
from wheelhouse.model.specifiers import same_version
from wheelhouse.rehearsal.fitting import Fit
from wheelhouse.sandbox.host import Host
from wheelhouse.targets.installed import InstalledPackage, is_environment, read_installed, visible_folders

BASE_HINT = (
    "Add --like IMAGE with the server's image. Or install those packages in a virtual environment on this machine,"
    " activate it, and run this command again."
)
_IN_ANY_ENVIRONMENT = frozenset({"pip", "setuptools", "wheel"})


def with_environments(host: Host, closures: Sequence[Closure], named: Iterable[Path]) -> Host:
    """Put the Pythons of the environments that have the server's packages first. `named` are those of --since.

    The packages are never taken from an index: it may have a stranger's package with a private one's name.
    """
    activated = [Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
    pythons: dict[str, Path] = {}
    for folder in (path.resolve() for path in (*named, *activated, Path(sys.prefix))):
        if is_environment(folder) and any(_can_be_base(folder, closure) for closure in closures):
            places = (folder / name for name in ("bin/python", "Scripts/python.exe", "python.exe"))
            pythons |= {str(place): folder for place in places if place.is_file()}
    others = {python: prefix for python, prefix in host.pythons.items() if python not in pythons}
    return dataclasses.replace(host, pythons={**pythons, **others})


def uses_base(fit: Fit) -> bool:
    """Whether the command is to see the packages of the Python that runs the installer."""
    closure = fit.bundled.closure
    return bool(closure.server_state.kind) or any(relied.name in _packages_of(fit) for relied in closure.relies_on)


def require_base(fit: Fit, system: str) -> None:
    """Raise if the test system lacks a package that the bundle takes from the server."""
    relied = (one for one in fit.bundled.closure.relies_on if one.version)
    if missing := [f"{one.name} {one.version}" for one in relied if one.name not in _packages_of(fit)]:
        summary = f"--capture cannot run the command: it needs packages of the server, and {system} does not have them"
        raise BundleError(summary, missing, BASE_HINT)


def unseen_exclusions(fit: Fit) -> list[str]:
    """Name the excluded packages that the command had to run without."""
    seen = _packages_of(fit) if uses_base(fit) else {}
    return [name for name in fit.bundled.closure.server_state.expected if name not in seen]


def base_warning(fit: Fit) -> str:
    """Say how the packages that the command saw differ from the server's."""
    differences = "".join(f"; {text}" for text in _differences(fit))
    return (
        f"the command ran with the packages of {fit.python}, and not with the server's own{differences}."
        " On the server it may need other files. To check that, add --like IMAGE"
    )


def _differences(fit: Fit) -> Iterator[str]:
    closure, here = fit.bundled.closure, _packages_of(fit)
    changed = [
        f"{one.name} {here[one.name].version} instead of {one.version}"
        for one in closure.relies_on
        if one.version and not same_version(one.version, here[one.name].version)
    ]
    if changed:
        yield f"it had {some_of(changed)}"
    known = {*closure.server_state.packages, *(package.name for package in closure.packages), *_IN_ANY_ENVIRONMENT}
    if closure.server_state.packages and (extra := sorted(here.keys() - known)):
        yield f"it could import {some_of(extra)}, which the server does not have"


def _can_be_base(folder: Path, closure: Closure) -> bool:
    wanted = {relied.name for relied in closure.relies_on} or closure.base_packages.keys() - _IN_ANY_ENVIRONMENT
    if not wanted:
        return False
    present = read_installed(visible_folders(folder)).keys()
    needed = {relied.name for relied in closure.relies_on if relied.version}
    return needed <= present and not present.isdisjoint(wanted)


def _packages_of(fit: Fit) -> Mapping[str, InstalledPackage]:
    return fit.system.probe.python_packages if fit.python and fit.system.probe else {}
