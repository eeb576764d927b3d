"""Joins a job's Python, models, files, Bazel workspaces and system packages to its bundle."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable
from pathlib import Path

from packaging.version import Version

from wheelhouse.bundling.output.destination import archive_files, archive_suffix
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.bundling.proof import check_unchanged
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.forms import Contents
from wheelhouse.contents.paths import open_contents
from wheelhouse.errors import WheelhouseError
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import BundleOptions
from wheelhouse.model.records import DistFile
from wheelhouse.observer import Observer
from wheelhouse.planning.job import Job
from wheelhouse.targets.target import Target

AssetStager = Callable[[Repository, Staging], Assets]


def carry_pythons(job: Job[BundleOptions], history: Iterable[Contents], observer: Observer) -> Job[BundleOptions]:
    """This comes before the resolution, which needs each Python's patch level, and before any build."""
    if not job.options.with_python or job.options.dry_run:
        return job
    from wheelhouse.assets.fetching import Fetcher
    from wheelhouse.assets.python.packing import load_pythons

    options = job.options
    if archive_suffix(job.output) == ".zip" and not all(map(_can_unzip, job.targets)):
        observer.warn("with no Python, the server needs unzip to open a .zip, and many lack it; a .tar needs nothing")
    with Repository(options, observer, wants_wheels=True) as repository:
        earlier = _carried_before(job, history)
        fetcher = Fetcher(repository, observer, earlier, upgrade=options.upgrade, offline=options.offline)
        pythons = load_pythons(options, job.targets, fetcher)
    targets = tuple(target.at_patch(Version(pythons[target.name].asset.version).micro) for target in job.targets)
    options = dataclasses.replace(options, upgrade_packages=tuple(n for n in options.upgrade_packages if n != "python"))
    return dataclasses.replace(job, options=options, targets=targets, pythons=pythons)


def prepare_assets(job: Job[BundleOptions], history: Iterable[Contents], observer: Observer) -> AssetStager | None:
    """Checks the options now, and returns what stages the assets later."""
    if not (job.options.has_assets or job.options.python_from or job.options.rpm_repos):
        return None
    from wheelhouse.assets.loading import AssetLoader

    loader = AssetLoader(job.options, job.targets, observer)

    def stage_assets(repository: Repository, staging: Staging) -> Assets:
        avoided = [job.output, *archive_files(job.output), staging.folder.parent]
        found = loader.fetch(repository, earlier=_carried_before(job, history), avoided=avoided)
        for python in dict.fromkeys(job.pythons.values()):
            found.add_python(python)
        for member, fetched in found.files.items():
            staged = staging.copy(member, fetched.path, fetched.sha256)
            if not fetched.path.is_relative_to(repository.cache.root):
                check_unchanged(DistFile(str(fetched.path), fetched.path.absolute().as_uri()), fetched, staged)
        for member, text in found.texts.items():
            staging.write(member, text)
        return found.cargo

    return stage_assets


def _can_unzip(target: Target) -> bool:
    installed = target.probe.system_packages if target.probe else ()
    return not target.is_linux or any(package.name in ("unzip", "busybox") for package in installed)


def _carried_before(job: Job[BundleOptions], history: Iterable[Contents]) -> Assets:
    """By the bases of a delta, and by the bundle that this one replaces."""
    outputs = [job.output, *archive_files(job.output)[:1]]
    before = [*(contents.assets for contents in history), *map(_carried_by, outputs)]
    return Assets(tuple(item for assets in before for item in assets.items))


def _carried_by(path: Path) -> Assets:
    """Nothing, for a lock or for what is not there yet."""
    with contextlib.suppress(WheelhouseError, OSError), open_contents(path) as contents:
        return contents.assets
    return Assets()
