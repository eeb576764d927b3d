"""The user's own files and folders, from this host, the web or an object store."""

import os
import posixpath
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from wheelhouse.assets import hub, stores
from wheelhouse.assets.asset_set import AssetSet, folders_of, portable
from wheelhouse.assets.fetching import Fetcher, path_of, pin_of
from wheelhouse.assets.files.folders import files_in
from wheelhouse.assets.files.wanted import WantedFile
from wheelhouse.assets.kind import AssetJob
from wheelhouse.assets.stores import STORE_PACKAGES
from wheelhouse.contents.assets import Asset
from wheelhouse.errors import FetchError, InputError
from wheelhouse.host.workers import fetch_all
from wheelhouse.model.url import Url, filename_in, scheme_of
from wheelhouse.offline.bundle.names import is_plain
from wheelhouse.targets.target import Target


@dataclass(frozen=True, slots=True)
class _Single:
    wanted: WantedFile
    places: tuple[str, ...]
    destination: str
    folder: str  # that the entry's variable points at
    link: str = ""  # the destination of the file that it is a link to
    commit: tuple[str, str] = ("", "")  # on the hub, with its pin
    entry: str = ""  # as in an Asset


def load_files(files: Sequence[WantedFile], job: AssetJob, fetcher: Fetcher, assets: AssetSet) -> None:
    fetcher.observer.stage("Fetching files")
    avoided = {path.resolve() for path in (*job.avoided, fetcher.cache.root)}
    named = {path.resolve() for wanted in files if (path := path_of(wanted.places[0]))}
    groups = fetch_all(files, lambda wanted: _expand(wanted, fetcher, avoided, named))
    singles = [single for group in groups for single in group]
    singles = sorted(dict.fromkeys(singles), key=lambda single: bool(single.link))  # a member is not named for a link
    problems = [
        problem
        for target in job.targets
        for check in (_clashes, _stray_variables)
        for problem in check([single for single in singles if _is_for(single, target)], target)
    ]
    if problems:
        raise InputError(
            "some files have no valid destination",
            dict.fromkeys(problems),
            "Set their destination in wheelhouse.toml, or rename them.",
        )

    def hashes(single: _Single) -> dict[str, str]:
        return {"sha256": single.wanted.sha256} if single.wanted.sha256 else {}

    arrived = fetch_all(singles, lambda single: fetcher.fetch(single.destination, single.places, hashes(single)))
    for single, (fetched, pin) in zip(singles, arrived, strict=True):
        executable, (commit, commit_pin) = single.wanted.executable, single.commit
        local = path_of(single.places[0]) == fetched.path and sys.platform != "win32"
        if executable is None:
            executable = local and bool(fetched.path.stat().st_mode & 0o100)
        assets.items.append(
            Asset(
                "file",
                single.destination.rpartition("/")[2],
                assets.add_once(f"files/{single.destination}", fetched),
                fetched.sha256,
                fetched.size,
                single.destination,
                executable,
                single.wanted.targets,
                tuple(str(Url(place)) for place in single.places if not path_of(place)),
                commit,
                pin=commit_pin or pin,
                link=single.link,
                variable=single.wanted.variable,
                folder=single.folder if single.wanted.variable else "",
                private=local and not fetched.path.stat().st_mode & 0o044,
                entry=single.entry,
            )
        )


def _expand(wanted: WantedFile, fetcher: Fetcher, avoided: Collection[Path], named: Collection[Path]) -> list[_Single]:
    first, path = wanted.places[0], path_of(wanted.places[0])
    below: dict[str, str] | None = None
    links: dict[str, str] = {}
    commit = "", ""
    if path:
        name = os.path.basename(os.path.abspath(path))
        if path.is_dir():
            below = {
                file.relative_to(path).as_posix(): str(file)
                for file in files_in(path, avoided, named, fetcher.observer)
            }
            links = _links(path, below)
            if not below:
                raise InputError(f"{path} contains no files")
        elif not path.is_file() and (path.exists() or len(wanted.places) == 1):
            raise InputError(f"{path} is not a regular file" if path.exists() else f"{path} does not exist")
    elif scheme_of(first) in STORE_PACKAGES:
        name = [part for part in first.split("/") if part and "*" not in part][-1]
        try:
            if hub.is_repo_address(first):
                repo, within = hub.parse_address(first)
                snapshot, pin = fetcher.snapshot(repo)
                commit = snapshot.repo.revision, pin
                name = posixpath.basename(re.sub(r"[^/]*\*.*", "", f"{repo.name}/{within}").rstrip("/"))
                if within in snapshot.files:
                    first = f"{snapshot.repo}/{within}"
                else:
                    below = {key: f"{snapshot.repo}/{file}" for key, file in hub.files_below(snapshot, within).items()}
            elif first.endswith("/") or not (wanted.sha256 or (fetcher.offline and fetcher.held(pin_of(first)))):
                fetcher.go_online(first)
                below = stores.objects_below(first)
        except FetchError:
            if len(wanted.places) == 1 or first.endswith("/") or "*" in first:
                raise
    else:
        name = filename_in(first).replace("/", "_") if str(Url(first)).count("/") > 2 else ""
    destination = wanted.destination.removeprefix("./")
    if below is None:
        destination += name if destination[-1:] in ("", "/") else ""
        pointed_at = posixpath.dirname(destination) if wanted.folder is None else wanted.folder
        return [_Single(wanted, (first, *wanted.places[1:]), destination, pointed_at, commit=commit, entry=destination)]
    if wanted.sha256:
        raise InputError(
            f"{first} is a folder, so it cannot have one sha256",
            hint="Remove the sha256. Each file in the folder gets its own hash.",
        )
    folder = (destination.rstrip("/") + "/").lstrip("/") if wanted.destination else f"{name}/"
    return [
        _Single(
            wanted,
            (place, *(_joined(mirror, relative) for mirror in wanted.places[1:])),
            folder + relative,
            folder.rstrip("/") if wanted.folder is None else wanted.folder,
            folder + links[relative] if relative in links else "",
            commit,
            folder if folder == f"{name}/" else f"{folder} from {name}",
        )
        for relative, place in below.items()
    ]


def _links(folder: Path, files: Mapping[str, str]) -> dict[str, str]:
    """Return those of its files that are links to another of them."""
    top = folder.resolve()
    ends = {name: Path(place).resolve() for name, place in files.items() if os.path.islink(place)}
    inside = {name: end.relative_to(top).as_posix() for name, end in ends.items() if end.is_relative_to(top)}
    return {name: end for name, end in inside.items() if end in files}


def _joined(mirror: str, path: str) -> str:
    return f"{mirror.rstrip('/')}/{quote(path) if scheme_of(mirror) in ('http', 'https', 'file') else path}"


def _is_for(single: _Single, target: Target) -> bool:
    return not single.wanted.targets or target.name in single.wanted.targets


def _stray_variables(singles: Sequence[_Single], target: Target) -> Iterator[str]:
    folders: dict[str, str] = {}
    for single in (single for single in singles if single.wanted.variable):
        name, folder = single.wanted.variable, single.folder
        if (other := folders.setdefault(name, folder)) != folder:
            yield f"{name} would point at both {other or '.'} and {folder or '.'}; write it as {name}=FOLDER"
        elif folder and not single.destination.startswith(f"{folder}/"):
            yield f"{name} points at {folder}, and {single.destination} is not in that folder"


def _clashes(singles: Sequence[_Single], target: Target) -> Iterator[str]:
    """Yield all that would stop these files from being put in place on the target."""
    fold = str if target.is_linux else str.casefold
    folders = {fold(folder) for single in singles for folder in folders_of(single.destination)}
    seen: dict[str, _Single] = {}
    for single in singles:
        place, destination = str(Url(single.places[0])), single.destination
        other = seen.setdefault(fold(destination), single)
        parts = destination.split("/")
        if not is_plain(destination, windows=False):
            yield f"{place} does not end in a valid file name"
        elif any("\ud800" <= letter <= "\udfff" for letter in destination):
            yield f"the name of {place!a} is not UTF-8"
        elif any(len(portable(part).encode()) > 255 for part in parts):
            yield f"the name of {place} is too long"
        elif target.system == "windows" and portable(f"/{destination}") != f"/{destination}":
            yield f"Windows does not allow the name {destination}"
        elif (other.places[0], other.wanted.sha256) != (single.places[0], single.wanted.sha256):
            yield f"{Url(other.places[0])} and {place} would both be {destination}"
        elif fold(destination) in folders:
            yield f"{destination} would be both a file and a folder"
