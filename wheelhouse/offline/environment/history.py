"""A destination's history: a line of JSON for each install, repair and rollback."""

import json
import os
import time

from ..bundle.records import ABSENT, NOTHING, TEXT, parse_record
from ..system import trees
from ..system.filenames import native, utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HISTORY = "history.jsonl"
_FORMAT, _VERSION = "wheelhouse-history", 2
EVENT = {
    "time": TEXT,
    "action": TEXT,
    "digest": (TEXT, NOTHING),
    "signer": (TEXT, NOTHING),
    "installed": [{"name": TEXT, "version": TEXT, "previous": (TEXT, NOTHING)}],
    "removed": [{"name": TEXT, "version": TEXT}],
    "assets": ([{"kind": TEXT, "name": TEXT, "action": TEXT}], ABSENT),  # from version 2 on
}


def event_for(action, facts):
    # type: (str, dict[str, Any]) -> dict[str, Any]
    """Build the history event for a run.

    `facts` are those of the run's report.
    """
    event = {key: facts.get(key) for key in EVENT}
    event.update(time=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), action=action)
    return event


def record_event(state, event):
    # type: (str, dict[str, Any]) -> None
    """Add an event to the history once, even if the run that finishes an interrupted one asks again."""
    line = utf8(json.dumps(dict(event, format=_FORMAT, format_version=_VERSION), sort_keys=True))
    lines = _lines(state)
    if lines[-1:] != [line]:
        trees.write_whole(os.path.join(state, HISTORY), b"\n".join(lines + [line, b""]))


def read_history(state):
    # type: (str) -> tuple[list[dict[str, Any]], int]
    """Return the events, oldest first, and how many lines are damaged."""
    records = [parse_record(line, os.path.join(state, HISTORY), _FORMAT, _VERSION, EVENT) for line in _lines(state)]
    return [native({key: record.get(key, []) for key in EVENT}) for record in records if record], records.count(None)


def _lines(state):
    # type: (str) -> list[bytes]
    if not os.path.exists(os.path.join(state, HISTORY)):
        return []
    with open(os.path.join(state, HISTORY), "rb") as file:
        return [line for line in file.read().splitlines() if line.strip()]
