"""Where a job compiles for each target: in what --build-in names, or in what --like names if that has a compiler."""

import functools
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from wheelhouse.cache.store import Cache
from wheelhouse.errors import UsageError
from wheelhouse.job.options import LockOptions
from wheelhouse.observer import Observer
from wheelhouse.targets.target import Target

if TYPE_CHECKING:
    from wheelhouse.sandbox.stand_in import StandIn
    from wheelhouse.sources.backend import Site


class BuildSandboxes:
    """Nothing is opened until a source needs it."""

    def __init__(
        self,
        options: LockOptions,
        like: "StandIn | None",
        targets: Sequence[Target],
        pythons: Mapping[str, Path],
        cache: Cache,
        observer: Observer,
        cleanup: ExitStack,
    ) -> None:
        """Collect the places in which builds can run.

        `pythons` are the archives of the carried ones, by target.
        """
        self._options, self._like, self._targets, self._pythons = options, like, targets, pythons
        self._cache, self._observer, self._cleanup = cache, observer, cleanup

    def site_for(self, target: Target) -> "Site | None":
        return self._sites.get(target.name)

    def first(self) -> "Site | None":
        return next(iter(self._sites.values()), None)

    @functools.cached_property
    def _sites(self) -> dict[str, "Site"]:
        named = self._options.build_in
        if not (named or self._like):
            return {}
        from wheelhouse.sandbox.stand_in import open_stand_in
        from wheelhouse.sources.in_sandbox import sites_in

        opening = named and open_stand_in(
            named, self._cache, self._observer, offline=self._options.offline, targets=self._targets
        )
        stand_in = self._cleanup.enter_context(opening) if opening else self._like
        assert stand_in
        archives = {target.name: self._pythons.get(target.name) for target in self._targets if target.is_linux}
        offered = {archive: sites_in(stand_in, archive, self._cleanup) for archive in set(archives.values())}
        sites: dict[str, Site] = {}
        for target in self._targets:
            for site in offered.get(archives.get(target.name), ()):
                if _kind(site.target) == _kind(target) and (named or site.has_compiler):
                    sites.setdefault(target.name, site)
        if named and (unserved := [target.name for target in self._targets if target.name not in sites]):
            has = ", ".join(site.target.name for found in offered.values() for site in found) or "no working Python"
            text = f"{named} cannot build for {', '.join(unserved)}: it has {has}"
            if not sites:
                hint = (
                    "Use --build-in with a system that has the server's Python and CPU, or include a Python with "
                    "--with-python."
                )
                raise UsageError(text, hint=hint)
            self._observer.warn(text)
        return sites


def _kind(target: Target) -> tuple[object, ...]:
    """Return what a system must share with the target to build for it.

    Its glibc may be any, as the wheel is checked for that.
    """
    return target.abi, target.system, target.cpu
