"""RECORD: the files of a wheel or of an installed package, with their hashes."""

import base64
import csv
import hashlib
import io
from typing import IO

from wheelhouse.errors import BadWheelError
from wheelhouse.host.text import decode

_STRONG = ("sha256", "sha384", "sha512", "sha3_256", "sha3_384", "sha3_512", "blake2b", "blake2s")


def read_record(raw: bytes) -> dict[str, str]:
    """Return each path with its hash, which may be empty."""
    rows = csv.reader(io.StringIO(decode(raw), newline=""))
    try:
        return {row[0].replace("\\", "/"): "".join(row[1:2]) for row in rows if row and row[0]}
    except csv.Error as error:
        raise BadWheelError(f"its RECORD cannot be read: {error}") from None


def meets(content: IO[bytes], recorded: str) -> bool | None:
    """Return whether the content has a RECORD row's hash. None where the row has no strong one."""
    algorithm, _, expected = recorded.partition("=")
    if algorithm not in _STRONG:
        return None
    digest = hashlib.new(algorithm)
    while chunk := content.read(2**20):
        digest.update(chunk)
    # Some build tools write hexadecimal or plain base64, and pip takes their wheels.
    expected = expected.rstrip("=").replace("+", "-").replace("/", "_")
    return expected in (base64.urlsafe_b64encode(digest.digest()).decode().rstrip("="), digest.hexdigest())
