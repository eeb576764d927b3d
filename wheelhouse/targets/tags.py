"""Which wheels fit a target, and which of them fits best."""

import functools
import re
from collections.abc import Iterator

from packaging import tags

from wheelhouse.targets.target import Target

_MANYLINUX_ALIASES = {(2, 17): "manylinux2014", (2, 12): "manylinux2010", (2, 5): "manylinux1"}
_PLATFORM = re.compile(r"(manylinux|musllinux|macosx)_(\d{1,3})_(\d{1,3})_(\w+)|(manylinux\d+)_(\w+)|win(?:_(\w+)|32)")
_SYSTEMS = {"manylinux": "glibc", "musllinux": "musl", "macosx": "macos"}


def parse_platform(platform: str) -> tuple[str, tuple[int, int] | None, str] | None:
    """Parse a platform tag into (system, system version, CPU). Return None if it names no system."""
    match = _PLATFORM.fullmatch(platform)
    if not match:
        return None
    if match[1]:
        return _SYSTEMS[match[1]], (int(match[2]), int(match[3])), match[4]
    if match[5]:
        version = next((version for version, alias in _MANYLINUX_ALIASES.items() if alias == match[5]), None)
        return ("glibc", version, match[6]) if version else None
    return "windows", None, match[7] or "win32"


def platforms(target: Target) -> Iterator[str]:
    """Yield the target's platform tags, best first."""
    cpu, (major, minor) = target.cpu, target.system_version or (0, 0)
    if target.system == "windows":
        yield "win32" if cpu == "win32" else f"win_{cpu}"
    elif target.system == "macos":
        yield from tags.mac_platforms((major, minor), cpu)
    elif target.system == "musl":
        yield from (f"musllinux_{major}_{older}_{cpu}" for older in range(minor, -1, -1))
    else:
        for older in range(minor, 4 if cpu in ("x86_64", "i686") else 16, -1):
            yield f"manylinux_{major}_{older}_{cpu}"
            if (major, older) in _MANYLINUX_ALIASES:
                yield f"{_MANYLINUX_ALIASES[major, older]}_{cpu}"


def interpreter_tag(target: Target) -> str:
    return f"{'pp' if target.implementation == 'pypy' else 'cp'}{target.python[0]}{target.python[1]}"


def _supported(target: Target) -> Iterator[tags.Tag]:
    places = list(platforms(target))
    if target.is_linux:
        places.append(f"linux_{target.cpu}")
    if target.implementation == "cpython":
        yield from tags.cpython_tags(target.python, [target.abi], places)
        yield from tags.compatible_tags(target.python, interpreter_tag(target), places)
    else:
        yield from tags.generic_tags(interpreter_tag(target), [target.abi], places)
        yield from tags.compatible_tags(target.python, f"pp{target.python[0]}", places)


def wheel_tags(filename: str) -> list[tuple[str, str, str]]:
    """Return each (interpreter, ABI, platform) that a wheel's name stands for."""
    pythons, abis, places = (part.split(".") for part in filename[:-4].lower().split("-")[-3:])
    return [(python, abi, place) for python in pythons for abi in abis for place in places]


class WheelRanking:
    """Ranks wheel names for one target; a lower rank is a better fit."""

    def __init__(self, target: Target) -> None:
        self._ranks: dict[tuple[str, str, str], int] = {}
        for tag in _supported(target):
            self._ranks.setdefault((tag.interpreter, tag.abi, tag.platform), len(self._ranks))
        self._known: dict[str, int | None] = {}

    def rank(self, filename: str) -> int | None:
        """Rank a wheel for the target. Return None if the file is incompatible, or is not a wheel."""
        if not filename.endswith(".whl"):
            return None
        key = filename.split("-", 2)[-1]
        if key not in self._known:
            self._known[key] = min(
                (self._ranks[tag] for tag in wheel_tags(filename) if tag in self._ranks), default=None
            )
        return self._known[key]


ranking_for = functools.lru_cache(maxsize=64)(WheelRanking)
