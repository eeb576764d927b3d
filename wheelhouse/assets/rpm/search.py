"""Finds a set of packages that breaks no rule, or the rules that make it impossible.

It is a small satisfiability search that learns from each dead end. A package's rules are made only once it is chosen,
and a package that no rule asks for stays out, so the cost follows the answer and not the repository.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from wheelhouse.assets.rpm.package import Rpm

MAX_DEAD_ENDS = 5000


@dataclass(eq=False, frozen=True, slots=True)
class Clause:
    """If all of `given` are installed, so is one of `choices`, of which the first is best."""

    given: tuple[Rpm, ...]
    choices: tuple[Rpm, ...]
    text: str = ""
    causes: tuple["Clause", ...] = ()  # of a rule that was learnt


class NoAnswerError(Exception):
    def __init__(self, rules: Iterable[Clause]) -> None:
        seen, waiting = set(), [*rules]
        self.rules: list[Clause] = []  # none: the search gave up
        for rule in waiting:  # it grows meanwhile
            if rule not in seen:
                seen.add(rule)
                waiting += rule.causes
                if not rule.causes:
                    self.rules.append(rule)


class RpmSearch:
    def __init__(self, rules_of: Callable[[Rpm], Iterable[Clause]]) -> None:
        self._rules_of = rules_of
        self._rules: list[Clause] = []
        self._mentions: defaultdict[Rpm, list[Clause]] = defaultdict(list)
        self._expanded: set[Rpm] = set()
        self._is_in: dict[Rpm, bool] = {}  # in the order in which they were settled
        self._reasons: dict[Rpm, Clause | None] = {}  # None for a free choice
        self._to_check: list[Clause] = []
        self._open: list[Clause] = []

    def solve(self, rules: Iterable[Clause]) -> list[Rpm]:
        self._add(rules)
        for _ in range(MAX_DEAD_ENDS):
            if (broken := self._advance()) is None:
                return [package for package, is_in in self._is_in.items() if is_in]
            self._learn(broken)
        raise NoAnswerError(())

    def _add(self, rules: Iterable[Clause]) -> None:
        for rule in rules:
            self._rules.append(rule)
            self._to_check.append(rule)
            for package in (*rule.given, *rule.choices):
                self._mentions[package].append(rule)

    def _settle(self, package: Rpm, is_in: bool, reason: Clause | None) -> None:
        self._is_in[package], self._reasons[package] = is_in, reason
        self._to_check += self._mentions[package]
        if is_in and package not in self._expanded:
            self._expanded.add(package)
            self._add(self._rules_of(package))

    def _advance(self) -> Clause | None:
        """Continue the search until it has an answer or a rule is broken."""
        state = self._is_in.get
        for rule in self._agenda():
            if any(map(state, rule.choices)) or any(state(package) is False for package in rule.given):
                continue
            unsure = [package for package in rule.given if state(package) is None]
            left = [package for package in rule.choices if state(package) is None]
            if not unsure and not left:
                return rule
            if len(unsure) + len(left) == 1:
                self._settle((unsure or left)[0], not unsure, rule)
            elif not unsure:
                self._open.append(rule)
        return None

    def _agenda(self) -> Iterable[Clause]:
        """Yield the rules to check.

        When there are none, a free choice is made for the oldest rule that is still open.
        """
        state = self._is_in.get
        self._open = []
        while True:
            checking, self._to_check = self._to_check, []
            yield from checking
            while not self._to_check:
                if not self._open:
                    return
                rule = self._open.pop(0)
                if not any(map(state, rule.choices)):
                    self._settle(next(package for package in rule.choices if state(package) is None), True, None)

    def _learn(self, broken: Clause) -> None:
        """Learn from a conflict.

        The free choices that led here cannot all stand. The last of them is taken back.
        """
        causes, guilty, seen = [broken], [], set()
        for rule in causes:  # it grows meanwhile
            for package in (*rule.given, *rule.choices):
                if package not in seen:
                    seen.add(package)
                    if reason := self._reasons[package]:
                        causes.append(reason)
                    else:
                        guilty.append(package)
        if not guilty:
            raise NoAnswerError(causes)
        waiting = set(guilty)
        while len(waiting) == len(guilty):
            waiting.discard(self._is_in.popitem()[0])
        self._to_check = [*self._rules]
        self._add([Clause(tuple(guilty), (), causes=tuple(causes))])
        self._to_check.insert(0, self._to_check.pop())
