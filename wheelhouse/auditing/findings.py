"""What an audit can find."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from wheelhouse.errors import WheelhouseError
from wheelhouse.job.policy_options import Waiver

SEVERITIES = ("critical", "high", "medium", "low", "unknown", "note")  # in the order of a report
UNCHECKED = "unchecked"
PYTHON_PACKAGE = "Python package"


class AuditError(WheelhouseError):
    """The audit could not check. Its status is not that of an audit with findings."""

    exit_status = 2


@dataclass(frozen=True, slots=True)
class Rule:
    severity: str
    title: str
    binding: bool = False  # fails whatever severity the policy names


RULES = {
    "vulnerability": Rule("unknown", "This version has a known vulnerability"),
    "malicious": Rule("critical", "The package is reported as malicious", binding=True),
    "old-database": Rule("high", "The advisories are older than the policy allows", binding=True),
    "unpinned": Rule("medium", "The entry allows more than one version"),
    "unhashed": Rule("low", "The entry has no hash"),
    "weak-hash": Rule("medium", "The entry has a hash that can be forged"),
    "duplicate": Rule("medium", "The package is listed more than once"),
    "plain-http": Rule("medium", "A source is downloaded without encryption"),
    "credentials": Rule("high", "A URL contains credentials"),
    "moving-ref": Rule("medium", "A repository is not pinned to a commit"),
    "no-wheel": Rule("high", "The package has no wheel for the target", binding=True),
    "incomplete": Rule("high", "A dependency is not met on the target", binding=True),
    "unsatisfied": Rule("high", "A requirement is not met", binding=True),
    "yanked": Rule("medium", "The index has yanked the release"),
    "archived": Rule("low", "The project is archived"),
    "deprecated": Rule("low", "The project is deprecated"),
    "quarantined": Rule("critical", "The index has quarantined the project", binding=True),
    "not-on-index": Rule("medium", "The index does not list the release"),
    "index-hash": Rule("critical", "A hash differs from the index's", binding=True),
    "signature": Rule("critical", "The bundle is not signed by a trusted key", binding=True),
    "missing-file": Rule("high", "A file is missing", binding=True),
    "changed-file": Rule("critical", "A file differs from its hash", binding=True),
    "stray-file": Rule("medium", "An unexpected file was found"),
    "other-files": Rule("note", "The bundle contains files that are not Python packages"),
    "bad-wheel": Rule("high", "A wheel or an sdist is unreadable, or does not match its file name", binding=True),
    "record": Rule("high", "A wheel differs from its own RECORD", binding=True),
    "unsafe-path": Rule(
        "critical", "A wheel contains a file that could be installed outside its environment", binding=True
    ),
    "startup-code": Rule("medium", "A file runs code whenever Python starts"),
    "drift": Rule("high", "The environment differs from its lock or bundle", binding=True),
    "licence": Rule("high", "The policy does not allow the licence", binding=True),
    "package": Rule("high", "The policy does not allow the package", binding=True),
    "waiver": Rule("note", "A waiver has expired, or matches nothing"),
    UNCHECKED: Rule("unknown", "A check could not be made"),
}


class Weight(enum.IntEnum):
    """What it does to the verdict that something was not checked."""

    LISTED = 0  # nothing
    PARTIAL = 1  # the verdict is PARTIAL
    REQUIRED = 2  # also, the exit status is 2 if the policy has `fail-on` or `max-database-age`


@dataclass(frozen=True, slots=True)
class Omission:
    """Something that was not checked, and why."""

    reason: str
    names: tuple[str, ...]
    weight: Weight = Weight.PARTIAL
    kind: str = ""  # of the components that were not looked up; empty for any other check


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    message: str
    package: str | None = None
    version: str | None = None
    place: str = ""  # a file, perhaps with ":line"
    severity: str = ""  # by default the rule's
    id: str = ""  # an advisory's; by default the rule
    aliases: tuple[str, ...] = ()
    score: float | None = None  # CVSS
    chain: tuple[str, ...] = ()  # from a root to the package
    fix: str | None = None  # the lowest version that is free of it
    # For each target where it is known: the lowest fixed release with a wheel there, or None if there is none.
    fix_for_targets: Mapping[str, str | None] = field(default_factory=dict, hash=False)
    tool: bool = False  # in a tool that a bundle carries
    fails: bool = False
    waiver: Waiver | None = None
    kind: str = PYTHON_PACKAGE  # of the component, as a report calls it
    purl: str = ""  # the component's package URL
    causes: tuple[str, ...] = ()  # the CVEs that a distribution's advisory is about; they are in `aliases` too
    part_of: str = ""  # the package URL of the component that contains it

    def __post_init__(self) -> None:
        object.__setattr__(self, "severity", self.severity or RULES[self.rule].severity)
        object.__setattr__(self, "id", self.id or self.rule)

    @property
    def is_advisory(self) -> bool:
        return self.rule in ("vulnerability", "malicious")

    @property
    def release(self) -> str:
        return " ".join(filter(None, [self.package, self.version]))

    @property
    def label(self) -> str:
        """The component's name and version, with its kind if it is not a Python package."""
        return self.release if self.kind == PYTHON_PACKAGE else f"{self.release} ({self.kind})"

    @property
    def waiver_text(self) -> str:
        if not (waiver := self.waiver):
            return ""
        approval = f"approved by {waiver.approved_by}" if waiver.approved_by else "no approver is named"
        term = "with no end date" if waiver.expires == date.max else f"until {waiver.expires}"
        return f"{term}: {waiver.reason} ({approval})"

    @property
    def remedy(self) -> str:
        if not self.is_advisory:
            return ""
        if self.fix is None:
            return "remove it" if self.rule == "malicious" else "no fix is known"
        notes = [
            f"{version} has a wheel for {target}" if version else f"no fixed release has a wheel for {target}"
            for target, version in self.fix_for_targets.items()
        ]
        return "; ".join([f"fixed in {self.fix}", *notes])
