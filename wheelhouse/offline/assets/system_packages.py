"""Hands the bundle's system packages to the package manager that the server has."""

import os

from ..bundle.manifest import ASSETS
from ..system.failure import Failure
from .apt import install_debs
from .dnf import install_rpms, program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ..bundle.opening import Bundle


class SystemPackages(object):
    """apt and dnf own these, so they are no part of the transaction."""

    def __init__(self, bundle, say, dry_run):
        # type: (Bundle, Callable[[str], None], bool) -> None
        self._bundle, self._say, self._dry_run = bundle, say, dry_run
        self._assets = bundle.manifest.get(ASSETS, {"systems": []})
        self.facts = None  # type: dict[str, Any] | None
        if not self._assets["systems"]:
            raise Failure("this bundle contains no system packages", hint="Bundle again with --apt or --rpm PACKAGE.")

    def install(self):
        # type: () -> dict[str, Any]
        """Install the system packages once, however often this is called."""
        if self.facts is None:
            rpm = [system for system in self._assets["systems"] if system.get("manager") == "rpm"]
            apt = [system for system in self._assets["systems"] if system not in rpm]
            uses_rpm = rpm and (not apt or (program() and not os.path.exists("/etc/debian_version")))
            install, systems = (install_rpms, rpm) if uses_rpm else (install_debs, apt)
            self.facts = install(self._bundle, dict(self._assets, systems=systems), self._say, self._dry_run)
        return self.facts
