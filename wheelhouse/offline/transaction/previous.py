"""The note of the last install, from which --rollback undoes it."""

import json
import os
import re

from ..bundle.records import ABSENT, TEXT, parse_record
from ..system import trees
from ..system.failure import Failure
from .journal import read_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..environment.destination import Destination

PREVIOUS = "previous"
HELD = "held-"  # how the name begins of a folder that has the files which an install displaced
NOTE, _FORMAT, _VERSION = "change.json", "wheelhouse-change", 2
# Version 1 has only the packages.
_SHAPE = {"installed": [TEXT], "system_packages": ([TEXT], ABSENT), "held": ([TEXT], ABSENT), "owner": (TEXT, ABSENT)}


def write_note(work, note):
    # type: (str, dict[str, Any]) -> None
    trees.make_folder(os.path.join(work, "old", "files"))
    with open(os.path.join(work, "old", NOTE), "wb") as file:
        file.write(json.dumps(dict(note, format=_FORMAT, format_version=_VERSION)).encode("ascii"))


def last_install(destination, more):
    # type: (Destination, dict[str, Any]) -> tuple[dict[str, Any], str, float]
    """Return its note, the tree of the packages' files that it displaced, and its time.

    `more` has further keys' shapes.
    """
    folder = os.path.join(destination.state, PREVIOUS)
    path = os.path.join(folder, NOTE)
    if not os.path.exists(path):
        raise Failure(
            "there is no earlier install to roll back to in " + destination.root,
            hint="--rollback undoes only the last install, and needs the same --venv or --python as that install.\n"
            "To return to an older state, install its bundle with --sync.",
        )
    with open(path, "rb") as file:
        note = parse_record(file.read(), path, _FORMAT, _VERSION, dict(_SHAPE, **more))
    if note is None:
        raise Failure(path + " is damaged", hint="Install the earlier bundle with --sync instead.")
    return note, os.path.join(folder, "files"), os.stat(path).st_mtime


def is_own(destination, note, name):
    # type: (Destination, dict[str, Any], str) -> bool
    """Return whether a path of the note is this destination's to change.

    A copy of an environment has the original's note.
    """
    owner = read_path(destination, note.get("owner", ""))
    is_copy = os.path.realpath(owner) != os.path.realpath(destination.state) and os.path.isdir(owner)
    return not (is_copy and os.path.isabs(name))


def held_for_rollback(destination):
    # type: (Destination) -> list[str]
    try:
        note = last_install(destination, {})[0]
    except Failure:
        return []
    paths = (read_path(destination, name) for name in note.get("held", ()) if is_own(destination, note, name))
    return [path for path in paths if re.match(HELD + r"\w+$", os.path.basename(path))]
