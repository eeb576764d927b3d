"""Takes what is the user's out of a tree of displaced files, before that is thrown away."""

import errno
import os
import tempfile
import time

from ..environment.record import LINK, has_hash
from ..system import trees
from ..system.filenames import folded, is_within, rebased

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..environment.destination import Destination

SAVED = "saved"


def salvage(destination, tree, warn):
    # type: (Destination, str, Callable[[str], None]) -> None
    """Save the user's edits among the replaced files.

    `tree` mirrors the destination's anchor. It is judged only now, so that no late edit or new file is missed.
    """
    anchor, to_save = destination.anchor, []
    recorded = _recorded(destination, tree)
    installed = None  # type: dict[str, list[str]] | None
    for copy in trees.files_below(tree):
        path = rebased(copy, tree, anchor)
        if path.endswith((".pyc", ".pyo")) or _is_as_recorded(copy, recorded.get(folded(path), [])):
            continue
        if folded(path) not in recorded and _has_room_again(destination, path):
            trees.move(copy, path)  # a program wrote it during the install
            continue
        installed = _recorded(destination, anchor) if installed is None else installed
        info = os.path.dirname(path)  # where it has no RECORD, nothing says that its own files are its own
        is_bookkeeping = info.endswith((".dist-info", ".egg-info")) and folded(info + os.sep + "RECORD") not in recorded
        if not (is_bookkeeping or _is_as_recorded(copy, list(filter(None, installed.get(folded(path), []))))):
            to_save.append(path)
    if to_save:
        trees.make_folder(os.path.join(destination.state, SAVED))
        stamp = time.strftime("%Y%m%d-%H%M%S-", time.gmtime())
        folder = tempfile.mkdtemp(prefix=stamp, dir=os.path.join(destination.state, SAVED))
        names = [
            rebased(path, destination.root if is_within(path, destination.root) else anchor, "") for path in to_save
        ]
        for position, path in enumerate(to_save):
            trees.make_folder(os.path.dirname(os.path.join(folder, names[position])))
            _save(rebased(path, anchor, tree), os.path.join(folder, names[position]))
        more = ["and %d more" % len(names[20:])] if names[20:] else []
        summary = (
            "these files were edited or belonged to no package, and had to be replaced. Copies are saved in %s:"
            % folder
        )
        warn("\n  ".join([summary] + sorted(names)[:20] + more))


def _save(path, copy):
    # type: (str, str) -> None
    try:
        trees.clone(path, copy)
    except EnvironmentError as error:
        if error.errno != errno.EACCES:
            raise
        trees.move(path, copy)  # another user's, which may be renamed but not read


def _recorded(destination, tree):
    # type: (Destination, str) -> dict[str, list[str]]
    """Return the hashes that the packages in a tree list for their files, by path in the destination."""
    found = {}  # type: dict[str, list[str]]
    for dist in destination.packages_in(tree):
        for path, digest in dist.hashes().items():
            path = rebased(path, tree, destination.anchor) if is_within(path, tree) else path
            found.setdefault(folded(destination.canonical(path)), []).append(digest)
    return found


def _is_as_recorded(path, hashes):
    # type: (str, list[str]) -> bool
    """Return whether a file still matches its record.

    Of a file that is listed with no hash, nothing else can be said.
    """
    if os.path.islink(path):
        return any(digest.startswith(LINK) and has_hash(path, digest) for digest in hashes)
    return any(not digest or has_hash(path, digest) for digest in hashes)


def _has_room_again(destination, path):
    # type: (Destination, str) -> bool
    """Return whether the file can go back to its place.

    It cannot if its package is gone, because a folder of that name would still import.
    """
    folder = os.path.dirname(path)
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    is_orphan = folder in destination.sites and folder != os.path.dirname(path)
    return os.path.isdir(folder) and not is_orphan and not os.path.lexists(path)
