"""What was asked for, as a manifest and a lock of ours record it. It holds no secret, and no path of the host."""

from msgspec import Struct

LOCAL = "<local>"  # stands for a place that is on the host, or that cannot be recorded for another reason

RecordedValue = bool | str | tuple[str, ...]


class RecordedLine(Struct, frozen=True, omit_defaults=True, order=True):
    """A requirement, a constraint or an override."""

    text: str
    hashes: tuple[str, ...] = ()
    any_of: tuple[str, ...] = ()  # Poetry's ||
    place: str = ""  # where the project comes from, if that is not an index
    lock: str = ""  # the name of the lock that gave it


class JobRecord(Struct, frozen=True, omit_defaults=True):
    requirements: tuple[RecordedLine, ...] = ()
    constraints: tuple[RecordedLine, ...] = ()
    overrides: tuple[RecordedLine, ...] = ()
    build_constraints: tuple[RecordedLine, ...] = ()
    inputs: tuple[str, ...] = ()  # the names of the files that were read
    targets: tuple[str, ...] = ()
    options: dict[str, RecordedValue] = {}


def is_unrecorded(text: str) -> bool:
    """Return whether a recorded value lacks its place, or a secret part of it."""
    return LOCAL in text or "${" in text
