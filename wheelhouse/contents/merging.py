"""Gathers the files of the whole bundle that a delta stands for."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from wheelhouse.contents.history import copy_earlier, read_history
from wheelhouse.offline.bundle.assembly import assemble, locate
from wheelhouse.offline.bundle.opening import Bundle


def gather_whole(bundle: Bundle, bases: Iterable[Bundle], stores: Sequence[Path], folder: Path) -> list[str]:
    """Gather every member of the complete bundle.

    `stores` are mirrors and plain folders. Returns the members that nobody has; with any, the rest is not copied.
    """
    sources = locate(bundle, list(bases))
    lacking = {name: sha256 for name, sha256 in bundle.whole.items() if name not in sources}
    lent = copy_earlier(read_history(stores, "the base"), {folder / name: sha256 for name, sha256 in lacking.items()})
    if not (missing := sorted(name for name in lacking if folder / name not in lent)):
        assemble(str(folder), bundle.whole, sources)
    return missing
