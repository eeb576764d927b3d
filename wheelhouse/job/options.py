"""One record of options for each verb, made of groups that the verbs share."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from wheelhouse.assets.apt.options import AptOptions
from wheelhouse.assets.bazel.options import BazelOptions
from wheelhouse.assets.capture.options import CaptureOptions
from wheelhouse.assets.conda.options import CondaOptions
from wheelhouse.assets.files.options import FileOptions
from wheelhouse.assets.models.options import ModelOptions
from wheelhouse.assets.python.options import PythonOptions
from wheelhouse.assets.rpm.options import RpmOptions
from wheelhouse.inputs.statements import Statement
from wheelhouse.job import values
from wheelhouse.job.declaring import (
    Layer,
    Scope,
    many,
    one,
    option_group,
    optional,
    options_of,
    read_table,
    required,
    switch,
)
from wheelhouse.model.url import Origin, Url

UNKNOWN_INDEX = Url("")  # in `index_for`: the base of --add could not record this index
THRESHOLDS = ("low", "medium", "high", "critical")


@option_group
class SettingsOptions:
    config: Path | None = optional(
        values.path,
        "--config FILE",
        "Read settings from this file.  [default: ./wheelhouse.toml or pyproject.toml]",
        in_file=False,
        scope=Scope.UNRECORDED,
    )
    no_config: bool = switch("--no-config", "Do not read a settings file.", in_file=False, scope=Scope.UNRECORDED)


@option_group
class CacheOptions(SettingsOptions):
    cache_dir: Path | None = optional(
        values.path, "--cache-dir DIR", "Store downloaded files in this folder.", scope=Scope.UNRECORDED
    )

    @property
    def cache_folder(self) -> Path:
        if chosen := self.cache_dir or os.environ.get("WHEELHOUSE_CACHE_DIR"):
            return Path(chosen)
        if sys.platform == "linux":
            return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "wheelhouse")
        import platformdirs

        return platformdirs.user_cache_path("wheelhouse", appauthor=False)


@option_group
class LinkOptions(SettingsOptions):
    find_links: tuple[Url, ...] = many(
        values.links, "-f --find-links DIR|URL", "Also look for packages in this folder or web page.", pip="find-links"
    )


@option_group
class NetworkOptions(CacheOptions):
    trusted_hosts: tuple[str, ...] = many(
        values.text,
        "--trusted-host HOST",
        "Do not verify the TLS certificate of this host.",
        pip="trusted-host",
        scope=Scope.UNRECORDED,
    )
    cert: Path | None = optional(
        values.path,
        "--cert FILE",
        "Also trust the CA certificates in this PEM file.",
        pip="cert",
        scope=Scope.UNRECORDED,
    )
    client_cert: Path | None = optional(
        values.path,
        "--client-cert FILE",
        "A PEM file with your client certificate and its private key.",
        pip="client-cert",
        scope=Scope.UNRECORDED,
    )
    client_key: Path | None = optional(
        values.path,
        "--client-key FILE",
        "The private key for --client-cert, if it is in a separate file.",
        scope=Scope.UNRECORDED,
    )
    proxy: Url | None = optional(
        values.proxy, "--proxy URL", "Send every request through this proxy.", pip="proxy", scope=Scope.UNRECORDED
    )
    keyring_provider: str | None = optional(
        values.Among(("auto", "import", "subprocess", "disabled")),
        "--keyring-provider",
        "How to look up credentials in a keyring.  [default: auto]",
        pip="keyring-provider",
        scope=Scope.UNRECORDED,
    )
    timeout: float = one(
        values.seconds,
        "--timeout SECONDS",
        "How long to wait for a server to respond.",
        default=15,
        pip="timeout",
        scope=Scope.UNRECORDED,
    )
    retries: int = one(
        values.count,
        "--retries N",
        "Maximum retries for each request. A retry that makes progress is not counted.",
        default=5,
        pip="retries",
        scope=Scope.UNRECORDED,
    )
    isolated: bool = switch(
        "--isolated", "Ignore pip's settings, proxy variables, .netrc and keyrings.", scope=Scope.UNRECORDED
    )
    # Each ${NAME} that was expanded, with its value, which must never be shown.
    variables: Mapping[str, str] | None = optional(values.variables, in_file=False, scope=Scope.UNRECORDED)
    # The hosts that only the base of --add names. They get no login that is meant for any host.
    foreign_origins: frozenset[Origin] = frozenset()

    def trusts(self, origin: Origin) -> bool:
        _, host, port = origin
        spellings = {host, f"[{host}]", f"{host}:{port}", f"[{host}]:{port}"}
        return not spellings.isdisjoint(map(str.lower, self.trusted_hosts))


@option_group
class IndexOptions(NetworkOptions, LinkOptions):
    no_index: bool = switch("--no-index", "Use only --find-links.", pip="no-index")
    index_url: Url | None = optional(
        values.index,
        "-i --index-url URL",
        "URL of the main package index.  [default: the one pip uses]",
        pip="index-url",
    )
    extra_index_urls: tuple[Url, ...] = many(
        values.index, "--extra-index-url URL", "Another index, searched before the main one.", pip="extra-index-url"
    )
    index_for: tuple[tuple[str, Url], ...] = many(
        values.project_index,
        "--index-for NAME=URL",
        "Get this package only from this index. NAME can be a pattern, such as acme-*.",
        pip="index-for",
        last_wins=True,
        identity=values.name_before_equals,
    )
    index_not_for: tuple[tuple[str, Url], ...] = many(
        values.project_index,
        "--index-not-for NAME=URL",
        "Never get this package from this index. NAME can be a pattern, such as acme-*.",
    )
    supplemental_index_urls: tuple[Url, ...] = many(
        values.index,
        "--supplemental-index-url URL",
        "Use this index only for versions that the other indexes do not have.",
    )
    index_strategy: str = one(
        values.Among(("first", "merge", "hashed")),
        "--index-strategy",
        "first: use the first index that has the package. merge: search all indexes, as pip does. hashed: search all "
        "indexes only for requirements with hashes.",
        default="first",
        pip="index-strategy",
    )
    missing_if_403: tuple[Url, ...] = many(
        values.index,
        "--missing-if-403 URL",
        'Treat HTTP 403 from this index as "package not found".',
        pip="missing-if-403",
    )
    no_cache_dir: bool = switch("--no-cache-dir", "Do not read or write the cache.", scope=Scope.UNRECORDED)
    offline: bool = switch("--offline", "Use only the cache, with no network access.", scope=Scope.UNRECORDED)
    refresh: bool = switch("--refresh", "Download index pages again, even if they are cached.", scope=Scope.UNRECORDED)

    @property
    def indexes(self) -> tuple[Url, ...]:
        """In the order in which they are asked."""
        return () if self.no_index else tuple(dict.fromkeys(filter(None, (*self.extra_index_urls, self.index_url))))

    @property
    def places(self) -> tuple[Url, ...]:
        further = (
            ()
            if self.no_index
            else (*(url for _, url in self.index_for if url != UNKNOWN_INDEX), *self.supplemental_index_urls)
        )
        return (*self.indexes, *further, *self.find_links)


@option_group
class InputOptions:
    """The job record has the targets, the requirements and the files' names in fields of their own."""

    targets: tuple[str | Path, ...] = many(
        values.target,
        "-t --target TARGET",
        "The server's system, such as rhel9 or cp312-win_amd64. Can be repeated.  [default: this Python]",
        scope=Scope.UNRECORDED,
    )
    requirements: tuple[Statement, ...] = many(values.requirement, scope=Scope.UNRECORDED)
    requirement_files: tuple[str, ...] = many(
        values.place,
        "-r --requirement FILE",
        "Read a requirements file, pyproject.toml, script, environment.yml or lock file (- for stdin).",
        scope=Scope.UNRECORDED,
    )
    constraint_files: tuple[str, ...] = many(
        values.place, "-c --constraint FILE", "Limit versions with a constraints file.", scope=Scope.UNRECORDED
    )
    editable: tuple[Statement, ...] = many(
        values.editable,
        "-e --editable PATH|URL",
        "Build and include this project. It is installed normally, not as editable.",
        scope=Scope.UNRECORDED,
    )
    extras: tuple[str, ...] = many(
        values.text, "--extra NAME", "Include this extra of the project or lock file.", scope=Scope.REMEMBERED
    )
    all_extras: bool = switch("--all-extras", "Include all extras of the project or lock file.", scope=Scope.REMEMBERED)
    groups: tuple[str, ...] = many(
        values.text, "--group NAME", "Include this dependency group.", scope=Scope.REMEMBERED
    )
    exclude: tuple[str, ...] = many(
        values.text, "--exclude NAME", "Omit this package, even if others need it.", scope=Scope.REPORTED
    )
    overrides: tuple[str, ...] = many(
        values.override,
        "--override REQUIREMENT|FILE",
        "Use this requirement instead of all others for the same package.",
        scope=Scope.UNRECORDED,
    )
    replace: tuple[tuple[str, str], ...] = many(
        values.replacement,
        "--replace OLD=NEW",
        "Use package NEW wherever package OLD is required.",
        last_wins=True,
        scope=Scope.REPORTED,
    )
    no_deps: bool = switch("--no-deps", "Do not include dependencies.", scope=Scope.REPORTED)
    deps_only: bool = switch(
        "--deps-only", "Include a project's dependencies, but not the project itself.", scope=Scope.REMEMBERED
    )
    no_lock: bool = switch("--no-lock", "Ignore the lock file in a project folder.", scope=Scope.REMEMBERED)


@option_group
class ResolveOptions:
    pre: bool = switch("--pre", "Allow pre-releases.")
    exclude_newer: datetime | None = optional(
        values.cutoff,
        "--exclude-newer --uploaded-prior-to DATE",
        "Use only files uploaded before this date (UTC), or before a period such as P7D (7 days ago).",
        pip="uploaded-prior-to",
    )
    exclude_newer_package: tuple[tuple[str, datetime | bool], ...] = many(
        values.package_cutoff,
        "--exclude-newer-package NAME=DATE",
        "Use a different --exclude-newer date for this package. NAME=false removes the limit.",
        last_wins=True,
        identity=values.name_before_equals,
        is_table=True,
    )
    upgrade: bool = switch("-U --upgrade", "Upgrade all packages, ignoring existing pins.", scope=Scope.UNRECORDED)
    upgrade_packages: tuple[str, ...] = many(
        values.release_range,
        "-P --upgrade-package NAME",
        "Upgrade this package. Accepts NAME==1.2 too.",
        scope=Scope.UNRECORDED,
    )
    fix: bool = switch("--fix", "Upgrade each vulnerable package to the lowest fixed version.", scope=Scope.UNRECORDED)
    advisories: Path | None = optional(
        values.path,
        "--advisories ZIP|DIR",
        "The vulnerability database for --fix and --with-advisories.  [default: the last one downloaded]",
        scope=Scope.UNRECORDED,
    )


@option_group
class SourceOptions:
    only_binary: tuple[str, ...] = many(
        values.text,
        "--only-binary NAMES",
        "Use only wheels for these packages (:all: for all packages).",
        pip="only-binary",
        opposite="no_binary",
        split=values.project_names,
        last_wins=True,
    )
    no_binary: tuple[str, ...] = many(
        values.text,
        "--no-binary NAMES",
        "Build these packages from source (:all: for all packages).",
        pip="no-binary",
        opposite="only_binary",
        split=values.project_names,
        last_wins=True,
    )
    trust_setup: tuple[str, ...] = many(
        values.project,
        "--trust-setup NAME",
        "Allow this package's setup.py to run on this machine.",
        scope=Scope.UNRECORDED,
    )
    build_on_server: tuple[str, ...] = many(
        values.project, "--build-on-server NAME", "Include this package as source, and build it on the server."
    )
    build_in: str | None = optional(
        values.stand_in,
        "--build-in ROOT|IMAGE",
        "Build source packages in this container image or root file system.",
        scope=Scope.REMEMBERED,
        is_place=values.always,
    )
    build_requires: tuple[tuple[str, str], ...] = many(
        values.build_requirement,
        "--build-requires NAME=REQUIREMENT",
        "Add a build requirement that the package does not declare.",
        identity=values.build_requirement_identity,
    )
    build_constraints: tuple[str, ...] = many(
        values.place,
        "--build-constraint FILE",
        "Limit the versions of build requirements.",
        pip="build-constraint",
        scope=Scope.UNRECORDED,
    )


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


@dataclass(frozen=True)
class Waiver:
    """One of [[audit.waivers]]."""

    id: str = required(values.words)  # an advisory, any of its aliases, or a rule
    expires: date = required(values.day)  # the last day on which it holds
    reason: str = required(values.words)
    package: str | None = optional(values.project)
    approved_by: str | None = optional(values.words)


def _waiver(value: object, layer: Layer) -> Waiver:
    return read_table(Waiver, value, layer)


@option_group
class PolicyOptions:
    advisories: Path | None = optional(
        values.path,
        "--advisories ZIP|DIR",
        "The vulnerability database (OSV format).  [default: the bundle's, or the last one downloaded]",
        section="audit",
    )
    # None: as "low", and an audit with no database may pass.
    fail_on: str | None = optional(
        values.Among(THRESHOLDS),
        "--fail-on",
        "Fail on this severity or higher. Unknown severity always fails.  [default: low]",
        section="audit",
    )
    fail_on_tools: bool = switch(
        "--fail-on-tools", "Also apply the policy to the bundled install tools, such as pip.", section="audit"
    )
    max_database_age: int | None = optional(
        values.count,
        "--max-database-age DAYS",
        "Fail if the vulnerability database is older than this.",
        section="audit",
    )
    allow_licences: tuple[str, ...] = many(
        values.words, "--allow-licence --allow-license NAME", "Allow only these licences.", section="audit"
    )
    deny_licences: tuple[str, ...] = many(
        values.words,
        "--deny-licence --deny-license NAME",
        "Fail on this licence, such as GPL or SSPL-1.0.",
        section="audit",
        adds_to_file=True,
    )
    allow_packages: tuple[str, ...] = many(
        values.package_pattern, "--allow-package NAME", "Allow only these packages.", section="audit"
    )
    deny_packages: tuple[str, ...] = many(
        values.package_pattern,
        "--deny-package NAME",
        "Fail on this package, such as acme-* or 'flask<2'.",
        section="audit",
        adds_to_file=True,
    )
    vex: tuple[Path, ...] = many(
        values.path,
        "--vex FILE",
        "Waive the findings that this OpenVEX or CycloneDX file marks as not affected.",
        section="audit",
        adds_to_file=True,
    )
    waivers: tuple[Waiver, ...] = many(_waiver, section="audit", adds_to_file=True)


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
