"""The variables that point at data. A .pth file sets each when the environment's Python starts."""

import os
import re

from ..placing.entry import text_entry
from ..system.filenames import is_within, portable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..environment.destination import Destination
    from .places import Places, Wanted

# With any of these, the user has chosen a cache of their own, or a hub that can be reached.
_CACHES = ["HF_HOME", "HUGGINGFACE_HUB_CACHE", "TRANSFORMERS_CACHE"]
_YIELDS_TO = {"HF_HUB_CACHE": _CACHES, "HF_HUB_OFFLINE": ["HF_ENDPOINT", "TRANSFORMERS_OFFLINE"]}
_HOOK = "import os, sys; any(map(os.environ.__contains__, %r)) or os.environ.update({%r: %s})\n"


def want_variables(items, places, wanted):
    # type: (list[dict[str, Any]], Places, Wanted) -> None
    """One file for each, so that the variables of several bundles add up."""
    destination = places.destination
    if not (destination and places.environment):
        return
    values = {}
    for name, folder in sorted(wanted.variables.items()):
        values[name] = _spelt(folder, destination)
        wanted.notes.append("Its Python %s %s to %s." % ("would set" if wanted.dry_run else "sets", name, folder))
        for own in (own for own in [name] + _YIELDS_TO.get(name, []) if os.environ.get(own, folder) != folder):
            wanted.warnings.append(
                "%s is set here, and a program that runs with it will not look in %s" % (own, folder)
            )
    if set(values).intersection(["HF_HUB_CACHE"] + _CACHES):  # or each load would first wait for the hub
        values["HF_HUB_OFFLINE"] = "'1'"
    for name in sorted(values):
        path = os.path.join(destination.sites[0], "wheelhouse-%s.pth" % name)
        text = _HOOK % ([name] + _YIELDS_TO.get(name, []), name, values[name])
        wanted.entries.append(text_entry(places.environment, path, "variable", name, text))


def _spelt(folder, destination):
    # type: (str, Destination) -> str
    """As an expression in ASCII, which a .pth file needs. One inside an environment follows it when it is copied."""
    is_inside = destination.virtual and is_within(folder, destination.root)
    path = os.path.relpath(folder, destination.root) if is_inside else folder
    escaped = re.sub(r"[^-a-zA-Z0-9_./]", lambda match: "\\x%02x" % ord(match.group()), portable(path))
    text = "getattr(os, 'fsdecode', str)(b'%s')" % escaped
    return "os.path.join(sys.prefix, %s)" % text if is_inside else text
