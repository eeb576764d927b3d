"""Reads a repository's repomd.xml, primary.xml and filelists.xml, the large ones as streams."""

import bz2
import contextlib
import gzip
import lzma
import sys
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from wheelhouse.assets.rpm.package import RELATIONS, Location, Rpm
from wheelhouse.assets.rpm.versions import EQUAL, GREATER, LESS, Capability, Evr
from wheelhouse.host.zstd import zstd

REPO, COMMON = "http://linux.duke.edu/metadata/repo", "http://linux.duke.edu/metadata/common"
RPM, FILELISTS = "http://linux.duke.edu/metadata/rpm", "http://linux.duke.edu/metadata/filelists"
FLAGS = {"LT": LESS, "LE": LESS | EQUAL, "EQ": EQUAL, "GE": GREATER | EQUAL, "GT": GREATER}
MAX_RECORDS = 200_000
MAX_RECORD_BYTES = 32 * 2**20

_CHUNK = 2**16
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open, ".zst": zstd.open}
_RELATION_TAGS = {f"{{{RPM}}}{relation}": relation for relation in RELATIONS}


def chunks_of(path: Path, href: str) -> Iterator[bytes]:
    """Read a metadata file in decompressed chunks.

    `href` tells the compression. This and all readers here raise ValueError for a damaged file.
    """
    try:
        with _OPENERS.get(Path(href).suffix, open)(path, "rb") as file:
            yield from iter(lambda: file.read(_CHUNK), b"")
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise ValueError(error) from None


def read_repomd(path: Path) -> dict[str, Location]:
    """Return where each kind of metadata lies."""
    records = _records(chunks_of(path, ""), f"{{{REPO}}}data")
    found = {record.get("type", ""): _location(record, REPO, record.findtext(f"{{{REPO}}}size")) for record in records}
    if "primary" not in found:
        raise ValueError("it has no package list")
    return found


def read_primary(chunks: Iterator[bytes], arches: Collection[str]) -> Iterator[Rpm]:
    known: dict[tuple[str, ...], Capability] = {}  # thousands of packages require the same

    def capability(entry: Element) -> Capability:
        if (found := known.get(key := tuple(entry.attrib.values()))) is None:
            flags = FLAGS.get(entry.get("flags", ""), 0)
            name = entry.get("name", "")
            found = known[key] = Capability(name, flags, _evr(entry)) if flags else Capability(name)
        return found

    for record in _records(chunks, f"{{{COMMON}}}package"):
        if (arch := record.findtext(f"{{{COMMON}}}arch", "")) not in arches:
            continue
        details = _part(record, COMMON, "format")
        size = record.find(f"{{{COMMON}}}size")
        package = Rpm(
            record.findtext(f"{{{COMMON}}}name", ""),
            _evr(_part(record, COMMON, "version")),
            sys.intern(arch),
            files=tuple(file.text or "" for file in details.findall(f"{{{COMMON}}}file")),
            source_rpm=sys.intern(details.findtext(f"{{{RPM}}}sourcerpm", "")),
            vendor=sys.intern(details.findtext(f"{{{RPM}}}vendor", "")),
            location=_location(record, COMMON, None if size is None else size.get("package")),
        )
        for part in details:
            if relation := _RELATION_TAGS.get(part.tag):
                setattr(package, relation, tuple(map(capability, part)))
        yield package


def read_filelists(chunks: Iterator[bytes], paths: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the checksum of each package that has one of these paths, with the path."""
    for record in _records(chunks, f"{{{FILELISTS}}}package"):
        yield from ((record.get("pkgid", ""), file.text) for file in record if file.text and file.text in paths)


def _records(chunks: Iterator[bytes], tag: str) -> Iterator[Element]:
    parser: XMLPullParser[Element] = XMLPullParser(("end",))
    count = pending = 0
    try:
        with contextlib.closing(chunks):  # type: ignore[type-var]
            for chunk in chunks:
                parser.feed(chunk)
                pending += len(chunk)
                element: Any
                for _, element in parser.read_events():  # type: ignore[misc]
                    if element.tag == tag:
                        yield element
                        element.clear()
                        count, pending = count + 1, 0
                if pending > MAX_RECORD_BYTES or count > MAX_RECORDS:
                    raise ValueError(f"it is over the limit of {MAX_RECORDS:,} records of {MAX_RECORD_BYTES >> 20} MiB")
        parser.close()
    except (ParseError, LookupError) as error:  # the second is for an unknown encoding
        raise ValueError(error) from None


def _part(record: Element, namespace: str, name: str) -> Element:
    if (found := record.find(f"{{{namespace}}}{name}")) is None:
        raise ValueError(f"a record has no <{name}>")
    return found


def _evr(element: Element) -> Evr:
    return Evr(element.get("epoch", "").lstrip("0"), element.get("ver", ""), element.get("rel", ""))


def _location(record: Element, namespace: str, size: str | None) -> Location:
    place, checksum = _part(record, namespace, "location"), _part(record, namespace, "checksum")
    algorithm = checksum.get("type", "")
    return Location(
        place.get("href", ""),
        place.get("{http://www.w3.org/XML/1998/namespace}base", ""),
        "sha1" if algorithm == "sha" else sys.intern(algorithm),
        (checksum.text or "").strip().lower(),
        int(size) if size else None,
    )
