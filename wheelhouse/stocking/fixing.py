"""`stock --fix`: brings the lowest fixed version for each vulnerable version that is in the mirror."""

from collections.abc import Iterator, Sequence

import msgspec
from packaging.requirements import Requirement
from packaging.version import Version

from wheelhouse.auditing.advisories.fixing import warn_of_database
from wheelhouse.auditing.advisories.vulnerabilities import Exposure
from wheelhouse.auditing.binding import Binding
from wheelhouse.bundling.revising import lists_file
from wheelhouse.contents.history import fits
from wheelhouse.contents.mirrors import Release
from wheelhouse.errors import BundleError, WheelhouseError
from wheelhouse.job.options import StockOptions
from wheelhouse.model.records import Fix, Line, Package, Request
from wheelhouse.observer import Observer
from wheelhouse.planning.job import Job
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.resolve.rejection import rejection
from wheelhouse.stocking.root_stager import RootStager
from wheelhouse.stocking.roots import FailedRoot
from wheelhouse.stocking.selection import Selection
from wheelhouse.targets.target import Target

_MOST_TRIES = 10  # fixed versions that are resolved for one vulnerable version


class _NoFixError(WheelhouseError):
    """No better version exists for the target. Nothing could be done differently, so the run does not fail."""


class MirrorFixer:
    def __init__(self, job: Job[StockOptions], binding: Binding, selection: Selection, observer: Observer) -> None:
        self._job, self._binding, self._selection, self._observer = job, binding, selection, observer
        if job.options.fix:
            warn_of_database(binding.databases[0], observer)
        self.fixes: list[Fix] = []
        self.refused: list[FailedRoot] = []
        self.removable: list[Release] = []  # the versions that have a replacement, and the malicious ones

    def fix(self, stager: RootStager, releases: Sequence[Release]) -> None:
        for name in dict.fromkeys(name for name, _ in releases):
            stager.repository.listing(name)  # so that they are fetched together
        for name, version in releases:
            self._observer.stage(f"Fixing {name} {version}")
            files = [package for package in self._selection.inside[name] if Version(package.version) == version]
            targets = [target for target in self._job.targets if any(fits(package, target) for package in files)]
            done = [self._try(stager, files, target) for target in targets]
            others = [one.file.filename for one in files if not any(fits(one, target) for target in targets)]
            if others:
                self._observer.warn(
                    f"{name} {version} is vulnerable, and {others[0]} does not match any target, so it is not "
                    "replaced. Add its target with -t"
                )
            is_malicious = any(one.rule == "malicious" for one in self._binding.advisories_on(name, str(version)))
            if is_malicious or (all(done) and not others):
                self.removable.append((name, version))

    def _try(self, stager: RootStager, files: Sequence[Package], target: Target) -> bool:
        old = files[0]
        try:
            new = self._replace(stager, files, target)
        except _NoFixError as error:
            self._observer.warn(f"{old.name} {old.version} is vulnerable, and has no replacement: {error.summary}")
            return False
        except WheelhouseError as error:
            self.refused.append(FailedRoot(f"the fix for {old.name} {old.version}", target.name, str(error)))
            return False
        exposure = Exposure(self._binding.databases[0], old.name)
        remaining = tuple(exposure.flaws(new))
        fixed = tuple(flaw for flaw in exposure.flaws(old.version) if flaw not in remaining)
        if (fix := Fix(old.name, old.version, str(new), fixed, remaining)) not in self.fixes:
            self.fixes.append(fix)
        return True

    def _replace(self, stager: RootStager, files: Sequence[Package], target: Target) -> Version:
        name = files[0].name
        catalog = stager.catalog(self._request(name), target)
        failures: list[WheelhouseError] = []
        for version in self._candidates(catalog, files):
            try:
                stager.stock(self._request(f"{name}=={version}"), target)
                return version
            except WheelhouseError as error:
                failures.append(error)
            if len(failures) == _MOST_TRIES:
                break
        raise failures[0]

    def _candidates(self, catalog: Catalog, files: Sequence[Package]) -> Iterator[Version]:
        """Yield at least one version: those with the fewest flaws first, and of those the lowest first."""
        old, listing = files[0], catalog.listing(files[0].name)
        exposure = Exposure(self._binding.databases[0], old.name)
        early = catalog.policy.pre or Version(old.version).is_prerelease
        listed = (version for version in listing.versions if early or not version.is_prerelease)
        better = [version for group in exposure.improvements(old.version, listed) for version in group]
        if not better:
            named = exposure.best_fix(old.version)
            raise _NoFixError(f"the index does not have {named}" if named else "no fixed version is known")
        usable = [
            release
            for release in (catalog.release(old.name, version) for version in better)
            if release and release.file.yanked is None
        ]
        if not usable:
            why = rejection(catalog, old.name, better[0])
            raise _NoFixError(f"on {catalog.rules.target.name}, {better[0]} {why.text if why else 'cannot be used'}")
        if usable[0].file.index and not any(lists_file(listing, one) for one in self._selection.inside[old.name]):
            raise BundleError(
                f"{usable[0].file.index} has none of the mirror's files of {old.name}, so it may be another project",
                hint=f"Specify the right index with --index-for {old.name}=URL.",
            )
        # A source may need a compiler, so it is tried only after the wheels.
        yield from (release.version for release in sorted(usable, key=lambda release: not release.file.is_wheel))

    def _request(self, text: str) -> Request:
        return msgspec.structs.replace(self._job.request, roots=(Line(Requirement(text), "--fix"),))
