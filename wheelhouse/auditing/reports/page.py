"""A report as one HTML page that loads nothing and runs nothing."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from wheelhouse.assets.descriptions import asset_rows
from wheelhouse.auditing.advisories.osv import page_of
from wheelhouse.auditing.findings import Finding, Omission
from wheelhouse.auditing.reports.markup import Markup, tag
from wheelhouse.auditing.reports.picture import MAX_NODES, draw_graph
from wheelhouse.auditing.reports.report import AuditReport, Standing
from wheelhouse.auditing.subjects.others import licensed
from wheelhouse.auditing.subjects.subject import Component
from wheelhouse.host.text import counted, human_size, some_of
from wheelhouse.version import __version__

_HEAD = """<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""


def render_page(*reports: AuditReport) -> str:
    title = f"Audit of {some_of([report.path.name or str(report.path) for report in reports])}"
    style = Markup(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))
    head = tag("head", Markup(_HEAD), tag("title", title), tag("style", style))
    page = tag("html", head, tag("body", *(tag("article", *_body(report)) for report in reports)), lang="en")
    # In ASCII, the page survives a shell that recodes what it redirects.
    return f"<!DOCTYPE html>\n{page}\n".encode("ascii", "xmlcharrefreplace").decode("ascii")


def _body(report: AuditReport) -> Iterator[Markup]:
    yield tag("h1", f"Audit of {report.path.name or report.path}")
    yield tag("p", report.verdict, class_=f"verdict {report.status}")
    yield from _coverage(report)
    facts = {
        report.kind.capitalize(): str(report.path),
        "Digest": report.digest and tag("code", f"sha256:{report.digest}"),
        "Signed": report.signature,
        "Targets": ", ".join(report.targets),
        "Contents": counted(len(report.packages), "package") + (f", {human_size(report.size)}" if report.size else ""),
        "Advisories": _hashed(str(report.database), report.database.sha256) if report.database else "none",
        "Policy": _hashed(str(report.policy), report.policy.sha256),
        "Checked": "; ".join(report.checks),
        "Audited": f"{report.made:%Y-%m-%d %H:%M} UTC by wheelhouse {__version__}",
    }
    yield tag("dl", *(part for term, text in facts.items() if text for part in (tag("dt", term), tag("dd", text))))
    if report.packages:
        yield tag("h2", f"Packages ({len(report.packages)})")
        if report.fixes:
            yield tag(
                "p",
                *(
                    ["To fix the vulnerabilities: ", tag("code", report.fix_command)]
                    if report.fix_command
                    else [report.fix_advice]
                ),
            )
        unchecked = set(report.unchecked)
        rows = (_standing_row(row, checked=row.component.key not in unchecked) for row in report.standings())
        yield _table("standings", ("Package", "Worst finding", "Version that fixes all", "Licence"), rows)
    for title, findings in report.sections():
        yield tag("h2", f"{title} ({len(findings)})")
        yield _table("findings", ("Severity", "Package", "Finding", "Detail"), map(_finding_row, findings))
    if report.packages:
        yield from _graph(report)
        yield tag("h2", "Licences")
        licences = [(text, ", ".join(names)) for text, names in report.licences()]
        yield _table("licences", ("Licence", "Packages"), licences)
    if native := [(one.release, ", ".join(one.library_names)) for one in report.packages if one.libraries]:
        yield tag("h2", "Native libraries inside wheels")
        yield _table("licences", ("Package", "Libraries"), native)
    tools = [component for component in report.components if component.tool]
    for title, components in (("About each package", report.packages), ("Carried tools", tools)):
        if components:
            yield tag("h2", f"{title} ({len(components)})")
            yield _table("packages", ("Package", "Licence", "Size"), map(_package_row, components))
    if parts := licensed(report.cargo):
        yield tag("h2", f"Models, Python and system packages ({len(parts)})")
        named = [(_noted(tag("b", part.name), part.version), part.licence.text, part.kind) for part in parts]
        yield _table("parts", ("Name", "Licence", "Kind"), named)
    if others := asset_rows(report.cargo):
        yield tag("h2", f"Other files ({len(others)})")
        cells = [
            (_noted(name, f"sha256:{sha256}"), _noted(kind, path), size) for kind, name, size, sha256, path in others
        ]
        yield _table("packages", ("Name", "Kind", "Size"), cells)
    if report.omissions:
        yield tag("h2", "Everything that was not checked")
        reasons = [(_noted(one.reason, one.kind), ", ".join(one.names)) for one in report.omissions]
        yield _table("licences", ("Why not", "Components"), reasons)
    yield tag("div", *(tag("span", label) for label in ("Approved by", "Date", "Signature")), class_="signature")


def _coverage(report: AuditReport) -> Iterator[Markup]:
    """Show what was not checked, before anything else."""
    rows = []
    for count, omissions in report.coverage_rows():
        missed = tag("span", str(count.not_looked_up), class_="severity medium") if omissions else "0"
        rows.append((tag("b", count.kind), str(count.looked_up), missed, tag("div", *map(_reason, omissions))))
    if rows:
        yield _table("coverage", ("Kind", "Looked up", "Not checked", "Why not"), rows)
    if others := [omission for omission in report.omissions if not omission.kind]:
        yield tag("div", tag("b", "Also not checked"), *map(_reason, others), class_="omitted")
    if report.gaps:
        yield tag("p", f"{counted(len(report.gaps), 'check')} could not be made, for example: {report.gaps[0].message}")
    if report.update_command:
        yield tag("p", "To fetch the advisories that the database lacks: ", tag("code", report.update_command))


def _reason(omission: Omission) -> Markup:
    return _noted(omission.reason[:1].upper() + omission.reason[1:], some_of(omission.names, 3))


def _table(kind: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Markup:
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in headings)))
    return tag(
        "table", head, tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows)), class_=kind
    )


def _noted(text: str, *notes: str) -> Markup:
    return tag("div", text, *(tag("small", note) for note in notes if note))


def _hashed(text: str, sha256: str | None) -> str:
    return _noted(text, tag("code", f"sha256:{sha256}")) if sha256 else text


def _badge(finding: Finding) -> Markup:
    return tag("span", finding.severity, class_=f"severity {finding.severity}")


def _standing_row(row: Standing, *, checked: bool) -> Sequence[str]:
    worst = "none" if checked else "none, but not checked for vulnerabilities"
    if row.findings:
        first, others = row.findings[0], len(row.findings) - 1
        notes = (" (waived)" if first.waiver else "") + (f" and {others} more" if others else "")
        worst = tag("div", _badge(first), f" {first.id}{notes}")
    return (
        tag("b", row.component.release),
        worst,
        row.fix_text,
        row.component.licence.spdx or row.component.licence.text,
    )


def _finding_row(finding: Finding) -> Sequence[str]:
    name = tag("a", finding.id, href=page_of(finding.id), rel="noreferrer") if finding.is_advisory else finding.id
    waiver = f"Waived {finding.waiver_text}" if finding.waiver else ""
    remedy = finding.remedy[:1].upper() + finding.remedy[1:]
    return (
        _noted(
            _badge(finding), f"CVSS {finding.score}" if finding.score else "", "" if finding.fails else "does not fail"
        ),
        _noted(finding.label, f"via {' → '.join(finding.chain[:-1])}" if len(finding.chain) > 1 else ""),
        _noted(name, *finding.aliases[:6]),
        _noted(finding.message, tag("b", remedy) if remedy else finding.place, waiver),
    )


def _package_row(component: Component) -> Sequence[str]:
    description, licence = component.description, component.licence
    others = list(description.third_party_licences) if description else []
    source = {"none": "the package states none", "not at hand": "no wheel could be read"}.get(licence.source)
    return (
        _noted(tag("b", component.release), description.summary if description else ""),
        _noted(
            licence.text,
            source or f"from its {licence.source}",
            (f"Third-party: {some_of(others, 4)}" if others else ""),
        ),
        human_size(component.size) if component.size else "",
    )


def _graph(report: AuditReport) -> Iterator[Markup]:
    chains = [finding.chain for finding in report.findings if finding.fails and finding.chain]
    packages = report.packages
    caption = (
        "Each package is drawn above its dependencies. Blue: a requested package. Red: a failing finding, and the "
        "packages that depend on it."
    )
    if len(packages) > MAX_NODES:
        wanted = {key for chain in chains for key in chain}
        packages = sorted(packages, key=lambda package: (package.key not in wanted, not package.requested))[:MAX_NODES]
        caption += f" Only {MAX_NODES} packages are drawn."
    trails = {edge for chain in chains for edge in itertools.pairwise(chain)}
    yield tag("h2", "Dependencies")
    yield draw_graph(packages, {chain[-1] for chain in chains}, trails)
    yield tag("small", caption)
