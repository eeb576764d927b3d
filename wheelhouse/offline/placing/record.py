"""The install record of an area: each file that a bundle put there, its hash, and the installs that use it."""

import json
import os

from ..bundle.placed import FORMAT, PLACED, VERSION, parse_placed
from ..system.failure import Failure
from ..system.filenames import from_portable, native, portable, rebased

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .entry import Area, Entry


class Record(object):
    """`rows` is keyed by path. `folders` are those that an install made, and may remove when they are empty."""

    def __init__(self, area):
        # type: (Area) -> None
        self._area = area
        self.path = os.path.join(area.state, PLACED)
        self._raw = self._read()
        self.exists = self._raw is not None
        self.rows = {}  # type: dict[str, dict[str, Any]]
        self.folders = set()  # type: set[str]
        if self._raw is not None:
            found = parse_placed(self._raw, self.path)
            if found is None:
                hint = "Delete it, and install again. The existing files are then treated as your own."
                raise Failure(self.path + " is damaged", hint=hint)
            self.rows = {path_in(area, name): read_row(row) for name, row in found["files"].items()}
            self.folders = {path_in(area, name) for name in found["folders"]}

    def is_current(self):
        # type: () -> bool
        return self._read() == self._raw

    def _read(self):
        # type: () -> bytes | None
        if not os.path.exists(self.path):
            return None
        with open(self.path, "rb") as file:
            return file.read()

    def render(self):
        # type: () -> bytes
        record = {
            "format": FORMAT,
            "format_version": VERSION,
            "files": {name_in(self._area, path): written_row(row) for path, row in self.rows.items()},
            "folders": sorted(name_in(self._area, path) for path in self.folders),
        }
        return json.dumps(record, sort_keys=True).encode("ascii")


def name_in(area, path):
    # type: (Area, str) -> str
    """Return the name under which a path is recorded.

    Relative, so that the record moves with its environment or folder.
    """
    return portable(rebased(path, area.root, ""))


def path_in(area, name):
    # type: (Area, str) -> str
    return os.path.join(area.root, from_portable(name))


def read_row(row):
    # type: (dict[str, Any]) -> dict[str, Any]
    return dict(native(row), users=[from_portable(user) for user in row["users"]])


def written_row(row):
    # type: (dict[str, Any]) -> dict[str, Any]
    return dict(row, users=sorted(map(portable, row["users"])))


def row_for(entry, path, content, users):
    # type: (Entry, str, str, list[str]) -> dict[str, Any]
    """Build the record for an entry whose content is now at `path`."""
    status = os.lstat(path)
    row = {key: getattr(entry, key) for key in ("kind", "name", "sha256", "executable", "private")}
    row.update(content=content, size=status.st_size, mtime=status.st_mtime, mode=None, is_users=False, users=users)
    return row


def other_users(row, area):
    # type: (dict[str, Any], Area) -> list[str]
    """List the other environments that use a file.

    Without the environments that have been deleted. One whose parent folder is absent may be another machine's.
    """

    def is_deleted(user):
        # type: (str) -> bool
        return bool(user) and os.path.isdir(os.path.dirname(user)) and not os.path.exists(user)

    return [user for user in row["users"] if user != area.user and not is_deleted(user)]
