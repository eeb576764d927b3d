"""Reads conda-lock.yml and pixi.lock."""

import functools
from typing import Any

import msgspec
import yaml

from wheelhouse.inputs.conda.environment import Environment, LockedWheel, locked_package
from wheelhouse.inputs.conda.environment_yml import yaml_problem
from wheelhouse.inputs.document import Document, checked
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.model.url import redact

_NEWEST = {"conda-lock.yml": 1, "pixi.lock": 7}
_LAST_PIXI_AS_CONDA_LOCK = 3  # up to this version, pixi wrote conda-lock's layout


class _Versioned(msgspec.Struct):
    version: str = "1"


class _Entry(msgspec.Struct):
    name: str
    version: str
    platform: str
    url: str
    manager: str = "conda"
    hash: dict[str, str] | str = {}
    dependencies: dict[str, str] | list[str] | None = None
    category: str = "main"


class _Channel(msgspec.Struct):
    url: str


class _Metadata(msgspec.Struct):
    channels: list[_Channel | str] = []


class _CondaLock(msgspec.Struct):
    package: list[_Entry]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


class _PixiPackage(msgspec.Struct):
    conda: str = ""
    pypi: str = ""
    conda_source: str = ""
    url: str = ""  # up to version 5, in place of the fields above
    path: str = ""
    name: str = ""
    version: str = ""
    sha256: str = ""
    md5: str = ""
    depends: list[str] | None = None


class _PixiEnvironment(msgspec.Struct):
    channels: list[_Channel | str] = []
    packages: dict[str, list[_PixiPackage]] = {}


class _PixiPlatform(msgspec.Struct):
    name: str
    subdir: str = ""


class _PixiLock(msgspec.Struct):
    environments: dict[str, _PixiEnvironment]
    packages: list[_PixiPackage] = []
    platforms: list[_PixiPlatform] = []


def read_lock(document: Document, reader: Reader) -> Environment:
    kind, data = document.kind, document.parsed(_load, "YAML")
    version = int(checked(data, _Versioned, kind).version)
    is_old_pixi = "environments" not in data and version <= _LAST_PIXI_AS_CONDA_LOCK
    if version > _NEWEST[kind] and not is_old_pixi:
        raise BadInputError(f"this is version {version} of {kind}, and wheelhouse reads up to {_NEWEST[kind]}")
    if is_old_pixi or kind == "conda-lock.yml":
        return _read_conda_lock(checked(data, _CondaLock, kind), document, reader)
    return _read_pixi_lock(checked(data, _PixiLock, kind), document, reader)


@functools.lru_cache(maxsize=2)
def _load(text: str) -> Any:
    """Load YAML with every value as text, so that version 1.10 stays as it is."""
    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(yaml_problem(error)) from None


def _read_conda_lock(lock: _CondaLock, document: Document, reader: Reader) -> Environment:
    environment = Environment(document.name, document.folder, _urls(lock.metadata.channels))
    for entry in lock.package:
        if entry.category != "main":
            continue
        origin = f"{document.name}: {entry.name}"
        hashes = entry.hash if isinstance(entry.hash, dict) else {}
        if entry.manager != "conda":
            wheel = LockedWheel(entry.name, entry.version, entry.url, origin, entry.platform, hashes.get("sha256", ""))
            environment.wheels.append(wheel)
            continue
        depends = entry.dependencies
        if isinstance(depends, dict):
            depends = [f"{name} {versions}".strip() for name, versions in depends.items()]
        with reader.at(origin):
            listed = tuple(depends) if depends else None
            environment.locked.append(
                locked_package(entry.url, origin, document.folder, entry.platform, hashes, listed)
            )
    if others := sorted({entry.category for entry in lock.package} - {"main"}):
        reader.warn(document.name, f"only the main category is read; these are left out: {', '.join(others)}")
    return environment


def _read_pixi_lock(lock: _PixiLock, document: Document, reader: Reader) -> Environment:
    wanted = document.fragment or "default"
    if not document.fragment and len(lock.environments) == 1:
        wanted = next(iter(lock.environments))
    chosen = lock.environments.get(wanted)
    if not (chosen and chosen.packages):
        names = ", ".join(name for name, other in lock.environments.items() if other.packages) or "none"
        raise BadInputError(f"the environment {wanted} has no packages. Choose another with pixi.lock#NAME: {names}")
    environment = Environment(document.name, document.folder, _urls(chosen.channels))
    by_place = {_place(package): package for package in lock.packages}
    subdirs = {platform.name: platform.subdir for platform in lock.platforms}
    taken = set()
    for platform, references in chosen.packages.items():
        subdir = subdirs.get(platform) or platform
        if subdir in taken:  # another variant of one platform
            continue
        taken.add(subdir)
        for reference in references:
            place = _place(reference)
            package = by_place.get(place, reference)
            origin = f"{document.name}: {package.name or place.rpartition('/')[2]}"
            if reference.pypi:
                wheel = LockedWheel(package.name, package.version, place, origin, subdir, package.sha256)
                environment.wheels.append(wheel)
                continue
            if not place.endswith((".conda", ".tar.bz2")):
                cure = "Build it with `pixi build`, and add the file with --conda"
                reader.warn(
                    document.name, f"{redact(place)} is a conda package in source form, and is left out. {cure}"
                )
                continue
            hashes = {"sha256": package.sha256, "md5": package.md5}
            depends = tuple(package.depends) if package.depends else None
            with reader.at(origin):
                environment.locked.append(locked_package(place, origin, document.folder, subdir, hashes, depends))
    return environment


def _place(package: _PixiPackage) -> str:
    return package.conda or package.pypi or package.conda_source or package.url or package.path


def _urls(channels: list[_Channel | str]) -> list[str]:
    return [channel if isinstance(channel, str) else channel.url for channel in channels]
