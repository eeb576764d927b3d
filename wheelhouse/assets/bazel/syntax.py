"""Parses Starlark with Python's parser, after rewriting the places where the two differ."""

import ast
import re
import warnings
from pathlib import Path

from wheelhouse.errors import InputError
from wheelhouse.host.text import decode

MAX_SOURCE_BYTES = 8 * 2**20
_TOKEN = re.compile(
    r"""
    "{3}(?:\\.|[^\\])*?"{3} | '{3}(?:\\.|[^\\])*?'{3} | "(?:\\.|[^\\"\n])*" | '(?:\\.|[^\\'\n])*' | \#[^\n]*
    | (?P<load> (?<![\w.]) load \s* \( ) | (?P<octal> \b 0[0-7]+ \b ) | \w+ | [=)]
    """,
    re.VERBOSE | re.DOTALL,
)


def parse(path: Path, shown: str) -> ast.Module:
    """Parse a Starlark file.

    In the result, the `alias = "name"` of a load is a comparison: Python allows no plain argument after it.
    """
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {shown}: {error.strerror}") from None
    if len(raw) > MAX_SOURCE_BYTES:
        raise InputError(f"{shown} is over the limit of {MAX_SOURCE_BYTES >> 20} MiB")
    loading = False

    def rewrite(token: re.Match[str]) -> str:
        nonlocal loading
        loading = bool(token["load"]) or (loading and token[0] != ")")
        if token["octal"]:
            return f"0o{token[0]}"
        return "==" if loading and token[0] == "=" else token[0]

    text = decode(raw)
    try:
        with warnings.catch_warnings(action="ignore"):  # old files have escapes such as "\."
            return ast.parse(_TOKEN.sub(rewrite, text.replace("\r\n", "\n")))
    except SyntaxError as error:
        raise InputError(f"{shown}:{error.lineno or 1}: this is not Starlark: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise InputError(f"{shown} cannot be read as Starlark") from None
