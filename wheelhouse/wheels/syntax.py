"""Which Pythons can parse a file.

`ast.parse(feature_version=...)` would not do: it knows nothing of 2.7, and its answers differ from host to host.
"""

import ast
import re
import warnings

Python = tuple[int, int]

ANY: Python = (2, 7)
PYTHON_3: Python = (3, 0)  # the oldest target after 2.7 is 3.6, so the steps between them do not matter

_SINCE = {
    **dict.fromkeys(["AnnAssign", "JoinedStr", "MatMult", "Nonlocal", "YieldFrom"], PYTHON_3),
    **dict.fromkeys(["AsyncFor", "AsyncFunctionDef", "AsyncWith", "Await"], PYTHON_3),
    "NamedExpr": (3, 8),
    "Match": (3, 10),
    "TryStar": (3, 11),
    **dict.fromkeys(["ParamSpec", "TypeAlias", "TypeVar", "TypeVarTuple"], (3, 12)),
}
_COMMON = {ast.Name, ast.Attribute, ast.Assign, ast.Expr, ast.If, ast.Compare, ast.keyword}
# A file with none of these has nothing that 3.6 lacks. Each starts with plain text, which makes the search quick.
_SIGNS_OF_NEWER = [
    re.compile(pattern)
    for pattern in (
        rb":=",
        rb"/\s*[,):]",
        rb"__future__ import[^\n]*(?:annotations|\()",
        rb"=(?:\}|![rsa]|:)",
        rb" case .*:",
        rb"\tcase .*:",
        rb"except ?\*",
        rb"with \(",
        rb"return [^\n(]*\*\w",
        rb"yield [^\n(]*\*\w",
        rb"def \w+\[",
        rb"class \w+\[",
        rb"type \w+ ?[=\[]",
        rb"\[\*\w",
        rb" in \*\w",
        rb"@[\w.]+\[",
        rb"\{[\w.]+[\[(][\"']",
    )
]
_TYPE_PARAMETERS = re.compile(r"\s*(?:(?:async def|def|class) \w+\[|type \w+ ?[=\[])")
_ONLY_IN_3 = re.compile(rb"(?i)rb['\"]|[\d.][\w.]*_")  # rb"", 1_000
_ENCODING = re.compile(rb"\xef\xbb\xbf|(?:.*\n)?[ \t\f]*#.*coding[:=]")
_LAST_COMMA = re.compile(rb"\s*,\s*\)")
# Each counts only on a line that the host cannot parse either.
_REMOVED = [
    (PYTHON_3, re.compile(rb"print +[\w\"'>]")),
    (PYTHON_3, re.compile(rb"exec +[\w\"']")),
    (PYTHON_3, re.compile(rb"raise [\w.]+ *,")),
    (PYTHON_3, re.compile(rb"except (?:[\w.]+|\(.*\)) *, *[a-z_]+ *:")),
    ((3, 7), re.compile(rb"async(?: *[=,)(.]| import)")),
]


def oldest_python(source: bytes, *, claims_python_2: bool) -> tuple[Python, int]:
    """Return that Python, and the first line that needs it. Python 2 is considered only where it is claimed."""
    if not claims_python_2 and not any(sign.search(source) for sign in _SIGNS_OF_NEWER):
        return ANY, 0
    try:
        tree = _parse(source)
    except SyntaxError as error:  # it is for Python 2, or for a Python that is newer than the host's
        if _TYPE_PARAMETERS.match(error.text or "") or error.msg.startswith("f-string"):
            return (3, 12), error.lineno or 0
        return ANY, 0
    except (ValueError, RecursionError, MemoryError):
        return ANY, 0
    file = _File(source, tree)
    found = [(python, getattr(node, "lineno", 0)) for node in _nodes(tree) if (python := file.needs(node)) > ANY]
    if not (source.isascii() or _ENCODING.match(source)):  # Python 2 reads ASCII, unless the file says otherwise
        found.append((PYTHON_3, next(n for n, line in enumerate(source.split(b"\n"), 1) if not line.isascii())))
    return max(found, key=lambda pair: (pair[0], pair[1] > 0, -pair[1]), default=(ANY, 0))


def removed_syntax(source: bytes) -> tuple[Python, int] | None:
    """Return the Python that removed some syntax of this file, and the line that uses it."""
    candidates = [(python, sign) for python, sign in _REMOVED if sign.search(source)]
    try:
        if candidates:
            _parse(source)
    except SyntaxError as error:
        line = (error.text or "").encode(errors="replace")
        return next(((python, error.lineno or 0) for python, sign in candidates if sign.search(line)), None)
    except (ValueError, RecursionError, MemoryError):
        pass
    return None


def _parse(source: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def _nodes(tree: ast.Module) -> list[ast.AST]:
    """Return what `ast.walk` does, but faster, as it leaves out most plain names."""
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        for value in vars(node).values():
            if isinstance(value, list):
                nodes += [child for child in value if isinstance(child, ast.AST)]
            elif isinstance(value, ast.AST) and not isinstance(value, (ast.Name, ast.expr_context)):
                nodes.append(value)
    return nodes


class _File:
    def __init__(self, source: bytes, tree: ast.Module) -> None:
        self._lines = source.removeprefix(b"\xef\xbb\xbf").splitlines()
        self._print_is_function = any("print_function" in _futures(statement) for statement in tree.body)
        self._indexes: set[ast.AST] = set()  # where Python 2 allows `...`

    def needs(self, node: ast.AST) -> Python:
        """Return the oldest Python that has this node. Parents must be given before their children."""
        if type(node) in _COMMON:
            return ANY
        if "annotations" in _futures(node):
            return 3, 7
        if isinstance(node, ast.Subscript) and self._is_bare_star(node.slice):
            return 3, 11
        if self._needs_3_9(node):
            return 3, 9
        if self._needs_3_8(node):
            return 3, 8
        if self._needs_3(node):
            return PYTHON_3
        return _SINCE.get(type(node).__name__, ANY)

    def _needs_3_9(self, node: ast.AST) -> bool:
        match node:
            case ast.With() | ast.AsyncWith():
                return self._has_items_in_brackets(node)
            case ast.For():
                return self._is_bare_star(node.iter)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return not all(map(_is_plain_decorator, node.decorator_list))
        return False

    def _is_bare_star(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Tuple) and _has_star(node.elts) and not self._text_from(node).startswith(b"(")

    def _ends_in_comma(self, last: ast.arg | ast.keyword | ast.expr | None) -> bool:
        """Python 2 allows no comma after `*args` or `**options`."""
        if last is None:
            return False
        line = (last.end_lineno or 1) - 1
        return bool(_LAST_COMMA.match(b"".join(self._lines[line : line + 2]), last.end_col_offset or 0))

    def _needs_3_8(self, node: ast.AST) -> bool:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                return bool(node.args.posonlyargs)
            case ast.Return(value=ast.Tuple() as values) | ast.Yield(value=ast.Tuple() as values):
                return self._is_bare_star(values)
            case ast.JoinedStr():  # f"{name=}" gives the same tree as f"name={name!r}"
                text = b"".join(self._lines[node.lineno - 1 : node.end_lineno])
                fields = (ast.unparse(part.value) for part in node.values if isinstance(part, ast.FormattedValue))
                return any(re.search(rb"(?<!\{)\{%b ?= ?[}!:]" % re.escape(field.encode()), text) for field in fields)
        return False

    def _has_items_in_brackets(self, node: ast.With | ast.AsyncWith) -> bool:
        if not any(item.optional_vars for item in node.items):
            return False
        last = node.items[-1].optional_vars or node.items[-1].context_expr
        after = b"".join(self._lines[(last.end_lineno or 1) - 1 :][:3])[last.end_col_offset :]
        if not node.items[-1].optional_vars:  # a closing bracket may then be that of the last item alone
            return bool(re.match(rb"\s*,\s*\)", after))
        return bool(re.match(rb"\s*,?\s*\)", after)) and b"(" in self._text_from(node).partition(b" as ")[0]

    def _needs_3(self, node: ast.AST) -> bool:
        match node:
            case ast.FunctionDef():
                starred = node.args.kwarg or node.args.vararg
                return bool(node.args.kwonlyargs or node.returns) or self._ends_in_comma(starred)
            case ast.Lambda():
                return bool(node.args.kwonlyargs)
            case ast.arg():
                return node.annotation is not None
            case ast.Raise():
                return node.cause is not None
            case ast.ClassDef():
                return bool(node.keywords)
            case ast.Tuple() | ast.List() | ast.Set():
                return _has_star(node.elts)
            case ast.Dict():
                return None in node.keys
            case ast.Call():
                is_print = isinstance(node.func, ast.Name) and node.func.id == "print" and not self._print_is_function
                if is_print and (node.keywords or _has_star(node.args)):
                    return True
                is_starred = _has_star(node.args) or any(keyword.arg is None for keyword in node.keywords)
                if is_starred and self._ends_in_comma((node.keywords or node.args)[-1]):
                    return True
                return _has_star(node.args[:-1]) or any(keyword.arg is None for keyword in node.keywords[:-1])
            case ast.Subscript():
                self._indexes.update([node.slice, *getattr(node.slice, "elts", ())])
            case ast.Constant(value=bytes() | int() | float()):
                return bool(_ONLY_IN_3.match(self._text_from(node)))
            case ast.Constant():
                return node.value is Ellipsis and node not in self._indexes
        return False

    def _text_from(self, node: ast.expr | ast.stmt) -> bytes:
        return b"".join(self._lines[node.lineno - 1 : node.lineno])[node.col_offset :][:200]


def _futures(node: ast.AST) -> list[str]:
    if isinstance(node, ast.ImportFrom) and node.module == "__future__":
        return [alias.name for alias in node.names]
    return []


def _has_star(nodes: list[ast.expr]) -> bool:
    return any(isinstance(node, ast.Starred) for node in nodes)


def _is_plain_decorator(node: ast.expr) -> bool:
    """Before 3.9, a decorator is a dotted name, or one call of it."""
    name = node.func if isinstance(node, ast.Call) else node
    while isinstance(name, ast.Attribute):
        name = name.value
    return isinstance(name, ast.Name)
