"""Paths as people write them, on this system or another."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from wheelhouse.inputs.characters import without_comment
from wheelhouse.model.records import DISTRIBUTION_SUFFIXES
from wheelhouse.model.url import filename_in, scheme_of

_OVERRIDE_FILE = re.compile(r"[^<>=@;]*(\.(txt|in)|[/\\][^.]*)")


def path_in(url: str) -> str:
    """Return the path of a file: URL, which pip also lets be relative."""
    rest = unquote(re.sub(r"^file:(//(localhost)?(?=[/.]|[a-z]:))?", "", url.partition("#")[0], flags=re.IGNORECASE))
    return rest[1:] if re.match(r"/[A-Za-z]:", rest) else rest


def find(written: str, folders: Iterable[Path]) -> Path | None:
    """Return the first of `folders` in which the path exists: as written, or else as Windows would read it."""
    folders = list(folders)
    written = os.path.expanduser(written) if "\0" not in written else written
    for spelling in (written, written.replace("\\", "/")):
        for folder in folders:
            if os.path.exists(folder / spelling):
                return folder / spelling
    return next(filter(None, (_ignoring_case(folder / written.replace("\\", "/")) for folder in folders)), None)


def _ignoring_case(path: Path) -> Path | None:
    found = Path()
    for part in path.parts:
        if not os.path.exists(found / part):
            try:
                (part,) = (name for name in os.listdir(found) if name.casefold() == part.casefold())
            except (OSError, ValueError):
                return None
        found /= part
    return found


def is_respelt(written: str, found: Path) -> bool:
    """Return whether `find` had to read the path as Windows would."""
    parts = Path(os.path.expanduser(written)).parts
    return bool(parts) and found.parts[-len(parts) :] != parts


def absence(written: str) -> str:
    """Describe a path that `find` did not find."""
    foreign = os.name != "nt" and re.match(r"[A-Za-z]:[\\/]|\\\\", written)
    return "is a path on a Windows machine; write it relative to this file" if foreign else "does not exist"


def names_a_file(line: str, folder: Path) -> bool:
    """Return whether the characters outside ASCII belong to the name of a file that exists."""
    rest = re.sub(r"^(-[a-z]\s*|--[a-z-]+[=\s]+|[\w.\[\],-]+\s*@\s*)", "", without_comment(line).strip())
    rest = re.split(r"\s--|;|\[", rest)[0].strip(" \"'")
    return not rest.isascii() and len(rest) < 1024 and find(path_in(rest), [folder, Path()]) is not None


def file_url(path: Path) -> str:
    return Path(os.path.abspath(path)).as_uri()


def is_override_file(text: str, folder: Path) -> bool:
    is_archive = text.lower().endswith(DISTRIBUTION_SUFFIXES)
    return _OVERRIDE_FILE.fullmatch(text) is not None or (not is_archive and os.path.isfile(folder / text))


def bare_name(place: str) -> str:
    """Return the name of an input file, with nothing of where it lies."""
    return filename_in(place) if scheme_of(place) else os.path.basename(place)
