"""`wheelhouse.mirror`."""

import os
from collections.abc import Iterable

from wheelhouse.errors import UsageError
from wheelhouse.job.mirror_options import MirrorOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.mirroring.updating import MirrorResult, update_mirror
from wheelhouse.model.records import StrPath, as_paths
from wheelhouse.model.url import Url, scheme_of
from wheelhouse.observer import Observer, Recorder


def mirror(
    bundles: Iterable[StrPath] = (),
    *,
    into: StrPath,
    signers: StrPath | None = None,
    url: str | None = None,
    observer: Observer | None = None,
    **options: object,
) -> MirrorResult:
    """Add bundles, deltas and folders of wheels to a static simple index, all of them or none; then prune it.

    It may be in use meanwhile. The options are those of `MirrorOptions`.
    """
    paths = as_paths(bundles)
    recorder = Recorder(observer)
    if scheme_of(os.fspath(into)):
        raise UsageError(
            f"--into takes a folder, and {Url(os.fspath(into))} is a URL",
            hint="To upload to an index, use: wheelhouse publish BUNDLE --to URL",
        )
    chosen = read_options(MirrorOptions, {**options, "into": into, "signers": signers, "url": url}, recorder)
    return update_mirror(paths, chosen, recorder)
