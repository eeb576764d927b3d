"""Puts a job's assets, and its advisory database, into the bundle that is being made."""

import contextlib
import dataclasses
import functools
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelhouse.assets.asset_set import AssetSet
from wheelhouse.assets.auto_packages import AutoPackages
from wheelhouse.assets.carrier import AssetCarrier, assets_of
from wheelhouse.assets.kind import AssetJob
from wheelhouse.assets.kinds import KINDS, asks_for_assets, promised_by, provided_by
from wheelhouse.bundling.output.destination import archive_files
from wheelhouse.bundling.output.staging import Staging, work_folder
from wheelhouse.bundling.proof import check_unchanged
from wheelhouse.contents.assets import Asset, Assets, PackedPython
from wheelhouse.contents.history import fetch_kept, latest
from wheelhouse.contents.layout import ADVISORIES
from wheelhouse.contents.paths import open_contents
from wheelhouse.errors import WheelhouseError
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import BundleOptions
from wheelhouse.model.records import DistFile
from wheelhouse.observer import Observer
from wheelhouse.planning.job import Job
from wheelhouse.planning.preinstalled import with_supplied
from wheelhouse.targets.installed import InstalledPackage
from wheelhouse.targets.target import Target

if TYPE_CHECKING:
    from wheelhouse.assets.capture.downloads import Downloads


class AssetStaging:
    """Raises if an option is invalid, so that this shows before any download."""

    def __init__(self, job: Job[BundleOptions], observer: Observer) -> None:
        self._job, self._observer = job, observer
        self.advisories: Path | None = None
        self._staged = Assets()
        if job.options.with_advisories or job.options.advisories:
            from wheelhouse.bundling.advisories import advisories_to_carry

            self.advisories = advisories_to_carry(job.options, observer)
        self._kept = assets_of(latest(job.history)) if job.options.add else Assets()
        avoided = [job.output, *archive_files(job.output), work_folder(job.output)]
        facts = job.options, job.targets, observer, job.scratch, job.history, self._kept, job.inheritance, avoided
        self._asset_job = AssetJob(*facts, has_packages=job.has_packages)
        self.auto = AutoPackages(self._asset_job)
        self._carrier = AssetCarrier(self.auto.job)
        self._early = AssetSet()

    def preview(self) -> tuple[str, ...]:
        if asks_for_assets(self._job.options):
            self._observer.warn("the estimated size includes only Python packages")
        return tuple(line for kind in KINDS for line in kind.preview(self.auto.job))

    def fetch_for_estimate(self) -> tuple[Job[BundleOptions], Assets]:
        """Fetch conda packages even in a dry run, because only their files tell which wheels they replace."""
        kept = (provided_by(self._kept, target.name) for target in self._job.targets)
        if promised_by(self._job.options).environments or any(one.is_starter for one in kept):
            return self.fetch_early(), self._early.cargo
        return self._job, Assets()

    def fetch_early(self) -> Job[BundleOptions]:
        """Return the job with the bundled Pythons, and with their versions in its targets."""
        self._early = self._carrier.fetch_early(self._earlier)
        if self._early.moved:
            self._move_targets()
        job, early = self._job, self._early.cargo
        known = sum((kind.kept(kind.select(self._kept), kind.select(early)) for kind in KINDS), early)
        provided = {target.name: provided_by(known, target.name) for target in job.targets}
        supplied = {name: one.python_packages for name, one in provided.items()}
        job = msgspec.structs.replace(job, preinstalled=with_supplied(job.preinstalled, supplied))
        pythons = {name: one.python for name, one in provided.items() if one.python}
        if not pythons:
            return job
        packed = {name: self._packed(python) for name, python in pythons.items() if not provided[name].is_starter}
        if job.stand_in or job.options.build_in:  # a source must be built with the Python that will run it
            fetch_kept(job.history, {python.path: python.asset.sha256 for python in packed.values()})
        packed |= {name: PackedPython(pythons[name], path) for name, path in self._early.builders.items()}
        targets = tuple(
            target.at_patch(Version(pythons[target.name].version).micro) if target.name in pythons else target
            for target in job.targets
        )
        taken: set[str] = {canonicalize_name(name) for one in provided.values() for name in one.upgradable}
        if any(one.is_starter for one in provided.values()):  # conda's solver has applied their ranges too
            held = [package for packages in supplied.values() for package in packages]
            taken |= {text for text in job.options.upgrade_packages if _is_met(Requirement(text), taken, held)}
        upgrades = tuple(text for text in job.options.upgrade_packages if text not in taken)
        options = dataclasses.replace(job.options, upgrade_packages=upgrades)
        present = {name: python for name, python in packed.items() if python.path.exists()}
        return msgspec.structs.replace(job, options=options, targets=targets, pythons=present)

    def _move_targets(self) -> None:
        """Give the job, and the kinds that are still to come, the targets with the Python that was chosen."""
        moved = (self._early.moved.get(target.name, target) for target in self._job.targets)
        targets = tuple({target.name: target for target in moved}.values())
        moved_from = {target.name: name for name, target in self._early.moved.items()}
        preinstalled = {
            target.name: self._job.preinstalled[moved_from.get(target.name, target.name)] for target in targets
        }
        self._job = msgspec.structs.replace(self._job, targets=targets, preinstalled=preinstalled)
        self.auto = AutoPackages(msgspec.structs.replace(self._asset_job, targets=targets))
        self._carrier = AssetCarrier(self.auto.job)

    def stage(self, repository: Repository, staging: Staging) -> Assets:
        """Stage the assets.

        With the system packages that `auto` has found so far. Of what --add keeps, only the hashes are staged.
        """
        carrier = AssetCarrier(self.auto.job) if self.auto else self._carrier
        found, records = carrier.fetch(repository, self._earlier, self._early)
        staging.keep_private(records.private_members)
        for member, fetched in found.files.items():
            staged = staging.copy(member, fetched.path, fetched.sha256)
            if not fetched.path.is_relative_to(repository.cache.root):
                check_unchanged(DistFile(str(fetched.path), fetched.path.absolute().as_uri()), fetched, staged)
        for member, text in found.texts.items():
            staging.write(member, text)
        staging.sums |= found.kept
        self._staged = records
        return records

    def stage_captured(
        self, assets: Assets, by_target: "Mapping[Target, Downloads]", repository: Repository, staging: Staging
    ) -> Assets:
        """Add what the runs of --capture downloaded to the staged assets."""
        from wheelhouse.assets.capture.carrying import join_captured
        from wheelhouse.assets.fetching import Fetcher

        upgrade = self._job.options.upgrade
        fetcher = Fetcher(repository, self._observer, self._earlier, upgrade=upgrade, offline=False)
        found, records = join_captured(assets, by_target, fetcher, upgrade=upgrade)
        for member, fetched in found.files.items():
            staging.copy(member, fetched.path, fetched.sha256)
        for member in {item.path for item in assets.items} - {item.path for item in records.items}:
            staging.discard(member)
        return records

    def stage_advisories(self, staging: Staging) -> None:
        if self.advisories:
            from wheelhouse.bundling.advisories import carry_advisories, warn_of_lacking_ecosystems

            warn_of_lacking_ecosystems(self.advisories, self._staged, self._job.options, self._observer)
            carry_advisories(self.advisories, staging)
        elif self._job.options.add:
            for base in latest(self._job.history):
                if sha256 := base.members.get(ADVISORIES):
                    staging.sums[ADVISORIES] = sha256

    @functools.cached_property
    def _earlier(self) -> Assets:
        """What the bases of a delta carried, and the bundle that this one replaces."""
        if not asks_for_assets(self._job.options):
            return Assets()
        outputs = [self._job.output, *archive_files(self._job.output)[:1]]
        before = [*(contents.assets for contents in self._job.history), *map(_carried_by, outputs)]
        return Assets(tuple(item for assets in before for item in assets.items))

    def _packed(self, python: Asset) -> PackedPython:
        fetched = self._early.files.get(python.path)
        if fetched and fetched.sha256 == python.sha256:
            return PackedPython(python, fetched.path)
        return PackedPython(python, self._job.scratch / python.path)


def _is_met(upgrade: Requirement, names: Collection[str], held: Sequence[InstalledPackage]) -> bool:
    """Tell whether a -P with a range is about one of these conda packages, and leaves nothing for the resolver."""
    versions = [package.version for package in held if package.name == upgrade.name]
    return upgrade.name in names and all(upgrade.specifier.contains(one, prereleases=True) for one in versions)


def _carried_by(path: Path) -> Assets:
    """Return the assets in an earlier bundle. A lock file or a missing path has none."""
    with contextlib.suppress(WheelhouseError, OSError), open_contents(path) as contents:
        return contents.assets
    return Assets()
