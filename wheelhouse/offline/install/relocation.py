"""Makes the scripts of a copied or moved virtual environment run that one, and not the one that it came from."""

import os
import re

from ..environment.inventory import distributions
from ..environment.record import has_hash, read_rows, row_for, write_rows
from ..system import trees
from ..system.filenames import from_bytes, real_path, to_bytes
from .shebangs import interpreter_of, started_by

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..environment.destination import Destination
    from .report import Report

_PYTHON = re.compile(r"(.+)[/\\](?:bin|Scripts)[/\\](?:python|pypy)[\w.]*$")
_ACTIVATED = re.compile(b"""(?m)^[ \t]*(?:export )?VIRTUAL_ENV=["']?((?:/|\\w:)[^"'\r\n]*)["']?\r?$""")
_NEEDS_NO_QUOTES = re.compile(b"[\\w@%+=:,./\x80-\xff-]+$")


def relocate(destination, report, dry_run):
    # type: (Destination, Report, bool) -> None
    folder = destination.scripts
    paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    paths = [path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK) and not os.path.islink(path)]
    homes = {path: _other_home(interpreter_of(path), destination) for path in paths}
    activators = {path: read_script(path) for path in paths if os.path.basename(path).lower().startswith("activate")}
    named = _ACTIVATED.findall(activators.get(os.path.join(folder, "activate"), b""))
    former = {home for home in map(from_bytes, named) if not _is_same(home, destination.root)}
    if not former and not any(homes.values()):
        return
    owners = {path: dist.info for dist in distributions(destination.sites) for path in dist.files() if path in homes}
    # A script of the user's own may start some other environment on purpose.
    former.update(homes[path] for path in owners if homes[path])
    contents = {}  # type: dict[str, bytes | None]
    contents.update((path, started_by(path, destination)) for path in paths if homes[path] in former)
    for path, content in activators.items():
        if any(_mention(home).search(content) for home in former):
            contents[path] = _with_new_home(content, former, destination.root)
    stuck = [path for path in sorted(contents) if not rewrite_script(path, contents[path], owners.get(path), dry_run)]
    if len(stuck) < len(contents):
        words = "Would point" if dry_run else "Pointed", len(contents) - len(stuck), " or ".join(sorted(former))
        report.also("%s %d scripts at this environment, instead of %s." % words)
    if stuck:
        names = ", ".join(map(os.path.basename, stuck))
        report.warn(
            "this environment was copied or moved, and these scripts cannot be updated for its new path: %s. They "
            "still use %s. Install into a new --venv." % (names, " or ".join(sorted(former)))
        )


def _other_home(interpreter, destination):
    # type: (str, Destination) -> str
    """Return the environment that this Python is or was in, if that is another. A system's Python is in none."""
    match = _PYTHON.match(interpreter)
    if not match or not os.path.isabs(interpreter) or _is_same(match.group(1), destination.root):
        return ""
    marks = [os.path.join(match.group(1), "pyvenv.cfg"), os.path.join(os.path.dirname(interpreter), "activate_this.py")]
    is_system = match.group(1) in ("/usr", "/usr/local")
    return match.group(1) if any(map(os.path.exists, marks)) or not (is_system or os.path.exists(interpreter)) else ""


def _is_same(one, other):
    # type: (str, str) -> bool
    """Return whether two paths are the same.

    A path through a link is another: the link may move.
    """
    return os.path.normcase(one) == os.path.normcase(other) or (
        real_path(one) == one and os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))
    )


def _mention(home):
    # type: (str) -> re.Pattern[bytes]
    return re.compile(b"(?<![\\w./-])" + re.escape(to_bytes(home)) + b"(?=[\"')\\s]|$)")


def _with_new_home(content, former, root):
    # type: (bytes, set[str], str) -> bytes | None
    """Rewrite a script for the environment's new path.

    None for a path that each shell would need quoted in its own way.
    """
    if not _NEEDS_NO_QUOTES.match(to_bytes(root)):
        return None
    for home in former:
        content = _mention(home).sub(lambda _: to_bytes(root), content)
    return content


def rewrite_script(path, content, info, dry_run):
    # type: (str, bytes | None, str | None, bool) -> bool
    """Rewrite one script.

    It becomes a new file, since a copied environment may share the old one with its original.
    """
    if content is None or dry_run:
        return content is not None
    try:
        rows = read_rows(info) if info and info.endswith(".dist-info") else []
        site = os.path.dirname(info or "")
        own = [row for row in rows if os.path.normpath(os.path.join(site, row[0])) == path and has_hash(path, row[1])]
        trees.write_whole(path, content)
        if info and own:
            write_rows(info, [row_for(row[0], content) if row in own else row for row in rows])
    except EnvironmentError:
        return False
    return True


def read_script(path):
    # type: (str) -> bytes
    with open(path, "rb") as file:
        return file.read()
