"""Applies the audit's policy before a package is locked, bundled, mirrored or published."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime

from packaging.version import Version

from wheelhouse.assets.kinds import components_of
from wheelhouse.auditing.advisories.database import Database, read_database
from wheelhouse.auditing.advisories.locating import job_advisories
from wheelhouse.auditing.advisories.vulnerabilities import vulnerabilities
from wheelhouse.auditing.binding import Binding, Candidate
from wheelhouse.auditing.findings import AuditError, Finding
from wheelhouse.auditing.policy import Policy
from wheelhouse.auditing.policy_file import options_with_policy
from wheelhouse.auditing.subjects.sdists import add_sdist
from wheelhouse.auditing.subjects.subject import Artifact, Component
from wheelhouse.auditing.subjects.wheels import describe
from wheelhouse.contents.assets import Assets
from wheelhouse.errors import BadWheelError, WheelhouseError
from wheelhouse.job.network_options import CacheOptions
from wheelhouse.job.options import LockOptions
from wheelhouse.job.policy_options import PolicyOptions
from wheelhouse.job.report_options import AuditOptions
from wheelhouse.observer import Observer
from wheelhouse.wheels.reader import raw_metadata_of

_HINT = "Remove these packages, or add a waiver with the rule's name to the policy, under [[audit.waivers]]."


class PolicyError(WheelhouseError):
    """The policy does not allow something, or the advisories report it as malicious."""


def read_policy(options: CacheOptions, observer: Observer) -> tuple[AuditOptions, Policy]:
    """Find the policy that `audit` would use with the same --config."""
    given: Mapping[str, object] = {key: getattr(options, key) for key in ("config", "no_config", "cache_dir")}
    return options_with_policy(given, observer, [PolicyOptions, CacheOptions])


def binding_for(options: LockOptions, observer: Observer) -> Binding:
    policy, path = read_policy(options, observer)[1], job_advisories(options, observer)
    if path == options.kept_advisories and not (path.exists() or options.fix):
        return PolicyBinding(policy, [])
    cache = None if options.no_cache_dir else options.cache_folder
    try:
        return PolicyBinding(policy, [read_database(path, None, cache)])
    except AuditError as error:
        if options.fix:
            raise
        # A policy may name a database that exists only on the other side of the gap.
        observer.warn(f"packages are not checked for reports of malicious code: {error.summary}")
        return PolicyBinding(policy, [])


class PolicyBinding(Binding):
    """Only denials and malicious packages bind. A vulnerability is left to `audit` and `--fix`."""

    def __init__(self, policy: Policy, databases: Sequence[Database]) -> None:
        self.policy, self.databases, self._today = policy, databases, datetime.now(UTC).date()
        self.has_licence_rules = policy.has_licence_rules
        self._objections: dict[tuple[str, Version], str] = {}

    def objection(self, name: str, version: Version) -> str:
        if (name, version) not in self._objections:
            finding = next(self._failures([Component(name, str(version), "")]), None)
            self._objections[name, version] = f"is refused: {self._reason(finding)}" if finding else ""
        return self._objections[name, version]

    def insist(self, candidates: Iterable[Candidate], assets: Iterable[Assets], outcome: str) -> None:
        components = [*map(self._component, candidates)]
        for asset in (asset for group in assets for asset in components_of(group)):
            components += Component.of(asset, "").with_parts()
        problems = [f"{finding.release}: {self._reason(finding)}" for finding in self._failures(components)]
        if problems:
            raise PolicyError(f"the policy refuses these packages; {outcome}", dict.fromkeys(problems), _HINT)

    def advisories_on(self, name: str, version: str) -> list[Finding]:
        findings = [*self._advisories([Component(name, version, "")])]
        judged = self.policy.judge(findings, self._today) if findings else ()
        return [finding for finding in judged if finding.is_advisory and finding.waiver is None]

    def vulnerable_assets(self, assets: Assets) -> list[str]:
        parts = [part for asset in components_of(assets) for part in Component.of(asset, "").with_parts()]
        found = (one for database in self.databases for part in parts for one in vulnerabilities(part, database))
        judged = self.policy.judge(found, self._today, parts)
        return sorted({finding.release for finding in judged if finding.is_advisory and finding.waiver is None})

    def _failures(self, components: Sequence[Component]) -> Iterator[Finding]:
        malicious = (finding for finding in self._advisories(components) if finding.rule == "malicious")
        findings = [*self.policy.breaches(components), *malicious]
        judged = self.policy.judge(findings, self._today) if findings else ()  # judging reads the VEX files
        return (finding for finding in judged if finding.fails)

    def _advisories(self, components: Sequence[Component]) -> Iterator[Finding]:
        for database in self.databases:
            for component in components:
                if component.purl.type == "pypi":
                    yield from vulnerabilities(component, database)

    def _reason(self, finding: Finding) -> str:
        if finding.rule == "malicious":
            return f"the advisories report it as malicious (rule {finding.id})"
        place = f", in {self.policy.source}" if self.policy.source else ""
        return f'{finding.message} (rule "{finding.id}"{place})'

    def _component(self, candidate: Candidate) -> Component:
        package, path = candidate.package, candidate.path
        component = Component(package.name, package.version, "", tool=candidate.is_tool)
        if not (path and self.policy.has_licence_rules):
            return component
        filename = package.file.filename
        if not package.file.is_wheel:
            add_sdist(path, component, package.file.sha256)
            return component
        with contextlib.suppress(BadWheelError):  # the caller refuses a damaged wheel itself
            component.add(Artifact(filename, description=describe(raw_metadata_of(path, filename), filename, ())))
        return component
