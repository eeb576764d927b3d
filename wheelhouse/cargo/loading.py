"""The way in on the host: options and targets to the members of a bundle."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from wheelhouse.cargo.apt.closure import load_packages, plan_errands
from wheelhouse.cargo.bazel.distdir import load_workspaces
from wheelhouse.cargo.bazel.workspace import read_workspace
from wheelhouse.cargo.fetching import Fetcher
from wheelhouse.cargo.files import load_files
from wheelhouse.cargo.hold import Hold
from wheelhouse.cargo.options import read_order
from wheelhouse.cargo.records import Cargo
from wheelhouse.index.repository import Repository
from wheelhouse.observer import Observer
from wheelhouse.targets.target import Target


class Loading:
    """Making one checks the options and reads the workspaces, so that a slip shows before any download."""

    def __init__(self, options: Mapping[str, Any], targets: Sequence[Target], observer: Observer) -> None:
        self._order, self._observer = read_order(options, targets, observer), observer
        self._upgrade, self._offline = bool(options.get("upgrade")), bool(options.get("offline"))
        self._workspaces = [*map(read_workspace, self._order.workspaces)]
        self._errands = plan_errands(self._order, observer) if self._order.packages else []

    def fetch(self, repository: Repository, *, earlier: Cargo, avoided: Collection[Path] = ()) -> Hold:
        """`earlier` is what the bundle that this one replaces carried. A folder is taken without the `avoided`."""
        hold, observer = Hold(), self._observer
        fetcher = Fetcher(repository, observer, earlier, upgrade=self._upgrade, offline=self._offline)
        for errand in self._errands:
            observer.stage(f"Fetching system packages for {errand.target.name}")
            load_packages(errand, self._order.packages, fetcher, hold)
        if self._workspaces:
            observer.stage("Fetching Bazel's archives")
            load_workspaces(self._workspaces, fetcher, hold)
            if not hold.gaps and not hold.cargo.of("archive", "repository"):
                observer.warn("the Bazel workspace declares no download")
        if self._order.files:
            observer.stage("Fetching files")
            load_files(self._order, fetcher, hold, {each.resolve() for each in (*avoided, repository.cache.root)})
        if hold.gaps:
            observer.warn("\n  ".join(["Bazel may need more than this bundle holds:", *hold.cargo.gaps]))
        return hold
