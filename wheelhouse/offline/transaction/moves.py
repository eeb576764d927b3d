"""Renames of single files, in an environment or outside it."""

import os

from ..environment.access import Access
from ..system import trees
from ..system.filenames import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    Moves = list[tuple[str, str]]  # a path, and the place of its file while that is not there


class FileChange(object):
    """What a change does besides its packages. Every place is on the same file system as its path."""

    def __init__(self):
        # type: () -> None
        self.going = []  # type: Moves
        self.coming = []  # type: Moves
        self.folders = []  # type: list[str]  # to be removed if that empties them
        self.held = []  # type: list[str]  # the folders that get what goes
        self.states = []  # type: list[str]  # the state folders of the other places that it changes


def move_files(going, coming, folders):
    # type: (Moves, Moves, list[str]) -> None
    """Move the files into place.

    A file that is replaced is never absent, where the file system has hard links.
    """
    replaced = {path for path, _ in coming}
    for path, away in going:
        trees.make_folder(os.path.dirname(away))
        if path not in replaced or os.path.isdir(path) or not _link(path, away):
            trees.move(path, away)
    for folder in sorted(folders, reverse=True):
        is_empty = trees.is_folder(folder) and not os.listdir(folder)
        if is_empty and not any(path != folder and is_within(path, folder) for path in replaced):
            _remove_empty(folder)
    for path, away in coming:
        _make_folder(os.path.dirname(path))
        if trees.is_folder(path):
            _remove_empty(path)
        elif trees.is_folder(away):
            trees.remove(path)  # its other link is safe
        trees.move(away, path)
        trees.remove(away)  # a rename between two links to one file does nothing


def _link(path, away):
    # type: (str, str) -> bool
    try:
        trees.clone(path, away, or_copy=False)
    except (OSError, AttributeError):
        return False
    return True


def _remove_empty(folder):
    # type: (str) -> None
    try:
        for inner, _, _ in os.walk(folder, topdown=False):
            os.rmdir(inner)
    except OSError:
        pass  # a mount, or a program has just written there


def _make_folder(folder):
    # type: (str) -> None
    """Create a folder with the mode, group and owner of its parent."""
    if not os.path.isdir(folder):
        _make_folder(os.path.dirname(folder))
        os.mkdir(folder)
        Access(os.path.dirname(folder)).extend_to([folder])
