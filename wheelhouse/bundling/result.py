"""What `bundle` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wheelhouse.bundling.output.publishing import Shipment
from wheelhouse.contents.assets import Assets
from wheelhouse.model.records import Closure, Library
from wheelhouse.planning.job_record import Inherited
from wheelhouse.rehearsal.report import Degree, Rehearsal


@dataclass(frozen=True, slots=True)
class BundleResult:
    path: Path
    digest: str  # the sha256 of SHA256SUMS
    size: int
    closures: tuple[Closure, ...]
    warnings: tuple[str, ...]
    shipment: Shipment
    libraries: Mapping[str, tuple[Library, ...]]  # by target: what the server must have
    cargo: Assets  # what is not a Python package
    degrees: Mapping[str, Degree] = field(default_factory=dict)  # by target: how much is known; none for a dry run
    rehearsals: tuple[Rehearsal, ...] = ()
    bazel_downloads: tuple[str, ...] = ()  # for a dry run: each that would be carried, with its file and line
    inherited: Inherited | None = None  # with --add
