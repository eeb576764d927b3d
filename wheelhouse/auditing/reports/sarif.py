"""A report as SARIF 2.1.0, for code-scanning services."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from wheelhouse.auditing.advisories.osv import page_of
from wheelhouse.auditing.findings import RULES, Finding, Omission, Weight
from wheelhouse.auditing.policy_search import repository_root
from wheelhouse.auditing.reports.report import AuditReport
from wheelhouse.host.text import some_of
from wheelhouse.version import __version__

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_WAIVE = "Correct it, or waive it in the policy with a reason and a date."
# GitHub ranks a rule by this score.
_SCORES = {"critical": 9.5, "high": 8.0, "medium": 5.5, "low": 2.0}


def render_sarif(*reports: AuditReport) -> dict[str, Any]:
    """Render the report as SARIF.

    One run, as GitHub takes no more from one tool in one file.
    """
    rules = {finding.id: _rule(finding) for report in reversed(reports) for finding in reversed(report.findings)}
    root, worst = repository_root() or Path.cwd(), max(reports, key=lambda one: (one.exit_status == 1, one.exit_status))
    run = {
        "tool": {"driver": {"name": "wheelhouse", "version": __version__, "rules": [*rules.values()][::-1]}},
        "invocations": [*map(_invocation, reports)],
        "results": [_result(finding, report.path, root) for report in reports for finding in report.findings],
        "properties": {
            "status": worst.status,
            "digest": None if reports[1:] else worst.digest,
            "database": worst.database and worst.database.as_json(),
        },
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _invocation(report: AuditReport) -> dict[str, Any]:
    notice = {"level": "note" if report.status in ("passed", "failed") else "warning", "message": _text(report.verdict)}
    return {
        "executionSuccessful": not report.gaps and report.exit_status != 2,
        "exitCode": report.exit_status,
        "toolExecutionNotifications": [notice, *map(_omission, report.omissions)],
    }


def _omission(omission: Omission) -> dict[str, Any]:
    what = " ".join(filter(None, [omission.kind, some_of(omission.names)]))
    level = "note" if omission.weight is Weight.LISTED else "warning"
    return {"level": level, "message": _text(f"Not checked: {what}: {omission.reason}")}


def _text(text: str) -> dict[str, str]:
    """Escape text for a SARIF message.

    Square brackets would make a link of a package's text, and braces a placeholder.
    """
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _rule(finding: Finding) -> dict[str, Any]:
    title = finding.message if finding.is_advisory else RULES[finding.rule].title
    advice = (
        f"Upgrade to a fixed version, for example with --fix. See {page_of(finding.id)}"
        if finding.is_advisory
        else _WAIVE
    )
    score = finding.score or _SCORES.get(finding.severity)
    return {
        "id": finding.id,
        "shortDescription": _text(title),
        "fullDescription": _text(f"{finding.id}: {title}"[:500]),
        "help": _text(f"{title}. {advice}"),
        **({"helpUri": page_of(finding.id)} if finding.is_advisory else {}),
        "properties": {"tags": ["security"], **({"security-severity": str(score)} if score else {})},
    }


def _result(finding: Finding, subject: Path, root: Path) -> dict[str, Any]:
    sentence = ": ".join(filter(None, [finding.label, finding.message]))
    identity = f"{finding.id} {finding.package} {finding.tool} {'' if finding.is_advisory else finding.message}"
    if finding.part_of:  # two wheels may hold the same library
        identity += f" {finding.part_of.partition('@')[0]}"
    fingerprint = hashlib.sha256(identity.encode("utf-8", "replace")).hexdigest()
    result: dict[str, Any] = {
        "ruleId": finding.id,
        "level": "error" if finding.fails else "note" if finding.severity == "note" else "warning",
        "message": _text(sentence + (f" ({finding.remedy})" if finding.remedy else "")),
        "locations": [{"physicalLocation": _location(finding.place or str(subject), root)}],
        "partialFingerprints": {"wheelhouse/v1": fingerprint, "primaryLocationLineHash": fingerprint},
        "properties": {
            "severity": finding.severity,
            "aliases": list(finding.aliases),
            "chain": list(finding.chain),
            "carriedTool": finding.tool,
        },
    }
    if finding.waiver:
        result["suppressions"] = [{"kind": "external", "justification": f"Waived {finding.waiver_text}"}]
    return result


def _location(place: str, root: Path) -> dict[str, Any]:
    """Return the SARIF location of a finding.

    GitHub wants a path from the repository's root, and a whole region even where there is no line.
    """
    match = re.fullmatch(r"(.+):([1-9]\d{0,8})", place)
    path, line = Path(os.path.abspath(match[1] if match else place)), int(match[2]) if match else 1
    uri = quote(path.relative_to(root).as_posix(), errors="replace") if path.is_relative_to(root) else path.as_uri()
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2}
    return {"artifactLocation": {"uri": uri}, "region": region}
