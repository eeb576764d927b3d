"""Looks for the settings file that has the project's policy."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from wheelhouse.contents.paths import kind_of
from wheelhouse.job.network_options import SettingsOptions
from wheelhouse.job.settings_file import chosen_settings, settings_in


def repository_root() -> Path | None:
    return next((folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / ".git").exists()), None)


def has_policy(options: SettingsOptions) -> bool:
    settings = chosen_settings(options.config, no_config=options.no_config)
    if settings and "audit" in settings.table:
        return True
    return not (options.config or options.no_config) and policy_above() is not None


def policy_above() -> Path | None:
    """Return the nearest settings with an [audit] table above the working folder."""
    for folder in _folders_above():
        # What is audited does not choose its own rules, and nor does whoever can write in /tmp.
        if kind_of(folder) != "bundle" and not folder.stat().st_mode & stat.S_ISVTX:
            settings = settings_in(Path(os.path.relpath(folder)))
            if settings and "audit" in settings.table:
                return settings.path
    return None


def _folders_above() -> Iterator[Path]:
    folder, top = Path.cwd(), repository_root() or Path.home()
    while folder not in (top, folder.parent):
        folder = folder.parent
        if os.access(folder, os.R_OK):
            yield folder
