"""Models, laid out in the environment as huggingface_hub lays out its cache."""

import os

from ..bundle.names import place_in
from ..placing.entry import carried_entry, text_entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .places import Places, Wanted


def want_models(items, places, wanted):
    # type: (list[dict[str, Any]], Places, Wanted) -> None
    models = [item for item in items if item["kind"] == "model"]
    if not (models and places.data):
        return
    hub, refs = os.path.join(places.data_folder, "huggingface"), {}  # type: str, dict[str, tuple[str, str]]
    files = {}
    for item in models:
        folder, commit = "models--" + item["name"].replace("/", "--"), item["version"]
        path = place_in(hub, "%s/snapshots/%s/%s" % (folder, commit, item["destination"]))
        name = "%s at %s" % (item["name"], commit[:12])
        files[path] = carried_entry(places.data, path, item, name)
        files[path].is_immutable = True
        # Code that names no revision asks for main, so each model has one.
        refs.setdefault(folder + "/refs/main", (name, commit))
        if item["revision"] != commit:
            refs["%s/refs/%s" % (folder, item["revision"])] = name, commit
    wanted.entries += [files[path] for path in sorted(files)]
    wanted.entries += [text_entry(places.data, place_in(hub, ref), "model", *refs[ref]) for ref in sorted(refs)]
    wanted.variables["HF_HUB_CACHE"] = hub
    wanted.facts["models"] = names = sorted({item["name"] for item in models})
    wanted.notes += ["The model %s %s by name." % (name, "would load" if wanted.dry_run else "loads") for name in names]
