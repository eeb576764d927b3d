"""The first pass: resolvelib, which settles ordinary jobs as pip would."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from packaging.specifiers import SpecifierSet
from resolvelib import AbstractProvider, BaseReporter
from resolvelib.resolvers import Resolution, ResolverException

from wheelhouse.model.closure import Need
from wheelhouse.model.specifiers import pins_exactly
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.resolve.prefetcher import Prefetcher
from wheelhouse.resolve.releases import Release

# resolvelib rechecks every pin in every round and learns little from a conflict. Past these counts,
# the exact search is the quicker way.
_MAX_CHECKS = 150_000
_MAX_SETBACKS = 40
_MAX_PROJECTS = 250
_ROUNDS_PER_KEY = 4  # a round pins one; on a cycle, resolvelib can go on swapping the same few pins

Key = tuple[str, str]  # a project, and one of its extras or ""


class _Demand(msgspec.Struct, eq=False):
    key: Key
    specifier: SpecifierSet
    pinned: bool
    met_by: Release | None = None  # resolvelib asks about every pin again in every round


class _Candidate(msgspec.Struct, frozen=True):
    key: Key
    release: Release


class _OverBudgetError(Exception):
    pass


def first_pass(
    catalog: Catalog, prefetcher: Prefetcher, on_pin: Callable[[Release], None]
) -> dict[str, Release] | None:
    """Return resolvelib's unchecked answer, or None if it gave none."""
    provider = _Provider(catalog, prefetcher)
    try:
        # Not Resolver: the graph that it builds afterwards recurses, and overflows on cycles.
        state = Resolution(provider, _Reporter(provider, on_pin)).resolve(
            provider.demands(catalog.rules.roots), _MAX_CHECKS
        )
    except (ResolverException, _OverBudgetError, AttributeError):  # the last: it can pop its own root state
        return None
    return {name: pin.release for (name, extra), pin in state.mapping.items() if not extra}


class _Provider(AbstractProvider[_Demand, _Candidate, Key]):
    def __init__(self, catalog: Catalog, prefetcher: Prefetcher) -> None:
        self._catalog, self._prefetcher = catalog, prefetcher
        self._order: dict[Key, int] = {}
        self._dependencies: dict[_Candidate, list[_Demand]] = {}
        self._checks = 0

    def demands(self, needs: Iterable[Need]) -> list[_Demand]:
        found = [
            _Demand((need.name, extra), need.specifier, pins_exactly(need.specifier))
            for need in needs
            for extra in ("", *need.extras)
        ]
        for demand in found:
            self._order.setdefault(demand.key, len(self._order))
        if len(self._order) > _MAX_PROJECTS:
            raise _OverBudgetError
        return found

    @property
    def keys_seen(self) -> int:
        return len(self._order)

    def identify(self, requirement_or_candidate: _Demand | _Candidate) -> Key:
        return requirement_or_candidate.key

    def get_preference(
        self,
        identifier: Key,
        resolutions: Mapping[Key, _Candidate],
        candidates: Mapping[Key, Iterator[_Candidate]],
        information: Mapping[Key, Iterator[Any]],
        backtrack_causes: Sequence[Any],
    ) -> tuple[bool, bool, bool, int]:
        # A source goes last, when all that limits its version is known: trying one may mean building it.
        is_source = not next(candidates[identifier]).release.file.is_wheel
        pinned = any(entry.requirement.pinned for entry in information[identifier])
        troubled = any(cause.requirement.key == identifier for cause in backtrack_causes)
        return is_source, not pinned, not troubled, self._order[identifier]

    def find_matches(
        self,
        identifier: Key,
        requirements: Mapping[Key, Iterator[_Demand]],
        incompatibilities: Mapping[Key, Iterator[_Candidate]],
    ) -> Callable[[], Iterator[_Candidate]]:
        name = identifier[0]
        keys = {identifier, (name, "")}
        specifiers = [demand.specifier for key in keys if key in requirements for demand in requirements[key]]
        refused = {candidate.release for candidate in incompatibilities[identifier]}
        self._spend(len(specifiers))
        return lambda: (
            _Candidate(identifier, release)
            for release in self._catalog.choices(name, specifiers)
            if release not in refused
        )

    def is_satisfied_by(self, requirement: _Demand, candidate: _Candidate) -> bool:
        self._spend(1)
        if requirement.met_by is not candidate.release:
            if not requirement.specifier.contains(candidate.release.version, prereleases=True):
                return False
            requirement.met_by = candidate.release
        return True

    def get_dependencies(self, candidate: _Candidate) -> list[_Demand]:
        if candidate not in self._dependencies:
            release, extra = candidate.release, candidate.key[1]
            self._prefetcher.trying(release)
            if self._catalog.flaw(release):
                needs = [Need(release.name, (), SpecifierSet("<0.dev0"))]  # nothing meets it
            else:
                needs = self._catalog.needs(release, extra)
                self._prefetcher.follow(needs)
                if extra:
                    needs = [Need(release.name, (), SpecifierSet(f"==={release.version}")), *needs]
            self._dependencies[candidate] = self.demands(needs)
        return self._dependencies[candidate]

    def _spend(self, checks: int) -> None:
        self._checks += checks
        if self._checks > _MAX_CHECKS:
            raise _OverBudgetError


class _Reporter(BaseReporter[_Demand, _Candidate, Key]):
    def __init__(self, provider: _Provider, on_pin: Callable[[Release], None]) -> None:
        self._provider, self._on_pin = provider, on_pin
        self._setbacks = 0

    def starting_round(self, index: int) -> None:
        if index > _ROUNDS_PER_KEY * self._provider.keys_seen + _MAX_SETBACKS:
            raise _OverBudgetError

    def pinning(self, candidate: _Candidate) -> None:
        self._on_pin(candidate.release)

    def rejecting_candidate(self, criterion: object, candidate: _Candidate) -> None:
        self._setbacks += 1
        if self._setbacks > _MAX_SETBACKS:
            raise _OverBudgetError
