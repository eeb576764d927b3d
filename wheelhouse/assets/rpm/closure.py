"""Chooses the rpms to carry: one answer that is known to install, and the other providers that dnf may prefer."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from wheelhouse.assets.rpm.dependencies import Dependency, Rich, expand
from wheelhouse.assets.rpm.package import Rpm
from wheelhouse.assets.rpm.pool import Pool
from wheelhouse.assets.rpm.search import Clause, NoAnswerError, RpmSearch
from wheelhouse.assets.rpm.versions import Capability
from wheelhouse.errors import ResolutionError

MAX_CASES = 10_000  # that one rich dependency comes to

_Case = tuple[tuple[Rpm, ...], tuple[Rpm, ...]]  # a rule's `given` and `choices`


@dataclass(frozen=True, slots=True)
class RpmClosure:
    answer: tuple[Rpm, ...]
    alternatives: tuple[Rpm, ...]
    assumed_files: tuple[str, ...]  # in no repository, so an installed package must have them


def rpm_closure(pool: Pool, wanted: Sequence[Clause], *, trusts_server: bool = False) -> RpmClosure:
    """Resolve the rpms to include.

    With `trusts_server`, a file that no repository has is taken to be there. Raises ValueError for bad metadata.
    """
    rules = _Rules(pool, wanted, trusts_server)
    try:
        chosen = RpmSearch(rules.of).solve([*wanted, *rules.nothing_is_removed()])
    except NoAnswerError as error:
        reasons = [*dict.fromkeys(rule.text for rule in error.rules[::-1] if rule.text)]
        reasons += rules.unprovided(wanted) if reasons else ["there are too many conflicts to find a solution"]
        raise ResolutionError("these rpms cannot be installed", [*dict.fromkeys(reasons)][:30]) from None
    answer = [package for package in chosen if not package.is_installed]
    assumed = {needed.name for package in answer for needed in package.requires if needed.name in rules.assumed}
    return RpmClosure(tuple(answer), tuple(_alternatives(pool, rules, chosen)), tuple(sorted(assumed)))


class _Rules:
    def __init__(self, pool: Pool, wanted: Sequence[Clause], trusts_server: bool) -> None:
        self._pool, self._trusts_server = pool, trusts_server
        self._named_exactly = {rule.choices[0] for rule in wanted if len(rule.choices) == 1}
        self.assumed: set[str] = set()

    def nothing_is_removed(self) -> Iterator[Clause]:
        for package in self._pool.installed:
            others = [other for other in self._pool.named(package.name) if other.takes_place_of(package)]
            upgrades = [
                other for other in others if other.evr.order > package.evr.order or other in self._named_exactly
            ]
            yield Clause(
                (), tuple(dict.fromkeys((package, *upgrades))), f"the server has {package}, which cannot be removed"
            )

    def of(self, package: Rpm) -> Iterator[Clause]:
        for needed in self.needs(package):
            cases = self.cases(expand(needed))
            # What the server does without today is not ours to put right; a probe may just not show it.
            if not package.is_installed or all(map(_holds_on_server, cases)):
                for given, choices in cases:
                    lack = "" if choices or given else ", which nothing provides"
                    yield _rule((package, *given), choices, f"{package} needs {needed}{lack}")
        for refused in package.conflicts:
            for given, choices in self.cases(expand(refused), negated=True):
                is_own = given == (package,) and not refused.name.startswith("(")
                if not is_own and not (package.is_installed and not _holds_on_server((given, choices))):
                    text = f"{package} conflicts with {', '.join(map(str, given)) or refused}"
                    yield _rule((package, *given), choices, text)
        for old in package.obsoletes:
            for other in self._pool.named(old.name) if old.name != package.name else ():
                if other.identity.meets(old) and not _both_installed(package, other):
                    yield Clause((package, other), (), f"{package} would remove {other}")
        for other in self._pool.named(package.name):
            if other is not package and other.takes_place_of(package) and not _both_installed(package, other):
                yield Clause((package, other), (), f"only one version of {package.name} can be installed")

    def needs(self, package: Rpm) -> Iterator[Capability]:
        for needed in package.requires:
            if self._trusts_server and needed.name.startswith("/") and not self._pool.providers(needed):
                self.assumed.add(needed.name)
            elif not needed.name.startswith("rpmlib("):
                yield needed

    def cases(self, dependency: Dependency, *, negated: bool = False) -> list[_Case]:
        """Return the dependency, or its opposite, as rules that must all hold."""
        if not isinstance(dependency, Rich) or dependency.joiner in ("with", "without"):
            providers = self._pool.providers(dependency)
            return [((package,), ()) for package in providers] if negated else [((), providers)]
        joiner, parts = dependency
        both, either = (_either, _both) if negated else (_both, _either)
        if joiner in ("and", "or"):
            return (both if joiner == "and" else either)(self.cases(part, negated=negated) for part in parts)
        inner, outer = (either, both) if joiner == "if" else (both, either)
        branches = zip(parts[::2], (not negated, negated), strict=False)
        return outer(
            inner([self.cases(branch, negated=negated), self.cases(parts[1], negated=is_opposite)])
            for branch, is_opposite in branches
        )

    def unprovided(self, wanted: Sequence[Clause]) -> list[str]:
        """List other dependencies that nothing provides.

        A search stops at the first thing that nothing provides. These are the others on the likeliest way.
        """
        found, waiting = [], [choice for rule in wanted for choice in rule.choices[:1]]
        seen = set(waiting)
        for package in waiting:  # it grows meanwhile
            for rule in self.of(package):
                if rule.given == (package,) and not rule.choices:
                    found.append(rule.text)
                if rule.given == (package,) and rule.choices and rule.choices[0] not in seen:
                    seen.add(rule.choices[0])
                    waiting.append(rule.choices[0])
        return found


def _rule(given: tuple[Rpm, ...], choices: tuple[Rpm, ...], text: str) -> Clause:
    return Clause(tuple(dict.fromkeys(given)), tuple(dict.fromkeys(choices)), text)


def _both_installed(one: Rpm, other: Rpm) -> bool:
    return one.is_installed and other.is_installed


def _holds_on_server(case: _Case) -> bool:
    given, choices = case
    return any(package.is_installed for package in choices) or not all(package.is_installed for package in given)


def _both(parts: Iterable[list[_Case]]) -> list[_Case]:
    return [case for part in parts for case in part]


def _either(parts: Iterable[list[_Case]]) -> list[_Case]:
    ways = [*itertools.islice(itertools.product(*parts), MAX_CASES + 1)]
    if len(ways) > MAX_CASES:
        raise ValueError(f"a rich dependency has more than the limit of {MAX_CASES:,} cases")
    return [(sum((given for given, _ in way), ()), sum((choices for _, choices in way), ())) for way in ways]


def _alternatives(pool: Pool, rules: _Rules, chosen: Sequence[Rpm]) -> list[Rpm]:
    """Return the newest fitting version of every other provider, and all that it needs in turn.

    The server may have something that conflicts with the answer, or that a condition asks about.
    """
    staying = {package for package in chosen if package.is_installed}
    carried = [package for package in chosen if not package.is_installed]
    count, seen = len(carried), set(chosen)

    def add(packages: Iterable[Rpm]) -> None:
        for package in packages:
            if package not in seen and not package.is_installed:
                seen.add(package)
                carried.append(package)

    for package in carried:  # it grows meanwhile
        for given, choices in (case for needed in rules.needs(package) for case in rules.cases(expand(needed))):
            if staying.isdisjoint(choices) and (not pool.installed or seen.issuperset(given)):
                native = [*filter(pool.is_native, choices)] or choices
                covered = {choice.name for choice in native if choice in seen}
                add({choice.name: choice for choice in native[::-1] if choice.name not in covered}.values())
        if any(old.is_installed for old in pool.named(package.name)):
            add(_upgraded_in_step(pool, package))
    return carried[count:]


def _upgraded_in_step(pool: Pool, package: Rpm) -> Iterator[Rpm]:
    """Return the packages that must be upgraded together with these.

    What one source made is released together, and may depend on that in ways that a probe does not show.
    """
    for old in pool.installed if package.source_rpm else ():
        if old.source_rpm.rsplit("-", 2)[0] == package.source_rpm.rsplit("-", 2)[0]:
            yield from (
                new for new in pool.named(old.name) if (new.source_rpm, new.arch) == (package.source_rpm, old.arch)
            )
