"""Hides a run of renames in site-packages behind two exchanges, so that it is only ever seen whole.

The shadow looks as site-packages will: it has hard links to the files that come, and symbolic links to all that
stays. It takes the place of the original while that is changed, and then gives it back. So what stays is never copied:
programs write on into the same folders, and mounts stay where they are.
"""

import os
import shutil

from ..system import trees
from ..system.failure import Failure
from ..system.filenames import rebased

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..environment.destination import Destination

# A link of this name lies beside each of the shadow's two places and leads to the other, where the original then is.
# So a path that is being followed during an exchange still ends in the original.
_ORIGINAL = ".wheelhouse-original"
_MARK = ".wheelhouse-stand-in"


class Shadow(object):
    def __init__(self, destination):
        # type: (Destination) -> None
        self._site = destination.sites[0] if destination.sites else os.path.join(destination.state, "no-site")
        self._real_site = os.path.realpath(self._site)
        self._folder = os.path.join(os.path.realpath(destination.state), "stand-in")
        self._aside = os.path.join(self._folder, "site")
        self._signpost = os.path.join(os.path.dirname(self._real_site), _ORIGINAL)
        self._way_back = os.path.join(self._folder, _ORIGINAL)

    def covers(self, path):
        # type: (str) -> bool
        return path.startswith(self._site + os.sep)

    def is_in_place(self):
        # type: () -> bool
        return os.path.lexists(os.path.join(self._site, _MARK)) and os.path.isdir(self._aside)

    def original(self, path):
        # type: (str) -> str
        """Return where a path of the destination is to be changed at this moment."""
        return rebased(path, self._site, self._aside) if self.covers(path) and self.is_in_place() else path

    def build(self, going, coming):
        # type: (list[str], dict[str, str]) -> None
        """Build the shadow.

        `coming` has for each path the file or folder that will be there. Where links cannot be made, none is.
        """
        changed = {}  # type: dict[str, set[str]]
        for path in going + list(coming):
            while self.covers(path):
                path, name = os.path.split(path)
                changed.setdefault(path, set()).add(name)
        if not changed:
            return
        try:
            os.mkdir(self._folder)
            for folder in sorted(changed):
                copy = rebased(folder, self._site, self._aside)
                os.mkdir(copy)
                trees.copy_attributes(folder, copy)
                inner = rebased(folder, self._site, _ORIGINAL)
                for name in set(os.listdir(folder)) - changed[folder]:
                    os.symlink(os.path.join("../" * (inner.count(os.sep) + 1), inner, name), os.path.join(copy, name))
            for path in filter(self.covers, coming):
                trees.clone(coming[path], rebased(path, self._site, self._aside), or_copy=False)
            os.symlink(os.path.relpath(self._aside, os.path.dirname(self._signpost)), self._signpost)
            os.symlink(os.path.join(os.pardir, _ORIGINAL), os.path.join(self._aside, _MARK))
        except (EnvironmentError, shutil.Error):
            self.retire()

    def step_in(self):
        # type: () -> None
        """Swap the shadow in, unless the file system cannot exchange folders."""
        if os.path.lexists(os.path.join(self._aside, _MARK)):
            trees.exchange(self._aside, self._real_site)

    def step_out(self):
        # type: () -> None
        if self.is_in_place():
            if not os.path.lexists(self._way_back):
                os.symlink(os.path.relpath(self._real_site, self._folder), self._way_back)
            if not trees.exchange(self._aside, self._real_site):
                raise Failure("cannot move %s back to %s" % (self._aside, self._site), hint="Run this again.")

    def retire(self):
        # type: () -> None
        """Remove the shadow, and move whatever was written into it to the original."""
        if os.path.isdir(self._folder):
            self.step_out()
            if os.path.lexists(self._way_back):
                for path in trees.files_below(self._aside):
                    _pass_on(path, rebased(path, self._aside, self._site))
            trees.remove(self._signpost)
            trees.remove(self._folder)


def _pass_on(path, original):
    # type: (str, str) -> None
    status = os.lstat(path)
    if status.st_nlink > 1 or (os.path.islink(path) and _ORIGINAL in os.readlink(path).split(os.sep)):
        return
    if not os.path.lexists(original) or (os.lstat(original).st_mtime <= status.st_mtime and os.path.isfile(original)):
        trees.move(path, original)
