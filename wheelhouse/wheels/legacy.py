"""Wheels that a newer pip refuses to install, even with --no-deps."""

import functools
import re

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from wheelhouse.wheels.metadata import Metadata

ROLE = "legacy-pip"
STRICT_PIP = Version("24.1")
_KERNEL_SAFE_PIP = Version("26.0")  # from here on, a marker's value need not be a version
KERNEL_MARKER = re.compile(r";.*\bplatform[_.](?:release|version)\b")
# Nearly every line has this form, which is valid. Parsing them all took a twentieth of a run from the cache.
_WORD, _CLAUSE = r"[A-Za-z0-9]++(?:[._-][A-Za-z0-9]++)*+", r"(?:[<>]=?|[=!]=)[0-9]{1,9}(?:\.[0-9]{1,9})*+"
_PLAIN = re.compile(rf"""{_WORD}(?:{_CLAUSE}(?:,{_CLAUSE})*+)?(?: ?; extra == (["']){_WORD}\1)?""")


def refusal(filename: str, metadata: Metadata, pip: Version) -> str:
    """Return what in the wheel that pip would stop at; empty where it installs it."""
    if pip < STRICT_PIP:
        return ""
    try:
        Version(metadata.version)
        parse_wheel_filename(filename)
    except (InvalidVersion, InvalidWheelFilename):
        return "its version or file name"
    for line in metadata.requires:
        if not _is_valid(line) or (pip < _KERNEL_SAFE_PIP and KERNEL_MARKER.search(line)):
            return f"Requires-Dist: {line[:200]}"
    return ""


@functools.lru_cache(maxsize=16384)
def _is_valid(line: str) -> bool:
    if _PLAIN.fullmatch(line):
        return True
    try:
        Requirement(line)
    except (InvalidRequirement, RecursionError):
        return False
    return True
