"""Reads a .deb file, which is an ar archive of two tar files."""

import contextlib
import io
import lzma
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from wheelhouse.assets.apt.closure import source_package_in
from wheelhouse.assets.apt.sources import fields_in
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.errors import InputError
from wheelhouse.host.hashing import measure
from wheelhouse.host.text import decode
from wheelhouse.host.zstd import zstd
from wheelhouse.offline.bundle.members import TarEntry

_MAGIC, _HEADER_BYTES, _MAX_CONTROL_BYTES = b"!<arch>\n", 60, 2**20


@contextlib.contextmanager
def open_part(path: Path, part: str) -> Iterator[tarfile.TarFile]:
    """Open its "control" or its "data" part, to be read once from the start. Raises InputError."""
    try:
        with path.open("rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                raise ValueError("it is not an ar archive")
            while header := file.read(_HEADER_BYTES):
                name, size = header[:16].decode("ascii").strip(" /"), abs(int(header[48:58]))
                if name.startswith(f"{part}.tar"):
                    stream = cast(IO[bytes], zstd.open(file)) if name.endswith(".zst") else file
                    with tarfile.open(fileobj=stream, mode="r|*", tarinfo=TarEntry, bufsize=512) as archive:
                        yield archive
                    return
                file.seek(size + size % 2, io.SEEK_CUR)
        raise ValueError(f"it has no {part} part")
    except (ValueError, EOFError, tarfile.TarError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise InputError(f"{path} cannot be read as a deb: {error}") from None


def describe_deb(path: Path, member: str) -> Assets:
    """Describe a deb that no manifest lists. It does not say which system it is for."""
    fields = {}
    with open_part(path, "control") as archive:
        for entry in archive:
            if entry.name in ("control", "./control") and (content := archive.extractfile(entry)):
                fields = fields_in(decode(content.read(_MAX_CONTROL_BYTES)))
                break
    if not (fields.get("package") and fields.get("version")):
        raise InputError(f"{path} cannot be read as a deb: it has no name or no version")
    file = measure(path)
    item = Asset(
        "deb",
        fields["package"],
        member,
        file.sha256,
        file.size,
        version=fields["version"],
        architecture=fields.get("architecture", ""),
        source_package=source_package_in(fields),
    )
    return Assets((item,))
