"""The command that fetches the advisories that a database lacks."""

import itertools
import os
from pathlib import Path

from wheelhouse.auditing.reports.fix_command import typed


def update_command(subject: Path, named: Path | None) -> str:
    """A database that the user named may have their own records, so the command writes a new file."""
    if named is None:
        return typed(["advisories", "update", str(subject)])
    names = (f"advisories-{number}.zip" for number in itertools.count(2))
    return typed(
        ["advisories", "update", str(subject), "-o", next(name for name in names if not os.path.lexists(name))]
    )
