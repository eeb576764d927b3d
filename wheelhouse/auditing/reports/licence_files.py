"""Reads the licence files inside a package, an archive or an installed distribution. Nothing is unpacked to disk."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from wheelhouse.auditing.licences import CODE_SUFFIX
from wheelhouse.host.zstd import zstd
from wheelhouse.offline.bundle.members import TarEntry

MAX_TEXT_BYTES = 8 * 2**20
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
)

_NAME = re.compile(r"(?i)licen[cs]e|copying|copyright|^notices?\b|third[-_]?party[-_]?notice")
_FOLDER = re.compile(r"(?i)(^|/)(licen[cs]es|license_files|common-licenses)/")
_ZIPS = (".whl", ".zip", ".egg", ".conda", ".jar")
_TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")

Text = tuple[str, bytes]  # a file's name and its content


def is_licence_file(name: str) -> bool:
    is_named = _NAME.search(name.rpartition("/")[2]) or _FOLDER.search(name)
    return bool(is_named) and not name.endswith(("/", ".json", ".gz", ".exe", ".dll")) and not CODE_SUFFIX.search(name)


def is_archive(name: str) -> bool:
    return name.endswith((*_ZIPS, *_TARS, ".deb", ".rpm"))


def licence_files_in(path: Path) -> Iterator[Text]:
    """Raises one of DAMAGE."""
    if path.name.endswith(_ZIPS):
        yield from _in_zip(path)
    elif path.suffix == ".deb":
        yield from _in_deb(path)
    elif path.suffix == ".rpm":
        yield from _in_rpm(path)
    elif path.name.endswith(_TARS):
        with path.open("rb") as stream:
            yield from _in_tar(stream, path.name)


def _in_zip(path: Path) -> Iterator[Text]:
    with zipfile.ZipFile(path) as archive:
        for name in sorted(archive.namelist()):
            if path.suffix == ".conda" and name.endswith(".tar.zst"):
                with archive.open(name) as stream:
                    yield from _in_tar(stream, name)
            elif is_licence_file(name):
                with archive.open(name) as content:
                    yield name, content.read(MAX_TEXT_BYTES)


def _in_tar(stream: IO[bytes], filename: str) -> Iterator[Text]:
    if filename.endswith(".zst"):
        stream = cast(IO[bytes], zstd.open(stream))
    with tarfile.open(fileobj=stream, mode="r|*", tarinfo=TarEntry) as archive:
        yield from _among(archive)


def _among(archive: tarfile.TarFile) -> Iterator[Text]:
    for entry in archive:
        if entry.isfile() and is_licence_file(entry.name) and (content := archive.extractfile(entry)):
            yield entry.name.removeprefix("./"), content.read(MAX_TEXT_BYTES)


def _in_deb(path: Path) -> Iterator[Text]:
    from wheelhouse.assets.apt.deb_file import open_part

    with open_part(path, "data") as archive:
        yield from _among(archive)


def _in_rpm(path: Path) -> Iterator[Text]:
    from wheelhouse.assets.rpm.payload import payload_files

    return payload_files(path, is_licence_file, MAX_TEXT_BYTES)
