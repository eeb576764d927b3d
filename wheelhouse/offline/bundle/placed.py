"""The format of an install record. The installer keeps it, and the audit of an environment reads it."""

from .records import NOTHING, TEXT, has_shape, is_inner_path, parse_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PLACED = "placed.json"
FORMAT, VERSION = "wheelhouse-placed", 1

ROW = {
    "kind": TEXT,
    "name": TEXT,
    "sha256": TEXT,  # of what the bundle carried
    "content": TEXT,  # of the path, as `content_of` gives it
    "size": int,
    "mtime": (float, int),
    "mode": (int, NOTHING),  # as the installer would set it; any other is the administrator's
    "executable": bool,
    "private": bool,
    "is_users": bool,  # it was there, with the right bytes, before any bundle brought it
    "users": [TEXT],
}


_SHAPE = {
    "files": lambda files: has_shape(files, {TEXT: ROW}) and all(map(is_inner_path, files)),
    "folders": [is_inner_path],
}


def parse_placed(raw, path):
    # type: (bytes, str) -> dict[str, Any] | None
    """Return None for a record that is damaged. A newer version is refused."""
    return parse_record(raw, path, FORMAT, VERSION, _SHAPE)
