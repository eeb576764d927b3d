"""The files that a job asks for, checked before anything is fetched."""

import fnmatch
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from wheelhouse.assets.files.options import FileEntry
from wheelhouse.assets.stores import STORE_PACKAGES
from wheelhouse.errors import UsageError
from wheelhouse.model.url import Url, scheme_of
from wheelhouse.observer import Observer
from wheelhouse.offline.bundle.names import escapes
from wheelhouse.targets.target import Target


@dataclass(frozen=True, slots=True)
class WantedFile:
    places: tuple[str, ...]  # URLs or paths of the same content, in the order in which to try them
    sha256: str = ""
    destination: str = ""  # with a final slash, the folder to put it in
    targets: tuple[str, ...] = ()
    executable: bool | None = None
    variable: str = ""
    folder: str | None = None  # that the variable points at; None for the entry's own


def read_files(entries: Sequence[FileEntry], targets: Sequence[Target], observer: Observer) -> list[WantedFile]:
    files, problems = [], []
    for number, entry in enumerate(entries, 1):
        try:
            if wanted := _read_file(entry, targets, observer):
                files.append(wanted)
        except ValueError as fault:
            problems.append(f"file {number}: {fault}")
    if problems:
        raise UsageError("the files to include are not valid", problems)
    return files


def _read_file(entry: FileEntry, targets: Sequence[Target], observer: Observer) -> WantedFile | None:
    places = [place for place in (entry.url, entry.path, *entry.mirrors) if place is not None]
    if not places or not all(places) or (entry.url and entry.path):
        raise ValueError("specify either a url or a path")
    sha256 = entry.sha256
    for position, place in enumerate(places):
        if scheme_of(place) not in ("", "file", "http", "https", *STORE_PACKAGES):
            raise ValueError(
                f"{Url(place)}: only http, https, file, {', '.join(STORE_PACKAGES)} and paths are supported"
            )
        places[position], _, digest = place.partition("#sha256=")
        sha256 = sha256 or digest
    sha256 = sha256.strip().lower().removeprefix("sha256:")
    if sha256 and not re.fullmatch(r"[0-9a-f]{64}", sha256):
        raise ValueError(f"{Url(places[0])}: its sha256 is not 64 hex digits")
    destination = _below_files_to(entry.destination)
    variable, names_folder, folder = entry.variable.partition("=")
    if entry.variable and not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII):
        raise ValueError(f"the variable {entry.variable} must be NAME or NAME=FOLDER")
    if entry.destination and not destination:
        destination = "./"
    patterns = [target.lower() for target in entry.targets]
    chosen = {pattern: [target.name for target in targets if _matches(pattern, target)] for pattern in patterns}
    names = tuple(target.name for target in targets if any(target.name in found for found in chosen.values()))
    if patterns and not names:
        observer.warn(f"{Url(places[0])} is left out: it is for {', '.join(patterns)}, and no target has that name")
        return None
    if not any(scheme_of(place) or os.path.exists(os.path.expanduser(place)) for place in places):
        raise ValueError(f"{places[0]} does not exist")
    pointed_at = _below_files_to(folder).rstrip("/") if names_folder else None
    return WantedFile(tuple(places), sha256, destination, names, entry.executable, variable, pointed_at)


def _below_files_to(written: str) -> str:
    path = re.sub(r"(?<![^/])\.(/+|$)|(?<=/)/+", "", written.replace("\\", "/"))
    if path.startswith("~/") or escapes(path):
        raise ValueError(f"the destination {path} must be a relative path, inside the --files-to folder")
    return path


def _matches(pattern: str, target: Target) -> bool:
    from wheelhouse.targets.systems import presets

    aliases = [
        alias for preset in presets() if preset.name == target.preset for alias in (preset.name, *preset.aliases)
    ]
    names = (target.name, f"{target.name}.json", target.slug, *aliases)
    return any(fnmatch.fnmatchcase(name.lower(), pattern) for name in names)
