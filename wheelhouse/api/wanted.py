"""`wheelhouse.wanted` and `wheelhouse.inventory`: what goes out of the gap."""

from collections.abc import Iterable
from pathlib import Path

from wheelhouse.contents.forms import MirrorContents
from wheelhouse.contents.mirrors import Inventory, insist_on_mirror, projects_in, render_inventory
from wheelhouse.mirroring.misses import log_of, read_misses
from wheelhouse.model.records import StrPath, as_paths
from wheelhouse.observer import Observer


def wanted(paths: Iterable[StrPath]) -> tuple[str, ...]:
    """Return the packages that clients requested and did not find, except those that a mirror now has."""
    missing, held = set[str](), set[str]()
    for path in as_paths(paths):
        if not path.is_dir():
            missing |= read_misses(path)
            continue
        insist_on_mirror(path)
        held.update(projects_in(path))
        missing |= read_misses(log_of(path)) if log_of(path).exists() else set()
    return tuple(sorted(missing - held))


def inventory(mirror: StrPath) -> str:
    """Return the text that lists a mirror's files, and stands for it in `bundle(since=...)`."""
    insist_on_mirror(root := Path(mirror))
    contents = MirrorContents(root, Observer())
    return render_inventory(Inventory(contents.members, contents.removed, contents.served))
