"""Bazel's archives and git repositories under --files-to, with the lines that make Bazel use them."""

import os

from ..bundle.bazelrc import BAZELRC, bazelrc_lines, quoted
from ..bundle.names import place_in
from ..placing.entry import carried_entry, text_entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .places import Places, Wanted


def want_bazel_files(items, places, wanted):
    # type: (list[dict[str, Any]], Places, Wanted) -> None
    own = [item for item in items if item["kind"] in ("archive", "repository")]
    if not (own and places.folder and places.files_to):
        return
    area = places.folder
    for item in {item["destination"]: item for item in own}.values():  # two rules may name one archive
        entry = carried_entry(area, place_in(area.root, item["destination"]), item, item["destination"])
        entry.is_folder = item["kind"] == "repository"
        wanted.entries.append(entry)
    text = "".join(line + "\n" for line in bazelrc_lines(own, places.files_to))
    wanted.entries.append(text_entry(area, os.path.join(area.root, BAZELRC), "bazelrc", BAZELRC, text))
    wanted.facts["bazelrc"] = line = "try-import " + quoted(os.path.join(places.files_to, BAZELRC).replace(os.sep, "/"))
    wanted.notes.append("Add this line to .bazelrc:\n  " + line)
