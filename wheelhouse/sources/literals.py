"""The strings and lists that an expression of setup.py can stand for, told without running it."""

import ast
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator

Value = str | tuple["Value", ...]

_MAX_STEPS = 5000
_MAX_CHARACTERS = 100_000
_CHANGERS = {"append", "extend", "insert"}


class UnknownValueError(Exception):
    """Only running the script would tell."""


def parse_script(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            script = ast.parse(text)
        ast.unparse(script)  # what is nested too deeply for this cannot be looked into
        return script
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # a build will say what is wrong with it
        return ast.Module([], [])


def last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def strings_in(tree: ast.AST) -> list[str]:
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]


class Literals:
    """Scopes are not told apart: a name stands for all that is ever bound to it."""

    def __init__(self, script: ast.Module) -> None:
        self._bound: dict[str, list[ast.expr]] = {}
        self._looped: dict[str, list[ast.expr]] = {}
        self._steps = 0
        nodes = list(ast.walk(script))
        functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
        for node in nodes:
            if isinstance(node, ast.For | ast.comprehension):
                self._looped.setdefault(last_name(node.target), []).append(node.iter)
            for name, value in _bindings(node, functions):
                if last_name(value) != name:  # as where an argument has its parameter's name
                    self._bound.setdefault(name, []).append(value)

    def values(self, node: ast.expr) -> list[Value]:
        self._steps = 0
        try:
            return self._values(node)
        except (RecursionError, TypeError, ValueError, LookupError):
            raise UnknownValueError from None

    def origins(self, node: ast.expr) -> set[ast.AST]:
        """Return every node that may have a part in its value."""
        found: set[ast.AST] = set()
        waiting: list[ast.AST] = [node]
        while waiting:
            if (part := waiting.pop()) not in found:
                found.add(part)
                waiting += ast.iter_child_nodes(part)
                if name := last_name(part):
                    waiting += [*self._bound.get(name, ()), *self._looped.get(name, ())]
        return found

    def _values(self, node: ast.expr) -> list[Value]:
        match node:
            case ast.Constant(value=str(text)):
                return [text]
            case ast.List(elts=items) | ast.Tuple(elts=items):
                lists = [item.value if isinstance(item, ast.Starred) else None for item in items]
                rows = self._rows(starred or item for starred, item in zip(lists, items, strict=True))
                return [_flattened(row, lists) for row in rows]
            case ast.Name() | ast.Attribute() if (name := last_name(node)) in self._bound or name in self._looped:
                found = [value for bound in self._bound.get(name, ()) for (value,) in self._rows([bound])]
                loops = (value for looped in self._looped.get(name, ()) for (value,) in self._rows([looped]))
                return [*found, *(item for value in loops for item in value)]
            case ast.BinOp(op=ast.Add()):
                return [left + right for left, right in self._rows([node.left, node.right])]  # type: ignore[operator]
            case ast.BinOp(left=ast.Constant(value=str(text)), op=ast.Mod()) if text.count("%") == text.count("%s"):
                return [text % value for value in self._values(node.right)]
            case ast.JoinedStr(values=parts):
                inner = (part.value if isinstance(part, ast.FormattedValue) else part for part in parts)
                return ["".join(map(str, row)) for row in self._rows(inner)]
            case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="format"), keywords=[]):
                if not re.search(r"\{\d*[^\d}]", text):
                    return [text.format(*row) for row in self._rows(node.args)]
            case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="join"), args=[items]):
                return [text.join(map(str, value)) for value in self._values(items)]
            case ast.Call(func=ast.Attribute(value=whole, attr="split")):
                split = node.args[0] if last_name(whole) == "shlex" else whole
                return [tuple(str(value).split()) for value in self._values(split)]
        raise UnknownValueError

    def _rows(self, nodes: Iterable[ast.expr]) -> Iterator[tuple[Value, ...]]:
        """Yield each way to choose one value for every node."""
        for row in itertools.product(*map(self._values, nodes)):
            self._steps += 1
            if self._steps > _MAX_STEPS or len(str(row)) > _MAX_CHARACTERS:
                raise UnknownValueError
            yield row


def _flattened(row: tuple[Value, ...], starred: list[ast.expr | None]) -> Value:
    return tuple(item for value, star in zip(row, starred, strict=True) for item in (value if star else [value]))


def _bindings(node: ast.AST, functions: dict[str, ast.FunctionDef]) -> Iterator[tuple[str, ast.expr]]:
    """List the assignments to each name.

    A change in place, or what a function returns, is given as an expression whose value is never known.
    """
    match node:
        case ast.Assign(targets=targets, value=value):
            yield from ((last_name(target), value) for target in targets)
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            yield last_name(target), value
        case ast.FunctionDef(name=name):
            returned = (part.value for part in ast.walk(node) if isinstance(part, ast.Return) and part.value)
            yield name, ast.Set(list(returned))
        case ast.AugAssign(target=target, value=value):
            yield last_name(target), ast.Set([value])
        case ast.Call(func=ast.Attribute(value=changed, attr=method)) if method in _CHANGERS:
            yield last_name(changed), ast.Set(node.args)
        case ast.Call() if function := functions.get(last_name(node.func)):
            names = [argument.arg for argument in function.args.args if argument.arg not in ("self", "cls")]
            yield from zip(names, node.args, strict=False)
            yield from ((keyword.arg, keyword.value) for keyword in node.keywords if keyword.arg)
