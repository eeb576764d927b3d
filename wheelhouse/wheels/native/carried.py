"""The native libraries that a wheel carries, for reports and SBOMs."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from wheelhouse.host.tables import table
from wheelhouse.wheels.native.binaries import is_module
from wheelhouse.wheels.reader import Wheel

_LIBRARY = re.compile(r"(.+?)\.(?:so(?:\.(\d[\w.]*))?|dll|dylib)", re.IGNORECASE)
# auditwheel and delvewheel add a hash; macOS and Windows have the version before the suffix.
_DECORATION = re.compile(
    r"-[0-9a-f]{8}(?:[0-9a-f]{24})?(?![0-9a-z]).*|[-.]\d[\d._]*(?:-(?:x64|arm64))?(?:-[0-9a-f]{32})?$"
)
_STEP, _OVERLAP, _MAX_MODULE_BYTES = 2**20, 100, 64 * 2**20


@dataclass(frozen=True, slots=True)
class CarriedLibrary:
    name: str
    version: str | None
    members: tuple[str, ...]


def carried_libraries(wheel: Wheel) -> list[CarriedLibrary]:
    """Return its shared libraries for any system, and a copy of OpenSSL that is linked into an extension module."""
    found: dict[str, dict[str, str | None]] = {}  # each library's members, with the version that they state
    for entry in wheel.archive.infolist():
        member = entry.filename
        if member.endswith(".pyd") or is_module(member):
            for name, facts in _table().items():
                is_searched = "linked_in" in facts and entry.file_size <= _MAX_MODULE_BYTES
                if (
                    is_searched
                    and _find(wheel, member, facts["linked_in"])
                    and (version := _find(wheel, member, facts["banner"]))
                ):
                    found.setdefault(name, {})[member] = version
        elif match := _LIBRARY.fullmatch(posixpath.basename(member)):
            name, facts = _identify(match[1])
            version = _find(wheel, member, facts["banner"]) if "banner" in facts else None
            if facts.get("named") and (named := re.search(r"\.(\d+\.\d+\.\d+)(?:\.dylib)?$", member)):
                version = named[1]
            found.setdefault(name, {})[member] = version
    return [library for name in sorted(found, key=str.lower) for library in _by_version(name, found[name])]


def _identify(stem: str) -> tuple[str, Mapping[str, Any]]:
    plain = _DECORATION.sub("", _DECORATION.sub("", stem)) or stem
    known = (pair for pair in _table().items() if re.fullmatch(f"(?:lib)?(?:{pair[1]['files']})", plain))
    return next(known, (plain, {}))


def _by_version(name: str, versions: Mapping[str, str | None]) -> list[CarriedLibrary]:
    """Group the copies of a library by version.

    libssl states no version, and is of the libcrypto beside it.
    """
    stated = {version for version in versions.values() if version}
    default = next(iter(stated)) if len(stated) == 1 else ""
    members: dict[str, list[str]] = {}
    for member in sorted(versions):
        members.setdefault(versions[member] or default, []).append(member)
    return [CarriedLibrary(name, version or None, tuple(members[version])) for version in sorted(members)]


def _find(wheel: Wheel, member: str, pattern: str) -> str | None:
    """Return the pattern's last group, or all of it."""
    text = b""
    with wheel.archive.open(member) as file:
        while chunk := file.read(_STEP):
            text = text[-_OVERLAP:] + chunk
            if (match := re.search(pattern.encode(), text)) and (match.end() < len(text) - 8 or len(chunk) < _STEP):
                return match[match.lastindex or 0].decode()
    return None


def _table() -> dict[str, Mapping[str, Any]]:
    return table(__file__, "carried")
