"""The locks of wheelhouse and of other tools."""

import importlib
from pathlib import Path

from wheelhouse.inputs.document import Document, read_document, shaped_as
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


def read_lock(path: Path, observer: Observer) -> Lock:
    """Every entry as it is written, with duplicates and with those that pin nothing. Raises InputError."""
    reader = Reader(observer)
    lock = Lock(path, "", ())
    with reader.at(str(path)):
        lock = parse_lock(read_document(path, reader), reader)
    reader.finish(f"{path} cannot be read")
    return lock


def parse_lock(document: Document, reader: Reader) -> Lock:
    kind = document.kind
    if kind not in FORMATS:
        raise BadInputError("this is not a lock or a requirements file; lock it first with `wheelhouse lock -r`")
    with shaped_as(kind):
        lock: Lock = importlib.import_module(f"{__name__}.{FORMATS[kind]}").read(document, reader)
        for entry in lock.entries:
            texts = (entry.version, entry.marker, entry.index, entry.direct, entry.git_ref, entry.git_commit)
            if not all(isinstance(each, str | None) for each in (*texts, *entry.urls, *entry.files, *entry.filenames)):
                raise TypeError(f"a value of {entry.name} is not text")
    return lock
