"""The parts of a manifest that the installer acts on, so that a wrong one stops it before it begins."""

import re
import sys

from ..system.failure import Failure
from .assets import CAPTURED
from .manifest import ASSETS
from .names import is_plain
from .records import ABSENT, NOTHING, has_shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_UNPRINTABLE = re.compile(r"[\x00-\x1f]" if sys.version_info[0] == 2 else r"[\x00-\x1f\ud800-\udfff]")


def _text(value):
    # type: (Any) -> bool
    return isinstance(value, str) and not _UNPRINTABLE.search(value)


def _file_name(value):
    # type: (Any) -> bool
    """A user's own may have a control character, as the "Icon\\r" that macOS leaves in a folder."""
    return isinstance(value, str) and _text(re.sub(r"[\x01-\x1f]", "", value))


def _member(value):
    # type: (Any) -> bool
    return _text(value) and is_plain(value)


def _sha256(value):
    # type: (Any) -> bool
    return _text(value) and bool(re.match(r"[0-9a-f]{64}$", value))


def _pair(value):
    # type: (Any) -> bool
    return has_shape(value, [int]) and len(value) == 2


def _requirements(value):
    # type: (Any) -> bool
    return isinstance(value, dict) and bool(value) and all(map(_text, list(value) + list(value.values())))


_PACKAGE = {"name": _text, "version": _text, "path": _member, "sha256": _sha256, "layer": int}  # type: dict[str, Any]
_PACKAGE.update(pip=(_text, NOTHING, ABSENT), build=({"compiles": bool, "requires": [_PACKAGE]}, NOTHING, ABSENT))
_MACHINE = {"implementation": _text, "python": _pair, "abi": (_text, NOTHING), "system": _text, "cpu": _text}
_NAME_IF_KNOWN = (_text, NOTHING, ABSENT)
_LIBRARY = {"soname": _text, "needed_by": [_text], "debian": _NAME_IF_KNOWN, "rhel": _NAME_IF_KNOWN}
_RELIED = {"name": _text, "version": (_text, ABSENT), "needed_by": _requirements}
_TARGET = {
    "relies_on": ([_RELIED], NOTHING),
    "supplied": ([_RELIED], NOTHING),
    "server_state": ({"kind": (_text, ABSENT), "packages": (dict, ABSENT)}, NOTHING),
    "name": _text,
    "needs": dict(_MACHINE, system_version=(_pair, NOTHING), patches=[_pair]),
    "machine": dict(_MACHINE, system_version=(_pair, NOTHING), patch=(int, NOTHING)),
    "packages": [_PACKAGE],
    "tools": lambda tools: isinstance(tools, dict) and has_shape(list(tools.values()), [_PACKAGE]),
    "excluded": [_text],
    "libraries": ([_LIBRARY], NOTHING),
}
_ASSET = {"kind": _text, "name": _file_name, "path": _member, "sha256": _sha256, "size": int}
_NEEDED = {
    "conda": ["version", "conda", "targets"],
    "file": ["destination"],
    CAPTURED: ["destination"],
    "model": ["destination", "version", "revision"],
}  # by kind
_SYSTEM = {"target": _text, "distribution": _text, "release": _text, "architecture": _text, "wanted": [_text]}


def _asset(item):
    # type: (Any) -> bool
    """Return whether the value is a valid asset record.

    What it leaves out has a default.
    """
    texts = ("version", "flag", "variable", "revision")
    optional = dict(dict.fromkeys(texts, _text), targets=[_text])  # type: dict[str, Any]
    optional.update(dict.fromkeys(("destination", "link", "folder"), _file_name))
    optional["conda"] = {"build": _text, "distributions": ([{"name": _text}], ABSENT)}
    if not (has_shape(item, _ASSET) and all(key in item for key in _NEEDED.get(item["kind"], ()))):
        return False
    return all(has_shape(item[key], optional[key]) for key in optional if key in item)


def require_shape(manifest, label):
    # type: (dict[str, Any], str) -> None
    wrong = [
        "%s of target %d" % (key, number)
        for number, target in enumerate(manifest["targets"], 1)
        for key in sorted(_TARGET)
        if not has_shape(target.get(key), _TARGET[key])
    ]
    assets = {"items": [_asset], "systems": [dict(_SYSTEM, index=_member)]}
    if ASSETS in manifest and not has_shape(manifest[ASSETS], assets):
        wrong.append("its list of other files")
    if wrong:
        raise Failure("%s is damaged" % label, ["cannot read " + part for part in wrong], "Create the bundle again.")
