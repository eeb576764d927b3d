"""Writes a tar or a zip whose bytes depend only on the members' names and contents."""

import shutil
import tarfile
import zipfile
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import IO

from wheelhouse.offline.bundle.members import CHUNK

SUFFIXES = (".tar", ".zip")
_MOMENT = (2000, 1, 1, 0, 0, 0)
_MOMENT_IN_SECONDS = 946684800  # GNU tar complains of 0


def is_runnable_zip(size: int, members: int) -> bool:
    """Return whether Python can run the zip directly.

    Past these limits a zip is ZIP64, which Python runs only from 3.13 on.
    """
    return size < 2**31 and members < 2**16


def write_archive(
    file: IO[bytes], suffix: str, folder: Path, members: Iterable[str], private: Container[str] = ()
) -> None:
    """Move these members from `folder` into an archive, so that the disk holds little of the bundle twice."""
    paths = _consumed(folder, sorted(members, key=lambda member: ("/" in member, member)))
    if suffix == ".zip":
        write_zip(file, paths, private=private)
    else:
        _write_tar(file, paths, private)


def write_zip(
    file: IO[bytes], paths: Iterable[tuple[str, Path]], method: int = zipfile.ZIP_STORED, private: Container[str] = ()
) -> None:
    """Write the members to a zip.

    Stored by default: wheels are compressed already, and builds of zlib differ in their output.
    """
    with zipfile.ZipFile(file, "w") as archive:
        for member, path in paths:
            entry = zipfile.ZipInfo(member, _MOMENT)
            entry.create_system, entry.external_attr = 3, (0o100600 if member in private else 0o100644) << 16
            entry.compress_type, entry.file_size = method, path.stat().st_size
            with path.open("rb") as source, archive.open(entry, "w") as sink:
                shutil.copyfileobj(source, sink, CHUNK)


def _write_tar(file: IO[bytes], paths: Iterable[tuple[str, Path]], private: Container[str]) -> None:
    with tarfile.TarFile(fileobj=file, mode="w", format=tarfile.PAX_FORMAT, copybufsize=CHUNK) as archive:
        for member, path in paths:
            entry = tarfile.TarInfo(member)
            entry.size, entry.mode, entry.mtime = (
                path.stat().st_size,
                0o600 if member in private else 0o644,
                _MOMENT_IN_SECONDS,
            )
            with path.open("rb") as source:
                archive.addfile(entry, source)


def _consumed(folder: Path, members: Iterable[str]) -> Iterator[tuple[str, Path]]:
    for member in members:
        yield member, folder / member
        (folder / member).unlink()
