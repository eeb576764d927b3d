"""pip's requirements format."""

import re
from pathlib import Path

from wheelhouse.inputs.requirement import parse_line
from wheelhouse.model import Line


def read_requirements(path: Path, problems: list[str]) -> list[Line]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        problems.append(f"{path}: {error}")
        return []
    lines, pending = [], ""
    for number, raw in enumerate(text.split("\n"), 1):
        pending += re.sub(r"(^|\s)#.*", "", raw).rstrip()
        if pending.endswith("\\"):
            pending = pending[:-1]
            continue
        entry, pending = pending.strip(), ""
        hashes = frozenset(re.findall(r"--hash[= ](\S+)", entry))
        try:
            if entry:
                lines.append(parse_line(entry.partition(" --hash")[0].strip(), f"{path}:{number}", path.parent, hashes))
        except ValueError as error:
            problems.append(f"{path}:{number}: {error}")
    return lines
