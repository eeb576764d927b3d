"""A conda prefix as a destination. Its folders are known without running its Python, which it may lack."""

import os

from ..environment.destination import STATE, PlainFolder
from ..environment.venv_folder import VenvFolder
from ..system.failure import Failure
from ..system.filenames import rebased
from ..transaction.journal import JOURNAL
from .packages import META, conda_packages, pip_packages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..environment.inventory import Distribution


class Prefix(PlainFolder):
    def __init__(self, root, site, relocatable):
        # type: (str, str, bool) -> None
        """`site` is its site-packages, as "lib/python3.12/site-packages"."""
        PlainFolder.__init__(self, root, os.path.join(root, STATE))
        self.virtual, self.relocatable = True, relocatable
        self.major = 2 if "python2" in site else 3
        self.scripts = os.path.join(root, "bin")
        self.python = os.path.join(self.scripts, "python")
        self.sites = [os.path.join(root, *site.split("/"))]
        self.path = list(self.sites)

    def packages_in(self, tree):
        # type: (str) -> list[Distribution]
        packages = conda_packages(tree)
        return pip_packages([rebased(site, self.anchor, tree) for site in self.sites], packages) + list(packages)


class PrefixFolder(VenvFolder):
    """The folder of --venv, for a bundle that has conda packages."""

    def __init__(self, path, relocatable):
        # type: (str, bool) -> None
        VenvFolder.__init__(self, path)
        self.site, self._relocatable = "", relocatable  # the first is set once the target is known

    def is_new(self):
        # type: () -> bool
        if os.path.exists(self._unfinished):
            return True
        folder = os.path.join(self.path, META)
        has_packages = os.path.isdir(folder) and any(name.endswith(".json") for name in os.listdir(folder))
        return not (has_packages or os.path.exists(os.path.join(self.state, JOURNAL)))

    def refuse_if_foreign(self, is_bare):
        # type: (Callable[[str], bool]) -> None
        if os.path.isdir(os.path.join(self.path, META)) or os.path.exists(self._unfinished):
            return
        if os.path.lexists(self.path):
            is_unused = is_bare(self.state) or not os.path.lexists(self.state)
            if not (os.path.isdir(self.path) and is_unused and not self._contents()):
                raise Failure(
                    "this bundle has conda packages, and %s exists and is not a conda environment" % self.path,
                    hint="Choose a new folder. For a delta, also pass the earlier bundles to --base.",
                )

    def open(self):
        # type: () -> Prefix
        return Prefix(self.path, self.site, self._relocatable)
