"""Works out what Starlark would call, with no effect outside this object. Where it cannot tell, it takes both ways."""

import ast
import copy
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from wheelhouse.assets.bazel.values import (
    BUILTINS,
    OPERATORS,
    UNKNOWN,
    Builtin,
    Function,
    Namespace,
    Struct,
    Unknown,
    attempt,
    attribute,
    same,
    truth,
)
from wheelhouse.errors import InputError

MAX_STEPS = 5_000_000
_FEWEST_STEPS = 2_000  # that `call_briefly` allows
_RESULTS = "<results>"  # no Starlark name, so it can live among a function's own


class _TooLongError(Exception):
    pass


class Evaluator(ABC):
    def __init__(self) -> None:
        self.builtins = dict(BUILTINS)
        self.calls: list[tuple[str, dict[str, Any]]] = []  # those under way: where each is, and its keywords
        self.doubts = 0  # above 0, Bazel may not come this way at all
        self._steps = 0
        self._deadline: int | None = None
        self._running: set[int] = set()

    @abstractmethod
    def load(self, label: str, names: Sequence[str], file: str, line: int) -> list[Any]:
        """Return the values of these names in another file."""

    @abstractmethod
    def call_unknown(self, name: str, given: list[Any], named: dict[str, Any]) -> Any:
        """Evaluate a call of something that the workspace does not define.

        A call of something that no file of the workspace defines. UNKNOWN among the keywords stands for any more.
        """

    def block(self, statements: list[ast.stmt], scope: Namespace) -> str | None:
        """Evaluate a block. Return "return", "break" or "continue" if it surely ends with that."""
        for statement in statements:
            if ending := self._statement(statement, scope):
                return ending
        return None

    def call(self, callee: Any, given: list[Any], named: dict[Any, Any]) -> Any:
        if isinstance(callee, Builtin):
            return callee.call(given, named)
        if not isinstance(callee, Function) or id(callee.body) in self._running:  # Starlark has no recursion
            return self.call_unknown(callee.name if isinstance(callee, Unknown) else "", given, named)
        results: list[Any] = []
        scope = Namespace(callee.scope.file, self._bind(callee, given, dict(named)), callee.scope)
        scope.names[_RESULTS] = Struct({"all": results})
        self._running.add(id(callee.body))
        doubts = self.doubts
        if self.block(callee.body, scope) != "return":
            results.append(None)
        self.doubts = doubts
        self._running.remove(id(callee.body))
        return _agreed(results)

    def call_briefly(self, callee: Any, given: list[Any]) -> bool:
        """Evaluate a call with a limited number of steps.

        False if it was cut short, at half of the steps that are left, so that the rest can still be read.
        """
        before = self._deadline, len(self.calls), self.doubts, set(self._running)
        self._deadline = self._deadline or self._steps + max((MAX_STEPS * 4 // 5 - self._steps) // 2, _FEWEST_STEPS)
        try:
            self.call(callee, given, {})
        except _TooLongError:
            del self.calls[before[1] :]
            return False
        finally:
            self._deadline, _, self.doubts, self._running = before
        return True

    def _bind(self, function: Function, given: list[Any], named: dict[Any, Any]) -> dict[str, Any]:
        spec, names = function.parameters, dict[str, Any]()
        defaults = [*[None] * (len(spec.args) - len(spec.defaults)), *spec.defaults, *spec.kw_defaults]
        for position, (parameter, default) in enumerate(zip([*spec.args, *spec.kwonlyargs], defaults, strict=True)):
            if position < min(len(given), len(spec.args)):
                names[parameter.arg] = given[position]
            elif parameter.arg in named or not default or UNKNOWN in named:
                names[parameter.arg] = named.pop(parameter.arg, UNKNOWN)
            else:
                names[parameter.arg] = self.value(default, function.scope)
        if spec.vararg:
            names[spec.vararg.arg] = tuple(given[len(spec.args) :])
        if spec.kwarg:
            names[spec.kwarg.arg] = named
        return names

    def _statement(self, node: ast.stmt, scope: Namespace) -> str | None:
        self._step(node, scope)
        match node:
            case ast.Expr(ast.Call(ast.Name("load"), [ast.Constant(str(label)), *symbols])):
                pairs = [pair for pair in map(_loaded_name, symbols) if pair]
                values = self.load(label, [name for _, name in pairs], scope.file, node.lineno)
                scope.names.update(zip((alias for alias, _ in pairs), values, strict=True))
            case ast.Expr(value):
                self.value(value, scope)
            case ast.Assign([target], value):
                self._assign(target, self.value(value, scope), scope)
            case ast.AugAssign(target, sign, value):
                old = self.value(target, scope)
                new = self._operate(sign, old, self.value(value, scope))
                if isinstance(old, list):  # in place, as other names for the list must see it
                    old[:] = new if isinstance(new, list) else [UNKNOWN]
                else:
                    self._assign(target, new, scope)
            case ast.FunctionDef(name, parameters, body):
                scope.names[name] = Function(parameters, body, scope)
            case ast.Return(value) if _RESULTS in scope.names:
                scope.names[_RESULTS].fields["all"].append(value and self.value(value, scope))
                return "return"
            case ast.If(test, body, otherwise):
                if (holds := truth(self.value(test, scope))) is None:
                    return self._either(scope, lambda: self.block(body, scope), lambda: self.block(otherwise, scope))
                return self.block(body if holds else otherwise, scope)
            case ast.For():
                return self._loop(node, scope)
            case ast.Break() | ast.Continue():
                return type(node).__name__.lower()
        return None

    def _loop(self, node: ast.For, scope: Namespace) -> str | None:
        items = self.value(node.iter, scope)
        if not isinstance(items, list | tuple | dict):
            self._assign(node.target, UNKNOWN, scope)
            return self._either(scope, lambda: self.block(node.body, scope), lambda: None)
        for item in list(items):
            self._assign(node.target, item, scope)
            if (ending := self.block(node.body, scope)) in ("return", "break"):
                return ending if ending == "return" else None
        return None

    def _either(self, scope: Namespace, *ways: Callable[[], str | None]) -> str | None:
        """Take each way. A name on which they disagree is unknown afterwards."""
        before, outcomes = scope.names, []
        contents = {name: copy.copy(value) for name, value in before.items() if isinstance(value, list | dict)}
        for way in ways:
            scope.names = dict(before)
            with self._doubting():
                outcomes.append((way(), scope.names))
        going_on = [names for ending, names in outcomes if ending != "return"] or [before]
        scope.names = {
            name: _agreed([state[name] for state in going_on if name in state]) for name in set().union(*going_on)
        }
        for name, content in contents.items():
            if _parts(content) != _parts(before[name]):
                scope.names[name] = _doubted(content, before[name])
        endings = {ending for ending, _ in outcomes}
        self.doubts += len(endings) > 1  # for the rest of the function
        return endings.pop() if len(endings) == 1 else None

    @contextmanager
    def _doubting(self) -> Iterator[None]:
        self.doubts += 1
        yield
        self.doubts -= 1

    def _assign(self, target: ast.expr, value: Any, scope: Namespace) -> None:
        match target:
            case ast.Name(name):
                scope.names[name] = value
            case ast.Tuple(parts) | ast.List(parts):
                fits = isinstance(value, list | tuple) and len(value) == len(parts)
                for part, unknown in zip(parts, value if fits else [UNKNOWN] * len(parts), strict=True):
                    self._assign(part, unknown, scope)
            case ast.Subscript(container, key):
                attempt(operator.setitem, self.value(container, scope), self.value(key, scope), value)

    def value(self, node: ast.expr, scope: Namespace) -> Any:
        self._step(node, scope)
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                holder: Namespace | None = scope
                while holder and name not in holder.names:
                    holder = holder.outer
                return holder.names[name] if holder else self.builtins.get(name, Unknown(name))
            case ast.Call():
                return self._call(node, scope)
            case ast.Attribute(owner, name):
                return attribute(self.value(owner, scope), name)
            case ast.List(parts):
                return [self.value(part, scope) for part in parts]
            case ast.Tuple(parts):
                return tuple(self.value(part, scope) for part in parts)
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                return attempt(dict, [(key and self.value(key, scope), self.value(pair, scope)) for key, pair in pairs])
            case ast.Subscript(container, key):
                return attempt(operator.getitem, self.value(container, scope), self.value(key, scope))
            case ast.Slice(low, high, step):
                return slice(*(part and self.value(part, scope) for part in (low, high, step)))
            case ast.BinOp(left, sign, right):
                return self._operate(sign, self.value(left, scope), self.value(right, scope))
            case ast.Compare(left, [comparison], [right]):
                return self._operate(comparison, self.value(left, scope), self.value(right, scope))
            case ast.UnaryOp(prefix, operand):
                value = self.value(operand, scope)
                return (
                    not value
                    if isinstance(prefix, ast.Not) and truth(value) is not None
                    else self._operate(prefix, value)
                )
            case ast.BoolOp(word, parts):
                return self._first(parts, isinstance(word, ast.Or), scope)
            case ast.IfExp(test, body, otherwise):
                if (holds := truth(self.value(test, scope))) is None:
                    with self._doubting():
                        return _agreed([self.value(body, scope), self.value(otherwise, scope)])
                return self.value(body if holds else otherwise, scope)
            case ast.ListComp(element, clauses):
                return [
                    self.value(element, bound) if sure else self._unsure(element, bound)
                    for bound, sure in self._rounds(clauses, scope)
                ]
            case ast.DictComp(key, entry, clauses):
                rounds = self._rounds(clauses, scope)
                return attempt(
                    dict,
                    [(self.value(key, scope) if sure else UNKNOWN, self.value(entry, scope)) for scope, sure in rounds],
                )
            case ast.Lambda(parameters, body):
                return Function(parameters, [ast.Return(body, lineno=node.lineno, col_offset=0)], scope)
        return UNKNOWN

    def _unsure(self, node: ast.expr, scope: Namespace) -> Unknown:
        with self._doubting():
            self.value(node, scope)
        return UNKNOWN

    def _first(self, parts: list[ast.expr], wanted: bool, scope: Namespace) -> Any:
        """Evaluate `and` or `or`.

        `or` wants the first true part, and `and` the first false one.
        """
        unsure = False
        for part in parts:
            value = self.value(part, scope)
            if truth(value) == wanted:
                return value if not unsure or isinstance(value, bool) else UNKNOWN
            unsure |= truth(value) is None
        return UNKNOWN if unsure else value

    def _rounds(self, clauses: list[ast.comprehension], scope: Namespace) -> Iterator[tuple[Namespace, bool]]:
        """Yield the names for each round of a comprehension, and whether that round surely happens."""
        if not clauses:
            yield scope, True
            return
        items = self.value(clauses[0].iter, scope)
        known = isinstance(items, list | tuple | dict)
        for item in list(items) if known else [UNKNOWN]:
            self._step(clauses[0].target, scope)
            inner = Namespace(scope.file, {}, scope)
            self._assign(clauses[0].target, item, inner)
            tests = [truth(self.value(test, inner)) for test in clauses[0].ifs]
            if False not in tests:
                for inner_scope, sure in self._rounds(clauses[1:], inner):
                    yield inner_scope, sure and known and None not in tests

    def _call(self, node: ast.Call, scope: Namespace) -> Any:
        callee, given, named = self.value(node.func, scope), list[Any](), dict[Any, Any]()
        for argument in node.args:
            if isinstance(argument, ast.Starred):
                more = self.value(argument.value, scope)
                given += more if isinstance(more, list | tuple) else [UNKNOWN]
            else:
                given.append(self.value(argument, scope))
        for keyword in node.keywords:
            value = self.value(keyword.value, scope)
            named |= {keyword.arg: value} if keyword.arg else value if isinstance(value, dict) else {UNKNOWN: UNKNOWN}
        self.calls.append((f"{scope.file}:{node.lineno}", named))
        result = self.call(callee, given, named)
        self.calls.pop()
        return result

    def _operate(self, sign: ast.AST, *operands: Any) -> Any:
        return attempt(OPERATORS[type(sign)], *operands) if type(sign) in OPERATORS else UNKNOWN

    def _step(self, node: ast.stmt | ast.expr, scope: Namespace) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise InputError(f"{scope.file}:{node.lineno}: reading the workspace takes over {MAX_STEPS:,} steps")
        if self._deadline and self._steps > self._deadline:
            raise _TooLongError


def _agreed(values: list[Any]) -> Any:
    return values[0] if all(same(values[0], other) for other in values[1:]) else UNKNOWN


def _parts(container: list[Any] | dict[Any, Any]) -> list[int]:
    return [*map(id, container), *map(id, container.values() if isinstance(container, dict) else ())]


def _doubted(old: Any, new: Any) -> Any:
    """Mark a list or dict that only some branches changed as uncertain.

    A dict keeps the entries that no branch changed.
    """
    if isinstance(new, list):
        return UNKNOWN
    return {key: new[key] if key in old and key in new and old[key] is new[key] else UNKNOWN for key in {**old, **new}}


def _loaded_name(node: ast.expr) -> tuple[str, str] | None:
    match node:
        case ast.Constant(str(name)):
            return name, name
        case ast.Compare(ast.Name(alias), _, [ast.Constant(str(name))]):
            return alias, name
    return None
