"""The options of the policy, which is `[audit]` in the settings file."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from wheelhouse.job import values
from wheelhouse.job.declaring import (
    Layer,
    many,
    option_group,
    optional,
    read_table,
    required,
    switch,
)

THRESHOLDS = ("low", "medium", "high", "critical")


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
