"""What an .rpm file says of itself."""

import hashlib
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rpmfile.errors import RPMError
from rpmfile.headers import get_headers

from wheelhouse.assets.rpm.package import Location, Rpm
from wheelhouse.assets.rpm.versions import EQUAL, GREATER, LESS, Capability, Evr
from wheelhouse.errors import InputError
from wheelhouse.host.hashing import measure
from wheelhouse.model.records import Fetched

_MAGIC = b"\xed\xab\xee\xdb"
_SIGNATURES = ("signature", "rsaheader", "pgp", "gpg", 278)  # the last is rpm 6's
_BEFORE_SCRIPTS = 64 | 512 | 1024  # Requires(pre), (post) and the old PreReq
_TAGS = {
    "provides": ("provides", "provideflags", "provideversion"),
    "requires": ("requirename", "requireflags", "requireversion"),
    "conflicts": ("conflictname", "conflictflags", "conflictversion"),
    "obsoletes": ("obsoletes", "obsoleteflags", "obsoleteversion"),
}


@dataclass(frozen=True, slots=True)
class Header:
    package: Rpm  # with all of its files
    summary: str
    licence: str
    installed_size: int
    span: tuple[int, int]  # of the header in the file
    prerequisites: frozenset[Capability]
    is_signed: bool
    md5: bytes | None  # of all from the header on


def read_header(file: Fetched, name: str | Path) -> Header:
    try:
        with file.path.open("rb") as stream:
            if stream.read(len(_MAGIC)) != _MAGIC:
                raise InputError(f"{name} is not an rpm")
            stream.seek(0)
            span, tags = get_headers(stream)
        header = _header(tags, span, Location(file.path.absolute().as_uri(), "", "sha256", file.sha256, file.size))
    # rpmfile checks little, so a damaged header shows as any of these.
    except (RPMError, struct.error, AssertionError, AttributeError, LookupError, TypeError, ValueError):
        raise InputError(f"{name} is damaged: its header cannot be read") from None
    if not header.package.source_rpm:
        raise InputError(f"{name} is a source rpm, which cannot be installed")
    return header


def read_local(path: Path) -> Header:
    """Read and verify a local rpm.

    No repository has a checksum of this file, so its own digest shows whether the copy is complete.
    """
    header = read_header(measure(path), path)
    with path.open("rb") as stream:
        stream.seek(header.span[0])
        digest = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).digest()
    if header.md5 not in (None, digest):
        raise InputError(f"{path} is damaged: it does not match its own checksum", hint="Copy it again.")
    return header


def _header(tags: dict[Any, Any], span: tuple[int, int], location: Location) -> Header:
    def text(tag: str) -> str:
        return "".join(texts(tag)[:1])

    def texts(tag: str) -> list[str]:
        return [value.decode("utf-8", "replace") for value in values(tag)]

    def values(tag: str) -> list[Any]:
        value = tags.get(tag, ())
        return list(value) if isinstance(value, list | tuple) else [value]

    def relation(names: str, flags: str, versions: str) -> list[tuple[Capability, int]]:
        rows = zip(texts(names), values(flags), texts(versions), strict=True)
        return [
            (Capability(name, bits & (LESS | GREATER | EQUAL), Evr.parse(evr)), bits)
            for name, bits, evr in rows
            if not name.startswith("rpmlib(")
        ]

    folders, relations = texts("dirnames"), {kind: relation(*names) for kind, names in _TAGS.items()}
    package = Rpm(
        text("name"),
        Evr(str(tags.get("serial") or ""), text("version"), text("release")),
        text("arch"),
        files=tuple(folders[n] + name for n, name in zip(values("dirindexes"), texts("basenames"), strict=True)),
        source_rpm=text("sourcerpm"),
        vendor=text("vendor"),
        location=location,
    )
    for kind, rows in relations.items():
        setattr(package, kind, tuple(dict.fromkeys(capability for capability, _ in rows)))
    early = frozenset(capability for capability, bits in relations["requires"] if bits & _BEFORE_SCRIPTS)
    size = tags["size"] if isinstance(tags.get("size"), int) else 0
    is_signed = any(map(tags.get, _SIGNATURES))
    return Header(package, text("summary"), text("copyright"), size, span, early, is_signed, tags.get("sigmd5"))
