"""The options of `--with-python`."""

import os
import re

from wheelhouse.job import values
from wheelhouse.job.declaring import many, option_group, optional
from wheelhouse.model.url import filename_in


def is_archive_name(place: str) -> bool:
    return bool(re.search(r"\.(tar|tgz|zip)(\.\w+)?$", filename_in(place)))


def _is_place(text: str) -> bool:
    """Return whether the value is a location, and not the name of a channel."""
    return not re.fullmatch(r"\w[\w-]*", text) or os.path.exists(text)


@option_group
class PythonOptions:
    with_python: str | None = optional(
        values.words, "--with-python X.Y", "Include this Python, so that the server needs none."
    )
    python_from: tuple[str, ...] = many(
        values.file_or_text,
        "--python-from CHANNEL|ARCHIVE",
        "Where to get Python: a conda channel or a python-build-standalone archive.  [default: conda-forge]",
        is_place=_is_place,
        identity=lambda place: place if is_archive_name(place) else "the channel",
    )
