"""What one path should hold, and the places that such paths belong to."""

import hashlib
import os

from ..system.filenames import utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER_STATE = ".wheelhouse-files"


class Area(object):
    """An environment or a folder, with its own record of the files that bundles put there."""

    def __init__(self, root, state, user, like):
        # type: (str, str, str, str) -> None
        self.root = root  # the record's paths start here
        self.state = state
        self.user = user  # how the record names this install: its environment's path, or ""
        self.like = like  # new files get the modes, the group and the owner of this folder
        self.kinds = None  # type: list[str] | None  # the only ones that this install manages here; None for all
        self.environment = None  # type: tuple[str, str] | None  # the data folder and site-packages, if it is for those


def folder_area(folder, user):
    # type: (str, str) -> Area
    folder = os.path.realpath(folder)
    return Area(folder, os.path.join(folder, FOLDER_STATE), user, folder)


class Entry(object):
    """One path. `kind` and `name` are for reports, and several entries may share them."""

    def __init__(self, area, path, kind, name, sha256, size):
        # type: (Area, str, str, str, str, int) -> None
        self.area, self.path, self.kind, self.name, self.sha256, self.size = area, path, kind, name, sha256, size
        self.member = ""  # of the bundle, which has the bytes
        self.text = None  # type: bytes | None  # or else the bytes themselves
        self.link = ""  # it is a link with this content, where links can be made
        self.is_folder = False  # the member is a tar of it
        self.executable = self.private = False
        self.is_immutable = False  # nobody edits it, so it may be a hard link to a file with the same bytes
        self.keeps_users_file = False  # a file of the user's stays at its path, and this one is not written
        self.is_recorded = True  # False for a file that the environment has in any case


def carried_entry(area, path, item, name):
    # type: (Area, str, dict[str, Any], str) -> Entry
    """Return the entry for an item of the manifest."""
    entry = Entry(area, path, item["kind"], name, item["sha256"], item["size"])
    entry.member, entry.executable, entry.private = (
        item["path"],
        bool(item.get("executable")),
        bool(item.get("private")),
    )
    return entry


def text_entry(area, path, kind, name, text):
    # type: (Area, str, str, str, str) -> Entry
    raw = utf8(text)
    entry = Entry(area, path, kind, name, hashlib.sha256(raw).hexdigest(), len(raw))
    entry.text = raw
    return entry
