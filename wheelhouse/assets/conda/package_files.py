"""Reads .conda and .tar.bz2 packages on this machine, without unpacking them."""

import re
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

import msgspec

from wheelhouse.assets.python.archives import Entry, entries_of
from wheelhouse.cache.store import Cache
from wheelhouse.contents.assets import Asset, Assets, CondaFacts, InnerDistribution
from wheelhouse.errors import BadWheelError, FetchError, InputError
from wheelhouse.host.hashing import measure
from wheelhouse.host.zstd import zstd
from wheelhouse.model.records import Fetched
from wheelhouse.wheels.metadata import parse_metadata

_LIBRARY = re.compile(r"^lib/([^/]+\.so(?:\.\d+)*)$")
_METADATA = re.compile(
    r"(?:lib/python[^/]+/)?site-packages/([^/]+\.(?:dist|egg)-info)(?:/METADATA|/PKG-INFO|(?<=egg-info))"
)
_POST_LINK = re.compile(r"bin/\.[^/]+-post-link\.sh")
_DOWNLOAD = re.compile(rb"(?m)^[^#\n]*\b(curl|wget|installBiocDataPackage|pip install|git clone)\b")
_LAYOUT = 1  # of a Survey: a change makes the cache's copies stale


class Index(msgspec.Struct):
    """What we use of info/index.json."""

    name: str
    version: str
    build: str
    build_number: int = 0
    subdir: str = ""
    license: str | None = None
    noarch: str | bool | None = None
    depends: list[str] = []
    constrains: list[str] = []
    python_site_packages_path: str | None = None


class Survey(msgspec.Struct):
    """What one package holds."""

    index: Index | None = None
    libraries: list[str] = []
    distributions: list[InnerDistribution] = []
    post_link: str = ""  # "local" or "downloads", if it has such a script
    size: int = 0  # unpacked


def package_entries(filename: str, package: Path) -> Iterator[Entry]:
    """Yield the files and links of a package, with those of info/."""
    try:
        if not filename.endswith(".conda"):
            with package.open("rb") as stream:
                yield from entries_of(stream)
            return
        with zipfile.ZipFile(package) as outer:
            for name in sorted(name for name in outer.namelist() if name.endswith(".tar.zst")):
                with zstd.open(outer.open(name)) as stream:
                    yield from entries_of(cast(IO[bytes], stream))
    except (zipfile.BadZipFile, zstd.ZstdError, tarfile.TarError, EOFError) as error:
        raise FetchError(f"{filename} is not a conda package: {error}") from None


def survey(filename: str, fetched: Fetched, cache: Cache) -> Survey:
    """Read a whole package once, so that one that cannot be unpacked is found before the trip."""
    key = f"conda package {_LAYOUT} {fetched.sha256}"
    if known := cache.read_record("metadata", key, Survey):
        return known
    found = read_package(filename, fetched.path)
    cache.write_record("metadata", key, found)
    return found


def read_package(filename: str, path: Path) -> Survey:
    found = Survey()
    for entry, content in package_entries(filename, path):
        name = entry.name
        found.size += entry.size
        found.libraries += _LIBRARY.findall(name)
        if not content:
            continue
        if name == "info/index.json":
            try:
                found.index = msgspec.json.decode(content.read(), type=Index)
            except msgspec.DecodeError as error:
                raise FetchError(f"{filename} is not a conda package: info/index.json: {error}") from None
        elif _POST_LINK.fullmatch(name):
            found.post_link = "downloads" if _DOWNLOAD.search(content.read()) else "local"
        elif folder := _METADATA.fullmatch(name):
            found.distributions += _distribution(content.read(), folder[1])
    return found


def describe_conda(path: Path, member: str) -> Assets:
    """Describe a package that no manifest lists. Raises InputError."""
    try:
        held = read_package(path.name, path)
    except (FetchError, OSError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    if not (index := held.index):
        raise InputError(f"{path} is not a conda package: it has no info/index.json")
    file = measure(path)
    item = Asset(
        "conda",
        index.name.lower(),
        member,
        file.sha256,
        file.size,
        version=index.version,
        architecture=index.subdir,
        licence=index.license or "",
        conda=CondaFacts(build=index.build, distributions=tuple(held.distributions)),
    )
    return Assets((item,))


def _distribution(raw: bytes, folder: str) -> list[InnerDistribution]:
    """Return nothing for metadata that pip would ignore too."""
    try:
        metadata = parse_metadata(raw, folder)
    except BadWheelError:
        return []
    of_extras = tuple(line for line in metadata.requires if "extra" in line.partition(";")[2])
    return [InnerDistribution(metadata.name, metadata.version, of_extras)]
