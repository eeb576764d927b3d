"""`--fix`: moves each vulnerable package to the lowest release that is fixed and that its target can take."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement
from packaging.version import Version

from wheelhouse.auditing.advisories.database import Database
from wheelhouse.auditing.advisories.vulnerabilities import Exposure
from wheelhouse.errors import BuildError, ResolutionError
from wheelhouse.host.text import some_of
from wheelhouse.inputs.locks.moving import how_to_move
from wheelhouse.model.closure import Rules
from wheelhouse.model.records import Closure, Fix, Line, Package
from wheelhouse.observer import Observer
from wheelhouse.planning.adding import with_pins_released
from wheelhouse.planning.resolution import Resolution
from wheelhouse.resolve.catalog import Catalog

_ORIGIN = "--fix"


def fix_all(resolution: Resolution, database: Database, observer: Observer) -> None:
    """From now on the resolution gives the fixed closures, each with its `fixes`."""
    if database.is_stale:
        observer.warn(f"--fix uses advisories that may be out of date ({database})")
    if database.unreadable:
        observer.warn(f"--fix cannot read these records of {database.path}: {some_of(database.unreadable, 3)}")
    fixes = {}
    for closure, catalog in zip(resolution.solve(), resolution.catalogs, strict=True):
        observer.stage(f"Fixing vulnerabilities for {closure.target.name}")
        fixes[closure.target] = found = _Fixer(resolution, catalog, database, closure).run()
        if open_ones := [f"{fix.name} {fix.new}" for fix in found if fix.remaining]:
            observer.warn(
                f"{closure.target.name}: --fix could not fix these vulnerable packages: {some_of(open_ones, 20)}"
            )
    resolution.annotations.append(lambda closure: _with_fixes(closure, fixes[closure.target]))


def _with_fixes(closure: Closure, fixes: tuple[Fix, ...]) -> Closure:
    """They also say why these packages are not the newest."""
    names = {fix.name for fix in fixes}
    others = tuple(passed for passed in closure.passed_over if passed.name not in names)
    return dataclasses.replace(closure, fixes=fixes, passed_over=others)


class _Fixer:
    def __init__(self, resolution: Resolution, catalog: Catalog, database: Database, closure: Closure) -> None:
        self._resolution, self._closure = resolution, closure
        rules = Rules(with_pins_released(catalog.rules.request), closure.target)
        self._catalog = Catalog(catalog.repository, rules, catalog.policy)
        lines = [*rules.lines, *(line for lines in rules.constraints.values() for line in lines)]
        # Only its own tool moves a lock that this job reads.
        self._locks = {line.name: line.lock for line in lines if line.lock and line.requirement.specifier}
        self._exposure = functools.cache(functools.partial(Exposure, database))
        self._reasons: dict[tuple[str, str], str] = {}  # for each release that was tried, why it has flaws left

    def run(self) -> tuple[Fix, ...]:
        before = {package.name: package.version for package in self._closure.packages}
        # One move may bring in a further package, or take another to a release with a flaw of its own.
        while package := next(filter(self._is_due, reversed(self._closure.packages)), None):
            self._fix(package)
        found = []
        for package in sorted(self._closure.packages, key=lambda package: package.name):
            old, exposure = before.get(package.name, package.version), self._exposure(package.name)
            remaining, reason = exposure.flaws(package.version), self._reasons.get((package.name, package.version), "")
            fixed = [flaw for flaw in exposure.flaws(old) if flaw not in remaining]
            if remaining or old != package.version:
                found.append(
                    Fix(package.name, old, package.version, tuple(fixed), tuple(remaining), reason if remaining else "")
                )
        return tuple(found)

    def _is_due(self, package: Package) -> bool:
        is_tried = (package.name, package.version) in self._reasons
        return not is_tried and bool(self._exposure(package.name).flaws(package.version))

    def _fix(self, package: Package) -> None:
        """Where no release without a flaw can be had, it takes the one with the fewest."""
        name, allowed, reason = package.name, list[Version](), ""
        if name in self._locks and (fix := self._exposure(name).best_fix(package.version)):
            lock = self._locks[name]
            self._reasons[name, package.version] = f"{fix} is fixed, but {lock} pins it. {how_to_move(lock, name)}"
            return
        for group in self._improvements(package):
            usable = [version for version in group if self._is_usable(package, version)]
            if not usable and reason:
                continue
            allowed += usable
            try:
                if not usable and self._catalog.release(name, group[0]):
                    reason = self._rejection(package, group[0])
                    continue
                # With none that is usable, the resolver still tells why.
                self._closure = self._resolution.amend(self._closure, [*self._limits(package, allowed or group[:1])])
            except (ResolutionError, BuildError) as error:
                reason = reason or "\n".join(error.problems or [error.summary])
            else:
                break
        for now in (one for one in (package, *self._closure.packages) if one.name == name):
            self._reasons[name, now.version] = reason or self._unfixed(now)

    def _improvements(self, package: Package) -> list[list[Version]]:
        early = self._catalog.policy.pre or Version(package.version).is_prerelease
        versions = self._catalog.listing(package.name).versions
        return self._exposure(package.name).improvements(
            package.version, (version for version in versions if early or not version.is_prerelease)
        )

    def _is_usable(self, package: Package, version: Version) -> bool:
        """A wheel does not give way to an sdist, which may need a compiler that the server lacks."""
        release = self._catalog.release(package.name, version)
        return bool(release and release.file.yanked is None and (release.file.is_wheel or not package.file.is_wheel))

    def _rejection(self, package: Package, version: Version) -> str:
        release = self._catalog.release(package.name, version)
        if release and release.file.yanked is not None:
            return f"{release} is fixed, but has been yanked"
        cure = f"to build it, ask for '{package.name}>={version}'"
        return f"{release} is fixed, but has no wheel for {self._closure.target.name}; {cure}"

    def _unfixed(self, package: Package) -> str:
        if fix := self._exposure(package.name).best_fix(package.version):
            if package.name in self._catalog.urls:
                return (
                    f"{fix} is fixed, but this package did not come from an index; pass the new file, or its folder "
                    "with -f"
                )
            return f"{fix} is fixed, but no index has that version"
        return "no fixed release is known"

    def _limits(self, package: Package, allowed: Sequence[Version]) -> Iterator[Line]:
        """Nothing may move down: an old release without an upper bound is no fix."""
        lowest, spared = min(allowed), {*allowed, *(Version(one.public) for one in allowed)}  # !=2.0 bars 2.0+cpu too
        unwanted = (one for one in self._catalog.listing(package.name).versions if one > lowest and one not in spared)
        clauses = [
            f">={lowest.public}",
            *(f"!={one}" for one in unwanted if not one.is_prerelease or self._catalog.policy.pre),
        ]
        yield Line(Requirement(package.name + ",".join(clauses)), _ORIGIN)
        for other in self._closure.packages:
            if other is not package:
                yield Line(
                    Requirement(f"{other.name}>={Version(other.version).public}"),
                    f"{_ORIGIN}, which never downgrades,",
                )
