"""Propagation and learning over finite domains: the logic of the exact search, with no word of packages.

A variable's domain is a bit mask of the values that it may still take. A nogood maps variables to
masks, and says that they cannot all take a value from their mask at once.
"""

import bisect
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

import msgspec

F = TypeVar("F")  # the outside facts that nogoods stand for
V = TypeVar("V", bound=Hashable)


class Nogood(msgspec.Struct, Generic[V, F], eq=False):
    terms: dict[V, int]
    own_facts: Sequence[F] = ()
    premises: tuple["Nogood[V, F]", ...] = ()

    def facts(self) -> list[F]:
        """Return the outside facts that this nogood follows from."""
        seen, stack, found = {self}, [self], list[F]()
        while stack:
            nogood = stack.pop()
            found += nogood.own_facts
            fresh = [premise for premise in nogood.premises if premise not in seen]
            seen.update(fresh)
            stack += fresh
        return found


class _Narrowing(msgspec.Struct, Generic[V, F], frozen=True):
    variable: V
    domain: int
    level: int
    position: int
    cause: Nogood[V, F] | None  # None: a decision


class Trail(Generic[V, F]):
    """The decisions so far, and all that follows from them."""

    def __init__(self, on_change: Callable[[V], None], on_conflict: Callable[[Nogood[V, F]], None]) -> None:
        self.level = 0
        self.steps = 0
        self.domain: dict[V, int] = {}
        self.refutation: Nogood[V, F] | None = None  # set once no solution is possible
        self._on_change, self._on_conflict = on_change, on_conflict
        self._whole: dict[V, int] = {}
        self._trail: list[_Narrowing[V, F]] = []
        self._history: dict[V, list[_Narrowing[V, F]]] = {}
        self._watching: dict[V, list[Nogood[V, F]]] = {}
        self._asleep: dict[int, list[tuple[V, Nogood[V, F]]]] = {}  # by the level that rules them out
        self._pending: list[Nogood[V, F]] = []
        self._added_at: list[tuple[int, Nogood[V, F]]] = []

    def declare(self, variable: V, values: int) -> None:
        self.domain[variable] = self._whole[variable] = values
        self._history[variable], self._watching[variable] = [], []

    def forbid(self, terms: Iterable[tuple[V, int]], facts: Sequence[F]) -> None:
        """Add what these facts say and draw its consequences, which may undo decisions."""
        nogood = Nogood(self._merge(terms), facts)
        if self.refutation is None and all(nogood.terms.values()):
            self._watch(nogood)
            self._added_at.append((self.level, nogood))
            self._propagate([nogood])

    def decide(self, variable: V, value: int) -> None:
        self.level += 1
        self._narrow(variable, value, None)
        self._propagate(self._live(variable))

    def domain_before(self, variable: V, level: int) -> int:
        earlier = (entry.domain for entry in reversed(self._history[variable]) if entry.level < level)
        return next(earlier, self._whole[variable])

    def backtrack(self, level: int) -> None:
        self._undo_to(level)
        self._propagate([])

    def _undo_to(self, level: int) -> None:
        for undone in range(self.level, level, -1):
            for variable, nogood in self._asleep.pop(undone, ()):
                self._watching[variable].append(nogood)
        self.level = level
        # A fact met at a later level may have consequences at this one already.
        later = []
        while self._added_at and self._added_at[-1][0] > level:
            later.append(self._added_at.pop()[1])
        self._added_at += [(level, nogood) for nogood in later]
        self._pending += later
        while self._trail and self._trail[-1].level > level:
            variable = self._trail.pop().variable
            history = self._history[variable]
            history.pop()
            self.domain[variable] = history[-1].domain if history else self._whole[variable]
            self._on_change(variable)
            self.steps += 1

    def _merge(self, terms: Iterable[tuple[V, int]]) -> dict[V, int]:
        merged: dict[V, int] = {}
        for variable, mask in terms:
            merged[variable] = merged.get(variable, self._whole[variable]) & mask
        return {variable: mask for variable, mask in merged.items() if mask != self._whole[variable]}

    def _watch(self, nogood: Nogood[V, F]) -> None:
        for variable in nogood.terms:
            self._watching[variable].append(nogood)

    def _live(self, variable: V) -> list[Nogood[V, F]]:
        """Return the nogoods that the variable's present domain brings closer to holding."""
        awake, domain = [], self.domain
        self.steps += len(self._watching[variable])
        for nogood in self._watching[variable]:
            for other, mask in nogood.terms.items():
                if not domain[other] & mask:
                    # It cannot hold until that narrowing is undone, and is not looked at again before.
                    self._asleep.setdefault(self._first_within(other, ~mask).level, []).append((variable, nogood))
                    break
            else:
                awake.append(nogood)
        self._watching[variable] = awake
        return [nogood for nogood in awake if not domain[variable] & ~nogood.terms[variable]]

    def _first_within(self, variable: V, mask: int) -> _Narrowing[V, F]:
        """Return the narrowing that left the variable only values of the mask."""
        history = self._history[variable]
        return history[bisect.bisect_left(history, True, key=lambda entry: not entry.domain & ~mask)]

    def _narrow(self, variable: V, domain: int, cause: Nogood[V, F] | None) -> None:
        entry = _Narrowing(variable, domain, self.level, len(self._trail), cause)
        self._trail.append(entry)
        self._history[variable].append(entry)
        self.domain[variable] = domain
        self._on_change(variable)

    def _propagate(self, nogoods: list[Nogood[V, F]]) -> None:
        pending = self._pending
        pending += nogoods
        while pending and self.refutation is None:
            nogood = pending.pop()
            self.steps += 2
            open_terms = []
            for variable, mask in nogood.terms.items():
                domain = self.domain[variable]
                if domain & ~mask:
                    open_terms.append(variable)
                    if not domain & mask or len(open_terms) > 1:
                        break
            else:
                if open_terms:
                    variable = open_terms[0]
                    self._narrow(variable, self.domain[variable] & ~nogood.terms[variable], nogood)
                    pending += self._live(variable)
                elif learned := self._learn(nogood):
                    pending.append(learned)

    def _learn(self, nogood: Nogood[V, F]) -> Nogood[V, F] | None:
        """Trace a conflict back to one that an earlier level can avoid, and return to that level."""
        self._on_conflict(nogood)
        first = nogood
        while nogood.terms:
            self.steps += 10 * len(nogood.terms)
            # For each term, the narrowing that made it hold.
            *others, last = sorted(
                (self._first_within(variable, mask) for variable, mask in nogood.terms.items()),
                key=lambda entry: entry.position,
            )
            level = others[-1].level if others else 0
            if last.cause is None or level < last.level:
                self._undo_to(level)
                if nogood is not first:
                    self._watch(nogood)
                return nogood
            variable, cause = last.variable, last.cause
            rest = [term for clause in (nogood, cause) for term in clause.terms.items() if term[0] != variable]
            either = (variable, nogood.terms[variable] | cause.terms[variable])
            nogood = Nogood(self._merge([*rest, either]), premises=(nogood, cause))
        self.refutation = nogood
        return None
