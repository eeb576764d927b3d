"""The Hugging Face hub, through its own client, whose endpoint and token settings apply."""

import contextlib
import fnmatch
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from wheelhouse.cache.store import Cache
from wheelhouse.errors import FetchError, HashMismatchError, NotFoundError, OfflineError, WheelhouseError
from wheelhouse.model.records import Fetched
from wheelhouse.model.url import redact
from wheelhouse.observer import Observer
from wheelhouse.offline.bundle.names import is_plain
from wheelhouse.offline.system.locking import FileLock

_ADDRESS = re.compile(
    r"hf://(?:(?P<kind>model|dataset|space)s/)?(?P<name>[^/@]+(?:/[^/@]+)?)"
    r"(?:@(?P<revision>refs/(?:pr|convert)/[^/]+|[^/]+))?(?:/(?P<path>.*))?"
)
_WHOLE_SUMMARY = 1000  # a summary with fewer files than this has not been cut short


class Repo(msgspec.Struct, frozen=True):
    name: str
    revision: str = "main"
    kind: str = "model"

    def __str__(self) -> str:
        return f"hf://{'' if self.kind == 'model' else self.kind + 's/'}{self.name}@{self.revision}"


class Snapshot(msgspec.Struct):
    repo: Repo  # whose revision is a commit
    licence: str
    files: dict[str, str]  # each with its sha256, which the hub states only for large ones


def endpoint() -> str:
    """Return the hub that the user has named, for the cache's keys. Two hubs may have one name for different files."""
    return os.environ.get("HF_ENDPOINT", "").rstrip("/")


def is_commit(revision: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", revision))


def is_repo_address(place: str) -> bool:
    """Return whether this is the address of a hub repository.

    A bucket has no commits, so it is read like any object store.
    """
    return place.startswith("hf://") and not place.startswith("hf://buckets/")


def parse_address(place: str) -> tuple[Repo, str]:
    """Return the repository, and the path or pattern in it."""
    if not (match := _ADDRESS.fullmatch(place)):
        raise NotFoundError(
            f"{place} does not specify a repository", hint="Write it as hf://OWNER/NAME[@REVISION][/PATH]."
        )
    return Repo(match["name"], unquote(match["revision"] or "main"), match["kind"] or "model"), match["path"] or ""


def files_below(snapshot: Snapshot, path: str) -> dict[str, str]:
    """List the files in a folder or pattern, by their paths below it."""
    base = re.sub(r"[^/]*\*.*", "", path) if "*" in path else path.rstrip("/") + "/" if path else ""
    names = [name for name in snapshot.files if name.startswith(base)]
    if "*" in path:
        names = [name for name in names if fnmatch.fnmatchcase(name, path.replace("**/", "*"))]
        names = [name for name in names if "**" in path or name.count("/") == path.count("/")]
    if not names:
        raise NotFoundError(f"{snapshot.repo} has no {path or 'file'}", hint="Check the name, or end it with *.")
    return {name.removeprefix(base): name for name in names}


class Hub:
    def __init__(self, cache: Cache, observer: Observer, *, offline: bool) -> None:
        self._cache, self._observer, self._offline = cache, observer, offline

    def snapshot(self, repo: Repo) -> Snapshot:
        """List a repository. The hub is not asked about a commit that it has listed before."""
        if known := self._cache.read_record("metadata", f"tree {endpoint()} {repo}", Snapshot):
            return known
        with self._asking(repo) as client:
            found = client.HfApi().repo_info(
                repo.name, revision=repo.revision, repo_type=repo.kind, files_metadata=True
            )
            if not is_commit(found.sha or ""):
                raise FetchError(f"the hub's response for {repo} has no commit")
            pinned = Repo(repo.name, found.sha, repo.kind)
            stated = _list_files(client, pinned, found.siblings or ())
        if not all(is_plain(name, False) for name in stated):
            raise FetchError(f"the hub's response for {repo} refers to a file outside the repository")
        # Without access to a gated repository, the hashes are asterisks. Such a list must not outlast a sign-in.
        files = {name: "" if "*" in stated[name] else stated[name] for name in sorted(stated)}
        snapshot = Snapshot(pinned, _licence(found), files)
        if files == stated:
            self._cache.write_record("metadata", f"tree {endpoint()} {pinned}", snapshot)
        return snapshot

    def fetch(self, snapshot: Snapshot, path: str) -> Fetched:
        repo, stated = snapshot.repo, snapshot.files[path]
        key, name = f"{endpoint()} {repo}/{path}", f"{repo.name}/{path}"
        folder = self._cache.partial(key)
        with FileLock(f"{folder}.lock"):
            if kept := self._cache.get(stated or (self._cache.read("metadata", key) or b"").decode()):
                return kept
            self._observer.download_started(name, None)
            complete = False
            try:
                with self._asking(repo) as client:
                    place = client.hf_hub_download(
                        repo.name,
                        path,
                        revision=repo.revision,
                        repo_type=repo.kind,
                        local_dir=folder,
                        tqdm_class=self._progress(client, name),
                    )
                fetched = self._cache.add(Path(place))
                shutil.rmtree(folder, ignore_errors=True)
                if stated and stated != fetched.sha256:
                    raise HashMismatchError(f"{repo}/{path}", f"sha256:{stated}", f"sha256:{fetched.sha256}")
                complete = True
            finally:
                self._observer.download_ended(name, complete=complete)
            self._cache.write("metadata", key, fetched.sha256.encode())
        return fetched

    def _progress(self, client: Any, name: str) -> type:
        """Return a class of progress bar that tells the observer, and prints nothing."""
        observer = self._observer

        def start(bar: Any, *_: object, initial: int = 0, **__: object) -> None:
            client.utils.tqdm.__init__(bar, disable=True, initial=initial)

        def update(bar: Any, count: int = 1) -> None:
            bar.n += count
            observer.download_advanced(name, int(bar.n))

        return type("Progress", (client.utils.tqdm,), {"__init__": start, "update": update})

    @contextlib.contextmanager
    def _asking(self, repo: Repo) -> Iterator[Any]:
        if self._offline:
            raise OfflineError(str(repo))
        try:
            import huggingface_hub
            from huggingface_hub import errors
        except ImportError:
            raise FetchError(f"{repo.name} needs huggingface_hub", hint="Run: pip install huggingface_hub") from None
        sign_in = "sign in with `hf auth login`, or set HF_TOKEN."
        try:
            yield huggingface_hub
        except errors.GatedRepoError:
            raise FetchError(f"{repo.name} is gated", hint=f"Accept its terms on the hub, then {sign_in}") from None
        except errors.RepositoryNotFoundError:
            hint = f"Check its name. If it is private, {sign_in}"
            raise NotFoundError(
                f"the {repo.kind} {repo.name} was not found on the hub, or you do not have access to it", hint=hint
            ) from None
        except errors.RevisionNotFoundError:
            hint = "Specify a branch, a tag or a commit. If an earlier bundle pinned this one, add --upgrade."
            raise NotFoundError(f"{repo.name} has no revision {repo.revision}", hint=hint) from None
        except WheelhouseError:
            raise
        except Exception as error:  # the client lets those of its HTTP library through
            reason = redact(str(error) or type(error).__name__).strip().splitlines()[0]
            hint = "Check HF_ENDPOINT, HF_HUB_OFFLINE and the proxy variables, which huggingface_hub reads."
            raise FetchError(f"cannot download {repo.name} from the hub: {reason}", hint=hint) from None


def _list_files(client: Any, repo: Repo, summary: Sequence[Any]) -> dict[str, str]:
    """Return each file with its stated sha256. The hub's summary is cut short for a large repository, and its tree is
    not.
    """
    try:
        tree = list(
            client.HfApi().list_repo_tree(repo.name, recursive=True, revision=repo.revision, repo_type=repo.kind)
        )
    except client.errors.HfHubHTTPError as error:
        if error.response.status_code not in (404, 405, 501) or len(summary) >= _WHOLE_SUMMARY:
            raise
        tree = []  # some company mirrors do not serve it
    files = {file.rfilename: file for file in summary}
    files |= {entry.path: entry for entry in tree if isinstance(entry, client.hf_api.RepoFile)}
    return {name: file.lfs.sha256 if file.lfs else "" for name, file in files.items()}


def _licence(found: Any) -> str:
    card = found.card_data or {}
    tagged = [tag.removeprefix("license:") for tag in found.tags or () if tag.startswith("license:")]
    stated = card.get("license") or tagged
    if stated in ("other", ["other"]):
        stated = card.get("license_name") or stated
    return " AND ".join(map(str, stated)) if isinstance(stated, list) else str(stated)
