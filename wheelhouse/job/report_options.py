"""The options of `audit`, `advisories`, `cache`, `sbom`, `diff`, `show` and `why`."""

from pathlib import Path

from wheelhouse.job import values
from wheelhouse.job.declaring import (
    many,
    one,
    option_group,
    optional,
    switch,
)
from wheelhouse.job.network_options import CacheOptions, IndexOptions, LinkOptions
from wheelhouse.job.policy_options import PolicyOptions


@option_group
class UpdateOptions(IndexOptions):
    """Of `advisories update`."""

    url: str | None = optional(
        values.verbatim,
        "--url URL|FILE",
        "A zip of OSV records, or a folder of exports laid out like OSV's.  [default: OSV]",
    )
    output: Path | None = optional(
        values.new_path, "-o --output FILE", "Save the database to this file.  [default: where `audit` looks for it]"
    )


@option_group
class PruneOptions(CacheOptions):
    unused_days: float = one(
        values.amount, "--unused-days N", "Remove files that have not been used for this many days.", default=30
    )


@option_group
class SbomOptions(LinkOptions):
    bases: tuple[Path, ...] = many(
        values.path, "--base OLD", "The bundle or mirror that has the files that a delta leaves out."
    )


@option_group
class DiffOptions(LinkOptions):
    advisories: Path | None = optional(
        values.path, "--advisories ZIP|DIR", "Show which vulnerabilities were fixed or introduced."
    )


@option_group
class ShowOptions:
    """Of `show` and `why`."""

    target: str | None = optional(
        values.verbatim,
        "-t --target TARGET",
        "Show only this target. For a folder of wheels, the target to check it against.",
    )


@option_group
class AuditOptions(IndexOptions, PolicyOptions):
    python: str | None = optional(
        values.verbatim, "--python EXE|VENV", "Audit this environment, and compare it with the bundle or lock file."
    )
    targets: tuple[str | Path, ...] = many(
        values.target, "-t --target TARGET", "Check that the packages can be installed on this target."
    )
    requirement_files: tuple[str, ...] = many(
        values.place, "-r --requirement FILE", "Check that the packages satisfy this requirements file."
    )
    online: bool = switch("--online", "Also check against the index. Without this, no network is used.")
    bases: tuple[Path, ...] = many(
        values.path, "--base OLD", "The bundle or mirror that has the files that a delta leaves out."
    )
    signers: str | None = optional(
        values.verbatim, "--signers FILE", "Fail unless one of these keys signed the bundle."
    )
