"""One record of options for each verb, made of groups that the verbs share."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from wheelhouse.assets.apt.options import AptOptions
from wheelhouse.assets.bazel.options import BazelOptions
from wheelhouse.assets.files.options import FileOptions
from wheelhouse.assets.models.options import ModelOptions
from wheelhouse.assets.python.options import PythonOptions
from wheelhouse.assets.rpm.options import RpmOptions
from wheelhouse.inputs.statements import Statement
from wheelhouse.job import values
from wheelhouse.job.declaring import Layer, Scope, many, one, option_group, optional, read_table, required, switch
from wheelhouse.model.url import Origin, Url

UNKNOWN_INDEX = Url("")  # in `index_for`: the base of --add could not record this index
THRESHOLDS = ("low", "medium", "high", "critical")


@option_group
class SettingsOptions:
    config: Path | None = optional(
        values.path,
        "--config FILE",
        "The settings.  [default: ./wheelhouse.toml or pyproject.toml]",
        in_file=False,
        scope=Scope.UNRECORDED,
    )
    no_config: bool = switch("--no-config", "Read no such settings.", in_file=False, scope=Scope.UNRECORDED)


@option_group
class CacheOptions(SettingsOptions):
    cache_dir: Path | None = optional(
        values.path, "--cache-dir DIR", "Where downloads are kept.", scope=Scope.UNRECORDED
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
        values.links, "-f --find-links DIR|URL", "Look for wheels in this folder or page too.", pip="find-links"
    )


@option_group
class NetworkOptions(CacheOptions):
    trusted_hosts: tuple[str, ...] = many(
        values.text, "--trusted-host HOST", "Skip its certificate check.", pip="trusted-host", scope=Scope.UNRECORDED
    )
    cert: Path | None = optional(
        values.path, "--cert FILE", "Trust these certificate authorities too (PEM).", pip="cert", scope=Scope.UNRECORDED
    )
    client_cert: Path | None = optional(
        values.path,
        "--client-cert FILE",
        "Your certificate and its key (PEM).",
        pip="client-cert",
        scope=Scope.UNRECORDED,
    )
    client_key: Path | None = optional(
        values.path, "--client-key FILE", "That key, if it has a file of its own.", scope=Scope.UNRECORDED
    )
    proxy: Url | None = optional(
        values.proxy, "--proxy URL", "Send every request through this proxy.", pip="proxy", scope=Scope.UNRECORDED
    )
    keyring_provider: str | None = optional(
        values.Among(("auto", "import", "subprocess", "disabled")),
        "--keyring-provider",
        "How to ask a keyring.  [default: auto]",
        pip="keyring-provider",
        scope=Scope.UNRECORDED,
    )
    timeout: float = one(
        values.seconds,
        "--timeout SECONDS",
        "How long a server may be silent.",
        default=15,
        pip="timeout",
        scope=Scope.UNRECORDED,
    )
    retries: int = one(
        values.count, "--retries N", "Tries that get no further.", default=5, pip="retries", scope=Scope.UNRECORDED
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
        values.index, "-i --index-url URL", "The main index.  [default: pip's]", pip="index-url"
    )
    extra_index_urls: tuple[Url, ...] = many(
        values.index, "--extra-index-url URL", "Ask this index first.", pip="extra-index-url"
    )
    index_for: tuple[tuple[str, Url], ...] = many(
        values.project_index,
        "--index-for NAME=URL",
        "Take this project, or those like acme-*, from this index alone.",
        pip="index-for",
        last_wins=True,
        identity=values.name_before_equals,
    )
    index_not_for: tuple[tuple[str, Url], ...] = many(
        values.project_index, "--index-not-for NAME=URL", "Never ask this index for this project, or those like acme-*."
    )
    supplemental_index_urls: tuple[Url, ...] = many(
        values.index, "--supplemental-index-url URL", "Ask this index only for a release that the others lack."
    )
    index_strategy: str = one(
        values.Among(("first", "merge", "hashed")),
        "--index-strategy",
        "Take a project from the first index that has it, pool them as pip does, or pool them for what has hashes.",
        default="first",
        pip="index-strategy",
    )
    missing_if_403: tuple[Url, ...] = many(
        values.index, "--missing-if-403 URL", "This index answers 403 for unknown names.", pip="missing-if-403"
    )
    no_cache_dir: bool = switch("--no-cache-dir", "Use no cache, and leave none.", scope=Scope.UNRECORDED)
    offline: bool = switch("--offline", "Work from the cache alone.", scope=Scope.UNRECORDED)
    refresh: bool = switch("--refresh", "Ask the indexes again, however fresh the cache is.", scope=Scope.UNRECORDED)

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
        "The server, as rhel9 or cp312-win_amd64; repeatable.  [default: this Python]",
        scope=Scope.UNRECORDED,
    )
    requirements: tuple[Statement, ...] = many(values.requirement, scope=Scope.UNRECORDED)
    requirement_files: tuple[str, ...] = many(
        values.place,
        "-r --requirement FILE",
        "A requirements file, pyproject.toml, script, environment.yml or any tool's lock; - is stdin.",
        scope=Scope.UNRECORDED,
    )
    constraint_files: tuple[str, ...] = many(
        values.place, "-c --constraint FILE", "Limit versions.", scope=Scope.UNRECORDED
    )
    editable: tuple[Statement, ...] = many(
        values.editable, "-e --editable PATH|URL", "A project to build, as without -e.", scope=Scope.UNRECORDED
    )
    extras: tuple[str, ...] = many(
        values.text, "--extra NAME", "Add this extra of the project or lock.", scope=Scope.REMEMBERED
    )
    all_extras: bool = switch("--all-extras", "Add all of its extras.", scope=Scope.REMEMBERED)
    groups: tuple[str, ...] = many(values.text, "--group NAME", "Add this dependency group.", scope=Scope.REMEMBERED)
    exclude: tuple[str, ...] = many(
        values.text, "--exclude NAME", "Leave a package out, whoever asks for it.", scope=Scope.REPORTED
    )
    overrides: tuple[str, ...] = many(
        values.override,
        "--override REQUIREMENT|FILE",
        "Replace every requirement on a package.",
        scope=Scope.UNRECORDED,
    )
    replace: tuple[tuple[str, str], ...] = many(
        values.replacement,
        "--replace OLD=NEW",
        "Put one package in another's place, whoever asks.",
        last_wins=True,
        scope=Scope.REPORTED,
    )
    no_deps: bool = switch("--no-deps", "Take only what is named.", scope=Scope.REPORTED)
    deps_only: bool = switch(
        "--deps-only", "Take what a project folder needs, but not the project.", scope=Scope.REMEMBERED
    )
    no_lock: bool = switch("--no-lock", "Ignore the lock that lies in a project folder.", scope=Scope.REMEMBERED)


@option_group
class ResolveOptions:
    pre: bool = switch("--pre", "Allow pre-releases.")
    exclude_newer: datetime | None = optional(
        values.cutoff,
        "--exclude-newer --uploaded-prior-to DATE",
        "Take only files uploaded before this date (UTC), or P7D for a week ago.",
        pip="uploaded-prior-to",
    )
    upgrade: bool = switch("-U --upgrade", "Do not keep the pins that the output already has.", scope=Scope.UNRECORDED)
    upgrade_packages: tuple[str, ...] = many(
        values.release_range,
        "-P --upgrade-package NAME",
        "Move this pin; as NAME==1.2 or 'NAME<2', move it there.",
        scope=Scope.UNRECORDED,
    )
    fix: bool = switch(
        "--fix", "Move each vulnerable package to the lowest release that is fixed.", scope=Scope.UNRECORDED
    )
    advisories: Path | None = optional(
        values.path,
        "--advisories ZIP|DIR",
        "The database for --fix; a bundle carries it.  [default: the last fetched]",
        scope=Scope.UNRECORDED,
    )


@option_group
class SourceOptions:
    only_binary: tuple[str, ...] = many(
        values.text,
        "--only-binary NAMES",
        "Never build these; :all: for every one.",
        pip="only-binary",
        opposite="no_binary",
        split=values.project_names,
        last_wins=True,
    )
    no_binary: tuple[str, ...] = many(
        values.text,
        "--no-binary NAMES",
        "Build these from source; :all: for every one.",
        pip="no-binary",
        opposite="only_binary",
        split=values.project_names,
        last_wins=True,
    )
    trust_setup: tuple[str, ...] = many(
        values.project, "--trust-setup NAME", "Let this source's setup.py run here.", scope=Scope.UNRECORDED
    )
    build_on_server: tuple[str, ...] = many(
        values.project, "--build-on-server NAME", "Carry its source, and do not build it here."
    )
    build_in: str | None = optional(
        values.stand_in,
        "--build-in ROOT|IMAGE",
        "Compile sources in this stand-in for the server.",
        scope=Scope.REMEMBERED,
        is_place=values.always,
    )
    build_requires: tuple[tuple[str, str], ...] = many(
        values.build_requirement,
        "--build-requires NAME=REQUIREMENT",
        "Add what this source's build does not declare.",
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
class AssetOptions(RpmOptions, AptOptions, BazelOptions, FileOptions, ModelOptions, PythonOptions):
    """Each kind of asset declares its own."""


@option_group
class OutputOptions:
    output: Path | None = optional(
        values.new_path,
        "-o --output PATH",
        "The folder to write. A bundle may also be a .tar or a .zip.",
        scope=Scope.UNRECORDED,
    )


@option_group
class PackingOptions(OutputOptions):
    split: int | None = optional(
        values.size,
        "--split SIZE",
        "Cut the archive into volumes of at most this size, as 100MB.",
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
        "OSV records.  [default: the bundle's, or the last fetched]",
        section="audit",
    )
    # None: as "low", and an audit with no database may pass.
    fail_on: str | None = optional(
        values.Among(THRESHOLDS),
        "--fail-on",
        "The lowest severity that fails. An unknown one always does.  [default: low]",
        section="audit",
    )
    fail_on_tools: bool = switch(
        "--fail-on-tools", "Hold the tools that a bundle carries to the policy too.", section="audit"
    )
    max_database_age: int | None = optional(
        values.count, "--max-database-age DAYS", "Fail on older advisories.", section="audit"
    )
    allow_licences: tuple[str, ...] = many(
        values.words, "--allow-licence --allow-license NAME", "Allow only these.", section="audit"
    )
    deny_licences: tuple[str, ...] = many(
        values.words, "--deny-licence --deny-license NAME", "As GPL or SSPL-1.0.", section="audit", adds_to_file=True
    )
    allow_packages: tuple[str, ...] = many(
        values.package_pattern, "--allow-package NAME", "Allow only these.", section="audit"
    )
    deny_packages: tuple[str, ...] = many(
        values.package_pattern, "--deny-package NAME", "As acme-* or 'flask<2'.", section="audit", adds_to_file=True
    )
    waivers: tuple[Waiver, ...] = many(_waiver, section="audit", adds_to_file=True)


@option_group
class StandInOptions:
    like: str | None = optional(
        values.stand_in,
        "--like ROOT|IMAGE",
        "A stand-in for the server: a root folder or tar, or a container image.",
        scope=Scope.UNRECORDED,
    )


@option_group
class RehearsalOptions(StandInOptions):
    check_imports: tuple[str, ...] = many(
        values.modules,
        "--check-import MODULE",
        "Rehearse these imports.  [default: the packages that you asked for]",
        scope=Scope.UNRECORDED,
    )


@option_group
class RehearseOptions(CacheOptions, RehearsalOptions):
    base: tuple[Path, ...] = many(values.path, "--base BUNDLE", "For a delta: a bundle that it builds on.")


@option_group
class LockOptions(IndexOptions, SourceOptions, ResolveOptions, StandInOptions, InputOptions, OutputOptions):
    add: bool = switch(
        "--add", "Keep the job of the locks in -o, and add to it.", in_file=False, scope=Scope.UNRECORDED
    )


@option_group
class BundleOptions(LockOptions, RehearsalOptions, AssetOptions, PackingOptions):
    since: tuple[Path, ...] = many(
        values.path, "--since OLD", "Carry only what this bundle, lock or mirror lacks.", scope=Scope.UNRECORDED
    )
    add: bool = switch(
        "--add",
        "Keep OLD's job (requirements, restrictions, targets and files), and add to it.",
        scope=Scope.UNRECORDED,
    )

    no_rehearsal: bool = switch("--no-rehearsal", "Only take the target from --like.", scope=Scope.UNRECORDED)
    dry_run: bool = switch("--dry-run", "Only resolve, and give the size.", scope=Scope.UNRECORDED)
    with_advisories: bool | Path = one(
        values.switch_or_path,
        "--with-advisories",
        "Carry the vulnerability database, for `audit` to use there.",
        default=False,
        scope=Scope.UNRECORDED,
    )
    installer: str = one(
        values.Among(("pip", "uv")), "--installer", "With uv, carry that too, for a quicker install.", default="pip"
    )


@option_group
class AuditOptions(IndexOptions, PolicyOptions):
    python: str | None = optional(
        values.verbatim, "--python EXE|VENV", "Audit this environment, and its drift from the bundle or lock."
    )
    targets: tuple[str | Path, ...] = many(values.target, "-t --target TARGET", "Check that it would install there.")
    requirement_files: tuple[str, ...] = many(values.place, "-r --requirement FILE", "Check that it meets these.")
    online: bool = switch("--online", "Ask the index too. Without this, no network is used.")
    bases: tuple[Path, ...] = many(
        values.path, "--base OLD", "Read what a delta leaves out from this bundle or mirror."
    )
    signers: str | None = optional(
        values.verbatim, "--signers FILE", "Fail unless one of these keys signed the bundle."
    )


@option_group
class UpdateOptions(IndexOptions):
    """Of `advisories update`."""

    url: str | None = optional(
        values.verbatim, "--url URL|FILE", "A zip of OSV records.  [default: OSV's export for Python]"
    )
    output: Path | None = optional(
        values.new_path, "-o --output FILE", "Write it here, to carry.  [default: where `audit` looks]"
    )


@option_group
class PruneOptions(CacheOptions):
    unused_days: float = one(values.amount, "--unused-days N", "Remove what has not been used for so long.", default=30)


@option_group
class SbomOptions(LinkOptions):
    bases: tuple[Path, ...] = many(
        values.path, "--base OLD", "Read what a delta leaves out from this bundle or mirror."
    )


@option_group
class DiffOptions(LinkOptions):
    advisories: Path | None = optional(
        values.path, "--advisories ZIP|DIR", "Show which vulnerabilities were fixed or brought in."
    )


@option_group
class ShowOptions:
    """Of `show` and `why`."""

    target: str | None = optional(
        values.verbatim, "-t --target TARGET", "Only this target; for a folder of wheels, any."
    )


@option_group
class SignerOptions:
    signers: str | None = optional(values.verbatim, "--signers FILE", "Take only bundles signed by one of these keys.")


@option_group
class VerifyOptions(SignerOptions):
    """Its flags are the installer's, which runs where nothing of this module is."""

    expect_digest: str | None = optional(values.digest)


@option_group
class MirrorOptions(SignerOptions):
    into: Path = required(values.new_path, "--into DIR", "The mirror, new or not.")
    url: str | None = optional(
        values.address, "--url URL", "Where DIR is served, for the Bazel configuration that is printed."
    )
    remove: tuple[str, ...] = many(
        values.package_pattern, "--remove REQUIREMENT", "Take these releases out, as 'urllib3<2' or acme-*."
    )
    keep: int | None = optional(values.count, "--keep N", "Keep each project's newest N releases, and what they need.")
    dry_run: bool = switch("--dry-run", "Only say what would change.")


@option_group
class PublishOptions(NetworkOptions, SignerOptions):
    to: str = required(values.words, "--to URL", "The index's upload address, or a section of .pypirc.")
    check_url: Url | None = optional(
        values.index, "--check-url URL", "Its simple index, to see what is there.  [default: found below --to]"
    )
    dry_run: bool = switch("--dry-run", "Only say what would be uploaded.")


@option_group
class ServeOptions:
    host: str = one(values.verbatim, "--host HOST", "0.0.0.0 lets other machines in.", default="127.0.0.1")
    port: int = one(values.port, "--port PORT", "0 takes a free one.", default=8080)
    missing_log: Path | None = optional(
        values.new_path, "--missing-log FILE", "Note here what is asked for and missing.  [default: in the mirror]"
    )
