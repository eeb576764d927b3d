"""Which of a manifest's assets a server gets, and which need --files-to."""

from .manifest import ASSETS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

PYTHON_FOLDER = "wheelhouse-python-"  # how the name of a carried Python begins
CAPTURED = "captured file"


def for_target(manifest, target_name):
    # type: (dict[str, Any], Callable[[], str]) -> list[dict[str, Any]]
    """Return the assets for one target.

    `target_name` is called only where the files differ by target.
    """
    items = manifest.get(ASSETS, {}).get("items", [])  # type: list[dict[str, Any]]
    names = {target["name"] for target in manifest["targets"]}
    if all(set(item.get("targets", names)) == names for item in items if "destination" in item):
        return items
    name = target_name()
    return [item for item in items if name in item.get("targets", names)]


def is_captured(item):
    # type: (dict[str, Any]) -> bool
    return bool(item["kind"] == CAPTURED)


def has_conda_packages(manifest):
    # type: (dict[str, Any]) -> bool
    return any(item["kind"] == "conda" for item in manifest.get(ASSETS, {}).get("items", []))


def is_placed(item):
    # type: (dict[str, Any]) -> bool
    """Return whether --files-to puts it in place."""
    return "destination" in item and item["kind"] not in ("model", CAPTURED)


def pointed_at(items):
    # type: (list[dict[str, Any]]) -> list[dict[str, Any]]
    """Return the files in a folder that a variable names. With no --files-to, they go into the environment."""
    folders = tuple({item["folder"] + "/" for item in items if "folder" in item})
    files = [item for item in items if item["kind"] == "file"]
    return [item for item in files if "variable" in item or item["destination"].startswith(folders)]


def for_files_to(items):
    # type: (list[dict[str, Any]]) -> bool
    """Return whether something has no other way to its place."""
    return sum(map(is_placed, items)) > len(pointed_at(items))
