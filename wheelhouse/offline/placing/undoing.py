"""What an install notes of its files, and the plan that takes that install back."""

import os

from ..bundle.placed import ROW
from ..bundle.records import NOTHING, TEXT, is_inner_path
from ..system.filenames import native
from ..system.trees import files_below, is_folder
from .content import content_of
from .plan import AreaPlan, Step
from .record import name_in, other_users, path_in, read_row, written_row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .entry import Area

CHANGE = {
    "path": is_inner_path,
    "kind": TEXT,
    "name": TEXT,
    "before": (ROW, NOTHING),
    "after": (ROW, NOTHING),
    "arrived": (TEXT, NOTHING),  # the content that the install put there
    "left_for": (is_inner_path, NOTHING),  # where the earlier file is now
}


def noted_changes(plan):
    # type: (AreaPlan) -> list[dict[str, Any]]
    """List the changes of a plan that has been staged."""
    return [
        {
            "path": name_in(plan.area, step.path),
            "kind": step.kind,
            "name": step.name,
            "before": step.before and written_row(step.before),
            "after": step.after and written_row(step.after),
            "arrived": _arrived(step),
            "left_for": name_in(plan.area, step.kept_as or step.held) if step.leaves else None,
        }
        for step in plan.steps
    ]


def _arrived(step):
    # type: (Step) -> str | None
    if not step.source:
        return None
    return step.after["content"] if step.after else content_of(step.source)


def plan_undoing(area, changes):
    # type: (Area, list[dict[str, Any]]) -> AreaPlan
    """Plan the rollback of the placed files.

    A file stays as it is where another install has changed it, or has begun to use it.
    """
    plan = AreaPlan(area)
    for change in changes:
        path = path_in(area, change["path"])
        before, after = (change[key] and read_row(change[key]) for key in ("before", "after"))
        step = Step(path, native(change["kind"]), native(change["name"]), plan.record.rows.get(path))
        earlier = path_in(area, change["left_for"]) if change["left_for"] else ""
        reason = _plan_path(plan, step, before, after, change["arrived"], earlier)
        plan.left += [(step.kind, step.name, path, reason)] if reason else []
        plan.steps.append(step)
    going = {step.path for step in plan.steps if step.leaves}
    for step in plan.steps:
        if step.source and not _has_room(step.path, going):
            plan.left.append((step.kind, step.name, step.path, "blocked"))
            step.source, step.after = "", None
    return plan


def _plan_path(plan, step, before, after, arrived, earlier):
    # type: (AreaPlan, Step, dict[str, Any] | None, dict[str, Any] | None, str | None, str) -> str
    """Fill in the step. Gives the reason why the path does not go back, if there is one."""
    now, user = step.before, plan.area.user
    others = other_users(now, plan.area) if now else []
    users = others + ([user] if before and user in before["users"] else [])
    if not (arrived or earlier):  # only the record changed
        row = now or (before if not after else None)
        step.after = dict(row, users=users) if row and users else None
        return ""
    if (now and now["sha256"]) != (after and after["sha256"]) or set(others) - set(after["users"] if after else ()):
        step.after = dict(now, users=users) if now and users else None
        return "shared"
    if earlier and not os.path.lexists(earlier):
        step.after = now
        return "lost"
    step.source, step.after = earlier, dict(before, users=users) if before else None
    if is_folder(step.path) and not (arrived or "").startswith("folder:"):
        return ""  # its files go first, or it is in the way
    if not earlier and os.path.lexists(step.path) and content_of(step.path) != arrived:
        return "edited"
    plan.displace(step, arrived)
    return ""


def _has_room(path, going):
    # type: (str, set[str]) -> bool
    if is_folder(path) and path not in going:
        return set(files_below(path)) <= going
    folder = os.path.dirname(path)
    while not os.path.lexists(folder) or folder in going:
        folder = os.path.dirname(folder)
    return os.path.isdir(folder)
