"""The import statements of one file that run whenever it is imported, and whose failure stops that import.

Parsing every file would take seconds. So patterns find the statements at the left margin, and only a block that may
hold another is parsed.
"""

import ast
import bisect
import itertools
import re
import warnings
from collections.abc import Iterator, Sequence

Statement = tuple[bytes, ...]  # (A, B, C), of `import A`, or `from B import C`
Statements = list[Statement]
Starts = list[re.Match[bytes]]  # where an import begins, or a block that may hold one

_START = re.compile(
    rb"\n(?:import[ \t]+([\w., \t]{1,500})|from[ \t]+([\w.]{1,500})[ \t]+import[ \t]*(\([^()]{0,9999}|[^\n#;\\]{0,999})"
    rb"|from [\w.]{1,500} *(?=\\)|try:|if sys\.version_info|with (?:warnings\.)?catch_warnings\()(?P<goes_on>[;\\])?"
)
# Up to the next line at the left margin that does not continue it.
_BLOCK = re.compile(rb"\n.*(?:\n(?:[ \t#)].*|\r?(?=\n)|(?:except|else|finally)\b.*)){1,200}")
_LINE = re.compile(rb"\n(?:.*\\\r?\n){0,200}.*")
# The closing quotes are optional, so that a damaged file is not searched again from each quote.
_LONG_STRING, _SHORT_STRING = rb"Q{3}(?:[^Q\\]++|\\[\s\S]|Q(?!QQ))*+Q{0,3}", rb"Q(?:[^Q\\\n]++|\\[\s\S])*+Q?"
_STRINGS = [form.replace(b"Q", quote) for form in (_LONG_STRING, _SHORT_STRING) for quote in (b'"', b"'")]
_STRING_OR_COMMENT = re.compile(b"|".join([rb"#.*", *_STRINGS]))
_CATCHES_IMPORTS = re.compile(rb"\nexcept(?::|.*(?:Import|ModuleNotFound)Error| Exception)")
_GIVES_UP = re.compile(rb"\braise\b|exit\(")
_MOST_STATEMENTS = 1000  # of one file

# The names under which a handler catches each failure.
NOT_FOUND = frozenset({"ImportError", "ModuleNotFoundError", "Exception", "BaseException"})
NOT_PARSED = frozenset({"SyntaxError", "Exception", "BaseException"})


def statements(starts: Starts, failure: frozenset[str] = NOT_FOUND) -> Statements:
    """Return the imports that always run, and that nothing guards against this failure."""
    found: Statements = []
    for match in starts:
        if match.lastgroup == "goes_on":
            line = _LINE.match(match.string, match.start())
            found += _needed(_parse(line[0]), failure) if line else []
        elif match.lastindex:
            found.append(match.groups(b"")[:3])
        elif not match[0].startswith(b"\nif"):
            block = _BLOCK.match(match.string, match.start())
            if block and _may_need_imports(block[0], failure):
                found += _needed(_parse(block[0]), failure)
    return list(dict.fromkeys(found))


def find_starts(source: bytes) -> Starts:
    """Search a file once for all the checks. What a docstring shows as an example is left out."""
    source = b"\n" + source.removeprefix(b"\xef\xbb\xbf")
    matches = list(itertools.islice(_START.finditer(source), _MOST_STATEMENTS))
    position = 0
    for match in matches:
        # Counting is quick, and nearly always shows that every long string before the statement is closed.
        if source.count(b'"""', position, match.start()) % 2 or source.count(b"'''", position, match.start()) % 2:
            edges = [edge for text in _STRING_OR_COMMENT.finditer(source) for edge in text.span()]
            return [each for each in matches if bisect.bisect(edges, each.start()) % 2 == 0]
        position = match.start()
    return matches


def _may_need_imports(block: bytes, failure: frozenset[str]) -> bool:
    if b"import" not in block:
        return False
    return failure != NOT_FOUND or not _CATCHES_IMPORTS.search(block) or bool(_GIVES_UP.search(block))


def parse_block(start: re.Match[bytes]) -> list[ast.stmt]:
    """Parse the block that begins here, if it has an import."""
    block = _BLOCK.match(start.string, start.start())
    return _parse(block[0]) if block and b"import" in block[0] else []


def _parse(code: bytes) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _needed(body: Sequence[ast.stmt], failure: frozenset[str]) -> Iterator[Statement]:
    for node in body:
        if isinstance(node, ast.Import):
            yield _names(node), b"", b""
        elif isinstance(node, ast.ImportFrom):
            yield b"", ("." * node.level + (node.module or "")).encode(), _names(node)
        elif isinstance(node, ast.With) and "catch_warnings" in ast.unparse(node.items[-1]):
            yield from _needed(node.body, failure)
        elif isinstance(node, ast.Try) and not _goes_on_after(node, failure):
            # If it goes on after a missing module, only its first statement is sure to run.
            yield from _needed(node.body[:1] if _goes_on_after(node, NOT_FOUND) else node.body, failure)


def _names(node: ast.Import | ast.ImportFrom) -> bytes:
    return ",".join(alias.name for alias in node.names).encode()


def _goes_on_after(node: ast.Try, failure: frozenset[str]) -> bool:
    for handler in node.handlers:
        caught = re.findall(r"\w+", ast.unparse(handler.type)) if handler.type else ["BaseException"]
        # A name such as `_IMPORT_ERRORS` may stand for anything.
        is_known = all(name.endswith(("Error", "Warning", "Exception", "Interrupt")) for name in caught)
        if (failure.intersection(caught) or not is_known) and not _gives_up(handler.body[-1]):
            return True
    return False


def _gives_up(last: ast.stmt) -> bool:
    if isinstance(last, ast.Expr) and isinstance(last.value, ast.Call):
        return ast.unparse(last.value.func) in ("exit", "sys.exit")
    return isinstance(last, ast.Raise)
