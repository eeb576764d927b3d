"""Where the assets of one install can go, and what the kinds answer."""

import os

from ..placing.entry import Area, folder_area

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..environment.destination import Destination
    from ..placing.entry import Entry


class Places(object):
    def __init__(self, destination, files_to):
        # type: (Destination | None, str | None) -> None
        self.destination, self.files_to = destination, files_to
        self.environment = self.data = self.folder = None  # type: Area | None
        self.data_folder = ""
        user = ""
        if destination:
            self.data_folder, site = os.path.join(destination.root, "share", "wheelhouse"), destination.sites[0]
            user = os.path.realpath(destination.root if destination.virtual else site)
            self.environment = self.data = Area(destination.anchor, destination.state, "", site)
            if not destination.virtual:  # several Pythons may have one prefix
                self.data = folder_area(self.data_folder, user)
                self.data_folder = self.data.root
            self.environment.environment = self.data.environment = self.data_folder, site
        if files_to:
            self.folder = folder_area(files_to, user)

    def areas(self):
        # type: () -> list[Area]
        found = [area for area in (self.environment, self.data, self.folder) if area]
        return [area for position, area in enumerate(found) if area not in found[:position]]


class Wanted(object):
    """What all kinds together ask for."""

    def __init__(self, dry_run):
        # type: (bool) -> None
        self.dry_run = dry_run
        self.entries = []  # type: list[Entry]
        self.variables = {}  # type: dict[str, str]  # each with the folder that it points at
        self.facts = {"models": [], "bazelrc": None}  # type: dict[str, object]  # for the report
        self.notes = []  # type: list[str]
        self.warnings = []  # type: list[str]
