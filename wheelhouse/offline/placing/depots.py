"""Where the drafts of an area's files are written, and where the files that they displace wait."""

import os

from ..system.filenames import is_within
from ..system.mounts import Mounts
from .entry import FOLDER_STATE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .entry import Area


class Depots(object):
    """Finds a state folder on the same file system as a path, so that no file is copied to be moved."""

    def __init__(self, area):
        # type: (Area) -> None
        self._area, self._known = area, {}  # type: Area, dict[str, str]
        self._mounts = Mounts(area.root)

    def of(self, path):
        # type: (str) -> str
        folder = os.path.dirname(path)
        if folder not in self._known:
            if is_within(self._area.state, folder) or not is_within(folder, self._area.root):
                self._known[folder] = self._area.state
            elif os.path.isdir(folder) and self._begins_a_file_system(folder):
                self._known[folder] = os.path.join(folder, FOLDER_STATE)
            else:
                self._known[folder] = self.of(folder)
        return self._known[folder]

    def _begins_a_file_system(self, folder):
        # type: (str) -> bool
        return folder in self._mounts or os.stat(folder).st_dev != os.stat(os.path.dirname(folder)).st_dev
