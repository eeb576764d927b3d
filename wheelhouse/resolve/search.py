"""The exact search: where resolvelib fails or errs, it finds a closure or proves that there is none.

Each project is a variable whose values are "absent" and its releases. Each extra is a variable that
is absent or present.
"""

import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterator

import msgspec
from packaging.specifiers import SpecifierSet

from wheelhouse.errors import ResolutionError, WheelhouseError
from wheelhouse.model.closure import Need
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.resolve.nogoods import Nogood, Trail
from wheelhouse.resolve.prefetcher import Prefetcher
from wheelhouse.resolve.releases import Release

MAX_STEPS = 30_000_000
_STEPS_PER_RELEASE = 1000  # reading one costs a request
_READS_BEFORE_RANGES = 4
_LONGEST_RANGE = 64

_ABSENT, _PRESENT = 1, ~1
Key = tuple[str, str]  # a project, and one of its extras or ""


class Fact(msgspec.Struct, frozen=True):
    """One reason in a refutation."""

    kind: str  # "root", "constraint", "need", "flaw", or "only_prereleases", which includes yanked files
    name: str  # the project that it limits
    need: Need | None = None
    asker: Release | None = None
    extra: str = ""


class _Decision(msgspec.Struct, frozen=True):
    key: Key
    release: Release
    needs: list[Need]


class Search:
    def __init__(
        self, catalog: Catalog, prefetcher: Prefetcher, on_pin: Callable[[Release], None], waived: Collection[str] = ()
    ) -> None:
        """Set up the search.

        Needs on `waived` projects are ignored, so that a further run can find a further problem.
        """
        self._catalog, self._prefetcher, self._on_pin, self._waived = catalog, prefetcher, on_pin, waived
        self._trail: Trail[Key, Fact] = Trail(self._queue_if_needed, self._blame)
        self._turns = itertools.count()
        self._turn: dict[Key, int] = {}
        self._queue: list[tuple[bool, int, Key]] = []
        self._postponed: dict[Key, None] = {}
        self._decisions: list[_Decision] = []
        self._level_of: dict[Key, int] = {}
        self._asked: dict[str, list[tuple[_Decision, Need]]] = {}
        self._read: set[tuple[Release, str]] = set()
        self._reads: dict[Key, list[Release]] = {}
        self._known: set[tuple[Release, str, str]] = set()  # the needs that the trail has, each with its extra
        self._yielded: set[tuple[str, str]] = set()
        self._conflicts: Counter[str] = Counter()

    def run(self) -> dict[str, Release] | list[Fact]:
        """Return a release for each project that is needed (and perhaps more), or the facts that rule out any."""
        for need in self._catalog.rules.roots:
            self._require([], need, [Fact("root", need.name, need)])
        while self._trail.refutation is None:
            self._forget_undone()
            self._check_budget()
            if self._queue:
                _, turn, key = heapq.heappop(self._queue)
                if turn == self._turn[key] and self._is_open(key):
                    self._try(key)
            elif stuck := [name for name, extra in self._postponed if not extra and self._is_open((name, ""))]:
                self._refuse_prereleases(min(stuck, key=lambda name: not self._asked.get(name)))
            else:
                return {decision.release.name: decision.release for decision in self._decisions}
        return self._trail.refutation.facts()

    def _is_open(self, key: Key) -> bool:
        return key not in self._level_of and not self._trail.domain[key] & _ABSENT

    def _try(self, key: Key) -> None:
        name, extra = key
        release = self._decided(name) if extra else next(self._left(name), None)
        if release is None:  # a later need may yet ask for a pre-release, or pin a yanked one
            self._postponed[key] = None
            return
        value = 2 if extra else self._bit(release)
        if (release, extra) not in self._read:
            self._learn_needs(release, extra)
            self._queue_if_needed(key)
            return
        needs = [need for need in self._catalog.needs(release, extra) if need.name not in self._waived]
        decision = _Decision(key, release, needs)
        self._decisions.append(decision)
        self._level_of[key] = len(self._decisions)
        for need in needs:
            self._asked.setdefault(need.name, []).append((decision, need))
        self._trail.decide(key, value)
        self._resume_postponed()
        if self._trail.level == len(self._decisions):
            self._on_pin(release)

    def _decided(self, name: str) -> Release | None:
        level = self._level_of.get((name, ""))
        return self._decisions[level - 1].release if level else None

    def _bit(self, release: Release) -> int:
        return self._catalog.releases(release.name).bit(release.version) << 1

    def _left(self, name: str) -> Iterator[Release]:
        """Return the releases that may still be taken, best first."""
        specifiers = [need.specifier for _, need in self._asked.get(name, ())]
        return self._catalog.choices(name, specifiers, self._trail.domain[name, ""] >> 1)

    def _learn_needs(self, release: Release, extra: str) -> None:
        self._read.add((release, extra))
        self._trail.steps += _STEPS_PER_RELEASE
        self._prefetcher.trying(release)
        if self._catalog.flaw(release):
            self._trail.forbid(self._terms(release, extra), [Fact("flaw", release.name, asker=release)])
            return
        needs = self._catalog.needs(release, extra)
        self._prefetcher.follow(needs)
        self._reads.setdefault((release.name, extra), []).append(release)
        for need in needs:
            self._yield_to(release, need)
            wanted = str(need)
            if (release, extra, wanted) not in self._known:
                askers = [release, *self._alike(release, extra, need)]
                self._known.update((asker, extra, wanted) for asker in askers)
                (chosen, _), *rest = self._terms(release, extra)
                facts = [Fact("need", need.name, need, asker, extra) for asker in askers]
                self._require([(chosen, sum(map(self._bit, askers))), *rest], need, facts)

    def _alike(self, release: Release, extra: str, need: Need) -> Iterator[Release]:
        """Yield the run of releases after this one that have the same need, once the search keeps coming back.

        One conflict then rules them all out. Each would otherwise undo every decision since the conflict's cause.
        """
        read = self._reads[release.name, extra]
        if len(read) < _READS_BEFORE_RANGES:
            return
        releases, wanted = self._catalog.releases(release.name), str(need)
        onward = self._catalog.choices(release.name, (), releases.older_than(release.version))
        # No further than the search has come, so that at most half of what is read may be in vain.
        come = self._bit(release).bit_length() - self._bit(read[0]).bit_length()
        for other in itertools.islice(onward, max(0, min(come, _LONGEST_RANGE))):
            if not other.file.is_wheel or (other, extra, wanted) in self._known:
                return
            self._prefetcher.batch(other)
            try:
                if wanted not in map(str, self._catalog.needs(other, extra)):
                    return
            except WheelhouseError:  # it is met again if that release's turn comes
                return
            self._trail.steps += _STEPS_PER_RELEASE // 10
            self._prefetcher.tried.add(other)
            yield other

    def _terms(self, release: Release, extra: str) -> list[tuple[Key, int]]:
        chosen = ((release.name, ""), self._bit(release))
        return [chosen, ((release.name, extra), _PRESENT)] if extra else [chosen]

    def _yield_to(self, release: Release, need: Need) -> None:
        """Let an already decided project be decided again, if this release caps its version.

        Otherwise the newest numpy would send numba back to a release too old to know of the cap.
        """
        self._forget_undone()
        key = (need.name, "")
        level = self._level_of.get(key)
        if level is None or need.name == release.name or (need.name, release.name) in self._yielded:
            return
        allowed = self._mask(need.name, need.specifier)
        if not allowed & self._trail.domain[key] and allowed & self._trail.domain_before(key, level):
            self._yielded.add((need.name, release.name))
            self._turn[key] = next(self._turns)
            self._trail.backtrack(level - 1)

    def _require(self, given: list[tuple[Key, int]], need: Need, facts: list[Fact]) -> None:
        if need.name in self._waived or self._trail.refutation:
            return
        for extra in ("", *need.extras):
            key = self._declare(need.name, extra)
            allowed = _PRESENT if extra else self._mask(need.name, need.specifier)
            self._trail.forbid([*given, (key, ~allowed)], facts)

    def _declare(self, name: str, extra: str) -> Key:
        key = (name, extra)
        if key in self._turn:
            return key
        self._turn[key] = next(self._turns)
        self._trail.declare(key, _ABSENT | (1 if extra else self._catalog.releases(name).usable()) << 1)
        for line in () if extra else self._catalog.rules.constraints.get(name, ()):
            need = Need(name, (), line.requirement.specifier, origin=line.origin)
            self._trail.forbid([(key, _PRESENT & ~self._mask(name, need.specifier))], [Fact("constraint", name, need)])
        return key

    def _mask(self, name: str, specifier: SpecifierSet) -> int:
        return self._catalog.releases(name).matching([specifier]) << 1

    def _refuse_prereleases(self, name: str) -> None:
        """Rule out the current dependents, if they leave the project only pre-releases or yanked files."""
        askers = [
            term for decision, _ in self._asked.get(name, ()) for term in self._terms(decision.release, decision.key[1])
        ]
        specifiers = [need.specifier for _, need in self._asked.get(name, ())]
        welcome = sum(map(self._bit, self._catalog.choices(name, specifiers)))
        wanted = self._catalog.bounded(name, specifiers)
        unwanted = self._mask(name, wanted) & ~welcome | self._trail.domain[name, ""]
        self._trail.forbid([*askers, ((name, ""), unwanted)], [Fact("only_prereleases", name, Need(name, (), wanted))])
        self._resume_postponed()

    def _resume_postponed(self) -> None:
        while self._postponed:
            self._queue_if_needed(self._postponed.popitem()[0])

    def _queue_if_needed(self, key: Key) -> None:
        domain = self._trail.domain[key]
        if not domain & _ABSENT:  # those with one value left go first: they cannot be a wrong turn
            heapq.heappush(self._queue, (domain & (domain - 1) != 0, self._turn[key], key))

    def _forget_undone(self) -> None:
        while len(self._decisions) > self._trail.level:
            decision = self._decisions.pop()
            del self._level_of[decision.key]
            for need in decision.needs:
                self._asked[need.name].pop()
            self._resume_postponed()

    def _blame(self, nogood: Nogood[Key, Fact]) -> None:
        self._conflicts.update(name for name, _ in nogood.terms)

    def _check_budget(self) -> None:
        self._trail.steps += 20
        if self._trail.steps > MAX_STEPS:
            names = [name for name, _ in self._conflicts.most_common(8)]
            raise ResolutionError(
                f"could not resolve dependencies for {self._catalog.rules.target.name} within the limit of "
                f"{MAX_STEPS:,} steps",
                [f"most of the time was spent on {', '.join(names)}"] if names else [],
                "Pin those packages, or give them lower bounds, so that fewer releases have to be tried.",
            )
