"""Warnings about the place that packages are about to go to."""

import fnmatch
import os

from ..system.filenames import to_bytes
from ..system.mounts import forbids_programs
from ..system.trees import nearest_existing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..environment.inventory import Distribution


def noexec_warnings(folder):
    # type: (str) -> list[str]
    folder = nearest_existing(folder)
    warning = "%s is on a file system mounted noexec, so scripts and compiled modules cannot run there. "
    return [warning % folder + "Install elsewhere, or mount it with exec."] if forbids_programs(folder) else []


def conda_warnings(root, outgoing):
    # type: (str, list[Distribution]) -> list[str]
    """Warn of changes to packages that conda manages.

    By conda's own lists of files, as older conda packages name pip as their installer.
    """
    others = [dist for dist in outgoing if not dist.sha256()]
    folder, owned = os.path.join(root, "conda-meta"), set()
    for name in fnmatch.filter(os.listdir(folder), "*.json") if others and os.path.isdir(folder) else []:
        with open(os.path.join(folder, name), "rb") as file:
            listing = file.read()
        for dist in others:
            if b"site-packages/" + to_bytes(os.path.basename(dist.info)) in listing:
                owned.add("%s %s" % (dist.name, dist.version))
    if not owned:
        return []
    return [
        "conda manages %s and does not track this change, so a later conda install may undo it. To leave conda's "
        "packages unchanged, install with --venv DIR." % ", ".join(sorted(owned))
    ]
