"""Models, laid out as huggingface_hub lays out its cache."""

import os

from ..bundle.names import place_in
from ..placing.entry import carried_entry, text_entry
from ..placing.record import Record
from ..system.filenames import from_utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..placing.entry import Area
    from .places import Places, Wanted

_BORROWED = "borrowed-main"  # holds a commit that only serves as main; scripts/model_caches.py reads it


def want_models(items, places, wanted):
    # type: (list[dict[str, Any]], Places, Wanted) -> None
    models = [item for item in items if item["kind"] == "model"]
    if not (models and places.models):
        return
    names = sorted({item["name"] for item in models})
    for name in names:
        folder = place_in(places.models_folder, "models--" + name.replace("/", "--"))
        _want_model([item for item in models if item["name"] == name], folder, places.models, places.sync, wanted)
    wanted.variables["HF_HUB_CACHE"] = places.models_folder
    wanted.facts["models"] = names


def _want_model(items, folder, area, sync, wanted):
    # type: (list[dict[str, Any]], str, Area, bool, Wanted) -> None
    name, files, refs = items[0]["name"], {}, {}
    for item in items:
        commit = item["version"]
        path = place_in(folder, "snapshots/%s/%s" % (commit, item["destination"]))
        files[path] = carried_entry(area, path, item, "%s at %s" % (name, commit[:12]))
        files[path].is_immutable = True
        if item["revision"] != commit or len(commit) != 40:  # the client takes a longer commit for a branch
            refs["refs/" + item["revision"]] = commit
    has_main = "refs/main" in refs
    if not has_main:
        borrowed = _borrowed_main(folder, {item["version"] for item in items}, area, sync)
        if borrowed:
            refs["refs/main"] = borrowed
            if _read(folder, "refs/main") != borrowed or _read(folder, _BORROWED) == borrowed:
                refs[_BORROWED] = borrowed
        has_main = bool(borrowed)
    wanted.entries += [files[path] for path in sorted(files)]
    for ref, commit in sorted(refs.items()):
        wanted.entries.append(
            text_entry(area, place_in(folder, ref), "model", "%s at %s" % (name, commit[:12]), commit)
        )
    how = "name" if has_main else "name and revision: " + ", ".join(sorted({item["revision"] for item in items}))
    wanted.notes.append("The model %s %s by %s." % (name, "would load" if wanted.dry_run else "loads", how))


def _borrowed_main(folder, commits, area, sync):
    # type: (str, set[str], Area, bool) -> str
    """Choose the commit that serves as main for code that names no revision. Return None if another is main."""
    current = _read(folder, "refs/main")
    if current in commits:
        return current
    if current and os.path.isdir(os.path.join(folder, "snapshots", current)):
        row = Record(area).rows.get(place_in(folder, "refs/main"))
        is_only_ours = row and not row["is_users"] and row["users"] == [area.user]
        if not (sync and is_only_ours):  # or else that commit goes now
            return ""
    return min(commits) if len(commits) == 1 else ""


def _read(folder, name):
    # type: (str, str) -> str
    try:
        with open(place_in(folder, name), "rb") as file:
            return from_utf8(file.read()).strip()
    except EnvironmentError:
        return ""
