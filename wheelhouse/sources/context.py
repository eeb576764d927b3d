"""What all the builds of a job share."""

import functools
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from wheelhouse.assets.kinds import promised_by
from wheelhouse.cache.store import Cache
from wheelhouse.job.options import LockOptions
from wheelhouse.observer import Observer
from wheelhouse.sources.earlier import EarlierWheels
from wheelhouse.sources.stand_ins import BuildSandboxes

if TYPE_CHECKING:
    from wheelhouse.sources.backend import Site
    from wheelhouse.sources.commands import Hook

_OPTION_OF_MANAGER = {"apt-get": "--apt", "apt": "--apt", "yum": "--rpm", "dnf": "--rpm", "zypper": "--rpm"}


class BuildContext(msgspec.Struct, frozen=True, dict=True):
    cache: Cache
    observer: Observer
    options: LockOptions
    constraints: tuple[str, ...]  # --build-constraint, as text
    pins: Mapping[str, str]  # the versions that the user's own requirements fix, by project
    supply: Callable[[Sequence[str], "Site"], Mapping[str, Path]]  # from requirements to wheels, by file name
    sandboxes: BuildSandboxes
    earlier: EarlierWheels
    cleanup: ExitStack

    @functools.cached_property
    def host(self) -> "Site":
        from wheelhouse.sources.on_host import HostSite

        return HostSite()

    @property
    def system_packages(self) -> frozenset[str]:
        """Those that the bundle is told to carry."""
        return promised_by(self.options).system_packages

    def new_scratch(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="wheelhouse-", ignore_cleanup_errors=True)
        return Path(self.cleanup.enter_context(folder)).resolve()

    def tell_of_system_packages(self, label: str, hook: "Hook") -> None:
        text = f"the setup.py of {label} {hook}; that is " + (
            "run only with your permission" if hook.does_other_work else "left out"
        )
        lacking = [name for name in hook.packages if name.partition("=")[0] not in self.system_packages]
        if lacking and (option := _OPTION_OF_MANAGER.get(hook.manager)):
            options = " ".join(f"{option} {name}" for name in lacking)
            also = "" if "auto" in self.system_packages else f" (and {option} auto, for the libraries that wheels need)"
            self.observer.warn(f"{text}. To include what it would have installed, run `bundle` with {options}{also}")
        elif lacking:
            self.observer.warn(f"{text}. It would have installed {', '.join(lacking)}")
        elif hook.does_other_work:
            self.observer.warn(text)
        else:
            self.observer.detail(text)
