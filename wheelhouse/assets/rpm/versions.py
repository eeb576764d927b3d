"""rpm's order of versions, and its rule for when two ranges meet."""

import functools
import re
from typing import NamedTuple

LESS, GREATER, EQUAL = 2, 4, 8  # as rpm's headers have them
OPERATORS = {"<": LESS, "<=": LESS | EQUAL, "=": EQUAL, ">=": GREATER | EQUAL, ">": GREATER}

_Key = tuple[tuple[int, int, str], ...]
_MARKS = {"~": (0, 0, ""), "": (1, 0, ""), "^": (2, 0, "")}  # "" is the end; letters and then digits come later


class Evr(NamedTuple):
    epoch: str = ""
    version: str = ""
    release: str = ""

    @classmethod
    def parse(cls, text: str) -> "Evr":
        epoch, colon, rest = text.partition(":")
        epoch, rest = (epoch, rest) if colon and epoch.isdecimal() else ("", text)
        version, dash, release = rest.rpartition("-")
        return cls(epoch.lstrip("0"), *((version, release) if dash else (rest, "")))

    def __str__(self) -> str:
        return (f"{self.epoch}:" if self.epoch else "") + self.version + (f"-{self.release}" if self.release else "")

    @property
    def order(self) -> tuple[_Key, _Key, _Key]:
        return _key(self.epoch or "0"), _key(self.version), _key(self.release)


class Capability(NamedTuple):
    """What a package provides, or one plain term of what it requires."""

    name: str
    flags: int = 0
    evr: Evr = Evr()

    def __str__(self) -> str:
        operator = next((text for text, flags in OPERATORS.items() if flags == self.flags), "")
        return f"{self.name} {operator} {self.evr}" if operator else self.name

    def meets(self, other: "Capability") -> bool:
        """Return whether two capabilities with the same name match.

        A capability with no version matches any other. One with no release matches every release.
        """
        if not self.flags or not other.flags:
            return True
        mine, theirs = self.evr.order, other.evr.order
        if mine[:2] == theirs[:2] and bool(self.evr.release) != bool(other.evr.release):
            vague = other if self.evr.release else self
            return bool(vague.flags & EQUAL or self.flags & other.flags)
        if mine < theirs:
            return bool(self.flags & GREATER or other.flags & LESS)
        if mine > theirs:
            return bool(self.flags & LESS or other.flags & GREATER)
        return bool(self.flags & other.flags)


@functools.lru_cache(2**16)
def _key(text: str) -> _Key:
    return tuple(map(_segment, (*re.findall(r"[~^]|[0-9]+|[A-Za-z]+", text), "")))


def _segment(text: str) -> tuple[int, int, str]:
    if text.isdigit():
        return 4, len(digits := text.lstrip("0")), digits
    return _MARKS.get(text, (3, 0, text))
