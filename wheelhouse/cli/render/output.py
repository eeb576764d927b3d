"""Everything that is printed passes through here, so that text from a package cannot steer the terminal."""

import os
import re
from collections.abc import Iterable, Sequence

import click

_UNPRINTABLE = r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


def say(text: str = "") -> None:
    """Print a result."""
    click.echo(printable(text))


def say_json(value: object) -> None:
    import json

    click.echo(json.dumps(value, indent=2))


def remark(text: str, label: str = "", colour: str | None = None) -> None:
    """Print progress, a warning or an error."""
    styled = click.style(label, fg=colour, bold=True) if label and not os.environ.get("NO_COLOR") else label
    click.echo(styled + printable(text), err=True)


def warn(text: str) -> None:
    remark(text, "warning: ", "yellow")


def complain(text: str) -> None:
    remark(text, "error: ", "red")


def table(rows: Iterable[Sequence[str]], right: Sequence[int] = (), indent: str = "") -> str:
    """Render rows as aligned columns. Those in `right` are aligned to the right."""
    cells = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]

    def padded(row: list[str]) -> str:
        return "  ".join(cell.rjust(widths[n]) if n in right else cell.ljust(widths[n]) for n, cell in enumerate(row))

    return "\n".join((indent + padded(row)).rstrip() for row in cells)
