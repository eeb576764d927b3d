"""Repacks a Python from archive to archive: it has links, and names that differ only in case, which a host may lack."""

import copy
import gzip
import io
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from wheelhouse.offline.bundle.names import escapes

TOP = "python"  # the archive's one folder
MOMENT = 946684800  # of the entries that we add

Entry = tuple[tarfile.TarInfo, IO[bytes] | None]


def entries_of(stream: IO[bytes]) -> Iterator[Entry]:
    """Yield the files and links of a tar. Each can be read until the next is asked for."""
    with tarfile.open(fileobj=stream, mode="r|*", encoding="utf-8") as archive:
        for entry in archive:
            if escapes(entry.name) or (entry.islnk() and escapes(entry.linkname)):
                raise tarfile.TarError(f"it refers to a file outside its folder: {entry.name!r}")
            entry.name = entry.name.removeprefix("./")
            if entry.isfile() or entry.issym() or entry.islnk():
                yield entry, archive.extractfile(entry) if entry.isfile() else None


def made_of(name: str, content: bytes) -> Entry:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mtime = len(content), MOMENT
    return entry, io.BytesIO(content)


def write_tar(path: Path, entries: Iterable[Entry]) -> None:
    """Write the entries to a tar archive.

    With gzip, as old servers have no zstd. Times stay, as the bytecode is checked against them.
    """
    with (
        path.open("wb") as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) as packed,
        tarfile.TarFile(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as archive,
    ):
        for source, content in entries:
            entry = copy.copy(source)
            entry.name, entry.mode = f"{TOP}/{source.name}", 0o755 if source.mode & 0o100 else 0o644
            entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", int(source.mtime)
            if entry.islnk():
                entry.linkname = f"{TOP}/{source.linkname.removeprefix('./')}"
            archive.addfile(entry, content)
