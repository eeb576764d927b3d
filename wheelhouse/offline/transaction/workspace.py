"""The state folder of a destination: the lock, and room to work in on the same file system."""

import errno
import itertools
import os
import time

from ..system import trees
from ..system.failure import Failure
from ..system.filenames import from_bytes
from ..system.locking import FileLock
from .journal import CLAIM, JOURNAL, SCRATCH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable


def is_bare(folder):
    # type: (str) -> bool
    """Return whether it has no more than a run leaves that is killed before it begins."""
    return os.path.isdir(folder) and all(name == "lock" or _is_draft(name) for name in os.listdir(folder))


def _is_draft(name):
    # type: (str) -> bool
    return bool(SCRATCH.match(name)) or name.endswith(trees.PARTIAL) or name == JOURNAL + ".new"


class Workspace(object):
    """Holds the lock while entered, and leaves nothing behind that it need not."""

    def __init__(self, folder, say):
        # type: (str, Callable[[str], None]) -> None
        self.folder = folder
        self._say = say
        self._lock = FileLock(os.path.join(folder, "lock"))
        self._made = []  # type: list[str]

    def __enter__(self):
        # type: () -> Workspace
        waiting = False
        while not self._try_lock():
            if not waiting:
                self._say("Waiting for another install into " + os.path.dirname(self.folder))
            waiting = True
            time.sleep(0.05)
        self._lock.share_with_children()
        self.sweep()
        return self

    def _try_lock(self, tries=3):
        # type: (int) -> bool
        folder = self.folder
        while not os.path.lexists(folder):
            self._made.append(folder)
            folder = os.path.dirname(folder)
        try:
            trees.make_folder(self.folder)
            if not self._lock.try_acquire():
                return False
        except OSError as error:
            if error.errno == errno.ENOENT and tries:  # the last holder may just have tidied up
                return self._try_lock(tries - 1)
            raise Failure(
                "cannot write to %s: %s; nothing was changed" % (os.path.dirname(self.folder), error.strerror),
                hint="Free some space, or install elsewhere."
                if error.errno == errno.ENOSPC
                else "Run as a user who can write there, or install with --venv DIR or --user into a folder that you "
                "own.",
            )
        if self._lock.is_current():
            return True
        self._lock.release()
        return False

    def scratch(self):
        # type: () -> str
        """Return a new folder, with a short name since Windows limits the length of paths."""
        # Not from mkdtemp: on Windows, files would take its owner-only rights with them into the destination.
        paths = (os.path.join(self.folder, "~%d" % number) for number in itertools.count(os.getpid()))
        path = next(path for path in paths if not os.path.lexists(path))
        os.mkdir(path)
        return path

    def claimant(self):
        # type: () -> str
        """Return the state folder of another destination, whose unfinished install has drafts here."""
        try:
            with open(os.path.join(self.folder, CLAIM), "rb") as file:
                journal = from_bytes(file.read())
        except EnvironmentError:
            return ""
        return os.path.dirname(journal) if os.path.exists(journal) else ""

    def sweep(self):
        # type: () -> None
        if not os.path.exists(os.path.join(self.folder, JOURNAL)) and not self.claimant():
            for name in os.listdir(self.folder):
                if _is_draft(name) or name == CLAIM:
                    trees.remove(os.path.join(self.folder, name))

    def __exit__(self, *_):
        # type: (*object) -> None
        held = True
        try:
            self.sweep()
            if os.listdir(self.folder) == ["lock"]:
                if os.name == "nt":  # where an open file cannot be removed
                    self._lock.release()
                    held = False
                os.remove(os.path.join(self.folder, "lock"))
                for folder in sorted(set(self._made + [self.folder]), key=len, reverse=True):
                    os.rmdir(folder)
        except OSError:
            pass  # not empty, or another install has come in
        finally:
            if held:
                self._lock.release()
