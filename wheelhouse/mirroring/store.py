"""A mirror's folder. Each file appears by a rename, before any page that links to it, and goes after the last."""

import contextlib
import os
import re
import shutil
import stat
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Self

from wheelhouse.contents.forms import Contents
from wheelhouse.contents.mirrors import (
    MARKER,
    REMOVED,
    MirrorEntry,
    Release,
    entries_of,
    is_mirror,
    machines_of,
    other_places,
    privacy_mark,
    projects_in,
    removed_from,
    render_marker,
    render_removed,
)
from wheelhouse.errors import BundleError
from wheelhouse.host.disk import NO_ROOM
from wheelhouse.mirroring import pages
from wheelhouse.offline.bundle.gates import LITTER
from wheelhouse.offline.bundle.names import is_plain
from wheelhouse.offline.system.locking import FileLock
from wheelhouse.offline.system.renaming import replace, when_free

WORK = ".wheelhouse"
_LEAVING = f"{WORK}/leaving"
_UNUSED = re.compile(r"\.wheelhouse(/lock|/drafts(/page|/\d+(\.metadata)?)?)?")
_NOTE = " Replace mirror.example.com with this server's address."


def check_root(root: Path) -> None:
    """Raise unless the folder can be used as a mirror.

    It must be a mirror by its marker, or hold nothing but what a first run leaves before it writes one.
    """
    if is_mirror(root) or not root.exists():
        return
    names = (path.relative_to(root).as_posix() for path in root.rglob("*"))
    found = (name for name in names if not LITTER.search(name))
    # Another run may have made it a mirror meanwhile.
    if not (root.is_dir() and all(map(_UNUSED.fullmatch, found))) and not is_mirror(root):
        raise BundleError(f"{root} exists and is not a mirror", hint="Use --into with a new or empty folder.")


def _allow(path: Path, bits: int) -> None:
    mode = stat.S_IMODE(path.stat().st_mode)
    if bits & ~mode:
        path.chmod(mode | bits)


class Store:
    """One writer at a time; a second waits its turn."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.drafts = root / WORK / "drafts"
        self._lock = FileLock(str(root / WORK / "lock"))

    def __enter__(self) -> Self:
        check_root(self.root)
        self.root.mkdir(parents=True, exist_ok=True)
        # What is added can be read by all who can read the mirror's folder, whatever this run's umask is.
        self._readers = self.root.stat().st_mode & 0o055
        self._make_folder(self.root / WORK)
        self._lock.__enter__()
        try:
            is_mirror(self.root)  # refuses what a newer wheelhouse wrote while this one waited
            shutil.rmtree(self.drafts, ignore_errors=True)  # what a killed run left
            self.finish_removal()
            self._make_drafts()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        shutil.rmtree(self.drafts, ignore_errors=True)
        self._lock.release()
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise BundleError(
                f"the disk of the mirror {self.root} is full: {error.strerror}",
                hint="Free some space, for example with --keep or --remove and no bundle. Then run this command again.",
            ) from None

    def _make_drafts(self) -> None:
        try:
            self.drafts.mkdir(exist_ok=True)
        except OSError as error:
            if error.errno not in NO_ROOM:  # a full disk must not stop pruning
                raise

    def _make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make_folder(folder.parent)
            folder.mkdir(exist_ok=True)
            _allow(folder, self._readers)

    def make_room(self, places: Iterable[str]) -> None:
        """Delete these files before their pages. Their metadata stays, so that an interrupted run can be repeated."""
        for place in places:
            self._delete(place)
        self._make_drafts()

    def keep_out(self, releases: Collection[Release]) -> None:
        if releases:
            self.write(MARKER, render_marker(machines_of(self.root)))  # an older wheelhouse would let them back in
            self.write(REMOVED, render_removed({*removed_from(self.root), *releases}))

    def let_in(self, releases: Collection[Release]) -> None:
        if releases:
            self.write(REMOVED, render_removed(removed_from(self.root).difference(releases)))

    def mark(self, added: Sequence[Contents]) -> None:
        """Mark the folder as a mirror. This comes first, so that an interrupted run can be repeated."""
        known = machines_of(self.root)
        all_known = (known or not projects_in(self.root)) and all(contents.targets for contents in added)
        new = [bundled.closure.target for contents in added for bundled in contents.targets]
        self.write(MARKER, render_marker([*known, *new] if all_known else []))

    def note_removal(self, places: Iterable[str]) -> None:
        """Record a removal, so that the next run can finish it if this one is interrupted."""
        self.write(_LEAVING, "".join(f"{place}\n" for place in places))

    def finish_removal(self) -> None:
        """Delete each noted file that no page lists."""
        if not (note := self.root / _LEAVING).is_file():
            return
        places = set(note.read_text(encoding="utf-8", errors="replace").splitlines())
        places = {place for place in places if is_plain(place) and re.fullmatch(r"packages/[^/]+/[^/]+", place)}
        for project in {place.split("/")[1] for place in places}:
            places -= {entry.place for entry in entries_of(self.root, project)}
        for place in places:
            self._delete(f"{place}.metadata")
            self._delete(place)
        note.unlink()

    def move_in(self, draft: Path, place: str, *, is_private: bool = False) -> None:
        path = self.root / place
        self._make_folder(path.parent)
        if not is_private and draft.stat().st_nlink == 1:  # a link keeps the mode of the file that is in the mirror
            _allow(draft, self._readers & 0o044)
        with draft.open("r+b") as file:  # after a power cut, a page must not link to an empty file
            os.fsync(file.fileno())
        replace(draft, path)

    def link(self, source: str, place: str) -> None:
        """Give a file of the mirror a second place."""
        if not (self.root / place).is_file():
            try:
                os.link(self.root / source, self.drafts / "link")
            except OSError:  # the file system has no hard links
                shutil.copyfile(self.root / source, self.drafts / "link")
            self.move_in(self.drafts / "link", place)

    def _delete(self, place: str) -> None:
        """Delete a file, and its folder if that is then empty."""
        with contextlib.suppress(FileNotFoundError):
            when_free(os.remove, self.root / place)
        with contextlib.suppress(OSError):
            (self.root / place).parent.rmdir()

    def write(self, place: str, text: str) -> None:
        path, content = self.root / place, text.encode("utf-8")
        if not path.is_file() or path.read_bytes() != content:
            self.drafts.mkdir(exist_ok=True)
            (self.drafts / "page").write_bytes(content)
            self.move_in(self.drafts / "page", place)

    def write_project(self, project: str, entries: Collection[MirrorEntry]) -> None:
        for name, render in (("index.html", pages.project_html), ("index.json", pages.project_json)):
            if entries:
                self.write(f"simple/{project}/{name}", render(project, entries))
            else:
                self._delete(f"simple/{project}/{name}")

    def write_overview(self) -> None:
        projects = projects_in(self.root)
        self.write("simple/index.html", pages.projects_html(projects))
        self.write("simple/index.json", pages.projects_json(projects))
        if files := other_places(self.root):
            files = [place for place in files if not (self.root / privacy_mark(place.split("/")[1])).exists()]
            self.write("files/index.html", pages.files_html(place.removeprefix("files/") for place in files))
        example = "http://mirror.example.com/simple/"
        self.write("index.html", pages.front_page(example, has_files=bool(files), note=_NOTE))
