"""What is special in an install with --target: pip's layout for it, and the user's own files beside the packages."""

import os
import re

from ..environment.inventory import distributions
from ..environment.record import has_hash, hash_of, read_rows, row_for, write_rows
from ..system import trees
from ..system.failure import Failure
from ..system.filenames import rebased
from .shebangs import interpreter_of, started_from_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..environment.destination import Destination


def adopt_unpacked(folder, tree, destination):
    # type: (str, str, Destination) -> None
    """Move what `pip install --target` wrote into the tree, and correct it.

    pip lists scripts and data as if they lay outside the folder, and names this machine's Python in the scripts.
    """
    for info in (dist.info for dist in distributions([folder]) if dist.info.endswith(".dist-info")):
        rows = []
        for name, digest, size in read_rows(info):
            row = [_inside(name), digest, size]
            path = os.path.join(folder, row[0])
            if name.startswith("..") and row[0].startswith("bin/") and os.path.isfile(path):
                if interpreter_of(path) == destination.python:
                    content = started_from_path(path, "python%d" % destination.major)
                    trees.write_whole(path, content, flushed=False)
                    row = row_for(row[0], content)
                mode = os.stat(path).st_mode & 0o777
                os.chmod(path, mode | (mode & 0o444) >> 2)
            rows.append(row)
        write_rows(info, rows)
    trees.move(folder, tree)


def refuse_to_replace_own_files(destination, tree):
    # type: (Destination, str) -> None
    """Raise if a staged file would replace or hide one that no package has installed."""
    owned = set()  # type: set[str]
    for dist in distributions(destination.sites):
        owned.update(os.path.join(dist.site, _inside(os.path.relpath(path, dist.site))) for path in dist.files())
    mine = []
    for staged in trees.files_below(tree):
        path = rebased(staged, tree, destination.root)
        is_suspect = os.path.lexists(path) and path not in owned and not path.endswith(".pyc")
        if is_suspect and ".dist-info" + os.sep not in path and not has_hash(path, hash_of(staged)):
            mine.append(path)
    for name in (name for name in os.listdir(tree) if os.path.isdir(os.path.join(tree, name))):
        rivals = [os.path.join(destination.root, name)]
        if os.path.isfile(os.path.join(tree, name, "__init__.py")):
            rivals.append(rivals[0] + ".py")
        mine += [path for path in rivals if os.path.isfile(path) and path not in owned]
    if mine:
        raise Failure(
            "the packages would replace or hide files of yours in %s; nothing was changed" % destination.root,
            sorted(mine),
            "Rename those files, or install into another folder.",
        )


def _inside(name):
    # type: (str) -> str
    return re.sub(r"^(\.\.[/\\])+", "", name)
