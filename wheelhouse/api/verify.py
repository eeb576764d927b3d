"""`wheelhouse.verify`."""

import os
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.bundling.manifest import reading
from wheelhouse.offline import integrity
from wheelhouse.offline.manifest import files_of, read_manifest


@dataclass(frozen=True, slots=True)
class Verification:
    ok: bool
    digest: str
    files: int
    missing: tuple[str, ...]
    changed: tuple[str, ...]
    stray: tuple[str, ...]


def verify(bundle: str | os.PathLike[str]) -> Verification:
    """Check every file of a bundle against its hashes. Damage is a result; what is no bundle at all is an error."""
    path = os.fspath(bundle)
    with reading(Path(path)):
        found = integrity.check(path, files_of(read_manifest(path)["targets"]))
    missing, changed, stray = tuple(found.missing), tuple(found.changed), tuple(found.stray)
    return Verification(not found.problems(), found.digest, found.files, missing, changed, stray)
