"""What an sdist says of itself. Nothing in it is unpacked to disk or run."""

import lzma
import re
import tarfile
import zipfile
import zlib
from pathlib import Path

from wheelhouse.auditing.findings import Finding
from wheelhouse.auditing.subjects.subject import Artifact, Component
from wheelhouse.auditing.subjects.wheels import describe
from wheelhouse.errors import BadWheelError
from wheelhouse.host.text import some_of
from wheelhouse.offline.bundle.members import TarEntry
from wheelhouse.offline.bundle.names import escapes
from wheelhouse.sources.trees import MAX_MEMBERS, MAX_UNPACKED_BYTES
from wheelhouse.wheels.metadata import MAX_METADATA_BYTES

_BAD_ARCHIVE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_PKG_INFO = re.compile(r"(\./)?[^/]+/PKG-INFO")


def add_sdist(path: Path, owner: Component, sha256: str | None) -> list[Finding]:
    findings, description = [], None
    try:
        names, raw = _contents(path)
        if outside := list(filter(escapes, names)):
            text = f"{path.name}: files point outside their folder: {some_of(outside)}"
            findings.append(owner.finding("unsafe-path", text, place=str(path)))
        description = describe(raw, path.name, names) if raw else None
    except (*_BAD_ARCHIVE, BadWheelError, OSError, EOFError, RuntimeError, ValueError) as error:
        findings.append(owner.finding("bad-wheel", f"{path.name} is not a readable sdist: {error}", place=str(path)))
    owner.add(Artifact(path.name, sha256, path.stat().st_size, None, description, sdist=path))
    return findings


def _contents(path: Path) -> tuple[list[str], bytes]:
    """The members' names, and PKG-INFO or nothing."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            for name in filter(_PKG_INFO.fullmatch, names):
                with archive.open(name) as content:
                    return names, content.read(MAX_METADATA_BYTES)
            return names, b""
    names, raw = [], b""
    with tarfile.open(path, tarinfo=TarEntry) as tar:
        for entry in tar:
            names.append(entry.name)
            if len(names) > MAX_MEMBERS or entry.offset_data + entry.size > MAX_UNPACKED_BYTES:
                raise ValueError(f"it is over the limit of {MAX_MEMBERS:,} members or {MAX_UNPACKED_BYTES >> 30} GiB")
            if entry.isfile() and _PKG_INFO.fullmatch(entry.name) and (member := tar.extractfile(entry)):
                raw = member.read(MAX_METADATA_BYTES)
    return names, raw
