"""The files of a source, and the way to them from an sdist."""

import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.errors import BuildError, InputError
from wheelhouse.offline.bundle.names import escapes

MAX_UNPACKED_BYTES = 8 * 2**30
MAX_MEMBERS = 500_000


@dataclass(frozen=True, slots=True)
class Tree:
    """A source's files, which are only read."""

    root: Path
    project: Path  # the root, or a folder below it
    files: Sequence[Path]  # the project's own
    identity: str  # changes whenever a build could see a difference
    copy_to: Callable[[Path], object]  # makes that folder a copy of the root
    url_of: Callable[[str], str]  # how a requirement names a path that is relative to the root


def unpack_sdist(archive: Path, filename: str, folder: Path) -> Path:
    """Unpack an sdist, and return the project's root."""
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                _within_limits(filename, (entry.file_size for entry in zipped.infolist()))
                for entry in zipped.infolist():
                    member = Path(zipped.extract(entry, folder))  # which itself keeps it inside the folder
                    if entry.external_attr >> 16 & 0o100:
                        member.chmod(0o755)
        else:
            with tarfile.open(archive) as tarred:
                _within_limits(filename, (entry.size for entry in tarred))
                tarred.extraction_filter = getattr(tarfile, "data_filter", None)
                tarred.extractall(folder, (_inside(entry, filename, folder) for entry in tarred))
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        raise BuildError(f"{filename} cannot be unpacked", str(error).splitlines()[:1]) from None
    tops = [entry for entry in folder.glob("*") if entry.name not in ("pax_global_header", "__MACOSX")]
    return tops[0] if len(tops) == 1 and tops[0].is_dir() else folder


def _within_limits(filename: str, sizes: Iterator[int]) -> None:
    total = 0
    for count, size in enumerate(sizes, 1):
        total += size
        if count > MAX_MEMBERS or total > MAX_UNPACKED_BYTES:
            raise BuildError(f"{filename} unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB or {MAX_MEMBERS:,} files")


def _inside(entry: tarfile.TarInfo, filename: str, folder: Path) -> tarfile.TarInfo:
    """Check that a member stays inside the folder.

    Python has a filter for this only from 3.11.4 on, and Debian 12 has 3.11.2.
    """
    paths = [folder / entry.name]
    if entry.issym() or entry.islnk():
        paths.append((paths[0].parent if entry.issym() else folder) / entry.linkname)
    # A harmless name can still lead out through a link that an earlier member made.
    through_a_link = not all(path.resolve().is_relative_to(folder.resolve()) for path in paths)
    if entry.isdev() or escapes(entry.name) or through_a_link:
        raise BuildError(f"{filename} would write outside its folder: {entry.name}")
    return entry


def project_in(root: Path, subdirectory: str, label: str) -> Path:
    project = (root / subdirectory).resolve()
    if not project.is_relative_to(root.resolve()):
        raise InputError(f"the subdirectory {subdirectory} is outside {label}")
    if not any((project / name).is_file() for name in ("pyproject.toml", "setup.py", "setup.cfg")):
        place = f"{subdirectory} in {label}" if subdirectory else label
        raise InputError(f"{place} is not a Python project: it has no pyproject.toml, setup.py or setup.cfg")
    return project
