"""What a dry run can tell of a workspace, with nothing fetched."""

import os
from collections.abc import Iterable
from pathlib import Path

from wheelhouse.assets.bazel.distdir import caveats
from wheelhouse.assets.bazel.gaps import by_place, gaps_warning
from wheelhouse.assets.bazel.workspace import read_workspace
from wheelhouse.model.url import Url
from wheelhouse.observer import Observer


def preview_workspaces(folders: Iterable[str], observer: Observer) -> tuple[str, ...]:
    """Return a line for each download that would be carried. The rest is listed in a warning."""
    workspaces = [read_workspace(Path(os.path.expanduser(folder))) for folder in dict.fromkeys(folders)]
    archives = [rule for workspace in workspaces for rule in workspace.archives]
    gaps = [gap for workspace in workspaces for gap in workspace.unread]
    if lines := by_place([*gaps, *(gap for rule in archives for gap in caveats(rule, "..."))]):
        observer.warn(gaps_warning(lines))
    carried = [f"{rule.origin}: {rule.name}, {Url(rule.urls[0])}" for rule in archives]
    for workspace in workspaces:
        carried += [
            f"{rule.origin}: {rule.name}, {Url(rule.remote)} at {rule.revision}" for rule in workspace.checkouts
        ]
    return tuple(dict.fromkeys(carried))
