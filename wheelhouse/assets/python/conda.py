"""A Python from a conda channel. py-rattler solves; the downloads are ours, so they use the job's proxy and cache."""

import asyncio
import json
import os
import re
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, cast

import msgspec
import rattler
from rattler.exceptions import InvalidChannelError, SolverError

from wheelhouse.assets.fetching import Fetcher
from wheelhouse.assets.python.archives import Entry, entries_of, made_of
from wheelhouse.contents.assets import Part
from wheelhouse.errors import FetchError, NotFoundError, OfflineError, ResolutionError, UsageError
from wheelhouse.host.workers import fetch_all
from wheelhouse.host.zstd import zstd
from wheelhouse.model.url import Url, as_url, is_remote, local_path, scheme_of
from wheelhouse.offline.python.settle import PREFIXES
from wheelhouse.targets.target import Target

_SUBDIRS = {
    "glibc": {"x86_64": "linux-64", "aarch64": "linux-aarch64", "ppc64le": "linux-ppc64le", "s390x": "linux-s390x"},
    "macos": {"x86_64": "osx-64", "arm64": "osx-arm64"},
    "windows": {"amd64": "win-64", "arm64": "win-arm64", "win32": "win-32"},
}
# tk does not ask for X11, and most compiled wheels take libstdc++ for granted.
_ON_LINUX = ("xorg-libx11", "libstdcxx")
_MANUALS = ("man/", "share/man/", "share/doc/", "share/info/")
_OR_ARCHIVE = "specify another channel or a python-build-standalone archive with --python-from."


class _Path(msgspec.Struct):
    path: str = msgspec.field(name="_path")
    prefix_placeholder: str = ""
    file_mode: str = "text"


class _Paths(msgspec.Struct):
    paths: list[_Path]


class Channel:
    def __init__(self, place: str, fetcher: Fetcher) -> None:
        self._fetcher, self.name = fetcher, _without_secrets(place)
        self._url = (as_url(place) if scheme_of(place) or os.path.isdir(place) else _url_of(place)).rstrip("/")
        self.source = _without_secrets(self._url) if is_remote(self._url) else ""

    def may_have(self, parts: Sequence[Part]) -> bool:
        """A folder is not recorded, so it may be another one than last time."""
        folder = local_path(self._url)
        return folder is None or all((folder / part.file).is_file() for part in parts)

    def solve(self, target: Target, exclude_newer: datetime | None) -> tuple[Part, ...]:
        """The target's Python first, then all that it needs."""
        version = str(target.version) if target.patch is not None else target.minor_version
        summary = f"{self.name} has no Python {version} for {target.name}"
        if not (subdir := _SUBDIRS.get(target.system, {}).get(target.cpu)):
            hint = "Specify a python-build-standalone archive (install_only) with --python-from."
            raise ResolutionError(summary, [f"conda has no packages for {target.system} on {target.cpu}"], hint)
        with self._fetcher.cache.scratch() as folder:
            listings = [self._listing(name, Path(folder, name)) for name in (subdir, "noarch")]
            names = listings[0].package_names()
            specs = [f"python {version}.* {'*_' + target.abi if target.abi.endswith('t') else ''}".strip()]
            specs += [name for name in _ON_LINUX if target.is_linux and name in names]
            try:
                solving = rattler.solve_with_sparse_repodata(
                    specs,
                    listings,
                    virtual_packages=_virtual_packages(target),
                    exclude_newer=exclude_newer,
                    timestamp_policy="allow-missing",
                )
                records = asyncio.run(solving)
            except SolverError as error:
                reasons = str(error).strip().splitlines()[:12]
                raise ResolutionError(summary, reasons, f"Try another version, or {_OR_ARCHIVE}") from None
            finally:
                for listing in listings:
                    listing.close()
        # pip and its like: each environment gets the bundle's own.
        records = [record for record in records if not record.noarch.python]
        if unhashed := [record.file_name for record in records if not record.sha256]:
            raise FetchError(
                f"{self.name} lists packages with no sha256", unhashed, f"Index it again, or {_OR_ARCHIVE}"
            )
        return tuple(
            Part(
                record.name.normalized,
                str(record.version),
                record.license or "",
                (record.sha256 or b"").hex(),
                f"{record.subdir}/{record.file_name}",
            )
            for record in sorted(records, key=lambda record: (record.name.normalized != "python", record.file_name))
        )

    def entries(self, parts: Sequence[Part]) -> Iterator[Entry]:
        """Their files and licences, and the list of those that must be told where they lie."""

        def fetch(part: Part) -> Path:
            return self._fetcher.fetch(part.file, [f"{self._url}/{part.file}"], {"sha256": part.sha256})[0].path

        try:
            packages = fetch_all(parts, fetch)
        except FetchError as error:
            error.hint += "\nIf an earlier bundle pinned a package that the channel no longer has, add -P python."
            raise
        prefixes = []
        for part, package in zip(parts, packages, strict=True):
            for entry, content in _package_entries(part, package):
                if entry.name == "info/paths.json" and content:
                    paths = msgspec.json.decode(content.read(), type=_Paths).paths
                    prefixes += [(p.path, p.prefix_placeholder, p.file_mode) for p in paths if p.prefix_placeholder]
                elif entry.name.startswith("info/licenses/") and entry.isfile():
                    entry.name = entry.name.replace("info/licenses", f"licenses/{part.name}", 1)
                    yield entry, content
                elif not entry.name.startswith(("info/", *_MANUALS)):
                    yield entry, content
        yield made_of(PREFIXES, json.dumps(prefixes).encode())

    def _listing(self, subdir: str, path: Path) -> rattler.SparseRepoData:
        try:
            try:
                packed = self._fetcher.download(f"{self._url}/{subdir}/repodata.json.zst").path
                with zstd.open(packed) as source, path.open("wb") as sink:
                    shutil.copyfileobj(source, sink)
            except (NotFoundError, OfflineError):
                shutil.copyfile(self._fetcher.download(f"{self._url}/{subdir}/repodata.json").path, path)
            return rattler.SparseRepoData(rattler.Channel("channel"), subdir, path)
        except NotFoundError:
            summary = f"{self.name} is not a conda channel for {subdir}: it has no {subdir}/repodata.json"
            raise FetchError(summary, hint=f"Check its URL, or {_OR_ARCHIVE}") from None
        except (zstd.ZstdError, EOFError, OSError) as error:
            raise FetchError(f"cannot read the list of {subdir} packages in {self.name}: {error}") from None


def _without_secrets(place: str) -> str:
    """Conda's servers also take a token in the path."""
    return re.sub(r"/t/[^/]+(?=/)", "", str(Url(place))) if is_remote(place) else place


def _url_of(name: str) -> str:
    alias = os.environ.get("CONDA_CHANNEL_ALIAS")
    try:
        if name.startswith((".", "~")) or os.path.isabs(name):
            raise InvalidChannelError
        return f"{alias.rstrip('/')}/{name}" if alias else rattler.Channel(name).base_url
    except InvalidChannelError:
        raise UsageError(f"--python-from {name}: there is no such folder") from None


def _virtual_packages(target: Target) -> list[rattler.GenericVirtualPackage]:
    """All are stated, so that none is taken from the host."""
    version = ".".join(map(str, target.system_version or (10,)))
    stated = {
        "glibc": {"__unix": "0", "__linux": "3.10", "__glibc": version},
        "macos": {"__unix": "0", "__osx": version},
        "windows": {"__win": version},
    }[target.system]
    cpu = {"amd64": "x86_64", "win32": "x86"}.get(target.cpu, target.cpu)
    return [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(value), rattler.BuildString(build))
        for name, value, build in [*((*pair, "0") for pair in stated.items()), ("__archspec", "1", cpu)]
    ]


def _package_entries(part: Part, package: Path) -> Iterator[Entry]:
    if not part.file.endswith(".conda"):
        with package.open("rb") as stream:
            yield from entries_of(stream)
        return
    try:
        with zipfile.ZipFile(package) as outer:
            for name in sorted(name for name in outer.namelist() if name.endswith(".tar.zst")):
                with zstd.open(outer.open(name)) as stream:
                    yield from entries_of(cast(IO[bytes], stream))
    except (zipfile.BadZipFile, zstd.ZstdError) as error:
        raise FetchError(f"{part.file} is not a conda package: {error}") from None
