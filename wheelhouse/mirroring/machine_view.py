"""What pip would install from a mirror on one machine."""

import functools
from collections.abc import Mapping, Sequence

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from wheelhouse.errors import BadWheelError
from wheelhouse.mirroring.newest_choices import NewestChoices, Node
from wheelhouse.model.closure import Need, Rules
from wheelhouse.model.records import Line, Request
from wheelhouse.resolve.among import best_choices, solve_among
from wheelhouse.wheels.metadata import Metadata


class MachineView:
    """Most releases are settled by the newest match for each requirement; the resolver is kept for the rest."""

    def __init__(self, rules: Rules, releases: Mapping[str, Sequence[Metadata]]) -> None:
        """Set up the view for one machine.

        `rules` has no roots. `releases` are those that the machine can take, by project, the newest first.
        """
        self._rules, self.releases, self.system = rules, releases, rules.target.system
        self._viable = {
            project: sorted(versions, key=lambda one: Version(one.version).is_prerelease)
            for project, versions in releases.items()
        }
        self._drop_unviable()
        viable = (one for versions in self._viable.values() for one in versions)
        self._newest = NewestChoices(viable, self._needs, self._best)
        self._solved: dict[tuple[Metadata, tuple[str, ...]], list[Metadata]] = {}
        self._followed: set[Node] = set()

    def installs(self, release: Metadata, *extras: str) -> bool:
        if release not in self._viable[release.name] or not all(self._has_needs_met(release, one) for one in extras):
            return False
        return self._newest.settles(release, extras) or bool(self._solve(release, extras))

    def installed_with(self, release: Metadata, *extras: str) -> list[Metadata]:
        """Return what pip would install for it, if anything. Releases that an earlier call gave may be left out."""
        if not self.installs(release, *extras):
            return []
        if self._newest.settles(release, extras):
            return [*self._newest.follow(((release, extra) for extra in ("", *extras)), self._followed)]
        return self._solve(release, extras)

    def partial_closure(self, release: Metadata) -> list[Metadata]:
        """Return as much of the closure as exists, for a release that cannot be installed."""
        try:
            ((choice, _),) = best_choices(self._asking_for(release), lambda name: self.releases.get(name, ()))
        except BadWheelError:
            return []
        return [*choice.values()]

    def _asking_for(self, release: Metadata, *extras: str) -> Rules:
        line = Line(Requirement(f"{release.name}=={release.version}"), "the mirror")
        line.requirement.extras = set(extras)
        return Rules(Request((line,)), self._rules.target)

    def _solve(self, release: Metadata, extras: tuple[str, ...]) -> list[Metadata]:
        if (release, extras) not in self._solved:
            found = solve_among(self._asking_for(release, *extras), lambda name: self._viable.get(name, ()))
            self._solved[release, extras] = [*(found or {}).values()]
        return self._solved[release, extras]

    def _drop_unviable(self) -> None:
        """Leave out each release with a requirement that nothing meets, and then those that needed it."""
        waiting = [one for versions in self._viable.values() for one in versions]
        dependents: dict[str, list[Metadata]] = {}
        for one in waiting:
            for need in self._needs(one, "") or ():
                dependents.setdefault(need.name, []).append(one)
        while waiting:
            one = waiting.pop()
            if one in self._viable[one.name] and not self._has_needs_met(one):
                self._viable[one.name].remove(one)
                waiting += dependents.get(one.name, ())

    def _needs(self, release: Metadata, extra: str) -> Sequence[Need] | None:
        try:
            return self._rules.needs(release, extra)
        except BadWheelError:
            return None

    def _best(self, need: Need) -> Metadata | None:
        return next((one for one in self._viable.get(need.name, ()) if _meets(one.version, need.specifier)), None)

    def _has_needs_met(self, release: Metadata, extra: str = "") -> bool:
        needs = self._needs(release, extra)
        return needs is not None and all(map(self._best, needs))


@functools.lru_cache(maxsize=2**16)
def _meets(version: str, specifier: SpecifierSet) -> bool:
    return specifier.contains(version, prereleases=True)
