"""From a catalog to a closure that has been checked, or to the reason that there is none."""

import contextlib
from collections.abc import Iterable, Mapping

from wheelhouse.errors import ResolutionError, WheelhouseError
from wheelhouse.model.closure import Need, Reach, faults_by_patch, walk
from wheelhouse.model.graph import install_layers
from wheelhouse.model.records import Closure, Line, Package
from wheelhouse.model.specifiers import all_of
from wheelhouse.observer import Observer
from wheelhouse.resolve import remarks
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.resolve.prefetcher import Prefetcher
from wheelhouse.resolve.provider import first_pass
from wheelhouse.resolve.releases import Release

_MAX_PROBLEMS = 200


class UnmetError(ResolutionError):
    """`blocking` names the projects without which the rest could be looked at."""

    def __init__(
        self, catalog: Catalog, problems: Iterable[str], hint: str, dead_ends: Iterable[str], blocking: Iterable[str]
    ) -> None:
        super().__init__(f"the requirements cannot be met on {catalog.rules.target.name}", problems, hint, dead_ends)
        self.catalog, self.blocking = catalog, frozenset(blocking)
        self.limited: set[str] = set()  # the projects of which the conflicts ask something
        self.limiting: set[str] = set()  # the projects that ask it, and the origins of the constraints that do


class ChoiceListener:
    """Hears of the releases that the answer will probably have."""

    def guessed(self, release: Release) -> None:
        """Note a guess. This can be called from any thread, even after the solver has chosen another release."""

    def pinned(self, release: Release) -> None:
        """Note a pin. This is called again each time the solver changes its choice."""


class Solver:
    """Starts fetching when it is made, so that the solvers of several targets wait on the network together."""

    def __init__(self, catalog: Catalog, listener: ChoiceListener | None = None) -> None:
        listener = listener or ChoiceListener()
        self.catalog, self._listener = catalog, listener
        self._prefetcher = Prefetcher(catalog, listener.guessed)
        self._prefetcher.follow(catalog.rules.roots)

    def solve(self, observer: Observer) -> Closure:
        chosen = first_pass(self.catalog, self._prefetcher, self._on_pin)
        reach = None if chosen is None else self._walk(chosen)
        if chosen is None or reach is None or not self._is_sound(chosen, reach):
            observer.detail(
                f"{self.catalog.rules.target.name}: the fast resolver found no solution; starting an exhaustive search"
            )
            chosen = self._search()
            reach = self._walk(chosen)
            if reach.faults:
                raise ResolutionError(
                    "the resolver's result failed verification; this is a bug in wheelhouse", map(str, reach.faults)
                )
        chosen = {name: chosen[name] for name in reach.asked}
        for warning in remarks.warnings(self.catalog, chosen, reach):
            observer.warn(warning)
        return self._closure(chosen, reach)

    def _on_pin(self, release: Release) -> None:
        if not release.is_installed:
            self._listener.pinned(release)

    def _walk(self, chosen: Mapping[str, Release]) -> Reach:
        return walk(self.catalog.rules, {name: self.catalog.metadata(release) for name, release in chosen.items()})

    def _is_sound(self, chosen: Mapping[str, Release], reach: Reach) -> bool:
        """Return whether every need is met, by a release that may be taken, with no better one left untried."""
        if reach.faults:
            return False
        for name, needs in reach.asked.items():
            choices = self.catalog.choices(name, [need.specifier for need in needs])
            first = next(
                (release for release in choices if release is chosen[name] or release not in self._prefetcher.tried),
                None,
            )
            if first is not chosen[name] or self.catalog.flaw(chosen[name]):
                return False
        return True

    def _search(self) -> dict[str, Release]:
        from wheelhouse.resolve.explanation import can_have, explain, ways_around
        from wheelhouse.resolve.search import Fact, Search

        outcome = Search(self.catalog, self._prefetcher, self._on_pin).run()
        if isinstance(outcome, dict):
            return outcome
        found, alone = [explain(self.catalog, outcome)], []
        waived: set[str] = set()
        # The user's own lines can be judged with no search, and a freeze may have hundreds that fail.
        with contextlib.suppress(WheelhouseError):
            for need in self.catalog.rules.roots:
                if need.name not in found[0].dead_ends and not can_have(self.catalog, need.name, need.specifier):
                    alone.append(explain(self.catalog, [Fact("root", need.name, need)]))
                    waived.add(need.name)
        # Look past each dead end and clash, so that all of them are named at once.
        while (more := (found[-1].dead_ends or found[-1].clashes) - waived) and len(found) < _MAX_PROBLEMS:
            waived |= more
            try:
                outcome = Search(self.catalog, self._prefetcher, lambda release: None, waived).run()
                if isinstance(outcome, dict):
                    break
                found.append(explain(self.catalog, outcome))
            except WheelhouseError:  # what is already known must still be told
                break
        found[1:1] = alone
        dead_ends = {name for explanation in found for name in explanation.dead_ends}
        hints = [hint for explanation in found for hint in explanation.hints]
        hints += ways_around(self.catalog, dead_ends, self._prefetcher.tried)
        problems = ["\n".join(explanation.lines) for explanation in found]
        error = UnmetError(self.catalog, problems, "\n".join(dict.fromkeys(filter(None, hints))), dead_ends, waived)
        for fact in (fact for explanation in found for fact in explanation.facts):
            error.limited.add(fact.name)
            if fact.asker:
                error.limiting.add(fact.asker.name)
            elif fact.need and fact.kind == "constraint":
                error.limiting.add(fact.need.origin)
        raise error

    def unlisted(self) -> set[str]:
        """Return the projects that lack any version for some need that the solver has met with."""
        catalog = self.catalog
        needs = (*catalog.rules.roots, *catalog.needs_read(self._prefetcher.tried))
        return {
            need.name
            for need in needs
            if catalog.request_listing(need.name).exception() is None
            and not catalog.releases(need.name).matching([catalog.bounded(need.name, [need.specifier])])
        }

    def _closure(self, chosen: Mapping[str, Release], reach: Reach) -> Closure:
        rules = self.catalog.rules
        metadata = {name: self.catalog.metadata(release) for name, release in chosen.items()}
        requires = {name: _by_project(name, needs) for name, needs in reach.needs.items()}
        packages = tuple(
            Package(
                name=name,
                version=str(chosen[name].version),
                file=chosen[name].file,
                layer=layer,
                extras=tuple(sorted(reach.extras[name] & metadata[name].extras)),
                requires={other: text for other, text in requires[name].items() if other not in rules.installed},
                requested=tuple(sorted({str(need) for need in reach.asked[name] if need.origin})),
                requires_python=metadata[name].requires_python,
            )
            for layer, names in enumerate(install_layers(requires))
            for name in names
            if name not in rules.installed
        )
        return Closure(
            target=rules.target,
            packages=packages,
            patches=tuple(patch for patch, faults in faults_by_patch(rules, metadata).items() if not faults),
            excluded=tuple(sorted(rules.request.excluded)),
            overrides=tuple(sorted(str(line.requirement) for lines in rules.overrides.values() for line in lines)),
            conditional=_conditional(rules.request.roots),
            no_deps=rules.request.no_deps,
            replacements=dict(sorted(rules.request.replacements.items())),
            passed_over=tuple(remarks.passed_over(self.catalog, chosen, reach, self._prefetcher.tried)),
        )


def _conditional(roots: Iterable[Line]) -> tuple[str, ...]:
    """Return the requirements that have a marker.

    But for those of a file, whose name alone would lead to an index.
    """
    return tuple(sorted({str(line.requirement) for line in roots if line.requirement.marker and not line.url}))


def _by_project(asker: str, needs: list[Need]) -> dict[str, str]:
    grouped: dict[str, list[Need]] = {}
    for need in needs:
        if need.name != asker:
            grouped.setdefault(need.name, []).append(need)

    def merged(name: str, group: list[Need]) -> Need:
        extras = sorted({extra for need in group for extra in need.extras})
        return Need(name, tuple(extras), all_of(need.specifier for need in group))

    return {name: str(merged(name, group)) for name, group in sorted(grouped.items())}
