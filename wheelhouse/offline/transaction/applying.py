"""Applies a change whole or not at all, and keeps what it displaced for --rollback."""

import os

from ..environment.history import record_event
from ..system import trees
from ..system.failure import Failure
from .journal import Journal
from .previous import PREVIOUS, held_for_rollback
from .salvage import salvage
from .shadow import Shadow

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..environment.destination import Destination

# What becomes of the set before: an install replaces it, a repair leaves it, a rollback uses it up.
INSTALL, REPAIR, ROLLBACK = "install", "repair", "rollback"


def transact(destination, journal, check, warn):
    # type: (Destination, Journal, Callable[[], None], Callable[[str], None]) -> None
    """Carry out a journal that has just begun. `check` runs with the change in place, and undoes it by raising."""
    try:
        journal.forward()
        check()
        journal.mark_done()
    except BaseException as error:
        if not Journal.find(destination).is_done():  # type: ignore[union-attr]
            _undo(destination, journal, warn)
            if isinstance(error, Failure):
                error.summary += "; the change was undone"
        raise
    _conclude(destination, journal, warn)


def recover(destination, warn):
    # type: (Destination, Callable[[str], None]) -> tuple[str, bool] | None
    """Deal with a run that was cut short. Gives its purpose, and whether it is now finished rather than undone."""
    journal = Journal.find(destination)
    if journal is None:
        Shadow(destination).retire()  # somebody may have deleted the journal
        return None
    if not journal.is_done():
        if not journal.has_taken_effect():
            _undo(destination, journal, warn)
            return journal.purpose, False
        journal.forward()
        journal.mark_done()
    _conclude(destination, journal, warn)
    return journal.purpose, True


def _undo(destination, journal, warn):
    # type: (Destination, Journal, Callable[[str], None]) -> None
    journal.backward()
    if not journal.used_a_clone:  # which has the RECORDs of these files
        salvage(destination, journal.staged, warn)
    for folder in journal.files.held:
        trees.remove(folder)
    journal.discard()


def _conclude(destination, journal, warn):
    # type: (Destination, Journal, Callable[[str], None]) -> None
    salvage(destination, journal.displaced, warn)
    previous, displaced = os.path.join(destination.state, PREVIOUS), os.path.dirname(journal.displaced)
    replacing = journal.purpose == INSTALL and os.path.isdir(displaced)
    if os.path.isdir(previous) and (replacing or journal.purpose == ROLLBACK):
        for folder in held_for_rollback(destination):
            trees.remove(folder)
        trees.move(previous, os.path.join(journal.work, "expired"))
    for folder in journal.files.held if journal.purpose != INSTALL else ():
        trees.remove(folder)
    if replacing:
        trees.move(displaced, previous)
    if journal.event:
        record_event(destination.state, journal.event)
    journal.discard()
