"""Parses a dependency, plain as `libfoo >= 2` or rich as `(a if b else c)`."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from wheelhouse.assets.rpm.versions import OPERATORS, Capability, Evr

MAX_TERMS = 200
_SPELLINGS = {**OPERATORS, "==": OPERATORS["="], "=<": OPERATORS["<="], "=>": OPERATORS[">="]}
_JOINERS = ("and", "or", "with", "without", "if", "unless")
# A name has brackets of its own, as libc.so.6(GLIBC_2.34)(64bit) does.
_TOKEN = re.compile(r"[()]|[^\s()](?:[^\s()]|\((?:[^\s()]|\([^\s()]*+\))*+\))*+")


class Rich(NamedTuple):
    joiner: str
    parts: tuple["Capability | Rich", ...]  # of `if` and `unless`: what is meant, the condition, and any `else`


Dependency = Capability | Rich


def expand(written: Capability) -> Dependency:
    """Parse a rich dependency.

    Metadata keeps a rich dependency as one long name. Raises ValueError.
    """
    return parse(written.name) if written.name.startswith("(") else written


@functools.lru_cache(2**12)
def parse(text: str) -> Dependency:
    tokens = _TOKEN.findall(text)[::-1]
    if len(tokens) > MAX_TERMS:
        raise ValueError(f"a dependency has more than the limit of {MAX_TERMS} words")
    try:
        found = _term(tokens)
    except IndexError:
        found = None
    if found is None or tokens:
        raise ValueError(f"{text} is not a valid dependency")
    return found


def terms_in(dependency: Dependency) -> Iterator[Capability]:
    if isinstance(dependency, Capability):
        yield dependency
    else:
        for part in dependency.parts:
            yield from terms_in(part)


def _term(tokens: list[str]) -> Dependency | None:
    if (first := tokens.pop()) != "(":
        if tokens and tokens[-1] in _SPELLINGS:
            return Capability(first, _SPELLINGS[tokens.pop()], Evr.parse(tokens.pop()))
        return Capability(first)
    parts, joiners = [_term(tokens)], []
    while (word := tokens.pop()) != ")":
        joiners.append(word)
        parts.append(_term(tokens))
    if not joiners:
        return parts[0]
    is_chain = joiners[0] in _JOINERS[:3] and len(set(joiners)) == 1
    is_valid = is_chain or joiners in (["without"], ["if"], ["unless"], ["if", "else"], ["unless", "else"])
    return Rich(joiners[0], tuple(filter(None, parts))) if is_valid and all(parts) else None
