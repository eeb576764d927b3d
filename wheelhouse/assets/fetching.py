"""Fetches a file from the first of its mirrors that has it, and checks it against its hash."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from wheelhouse.assets import stores
from wheelhouse.assets.hub import Hub, Repo, Snapshot, endpoint, is_repo_address, parse_address
from wheelhouse.assets.stores import STORE_PACKAGES
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.errors import (
    FetchError,
    HashMismatchError,
    NotFoundError,
    OfflineError,
    UnreachableError,
)
from wheelhouse.host.hashing import digests_of, measure
from wheelhouse.host.workers import fetch_all
from wheelhouse.index.repository import Repository
from wheelhouse.model.records import DistFile, Fetched
from wheelhouse.model.url import Url, filename_in, is_remote, local_path, redact, scheme_of
from wheelhouse.network import sign_in
from wheelhouse.observer import Observer

_WEB_PAGES = (".html", ".htm", ".xhtml")


def path_of(place: str) -> Path | None:
    return local_path(place) if scheme_of(place) else Path(os.path.expanduser(place))


class Fetcher:
    def __init__(
        self, repository: Repository, observer: Observer, earlier: Assets, *, upgrade: bool, offline: bool
    ) -> None:
        self.cache, self.observer, self.offline = repository.cache, observer, offline
        self._repository, self._upgrade = repository, upgrade
        self._earlier = {item.pin: item for item in earlier.items if item.pin}
        self._silent: set[str] = set()  # hosts
        self._snapshots: dict[str, Snapshot] = {}  # by pin
        self._hub = Hub(self.cache, observer, offline=offline)

    def earlier(self, pin: str) -> Asset | None:
        """Return what a base, or the bundle that is being replaced, carried for this."""
        return None if self._upgrade else self._earlier.get(pin)

    def all_earlier(self) -> list[Asset]:
        return [] if self._upgrade else [*self._earlier.values()]

    def held(self, pin: str, field: str = "sha256") -> str:
        """Return what a base, or the bundle that is being replaced, has pinned.

        If there is none and --offline is set, return what the cache last saw.
        """
        if earlier := self.earlier(pin):
            return str(getattr(earlier, field))
        if pin and self.offline:
            return (self.cache.read("metadata", f"last {field} of {pin} {endpoint()}") or b"").decode()
        return ""

    def remember(self, pin: str, value: str, field: str = "sha256") -> None:
        """Note what was fetched, for a later run with --offline. The cache itself pins nothing."""
        if pin:
            self.cache.write("metadata", f"last {field} of {pin} {endpoint()}", value.encode())

    def go_online(self, what: str) -> None:
        """Raise if --offline is set.

        For all that does not go through the repository, which minds --offline itself.
        """
        if self.offline:
            raise OfflineError(what)

    def snapshot(self, repo: Repo) -> tuple[Snapshot, str]:
        """Return a repository of the hub, at its pinned commit or else the current one. Also returns its pin."""
        pin = pin_of(str(repo))
        if pin not in self._snapshots:  # a branch may move while the job runs, so the first answer counts
            found = self._hub.snapshot(Repo(repo.name, self.held(pin, "version") or repo.revision, repo.kind))
            self.remember(pin, self._snapshots.setdefault(pin, found).repo.revision, "version")
        return self._snapshots[pin], pin

    def hub_files(self, snapshot: Snapshot, names: Sequence[str]) -> list[Fetched]:
        try:
            return fetch_all(names, lambda name: self._hub.fetch(snapshot, name))
        except FetchError:
            if len(names) == 1:
                raise
        # The hub's client has its own connections, and a proxy may have refused some. What has arrived is cached.
        return [self._hub.fetch(snapshot, name) for name in names]

    def download(self, url: str) -> Fetched:
        """Download the current content of something that is expected to change."""
        if (path := path_of(url)) and not path.exists():
            raise NotFoundError(f"{path} does not exist")
        return self._unchecked(url, {}, held=False)

    def fetch(self, what: str, places: Sequence[str], hashes: Mapping[str, str]) -> tuple[Fetched, str]:
        """Download a file.

        Also returns the file's pin, where no hash was given for something on another machine.
        """
        pin = "" if hashes or all(map(path_of, places)) else pin_of(places[0])
        if held := self.held(pin):
            self.observer.detail(f"{what} is pinned to sha256:{held}, its hash when it was first downloaded")
        expected = {"sha256": held} if held else hashes
        fetched = self._first(what, places, expected, held=bool(held))
        self.remember(pin, fetched.sha256)
        return fetched, pin

    def _first(self, what: str, places: Sequence[str], expected: Mapping[str, str], *, held: bool) -> Fetched:
        problems, mismatches, hints = list[str](), list[str](), list[str]()
        # A host that has not answered once costs its retries only where no other mirror has the file.
        for place in sorted(places, key=lambda place: Url(place).host in self._silent):
            try:
                fetched = self._one(place, expected, held=held)
            except HashMismatchError as error:
                mismatches.append(f"received {error.received} from {Url(place)}")
            except FetchError as error:
                problems.append(redact(error.summary))
                if not isinstance(error, NotFoundError):
                    hints.append(error.hint)
                if isinstance(error, UnreachableError):
                    self._silent.add(Url(place).host)
            else:
                for mismatch in mismatches:
                    self.observer.warn(
                        f"{what}: expected {_spelt(expected)} and {mismatch}; it was downloaded from another mirror"
                    )
                for problem in problems:
                    self.observer.detail(f"{what}: {problem}; it was downloaded from another mirror")
                return fetched
        if not mismatches:
            raise FetchError(
                f"{what} could not be downloaded",
                problems,
                next(filter(None, hints), "Check its URL, or add a mirror."),
            )
        if held:
            summary, hint = (
                f"{what} has changed since it was first downloaded",
                "To accept the new version, add --upgrade.",
            )
        else:
            summary, hint = (
                f"{what} does not match its hash",
                "The file may be damaged or tampered with. Find the cause before you change the hash.",
            )
        raise FetchError(summary, [f"expected {_spelt(expected)}", *mismatches, *problems], hint)

    def _one(self, place: str, expected: Mapping[str, str], *, held: bool) -> Fetched:
        fetched = self._unchecked(place, expected, held=held)
        if is_remote(place) and (held or not expected):
            _refuse_web_page(place, fetched)
        for name, digest in digests_of(fetched, expected).items():
            if digest != expected[name]:
                raise HashMismatchError(str(Url(place)), f"{name}:{expected[name]}", f"{name}:{digest}")
        return fetched

    def _unchecked(self, place: str, expected: Mapping[str, str], *, held: bool) -> Fetched:
        if path := path_of(place):
            try:
                return measure(path)
            except OSError as error:
                raise FetchError(f"cannot read {path}: {error.strerror}") from None
        if is_repo_address(place):
            repo, name = parse_address(place)
            if kept := self.cache.get(expected.get("sha256", "")):
                return kept
            snapshot, _ = self.snapshot(repo)
            if name not in snapshot.files:
                raise NotFoundError(f"{place} does not exist")
            return self._hub.fetch(snapshot, name)
        if scheme_of(place) in STORE_PACKAGES:
            # A held object is looked at again, or a folder could come out as a mix of old objects and new ones.
            trusted = "sha256" in expected and (self.offline or not held)
            if found := trusted and self.cache.get(expected["sha256"]):
                return found
            self.go_online(place)
            return stores.fetch(place, self.cache, self.observer)
        url = self._repository.adopt(place.partition("#")[0])
        return self._repository.fetch(DistFile(filename_in(url) or str(Url(url)), url, dict(expected))).result()


def _refuse_web_page(url: str, fetched: Fetched) -> None:
    """Refuse a web page that was sent instead of the file.

    A gateway sends its own page with status 200, and no hash is there to tell.
    """
    with fetched.path.open("rb") as file:
        head = file.read(2**16)
    is_named_so = filename_in(url).lower().endswith(_WEB_PAGES)
    if sign_in.is_web_page(head) and (not is_named_so or re.search(rb"(?i)<input[^>]{0,300}type\W{1,4}password", head)):
        hint = f"{sign_in.HINT} If the page is what you want, add #sha256={fetched.sha256} to its URL."
        raise FetchError(f"{Url(url)} returned a web page", hint=hint)


def pin_of(address: str) -> str:
    """Return the key under which a download is pinned.

    Not the address itself, whose query may be a secret.
    """
    plain = Url(address).plain
    return hashlib.sha256(plain.encode("utf-8", "surrogateescape")).hexdigest()[:32]


def _spelt(hashes: Mapping[str, str]) -> str:
    return ", ".join(f"{name}:{digest}" for name, digest in hashes.items())
