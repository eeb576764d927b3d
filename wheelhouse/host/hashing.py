"""The hashes of files on this host."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from wheelhouse.model.records import Fetched

_ALGORITHMS = hashlib.algorithms_guaranteed - {"shake_128", "shake_256"}  # those two have no fixed length


def digest_of(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


def sha256_of(path: Path) -> str:
    return digest_of(path, "sha256")


def measure(path: Path) -> Fetched:
    return Fetched(path, sha256_of(path), path.stat().st_size)


def digests_of(file: Fetched, algorithms: Collection[str]) -> dict[str, str]:
    """Hash a file with each algorithm that Python has."""
    known = sorted(_ALGORITHMS & set(algorithms))
    return {name: file.sha256 if name == "sha256" else digest_of(file.path, name) for name in known}


def is_listed(file: Fetched, listed: Collection[str]) -> bool:
    """Return whether the file has one of these hashes, each written as "sha256:..."."""
    if f"sha256:{file.sha256}" in listed:
        return True
    digests = digests_of(file, {entry.partition(":")[0] for entry in listed})
    return any(f"{name}:{digest}" in listed for name, digest in digests.items())
