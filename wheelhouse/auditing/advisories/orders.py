"""The order of versions in each ecosystem. Each function returns a key to sort by, or None for a bad version."""

import functools
import re
from collections.abc import Callable
from typing import Any

from packaging.version import Version

from wheelhouse.assets.rpm.versions import Evr
from wheelhouse.model.specifiers import parse_version

Order = Callable[[str], Any]

_SYSTEM_VERSION = re.compile(r"[0-9A-Za-z][0-9A-Za-z.+~^_:-]*")
_SEMVER = re.compile(r"v?([0-9]+)\.([0-9]+)\.([0-9]+)(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?")


@functools.lru_cache(maxsize=16384)
def python_order(text: str) -> Version | None:
    return parse_version(text)


@functools.lru_cache(maxsize=16384)
def debian_order(text: str) -> tuple[Any, ...] | None:
    """Order as dpkg does: by epoch, upstream version and revision."""
    parts = re.fullmatch(r"(?:([0-9]+):)?([0-9].*?)(?:-([^-]*))?", text)
    if not (parts and _SYSTEM_VERSION.fullmatch(text)):
        return None
    return tuple(_debian_part(part or "0") for part in parts.groups())


def rpm_order(text: str) -> tuple[Any, ...] | None:
    return Evr.parse(text).order if _SYSTEM_VERSION.fullmatch(text) else None


def rpm_order_without_epoch(text: str) -> tuple[Any, ...] | None:
    """Order a version whose epoch is not known. Taking it for 0 would put it below every fix that has one."""
    key = rpm_order(text)
    return key and key[1:]


def semver_order(text: str) -> tuple[Any, ...] | None:
    if not (parts := _SEMVER.fullmatch(text)):
        return None
    numbers = tuple(map(_number, parts.groups()[:3]))
    if parts[4] is None:
        return numbers, 1, ()
    return numbers, 0, tuple((0, _number(word)) if word.isdigit() else (1, word) for word in parts[4].split("."))


def _debian_part(text: str) -> tuple[Any, ...]:
    """Return the sort key for one part of a Debian version.

    The last match is always empty. It stands for the end, which comes after ~ and before all else.
    """
    pairs = re.findall(r"([^0-9]*)([0-9]*)", text)
    return tuple(((*map(_debian_weight, letters), 0), _number(digits)) for letters, digits in pairs)


def _debian_weight(character: str) -> int:
    if character == "~":
        return -1
    return ord(character) if character.isalpha() else ord(character) + 256


def _number(digits: str) -> tuple[int, str]:
    """Return the sort key for a number.

    `int` refuses very long numbers.
    """
    digits = digits.lstrip("0")
    return len(digits), digits
