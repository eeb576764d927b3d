"""Undoes a destination's last install, whatever that changed. What the user has installed since stays."""

import os

from ..environment.history import event_for
from ..system import trees
from ..system.filenames import is_within, native, rebased
from ..transaction.applying import ROLLBACK, transact
from ..transaction.change import Change, bytecode_of
from ..transaction.journal import Journal
from ..transaction.previous import last_install
from .breakage import breakage
from .placements import NOTED
from .plan import refuse_unremovable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..environment.destination import Destination
    from ..environment.inventory import Distribution
    from ..transaction.workspace import Workspace
    from .pips import Pips
    from .placements import Placements
    from .report import Report


def roll_back(destination, workspace, report, placements, pips, check):
    # type: (Destination, Workspace | None, Report, Placements, Pips | None, Callable[[], None]) -> None
    """Undo the last install. With no workspace, only report."""
    note, displaced, when = last_install(destination, NOTED)
    placements.plan_rollback(destination, note, may_lock=bool(workspace))
    report.placements(placements.plans)
    if note.get("system_packages"):
        report.facts["system_packages_left"] = left = native(note["system_packages"])
        report.warn(
            "these system packages were installed by that install, and are not removed. Remove them with apt or dnf: "
            + ", ".join(left)
        )
    brought = native(note["installed"])
    earlier = destination.packages_in(displaced)
    names = set(brought).union(dist.name for dist in earlier)
    present = destination.packages_in(destination.anchor)
    # All that the install brought has an install record, which goes when another tool replaces the package.
    later = [
        dist for dist in present if not dist.sha256() and (dist.name in names or os.stat(dist.info).st_mtime > when)
    ]
    for dist in later:
        if dist.name in names:
            report.warn("%s %s is kept, because it was installed after the last bundle" % (dist.name, dist.version))
    names.difference_update(dist.name for dist in later)
    returning = [dist for dist in earlier if dist.name in names]
    outgoing = [dist for dist in present if dist.name in names]
    refuse_unremovable(outgoing)
    incoming = [(dist.name, dist.version) for dist in returning]
    report.changes(incoming, outgoing)
    superseded = [dist for dist in earlier if dist.name not in names]
    if pips:
        for warning in breakage(destination, incoming, outgoing, pips, returning=returning, superseded=superseded):
            report.warn(warning)
    if workspace:
        work = workspace.scratch()
        tree = os.path.join(work, "new")
        trees.clone(displaced, tree)  # the original has to outlive a rollback that fails
        unwanted = _files(superseded).union(dist.info for dist in superseded) - _files(returning)
        unwanted.update(rebased(path, destination.anchor, displaced) for path in _files(later))
        _leave_out(tree, [rebased(path, displaced, tree) for path in unwanted if is_within(path, displaced)])
        change = Change(destination, outgoing, [dist for dist in present if dist.name not in names], tree)
        files = placements.stage(destination, work, None)
        report.facts["changed"] = True
        event = event_for(ROLLBACK, dict(report.facts, digest=None, signer=None))
        transact(destination, Journal.begin(destination, change, files, work, ROLLBACK, event), check, report.warn)
        for warning in change.warnings():
            report.warn(warning)


def _files(dists):
    # type: (list[Distribution]) -> set[str]
    return {path for dist in dists for path in dist.files()}


def _leave_out(tree, paths):
    # type: (str, list[str]) -> None
    """Remove these files with their bytecode, and the folders that become empty."""
    folders = {}  # type: dict[str, set[str]]
    for path in paths:
        folders.setdefault(os.path.dirname(path), set()).add(os.path.basename(path))
    for folder, names in folders.items():
        for path in [os.path.join(folder, name) for name in names] + bytecode_of(folder, names):
            trees.remove(path)
    for folder in sorted(folders, reverse=True):
        folder = os.path.join(folder, "__pycache__")
        while folder != tree and not (os.path.isdir(folder) and os.listdir(folder)):
            if trees.is_folder(folder):
                os.rmdir(folder)
            folder = os.path.dirname(folder)
