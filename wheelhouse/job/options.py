"""One record of options for each verb, made of the groups in this file and the files beside it."""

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
    required,
    switch,
)
from wheelhouse.job.network_options import CacheOptions, IndexOptions, LinkOptions, NetworkOptions
from wheelhouse.job.package_options import InputOptions, ResolveOptions, SourceOptions
from wheelhouse.job.policy_options import PolicyOptions
from wheelhouse.model.url import Url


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
class SignerOptions:
    signers: str | None = optional(
        values.verbatim, "--signers FILE", "Accept only bundles signed by one of these keys."
    )


@option_group
class VerifyOptions(SignerOptions):
    """Its flags are the installer's, which runs where nothing of this module is."""

    expect_digest: str | None = optional(values.digest)


@option_group
class AdmissionOptions(CacheOptions, SignerOptions):
    """What `mirror` and `publish` check first. The policy comes from the settings file."""

    advisories: Path | None = optional(
        values.path,
        "--advisories ZIP|DIR",
        "Refuse what this database reports as malicious.  [default: as for `audit`]",
        in_file=False,
    )


@option_group
class MirrorOptions(AdmissionOptions):
    into: Path = required(values.new_path, "--into DIR", "The mirror folder. It is created if it does not exist.")
    url: str | None = optional(
        values.address, "--url URL", "The URL at which the mirror is served, for the printed configuration."
    )
    remove: tuple[str, ...] = many(
        values.package_pattern, "--remove REQUIREMENT", "Remove these versions, such as 'urllib3<2' or acme-*."
    )
    restore: tuple[str, ...] = many(
        values.package_pattern,
        "--restore REQUIREMENT",
        "Allow versions that were removed with --remove to be added again.",
    )
    keep: int | None = optional(
        values.count, "--keep N", "Keep only the newest N versions of each package, and their dependencies."
    )
    dry_run: bool = switch("--dry-run", "Show what would change, but change nothing.")


@option_group
class PublishOptions(NetworkOptions, AdmissionOptions):
    to: str = required(values.words, "--to URL", "The upload URL of the index, or a section name in .pypirc.")
    check_url: Url | None = optional(
        values.index,
        "--check-url URL",
        "The simple index URL, used to skip existing files.  [default: derived from --to]",
    )
    dry_run: bool = switch("--dry-run", "Show what would be uploaded, but upload nothing.")


@option_group
class ServeOptions:
    host: str = one(
        values.verbatim,
        "--host HOST",
        "The address to listen on. Use 0.0.0.0 to accept connections from other machines.",
        default="127.0.0.1",
    )
    port: int = one(values.port, "--port PORT", "The port to listen on. Use 0 for any free port.", default=8080)
    missing_log: Path | None = optional(
        values.new_path,
        "--missing-log FILE",
        "Log requests for missing packages to this file.  [default: in the mirror]",
    )
