"""Our JSON files, each checked for its format, version and shape where it is read."""

import json
import os

from ..system.failure import Failure
from .names import escapes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TEXT = type(b"".decode("ascii"))
NOTHING = type(None)
ABSENT = type("Absent", (object,), {})  # among the shapes of a key that may be left out
_DEEPEST = 100


def parse_record(raw, label, kind, newest, shape):
    # type: (bytes, str, str, int, dict[str, Any]) -> dict[str, Any] | None
    """Parse a stored JSON record.

    None for what is damaged, or is not of this kind. A newer version is refused.

    In `shape`, [x] is a list of x, {TEXT: x} maps texts to x, and a tuple has the shapes of which any will do.
    A function tests a value.
    """
    try:
        record = json.loads(raw.decode("utf-8"))  # type: dict[str, Any]
    except (ValueError, RuntimeError):  # the second: nested too deeply
        return None
    if not has_shape(record, {"format_version": int}) or _is_too_deep(record) or record.get("format", kind) != kind:
        return None
    if record["format_version"] > newest:
        raise Failure(
            "%s has the newer format version %d, and this wheelhouse reads up to %d"
            % (label, record["format_version"], newest),
            hint="Use a newer wheelhouse, or the install.py of the newest bundle.",
        )
    return record if "format" in record and has_shape(record, shape) else None


def is_text(value):
    # type: (Any) -> bool
    """Return whether the value is valid text.

    JSON can spell half of a character, which no file can hold.
    """
    try:
        return isinstance(value, TEXT) and b"\0" not in value.encode("utf-8")
    except UnicodeError:
        return False


def _is_too_deep(record):
    # type: (Any) -> bool
    """Return whether the data is nested too deeply for recursive functions."""
    level = [record]
    for _ in range(_DEEPEST):
        parts = (part for value in level for part in (value.values() if isinstance(value, dict) else value))
        level = [part for part in parts if isinstance(part, (dict, list))]
    return bool(level)


def has_shape(value, shape):
    # type: (Any, Any) -> bool
    if isinstance(shape, tuple):
        return any(has_shape(value, choice) for choice in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(has_shape(item, shape[0]) for item in value)
    if not isinstance(shape, dict):
        return isinstance(value, shape) if isinstance(shape, type) else bool(shape(value))
    if not isinstance(value, dict):
        return False
    if TEXT in shape:
        return all(has_shape(item, shape[TEXT]) for item in value.values())
    return all(has_shape(value.get(key, ABSENT()), shape[key]) for key in shape)


def is_inner_path(name):
    # type: (Any) -> bool
    """Return whether a path, recorded as `portable` text, stays inside its folder."""
    return isinstance(name, TEXT) and bool(name) and ord(max(name)) < 256 and not escapes(name, os.name == "nt")
