"""The way in on the host: options and targets to the members of a bundle."""

from collections.abc import Collection, Sequence
from pathlib import Path

from wheelhouse.assets.apt.closure import apt_targets, load_packages
from wheelhouse.assets.asset_set import AssetSet
from wheelhouse.assets.bazel.distdir import load_workspaces
from wheelhouse.assets.bazel.gaps import gaps_warning
from wheelhouse.assets.bazel.workspace import read_workspace
from wheelhouse.assets.fetching import Fetcher
from wheelhouse.assets.files import load_files
from wheelhouse.assets.models import load_models
from wheelhouse.assets.request import read_asset_request
from wheelhouse.contents.assets import Assets
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import BundleOptions
from wheelhouse.observer import Observer
from wheelhouse.targets.target import Target


class AssetLoader:
    """Making one checks the options and reads the workspaces, so that a slip shows before any download."""

    def __init__(self, options: BundleOptions, targets: Sequence[Target], observer: Observer) -> None:
        self._request, self._observer = read_asset_request(options, targets, observer), observer
        self._upgrade, self._offline = options.upgrade, options.offline
        self._workspaces = [*map(read_workspace, self._request.workspaces)]
        self._apt_targets = apt_targets(self._request, observer) if self._request.packages else []
        self._rpms = None
        if options.rpm or options.rpm_repos:
            from wheelhouse.assets.rpm.carrying import RpmLoader

            self._rpms = RpmLoader(options, targets, observer)

    def fetch(self, repository: Repository, *, earlier: Assets, avoided: Collection[Path] = ()) -> AssetSet:
        """`earlier` is what the bundle that this one replaces carried. A folder is taken without the `avoided`."""
        assets, observer = AssetSet(), self._observer
        fetcher = Fetcher(repository, observer, earlier, upgrade=self._upgrade, offline=self._offline)
        for apt_target in self._apt_targets:
            observer.stage(f"Fetching system packages for {apt_target.target.name}")
            load_packages(apt_target, self._request.packages, fetcher, assets)
        if self._rpms:
            self._rpms.load(repository.cache, assets)
        if self._workspaces:
            observer.stage("Fetching Bazel's archives")
            load_workspaces(self._workspaces, fetcher, assets)
            if not assets.gaps and not assets.cargo.of("archive", "repository"):
                observer.warn("the Bazel workspace declares no download")
        if self._request.models:
            observer.stage("Fetching models")
            load_models(self._request.models, fetcher, assets)
        if self._request.files:
            observer.stage("Fetching files")
            load_files(self._request, fetcher, assets, {path.resolve() for path in (*avoided, repository.cache.root)})
        if assets.gaps:
            observer.warn(gaps_warning(assets.cargo.gaps))
        return assets
