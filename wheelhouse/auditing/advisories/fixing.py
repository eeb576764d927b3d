"""`--fix`: moves each vulnerable package to the lowest release that is fixed and that its target can take."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.version import Version

from wheelhouse.auditing.advisories.database import Database
from wheelhouse.auditing.advisories.vulnerabilities import Exposure
from wheelhouse.errors import BuildError, ResolutionError, WheelhouseError
from wheelhouse.host.text import some_of
from wheelhouse.inputs.locks.moving import how_to_move
from wheelhouse.model.closure import Rules
from wheelhouse.model.records import Closure, Fix, Line, Package
from wheelhouse.observer import Observer
from wheelhouse.planning.adding import with_pins_released
from wheelhouse.planning.resolution import Resolution
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.resolve.rejection import hint_for, rejection

_ORIGIN = "--fix"


def warn_of_database(database: Database, observer: Observer) -> None:
    if database.is_stale:
        observer.warn(f"--fix uses advisories that may be out of date ({database})")
    if database.unreadable:
        observer.warn(f"--fix cannot read these records of {database.path}: {some_of(database.unreadable, 3)}")


def fix_all(resolution: Resolution, database: Database, observer: Observer) -> None:
    """From now on the resolution gives the fixed closures, each with its `fixes`."""
    warn_of_database(database, observer)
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


class _Move(NamedTuple):
    package: Package
    allowed: list[Version]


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
        self._obstacles: dict[tuple[str, str], str] = {}  # for each release, what ruled out its best fix
        self._choices: dict[tuple[str, str], Iterator[list[Version]]] = {}
        self._stated: dict[str, list[Line]] = {}
        for line in lines:
            self._stated.setdefault(line.name, []).append(line)

    def run(self) -> tuple[Fix, ...]:
        before = {package.name: package.version for package in self._closure.packages}
        # One move may bring in a further package, or take another to a release with a flaw of its own.
        while due := [package for package in reversed(self._closure.packages) if self._is_due(package)]:
            self._move(self._next_moves(due))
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

    def _next_moves(self, due: Sequence[Package]) -> list[_Move]:
        """Return the next versions to try for each package. One that has none left is settled as it is."""
        moves, askers = [], dict[str, list[Package]]()
        for package in self._closure.packages:
            for name in package.requires:
                askers.setdefault(name, []).append(package)
        for package in due:
            key = package.name, package.version
            choices = self._choices.setdefault(key, self._widening_choices(package, askers.get(package.name, [])))
            if allowed := next(choices, None):
                moves.append(_Move(package, allowed))
            else:
                self._reasons[key] = self._obstacles.get(key) or self._unfixed(package)
        return moves

    def _move(self, moves: Sequence[_Move]) -> None:
        """Make all the moves in one resolution, which costs as much as making one. If that fails, try each half."""
        versions = {package.name: package.version for package in self._closure.packages}
        moves = [move for move in moves if versions.get(move.package.name) == move.package.version]
        if not moves:
            return
        try:
            self._closure = self._resolution.amend(self._closure, [*self._limits(moves)])
        except (ResolutionError, BuildError) as error:
            if len(moves) == 1:
                self._note(moves[0].package, _explained(error))
            else:
                self._move(moves[: len(moves) // 2])
                self._move(moves[len(moves) // 2 :])
            return
        moved = {move.package.name: move.package for move in moves}
        for now in (package for package in self._closure.packages if package.name in moved):
            obstacle = self._obstacles.get((now.name, moved[now.name].version))
            self._reasons[now.name, now.version] = obstacle or self._unfixed(now)

    def _note(self, package: Package, obstacle: str) -> None:
        self._obstacles.setdefault((package.name, package.version), obstacle)

    def _widening_choices(self, package: Package, askers: Sequence[Package]) -> Iterator[list[Version]]:
        """Yield the usable versions with the fewest flaws, and then with those that have more as well."""
        name, allowed = package.name, list[Version]()
        if name in self._locks and (fix := self._exposure(name).best_fix(package.version)):
            lock = self._locks[name]
            self._note(package, f"{fix} is fixed, but {lock} pins it. {how_to_move(lock, name)}")
            return
        for group in self._improvements(package):
            free = [version for version in group if not self._held_by(name, version, askers)]
            if usable := [version for version in free if self._is_usable(package, version)]:
                allowed = [*allowed, *usable]
                yield allowed
            elif free:
                self._note(package, self._rejection(package, free))
            else:
                self._note(package, f"{group[0]} is fixed, but {self._held_by(name, group[0], askers)}")

    def _held_by(self, name: str, version: Version, askers: Sequence[Package] = ()) -> str:
        """Say what plainly rules the version out. A resolution for each such package would cost far more."""
        if name in self._catalog.rules.overrides:
            return ""
        for line in self._stated.get(name, ()):
            if not line.requirement.specifier.contains(version, prereleases=True):
                return f"{line.origin} asks for {line.requirement}"
        for asker in (asker for asker in askers if asker.requested):
            needed = Requirement(asker.requires[name])
            if not needed.specifier.contains(version, prereleases=True) and not self._can_move(asker):
                return f"{asker.name} {asker.version} needs {needed}, and no later {asker.name} is allowed"
        return ""

    def _can_move(self, package: Package) -> bool:
        later = (one for one in self._catalog.listing(package.name).versions if one > Version(package.version))
        return any(not self._held_by(package.name, version) for version in later)

    def _improvements(self, package: Package) -> list[list[Version]]:
        early = self._catalog.policy.pre or Version(package.version).is_prerelease
        versions = self._catalog.listing(package.name).versions
        return self._exposure(package.name).improvements(
            package.version, (version for version in versions if early or not version.is_prerelease)
        )

    def _is_usable(self, package: Package, version: Version) -> bool:
        """Return whether the version can be used. No sdist replaces a wheel, as the server may have no compiler."""
        release = self._catalog.release(package.name, version)
        return bool(release and release.file.yanked is None and (release.file.is_wheel or not package.file.is_wheel))

    def _rejection(self, package: Package, versions: Sequence[Version]) -> str:
        name = package.name
        causes = {one: cause for one in versions if (cause := rejection(self._catalog, name, one))}
        version = next((one for one, cause in causes.items() if cause.kind == "cut-off"), versions[0])
        release = self._catalog.release(name, version)
        if version in causes and (release is None or causes[version].kind == "cut-off"):
            text = f"{name} {version} is fixed, but {causes[version].text}"
            if causes[version].kind == "cut-off":
                text += f". To lift the cooldown for this package only, add --exclude-newer-package {name}=false"
            return text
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

    def _limits(self, moves: Sequence[_Move]) -> Iterator[Line]:
        """Nothing may move down: an old release without an upper bound is no fix."""
        for package, allowed in moves:
            lowest, spared = min(allowed), {*allowed, *(Version(one.public) for one in allowed)}  # !=2 bars 2+cpu too
            versions = self._catalog.listing(package.name).versions
            unwanted = (one for one in versions if one > lowest and one not in spared)
            clauses = [
                f">={lowest.public}",
                *(f"!={one}" for one in unwanted if not one.is_prerelease or self._catalog.policy.pre),
            ]
            yield Line(Requirement(package.name + ",".join(clauses)), _ORIGIN)
        moved = {move.package.name for move in moves}
        for other in self._closure.packages:
            if other.name not in moved:
                floor = Requirement(f"{other.name}>={Version(other.version).public}")
                yield Line(floor, f"{_ORIGIN}, which never downgrades,")


def _explained(error: WheelhouseError) -> str:
    """The cooldown may also hold back a package that the fix needs."""
    lines = list(error.problems or [error.summary])
    if hint_for("cut-off") in error.hint:
        lines.append(hint_for("cut-off"))
    return "\n".join(lines)
