"""The one reader of a wheel, on disk or on a server."""

import functools
import re
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from wheelhouse.errors import BadWheelError
from wheelhouse.host.text import human_size, some_of
from wheelhouse.offline.bundle.names import escapes
from wheelhouse.wheels.members import DAMAGE, ENCRYPTED, RARE_METHODS, USUAL_METHODS, Member
from wheelhouse.wheels.metadata import MAX_METADATA_BYTES, Metadata, parse_headers, parse_metadata
from wheelhouse.wheels.record import read_record

MAX_UNPACKED_BYTES = 64 * 2**30
_MAX_RATIO, _ALWAYS_ALLOWED = 200, 256 * 2**20  # real wheels unpack to under 20 times their size
_MAX_ENTRY_POINTS_BYTES = 2**20
_FRESH_COPY = "Download it again, or choose another version."
_DATA = re.compile(r"[^/]+\.data/(?:(?:purelib|platlib)/|(\w+/))")


class Wheel:
    def __init__(self, archive: zipfile.ZipFile, filename: str) -> None:
        self.archive, self.filename = archive, filename
        self._info_files: dict[str, bytes] = {}

    @functools.cached_property
    def raw_metadata(self) -> bytes:
        return self._dist_info("METADATA")

    @property
    def metadata(self) -> Metadata:
        return parse_metadata(self.raw_metadata, self.filename)

    def record(self) -> dict[str, str]:
        return read_record(self._dist_info("RECORD"))

    @functools.cached_property
    def installed_files(self) -> dict[str, int]:
        """Where each member lands, with its checksum."""
        return {
            destination(entry.filename): entry.CRC
            for entry in self.archive.infolist()
            if not entry.filename.endswith("/")
        }

    def hazards(self) -> list[str]:
        """Return the members that make it unsafe to install, on any system."""
        entries = self.archive.infolist()
        has_repeats = len(self.archive.NameToInfo) < len(entries)
        kinds = {
            "point outside the environment": [entry.orig_filename for entry in entries if escapes(entry.orig_filename)],
            "are symbolic links": [entry.filename for entry in entries if stat.S_ISLNK(entry.external_attr >> 16)],
            "appear twice, and installers disagree on which copy to use": [
                entry.filename for entry in entries if has_repeats and self._has_another_copy(entry)
            ],
        }
        return [f"members {kind}: {some_of(names)}" for kind, names in kinds.items() if names]

    def check_installable(self) -> None:
        """Refuse what pip would refuse, and what it should."""
        version = parse_headers(self._dist_info("WHEEL")).first("wheel-version").strip()
        self._dist_info("RECORD")
        if version.partition(".")[0] != "1":
            stated = version or "unstated"
            raise BadWheelError(f"{self.filename} has the wheel format {stated}, and pip installs only 1.x")
        if hazards := self.hazards():
            raise BadWheelError(f"{self.filename} is not safe to install", hazards, "Choose another version of it.")

    def _has_another_copy(self, entry: zipfile.ZipInfo) -> bool:
        """Return whether the name appears again with different content. An identical copy does no harm."""
        if (last := self.archive.getinfo(entry.filename)) is entry:
            return False
        if entry.file_size != last.file_size:
            return True
        with self.archive.open(entry) as one, self.archive.open(last) as other:
            return any(chunk != other.read(len(chunk)) for chunk in iter(lambda: one.read(2**20), b""))

    @functools.cached_property
    def info_folder(self) -> str:
        folders = {top for name in self.archive.namelist() if (top := name.partition("/")[0]).endswith(".dist-info")}
        if len(folders) != 1:
            raise BadWheelError(
                f"{self.filename} has {len(folders)} .dist-info folders, and pip installs only wheels with one"
            )
        return folders.pop()

    def info_file(self, name: str) -> bytes | None:
        entry = self.archive.NameToInfo.get(f"{self.info_folder}/{name}")
        if entry is None:
            return None
        limit = _MAX_ENTRY_POINTS_BYTES if name == "entry_points.txt" else MAX_METADATA_BYTES
        if entry.file_size > limit:
            raise BadWheelError(f"the {name} file of {self.filename} is over the limit of {limit >> 20} MiB")
        if name not in self._info_files:
            with self.archive.open(entry) as file:  # read() would inflate all of it before looking at the stated size
                self._info_files[name] = file.read(limit)
        return self._info_files[name]

    def _dist_info(self, name: str) -> bytes:
        if (content := self.info_file(name)) is None:
            raise BadWheelError(f"{self.filename} has no {name} file")
        return content


@contextmanager
def open_wheel(source: Path | IO[bytes], filename: str) -> Iterator[Wheel]:
    """Open a wheel. Damage that is found inside the block becomes a BadWheelError."""
    with readable(filename), zipfile.ZipFile(source) as archive:
        archive.filename = filename  # in the cache it is named by its hash
        _check_directory(archive, filename)
        yield Wheel(archive, filename)


@contextmanager
def readable(filename: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise BadWheelError(f"{filename} is not a readable wheel: {error}", hint=_FRESH_COPY) from None


def _check_directory(archive: zipfile.ZipFile, filename: str) -> None:
    """Check the zip directory.

    After this, reading all of the wheel takes bounded memory, and time in step with its size.
    """
    entries = archive.infolist()
    if encrypted := [entry.filename for entry in entries if entry.flag_bits & ENCRYPTED]:
        raise BadWheelError(f"{filename} is encrypted, and pip cannot open encrypted wheels: {some_of(encrypted)}")
    packed, unpacked = sum(entry.compress_size for entry in entries), sum(entry.file_size for entry in entries)
    if packed > archive.start_dir or not all(0 <= entry.header_offset < archive.start_dir for entry in entries):
        raise zipfile.BadZipFile("its files overlap, or extend past the end of the archive")
    if unpacked > (limit := min(max(_MAX_RATIO * packed, _ALWAYS_ALLOWED), MAX_UNPACKED_BYTES)):
        sizes = f"{human_size(unpacked)}, over the limit of {human_size(limit)}"
        raise BadWheelError(f"{filename} unpacks to {sizes} for a wheel of its size")
    for entry in (entry for entry in entries if entry.compress_type not in USUAL_METHODS):
        if entry.compress_type not in RARE_METHODS or archive.fp is None:
            raise zipfile.BadZipFile(f"{entry.filename} uses a compression method that pip does not support")
        Member(archive.fp, entry).check()  # zipfile unpacks these without regard to their stated size


def raw_metadata_of(source: Path | IO[bytes], filename: str) -> bytes:
    with open_wheel(source, filename) as wheel:
        return wheel.raw_metadata


def metadata_of(path: Path) -> Metadata:
    return parse_metadata(raw_metadata_of(path, path.name), path.name)


def destination(member: str) -> str:
    """Return its path below site-packages or, as in "<scripts>/tool", elsewhere."""
    match = _DATA.match(member) if ".data/" in member else None
    return (f"<{match[1][:-1]}>/" if match[1] else "") + member[match.end() :] if match else member
