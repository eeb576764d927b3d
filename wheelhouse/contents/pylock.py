"""Locks in the format of PEP 751, one for each target."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import tomli_w
from packaging.utils import NormalizedName
from packaging.version import Version

from wheelhouse.contents.layout import BundledTarget
from wheelhouse.contents.records import (
    FOLDER_INDEX,
    ClosureRecord,
    NodeRecord,
    closure_fields,
    node_fields,
    recorded_index,
)
from wheelhouse.inputs.locks import Lock
from wheelhouse.inputs.locks.records import FORMAT_VERSION
from wheelhouse.model.job_record import JobRecord
from wheelhouse.model.records import Closure, DistFile, Package
from wheelhouse.model.url import local_path
from wheelhouse.targets.target import LAST_PATCH, Target

if TYPE_CHECKING:
    from packaging import pylock


class _LockRecord(ClosureRecord, kw_only=True):
    """[tool.wheelhouse]"""

    install_order: list[str]
    job: JobRecord | None = None  # from version 2 on


class _EntryRecord(NodeRecord, kw_only=True):
    """[packages.tool.wheelhouse]"""

    version: str | None = None  # of a folder or a repository, which PEP 751 allows none
    folder_index: bool = False  # it came from an index that is a folder of the host


def lock_name(target: Target) -> str:
    return f"pylock.{target.slug}.toml"


def source_location(package: Package, folder: Path) -> dict[str, str]:
    """Return where the package came from, as a lock in `folder` should name it."""
    path = local_path(package.file.url)
    if path is None:
        return {"url": package.file.url}
    try:
        return {"path": Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()}
    except ValueError:  # on another Windows drive
        return {"path": path.as_posix()}


def render_pylock(closure: Closure, job: JobRecord, locate: Callable[[Package], Mapping[str, str]]) -> str:
    record = _LockRecord(
        **closure_fields(closure), install_order=[package.name for package in closure.packages], job=job
    )
    packages = sorted(closure.packages, key=lambda package: package.name)
    # Plain tables, in the specification's order. packaging's records are slow to load and to convert.
    lock = {
        "lock-version": "1.0",
        "created-by": "wheelhouse",
        "requires-python": _requires_python(closure),
        "environments": [_environment(closure.target)],
        "packages": [_entry(package, locate(package)) for package in packages],
        "tool": {"wheelhouse": {"format_version": FORMAT_VERSION, **_table(record)}},
    }
    return tomli_w.dumps(lock)


def target_in(lock: Lock) -> BundledTarget | None:
    """Read the target of a lock file.

    None for another tool's lock. Raises ValueError for one of ours that has been edited.
    """
    if lock.pylock is None or not lock.is_own:
        return None
    try:
        record = msgspec.convert((lock.pylock.tool or {}).get("wheelhouse"), _LockRecord)
        packages = {entry.name: _package(entry, lock.path.parent) for entry in lock.pylock.packages}
    except msgspec.ValidationError as error:
        raise ValueError(error) from None
    if sorted(record.install_order) != sorted(entry.name for entry in lock.pylock.packages):
        raise ValueError("its install order does not match its packages")
    closure = record.closure([packages[NormalizedName(name)] for name in record.install_order])
    return BundledTarget(closure, from_lock=True, job=record.job)


def _requires_python(closure: Closure) -> str:
    python, patches = closure.target.minor_version, closure.patches
    clauses = [f"=={python}.*"]
    clauses += [f">={python}.{patches[0]}"] if patches[0] else []
    clauses += [f"!={python}.{patch}" for patch in range(patches[0], patches[-1]) if patch not in patches]
    clauses += [f"<={python}.{patches[-1]}"] if patches[-1] < LAST_PATCH else []
    return ",".join(clauses)


def _environment(target: Target) -> str:
    markers = target.markers()
    keys = ["implementation_name", "platform_system", *(["platform_machine"] if target.cpu != "win32" else [])]
    return " and ".join(f"{key} == '{markers[key]}'" for key in keys)


def _entry(package: Package, location: Mapping[str, str]) -> dict[str, Any]:
    files, index = _files(package, location), recorded_index(package.file.index)
    is_tree = "vcs" in files or "directory" in files
    record = _EntryRecord(
        **node_fields(package), version=package.version if is_tree else None, folder_index=index == FOLDER_INDEX
    )
    entry = {
        "name": package.name,
        "version": None if is_tree else str(Version(package.version)),
        "dependencies": [{"name": name} for name in package.requires] or None,
        **{key: files.get(key) for key in ("vcs", "directory", "archive")},
        "index": None if record.folder_index else index,
        **{key: files.get(key) for key in ("sdist", "wheels")},
        "tool": {"wheelhouse": _table(record)},
    }
    return _without_nulls(entry)


def _files(package: Package, location: Mapping[str, str]) -> dict[str, Any]:
    file, source = package.file, package.source
    measures = _without_nulls({**location, "size": file.size, "hashes": {"sha256": file.sha256}})
    if file.is_wheel:
        return {"wheels": [{"name": file.filename, **measures}]}
    if package.build or source is None or (source.kind == "sdist" and not source.subdirectory):
        return {"sdist": {"name": file.filename, **measures}}
    within = {"subdirectory": source.subdirectory} if source.subdirectory else {}
    if source.kind == "git":
        vcs = {"type": "git", "url": source.url, "requested-revision": source.ref, "commit-id": source.commit or ""}
        return {"vcs": _without_nulls(vcs) | within}
    if source.kind == "folder":
        return {"directory": {**location, **within}}
    return {"archive": measures | within}


def _without_nulls(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML has no null."""
    return {key: value for key, value in table.items() if value is not None}


def _table(record: msgspec.Struct) -> dict[str, Any]:
    table: dict[str, Any] = msgspec.to_builtins(record)
    if "machine" in table:
        table["machine"] = _without_nulls(table["machine"])
    return table


def _package(entry: "pylock.Package", folder: Path) -> Package:
    record = msgspec.convert((entry.tool or {}).get("wheelhouse"), _EntryRecord)
    version = str(entry.version or Version(record.version or ""))
    named = entry.sdist or next(iter(entry.wheels or ()), None)
    measured = named or entry.archive
    filename = named.name if named else f"{entry.name}-{version}.tar.gz"
    if not filename or (place := measured or entry.vcs or entry.directory) is None:
        raise ValueError(f"{entry.name} has no file")
    file = DistFile(
        filename,
        getattr(place, "url", None) or (folder / (place.path or "")).absolute().as_uri(),
        measured.hashes if measured else {},
        measured.size if measured else None,
        index=FOLDER_INDEX if record.folder_index else entry.index,
    )
    return record.package(entry.name, version, file)
