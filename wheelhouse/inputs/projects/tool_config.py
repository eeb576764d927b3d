"""What the settings of uv, Poetry and PDM have in common."""

import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from wheelhouse.inputs.document import Document
from wheelhouse.inputs.logins import bare
from wheelhouse.inputs.projects.project import Project
from wheelhouse.inputs.reader import BadInputError, quoted
from wheelhouse.inputs.statements import PUBLIC
from wheelhouse.model.url import Login, scheme_of

_HOURS = {"h": 1, "d": 24, "w": 168}


def user_folder(tool: str) -> Path:
    import platformdirs

    return platformdirs.user_config_path(tool, appauthor=False, roaming=True)


def add_index(project: Project, url: str, document: Document, login: Login | None, *, is_flat: bool = False) -> str:
    """Note how an index is reached, and return its place, which holds from any folder."""
    if url != PUBLIC and not scheme_of(url) and not url.startswith("${"):
        url = os.path.abspath(document.folder / os.path.expanduser(url))
    if login:
        project.logins[bare(url)] = login
    if is_flat:
        project.set("find_links", url, document)
    return url


def cutoff(written: str) -> str:
    """Parse a date, or a span such as "7 days", "P7D" or "7d" before now."""
    if not (span := re.fullmatch(r"(?i)(?:P?T?\s*\d{1,4}\s*[hdw][a-z]*?[\s,]*)+(?:ago)?", written[:100])):
        try:
            return datetime.fromisoformat(written).isoformat()
        except ValueError:
            raise BadInputError(
                f"exclude-newer is {quoted(written)}, which is not a date or a number of days"
            ) from None
    hours = sum(int(count) * _HOURS[unit] for count, unit in re.findall(r"(\d+)\s*([hdw])", span[0].lower()))
    return (datetime.now(UTC) - timedelta(hours=min(hours, 10**6))).isoformat()
