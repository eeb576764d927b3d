"""Prepares the carried pip on a second core, while the installer checks the bundle and makes the environment.

pip comes with no bytecode, and compiling it is most of a small install. This only saves time, so it may fail.
"""

import os

from ..system import trees
from ..system.failure import Failure
from ..system.interpreter import script_command, start, stop
from .bytecode import cores

TYPE_CHECKING = False
if TYPE_CHECKING:
    import subprocess

    from ..transaction.workspace import Workspace


class EarlyPip(object):
    def __init__(self):
        # type: () -> None
        self._process = None  # type: subprocess.Popen[bytes] | None
        self._scratch = ""

    def start(self, python, wheel, workspace):
        # type: (str, str, Workspace) -> None
        """The wheel's hash must have been checked."""
        if cores() < 2:
            return
        try:
            self._scratch = workspace.scratch()
            command = script_command(python, "scripts/unpack_pip.py", wheel, os.path.join(self._scratch, "pip"))
            self._process = start(command, "unpack pip", self._scratch)
        except (Failure, EnvironmentError):
            pass

    def move_to(self, folder):
        # type: (str) -> None
        """Stop compiling, and move pip to this new folder if it is whole."""
        if self._process:
            assert self._process.stdout
            is_whole = any(line.strip() == b"\0unpacked" for line in iter(self._process.stdout.readline, b""))
            self.close()
            if is_whole:
                trees.move(os.path.join(self._scratch, "pip"), folder)
            trees.remove(self._scratch)

    def close(self):
        # type: () -> None
        if self._process:
            stop(self._process)
            self._process = None
