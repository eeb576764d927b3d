"""Imports that run on some servers only: under a test of the Python version, or in place of a missing module.

A project that is developed on a new Python imports tomli on older ones, and forgets to declare it.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from wheelhouse.wheels.statements import Starts, parse_block

_VERSION_TEST = re.compile(rb"\nif sys\.version_info(?:\[:2\])? (<|>=) \((\d), ?(\d\d?)\):")
_FALLBACK = re.compile(
    rb"\ntry:.*\n[ \t]+(?:import|from) (\w[\w.]*+).*\n+except \(?(?:ImportError|ModuleNotFoundError)\b.*"
    rb"\n[ \t]+(?:import|from) (\w[\w.]*)"
)


class ConditionalImport(Struct, frozen=True):
    module: str
    since: tuple[int, int] = (0, 0)
    before: tuple[int, int] = (99, 0)
    in_place_of: str = ""  # it runs only if this module is missing


def conditional_imports(starts: Starts) -> list[ConditionalImport]:
    found: list[ConditionalImport] = []
    for start in starts:
        if start.lastindex:  # a plain import
            continue
        if match := _FALLBACK.match(start.string, start.start()):
            found.append(ConditionalImport(match[2].decode(), in_place_of=match[1].decode()))
        elif match := _VERSION_TEST.match(start.string, start.start()):
            found += _by_version(match)
    return found


def _by_version(test: re.Match[bytes]) -> Iterator[ConditionalImport]:
    version = int(test[2]), int(test[3])
    for node in parse_block(test):
        if isinstance(node, ast.If):
            older, newer = (node.body, node.orelse) if test[1] == b"<" else (node.orelse, node.body)
            yield from (ConditionalImport(module, before=version) for module in _modules(older))
            yield from (ConditionalImport(module, since=version) for module in _modules(newer))


def _modules(branch: Sequence[ast.stmt]) -> Iterator[str]:
    for node in branch:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
