"""pylock.toml, of PEP 751: wheelhouse's own, and any other tool's."""

import dataclasses
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from packaging import pylock
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename

from wheelhouse.inputs.document import Document, checked
from wheelhouse.inputs.locks.records import FORMAT_VERSION, Choice, Environment, Lock, LockEntry, check_format, digests
from wheelhouse.inputs.markers import holds, names
from wheelhouse.inputs.projects.locations import git_url, with_subdirectory
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.model.url import filename_in

Named = TypeVar("Named", pylock.PackageWheel, pylock.PackageSdist)

logging.getLogger(pylock.__name__).addHandler(logging.NullHandler())  # it would print of a newer minor version


class _Own(msgspec.Struct):
    """As much of [tool.wheelhouse] as bears on resolving again."""

    format_version: int = FORMAT_VERSION
    machine: Any = None
    overrides: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    replacements: dict[str, str] = {}
    no_deps: bool = False


class _File(msgspec.Struct):
    name: str | None = None
    url: str | None = None
    path: str | None = None
    hashes: dict[str, str] = {}

    @property
    def filename(self) -> str:
        return self.name or (Path(self.path.replace("\\", "/")).name if self.path else filename_in(self.url or ""))


class _Files(msgspec.Struct):
    name: str
    wheels: list[_File] = []
    sdist: _File | None = None
    archive: _File | None = None


class _Outline(msgspec.Struct):
    packages: list[_Files] = []


def read(document: Document, reader: Reader) -> Lock:
    data = document.toml()
    check_format(data.get("lock-version"), 1)
    lock = _parse(data)
    own = checked((lock.tool or {}).get("wheelhouse", {}), _Own, "pylock")
    if own.format_version > FORMAT_VERSION:
        raise BadInputError("it has a newer format than this wheelhouse reads; upgrade wheelhouse")
    entries = tuple(map(_entry, lock.packages, document.origins_of_tables("packages", len(lock.packages))))
    defaults = names(lock.default_groups or ())

    def select(choice: Choice, environment: Environment) -> list[LockEntry]:
        choice = Choice(choice.extras, choice.groups | defaults)
        return [entry for entry in entries if holds(entry.marker, environment, choice)]

    return Lock(
        document.path or Path(document.name),
        "pylock",
        entries,
        select,
        offers=Choice(names(lock.extras or ()), names(lock.dependency_groups or ()) | defaults),
        requires_python=(data["requires-python"],) if lock.requires_python is not None else (),
        environments=tuple(data.get("environments", ())),
        overrides=own.overrides,
        excluded=names(own.excluded),
        replacements=own.replacements,
        no_deps=own.no_deps,
        is_own=own.machine is not None,
        pylock=lock,
    )


def _parse(data: Mapping[str, Any]) -> pylock.Pylock:
    """Parse a pylock file.

    packaging refuses some of what an audit is there to report, and the old file names that our own locks may have.

    So it is given placeholders for a missing file, a missing hash and such a name, and the real values are put back.
    """
    outlines = checked(data, _Outline, "pylock").packages
    packages = [*map(_with_placeholders, data.get("packages", ()), outlines)]
    try:
        lock = pylock.Pylock.from_dict({"created-by": "", **data, "packages": packages})
    except pylock.PylockValidationError as error:
        raise BadInputError(f"this is not a valid pylock: {str(error).partition(chr(10))[0]}") from None
    return dataclasses.replace(lock, packages=[*map(_restored, lock.packages, outlines)])


def _with_placeholders(table: Mapping[str, Any], outline: _Files) -> dict[str, Any]:
    name = canonicalize_name(outline.name)
    stem = f"{name.replace('-', '_')}-{str(table.get('version', 0)).replace('-', '_')}"

    def acceptable(file: Mapping[str, Any], written: _File, suffix: str) -> dict[str, Any]:
        found = {**file, "hashes": written.hashes or {"none": ""}}
        if not (written.url or written.path):  # PDM leaves them out; the file is then looked for on the index
            found["path"] = written.filename or stem
        try:
            (parse_wheel_filename if suffix.endswith(".whl") else parse_sdist_filename)(written.filename)
        except ValueError:
            found["name"] = stem + suffix
        return found

    found = {**table, "name": name}
    found["wheels"] = [
        acceptable(file, written, "-py3-none-any.whl")
        for file, written in zip(table.get("wheels", ()), outline.wheels, strict=True)
    ]
    for key, written in (("sdist", outline.sdist), ("archive", outline.archive)):
        if written:
            found[key] = acceptable(table[key], written, ".tar.gz")
    if not (outline.wheels or table.keys() & {"sdist", "archive", "vcs", "directory"}):
        found["archive"] = {"path": stem, "hashes": {"none": ""}}
    return found


def _restored(package: pylock.Package, outline: _Files) -> pylock.Package:
    sdist, archive = None, None
    pairs = zip(package.wheels or (), outline.wheels, strict=True)
    wheels = [_as_written(file, written) for file, written in pairs]
    if package.sdist and outline.sdist:
        sdist = _as_written(package.sdist, outline.sdist)
    if package.archive and outline.archive:
        archive = dataclasses.replace(package.archive, hashes=outline.archive.hashes)
    return dataclasses.replace(package, wheels=wheels, sdist=sdist, archive=archive)


def _as_written(file: Named, written: _File) -> Named:
    return dataclasses.replace(file, name=written.filename, hashes=written.hashes, path=written.path)


def _entry(package: pylock.Package, origin: str) -> LockEntry:
    named: list[pylock.PackageWheel | pylock.PackageSdist] = [*(package.wheels or ()), *filter(None, [package.sdist])]
    vcs, archive, direct = package.vcs, package.archive, None
    files = [archive] if archive else named
    places = tuple(file.path or file.url or "" for file in files)
    if vcs:
        direct = vcs.type + git_url(vcs.url or vcs.path or "", vcs.commit_id, vcs.subdirectory).removeprefix("git")
    elif package.directory:
        direct = f"{package.directory.path}/{package.directory.subdirectory or ''}".rstrip("/")
    elif archive:
        direct = with_subdirectory(places[0], archive.subdirectory)
    needs = (dependency.get("name") for dependency in package.dependencies or ())
    return LockEntry(
        name=package.name,
        version=str(package.version) if package.version else None,
        specifier=f"=={package.version}" if package.version else "",
        hashes=digests(f"{name}:{digest}" for file in files for name, digest in file.hashes.items()),
        marker=str(package.marker) if package.marker else None,
        urls=tuple(filter(None, [*(file.url for file in files), vcs.url if vcs else None, package.index])),
        filenames=(filename_in(places[0]),) if archive else tuple(file.name or "" for file in named),
        git_ref=vcs.requested_revision if vcs else None,
        git_commit=vcs.commit_id if vcs else None,
        dependencies=tuple(canonicalize_name(name) for name in needs if isinstance(name, str)),
        origin=origin,
        index=package.index,
        files=places if not direct and all(places) else (),
        direct=direct,
    )
