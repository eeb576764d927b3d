"""--relocatable: makes an environment name no path of its own, so that it still runs after it is moved.

The mark stays in the environment, and every later install and rollback ends with this step.
"""

import os
import re

from ..bundle.assets import CAPTURED
from ..environment.inventory import distributions
from ..system import trees
from ..system.filenames import is_within, real_path, to_bytes
from ..system.renaming import replace
from .relocation import read_script, rewrite_script
from .shebangs import interpreter_of, started_beside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..assets.places import Wanted
    from ..environment.destination import Destination
    from .report import Report

MARK = "relocatable"  # in the state folder; install.sh looks for it too
HERE = {  # how each shell finds the environment of the script that it is reading
    "activate": b'"$(CDPATH= cd -- "$(dirname -- "${BASH_SOURCE:-$0}")/.." >/dev/null && pwd -P)"',
    "activate.fish": b"(realpath (dirname (status -f))/..)",
}
_OTHER_SHELLS = b"echo 'This environment is relocatable, and this shell cannot activate it. Put its bin on PATH.'\n"


def is_relocatable(state):
    # type: (str) -> bool
    return os.path.exists(os.path.join(state, MARK))


def outside_warnings(destination, wanted):
    # type: (Destination, Wanted) -> list[str]
    """Name the models and data that the environment uses, and that a copy of it would not have."""
    folders = set(wanted.variables.values())
    folders.update(entry.area.root for entry in wanted.entries if entry.kind == CAPTURED)
    root = os.path.realpath(destination.root)
    outside = sorted(folder for folder in folders if not is_within(os.path.realpath(folder), root))
    text = (
        "this relocatable environment uses files in %s, which is outside it. They do not move with it, so install "
        "them on each machine that runs it"
    )
    return [text % folder for folder in outside]


def make_relocatable(destination, report, dry_run):
    # type: (Destination, Report, bool) -> None
    """Rewrite the scripts and links of any destination whose Python lies in its folder of scripts."""
    if not is_relocatable(destination.state):
        report.also("%s %s relocatable." % ("Would make" if dry_run else "Made", destination.root))
        if not dry_run:
            trees.write_whole(os.path.join(destination.state, MARK), b"")
    if dry_run:
        return
    folder = destination.scripts
    paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    for link in filter(os.path.islink, paths):
        _make_link_relative(link, destination.root)
    _forget_home(destination.root)
    owners = {path: dist.info for dist in distributions(destination.sites) for path in dist.files()}
    stuck = []
    for path in paths:
        if os.path.isfile(path) and os.access(path, os.R_OK) and not os.path.islink(path):
            content = _without_own_path(path, destination)
            if content is not None and not rewrite_script(path, content, owners.get(path), dry_run=False):
                stuck.append(os.path.basename(path))
    if stuck:
        report.warn("these scripts cannot be changed, and will stop working after a move: " + ", ".join(stuck))


def _without_own_path(path, destination):
    # type: (str, Destination) -> bytes | None
    """Give a script's new content. None if it needs no change."""
    name, python = os.path.basename(path), interpreter_of(path)
    if os.path.isabs(python) and real_path(os.path.dirname(python)) == real_path(destination.scripts):
        return started_beside(path, os.path.basename(python))
    if not name.startswith("activate") or name.endswith(".py"):
        return None
    content, root = read_script(path), to_bytes(destination.root)
    spellings = [b"'" + root.replace(b"'", b"'\"'\"'") + b"'", b'"' + root + b'"', root]
    pattern = b"(?<![\\w./-])(?:" + b"|".join(map(re.escape, spellings)) + b")(?![\\w./-])"
    if not re.search(pattern, content):
        return None
    if name not in HERE:
        return _OTHER_SHELLS
    return re.sub(pattern, lambda _: HERE[name], content)


def _make_link_relative(link, root):
    # type: (str, str) -> None
    end = os.readlink(link)
    if os.path.isabs(end) and is_within(end, root):
        trees.remove(link + ".new")
        os.symlink(os.path.relpath(end, os.path.dirname(link)), link + ".new")
        replace(link + ".new", link)


def _forget_home(root):
    # type: (str) -> None
    """Drop the lines of pyvenv.cfg that name the environment. With no `home`, Python follows its link instead."""
    config = os.path.join(root, "pyvenv.cfg")
    lines = read_script(config).splitlines(True) if os.path.isfile(config) else []
    kept = [line for line in lines if b" " + to_bytes(root) + b"/" not in line.rstrip() + b"/"]
    if kept != lines:
        trees.write_whole(config, b"".join(kept))
