"""The options of `lock`, `bundle`, `stock` and `rehearse`, made of groups that these verbs share."""

from pathlib import Path

from wheelhouse.assets.apt.options import AptOptions
from wheelhouse.assets.bazel.options import BazelOptions
from wheelhouse.assets.capture.options import CaptureOptions
from wheelhouse.assets.conda.options import CondaOptions
from wheelhouse.assets.files.options import FileOptions
from wheelhouse.assets.models.options import ModelOptions
from wheelhouse.assets.python.options import PythonOptions
from wheelhouse.assets.rpm.options import RpmOptions
from wheelhouse.job import values
from wheelhouse.job.declaring import (
    Scope,
    many,
    one,
    option_group,
    optional,
    options_of,
    switch,
)
from wheelhouse.job.network_options import CacheOptions, IndexOptions
from wheelhouse.job.package_options import InputOptions, ResolveOptions, SourceOptions


@option_group
class AssetOptions(
    RpmOptions, AptOptions, BazelOptions, CaptureOptions, CondaOptions, FileOptions, ModelOptions, PythonOptions
):
    """Each kind of asset declares its own."""


@option_group
class OutputOptions:
    output: Path | None = optional(
        values.new_path,
        "-o --output PATH",
        "The output folder, or a .tar or .zip bundle.",
        scope=Scope.UNRECORDED,
    )


@option_group
class PackingOptions(OutputOptions):
    split: int | None = optional(
        values.size,
        "--split SIZE",
        "Split the archive into volumes, such as 100MB.",
        scope=Scope.UNRECORDED,
    )
    sign: Path | None = optional(
        values.path, "--sign KEY", "Sign SHA256SUMS with this OpenSSH key.", scope=Scope.UNRECORDED
    )


@option_group
class StandInOptions:
    like: str | None = optional(
        values.stand_in,
        "--like ROOT|IMAGE",
        "Test the install in this container image or root file system, and use it as the target.",
        scope=Scope.UNRECORDED,
    )


@option_group
class RehearsalOptions(StandInOptions):
    check_imports: tuple[str, ...] = many(
        values.modules,
        "--check-import MODULE",
        "Import this module in the rehearsal.  [default: the packages that you asked for]",
        scope=Scope.UNRECORDED,
    )


@option_group
class RehearseOptions(CacheOptions, RehearsalOptions):
    base: tuple[Path, ...] = many(values.path, "--base BUNDLE", "The base bundle of a delta.")


@option_group
class LockOptions(IndexOptions, SourceOptions, ResolveOptions, StandInOptions, InputOptions, OutputOptions):
    since: tuple[Path, ...] = many(
        values.path,
        "--since OLD",
        "Include only what OLD does not have. OLD is a bundle, lock file, mirror, probe, pip freeze or environment.",
        scope=Scope.UNRECORDED,
    )
    system_site_packages: bool = switch(
        "--system-site-packages",
        "Use the packages that are installed in the probed Python. -P NAME includes a copy anyway.",
    )
    add: bool = switch(
        "--add",
        "Keep the requirements and options of the lock files in -o, and add to them.",
        in_file=False,
        scope=Scope.UNRECORDED,
    )


@option_group
class BundleOptions(LockOptions, RehearsalOptions, AssetOptions, PackingOptions):
    add: bool = switch(
        "--add",
        "Keep the requirements, options, targets and files of the --since bundle, and add to them.",
        scope=Scope.UNRECORDED,
    )

    no_rehearsal: bool = switch(
        "--no-rehearsal", "Use --like only as the target. Do not test the install.", scope=Scope.UNRECORDED
    )
    dry_run: bool = switch("--dry-run", "Resolve and show the size, but write nothing.", scope=Scope.UNRECORDED)
    with_advisories: bool | Path = one(
        values.switch_or_path,
        "--with-advisories",
        "Include the vulnerability database, so that `audit` works offline.",
        default=False,
        scope=Scope.UNRECORDED,
    )
    installer: str = one(
        values.Among(("pip", "uv")),
        "--installer",
        "The installer to use on the server. uv is faster, and is added to the bundle.",
        default="pip",
    )


@option_group
class StockOptions(BundleOptions):
    """A stock has only Python packages, so it takes only the options in `STOCK_KEYS`."""

    since: tuple[Path, ...] = many(
        values.path,
        "--since MIRROR|LIST",
        "Omit the files that are in this mirror, mirror list or earlier stock.",
        scope=Scope.UNRECORDED,
    )
    latest: int | None = optional(
        values.count, "--latest N", "Include the newest N versions of each requirement.", scope=Scope.UNRECORDED
    )
    fix: bool = switch(
        "--fix", "Include the lowest fixed version for each vulnerable version in the mirror.", scope=Scope.UNRECORDED
    )


_STOCK_GROUPS = (IndexOptions, SourceOptions, ResolveOptions, InputOptions, PackingOptions)
STOCK_KEYS = {"since", "latest", "with_advisories", *(key for group in _STOCK_GROUPS for key in options_of(group))}
