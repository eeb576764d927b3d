"""Files that the job downloaded when it ran online. Each goes where the job will look for it."""

import os
import re

from ..bundle.assets import is_captured
from ..bundle.names import place_in
from ..placing.entry import carried_entry, text_entry
from ..system.failure import Failure
from ..system.filenames import is_within, path_expression
from ..system.trees import nearest_existing
from .hooks import HOME_VARIABLE, hook_path, hook_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..placing.entry import Area, Entry
    from .places import Places, Wanted

_HUB_CACHE = re.compile(r"/(model|dataset|space)s--[^/]+/snapshots/")


def want_captured(items, places, wanted):
    # type: (list[dict[str, Any]], Places, Wanted) -> None
    if not places.destination:
        return
    for_home = []
    for item in filter(is_captured, items):
        area, path = _place(item["destination"], places)
        entry = carried_entry(area, path, item, item["destination"])
        entry.keeps_users_file = True
        if item.get("link"):
            entry.link = os.path.relpath(_place(item["link"], places)[1], os.path.dirname(path))
        if item.get("variable"):
            wanted.variables[item["variable"]] = _place("/".join(item["destination"].split("/")[:2]), places)[1]
        wanted.uses_hub |= bool(_HUB_CACHE.search(item["destination"]))
        wanted.entries.append(entry)
        if item["destination"].startswith("home/"):
            for_home.append(entry)
    if for_home:
        _check_home(for_home[0].area.root, for_home, wanted)
    if any(map(is_captured, items)):
        wanted.entries.append(_home_hook(places))


def _home_hook(places):
    # type: (Places) -> Entry
    """Return the hook that records --home for later installs.

    Like any hook, it drops the variables that another environment has set, which would hide the captured files.
    """
    assert places.destination and places.environment
    path = hook_path(HOME_VARIABLE, places.destination)
    text = hook_text(HOME_VARIABLE, path_expression(places.named_home), places.destination.is_flat)
    return text_entry(places.environment, path, "variable", HOME_VARIABLE, text)


def _place(destination, places):
    # type: (str, Places) -> tuple[Area, str]
    """Return where a captured file goes.

    The first part of a destination says which folder the rest is in.
    """
    assert places.destination and places.environment and places.data
    top, _, rest = destination.partition("/")
    if top == "home":
        if not places.home:
            hint = "Specify the home folder of the account that runs the job with --home DIR."
            raise Failure("this bundle has files for a home folder, and yours does not exist", hint=hint)
        return places.home, place_in(places.home.root, rest)
    if top == "site-packages":
        return places.environment, place_in(places.destination.sites[0], rest)
    if top == "environment":
        return places.environment, place_in(places.destination.root, rest)
    return places.data, place_in(places.data_folder, destination)


def _check_home(home, entries, wanted):
    # type: (str, list[Entry], Wanted) -> None
    owner = os.stat(home).st_uid
    if os.name == "posix" and os.geteuid() == 0 != owner:
        # The account can make a link in its home folder, and root must not write for it where it could not.
        for folder in sorted({os.path.dirname(entry.path) for entry in entries}):
            real = os.path.realpath(nearest_existing(folder))
            if not is_within(real, home) and os.stat(real).st_uid != owner:
                summary = "%s leads to %s, which belongs to another user; nothing was changed" % (folder, real)
                raise Failure(summary, hint="Give that folder to the owner of %s, or remove the link." % home)
    verb = "would be" if wanted.dry_run else "are"
    wanted.notes.append("The captured files %s in %s. For another account, install with --home DIR." % (verb, home))
    cache, chosen = os.path.join(home, ".cache"), os.environ.get("XDG_CACHE_HOME")
    is_own_home = home == os.path.realpath(os.path.expanduser("~"))
    is_moved = chosen and is_own_home and os.path.realpath(chosen) != os.path.realpath(cache)
    if is_moved and any(is_within(entry.path, cache) for entry in entries):
        wanted.warnings.append(
            "XDG_CACHE_HOME is set in this shell, so programs started from it may not look in " + cache
        )
