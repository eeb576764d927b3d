"""The folder that --venv names: whether it is an environment, may become one, or is somebody else's."""

import contextlib
import os

from ..bundle.assets import PYTHON_FOLDER
from ..system import trees
from ..system.failure import Failure
from .creation import python_in
from .destination import STATE, Destination

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator


class VenvFolder(object):
    def __init__(self, path):
        # type: (str) -> None
        self.path, self.python, self.state = path, python_in(path), os.path.join(path, STATE)
        self._unfinished = os.path.join(self.state, "unfinished")  # there until its first install is done

    def is_new(self):
        # type: () -> bool
        return os.path.exists(self._unfinished) or not os.path.lexists(self.python)

    def refuse_if_foreign(self, is_bare):
        # type: (Callable[[str], bool]) -> None
        """Refuse a folder that is not a virtual environment.

        `is_bare` tells a state folder that holds nothing. Other programs, and people, use its name too.
        """
        if os.path.islink(self.python) and not os.path.exists(self.python) and not self.is_new():
            raise Failure(
                "the Python that %s was created with no longer exists" % self.path, hint="Choose a new folder."
            )
        if not os.path.lexists(self.path) or os.path.lexists(self.python):
            return
        names = self._contents() if os.path.isdir(self.path) else [self.path]
        is_empty = not names and (is_bare(self.state) or not os.path.lexists(self.state))
        lost_python = "pyvenv.cfg" in names and os.path.exists(os.path.join(self.state, "lock"))
        # The Python is looked for again, as another install may have finished meanwhile.
        if not (is_empty or lost_python or os.path.exists(self._unfinished) or os.path.lexists(self.python)):
            raise Failure("%s exists and is not a virtual environment" % self.path, hint="Choose a new folder.")

    def open(self):
        # type: () -> Destination
        destination = Destination(self.python)
        if not destination.virtual or os.path.realpath(destination.root) != os.path.realpath(self.path):
            raise Failure(
                self.path + " is not a virtual environment; nothing was changed",
                hint="To install into it anyway, use --python " + self.python,
            )
        return destination

    @contextlib.contextmanager
    def making(self):
        # type: () -> Iterator[bool]
        """Prepare the folder, and yield whether it was empty. If so, a failure leaves it empty again."""
        was_empty = not self._contents()
        try:
            open(self._unfinished, "w").close()
            yield was_empty
            os.remove(self._unfinished)
        except BaseException:
            if was_empty:
                for folder, names in ((self.path, self._contents()), (self.state, os.listdir(self.state))):
                    for name in set(names) - {"lock"}:
                        trees.remove(os.path.join(folder, name))
            raise

    def _contents(self):
        # type: () -> list[str]
        names = set(os.listdir(self.path)) - {STATE, "lost+found"}
        # install.sh puts its Python in the environment if it cannot write beside that.
        return [name for name in names if not name.startswith(PYTHON_FOLDER)]
