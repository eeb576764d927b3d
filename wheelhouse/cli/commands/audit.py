from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wheelhouse.cli.options import given, options_from, reporting
from wheelhouse.cli.render.output import complain, remark, say
from wheelhouse.cli.saving import guard_inputs, output_option, save, style_for
from wheelhouse.errors import WheelhouseError
from wheelhouse.job.report_options import AuditOptions

if TYPE_CHECKING:
    from wheelhouse.auditing.reports.report import AuditReport


@click.command()
@click.argument("paths", nargs=-1, metavar="[BUNDLE|LOCK|FOLDER|ENV]...")
@options_from(AuditOptions)
@click.option(
    "--waive",
    nargs=3,
    multiple=True,
    metavar="ID[@PACKAGE] DATE REASON",
    help="Ignore a finding until DATE, and record the reason.",
)
@click.option("--approved-by", metavar="NAME", help="The person who approved each --waive.")
@output_option
@reporting("sarif", "html")
@click.pass_context
def audit(
    context: click.Context,
    /,
    paths: tuple[str, ...],
    waive: tuple[tuple[str, str, str], ...],
    approved_by: str | None,
    output: str | None,
    style: str,
    quiet: bool,
    verbose: bool,
    **settings: Any,
) -> None:
    """Check for vulnerabilities, damaged files and licences, with no network.

    Exits with 1 for findings, and with 2 if it could not check.

    \b
    Examples:
      wheelhouse audit bundle --advisories advisories.zip -o report.html
      wheelhouse audit uv.lock -t rhel9 --online
      wheelhouse audit bundle --python env
    """
    from wheelhouse.api.audit import audit
    from wheelhouse.cli.render.progress import progress

    if output:
        guard_inputs(output, [paths, *settings.values()])
        style = style_for(output, style)
    settings["waivers"] = tuple(
        {
            "id": name.partition("@")[0],
            "package": name.partition("@")[2] or None,
            "expires": date,
            "reason": reason,
            "approved_by": approved_by,
        }
        for name, date, reason in waive
    )
    reports, errors, several = [], dict[str, WheelhouseError](), len(paths) > 1
    with progress(quiet=quiet, verbose=verbose) as observer:
        for path in paths or [None]:
            try:
                reports.append(audit(path, observer=observer, **given(settings)))
            except WheelhouseError as error:
                if not several:
                    raise
                errors[str(path)] = error
    if reports:  # or a report that is signed would not show the gap
        reports += [reports[0].of_unread(Path(path), error.summary) for path, error in errors.items()]
    verdicts = "\n".join(f"{report.path}: {report.verdict}" if several else report.verdict for report in reports)
    text = _rendered(reports, style, several=several, quiet=quiet, verbose=verbose) if reports else ""
    if output and reports:
        save(output, text + "\n")
        say(verdicts + ("" if quiet else f"\nReport: {output}"))
    elif reports:
        say(text)
        if style != "text" and not quiet:
            remark(verdicts)
    for message in dict.fromkeys(map(str, errors.values())):
        complain(message)
    statuses = {report.exit_status for report in reports}
    context.exit(1 if 1 in statuses else 2 if errors else max(statuses))


def _rendered(reports: "Sequence[AuditReport]", style: str, *, several: bool, quiet: bool, verbose: bool) -> str:
    import json

    if style == "html":
        from wheelhouse.auditing.reports.page import render_page

        return render_page(*reports).rstrip()
    if style == "sarif":
        from wheelhouse.auditing.reports.sarif import render_sarif

        return json.dumps(render_sarif(*reports), indent=2)
    if style == "json":
        records = [report.as_json() for report in reports]
        return json.dumps(records if several else records[0], indent=2)
    from wheelhouse.cli.render.audit import report_text

    # A quiet report does not name its subject.
    titles = (f"{report.path}\n" if several and quiet else "" for report in reports)
    texts = (report_text(report, quiet=quiet, verbose=verbose) for report in reports)
    return "\n\n".join(title + text for title, text in zip(titles, texts, strict=True))
