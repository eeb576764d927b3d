"""The Python that is installed into, and its folders."""

import os
import re

from ..system.failure import Failure
from ..system.filenames import from_bytes, from_portable, is_within, rebased
from ..system.interpreter import answer_in, ask, finish, script_command, start
from ..system.mounts import Mounts
from .inventory import Distribution, distributions

STATE = ".wheelhouse"


def search_path(python):
    # type: (str) -> list[str]
    """List where this Python looks for packages when a user starts it here, which is with PYTHONPATH."""
    doing = "run " + python
    command = script_command(python, "scripts/layout.py")
    output = finish(start(command, doing, also_heard=("PYTHONPATH",)), doing)
    return [from_portable(folder) for folder in answer_in(output, python, doing)["path"]]


class Destination(object):
    is_flat = False  # packages, scripts and data all lie in the root, as with --target

    def __init__(self, python, user=False):
        # type: (str, bool) -> None
        found = ask(python, "scripts/layout.py", "run " + python, "user" if user else "own")
        if user and (found["virtual"] or not found["user_site"]):
            raise Failure("%s does not use the user site-packages folder" % python, hint="Leave out --user.")
        self.python = python
        self.major = int(found["major"])
        self.user = user
        self.virtual = bool(found["virtual"])
        self.root = from_portable(found["root"])
        self.scripts = from_portable(found["scripts"])
        self.path = [from_portable(folder) for folder in found["path"]]
        self._notice = from_portable(found["managed"])
        pure, native = (from_portable(folder) for folder in found["sites"])
        # Red Hat's environments have lib64 as a link to lib.
        self.aliases = {native: pure} if native != pure and os.path.realpath(native) == os.path.realpath(pure) else {}
        self.sites = [pure] if native == pure or self.aliases else [pure, native]
        self.state = os.path.join(self.root if self.virtual else pure, STATE)
        # Every file that an install touches is under this folder.
        contained = self.virtual or (os.name == "nt" and not user)
        self.anchor = self.root if contained else os.path.splitdrive(self.root)[0] + os.sep

    def holds(self, path):
        # type: (str) -> bool
        return any(is_within(path, folder) for folder in [self.root] + self.sites)

    def packages_in(self, tree):
        # type: (str) -> list[Distribution]
        """Return the packages in the anchor, or in a tree that mirrors it."""
        return distributions(rebased(site, self.anchor, tree) for site in self.sites)

    def canonical(self, path):
        # type: (str) -> str
        """Return the path as spelled under `sites`."""
        for alias, site in self.aliases.items():
            if is_within(path, alias):
                return rebased(path, alias, site)
        return path

    def refuse_if_managed(self):
        # type: () -> None
        """Refuse a Python that is externally managed (PEP 668)."""
        if not self._notice:
            return
        with open(self._notice, "rb") as file:
            match = re.search(b"(?m)^Error *[=:] *(.*(?:\n(?:[ \t].*)?)*)", file.read())
        words = [from_bytes(line.strip()) for line in match.group(1).strip().splitlines()] if match else []
        raise Failure(
            "%s is externally managed (PEP 668): the system's own tools rely on its packages; nothing was changed"
            % self.python,
            words,
            "Install with --venv DIR, which needs no extra system package. To change this Python anyway, add "
            "--break-system-packages.",
        )


class TargetFolder(Destination):
    """The folder of --target."""

    is_flat = True

    def __init__(self, root, python):
        # type: (str, str) -> None
        if os.path.lexists(root) and not os.path.isdir(root):
            raise Failure(root + " is not a folder", hint="Use --target with a new or existing folder.")
        if os.path.exists(os.path.join(root, "pyvenv.cfg")):
            raise Failure(root + " is a virtual environment", hint="Use --venv instead of --target.")
        Destination.__init__(self, python)
        self.virtual, self._notice = False, ""
        self.root = self.anchor = root
        self.scripts, self.sites, self.aliases = os.path.join(root, "bin"), [root], {}
        self.path = [root] + self.path
        self.state = target_state(root)


def target_state(root):
    # type: (str) -> str
    """Choose the state folder of a --target, which holds the packages that --rollback brings back.

    It lies beside the folder if it can: people zip all of the folder, and Airflow imports every file in it.
    """
    parent, name = os.path.split(root)
    beside, inside = os.path.join(parent, "." + name + STATE), os.path.join(root, STATE)
    if os.path.isdir(beside) or not os.path.isdir(root):
        return beside
    if os.path.isdir(inside) or not os.access(parent, os.W_OK) or root in Mounts(parent) or os.path.ismount(root):
        return inside
    return beside


class PlainFolder(Destination):
    """The folder of --files-to, where no environment is named. It has a history and a rollback of its own."""

    def __init__(self, root, state):
        # type: (str, str) -> None
        self.python, self.major, self.user, self.virtual = "", 0, False, False
        self.root = self.anchor = self.scripts = root
        self.path, self.sites, self.aliases = [], [], {}
        self.state, self._notice = state, ""


class PlannedVenv(PlainFolder):
    """A virtual environment that is not made yet, with its folders as they will most likely be."""

    def __init__(self, root, python, version):
        # type: (str, str, list[int]) -> None
        PlainFolder.__init__(self, root, os.path.join(root, STATE))
        library = ["Lib"] if os.name == "nt" else ["lib", "python%d.%d" % tuple(version[:2])]
        self.python, self.virtual, self.sites = python, True, [os.path.join(root, *library + ["site-packages"])]
