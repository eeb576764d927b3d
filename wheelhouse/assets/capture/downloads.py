"""Finds what a run added to its folders, and sorts that into models and other files."""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wheelhouse.assets.capture.screening import is_by_product, is_credentials, secret_in
from wheelhouse.assets.capture.settings import Settings
from wheelhouse.assets.hub import Repo, is_commit
from wheelhouse.cache.store import Cache
from wheelhouse.errors import BundleError
from wheelhouse.host.text import some_of
from wheelhouse.model.records import Fetched
from wheelhouse.observer import Observer
from wheelhouse.targets.root import resolve_in

Listing = Mapping[str, tuple[int, int]]  # each file and link, with its size and time
FOLDERS = ("env", "home", "tmp")  # of a run

# Some libraries keep their cache in the temporary folder, which a server empties. A variable names another place.
_TEMPORARY_CACHES = {
    "data-gym-cache": "TIKTOKEN_CACHE_DIR",
    "fastembed_cache": "FASTEMBED_CACHE_PATH",
    "tfhub_modules": "TFHUB_CACHE_DIR",
    "llama_index": "LLAMA_INDEX_CACHE_DIR",
}
_SITE = re.compile(r"env/(?:lib(?:64)?/[^/]+|Lib)/site-packages/(.+)", re.DOTALL)
_HUB = r"(?:home/\.cache/huggingface/hub|env/share/wheelhouse/huggingface)/"
_MODEL_FILE = re.compile(rf"({_HUB}models--([\w.-]+))/snapshots/(\w+)/(.+)", re.ASCII)
# The client's own bookkeeping, and the blobs that the snapshots link to.
_HUB_INTERNALS = re.compile(rf"{_HUB}(?:models--|[^/]+/blobs/|(?![^/]+--[^/]+/))")


@dataclass(frozen=True, slots=True)
class CapturedFile:
    content: Fetched
    executable: bool
    link: str  # the destination of the file that it is a link to
    variable: str


@dataclass(slots=True)
class Downloads:
    files: dict[str, CapturedFile] = field(default_factory=dict)  # by destination
    models: dict[Repo, tuple[str, dict[str, Fetched]]] = field(default_factory=dict)  # the commit, and its files
    unplaced: list[str] = field(default_factory=list)  # what the run left in the temporary folder
    by_products: list[str] = field(default_factory=list)  # left out for their names, although they have content


def list_run(folder: Path) -> Listing:
    found = {}
    for top in FOLDERS:
        for parent, folders, files in os.walk(folder / top):
            for name in (*folders, *files):
                status = os.lstat(path := Path(parent, name))
                if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                    found[path.relative_to(folder).as_posix()] = status.st_size, status.st_mtime_ns
    return found


class DownloadCollector:
    """`folder` is that of the run. It lies below `root` as it lay below / in the sandbox, so links can be followed."""

    def __init__(self, root: Path, folder: Path, settings: Settings, cache: Cache, observer: Observer) -> None:
        self._root, self._folder = root.resolve(), folder.resolve()
        self._settings, self._cache, self._observer = settings, cache, observer

    def collect(self, before: Listing) -> Downloads:
        """Move what is new since `before` into the cache."""
        after, found = list_run(self._folder), Downloads()
        names = [name for name in sorted(after) if not is_by_product(name) and not _is_hub_internal(name)]
        if changed := [name for name in names if name in before and before[name] != after[name]]:
            self._warn("the command changed these installed files, and the changes are not included", changed)
        added = [name for name in names if name not in before]
        _refuse_packages(added)
        found.unplaced = [name.removeprefix("tmp/") for name in added if not _destination(name)]
        unwanted = (name for name in sorted(after.keys() - before.keys()) if is_by_product(name) and after[name][0])
        found.by_products = [_shown(name) for name in unwanted if _destination(name) and "/__pycache__/" not in name]
        ends = self._screened(dict(self._ends([name for name in added if _destination(name)])))
        modes = {end: (self._folder / end).stat().st_mode for end in ends.values()}
        contents = {end: self._cache.add(self._folder / end) for end in modes}
        for name, end in ends.items():
            if model := _model_file(name):
                for repo in self._revisions(*model.group(1, 2, 3)):
                    found.models.setdefault(repo, (model[3], {}))[1][model[4]] = contents[end]
                continue
            is_link = end != name and end in ends and not _model_file(end)
            found.files[_destination(name)] = CapturedFile(
                contents[end],
                os.name == "posix" and bool(modes[end] & stat.S_IXUSR),
                _destination(end) if is_link else "",
                _TEMPORARY_CACHES[name.split("/")[1]] if name.startswith("tmp/") else "",
            )
        return found

    def _ends(self, added: list[str]) -> Iterator[tuple[str, str]]:
        """Yield each file with the one that has its bytes.

        A link to a folder becomes links to the new files in that.
        """
        stray = []
        for name in added:
            path = Path(os.path.realpath(self._folder / name))
            if not path.is_relative_to(self._folder):  # an absolute link, which must not be followed on this machine
                path = resolve_in(self._root, (self._folder / name).relative_to(self._root).as_posix())
            if not (path.is_relative_to(self._folder) and (path.is_file() or path.is_dir())):
                stray.append(name)
                continue
            end = path.relative_to(self._folder).as_posix()
            if path.is_file():
                yield name, end
            else:
                inside = (one for one in added if one.startswith(f"{end}/") and not (self._folder / one).is_symlink())
                yield from ((name + one.removeprefix(end), one) for one in inside)
        if stray:
            self._warn("these links point outside the captured folders, and are not included", stray)

    def _screened(self, ends: Mapping[str, str]) -> dict[str, str]:
        spellings, safe = self._settings.spellings(), {}
        for name, end in ends.items():
            if is_credentials(name) or is_credentials(end):
                self._warn("this file is not included, because it is known to hold credentials", [name])
            elif variable := secret_in(name, self._folder / end, spellings):
                self._warn(f"this file is not included, because it contains a secret from {variable}", [name])
            else:
                safe[name] = end
        return safe

    def _revisions(self, folder: str, spelt: str, commit: str) -> list[Repo]:
        """Return the branches and tags by which the job asked for a commit, or else the commit itself."""
        refs = self._folder / folder / "refs"
        files = (path for path in sorted(refs.rglob("*")) if path.is_file() and not path.is_symlink())
        names = [path.relative_to(refs).as_posix() for path in files if path.read_bytes().strip() == commit.encode()]
        return [Repo(spelt.replace("--", "/"), revision) for revision in names or [commit]]

    def _warn(self, text: str, names: list[str]) -> None:
        shown = [_shown(name) for name in names]
        self._observer.warn(self._settings.hide(f"{text}: {some_of(shown)}"))


def _shown(name: str) -> str:
    return re.sub("^home/", "~/", _destination(name) or name)


def _destination(name: str) -> str:
    """Return where a file of the run goes on the server. Empty for a temporary file."""
    top, _, rest = name.partition("/")
    if top == "tmp":
        cache, is_folder, _ = rest.partition("/")
        return f"caches/{rest}" if is_folder and cache in _TEMPORARY_CACHES else ""
    if site := _SITE.fullmatch(name):
        return f"site-packages/{site[1]}"
    return f"environment/{rest}" if top == "env" else name


def _model_file(name: str) -> re.Match[str] | None:
    match = _MODEL_FILE.fullmatch(name)
    return match if match and is_commit(match[3]) else None


def _is_hub_internal(name: str) -> bool:
    return bool(_HUB_INTERNALS.match(name)) and not _model_file(name)


def _refuse_packages(added: list[str]) -> None:
    """Refuse Python packages among the captured files.

    As plain files, they would pass by the lock, the audit and the installer's own record.
    """
    pattern = re.compile(r"(?:env|home/\.local)/.*site-packages/([^/]+)-([^/-]+)\.dist-info/METADATA")
    if packages := [f"{match[1]}=={match[2]}" for name in added if (match := pattern.fullmatch(name))]:
        hint = "Add them to the requirements, by name, file or URL. Then the command does not have to install them."
        raise BundleError("the command installed packages, so no bundle was written", packages, hint)
