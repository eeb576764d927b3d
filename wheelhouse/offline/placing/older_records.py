"""Reads what 52e6443 left in place of an install record, so that its files are known to be a bundle's."""

import fnmatch
import os

from ..system.filenames import from_bytes, is_within, rebased
from ..system.trees import files_below, is_folder
from .content import content_of
from .entry import Entry
from .record import row_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from .entry import Area
    from .record import Record

_HASHES = "placed.sha256"
_STAMP = ".wheelhouse-sha256-"


def take_over(area, record, entries):
    # type: (Area, Record, list[Entry]) -> None
    """Add a row for each such file that the record lacks."""
    found = list(_listed(area)) if not record.exists else []
    known = set(record.rows).union(entry.path for entry in found)
    found += [old for entry in entries if entry.is_recorded and entry.path not in known for old in _marked(entry)]
    for entry in found:
        is_file = os.path.isfile(entry.path) and not os.path.islink(entry.path)
        entry.executable = is_file and os.name == "posix" and bool(os.stat(entry.path).st_mode & 0o100)
        content = "folder:edited" if _is_edited_folder(entry) else content_of(entry.path)
        record.rows[entry.path] = row_for(entry, entry.path, content or "", [area.user])
        folder = os.path.dirname(entry.path)
        while area.environment and is_within(folder, area.environment[0]) and is_within(folder, area.root):
            record.folders.add(folder)
            folder = os.path.dirname(folder)


def _listed(area):
    # type: (Area) -> Iterator[Entry]
    """Read an older record of an environment's files.

    In an environment, a list had the hash of everything that a bundle put there.
    """
    if not area.environment or not os.path.isfile(os.path.join(area.environment[0], _HASHES)):
        return
    data, site = area.environment
    with open(os.path.join(data, _HASHES), "rb") as file:
        known = set(from_bytes(file.read()).split())
    places = []
    if is_within(area.state, data) or not is_within(area.state, site):  # the area that has the data
        for path in files_below(os.path.join(data, "files")):
            places.append((path, "file", rebased(path, os.path.join(data, "files"), "").replace(os.sep, "/")))
        for path in files_below(os.path.join(data, "huggingface")):
            folder = rebased(path, os.path.join(data, "huggingface"), "").split(os.sep)[0]
            places.append((path, "model", folder.replace("models--", "", 1).replace("--", "/")))
    if not is_within(area.state, data):  # the area that has site-packages
        hooks = fnmatch.filter(os.listdir(site), "wheelhouse-*.pth") if os.path.isdir(site) else []
        places += [(os.path.join(site, name), "variable", name[len("wheelhouse-") : -len(".pth")]) for name in hooks]
    for path, kind, name in places:
        sha256 = content_of(os.path.realpath(path))
        if sha256 in known:
            yield Entry(area, path, kind, name, sha256, 0)


def _marked(entry):
    # type: (Entry) -> Iterator[Entry]
    """Recognise the files that an older version marked.

    Under --files-to, the fraction of a second in a file's time came from its hash, and a folder had a stamp.
    """
    path, sha256 = entry.path, ""
    if is_folder(path):
        stamps = [name for name in os.listdir(path) if name.startswith(_STAMP)]
        sha256 = stamps[0][len(_STAMP) :] if stamps else ""
    elif os.path.isfile(path) and os.access(path, os.R_OK):
        content = content_of(os.path.realpath(path)) or ""
        mark = (1000 + int(content[:12], 16) % 998000) * 1e-6
        is_ours = entry.link if os.path.islink(path) else True
        sha256 = content if is_ours and abs(os.path.getmtime(path) % 1 - mark) <= 2e-6 else ""
    if sha256:
        yield Entry(entry.area, path, entry.kind, entry.name, sha256, 0)


def _is_edited_folder(entry):
    # type: (Entry) -> bool
    """Return whether the user has changed a stamped folder.

    The stamp was written last, so whatever changed after that is the user's.
    """
    stamp = os.path.join(entry.path, _STAMP + entry.sha256)
    paths = files_below(entry.path) if is_folder(entry.path) else ()
    return any(os.lstat(path).st_ctime > os.path.getmtime(stamp) for path in paths if path != stamp)
