"""The options of the verbs that run after the transfer: `verify`, `mirror`, `publish` and `serve`."""

from pathlib import Path

from wheelhouse.job import values
from wheelhouse.job.declaring import (
    many,
    one,
    option_group,
    optional,
    required,
    switch,
)
from wheelhouse.job.network_options import CacheOptions, NetworkOptions
from wheelhouse.model.url import Url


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
