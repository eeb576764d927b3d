"""The table of what a bundle carries besides wheels."""

from wheelhouse.bundling.cargo_texts import cargo_rows
from wheelhouse.cargo.records import Cargo
from wheelhouse.cli.output import table

_MOST_ROWS = 100


def cargo_table(cargo: Cargo, *, verbose: bool) -> list[str]:
    """`verbose` gives every row, and whole hashes."""
    rows = [(*row[:3], row[3] if verbose else row[3][:12], row[4]) for row in cargo_rows(cargo)]
    shown = rows if verbose else rows[:_MOST_ROWS]
    more = [f"  and {len(rows) - len(shown)} more; -v lists all"] * (len(rows) > len(shown))
    return [table([("Kind", "Name", "Size", "sha256", "File"), *shown], right=(2,), indent="  "), *more] if rows else []
