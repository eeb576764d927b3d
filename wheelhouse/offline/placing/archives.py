"""Unpacks a folder that crossed as one tar."""

import os
import shutil

from ..bundle.names import make_place
from ..system.filenames import from_bytes, utf8


def unpack(archive, folder):
    # type: (str, str) -> None
    """Unpack an archive.

    Links are made last, so that nothing is ever written through one.
    """
    import tarfile

    os.mkdir(folder)
    links = []
    with tarfile.open(archive, encoding="utf-8") as source:
        for member in source:
            path = make_place(folder, member.name)
            if member.issym():
                links.append((from_bytes(utf8(member.linkname)), path))
            elif member.isdir() and not os.path.isdir(path):
                os.mkdir(path)
            elif member.isfile():
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
                with os.fdopen(os.open(path, flags, 0o777 if member.mode & 0o100 else 0o666), "wb") as sink:
                    shutil.copyfileobj(source.extractfile(member), sink)  # type: ignore[misc,arg-type,unused-ignore]
    for target, path in links:
        os.symlink(target, path)
