"""The typed records that a manifest and a lock of ours share."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from wheelhouse.model.records import Closure, DistFile, Package, Provenance, ServerBuild
from wheelhouse.model.reliance import Relied, ServerState
from wheelhouse.model.url import scheme_of
from wheelhouse.targets.target import LAST_PATCH, Target, patch_ranges

FOLDER_INDEX = "file:"  # stands for any index that is a folder of the host

Count = Annotated[int, Meta(ge=0)]
PatchRanges = Annotated[
    list[Annotated[list[Annotated[int, Meta(ge=0, le=LAST_PATCH)]], Meta(min_length=2, max_length=2)]],
    Meta(min_length=1, max_length=LAST_PATCH + 1),
]


class Machine(Struct, kw_only=True):
    implementation: Literal["cpython", "pypy"]
    python: tuple[Count, Count]
    patch: Count | None = None
    abi: str
    system: Literal["glibc", "musl", "macos", "windows"]
    system_version: tuple[Count, Count] | None = None
    cpu: str


class Needs(Struct, kw_only=True):
    """What the installer holds a server to."""

    implementation: str
    python: tuple[int, int]
    abi: str | None
    system: str
    system_version: tuple[int, int] | None
    cpu: str
    patches: list[list[int]]


class ClosureRecord(Struct, kw_only=True):
    """All but the packages."""

    name: str
    machine: Machine
    patches: PatchRanges
    excluded: tuple[str, ...]
    overrides: tuple[str, ...]
    no_deps: bool
    replacements: dict[str, str] | msgspec.UnsetType = msgspec.UNSET
    conditional: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET
    relies_on: tuple[Relied, ...] | msgspec.UnsetType = msgspec.UNSET
    supplied: tuple[Relied, ...] | msgspec.UnsetType = msgspec.UNSET
    server_state: ServerState | msgspec.UnsetType = msgspec.UNSET

    def closure(self, packages: Sequence[Package]) -> Closure:
        """Build the closure.

        Raises ValueError where a package needs one that is not there.
        """
        names = {package.name for package in packages}
        if absent := sorted({name for package in packages for name in package.requires} - names):
            raise ValueError(f"{self.name} lacks {', '.join(absent)}")
        target = Target(self.name, **msgspec.structs.asdict(self.machine))
        patches = tuple(patch for low, high in self.patches for patch in range(low, high + 1))
        steering = self.excluded, self.overrides, self.no_deps
        replacements, conditional = self.replacements or {}, self.conditional or ()
        return Closure(
            target,
            tuple(packages),
            patches,
            *steering,
            replacements=replacements,
            conditional=conditional,
            relies_on=self.relies_on or (),
            supplied=self.supplied or (),
            server_state=self.server_state or ServerState(),
        )


def closure_fields(closure: Closure) -> dict[str, Any]:
    return {
        "name": closure.target.name,
        "machine": msgspec.convert(closure.target, Machine, from_attributes=True),
        "patches": patch_ranges(closure.patches),
        "excluded": closure.excluded,
        "overrides": closure.overrides,
        "no_deps": closure.no_deps,
        "replacements": dict(closure.replacements) or msgspec.UNSET,
        "conditional": closure.conditional or msgspec.UNSET,
        "relies_on": closure.relies_on or msgspec.UNSET,
        "supplied": closure.supplied or msgspec.UNSET,
        "server_state": msgspec.UNSET if closure.server_state == ServerState() else closure.server_state,
    }


class SourceRecord(Struct, omit_defaults=True):
    kind: Literal["sdist", "folder", "git"]
    url: str = ""
    sha256: str | None = None
    commit: str | None = None
    ref: str | None = None
    subdirectory: str = ""
    filename: str = ""


class NodeRecord(Struct, kw_only=True, omit_defaults=True):
    """A package's place in the graph, and its source."""

    layer: Count
    extras: tuple[str, ...]
    requires: dict[str, str]
    requested: tuple[str, ...]
    requires_python: str
    source: SourceRecord | None = None
    yanked: str | None = None  # the index's reason, which may be empty

    def package(self, name: str, version: str, file: DistFile, build: ServerBuild | None = None) -> Package:
        source = Provenance(**msgspec.structs.asdict(self.source)) if self.source else None
        graph = self.layer, self.extras, self.requires, self.requested
        file = dataclasses.replace(file, yanked=self.yanked)
        return Package(name, version, file, *graph, self.requires_python, source, build)


def node_fields(package: Package) -> dict[str, Any]:
    return {
        "layer": package.layer,
        "extras": package.extras,
        "requires": dict(package.requires),
        "requested": package.requested,
        "requires_python": package.requires_python,
        "source": package.source and _source_record(package.source),
        "yanked": package.file.yanked,
    }


def _source_record(source: Provenance) -> SourceRecord:
    if scheme_of(source.url.removeprefix("git+")) in ("", "file"):
        # Where it lay on the host is nobody's business, and a checkout's folder may have any name.
        source = dataclasses.replace(source, url=source.url.rpartition("/")[2] if source.kind == "sdist" else "")
    return msgspec.convert(source, SourceRecord, from_attributes=True)


def recorded_index(index: str | None) -> str | None:
    return FOLDER_INDEX if index and scheme_of(index) == "file" else index
