"""Where the assets of one install can go, and what the kinds answer."""

import os

from ..bundle.assets import CAPTURED, is_captured
from ..placing.entry import Area, folder_area
from ..system.failure import Failure
from .hooks import HOME_VARIABLE, folder_of, folder_of_models

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from typing import Any

    from ..environment.destination import Destination
    from ..placing.entry import Entry


class Places(object):
    def __init__(self, destination, options, items):
        # type: (Destination | None, argparse.Namespace, list[dict[str, Any]]) -> None
        self.destination, self.files_to, self.sync = destination, options.files_to, options.sync
        self.environment = self.data = self.folder = self.models = self.home = None  # type: Area | None
        self.data_folder = self.models_folder = self.named_home = self._user = ""
        self._areas = []  # type: list[Area]
        if destination:
            self._add_environment(destination)
        if self.files_to:
            self.folder = self._folder_area(self.files_to, None)
        if destination:
            self._add_models(destination, options.models_to)
        if destination and (options.home or options.sync or any(map(is_captured, items))):
            self._add_home(destination, options.home)

    def areas(self):
        # type: () -> list[Area]
        return list(self._areas)

    def _add_environment(self, destination):
        # type: (Destination) -> None
        self.data_folder, site = os.path.join(destination.root, "share", "wheelhouse"), destination.sites[0]
        self._user = os.path.realpath(destination.root if destination.virtual else site)
        self.environment = self.data = Area(destination.anchor, destination.state, "", site)
        self._areas.append(self.environment)
        if not destination.virtual:  # several Pythons may have one prefix
            self.data = self._folder_area(self.data_folder, None)
            self.data_folder = self.data.root
        self.environment.environment = self.data.environment = self.data_folder, site

    def _add_models(self, destination, models_to):
        # type: (Destination, str | None) -> None
        """Add the cache of models.

        An environment keeps its cache of models until --models-to names another.
        """
        own = os.path.join(self.data_folder, "huggingface")
        folder = models_to or folder_of_models(destination) or own
        if os.path.realpath(folder) == os.path.realpath(own):
            self.models, self.models_folder = self.data, own
        else:
            self.models = self._folder_area(folder, "model")
            self.models_folder = self.models.root

    def _add_home(self, destination, home):
        # type: (Destination, str | None) -> None
        """Add the home folder. An environment keeps it until --home names another.

        The installing user's may not exist, which matters only to a bundle that has files for it.
        """
        if home and not os.path.isdir(home):
            hint = "Use --home with the home folder of the account that runs the job. Create that account first."
            raise Failure("the home folder %s does not exist; nothing was changed" % home, hint=hint)
        earlier = folder_of(HOME_VARIABLE, destination)
        if not home and os.path.isdir(earlier):  # a copy of the environment may be on a machine without it
            home = earlier
        self.named_home = os.path.realpath(home) if home else ""
        home = home or os.path.expanduser("~")
        if os.path.isdir(home):
            self.home = self._folder_area(home, CAPTURED)

    def _folder_area(self, folder, kind):
        # type: (str, str | None) -> Area
        """Return the area for a folder.

        A folder has one record, so options that name the same folder share its area.
        """
        area = folder_area(folder, self._user)
        for known in self._areas:
            if known.state == area.state:
                if kind and known.kinds is not None:
                    known.kinds.append(kind)
                return known
        area.kinds = [kind] if kind else None
        self._areas.append(area)
        return area


class Wanted(object):
    """What all kinds together ask for."""

    def __init__(self, dry_run):
        # type: (bool) -> None
        self.dry_run = dry_run
        self.entries = []  # type: list[Entry]
        self.variables = {}  # type: dict[str, str]  # each with the folder that it points at
        self.uses_hub = False  # a cache of the model hub is among the files
        self.facts = {"models": [], "bazelrc": None}  # type: dict[str, object]  # for the report
        self.notes = []  # type: list[str]
        self.warnings = []  # type: list[str]
