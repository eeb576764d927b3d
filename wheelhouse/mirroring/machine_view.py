"""What pip would install from a mirror on one machine."""

import copy
import functools
from collections.abc import Mapping, Sequence

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from wheelhouse.errors import BadWheelError
from wheelhouse.model.closure import Need, Rules, walk
from wheelhouse.model.records import Line, Request
from wheelhouse.resolve.among import best_choices, solve_among
from wheelhouse.wheels.metadata import Metadata


class MachineView:
    """Most releases are settled by a walk of the newest; the resolver is kept for the rest."""

    def __init__(self, rules: Rules, releases: Mapping[str, Sequence[Metadata]]) -> None:
        """`rules` has no roots. `releases` are those that the machine can take, by project, the newest first."""
        self._rules, self.releases, self.system = rules, releases, rules.target.system
        self._viable = {project: [*versions] for project, versions in releases.items()}
        while dead := [one for versions in self._viable.values() for one in versions if not self._has_needs_met(one)]:
            for one in dead:
                self._viable[one.name].remove(one)
        self._newest = {
            project: min(versions, key=lambda one: Version(one.version).is_prerelease)
            for project, versions in self._viable.items()
            if versions
        }

    def closure(self, release: Metadata, *extras: str) -> list[Metadata]:
        """Empty where it cannot be installed."""
        if release not in self._viable[release.name] or not all(self._has_needs_met(release, one) for one in extras):
            return []
        rules, choice = copy.copy(self._rules), {**self._newest, release.name: release}  # the copy shares its cache
        rules.roots = [Need(release.name, extras, SpecifierSet())]
        if not (reach := walk(rules, choice)).faults:
            return [choice[name] for name in reach.asked]
        found = solve_among(self._asking_for(release, *extras), lambda name: self._viable.get(name, ()))
        return [*(found or {}).values()]

    def partial_closure(self, release: Metadata) -> list[Metadata]:
        """As much as there is for one that cannot be installed, as when its bundle left a dependency out."""
        try:
            ((choice, _),) = best_choices(self._asking_for(release), lambda name: self.releases.get(name, ()))
        except BadWheelError:
            return []
        return [*choice.values()]

    def _asking_for(self, release: Metadata, *extras: str) -> Rules:
        line = Line(Requirement(f"{release.name}=={release.version}"), "the mirror")
        line.requirement.extras = set(extras)
        return Rules(Request((line,)), self._rules.target)

    def _has_needs_met(self, release: Metadata, extra: str = "") -> bool:
        try:
            needs = self._rules.needs(release, extra)
        except BadWheelError:
            return False
        return all(any(_meets(one.version, need) for one in self._viable.get(need.name, ())) for need in needs)


@functools.lru_cache(maxsize=2**16)
def _meets(version: str, need: Need) -> bool:
    return need.specifier.contains(version, prereleases=True)
