"""Fetches the assets of a job, and joins them to those that --add keeps."""

import copy
import dataclasses
from collections.abc import Iterable, Sequence

from wheelhouse.assets.asset_set import AssetSet
from wheelhouse.assets.kind import AssetJob, Fetch, Kind
from wheelhouse.assets.kinds import KINDS
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.contents.forms import Contents
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.index.repository import Repository
from wheelhouse.model.tokens import without_tokens


def assets_of(bases: Iterable[Contents]) -> Assets:
    """Return what these bundles carry together. Where two have a file of one name, the later decides."""
    found = Assets()
    for base in bases:
        found = sum((kind.kept(kind.select(found), kind.select(base.assets)) for kind in KINDS), Assets()) + base.assets
    return found


class AssetCarrier:
    """Raises if an option is invalid, so that this shows before any download."""

    def __init__(self, job: AssetJob) -> None:
        self._job = job
        self._fetches: list[tuple[Kind, Fetch]] = []
        errors = []
        for kind in KINDS:
            try:
                if fetch := kind.prepare(job):
                    self._fetches.append((kind, fetch))
            except UsageError as error:
                errors.append(error)
        if len(errors) > 1:
            problems = [problem for error in errors for problem in error.problems or [error.summary]]
            hint = "\n".join(error.hint for error in errors if error.hint)
            raise UsageError("the files, models or system packages to include are not valid", problems, hint)
        if errors:
            raise errors[0]

    def fetch_early(self, earlier: Assets) -> AssetSet:
        """Fetch what the resolution depends on. `earlier` has the pins of files that have no hash."""
        assets = AssetSet()
        if fetches := [fetch for kind, fetch in self._fetches if kind.is_early]:
            with Repository(self._job.options, self._job.observer, wants_wheels=True) as repository:
                self._run(fetches, repository, earlier, assets)
        return assets

    def fetch(self, repository: Repository, earlier: Assets, early: AssetSet) -> tuple[AssetSet, Assets]:
        """Fetch the rest. Returns the members, and the records of all that is new or kept."""
        assets = copy.deepcopy(early)
        self._run([fetch for kind, fetch in self._fetches if not kind.is_early], repository, earlier, assets)
        new = assets.cargo
        new = dataclasses.replace(new, items=tuple(map(_without_secrets, new.items)))
        records = Assets(libraries=new.libraries)
        for kind in KINDS:
            merged = kind.merge(kind.select(self._job.kept), kind.select(new), self._job.targets)
            records += dataclasses.replace(merged, items=self._placed(kind, merged.items, assets))
        lists = set(records.lists) - assets.texts.keys()
        for base in self._job.history if lists else ():
            assets.kept |= {member: sha256 for member, sha256 in base.members.items() if sha256 and member in lists}
        return assets, records

    def _run(self, fetches: Sequence[Fetch], repository: Repository, earlier: Assets, assets: AssetSet) -> None:
        if not fetches:
            return
        from wheelhouse.assets.fetching import Fetcher

        options = self._job.options
        fetcher = Fetcher(repository, self._job.observer, earlier, upgrade=options.upgrade, offline=options.offline)
        for fetch in fetches:
            fetch(fetcher, assets)

    @staticmethod
    def _placed(kind: Kind, items: Sequence[Asset], assets: AssetSet) -> tuple[Asset, ...]:
        placed = tuple(map(assets.keep, items))
        moved = [item.path for item, now in zip(items, placed, strict=True) if item.path != now.path]
        if moved and not kind.hashed_folder:
            hint = "Rename the new files, or remove --add."
            raise BundleError("the base bundle has different files with these names", moved, hint)
        return placed


def _without_secrets(item: Asset) -> Asset:
    return dataclasses.replace(item, sources=tuple(map(without_tokens, item.sources))) if item.sources else item
