"""Plans and applies an install as far as it is not packages. It also serves where no environment is named."""

import os

from ..assets.kinds import wanted_of
from ..assets.places import Places
from ..assets.python import take_restored_files
from ..bundle.assets import CAPTURED, for_files_to, is_placed
from ..bundle.manifest import ASSETS
from ..environment.history import event_for, record_event
from ..placing.drafting import Drafter
from ..placing.plan import plan_area
from ..placing.record import Record
from ..system.failure import Failure
from ..system.filenames import is_within, portable, rebased
from ..system.space import require_room
from ..transaction.applying import INSTALL, REPAIR, transact
from ..transaction.journal import Journal
from ..transaction.previous import write_note
from .relocatable import is_relocatable, outside_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from typing import Any, Callable

    from ..assets.system_packages import SystemPackages
    from ..bundle.opening import Bundle
    from ..environment.destination import Destination
    from ..transaction.change import Change
    from ..transaction.moves import FileChange
    from .placements import Placements
    from .reliance import Reliance
    from .report import Report


class AssetInstall(object):
    def __init__(self, bundle, options, report, placements, system):
        # type: (Bundle, argparse.Namespace, Report, Placements, SystemPackages | None) -> None
        self._bundle, self._options, self._report = bundle, options, report
        self._placements, self._system = placements, system
        self._drafter = Drafter(bundle, [])
        self._earlier_python = ""

    def plan(self, items, destination, locked_for, reliance=None):
        # type: (list[dict[str, Any]], Destination | None, Destination | None, Reliance | None) -> None
        """Plan the changes to the assets.

        `locked_for` is the destination whose lock is held, unless this only reports.
        """
        places, options = Places(destination, self._options, items), self._options
        if options.files_to and not any(map(is_placed, items)) and not (places.folder and Record(places.folder).exists):
            hint = (
                "Its models are installed into an environment: specify one with --venv DIR."
                if _has_models(items)
                else ""
            )
            raise Failure("this bundle contains no files for --files-to", hint=hint)
        if locked_for:
            self._placements.lock(places.areas(), locked_for)
        wanted = wanted_of(items, places, options.dry_run)
        if wanted.entries:
            self._report.say("Checking the models and files")
        if reliance and destination and places.environment:
            wanted.warnings += reliance.warnings()
            for entry in reliance.entries(places.environment, destination):
                wanted.entries.append(entry)
                wanted.notes.append("The environment also uses the packages of its base Python.")
        if destination and destination.is_flat and wanted.variables:
            text = "Python sets %s only in a program that calls site.addsitedir() on the --target folder"
            wanted.warnings.append(text % " and ".join(sorted(wanted.variables)))
        if destination and (options.relocatable or is_relocatable(destination.state)):
            wanted.warnings += outside_warnings(destination, wanted)
        self._placements.plans = plans = [
            plan_area(area, [entry for entry in wanted.entries if entry.area is area], options.sync)
            for area in places.areas()
        ]
        self._drafter = Drafter(self._bundle, plans)
        # System packages cannot be taken back, so whatever would stop the files has to show before them.
        self._drafter.check(thorough=options.dry_run or bool(self._system))
        self._earlier_python = str(wanted.facts.pop("earlier_python", ""))
        self._report.placements(plans)
        self._report.wanted(wanted, places)

    def require_room(self, state, wheels):
        # type: (str, list[str]) -> None
        require_room(state, wheels, self._placements.needs(self._drafter))

    def install_system_packages(self):
        # type: () -> None
        if self._system:
            self._report.system_packages(self._system.install())

    def has_changes(self):
        # type: () -> bool
        return self._placements.has_changes() or bool(self._new_system_packages())

    def skip_paths_of_packages(self, destination, tree):
        # type: (Destination, str) -> None
        """Leave a captured file's path to a package in `tree`. A new version may include what the last downloaded."""
        for step in (step for plan in self._placements.plans for step in plan.steps):
            is_candidate = step.kind == CAPTURED and is_within(step.path, destination.anchor)
            if is_candidate and os.path.isfile(rebased(step.path, destination.anchor, tree)):
                step.entry = step.after = None
                step.leaves, step.kept_as = False, ""

    def stage(self, destination, work):
        # type: (Destination, str) -> FileChange
        if self._placements.has_changes():
            self._report.say("Writing the models and files")
        return self._placements.stage(destination, work, self._drafter)

    def apply(self, destination, change, files, work, packages, only_repairs, check):
        # type: (Destination, Change | None, FileChange, str, list[str], bool, Callable[[], None]) -> None
        """Apply `change`, which brings these `packages`, and the files in one transaction."""
        note = dict(self._placements.note(destination, files), installed=packages)
        note.update(system_packages=self._new_system_packages(), earlier_python=portable(self._earlier_python))
        write_note(work, note)
        is_repair = only_repairs and self._placements.only_repairs() and not note["system_packages"]
        purpose, facts = REPAIR if is_repair else INSTALL, self._report.facts
        # A change of the records alone is no news.
        event = event_for(purpose, facts) if facts["installed"] or facts["removed"] or facts["assets"] else None
        transact(destination, Journal.begin(destination, change, files, work, purpose, event), check, self._report.warn)

    def tell_of_restored_python(self, destination):
        # type: (Destination) -> None
        names = take_restored_files()
        if names:
            repairs = [{"kind": "python", "name": name, "action": "added"} for name in names]
            record_event(
                destination.state, event_for(REPAIR, dict(self._report.facts, installed=[], removed=[], assets=repairs))
            )
            self._report.also("Restored missing files of the bundled Python: %s." % ", ".join(names[:5]))

    def _new_system_packages(self):
        # type: () -> list[str]
        facts = self._system.facts if self._system else None
        return list(facts["installed"]) if facts and facts["changed"] else []


def reminders(manifest, options):
    # type: (dict[str, Any], argparse.Namespace) -> list[str]
    """Return what the bundle carries and nobody has asked for."""
    assets, found = manifest.get(ASSETS, {}), []
    has_environment = options.venv or options.target or options.python or options.user
    items = assets.get("items", [])
    if not options.system_packages and assets.get("systems"):
        found.append("This bundle also has system packages. Install them, as root, with --system-packages.")
    if not options.files_to and (for_files_to(items) if has_environment else any(map(is_placed, items))):
        found.append("This bundle also has files. Install them with --files-to DIR.")
    if not has_environment and (_has_models(items) or any("variable" in item for item in items)):
        found.append(
            "This bundle also has models, captured files or variables for an environment. Specify one with --venv DIR."
        )
    return found


def _has_models(items):
    # type: (list[dict[str, Any]]) -> bool
    return any("destination" in item and not is_placed(item) for item in items)
