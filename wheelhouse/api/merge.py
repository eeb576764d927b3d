"""`wheelhouse.merge`."""

import os
from collections.abc import Iterable

from wheelhouse.bundling.merging import MergeResult, merge_bundles
from wheelhouse.errors import UsageError
from wheelhouse.job.options import PackingOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.model.records import as_paths
from wheelhouse.observer import Observer, Recorder


def merge(
    bundles: Iterable[str | os.PathLike[str]],
    *,
    output: str | os.PathLike[str],
    split: str | int | None = None,
    sign: str | os.PathLike[str] | None = None,
    observer: Observer | None = None,
) -> MergeResult:
    """Make the whole bundle that the newest delta stands for. Given one whole bundle, change its form.

    A base may also be a mirror or a plain folder of wheels.
    """
    paths = as_paths(bundles)
    if not paths:
        raise UsageError("specify a base bundle and its deltas")
    recorder = Recorder(observer)
    options = read_options(PackingOptions, {"output": output, "split": split, "sign": sign}, recorder)
    if (destination := options.output) is None:
        raise UsageError("no output path was given", hint="Specify one with -o.")
    return merge_bundles(paths, destination, options, recorder)
