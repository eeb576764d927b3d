"""The locks of wheelhouse and of other tools."""

import importlib
from pathlib import Path

from wheelhouse.inputs.document import CONDA_KINDS, Document, parsing, read_document
from wheelhouse.inputs.locks.records import Lock, LockEntry
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.observer import Observer

__all__ = ["FORMATS", "Lock", "LockEntry", "parse_lock", "read_lock"]

# Each kind of document that is a lock, with the module that reads it.
FORMATS = {
    "requirements": "requirements",
    "pylock": "pylock",
    "uv.lock": "uv",
    "poetry.lock": "poetry",
    "pdm.lock": "pdm",
    "Pipfile.lock": "pipenv",
}


_LONGEST_CONDITION = 4000


def read_lock(path: Path, observer: Observer) -> Lock:
    """Return every entry as it is written, with duplicates and with those that pin nothing. Raises InputError."""
    reader = Reader(observer)
    lock = Lock(path, "", ())
    with reader.at(str(path)):
        lock = parse_lock(read_document(path, reader), reader)
    reader.finish(f"{path} cannot be read")
    return lock


def parse_lock(document: Document, reader: Reader) -> Lock:
    kind = document.kind
    if kind in CONDA_KINDS:
        raise BadInputError(f"this is a conda environment ({kind}); first run `wheelhouse bundle --conda` on it")
    if kind not in FORMATS:
        raise BadInputError(
            "this is not a lock or a requirements file; create a lock file first with `wheelhouse lock -r`"
        )
    with parsing(kind):
        lock: Lock = importlib.import_module(f"{__name__}.{FORMATS[kind]}").read(document, reader)
    if any(len(text) >= _LONGEST_CONDITION for text in (*lock.requires_python, *lock.environments, *lock.overrides)):
        raise BadInputError("its requires-python, environments or overrides are too long to be read")
    return lock
