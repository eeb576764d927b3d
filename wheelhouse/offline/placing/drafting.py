"""Writes the files of a plan on the file systems where they will stay, so that only renames are left to do."""

import os
import shutil
import stat

from ..bundle.names import place_in
from ..bundle.sums import refuse_unsound
from ..environment.access import Access
from ..system import trees
from .archives import unpack
from .content import content_of, link_content
from .record import other_users, row_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

    from ..bundle.opening import Bundle
    from .entry import Area, Entry
    from .plan import AreaPlan, Step


class Drafter(object):
    def __init__(self, bundle, plans):
        # type: (Bundle, list[AreaPlan]) -> None
        self._bundle = bundle
        self._entries = [step.entry for plan in plans for step in plan.steps if step.entry]
        absent = [entry for entry in self._entries if entry.member and entry.member not in bundle.members.sizes]
        self._copies = _copies_of([entry for entry in absent if not entry.link or os.name == "nt"], plans)

    def bytes_needed(self, entry):
        # type: (Entry) -> int
        copy = self._copies.get(entry.sha256)
        can_share = entry.is_immutable and copy and _device(copy) == _device(entry.path)
        return 0 if can_share or (entry.link and os.name != "nt") else entry.size

    def check(self, thorough):
        # type: (bool) -> None
        """Raise if the bundle lacks a file. With `thorough`, also raise if one is damaged."""
        is_sound = self._bundle.is_intact if thorough else self._bundle.members.sizes.__contains__
        due = (entry for entry in self._entries if entry.sha256 not in self._copies and self.bytes_needed(entry))
        refuse_unsound(name for name in sorted({entry.member for entry in due if entry.member}) if not is_sound(name))

    def draft(self, area, step, path):
        # type: (Area, Step, str) -> None
        """Write the step's entry to `path`, and note its row."""
        entry = step.entry
        assert entry
        with Access(trees.nearest_existing(area.like)) as access:
            content = self._write(entry, path)
            access.hand_over(path)
        step.source = path
        if entry.is_recorded:
            users = (other_users(step.before, area) if step.before else []) + [area.user]
            step.after = row_for(entry, path, content, users)
        if _is_file(path) and os.stat(path).st_nlink == 1:
            usual = stat.S_IMODE(os.stat(path).st_mode)
            if step.after:
                step.after["mode"] = usual
            _keep_attributes(step, entry, usual)

    def _write(self, entry, draft):
        # type: (Entry, str) -> str
        """Write an entry, and return its content."""
        copy = self._copies.get(entry.sha256)
        try:
            if entry.link and os.name != "nt":
                os.symlink(entry.link, draft)
                return link_content(entry.link)
            if entry.is_immutable and copy and hasattr(os, "link"):
                os.link(copy, draft)
                return entry.sha256
        except OSError:
            pass  # a file system with no links
        if entry.is_folder:
            self._bundle.require_members([entry.member])
            unpack(place_in(self._bundle.path, entry.member), draft)
            return content_of(draft) or ""
        mode = (0o777 if entry.executable else 0o666) & (0o700 if entry.private else 0o777)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with os.fdopen(os.open(draft, flags, mode), "wb") as sink:
            if entry.text is not None:
                sink.write(entry.text)
            elif copy:
                with open(copy, "rb") as source:
                    shutil.copyfileobj(source, sink)
            elif not self._bundle.copy_intact(entry.member, sink):
                refuse_unsound([entry.member])
        refuse_unsound([entry.member] if copy and content_of(draft) != entry.sha256 else [])
        return entry.sha256


def carry_mode_back(step):
    # type: (Step) -> None
    """Copy the current file's mode to the restored one.

    For a rollback: the administrator may have changed the mode since the install.
    """
    row = step.before
    if not (row and _is_file(step.path) and _is_file(step.source)):
        return
    if row["mode"] not in (None, stat.S_IMODE(os.stat(step.path).st_mode)):
        trees.copy_attributes(step.path, step.source, shutil.copymode)


def _keep_attributes(step, entry, usual):
    # type: (Step, Entry, int) -> None
    """Give the draft the owner of the file that it replaces, and its mode if the administrator set that."""
    if os.name != "posix" or not _is_file(step.path):
        return
    row = step.before or {}  # type: dict[str, Any]
    mode = stat.S_IMODE(os.stat(step.path).st_mode)
    if mode == row.get("mode"):
        mode = usual
    if entry.private and not row.get("private"):
        mode &= 0o700
    if entry.executable and not row.get("executable"):
        mode |= (mode & 0o444) >> 2
    trees.copy_attributes(step.path, step.source, lambda _, draft: os.chmod(draft, mode))


def _copies_of(entries, plans):
    # type: (list[Entry], list[AreaPlan]) -> dict[str, str]
    """Find by hash where an earlier bundle put the content that a delta omits."""
    lacking, found = {entry.sha256: entry for entry in entries if not entry.is_folder}, {}

    def look_at(paths):
        # type: (Iterable[str]) -> None
        sizes = {entry.size for entry in lacking.values()}
        for path in paths:
            if not lacking:
                return
            sha256 = content_of(path) if _is_file(path) and os.path.getsize(path) in sizes else None
            if sha256 in lacking:
                found[lacking.pop(sha256).sha256] = path

    look_at([path for plan in plans for path, row in plan.record.rows.items() if row["sha256"] in lacking])
    for area in (plan.area for plan in plans if not plan.area.kinds):  # an older release kept no record of a folder
        look_at(trees.files_below(area.environment[0] if area.environment else area.root))
    return found


def _is_file(path):
    # type: (str) -> bool
    return os.path.isfile(path) and not os.path.islink(path)


def _device(path):
    # type: (str) -> int
    return os.stat(trees.nearest_existing(path)).st_dev
