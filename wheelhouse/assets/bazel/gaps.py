"""What Bazel may need beyond the bundle, by the place in the workspace that asks for it."""

from collections.abc import Iterable
from dataclasses import dataclass

_MOST_NAMES = 8


@dataclass(frozen=True, slots=True)
class Gap:
    origin: str  # "third_party/zlib.bzl:12"
    rule: str  # empty for a line that declares none
    text: str


def by_place(gaps: Iterable[Gap]) -> list[str]:
    """Return a line for each place, though a loop may declare many rules there and a rule may have many downloads."""
    places: dict[str, dict[str, list[str]]] = {}
    for gap in dict.fromkeys(gaps):
        places.setdefault(gap.origin, {}).setdefault(gap.text, []).append(gap.rule)
    return [f"{origin}: {'; '.join(map(_sentence, texts.items()))}" for origin, texts in places.items()]


def gaps_warning(lines: Iterable[str]) -> str:
    return "\n  ".join(["Bazel may need more than this bundle contains:", *lines])


def _sentence(said: tuple[str, list[str]]) -> str:
    text, rules = said
    if len(rules) == 1:
        return f"{rules[0]} {text}".lstrip()
    more = f" and {len(rules) - _MOST_NAMES} more" if rules[_MOST_NAMES:] else ""
    return f"each of {', '.join(rules[:_MOST_NAMES])}{more} {text}"
