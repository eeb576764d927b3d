from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from wheelhouse.cli.options import given, options_from, reporting
from wheelhouse.cli.render.output import say, say_json, table
from wheelhouse.cli.saving import saving
from wheelhouse.job.report_options import DiffOptions

if TYPE_CHECKING:
    from wheelhouse.auditing.reports.comparison import ComponentChange, Difference


@click.command()
@click.argument("old")
@click.argument("new")
@options_from(DiffOptions)
@saving
@reporting()
def diff(style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Show what changed between two bundles, locks or folders of wheels.

    \b
    Example:
      wheelhouse diff approved bundle --advisories advisories.zip
    """
    from wheelhouse.api.diff import diff
    from wheelhouse.cli.render.progress import progress

    with progress(quiet=quiet, verbose=verbose) as observer:
        difference = diff(observer=observer, **given(options))
    if style == "json":
        say_json(difference.as_json())
    else:
        say("\n\n".join(_blocks(difference, verbose=verbose)))


def _blocks(difference: "Difference", *, verbose: bool) -> Iterator[str]:
    from wheelhouse.cli.render.audit import finding_lines
    from wheelhouse.host.text import human_size

    if difference.changes:
        yield table([("Change", "Package", "Version", "Size", "Licence"), *map(_row, difference.changes)], right=(3,))
    sections = {"Brought in": difference.brought_in, "Fixed": difference.fixed, "Not checked": difference.unchecked}
    for title, findings in {**sections, "Still there": difference.remaining if verbose else ()}.items():
        if findings:
            yield "\n".join([f"{title} ({len(findings)})", *finding_lines(findings, verbose=verbose, judged=False)])
    kinds = [change.kind for change in difference.changes if not change.tool]
    added, removed = kinds.count("added"), kinds.count("removed")
    lines = [
        f"{added} added, {removed} removed, {len(kinds) - added - removed} changed, {difference.unchanged} unchanged"
    ]
    if (before := difference.old_size) is not None and (after := difference.new_size) is not None:
        lines.append(f"Size: {human_size(before)} -> {human_size(after)} ({_growth(before, after) or 'no change'})")
    if difference.database:
        counts = f"{len(difference.fixed)} fixed, {len(difference.brought_in)} introduced"
        lines += [
            f"Vulnerabilities: {counts}, {len(difference.remaining)} remaining",
            f"Advisories: {difference.database}",
        ]
    yield "\n".join(lines)


def _row(change: "ComponentChange") -> tuple[str, ...]:
    sides = [side for side in (change.old, change.new) if side]
    versions = " -> ".join(dict.fromkeys(", ".join(side.versions) for side in sides))
    licences = [side.licence or "" for side in sides] if change.licence_changed or len(sides) == 1 else []
    growth = _growth(*(side.size if side else 0 for side in (change.old, change.new)))
    kind = "other files" if change.kind == "files" else change.kind
    return kind, change.name + (" (carried tool)" if change.tool else ""), versions, growth, " -> ".join(licences)


def _growth(before: int | None, after: int | None) -> str:
    from wheelhouse.host.text import human_size

    if before is None or after is None or before == after:
        return ""
    return ("+" if after > before else "-") + human_size(abs(after - before))
