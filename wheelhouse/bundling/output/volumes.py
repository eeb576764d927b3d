"""Cuts an archive into volumes, and writes their checksums and the script that joins them."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wheelhouse.contents.writer import OFFLINE_CODE
from wheelhouse.errors import BundleError
from wheelhouse.host.hashing import sha256_of
from wheelhouse.offline.bundle.volumes import MAX_VOLUMES, companions, volume_path
from wheelhouse.offline.system.filenames import utf8

_JOINER = ("system/failure", "bundle/names", "bundle/members", "bundle/volumes", "bundle/join")


def check_count(size: int, volume_size: int) -> None:
    if size > MAX_VOLUMES * volume_size:
        raise BundleError(
            f"volumes of {volume_size} bytes would be more than the limit of {MAX_VOLUMES}",
            hint=f"Use --split with at least {size * 11 // 10 // MAX_VOLUMES // 1000 + 1}kB.",
        )


class VolumeWriter(io.RawIOBase):
    """One seekable file, kept as volumes. Seekable so that a zip has the same bytes, split or not."""

    def __init__(self, archive: Path, volume_size: int) -> None:
        self._archive, self._volume_size = archive, volume_size
        self._position = 0
        self.paths: list[Path] = []

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position}[whence]
        return self._position

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        check_count(self._position + len(rest), self._volume_size)
        while rest:
            index, offset = divmod(self._position, self._volume_size)
            if index == len(self.paths):
                self.paths.append(Path(volume_path(str(self._archive), index + 1)))
                self.paths[index].write_bytes(b"")
            with self.paths[index].open("r+b") as file:
                file.seek(offset)
                written = file.write(rest[: self._volume_size - offset])
            self._position += written
            rest = rest[written:]
        return len(data)


def write_companions(archive: Path, volumes: Sequence[Path]) -> list[Path]:
    checksums = [sha256_of(path) for path in volumes]
    listing, script = map(Path, companions(str(archive)))
    listing.write_bytes(utf8("".join(f"{a}  {b.name}\n" for a, b in zip(checksums, volumes, strict=True))))
    script.write_bytes(_join_script(archive.name, checksums).encode())
    return [listing, script]


def _join_script(name: str, checksums: Sequence[str]) -> str:
    """Return the installer's own modules as one file, so that there is one way to unpack."""
    head = '#!/usr/bin/env python\n"""Checks, joins and unpacks the volumes beside it, on Python 2.7 or 3."""\n'
    code = [(OFFLINE_CODE / f"{module}.py").read_text(encoding="utf-8") for module in _JOINER]
    body = re.sub(r"(?m)^ *(from \.[\w.]+ import |# type: ).*\n", "", "\n\n".join(code))
    listed = "".join(f'    "{checksum}",\n' for checksum in checksums)
    return (
        f"{head}\nNAME = {utf8(name)!r}\nCHECKSUMS = [\n{listed}]\n\n{body}\n\n"
        'if __name__ == "__main__":\n'
        "    sys.exit(join_main(__file__, getattr(os, 'fsdecode', str)(NAME), CHECKSUMS))\n"
    )
