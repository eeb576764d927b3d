"""`wheelhouse.verify`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.contents.paths import open_bundle
from wheelhouse.job.mirror_options import VerifyOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.observer import Observer


@dataclass(frozen=True, slots=True)
class Verification:
    ok: bool
    digest: str
    files: int
    missing: tuple[str, ...]
    changed: tuple[str, ...]
    stray: tuple[str, ...]
    signer: str | None = None  # the first whose signature was verified
    signers: tuple[Mapping[str, str | None], ...] = ()  # each has a `key`, and a `name` if it was verified


def verify(
    bundle: str | os.PathLike[str], *, expect_digest: str | None = None, signers: str | os.PathLike[str] | None = None
) -> Verification:
    """Check every file of a bundle against its hashes.

    A damaged file is a result. What cannot be opened, or fails `expect_digest` or `signers`, is an error.
    """
    options = read_options(VerifyOptions, {"expect_digest": expect_digest, "signers": signers}, Observer())
    with open_bundle(Path(bundle), reports_damage=True) as contents:
        signer = contents.bundle.authenticate(options.expect_digest, options.signers)
        found, everyone = contents.bundle.check(), tuple(contents.bundle.signers())
    missing, changed, stray = tuple(found.missing), tuple(found.changed), tuple(found.stray)
    return Verification(not found.problems(), found.digest, found.files, missing, changed, stray, signer, everyone)
