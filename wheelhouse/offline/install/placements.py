"""The part of an install that is not packages: it is planned, locked and drafted here, for the one journal."""

import binascii
import os

from ..bundle.records import ABSENT, TEXT
from ..environment.access import Access
from ..environment.destination import PlainFolder
from ..placing.depots import Depots
from ..placing.drafting import carry_mode_back
from ..placing.entry import Area, folder_area
from ..placing.plan import update_record
from ..placing.undoing import CHANGE, noted_changes, plan_undoing
from ..system import trees
from ..system.failure import Failure
from ..system.filenames import from_portable, portable
from ..transaction.applying import recover
from ..transaction.journal import read_path, spell_path
from ..transaction.moves import FileChange
from ..transaction.previous import HELD, is_own
from ..transaction.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..environment.destination import Destination
    from ..placing.drafting import Drafter
    from ..placing.plan import AreaPlan
    from .report import Report

NOTED = {"areas": ([{"root": TEXT, "user": TEXT, "changes": [CHANGE]}], ABSENT), "earlier_python": (TEXT, ABSENT)}


class Placements(object):
    """Holds the lock of each further folder while it is entered. The destination's own is held by the caller."""

    def __init__(self, report):
        # type: (Report) -> None
        self._report = report
        self._workspaces = {}  # type: dict[str, Workspace]
        self._umask = os.umask(0)  # the user's own, for a folder that is made now
        os.umask(self._umask)
        self.plans = []  # type: list[AreaPlan]

    def __enter__(self):
        # type: () -> Placements
        return self

    def __exit__(self, *_):
        # type: (*object) -> None
        while self._workspaces:
            self._workspaces.popitem()[1].__exit__()

    def lock(self, areas, destination):
        # type: (list[Area], Destination) -> None
        """Lock the folders.

        A folder that cannot be written needs no lock: a plan that would change it is refused.
        """
        for area in sorted(areas, key=lambda area: area.state):
            is_used = os.path.isdir(area.state)
            if area.state != destination.state and is_used and os.access(area.state, os.W_OK):
                self._workspace(area.state, destination)
                if recover(PlainFolder(area.root, area.state), self._report.warn):
                    self._report.also("Recovered from an interrupted install in %s." % area.root)

    def has_changes(self):
        # type: () -> bool
        return not all(plan.is_empty() for plan in self.plans)

    def only_repairs(self):
        # type: () -> bool
        return all(step.is_repair() for plan in self.plans for step in plan.steps)

    def needs(self, drafter):
        # type: (Drafter) -> list[tuple[str, int]]
        """Return each path that is to be written, with its size."""
        entries = (step.entry for plan in self.plans for step in plan.steps if step.entry)
        return [(os.path.dirname(entry.path), drafter.bytes_needed(entry)) for entry in entries]

    def stage(self, destination, work, drafter):
        # type: (Destination, str, Drafter | None) -> FileChange
        """Write the new files and records. With no drafter, the plans bring earlier files back."""
        change, scratches = FileChange(), {destination.state: work}
        held = HELD + str(binascii.hexlify(os.urandom(4)).decode("ascii"))

        def places(state, number):
            # type: (str, int) -> tuple[str, str]
            """Return the folders for incoming and outgoing files."""
            if state not in scratches:
                with Access(trees.nearest_existing(state)):
                    scratches[state] = self._workspace(state, destination).scratch()
                change.states.append(state)
            if os.path.join(state, held) not in change.held:
                change.held.append(os.path.join(state, held))
            return os.path.join(scratches[state], "file-%d" % number), os.path.join(state, held, str(number))

        for plan in (plan for plan in self.plans if not plan.is_empty()):
            record, depots = plan.record, Depots(plan.area)
            places(plan.area.state, 0)  # which locks it
            if not record.is_current():
                raise Failure(
                    "another install has just changed %s; nothing was changed here" % plan.area.root,
                    hint="Run this again.",
                )
            for step in plan.steps:
                if step.action():
                    draft, step.held = places(depots.of(step.path), len(change.going) + len(change.coming))
                    if drafter and step.entry:
                        drafter.draft(plan.area, step, draft)
                    elif step.source:
                        carry_mode_back(step)
                    change.going += [(step.path, step.kept_as or step.held)] if step.leaves else []
                    change.coming += [(step.path, step.source)] if step.source else []
            change.folders += update_record(plan)
            draft, away = places(plan.area.state, len(change.going) + len(change.coming))
            with Access(trees.nearest_existing(plan.area.like)) as access:
                trees.write_whole(draft, record.render(), flushed=False)
                access.hand_over(draft)
            change.going += [(record.path, away)] if record.exists else []
            change.coming.append((record.path, draft))
        return change

    def note(self, destination, change):
        # type: (Destination, FileChange) -> dict[str, Any]
        """Return what a rollback needs of the staged plans."""
        areas = [
            {
                "root": "" if plan.area.state == destination.state else spell_path(destination, plan.area.root),
                "user": portable(plan.area.user),
                "changes": noted_changes(plan),
            }
            for plan in self.plans
            if plan.steps
        ]
        held = [spell_path(destination, folder) for folder in change.held]
        return {"areas": areas, "held": held, "owner": portable(os.path.realpath(destination.state))}

    def plan_rollback(self, destination, note, may_lock):
        # type: (Destination, dict[str, Any], bool) -> None
        areas = []
        for noted in note.get("areas", ()):
            if not noted["root"]:
                like = destination.sites[0] if destination.sites else destination.root
                area = Area(destination.anchor, destination.state, "", like)
            else:
                area = folder_area(read_path(destination, noted["root"]), from_portable(noted["user"]))
            if not is_own(destination, note, noted["root"]):
                self._report.warn(
                    "%s is not changed: this environment is a copy of the one that changed it" % area.root
                )
            elif not os.path.isdir(area.root):
                self._report.warn("%s does not exist, so its files are not rolled back" % area.root)
            else:
                areas.append((area, self._possible(noted["changes"], note)))
        if may_lock:
            self.lock([area for area, _ in areas], destination)
        self.plans = [plan_undoing(area, changes) for area, changes in areas]

    def _possible(self, changes, note):
        # type: (list[dict[str, Any]], dict[str, Any]) -> list[dict[str, Any]]
        python = from_portable(note.get("earlier_python", portable("")))
        possible = [change for change in changes if change["kind"] != "python" or os.path.isdir(python)]
        if len(possible) < len(changes):
            self._report.warn("the environment stays on its new Python, because %s has been deleted" % python)
        return possible

    def _workspace(self, state, destination):
        # type: (str, Destination) -> Workspace
        if state not in self._workspaces:
            folder = os.path.dirname(state)
            if os.path.isdir(folder):
                with Access(folder) as access:
                    self._workspaces[state] = Workspace(state, self._report.say).__enter__()
                    access.extend_to([state, os.path.join(state, "lock")])
            else:
                before = os.umask(self._umask)
                try:
                    self._workspaces[state] = Workspace(state, self._report.say).__enter__()
                finally:
                    os.umask(before)
            refuse_if_claimed(self._workspaces[state], destination)
        return self._workspaces[state]


def refuse_if_claimed(workspace, destination):
    # type: (Workspace, Destination) -> None
    claimant = workspace.claimant()
    if claimant and os.path.realpath(claimant) != os.path.realpath(destination.state):
        raise Failure(
            "an interrupted install into %s was changing %s; nothing was changed"
            % (os.path.dirname(claimant), os.path.dirname(workspace.folder)),
            hint="Run that install again first.",
        )
