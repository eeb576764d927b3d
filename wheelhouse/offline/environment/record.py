"""A distribution's RECORD: the list of its files."""

import base64
import csv
import hashlib
import io
import os
import sys

from ..system.filenames import from_bytes, to_bytes
from ..system.trees import write_whole

LINK = "link="  # in place of a hash, before the end of a link. Only conda packages have links


def read_rows(info):
    # type: (str) -> list[list[str]]
    """Read the path, hash and size of each file from the RECORD in that .dist-info folder."""
    with open(os.path.join(info, "RECORD"), "rb") as file:
        lines = [from_bytes(line) for line in file.read().replace(b"\0", b"").splitlines()]
    return [(row + ["", ""])[:3] for row in csv.reader(lines) if row and row[0]]


def write_rows(info, rows):
    # type: (str, list[list[str]]) -> None
    if sys.version_info[0] > 2:
        text = io.StringIO()
    else:
        text = io.BytesIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    write_whole(os.path.join(info, "RECORD"), to_bytes(text.getvalue()), flushed=False)


def row_for(name, content):
    # type: (str, bytes) -> list[str]
    return [name, "sha256=" + _encoded(hashlib.sha256(content).digest()), str(len(content))]


def hash_of(path, algorithm="sha256"):
    # type: (str, str) -> str
    """Hash a file in the format of a RECORD."""
    digest = hashlib.new(algorithm)
    with open(path, "rb") as file:
        for chunk in iter(lambda: file.read(2**20), b""):
            digest.update(chunk)
    return algorithm + "=" + _encoded(digest.digest())


def has_hash(path, recorded):
    # type: (str, str) -> bool
    if recorded.startswith(LINK):
        return os.path.islink(path) and os.readlink(path) == recorded[len(LINK) :]
    try:
        return os.path.isfile(path) and hash_of(path, recorded.partition("=")[0]) == recorded.rstrip("=")
    except (EnvironmentError, ValueError, TypeError):  # it cannot be read, or that is no algorithm of a fixed length
        return False


def _encoded(digest):
    # type: (bytes) -> str
    return from_bytes(base64.urlsafe_b64encode(digest).rstrip(b"="))
