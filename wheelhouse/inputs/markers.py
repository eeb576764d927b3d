"""Markers as projects and locks use them: combined, with several extras, and with groups."""

import functools
import re
from collections.abc import Iterable, Mapping

import msgspec
from packaging.markers import Marker
from packaging.utils import canonicalize_name

Environment = Mapping[str, str]  # the value of each marker variable

_EXTRA_TEST = re.compile(r"""\bextra\s*([=!]=)\s*("[^"]*"|'[^']*')""")
_ALWAYS, _NEVER = 'python_version >= "0"', 'python_version < "0"'


class Choice(msgspec.Struct, frozen=True):
    """The extras and groups that are wanted beside a project's own dependencies."""

    extras: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()


def holds(marker: str | None, environment: Environment, choice: Choice | None = None) -> bool:
    """Return whether a marker is true.

    `extra == "a"` is true where a is among the chosen extras.
    """
    if not marker:
        return True
    choice = choice or Choice()
    sets = {"extras": choice.extras, "dependency_groups": choice.groups}
    return _with_sets(marker).evaluate({**environment, **sets}, context="lock_file")


@functools.lru_cache(maxsize=4096)
def _with_sets(marker: str) -> Marker:
    return Marker(_EXTRA_TEST.sub(lambda test: f"{test[2]} {'in' if test[1] == '==' else 'not in'} extras", marker))


def with_extras(marker: str, extras: frozenset[str]) -> str | None:
    """Return what is left of a marker once these extras are chosen: empty if it then always holds, and
    None if never.
    """

    def decided(test: re.Match[str]) -> str:
        return _ALWAYS if (canonicalize_name(test[2][1:-1]) in extras) == (test[1] == "==") else _NEVER

    rest = _EXTRA_TEST.sub(decided, marker)
    if rest == marker or re.sub(r"\b(and|or)\b|[()\s]", "", _EXTRA_TEST.sub("", marker)):
        return rest
    return "" if Marker(rest).evaluate() else None


def both(*markers: str | None) -> str:
    """Return the marker that holds where all do. An empty one always holds."""
    distinct = list(dict.fromkeys(filter(None, markers)))
    return distinct[0] if len(distinct) == 1 else " and ".join(f"({marker})" for marker in distinct)


def either(markers: Iterable[str | None]) -> str | None:
    """Join markers with "or". Return None, which is always true, if any of them is None."""
    distinct = list(dict.fromkeys(markers))
    if not distinct or not all(distinct):
        return None
    return distinct[0] if len(distinct) == 1 else " or ".join(f"({marker})" for marker in distinct)


def names(given: Iterable[str]) -> frozenset[str]:
    return frozenset(map(canonicalize_name, given))
