"""manifest.json, typed."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from packaging.version import Version

from wheelhouse.contents.assets import Assets
from wheelhouse.contents.layout import BundledTarget, machine_needs, tool_member, wheel_member
from wheelhouse.contents.records import (
    ClosureRecord,
    Count,
    Needs,
    NodeRecord,
    closure_fields,
    node_fields,
    recorded_index,
)
from wheelhouse.errors import BundleError
from wheelhouse.model.job_record import JobRecord
from wheelhouse.model.records import DistFile, Library, Package, ServerBuild
from wheelhouse.offline.bundle.manifest import ASSETS, FORMAT, FORMAT_VERSION, IS_STOCK
from wheelhouse.offline.bundle.names import is_plain
from wheelhouse.version import __version__
from wheelhouse.wheels import legacy


class _FileRecord(NodeRecord):
    name: Annotated[str, Meta(pattern=r"\A[a-z0-9]([a-z0-9-]*[a-z0-9])?\Z")]
    version: str
    path: str
    sha256: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    size: Count
    index: str | None


class BuildRecord(Struct):
    requires: list["PackageRecord"]
    compiles: bool


class PackageRecord(_FileRecord, kw_only=True):
    build: BuildRecord | None = None
    pip: str | None = None  # the role of the pip that installs it, if that is not the newest

    def __post_init__(self) -> None:
        Version(self.version)
        if not is_plain(self.path):
            raise ValueError(f"it refers to a file outside the bundle: {self.path!r}")


class TargetRecord(ClosureRecord, kw_only=True):
    needs: Needs
    tools: dict[str, PackageRecord]
    libraries: tuple[Library, ...] = ()
    optional_libraries: tuple[Library, ...] = ()
    packages: list[PackageRecord]


class Manifest(Struct, kw_only=True):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    created_by: str = f"wheelhouse {__version__}"
    job: JobRecord | None = None  # from version 3 on
    targets: list[TargetRecord]
    assets: Assets = msgspec.field(default=Assets(), name=ASSETS)


def render_manifest(targets: Sequence[BundledTarget], assets: Assets, job: JobRecord, *, is_stock: bool = False) -> str:
    data = msgspec.to_builtins(Manifest(job=job, targets=[*map(_target_record, targets)]))
    del data[ASSETS]
    if is_stock:
        data[IS_STOCK] = True
    return json.dumps({**data, ASSETS: assets.record()} if assets else data, indent=1) + "\n"


def read_manifest(data: Mapping[str, Any], bundle: Path) -> tuple[tuple[BundledTarget, ...], Assets]:
    """Read a manifest.

    `data` has passed the installer's check of its format. Each file's URL is its place in `bundle`.
    """
    try:
        manifest = msgspec.convert(data, Manifest)
        targets = tuple(_read_target(record, bundle.absolute(), manifest.job) for record in manifest.targets)
        return targets, manifest.assets
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise BundleError(f"the manifest of {bundle} is damaged: {error}", hint="Copy the bundle again.") from None


def _target_record(bundled: BundledTarget) -> TargetRecord:
    return TargetRecord(
        **closure_fields(bundled.closure),
        needs=machine_needs(bundled.closure),
        tools={role: _package_record(tool, tool_member(tool)) for role, tool in sorted(bundled.tools.items())},
        libraries=bundled.libraries,
        optional_libraries=bundled.optional_libraries,
        packages=[
            _package_record(package, wheel_member(package), is_legacy=package.file.filename in bundled.legacy_wheels)
            for package in bundled.closure.packages
        ],
    )


def _package_record(package: Package, member: str, *, is_legacy: bool = False) -> PackageRecord:
    file, build = package.file, None
    assert file.sha256 is not None and file.size is not None, "it has been fetched"
    if package.build:
        tools = [_package_record(tool, wheel_member(tool, "build")) for tool in package.build.requires]
        build = BuildRecord(tools, package.build.compiles)
    return PackageRecord(
        package.name,
        package.version,
        member,
        file.sha256,
        file.size,
        recorded_index(file.index),
        **node_fields(package),
        build=build,
        pip=legacy.ROLE if is_legacy else None,
    )


def _read_target(record: TargetRecord, bundle: Path, job: JobRecord | None) -> BundledTarget:
    return BundledTarget(
        record.closure([_read_package(package, bundle, "wheels") for package in record.packages]),
        {role: _read_package(tool, bundle, "tools") for role, tool in record.tools.items()},
        record.libraries,
        record.optional_libraries,
        frozenset(package.path.rpartition("/")[2] for package in record.packages if package.pip),
        job=job,
    )


def _read_package(record: PackageRecord, bundle: Path, folder: str) -> Package:
    place, build = bundle / record.path, None
    if record.build:
        tools = (_read_package(tool, bundle, "build") for tool in record.build.requires)
        build = ServerBuild(tuple(tools), record.build.compiles)
    file = DistFile(place.name, place.as_uri(), {"sha256": record.sha256}, record.size, index=record.index)
    package = record.package(record.name, record.version, file, build)
    if record.path != wheel_member(package, folder):  # the installer would take another file than an audit reads
        raise ValueError(f"{record.path} should be {wheel_member(package, folder)}")
    return package
