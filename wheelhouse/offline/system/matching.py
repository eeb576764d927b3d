"""Picks the bundle's target that fits a machine."""

from .failure import Failure
from .machine import target_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

_SYSTEMS = {"glibc": "Linux with glibc", "musl": "Linux with musl", "macos": "macOS", "windows": "Windows"}
_HIGHEST_PATCH = 99


def pick_target(targets, machine):
    # type: (list[dict[str, Any]], dict[str, Any]) -> dict[str, Any]
    fitting = [target for target in targets if not differences(target["needs"], machine)]
    if fitting:
        return max(fitting, key=lambda target: _closeness(target["machine"], machine))
    name = target_name(machine)
    option = "--with-python" if machine.get("lacks_zlib") else name and "-t " + name
    raise Failure(
        "this bundle was not made for this Python; nothing was changed",
        ["%s: %s" % (target["name"], "; ".join(differences(target["needs"], machine))) for target in targets],
        "Run install.py with a matching Python" + (", or bundle again with: " + option if option else "."),
    )


def differences(needs, machine):
    # type: (dict[str, Any], dict[str, Any]) -> list[str]
    found = []
    python, patch = _dotted(needs["python"]), min(machine["python"][2], _HIGHEST_PATCH)
    if needs["implementation"] != machine["implementation"]:
        found.append("needs %s, this is %s" % (needs["implementation"], machine["implementation"]))
    elif needs["python"] != machine["python"][:2]:
        found.append("needs Python %s, this is %s" % (python, _dotted(machine["python"])))
    elif needs["abi"] not in (None, machine["abi"]):
        found.append("needs the ABI %s, this is %s" % (needs["abi"], machine["abi"]))
    elif not any(low <= patch <= high for low, high in needs["patches"]):
        found.append("needs Python %s, this is %s" % (in_words(python, needs["patches"]), _dotted(machine["python"])))
    if machine.get("lacks_zlib"):
        found.append("needs the module zlib to unpack wheels, and this Python was built without it")
    if needs["system"] != machine["system"]:
        found.append(
            "needs %s, this is %s" % tuple(_SYSTEMS.get(side["system"], side["system"]) for side in (needs, machine))
        )
        return found
    if needs["system_version"] and needs["system_version"] > (machine["system_version"] or []):
        wanted, actual = _dotted(needs["system_version"]), _dotted(machine["system_version"] or ["unknown"])
        found.append("needs %s %s or later, this has %s" % (needs["system"], wanted, actual))
    if needs["cpu"] != machine["cpu"]:
        found.append("needs the CPU %s, this is %s" % (needs["cpu"], machine["cpu"]))
    return found


def in_words(python, patches):
    # type: (str, list[list[int]]) -> str
    """Describe ranges of patch versions, such as "3.9.2 or later"."""
    words = []
    for low, high in patches:
        last = " or later" if high == _HIGHEST_PATCH else " to %s.%d" % (python, high) if high > low else ""
        words.append("%s.%d%s" % (python, low, last))
    return ", ".join(words)


def _closeness(described, machine):
    # type: (dict[str, Any], dict[str, Any]) -> tuple[bool, bool, list[int], bool]
    """Rank a working target by how similar its machine is to this one."""
    version = described["system_version"] or []
    within = version <= (machine["system_version"] or [])
    nearness = version if within else [-part for part in version]
    return described["abi"] == machine["abi"], within, nearness, described["patch"] == machine["python"][2]


def _dotted(parts):
    # type: (Iterable[object]) -> str
    return ".".join(str(part) for part in parts)
