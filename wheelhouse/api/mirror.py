"""`wheelhouse.mirror`."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.bundling.opening import open_bundle
from wheelhouse.mirroring.intake import offers_of, take_in
from wheelhouse.mirroring.store import Store
from wheelhouse.observer import Observer, Recorder
from wheelhouse.offline.manifest import MANIFEST


@dataclass(frozen=True, slots=True)
class MirrorResult:
    path: Path
    added: tuple[str, ...]  # each file's place in the mirror
    present: int  # files that it had already
    projects: int  # in all
    files: Mapping[str, str]  # what is not a Python package: from its name in the bundle to its place


def mirror(
    bundles: Iterable[str | os.PathLike[str]],
    *,
    into: str | os.PathLike[str],
    signers: str | os.PathLike[str] | None = None,
    observer: Observer | None = None,
) -> MirrorResult:
    """Add bundles and deltas to a static simple index, all of them or none. It may be in use meanwhile."""
    paths = [bundles] if isinstance(bundles, str | os.PathLike) else list(bundles)
    recorder, root = Recorder(observer), Path(into)
    with ExitStack() as stack:
        offers = []
        for path in paths:
            recorder.stage(f"Reading {path}")
            bundle = stack.enter_context(open_bundle(path))
            bundle.authenticate(signers=None if signers is None else os.fspath(signers))
            bundle.insist_intact([MANIFEST])
            offers += offers_of(bundle)
        store = stack.enter_context(Store(root))
        added = tuple(offer.place for offer in take_in(store, offers, recorder))
        present = sum((root / place).is_file() for place in {offer.place for offer in offers}) - len(added)
        files = {offer.member: offer.place for offer in offers if not offer.project}
        return MirrorResult(root, added, present, len(store.projects()), files)
