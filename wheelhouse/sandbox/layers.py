"""Unpacks a root file system's tar, or an image's layers one over another, into a folder that this user owns."""

import os
import shutil
import tarfile
from pathlib import Path, PurePosixPath
from typing import IO, cast

from wheelhouse.host.zstd import zstd
from wheelhouse.offline.system.trees import is_folder, remove
from wheelhouse.targets.root import resolve_in

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_WHITEOUT, _OPAQUE = ".wh.", ".wh..wh..opq"


def unpack_layer(file: IO[bytes], root: Path) -> None:
    """Unpack one layer of an image.

    Owners, devices and setuid bits are left out. Links are followed as they would be inside the root.
    """
    is_zstd = file.read(4) == _ZSTD_MAGIC
    file.seek(0)
    if is_zstd:
        file = cast(IO[bytes], zstd.ZstdFile(file))
    written: set[Path] = set()
    with tarfile.open(fileobj=file, mode="r|" if is_zstd else "r:*") as archive:
        for member in archive:
            name = PurePosixPath(member.name)
            folder = resolve_in(root, str(name.parent))
            if name.name == _OPAQUE:
                _remove_older(folder, written)
            elif name.name.startswith(_WHITEOUT):
                if (hidden := name.name.removeprefix(_WHITEOUT)) not in ("", ".", ".."):
                    remove(str(folder / hidden))
            elif name.name not in ("", ".."):
                _write(archive, member, root, folder / name.name)
                written.update([folder / name.name, folder, *(() if folder in written else folder.parents)])


def _write(archive: tarfile.TarFile, member: tarfile.TarInfo, root: Path, path: Path) -> None:
    if not (member.isdir() and is_folder(str(path))):
        remove(str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    if member.isdir():
        path.mkdir(exist_ok=True)
        path.chmod(member.mode & 0o1777 | 0o700)
    elif member.issym():
        path.symlink_to(member.linkname)
    elif member.islnk():
        original = PurePosixPath(member.linkname)
        os.link(resolve_in(root, str(original.parent)) / original.name, path, follow_symlinks=False)
    elif member.isreg():
        with path.open("xb") as file:
            shutil.copyfileobj(cast(IO[bytes], archive.extractfile(member)), file)
        path.chmod(member.mode & 0o777 | 0o600)
        os.utime(path, (member.mtime, member.mtime))  # Python's bytecode holds its source's time


def _remove_older(folder: Path, written: set[Path]) -> None:
    for path in list(folder.iterdir()) if is_folder(str(folder)) else ():
        if path in written:
            _remove_older(path, written)
        else:
            remove(str(path))
