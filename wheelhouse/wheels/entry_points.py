"""A wheel's entry_points.txt."""

import re
from collections.abc import Iterator

import msgspec

SCRIPT_GROUPS = ("console_scripts", "gui_scripts")


class EntryPoint(msgspec.Struct, frozen=True):
    group: str | None  # None above the first heading
    name: str
    value: str | None  # None for a line with no "="


def entry_points(raw: bytes) -> Iterator[EntryPoint]:
    """Yield every line but headings and comments, well-formed or not."""
    group = None
    for line in map(str.strip, raw.decode("utf-8", "replace").splitlines()):
        if line.startswith("[") and line.endswith("]"):
            group = line.strip("[]").strip()
        elif line and not line.startswith("#"):
            name, equals, value = line.partition("=")
            yield EntryPoint(group, name.strip(), value.strip() if equals else None)


def commands(raw: bytes) -> dict[str, str]:
    """Return what each command runs, as "module:function"."""
    scripts = (point for point in entry_points(raw) if point.group in SCRIPT_GROUPS)
    return {script.name: re.sub(r"\s|\[.*", "", script.value or "") for script in scripts}
