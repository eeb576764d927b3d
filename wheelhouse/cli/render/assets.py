"""The table of what a bundle carries besides wheels."""

from wheelhouse.assets.descriptions import asset_rows
from wheelhouse.cli.render.output import table
from wheelhouse.contents.assets import Assets

_MOST_ROWS = 100


def asset_table(assets: Assets, *, verbose: bool) -> list[str]:
    """Render the assets as a table.

    `verbose` gives every row, and whole hashes.
    """
    rows = [(*row[:3], row[3] if verbose else row[3][:12], row[4]) for row in asset_rows(assets)]
    shown = rows if verbose else rows[:_MOST_ROWS]
    more = [f"  and {len(rows) - len(shown)} more; -v lists all"] if len(rows) > len(shown) else []
    return [table([("Kind", "Name", "Size", "sha256", "File"), *shown], right=(2,), indent="  "), *more] if rows else []
