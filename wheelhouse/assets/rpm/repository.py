"""One rpm repository, read through its mirrors and our cache."""

import contextlib
import dataclasses
import fnmatch
import hashlib
import html
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import quote, urljoin

from wheelhouse.assets.rpm import metadata
from wheelhouse.assets.rpm.header import read_local
from wheelhouse.assets.rpm.modules import Modules
from wheelhouse.assets.rpm.package import Location, Rpm
from wheelhouse.assets.rpm.repodata import REPOMD
from wheelhouse.assets.rpm.sources import RpmRelease, RpmSource, filled
from wheelhouse.cache.store import Cache
from wheelhouse.errors import FetchError, NotFoundError, UnreachableError
from wheelhouse.host.text import decode
from wheelhouse.job.network_options import IndexOptions
from wheelhouse.model.records import DistFile, Fetched
from wheelhouse.model.url import Url, as_url, filename_in, local_path
from wheelhouse.network.client import Client
from wheelhouse.network.download import Download
from wheelhouse.observer import Observer

_MAX_MIRRORS = 8
_MAX_TEXT = 2**20  # of a mirror list or a key


class RpmRepository:
    def __init__(
        self, source: RpmSource, release: RpmRelease, options: IndexOptions, cache: Cache, observer: Observer
    ) -> None:
        self.source, self._release, self._cache, self._observer = source, release, cache, observer
        self._client = Client(_network_options(source, options), observer)
        self._mirrors: list[str] = []
        self._parts: dict[str, Location] = {}
        self._silent: set[str] = set()

    def close(self) -> None:
        self._client.close()

    def packages(self, arches: Collection[str]) -> list[Rpm]:
        self._mirrors = [url.rstrip("/") + "/" for url in self._addresses()][:_MAX_MIRRORS]
        folder = local_path(self._mirrors[0])
        if folder and not (folder / REPOMD).exists() and (files := sorted(folder.rglob("*.rpm"))):
            binaries = (path for path in files if not path.name.endswith(".src.rpm"))
            found = [read_local(path).package for path in binaries]
            return [package for package in found if package.arch in arches]
        with self._reading("repomd.xml"):
            self._parts = metadata.read_repomd(self.fetch(Location(REPOMD, "", "", "", None)).path)
        with self._reading("list of packages"):
            return [*filter(self._admits, metadata.read_primary(self._chunks("primary"), arches))]

    def read_modules(self, modules: Modules) -> None:
        if "modules" in self._parts:
            with self._reading("list of modules"):
                modules.read(self._chunks("modules"))

    def files(self, paths: Collection[str]) -> list[tuple[str, str]]:
        """Read the file lists, as `metadata.read_filelists` does."""
        with self._reading("list of files"):
            return [*metadata.read_filelists(self._chunks("filelists"), paths)] if "filelists" in self._parts else []

    def fetch(self, location: Location) -> Fetched:
        """Download a file from the first mirror that has it with the right checksum."""
        if location.href != REPOMD and not (location.checksum and location.algorithm in hashlib.algorithms_guaranteed):
            raise FetchError(f"{self.source.name} has no usable checksum for {location.href}")
        hashes = {location.algorithm: location.checksum} if location.checksum else {}
        errors = []
        for mirror in sorted(self._mirrors, key=self._silent.__contains__):
            try:
                return self._download(self._address(mirror, location), hashes, location.size)
            except FetchError as error:
                errors.append(error)
                if isinstance(error, UnreachableError):
                    self._silent.add(mirror)
        if location.href == REPOMD and all(isinstance(error, NotFoundError) for error in errors):
            hint = "Use the URL of the folder that contains repodata/."
            raise FetchError(f"{self.source.name} is not an rpm repository", [errors[0].summary], hint)
        if len(errors) == 1:
            raise errors[0]
        problems = [error.summary for error in errors]
        raise FetchError(f"no mirror of {self.source.name} provides {location.href}", problems, errors[0].hint)

    def text_at(self, place: str) -> str:
        fetched = self._download(self._adopt(as_url(place)), {})
        if fetched.size > _MAX_TEXT:
            raise FetchError(f"{Url(place)} is larger than the limit of {_MAX_TEXT >> 20} MiB")
        return decode(fetched.path.read_bytes())

    def _addresses(self) -> list[str]:
        found = [*map(self._adopt, self.source.baseurls)]
        if self.source.mirrorlist:
            try:
                text = self.text_at(self.source.mirrorlist)
            except FetchError:
                if not found:
                    raise
                return found
            links = map(html.unescape, re.findall(r"<url\b[^>]*>\s*(https?://[^<\s]+)", text))
            listed = [*links, *re.findall(r"(?m)^[ \t]*(https?://\S+)", text)]
            with contextlib.suppress(ValueError):
                found += [self._client.admit(filled(url, self._release).removesuffix(REPOMD)) for url in listed]
        if not found:
            raise FetchError(
                f"the mirror list of {self.source.name} is empty", hint="Check its release and architecture."
            )
        return found

    def _adopt(self, url: str) -> str:
        if (user := self.source.settings.get("username")) and url.startswith(("http://", "https://")):
            login = f"{quote(user, '')}:{quote(self.source.settings.get('password', ''), '')}"
            url = url.replace("://", f"://{login}@", 1)
        return self._client.adopt(Url(self._client.mask.from_environment(url)))

    def _address(self, mirror: str, location: Location) -> str:
        base = location.base.rstrip("/") + "/" if location.base.startswith(("http:", "https:", "file:")) else mirror
        try:
            url = urljoin(base, location.href if "://" in location.href else quote(location.href))
            if local_path(url) and not local_path(mirror):
                raise ValueError(url)  # a server may not point at this host's files
        except ValueError:
            raise FetchError(f"{self.source.name} has an unusable URL for {location.href}") from None
        return url

    def _download(self, url: str, hashes: dict[str, str], size: int | None = None) -> Fetched:
        if (path := local_path(url)) and not path.is_file():
            raise NotFoundError(f"{path} does not exist")
        return Download(DistFile(filename_in(url), url, hashes, size), self._client, self._cache, self._observer).run()

    def _chunks(self, kind: str) -> Iterator[bytes]:
        return metadata.chunks_of(self.fetch(self._parts[kind]).path, self._parts[kind].href)

    def _admits(self, package: Rpm) -> bool:
        def matches(patterns: tuple[str, ...]) -> bool:
            return any(fnmatch.fnmatchcase(spelling, pattern) for pattern in patterns for spelling in package.spellings)

        return not matches(self.source.excludepkgs) and (
            not self.source.includepkgs or matches(self.source.includepkgs)
        )

    @contextlib.contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            hint = "Check that the URL is a repository, and not a sign-in page."
            raise FetchError(f"cannot read the {what} of {self.source.name}: {error}", hint=hint) from None


def _network_options(source: RpmSource, options: IndexOptions) -> IndexOptions:
    settings = source.settings
    if authority := settings.get("sslcacert"):
        options = dataclasses.replace(options, cert=Path(authority))
    if certificate := settings.get("sslclientcert"):
        key = settings.get("sslclientkey")
        options = dataclasses.replace(options, client_cert=Path(certificate), client_key=Path(key) if key else None)
    if not settings.get("sslverify", "1"):
        hosts = (Url(url).host for url in (*source.baseurls, source.mirrorlist))
        options = dataclasses.replace(options, trusted_hosts=(*options.trusted_hosts, *hosts))
    return options
