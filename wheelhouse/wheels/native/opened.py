"""The libraries that Python code opens by a literal name, through ctypes or cffi."""

import ast
import re
import warnings
from collections.abc import Sequence

from wheelhouse.wheels.native.sonames import is_given, pattern_for

_MAX_BYTES = 2**18  # a syntax tree takes some hundred times the memory of its text
_LOADERS = ("CDLL", "PyDLL", "LoadLibrary", "dlopen")
_CALL = re.compile(rb"(?:CDLL|PyDLL|LoadLibrary|dlopen|find_library)\(")
_LITERAL = re.compile(rb"""['"/]lib(?!c\.)[\w+.-]{1,80}\.so|(?:find_library|dlopen)\(\s*(?:['"](?!c['"])|[A-Z_]{3})""")
_SONAME = re.compile(r"lib[\w+.-]+\.so(\.\d[\w.]*)?", re.ASCII)
_SHORT_NAME = re.compile(r"(?!.*\.(?:dll|dylib|so)\b)[\w+.-]{1,80}", re.ASCII)
_PLATFORM = re.compile(r"platform|os\.name|system|uname", re.IGNORECASE)
_LINUX = re.compile(r"(?i)linux|posix")
_OTHER_SYSTEM = re.compile(r"(?i)win|nt$|mac|bsd|aix|sunos|java|emscripten")


def may_open_libraries(source: bytes) -> bool:
    """Return whether a source may open a library. This quick test avoids parsing most files."""
    if len(source) > _MAX_BYTES or not (b"ctypes" in source or b"dlopen" in source):
        return False
    return bool(_CALL.search(source) and _LITERAL.search(source))


def opened_libraries(source: bytes) -> dict[str, bool]:
    """Return each with whether the module fails on Linux without it. A name for `find_library` is "libNAME.so.*"."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        return _Module(tree).opened
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}


class _Module:
    def __init__(self, tree: ast.Module) -> None:
        self.opened: dict[str, bool] = {}
        self._values: dict[str, str] = {}  # the variables that hold a library's name
        self._functions: dict[str, ast.FunctionDef] = {}
        self._follow(tree.body, is_sure=True)
        while self._functions:
            self._follow(self._functions.popitem()[1].body, is_sure=False)

    def _follow(self, body: Sequence[ast.stmt], *, is_sure: bool) -> None:
        """Follow statements, and note the libraries that they open.

        `is_sure`: these statements run at import, and a failure in them is not caught.
        """
        for statement in body:
            if isinstance(statement, ast.FunctionDef):
                self._functions[statement.name] = statement
            elif isinstance(statement, ast.If):
                self._follow_if(statement, is_sure=is_sure)
            elif isinstance(statement, ast.Try):
                gives_up = all(map(_gives_up, statement.handlers))
                self._follow([*statement.body, *statement.orelse], is_sure=is_sure and gives_up)
                self._follow([line for handler in statement.handlers for line in handler.body], is_sure=False)
            elif isinstance(statement, ast.ClassDef | ast.With | ast.For | ast.While):
                self._follow(statement.body, is_sure=is_sure and isinstance(statement, ast.ClassDef))
            else:
                self._follow_calls(statement, is_sure=is_sure)
            if not isinstance(statement, ast.FunctionDef | ast.ClassDef) and is_sure:
                is_sure = not any(isinstance(node, ast.Return) for node in ast.walk(statement))

    def _follow_if(self, statement: ast.If, *, is_sure: bool) -> None:
        if (on_linux := _on_linux(statement.test)) is not None:
            self._follow(statement.body if on_linux else statement.orelse, is_sure=is_sure)
            return
        absent = re.fullmatch(r"not (\w+)|(\w+) (?:is|==) None", ast.unparse(statement.test))
        if absent and isinstance(statement.body[-1], ast.Raise):
            self._note(self._values.get(absent[1] or absent[2]), is_sure=is_sure and len(statement.body) == 1)
        before = dict(self._values)
        self._follow([*statement.body, *statement.orelse], is_sure=False)
        self._values = dict(self._values.items() & before.items())

    def _follow_calls(self, statement: ast.stmt, *, is_sure: bool) -> None:
        is_sure &= not any(isinstance(node, ast.IfExp | ast.Lambda | ast.comprehension) for node in ast.walk(statement))
        for call in (node for node in ast.walk(statement) if isinstance(node, ast.Call)):
            if _called(call).endswith(_LOADERS) and call.args:
                self._note(self._library(call.args[0], may_be_short=_called(call) == "dlopen"), is_sure=is_sure)
            elif is_sure and isinstance(call.func, ast.Name) and call.func.id in self._functions:
                self._follow(self._functions.pop(call.func.id).body, is_sure=True)
        if isinstance(statement, ast.Assign) and isinstance(variable := statement.targets[0], ast.Name):
            self._values[variable.id] = self._library(statement.value) or ""

    def _library(self, node: ast.expr, *, may_be_short: bool = False) -> str | None:
        if isinstance(node, ast.Name):
            return self._values.get(node.id)
        if isinstance(node, ast.BoolOp):
            return self._library(node.values[0], may_be_short=may_be_short)
        if isinstance(node, ast.Call) and _called(node).endswith("find_library") and node.args:
            return self._library(node.args[0], may_be_short=True)
        if not isinstance(node, ast.Constant) or not isinstance(node.value, str):
            return None
        if _SONAME.fullmatch(node.value):
            return node.value
        return pattern_for(node.value) if may_be_short and _SHORT_NAME.fullmatch(node.value) else None

    def _note(self, soname: str | None, *, is_sure: bool) -> None:
        if soname and not is_given(soname):
            self.opened[soname] = is_sure or self.opened.get(soname, False)


def _called(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


def _gives_up(handler: ast.ExceptHandler) -> bool:
    return (
        len(handler.body) <= 2
        and isinstance(handler.body[-1], ast.Raise)
        and not isinstance(handler.body[0], ast.If | ast.Try)
    )


def _on_linux(test: ast.expr) -> bool | None:
    """Return what a test of the platform gives there. None for any other test."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return None if (inner := _on_linux(test.operand)) is None else not inner
    if not isinstance(test, ast.Compare | ast.Call) or not _PLATFORM.search(ast.unparse(test)):
        return None
    words = [node.value for node in ast.walk(test) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    names_linux = any(map(_LINUX.match, words))
    if not names_linux and not any(map(_OTHER_SYSTEM.search, words)):
        return None
    return names_linux != (isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.NotEq | ast.NotIn))
