"""Versions and specifiers as old packages wrote them, before PEP 440 was enforced."""

import fnmatch
import functools
import re
from collections.abc import Iterable, Sequence

from packaging.specifiers import InvalidSpecifier, Specifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

_CLAUSE = re.compile(r"(===|==|!=|~=|<=|>=|=>|=<|<|>|=)?\s*([^\s,<>=!~]+(?:!\d[^\s,<>=!~]*)?)")
_MISSPELT = {"": "==", "=": "==", "=>": ">=", "=<": "<="}
_MAX_DIGITS = 300  # more than any file's name holds; int() refuses thousands
_TOO_LONG = re.compile(rf"\d{{{_MAX_DIGITS},}}")
_LEADING_VERSION = re.compile(r"v?(\d+(?:\.\d+)*)(.*)")


@functools.lru_cache(maxsize=8192)
def lenient_specifier(text: str) -> tuple[SpecifierSet, bool]:
    """Return the specifier that `text` meant, and whether it had to be repaired."""
    text = _TOO_LONG.sub(lambda number: number[0][:_MAX_DIGITS], text)
    try:
        return SpecifierSet(text), False
    except InvalidSpecifier:
        if "||" in text:  # poetry-core writes this into a wheel as it is
            return SpecifierSet(hull([lenient_specifier(side)[0] for side in text.split("||")])), True
        clauses = _CLAUSE.findall(re.sub(r"""['"()]""", " ", text))
        repaired = (_repair(_MISSPELT.get(operator, operator), version) for operator, version in clauses)
        return SpecifierSet(",".join(filter(None, repaired))), True


def hull(alternatives: Sequence[SpecifierSet]) -> str:
    """Return one specifier that admits whatever any of these does."""
    found = []
    for operator, widest in ((">=", min), ("<", max)):
        bounds = [next((Version(c.version) for c in choice if c.operator == operator), None) for choice in alternatives]
        if all(bounds):
            found.append(f"{operator}{widest(filter(None, bounds))}")
    return ",".join(found)


def _repair(operator: str, version: str) -> str:
    try:
        return str(Specifier(operator + version))
    except InvalidSpecifier:
        pass
    match = _LEADING_VERSION.fullmatch(version)
    if not match:  # as in ">dev", which old pip placed below every release
        return ""
    release, rest = match.groups()
    wildcard = rest.lstrip(".")[:1] in ("*", "x", "X")
    if operator == "~=" and (wildcard or "." not in release):
        return f">={release},=={release}.*"
    if operator in ("==", "!="):
        return f"{operator}{release}.*" if wildcard else f"==={version}" if operator == "==" else ""
    return operator + release


def all_of(specifiers: Iterable[SpecifierSet]) -> SpecifierSet:
    return SpecifierSet(dict.fromkeys(clause for specifier in specifiers for clause in specifier))


def pins_exactly(specifier: SpecifierSet) -> bool:
    return any(clause.operator in ("==", "===") and not clause.version.endswith(".*") for clause in specifier)


def parse_version(text: str | None) -> Version | None:
    try:
        return Version(text) if text else None
    except ValueError:
        return None


def installed_version(text: str) -> Version:
    """Read an installed package's version. A distribution's own spelling, such as 0.23ubuntu1, gives its numbers."""
    numbers = _LEADING_VERSION.match(text[:_MAX_DIGITS])
    return parse_version(text[:_MAX_DIGITS]) or Version(numbers[1] if numbers else "0")


def same_version(one: str | None, other: str | None) -> bool:
    parsed = parse_version(one)
    return one == other or (parsed is not None and parsed == parse_version(other))


def parse_pattern(text: str) -> tuple[str, SpecifierSet] | None:
    """Parse a project name, which may have * or ?, and a version range."""
    match = re.fullmatch(r"\s*([\w.*?+/@-]+)\s*([<>=!~].*)?", text)
    try:
        return (canonicalize_name(match[1]), SpecifierSet(match[2] or "")) if match else None
    except InvalidSpecifier:
        return None


def matches_pattern(pattern: str, name: str, version: str | None) -> bool:
    """Return whether a release matches a pattern. An unknown version is in every range."""
    glob, specifier = parse_pattern(pattern) or ("", SpecifierSet())
    in_range = not specifier or version is None or specifier.contains(version, prereleases=True)
    return fnmatch.fnmatchcase(name, glob) and in_range


def split_marker(requirement: str) -> tuple[str, str]:
    """Return its text and its marker. A URL may hold a semicolon, so after one the marker needs a space."""
    has_url = "@" in requirement.partition(";")[0]
    text, *marker = re.split(r"\s;|;\s" if has_url else ";", requirement, maxsplit=1)
    return text.strip(), "".join(marker).strip()
