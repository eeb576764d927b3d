"""What has to change for an area to hold a bundle's files."""

import itertools
import os

from ..system.failure import Failure
from ..system.filenames import is_within, utf8
from ..system.trees import files_below, is_folder, nearest_existing
from .content import content_of, link_content, looks_unchanged
from .older_records import take_over
from .record import Record, other_users, row_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

    from .entry import Area, Entry

_LONGEST_STEM = 240  # bytes, which leaves room for the suffix


class Step(object):
    """The change of one path. `before` and `after` are its rows in the record."""

    def __init__(self, path, kind, name, before):
        # type: (str, str, str, dict[str, Any] | None) -> None
        self.path, self.kind, self.name, self.before = path, kind, name, before
        self.after = None  # type: dict[str, Any] | None
        self.entry = None  # type: Entry | None  # what is to be written
        self.source = ""  # the file that arrives, once it is on the disk
        self.leaves = False  # what is there now goes
        self.kept_as = ""  # it is the user's, and gets this name
        self.held = ""  # or else it waits here for a rollback

    def action(self):
        # type: () -> str
        """Return the action in words, or an empty string if only the record changes."""
        if self.entry or self.source:
            return "replaced" if self.leaves else "added"
        return "removed" if self.leaves else ""

    def is_repair(self):
        # type: () -> bool
        """Return whether the bundle asks for nothing new here."""
        if not self.action():
            return True
        return bool(self.entry and self.before and asks_the_same(self.entry, self.before))


class AreaPlan(object):
    """`left` has the files that stay although they might be expected to go: kind, name, path and the reason."""

    def __init__(self, area):
        # type: (Area) -> None
        self.area, self.record = area, Record(area)
        self.steps = []  # type: list[Step]
        self.left = []  # type: list[tuple[str, str, str, str]]
        self.warnings = []  # type: list[str]
        self.is_outdated = False  # the record on the disk lacks rows, as one from an older release does
        self._taken = set()  # type: set[str]

    def is_empty(self):
        # type: () -> bool
        return not (self.steps or self.is_outdated)

    def displace(self, step, content):
        # type: (Step, str | None) -> None
        """Note that what is at its path goes. That is the user's work, unless it is a bundle's `content`."""
        step.leaves = os.path.lexists(step.path)
        if step.leaves and (content is None or content_of(step.path) != content):
            folder, stem = os.path.split(step.path)
            while len(utf8(stem)) > _LONGEST_STEM:
                stem = stem[:-1]
            names = (os.path.join(folder, "%s.edited-%d" % (stem, number)) for number in itertools.count(1))
            step.kept_as = next(name for name in names if name not in self._taken and not os.path.lexists(name))
            self._taken.add(step.kept_as)

    def reserve(self, paths):
        # type: (list[str]) -> None
        self._taken.update(paths)


def asks_the_same(entry, row):
    # type: (Entry, dict[str, Any]) -> bool
    return all(row[key] == getattr(entry, key) for key in ("sha256", "executable", "private"))


def plan_area(area, entries, sync):
    # type: (Area, list[Entry], bool) -> AreaPlan
    """Plan the changes to one area. Raises if something is in the way."""
    plan = AreaPlan(area)
    count = len(plan.record.rows)
    take_over(area, plan.record, entries)
    plan.is_outdated = len(plan.record.rows) > count
    plan.reserve([entry.path for entry in entries])
    due = {entry.path for entry in entries if not _is_in_place(entry, plan.record.rows.get(entry.path))}
    # A link of the user's is right only for as long as its end stays.
    ends = {os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path)) for path in due}
    due.update(
        one.path for one in entries if not one.link and os.path.islink(one.path) and os.path.realpath(one.path) in ends
    )
    for entry in entries:
        if entry.path not in due:
            _plan_joining(plan, entry)
        elif entry.keeps_users_file and _is_users_file(entry, plan.record.rows.get(entry.path)):
            plan.left.append((entry.kind, entry.name, entry.path, "edited"))
        else:
            _plan_writing(plan, entry)
    _plan_withdrawals(plan, entries, sync)
    going = {step.path for step in plan.steps if step.leaves}
    obstacles = {obstacle for step in plan.steps if step.action() for obstacle in _obstacles(step, going)}
    if obstacles:
        summary = "the files cannot be put in %s; nothing was changed" % area.root
        raise Failure(summary, sorted(obstacles), "Move these away, or choose another folder.")
    return plan


def _is_in_place(entry, row):
    # type: (Entry, dict[str, Any] | None) -> bool
    path = entry.path
    if entry.link and os.path.islink(path):
        return content_of(path) == link_content(entry.link) and (not row or asks_the_same(entry, row))
    if row and row["content"].startswith("link:") and not row["is_users"] and content_of(path) == row["content"]:
        return False  # it is to be a file now
    if row and not os.path.islink(path) and looks_unchanged(path, row):
        return asks_the_same(entry, row)
    if entry.is_folder or not os.path.isfile(path) or os.path.getsize(path) != entry.size:
        return False
    if (entry.executable and not os.access(path, os.X_OK)) or (entry.private and os.stat(path).st_mode & 0o077):
        return os.name == "nt" and content_of(path) == entry.sha256
    return content_of(os.path.realpath(path)) == entry.sha256


def _is_users_file(entry, row):
    # type: (Entry, dict[str, Any] | None) -> bool
    """Return whether its path holds a file that no bundle put there, or that has been changed since."""
    if not os.path.lexists(entry.path) or is_folder(entry.path):
        return False
    return not row or row["is_users"] or content_of(entry.path) != row["content"]


def _plan_writing(plan, entry):
    # type: (AreaPlan, Entry) -> None
    row = plan.record.rows.get(entry.path)
    step = Step(entry.path, entry.kind, entry.name, row)
    step.entry = entry
    plan.steps.append(step)
    if not entry.is_recorded:
        step.leaves = os.path.lexists(entry.path)
    elif entry.is_folder or not is_folder(entry.path):
        # A copy is of no use where only the mode changes.
        is_same = not entry.is_folder and content_of(entry.path) == entry.sha256
        plan.displace(step, entry.sha256 if is_same else row["content"] if row and not row["is_users"] else None)
    others = other_users(row, plan.area) if row and row["sha256"] != entry.sha256 else []
    if any(others):
        text = "%s is also used by %s, which will see the new version" % (entry.name, ", ".join(filter(None, others)))
        plan.warnings.append(text)


def _plan_joining(plan, entry):
    # type: (AreaPlan, Entry) -> None
    """Record that this install also uses a file that is already there."""
    if not entry.is_recorded:
        return
    row, user = plan.record.rows.get(entry.path), plan.area.user
    step = Step(entry.path, entry.kind, entry.name, row)
    if row and asks_the_same(entry, row):
        if user in row["users"]:
            return
        step.after = dict(row, users=row["users"] + [user])
    else:
        users = (other_users(row, plan.area) if row else []) + [user]
        step.after = dict(row_for(entry, entry.path, content_of(entry.path) or "", users), is_users=True)
    plan.steps.append(step)


def _plan_withdrawals(plan, entries, sync):
    # type: (AreaPlan, list[Entry], bool) -> None
    wanted = {entry.path for entry in entries}
    folders = {folder for path in wanted for folder in _above(path, plan.area.root)}
    for path, row in sorted(plan.record.rows.items()):
        if path in wanted or plan.area.user not in row["users"]:
            continue
        if plan.area.kinds is not None and row["kind"] not in plan.area.kinds:
            continue
        step, others = Step(path, row["kind"], row["name"], row), other_users(row, plan.area)
        is_in_the_way = path in folders or not wanted.isdisjoint(_above(path, plan.area.root))
        if not os.path.lexists(path):
            reason = ""
        elif not (sync or is_in_the_way):
            plan.left += [] if row["is_users"] else [(row["kind"], row["name"], path, "withdrawn")]
            continue
        elif others:
            reason = "shared"
        elif row["is_users"] or content_of(path) != row["content"]:
            reason = "edited"
        else:
            reason, step.leaves = "", True
        plan.left += [(row["kind"], row["name"], path, reason)] if reason else []
        step.after = dict(row, users=others) if others else None
        plan.steps.append(step)


def _above(path, root):
    # type: (str, str) -> Iterator[str]
    while is_within(os.path.dirname(path), root) and os.path.dirname(path) != root:
        path = os.path.dirname(path)
        yield path


def _obstacles(step, going):
    # type: (Step, set[str]) -> Iterator[str]
    path = step.path
    above = nearest_existing(os.path.dirname(path), lambda place: os.path.lexists(place) and place not in going)
    if not os.path.isdir(above):
        yield "%s is not a folder" % above
    elif not os.access(above, os.W_OK):
        yield "%s cannot be written" % above
    elif step.entry and step.entry.is_folder:
        if os.path.lexists(path) and not step.before:
            yield "%s already exists, and did not come from a bundle" % path
    elif step.entry and is_folder(path):
        inside = set(files_below(path))
        if not (inside and inside <= going):
            yield "%s is a folder" % path


def update_record(plan):
    # type: (AreaPlan) -> list[str]
    """Bring its record up to date. Gives the folders that an install made, and that this may empty."""
    record, touched = plan.record, set()
    for step in plan.steps:
        if step.after:
            record.rows[step.path] = step.after
        else:
            record.rows.pop(step.path, None)
        folder = os.path.dirname(step.path)
        while step.action() and folder not in touched and (folder in record.folders or not os.path.isdir(folder)):
            touched.add(folder)
            folder = os.path.dirname(folder)
    record.folders = set(filter(os.path.isdir, record.folders)) | touched
    return sorted(touched)
