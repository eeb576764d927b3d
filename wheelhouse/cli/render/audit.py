"""An audit's report for the terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from wheelhouse.auditing.findings import Finding
from wheelhouse.auditing.reports.report import AuditReport, Standing
from wheelhouse.cli.render.assets import asset_table
from wheelhouse.cli.render.licences import licence_table
from wheelhouse.cli.render.output import printable, table
from wheelhouse.host.text import counted, human_size, some_of

_WIDTH = 110


def report_text(report: AuditReport, *, quiet: bool, verbose: bool) -> str:
    """Render an audit report as text.

    The verdict comes last, where the eye lands. With `quiet`, only what fails stands above it.
    """
    gaps = set(report.gaps)
    blocks = [] if quiet else [_facts(report)]
    if not quiet:
        blocks.append(_coverage(report, verbose=verbose))
    if not quiet and (rows := [_standing_row(row) for row in report.standings() if row.findings]):
        headings = "Package", "Worst finding", "Findings", "Version that fixes all"
        blocks.append(f"Packages with findings ({len(rows)})\n" + table([headings, *rows], right=(2,), indent="  "))
    for title, findings in report.sections():
        if shown := [finding for finding in findings if not quiet or finding.fails or finding in gaps]:
            blocks.append("\n".join([f"{title} ({len(shown)})", *finding_lines(shown, verbose=verbose)]))
    if not quiet and report.packages:
        blocks.append(_licences(report, verbose=verbose))
    native = [
        (one.release, some_of(one.library_names, 1000 if verbose else 6)) for one in report.packages if one.libraries
    ]
    if not quiet and native:
        blocks.append("Native libraries inside wheels\n" + table(native, indent="  "))
    if not quiet and (parts := licence_table(report.cargo)):
        blocks.append(parts)
    if not quiet and report.cargo.items:
        blocks.append("\n".join(["Other files", *asset_table(report.cargo, verbose=verbose)]))
    if report.fixes and not (quiet and report.ok):
        blocks.append(
            f"To fix the vulnerabilities:\n  {report.fix_command}" if report.fix_command else report.fix_advice
        )
    if report.update_command and (not quiet or report.exit_status == 2):
        blocks.append(f"To fetch the advisories that the database lacks:\n  {report.update_command}")
    return "\n\n".join([*blocks, report.verdict])


def _coverage(report: AuditReport, *, verbose: bool) -> str:
    rows = [(count.kind, str(count.looked_up), str(count.not_looked_up)) for count in report.coverage]
    lines = ["Coverage", table([("Kind", "Looked up", "Not looked up"), *rows], right=(1, 2), indent="  ")]
    for omission in report.omissions:
        what = f"{omission.kind} ({len(omission.names)})" if omission.kind else str(len(omission.names))
        lines += _wrapped(f"Not checked, {what}: {omission.reason}", "  ")
        lines += _wrapped(some_of(omission.names, len(omission.names) if verbose else 8), "      ")
    return "\n".join(lines)


def _standing_row(row: Standing) -> tuple[str, ...]:
    worst = row.findings[0]
    text = f"{worst.severity} {worst.id}" + (" (waived)" if worst.waiver else "")
    return row.component.release, text, str(len(row.findings)), row.fix_text


def finding_lines(findings: Sequence[Finding], *, verbose: bool, judged: bool = True) -> Iterator[str]:
    rows = [
        (
            f"{finding.severity} {finding.score or ''}".strip(),
            finding.label,
            finding.id,
            "; ".join(
                filter(
                    None, [finding.remedy or finding.place, ("does not fail" if judged and _is_spared(finding) else "")]
                )
            ),
        )
        for finding in findings
    ]
    for finding, line in zip(findings, table(rows, indent="  ").split("\n"), strict=True):
        yield line
        message = finding.message
        if finding.is_advisory and not verbose:
            message = textwrap.shorten(message, _WIDTH - 6, placeholder=" ...")
        notes = [f"also {', '.join(finding.aliases)}"] if finding.aliases else []
        if len(finding.chain) > 1:
            notes.append(f"via {' > '.join(finding.chain[:-1])}")
        waiver = f"waived {finding.waiver_text}" if finding.waiver else ""
        for text in (message, "; ".join(notes), waiver):
            yield from _wrapped(text, "      ")


def _is_spared(finding: Finding) -> bool:
    return not (finding.fails or finding.waiver or finding.severity == "note" or finding.rule == "unchecked")


def _wrapped(text: str, indent: str) -> list[str]:
    """Wrap a line of the report.

    Always indented, so that a package's text cannot pass for a line of the report.
    """
    wrapper = textwrap.TextWrapper(_WIDTH, indent, indent, break_long_words=False, break_on_hyphens=False)
    return wrapper.wrap(printable(text))


def _facts(report: AuditReport) -> str:
    contents = counted(len(report.packages), "package") + (f", {human_size(report.size)}" if report.size else "")
    facts = {
        f"{report.kind.capitalize()}:": f"{report.path} ({contents})",
        "Digest:": f"sha256:{report.digest}" if report.digest else "",
        "Signed:": report.signature,
        "Targets:": ", ".join(report.targets),
        "Advisories:": str(
            report.database or "none; specify a database with --advisories, or run `wheelhouse advisories update`"
        ),
        "  its hash:": f"sha256:{report.database.sha256}" if report.database else "",
        "Policy:": str(report.policy),
        "  its file:": f"sha256:{report.policy.sha256}" if report.policy.sha256 else "",
    }
    checks = [("" if number else "Checked:", text) for number, text in enumerate(report.checks)]
    return table([*((term, text) for term, text in facts.items() if text), *checks])


def _licences(report: AuditReport, *, verbose: bool) -> str:
    others = {
        component.name: component.description.third_party_licences
        for component in report.packages
        if component.description
    }
    if not others:
        return "Licences are unknown: no wheel could be read. Use -f with a folder that contains the wheels."
    rows = [
        (
            component.name,
            component.version or "",
            human_size(component.size) if component.size else "",
            component.licence.source if component.description else "unread",
            component.licence.text if verbose else textwrap.shorten(component.licence.text, 60, placeholder=" ..."),
        )
        for component in report.packages
    ]
    lines = ["Licences", table([("Package", "Version", "Size", "Source", "Licence"), *rows], right=(2,), indent="  ")]
    if listed := [(name, some_of(list(files), 1000 if verbose else 1)) for name, files in others.items() if files]:
        lines += [
            "",
            "Third-party licence files" + (" (-v lists all)" if not verbose else ""),
            table(listed, indent="  "),
        ]
    return "\n".join(lines)
