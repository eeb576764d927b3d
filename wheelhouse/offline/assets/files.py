"""The user's own files: under --files-to or, for those that a variable points at, in the environment."""

import os

from ..bundle.assets import pointed_at
from ..bundle.names import place_in
from ..placing.entry import carried_entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .places import Places, Wanted


def want_files(items, places, wanted):
    # type: (list[dict[str, Any]], Places, Wanted) -> None
    if places.folder and places.files_to:
        area, top, named = places.folder, places.folder.root, places.files_to
        files = [item for item in items if item["kind"] == "file"]
    elif places.data:
        area, files = places.data, pointed_at(items)
        top = named = os.path.join(places.data_folder, "files")
    else:
        return
    for item in files:
        entry = carried_entry(area, place_in(top, item["destination"]), item, item["destination"])
        if item.get("link"):
            entry.link = os.path.relpath(
                _real_place(place_in(top, item["link"])), os.path.dirname(_real_place(entry.path))
            )
        wanted.entries.append(entry)
        if "variable" in item:
            wanted.variables[item["variable"]] = place_in(named, item["folder"]) if "folder" in item else named


def _real_place(path):
    # type: (str) -> str
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
