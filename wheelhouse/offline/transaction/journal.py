"""A change as a list of renames that is written down first, so that it can be undone or finished after any crash.

In a virtual environment on POSIX, a shadow hides the renames in site-packages. After a crash that left it in place,
or that came after the last rename, the change is finished. After any other it is undone.
"""

import json
import os
import re

from ..bundle.records import ABSENT, TEXT, is_inner_path, parse_record
from ..environment.history import EVENT
from ..system import trees
from ..system.failure import Failure
from ..system.filenames import from_portable, is_within, portable, rebased, to_bytes
from .moves import FileChange, move_files
from .shadow import Shadow
from .shield import shielded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

    from ..environment.destination import Destination
    from .change import Change

    _Moves = list[tuple[str, str]]  # a path in the destination, and its place in the folder `work`

JOURNAL = "journal.json"
CLAIM = "claim"  # in another place's state folder: the path of the journal that is changing that place
SCRATCH = re.compile(r"~\d+$")
_FORMAT, _VERSION = "wheelhouse-journal", 3


def _is_path(name):
    # type: (Any) -> bool
    return is_inner_path(name) or (isinstance(name, TEXT) and os.path.isabs(name) and ord(max(name)) < 256)


def _is_move(pair):
    # type: (Any) -> bool
    return isinstance(pair, list) and len(pair) == 2 and all(map(_is_path, pair))


def spell_path(destination, path):
    # type: (Destination, str) -> str
    """Return a path as the journal records it.

    Relative where it can be, so that a copy of the environment never acts on the original.
    """
    return portable(rebased(path, destination.anchor, "") if is_within(path, destination.anchor) else path)


def read_path(destination, name):
    # type: (Destination, str) -> str
    return os.path.join(destination.anchor, from_portable(name))


_SHAPE = {
    "work": lambda name: isinstance(name, TEXT) and SCRATCH.match(name),
    "purpose": lambda name: name in ("install", "repair", "rollback"),
    "done": bool,
    "leaving": [is_inner_path],
    "arriving": [is_inner_path],
    "event": (EVENT, ABSENT),
    "files": (
        {"going": [_is_move], "coming": [_is_move], "folders": [_is_path], "held": [_is_path], "states": [_is_path]},
        ABSENT,
    ),
}


class Journal(object):
    """The folder `work` has what arrives in new/, and gets what leaves in old/files/."""

    def __init__(self, destination, entries):
        # type: (Destination, dict[str, Any]) -> None
        self._destination, self._entries = destination, entries
        self._path = os.path.join(destination.state, JOURNAL)
        self._shadow = Shadow(destination)
        self.work = os.path.join(destination.state, str(entries["work"]))
        self.staged, self.displaced = os.path.join(self.work, "new"), os.path.join(self.work, "old", "files")
        self.purpose = str(entries["purpose"])
        self.used_a_clone = bool(entries.get("swap"))  # format 1 changed a clone of site-packages, and swapped that in
        self.event = entries.get("event")  # type: dict[str, Any] | None
        self._leaving = self._moves(entries["leaving"], self.displaced)
        self._arriving = self._moves(entries["arriving"], self.staged)
        self.files = files = FileChange()
        for key, listed in entries.get("files", {}).items():
            if key in ("going", "coming"):
                setattr(files, key, [tuple(read_path(destination, name) for name in pair) for pair in listed])
            elif key in vars(files):
                setattr(files, key, [read_path(destination, name) for name in listed])

    @classmethod
    def find(cls, destination):
        # type: (Destination) -> Journal | None
        path = os.path.join(destination.state, JOURNAL)
        if not os.path.exists(path):
            return None
        with open(path, "rb") as file:
            entries = parse_record(file.read(), path, _FORMAT, _VERSION, _SHAPE)
        if entries is None:
            raise Failure(path + " is damaged", hint="Delete it, and install again to repair the packages.")
        return cls(destination, entries)

    @classmethod
    def begin(cls, destination, change, files, work, purpose, event):
        # type: (Destination, Change | None, FileChange, str, str, dict[str, Any] | None) -> Journal
        """Write the journal for a change.

        `event` goes into the history if the change lasts.
        """

        def spelt(paths):
            # type: (Iterable[str]) -> list[str]
            return [spell_path(destination, path) for path in paths]

        entries = {"format": _FORMAT, "format_version": _VERSION, "done": False}  # type: dict[str, Any]
        entries.update({"event": event} if event else {}, work=os.path.basename(work), purpose=purpose)
        entries.update(
            leaving=spelt(change.leaving if change else ()), arriving=spelt(change.arriving if change else ())
        )
        entries["files"] = {key: spelt(getattr(files, key)) for key in ("folders", "held", "states")}
        entries["files"].update(going=list(map(spelt, files.going)), coming=list(map(spelt, files.coming)))
        journal, anchor = cls(destination, entries), destination.anchor
        # These stand for the files that stay, should those be gone at a rollback.
        for path in change.withheld if change else ():
            trees.move(rebased(path, anchor, journal.staged), rebased(path, anchor, journal.displaced))
        for state in files.states:
            trees.write_whole(os.path.join(state, CLAIM), to_bytes(journal._path))
        if files.going or (change and change.displaces_files()):
            for folder in [work] + files.states:
                trees.flush(folder)  # or a power cut could leave empty files in place of good ones
        journal._write()
        return journal

    def is_done(self):
        # type: () -> bool
        return bool(self._entries["done"])

    def has_taken_effect(self):
        # type: () -> bool
        if self.used_a_clone:
            site, clone = self._destination.sites[0], os.path.join(self.work, "site")
            return os.path.isdir(site) and (
                not os.path.isdir(clone) or os.stat(site).st_ino == self._entries.get("inode")
            )
        pending = self._pending(self._leaving + self.files.going, self._arriving + self.files.coming)
        return self._shadow.is_in_place() or pending == ([], [])

    def forward(self):
        # type: () -> None
        self._rename(self._leaving, self._arriving, self.files.going, self.files.coming)

    def backward(self):
        # type: () -> None
        if os.path.isdir(os.path.join(self.work, "aside")):  # site-packages, in the midst of format 1's swap
            trees.move(os.path.join(self.work, "aside"), self._destination.sites[0])
        self._shadow.retire()
        self._rename(self._arriving, self._leaving, self.files.coming, self.files.going)

    def mark_done(self):
        # type: () -> None
        self._entries["done"] = True
        self._write()

    def discard(self):
        # type: () -> None
        trees.remove(self._path)
        # A run that recovers may not visit the other places, so their drafts go now. Until the claim goes, none is new.
        drafts = {os.path.dirname(away) for _, away in self.files.coming}
        for folder in sorted(drafts):
            if os.path.dirname(folder) in self.files.states and SCRATCH.match(os.path.basename(folder)):
                trees.remove(folder)
        for state in self.files.states:
            trees.remove(os.path.join(state, CLAIM))

    def _rename(self, going, coming, files_going, files_coming):
        # type: (_Moves, _Moves, _Moves, _Moves) -> None
        shadow = self._shadow
        # A file in site-packages, such as a variable's, changes in the same instant as the packages.
        going, coming = self._pending(
            going + [move for move in files_going if shadow.covers(move[0])],
            coming + [move for move in files_coming if shadow.covers(move[0])],
        )
        files_going, files_coming = (
            [move for move in moves if not shadow.covers(move[0])] for moves in self._pending(files_going, files_coming)
        )
        if not shadow.is_in_place():
            shadow.retire()
            if self._destination.virtual and os.name == "posix":
                shadow.build([path for path, _ in going], dict(coming))

        def rename_all():
            # type: () -> None
            shadow.step_in()
            move_files(files_going, files_coming, self.files.folders)
            for is_hidden in (False, True):  # scripts follow the shadow at once
                for path, away in going:
                    if shadow.covers(path) == is_hidden and os.path.lexists(shadow.original(path)):
                        trees.move(shadow.original(path), away)
                for path, away in coming:
                    if shadow.covers(path) == is_hidden:
                        trees.move(away, shadow.original(path))
            shadow.step_out()

        shielded(rename_all)
        shadow.retire()

    def _pending(self, going, coming):
        # type: (_Moves, _Moves) -> tuple[_Moves, _Moves]
        exists = os.path.lexists
        return (
            [(path, away) for path, away in going if exists(self._shadow.original(path)) and not exists(away)],
            [(path, away) for path, away in coming if exists(away)],
        )

    def _moves(self, names, tree):
        # type: (list[str], str) -> _Moves
        paths = map(from_portable, names)
        return [(os.path.join(self._destination.anchor, path), os.path.join(tree, path)) for path in paths]

    def _write(self):
        # type: () -> None
        trees.write_whole(self._path, json.dumps(self._entries).encode("ascii"))
