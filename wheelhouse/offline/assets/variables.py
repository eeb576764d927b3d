"""The variables that point at data. A .pth file sets each when the environment's Python starts."""

import os

from ..placing.entry import text_entry
from .hooks import CACHES, YIELDS_TO, folder_of, hook_path, hook_text, spelt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

    from ..environment.destination import Destination
    from .places import Places, Wanted


def want_variables(items, places, wanted):
    # type: (list[dict[str, Any]], Places, Wanted) -> None
    """Add the entries that set variables.

    One file for each, so that the variables of several bundles add up.
    """
    destination = places.destination
    if not (destination and places.environment):
        return
    values = {}
    for name, folder in sorted(wanted.variables.items()):
        values[name] = spelt(folder, destination)
        wanted.notes.append("Its Python %s %s to %s." % ("would set" if wanted.dry_run else "sets", name, folder))
        wanted.warnings += _warnings(name, folder, destination)
    if wanted.uses_hub or set(values).intersection(["HF_HUB_CACHE"] + CACHES):
        values["HF_HUB_OFFLINE"] = "'1'"  # or each load would first wait for the hub
    for name in sorted(values):
        path, text = hook_path(name, destination), hook_text(name, values[name], destination.is_flat)
        wanted.entries.append(text_entry(places.environment, path, "variable", name, text))


def _warnings(name, folder, destination):
    # type: (str, str, Destination) -> Iterator[str]
    earlier = folder_of(name, destination)
    if earlier and os.path.isdir(earlier) and os.path.realpath(earlier) != os.path.realpath(folder):
        yield (
            "%s pointed at %s, and this install points it at %s. Programs will no longer look in the first folder"
            % (name, earlier, folder)
        )
    for own in [name] + YIELDS_TO.get(name, []):
        if os.environ.get(own, folder) in (folder, os.environ.get("WHEELHOUSE_SET_" + own)):
            continue
        if name == "HF_HUB_CACHE":
            yield "%s is set in this shell, so a model in that cache is used instead of the same model in %s" % (
                own,
                folder,
            )
        else:
            yield "%s is set in this shell, so programs started from it will not look in %s" % (own, folder)
