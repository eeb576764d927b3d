"""An audit's result and its verdict."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from wheelhouse.auditing.advisories.database import Database
from wheelhouse.auditing.coverage import KindCount
from wheelhouse.auditing.findings import PYTHON_PACKAGE, UNCHECKED, Finding, Omission, Weight
from wheelhouse.auditing.policy import Policy
from wheelhouse.auditing.subjects.subject import Component
from wheelhouse.contents.assets import Assets
from wheelhouse.host.text import counted, some_of
from wheelhouse.version import __version__

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class BestFix:
    version: str
    remaining: tuple[str, ...]  # the advisories that cover even this one

    def __str__(self) -> str:
        return self.version + (f", but for {some_of(self.remaining, 2)}" if self.remaining else "")


@dataclass(frozen=True, slots=True)
class Standing:
    """One package's row."""

    component: Component
    findings: tuple[Finding, ...]  # the worst first, without notes
    fix: BestFix | None

    @property
    def fix_text(self) -> str:
        return str(self.fix or ("none is known" if any(finding.is_advisory for finding in self.findings) else ""))


@dataclass(frozen=True, slots=True)
class AuditReport:
    path: Path
    kind: str  # "bundle", "lock", "folder" or "environment"
    digest: str | None
    targets: tuple[str, ...]
    made: datetime
    components: tuple[Component, ...]  # the Python packages and tools
    findings: tuple[Finding, ...]  # the worst first
    unchecked: tuple[str, ...]  # the components for which the advisories gave no answer
    database: Database | None
    policy: Policy
    checks: tuple[str, ...]
    warnings: tuple[str, ...]
    cargo: Assets = dataclasses.field(default_factory=Assets)
    is_signed: bool = False
    signer: str | None = None  # only where `signers` were given
    fixes: Mapping[str, BestFix] = dataclasses.field(default_factory=dict)  # by release
    fix_command: str | None = None
    checked: int = 0  # like `unchecked`, it leaves out tools, data and what is inside wheels
    inventory: tuple[Component, ...] = ()  # of every kind
    coverage: tuple[KindCount, ...] = ()
    omissions: tuple[Omission, ...] = ()  # the weightiest first
    update_command: str | None = None  # fetches the ecosystems that the database lacks

    def of_unread(self, path: Path, reason: str) -> "AuditReport":
        """For another subject of the same run, which could not be opened."""
        gap = Finding(UNCHECKED, reason, place=str(path))
        return AuditReport(path, "file", None, (), self.made, (), (gap,), (), self.database, self.policy, (), ())

    @property
    def packages(self) -> list[Component]:
        return [component for component in self.components if not component.tool]

    @property
    def size(self) -> int:
        return sum(component.size or 0 for component in self.packages)

    @property
    def gaps(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.rule == UNCHECKED and not finding.waiver]

    @property
    def status(self) -> str:
        """One of "failed", "incomplete", "passed", or "partial" for no failure in as much as was checked."""
        if any(finding.fails for finding in self.findings):
            return "failed"
        if self.gaps:
            return "incomplete"
        is_whole = all(omission.weight is Weight.LISTED for omission in self.omissions)
        return "passed" if self.database and self.checked and is_whole else "partial"

    @property
    def exit_status(self) -> int:
        if self.status == "failed":
            return 1
        is_strict = self.policy.fail_on is not None or self.policy.max_database_age is not None
        lacks_database = any(omission.weight is Weight.REQUIRED for omission in self.omissions)
        return 2 if self.gaps or (is_strict and lacks_database) else 0

    @property
    def ok(self) -> bool:
        return self.exit_status == 0

    @property
    def verdict(self) -> str:
        failing = sum(finding.fails for finding in self.findings)
        waived = sum(finding.waiver is not None for finding in self.findings)
        others = sum(
            not finding.fails and not finding.waiver and finding.severity != "note" for finding in self.findings
        )
        others -= len(self.gaps)
        counts = [f"{counted(failing, 'finding')} against the policy" if failing else "no finding against the policy"]
        if others:
            counts.append(f"{others} that it allows")
        if waived:
            counts.append(f"{waived} waived")
        if self.gaps:
            counts.append(f"{counted(len(self.gaps), 'check')} that could not be made")
        status = self.status.upper()
        if self.database and self.database.is_stale:
            status += f" on advisories {self.database.age} days old" if self.database.age else " on undated advisories"
        return f"{status}: {', '.join(counts)}. {self._extent}"

    @property
    def _extent(self) -> str:
        """Say how much was checked."""
        if self.database is None:
            return "Vulnerabilities were not checked: there is no advisory database."
        noun = "package" if self.checked + len(self.unchecked) == len(self.packages) else "component"
        text = f"{counted(self.checked, noun)} checked for vulnerabilities"
        weighty = [omission for omission in self.omissions if omission.weight is not Weight.LISTED]
        if self.unchecked or not weighty:
            text += f", {len(self.unchecked)} unchecked"
        if kinds := dict.fromkeys(omission.kind for omission in weighty if omission.kind not in ("", PYTHON_PACKAGE)):
            text += f". Kinds that were not fully checked: {', '.join(kinds)}"
        others = [f" Not checked: {some_of(one.names, 3)} ({one.reason})." for one in weighty if not one.kind]
        return f"{text}.{''.join(others)}"

    @property
    def signature(self) -> str:
        if self.signer:
            return f"by {self.signer}"
        if any(finding.rule == "signature" for finding in self.findings):
            return "not by any of the trusted keys"
        unsigned = "no" if self.kind == "bundle" else ""
        return "yes, but --signers was not given to check the signer" if self.is_signed else unsigned

    @property
    def fix_advice(self) -> str:
        """What to do where there is no one command."""
        if self.fix_command or not self.fixes:
            return ""
        return "Change the pins to these versions, or remove the pins and add --fix to `wheelhouse lock` or `bundle`."

    def standings(self) -> list[Standing]:
        """One for each package, the worst first."""
        found: dict[str, list[Finding]] = {}
        for finding in sorted(self.findings, key=lambda finding: (not finding.fails, finding.waiver is not None)):
            if not finding.tool and finding.severity != "note" and finding.kind == PYTHON_PACKAGE:
                found.setdefault(finding.release, []).append(finding)
        places = {release: number for number, release in enumerate(found)}
        packages = sorted(self.packages, key=lambda component: places.get(component.release, len(places)))
        return [Standing(one, tuple(found.get(one.release, ())), self.fixes.get(one.release)) for one in packages]

    def coverage_rows(self) -> list[tuple[KindCount, list[Omission]]]:
        """Return each kind's counts, with the reasons why some were not looked up."""
        return [(count, [one for one in self.omissions if one.kind == count.kind]) for count in self.coverage]

    def sections(self) -> list[tuple[str, list[Finding]]]:
        """The findings under their headings, without the empty ones."""
        titles = ("Vulnerabilities", "Other findings", "Not checked", "In bundled tools", "Waived", "Notes")
        found: dict[str, list[Finding]] = {title: [] for title in titles}
        for finding in self.findings:
            found[_section(finding)].append(finding)
        return [(title, findings) for title, findings in found.items() if findings]

    def licences(self) -> list[tuple[str, list[str]]]:
        """Each licence, under its SPDX name where it has one, with its packages. The commonest first."""
        found: dict[str, list[str]] = {}
        for component in self.packages:
            found.setdefault(component.licence.spdx or component.licence.text, []).append(component.name)
        return sorted(found.items(), key=lambda item: (-len(item[1]), item[0]))

    def as_json(self) -> dict[str, Any]:
        return {
            "format": "wheelhouse-audit",
            "format_version": FORMAT_VERSION,
            "created_by": f"wheelhouse {__version__}",
            "made": self.made.isoformat(),
            "path": str(self.path),
            "kind": self.kind,
            "digest": self.digest,
            "targets": list(self.targets),
            "status": self.status,
            "verdict": self.verdict,
            "checked": self.checked,
            "unchecked": list(self.unchecked),
            "coverage": [*map(dataclasses.asdict, self.coverage)],
            "not_checked": [{**dataclasses.asdict(one), "weight": one.weight.name.lower()} for one in self.omissions],
            "components": [*map(_inventory_json, self.inventory)],
            "database": self.database and self.database.as_json(),
            "policy": str(self.policy),
            "policy_sha256": self.policy.sha256,
            "signed": self.is_signed,
            "signer": self.signer,
            "fix_command": self.fix_command,
            "checks": list(self.checks),
            "findings": [finding_json(finding) for finding in self.findings if not finding.tool],
            "tool_findings": [finding_json(finding) for finding in self.findings if finding.tool],
            "packages": [_standing_json(row) for row in sorted(self.standings(), key=lambda row: row.component.key)],
            "tools": [_component_json(component) for component in self.components if component.tool],
            "cargo": self.cargo.record(),
            "warnings": list(self.warnings),
        }


def _section(finding: Finding) -> str:
    if finding.waiver:
        return "Waived"
    if finding.tool:
        return "In bundled tools"
    if finding.rule == UNCHECKED:
        return "Not checked"
    return "Vulnerabilities" if finding.is_advisory else "Notes" if finding.severity == "note" else "Other findings"


def finding_json(finding: Finding) -> dict[str, Any]:
    record = dataclasses.asdict(finding)
    if finding.waiver:
        record["waiver"]["expires"] = finding.waiver.expires.isoformat()
    return record


def _inventory_json(component: Component) -> dict[str, Any]:
    return {
        "kind": component.kind,
        "name": component.name,
        "version": component.version,
        "purl": str(component.purl),
        "part_of": component.whole and str(component.whole.purl),
    }


def _standing_json(row: Standing) -> dict[str, Any]:
    worst = {"id": row.findings[0].id, "severity": row.findings[0].severity} if row.findings else None
    return {**_component_json(row.component), "worst": worst, "fix": row.fix and dataclasses.asdict(row.fix)}


def _component_json(component: Component) -> dict[str, Any]:
    licence, description = component.licence, component.description
    return {
        "name": component.name,
        "version": component.version,
        "purl": str(component.purl),
        "summary": description.summary if description else "",
        "licence": {"text": licence.text, "source": licence.source, "spdx": licence.spdx},
        "third_party_licences": list(description.third_party_licences) if description else [],
        "native_libraries": [*map(dataclasses.asdict, component.libraries)],
        "size": component.size,
        "hashes": sorted(component.hashes),
        "files": [artifact.filename for artifact in component.artifacts],
        "requires": sorted(component.requires),
        "targets": component.targets,
    }
