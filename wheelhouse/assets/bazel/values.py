"""Starlark's values and pure operations, with a value for all that only a run of Bazel could tell."""

import ast
import operator
import re
import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

MAX_LENGTH = 2**18


@dataclass(frozen=True, slots=True)
class Unknown:
    name: str = ""  # what it was called where it came from, as "http_archive"


@dataclass(frozen=True, slots=True)
class Struct:
    fields: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Builtin:
    call: Callable[[list[Any], dict[str, Any]], Any]


@dataclass(slots=True)
class Namespace:
    file: str
    names: dict[str, Any] = field(default_factory=dict)
    outer: "Namespace | None" = None


@dataclass(frozen=True, slots=True)
class Function:
    parameters: ast.arguments
    body: list[ast.stmt]
    scope: Namespace


UNKNOWN = Unknown()
_FAULTS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_METHODS: dict[type, list[str]] = {
    str: """capitalize count endswith find index isalnum isalpha isdigit islower isspace isupper lower lstrip
        partition removeprefix removesuffix rfind rindex rpartition rsplit rstrip split splitlines startswith strip
        title upper""".split(),  # noqa: SIM905
    list: ["append", "clear", "extend", "index", "insert", "pop", "remove"],
    dict: ["clear", "get", "items", "keys", "pop", "popitem", "setdefault", "update", "values"],
}


def is_plain(value: Any) -> bool:
    """Return whether it is known throughout, and small enough to be compared or written out."""
    pending, room = [value], MAX_LENGTH
    while pending and room > 0:
        part = pending.pop()
        if isinstance(part, list | tuple | dict):
            pending += [*part, *part.values()] if isinstance(part, dict) else part
        elif not isinstance(part, str | int | float | None):
            return False
        room -= 1 + len(part) if isinstance(part, str | list | tuple | dict) else 1
    return room > 0


def attempt(operation: Callable[..., Any], /, *operands: Any, **keywords: Any) -> Any:
    """Return the result, or UNKNOWN where there is none or it is too large."""
    try:
        result = operation(*operands, **keywords)
        if isinstance(result, Iterator | range | type({}.keys()) | type({}.values()) | type({}.items())):
            result = UNKNOWN if isinstance(result, range) and len(result) > MAX_LENGTH else list(result)
    except _FAULTS:
        return UNKNOWN
    if isinstance(result, str | list | tuple) and len(result) > MAX_LENGTH:
        return UNKNOWN
    return UNKNOWN if isinstance(result, int) and result.bit_length() > 64 else result


def _applied(operation: Callable[..., Any], given: list[Any], named: dict[Any, Any]) -> Any:
    return attempt(lambda: operation(*given, **named))  # the keywords themselves may be unknown


def on_plain(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *given, **named: operation(*given, **named) if is_plain([given, named]) else UNKNOWN


def truth(value: Any) -> bool | None:
    return None if isinstance(value, Unknown) else bool(value)


def same(one: Any, other: Any) -> bool:
    return one is other or (is_plain([one, other]) and one == other)


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, list) and isinstance(right, Unknown):  # the known mirrors are still worth trying
        return [*left, UNKNOWN]
    return [UNKNOWN, *right] if isinstance(left, Unknown) and isinstance(right, list) else left + right


def _multiply(left: Any, right: Any) -> Any:
    sizes = [operand if isinstance(operand, int) else len(operand) for operand in (left, right)]
    return left * right if sizes[0] * sizes[1] <= MAX_LENGTH else UNKNOWN


def _modulo(left: Any, right: Any) -> Any:
    if isinstance(left, str) and ("%" in re.sub(r"%(\(\w+\))?[%sdrioxX]", "", left) or left.count("%") > 999):
        return UNKNOWN
    return left % right


def _contains(item: Any, container: Any) -> Any:
    return (
        item in container
        if is_plain([item, list(container) if isinstance(container, dict) else container])
        else UNKNOWN
    )


def _format(template: str, /, *given: Any, **named: Any) -> Any:
    """Evaluate Starlark's `format`.

    Not str.format, which would follow attributes and pad to any width.
    """
    parts, position = [], 0
    for literal, key, specification, _ in string.Formatter().parse(template):
        parts.append(literal)
        if key is not None:
            value = named[key] if key and not key.isdecimal() else given[int(key or position)]
            position += not key
            if specification or not is_plain(value) or len(parts) > 999:
                return UNKNOWN
            parts.append(str(value))
    return "".join(parts)


def _join(separator: str, parts: Any) -> Any:
    return separator.join(parts) if is_plain(parts) and len(separator) * len(parts) <= MAX_LENGTH else UNKNOWN


def _replace(text: str, old: str, new: str, count: int = -1) -> Any:
    return text.replace(old, new, count) if text.count(old) * len(new) <= MAX_LENGTH else UNKNOWN


def attribute(value: Any, name: str) -> Any:
    if isinstance(value, Struct):
        return value.fields.get(name, Unknown(name))
    if isinstance(value, str) and (own := _STRING_METHODS.get(name)):
        return Builtin(lambda given, named: _applied(own, [value, *given], named))
    if name not in _METHODS.get(type(value), ()):
        return Unknown(name)

    def call(given: list[Any], named: dict[str, Any]) -> Any:
        if given and isinstance(given[0], Unknown) and name != "append":
            if name in ("extend", "update"):
                value.extend([UNKNOWN]) if name == "extend" else value.update({UNKNOWN: UNKNOWN})
            return UNKNOWN
        if len(value) > MAX_LENGTH or (
            name == "get" and given and UNKNOWN in value and attempt(value.get, given[0]) is None
        ):
            return UNKNOWN
        return _applied(getattr(value, name), given, named)

    return Builtin(call)


def _getattr(value: Any, name: str, *default: Any) -> Any:
    return default[0] if default and isinstance(value, Struct) and name not in value.fields else attribute(value, name)


def _type(value: Any) -> Any:
    return (
        "string"
        if isinstance(value, str)
        else type(value).__name__
        if isinstance(value, list | dict | tuple | int | None)
        else UNKNOWN
    )


def _builtin(operation: Callable[..., Any]) -> Builtin:
    return Builtin(lambda given, named: _applied(operation, given, named))


_STRING_METHODS: dict[str, Callable[..., Any]] = {"format": _format, "join": _join, "replace": _replace, "elems": list}
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: _add,
    ast.Sub: operator.sub,
    ast.Mult: _multiply,
    ast.Mod: on_plain(_modulo),
    ast.FloorDiv: operator.floordiv,
    ast.BitOr: operator.or_,
    ast.USub: operator.neg,
    ast.Not: on_plain(operator.not_),
    ast.Eq: on_plain(operator.eq),
    ast.NotEq: on_plain(operator.ne),
    ast.Lt: on_plain(operator.lt),
    ast.LtE: on_plain(operator.le),
    ast.Gt: on_plain(operator.gt),
    ast.GtE: on_plain(operator.ge),
    ast.In: _contains,
    ast.NotIn: lambda item, container: on_plain(operator.not_)(_contains(item, container)),
}
BUILTINS: dict[str, Any] = {
    **{builtin.__name__: _builtin(builtin) for builtin in (dict, enumerate, len, list, range, reversed, tuple, zip)},
    **{builtin.__name__: _builtin(on_plain(builtin)) for builtin in (all, any, bool, int, max, min, sorted, str)},
    "Label": _builtin(on_plain(str)),
    "getattr": _builtin(_getattr),
    "struct": Builtin(lambda _, named: Struct(named)),
    "type": _builtin(_type),
}
