"""Applies the audit's policy before a package is locked, bundled, mirrored or published."""

import contextlib
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from packaging.version import Version

from wheelhouse.assets.kinds import components_of
from wheelhouse.auditing.advisories.database import Database
from wheelhouse.auditing.advisories.vulnerabilities import vulnerabilities
from wheelhouse.auditing.findings import Finding
from wheelhouse.auditing.policy import Policy
from wheelhouse.auditing.policy_file import options_with_policy
from wheelhouse.auditing.subjects.sdists import add_sdist
from wheelhouse.auditing.subjects.subject import Artifact, Component
from wheelhouse.auditing.subjects.wheels import describe
from wheelhouse.contents.assets import Assets
from wheelhouse.errors import BadWheelError, WheelhouseError
from wheelhouse.job.network_options import CacheOptions
from wheelhouse.job.options import AuditOptions
from wheelhouse.job.policy_options import PolicyOptions
from wheelhouse.model.records import Package
from wheelhouse.observer import Observer
from wheelhouse.wheels.reader import raw_metadata_of

_HINT = "Remove these packages, or add a waiver with the rule's name to the policy, under [[audit.waivers]]."


class PolicyError(WheelhouseError):
    """The policy does not allow something, or the advisories report it as malicious."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """A package that is about to be taken."""

    package: Package
    path: Path | None = None  # where its licence can be read
    is_tool: bool = False


def read_policy(options: CacheOptions, observer: Observer) -> tuple[AuditOptions, Policy]:
    """Find the policy that `audit` would use with the same --config."""
    given: Mapping[str, object] = {key: getattr(options, key) for key in ("config", "no_config", "cache_dir")}
    return options_with_policy(given, observer, [PolicyOptions, CacheOptions])


class Binding:
    """Only denials and malicious packages bind. A vulnerability is left to `audit` and `--fix`."""

    def __init__(self, policy: Policy, databases: Sequence[Database]) -> None:
        self.policy, self.databases, self._today = policy, databases, datetime.now(UTC).date()
        self.objection = functools.cache(self._objection)

    def _objection(self, name: str, version: Version) -> str:
        """Why a version may not be chosen, in words that follow its name. Empty if it may."""
        finding = next(self._failures([Component(name, str(version), "")]), None)
        return f"is refused: {self._reason(finding)}" if finding else ""

    def insist(self, candidates: Iterable[Candidate], assets: Iterable[Assets], outcome: str) -> None:
        """Raise PolicyError if anything is refused. `outcome` ends its first line."""
        components = [*map(self._component, candidates)]
        for asset in (asset for group in assets for asset in components_of(group)):
            components += Component.of(asset, "").with_parts()
        problems = [f"{finding.release}: {self._reason(finding)}" for finding in self._failures(components)]
        if problems:
            raise PolicyError(f"the policy refuses these packages; {outcome}", dict.fromkeys(problems), _HINT)

    def advisories_on(self, name: str, version: str) -> list[Finding]:
        """Return the vulnerabilities and reports of malice for one version, without those that are waived."""
        judged = self.policy.judge(self._advisories([Component(name, version, "")]), self._today)
        return [finding for finding in judged if finding.is_advisory and finding.waiver is None]

    def _failures(self, components: Sequence[Component]) -> Iterator[Finding]:
        malicious = (finding for finding in self._advisories(components) if finding.rule == "malicious")
        judged = self.policy.judge([*self.policy.breaches(components), *malicious], self._today)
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
