"""Keeps an environment on the Python that its bundle carries, so that a newer patch level or OpenSSL reaches it."""

import os
import re
import sys

from ..bundle.assets import PYTHON_FOLDER
from ..placing.entry import Entry, text_entry
from ..python.settle import HOME, RESTORED
from ..system.filenames import from_bytes, utf8
from ..system.renaming import replace
from ..system.trees import remove, write_whole

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .places import Places, Wanted


def want_python(items, places, wanted):
    # type: (list[dict[str, Any]], Places, Wanted) -> None
    area, destination = places.environment, places.destination
    if not (area and destination and destination.virtual and carries_python(items) and is_carried(sys.prefix)):
        return
    move = Move(destination.root)
    if move.is_possible():
        name = "%d.%d.%d" % sys.version_info[:3]
        entries = [text_entry(area, move.config, "python", name, move.new_config())]
        for link, end in move.new_links():
            entries.append(Entry(area, link, "python", name, "", 0))
            entries[-1].link = end
        for entry in entries:
            entry.is_recorded = False
        wanted.entries += entries
        wanted.facts["earlier_python"] = move.old
        verb = "would run" if wanted.dry_run else "now runs"
        wanted.notes.append("%s %s on %s. --rollback needs %s." % (destination.root, verb, sys.prefix, move.old))
    elif move.old and not move.is_needless():
        wanted.warnings.append(
            "%s still uses the Python that it was created with; to use the bundled Python, install into a new folder"
            % destination.root
        )


def carries_python(items):
    # type: (list[dict[str, Any]]) -> bool
    return any(item["kind"] == "python" for item in items)


def is_carried(prefix):
    # type: (str) -> bool
    return os.path.isfile(os.path.join(prefix, HOME))


def take_restored_files():
    # type: () -> list[str]
    """Return those of the running Python that install.sh has just put back. They are told once."""
    path = os.path.join(sys.prefix, RESTORED)
    if not os.path.isfile(path):
        return []
    with open(path, "rb") as file:
        names = from_bytes(file.read()).splitlines()
    remove(path)
    return names


class Move(object):
    """Of a virtual environment to the running Python."""

    def __init__(self, venv):
        # type: (str) -> None
        self._programs, self.config, self._text = os.path.join(venv, "bin"), os.path.join(venv, "pyvenv.cfg"), ""
        if os.path.isfile(self.config):
            with open(self.config, "rb") as file:
                self._text = from_bytes(file.read())
        home = "".join(re.findall(r"(?m)^home *= *(.*?)\r?$", self._text)[:1])
        if self._text and not home:  # a relocatable environment names its Python only by a link
            home = os.path.dirname(os.path.realpath(os.path.join(self._programs, "python")))
        self.old = home if os.name == "nt" else os.path.dirname(home)

    def is_needless(self):
        # type: () -> bool
        """Return whether the environment already has this Python.

        A dry run may have a passing copy of the very Python that the environment has.
        """
        lasting = os.environ.get("WHEELHOUSE_PASSING_PYTHON")
        return os.path.realpath(self.old) == os.path.realpath(sys.prefix) or os.path.basename(self.old) == lasting

    def is_possible(self):
        # type: () -> bool
        is_same_minor = re.search(r"(?m)^version = %d\.%d\." % sys.version_info[:2], self._text)
        if not (is_same_minor and is_carried(sys.prefix)) or self.is_needless():
            return False
        return is_carried(self.old) or self.has_lost_its_python()

    def has_lost_its_python(self):
        # type: () -> bool
        return not os.path.exists(self.old) and os.path.basename(self.old).startswith(PYTHON_FOLDER)

    def new_config(self):
        # type: () -> str
        version = "version = %d.%d.%d" % sys.version_info[:3]
        return re.sub(r"(?m)^version = [\d.]+", version, self._text.replace(self.old, sys.prefix))

    def new_links(self):
        # type: () -> list[tuple[str, str]]
        names = sorted(os.listdir(self._programs)) if os.name != "nt" else []
        links = filter(os.path.islink, (os.path.join(self._programs, name) for name in names))
        ends = ((link, os.path.normpath(os.path.join(self._programs, os.readlink(link)))) for link in links)
        return [(link, end.replace(self.old, sys.prefix, 1)) for link, end in ends if end.startswith(self.old + os.sep)]

    def revive(self):
        # type: () -> None
        """Give a new Python to an environment that has lost its own.

        This must come before the plan, which runs that Python. It cannot be undone.
        """
        for link, end in self.new_links():
            remove(link + ".new")
            os.symlink(end, link + ".new")
            replace(link + ".new", link)
        write_whole(self.config, utf8(self.new_config()))
