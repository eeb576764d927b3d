"""What `-o` names: a folder, an archive or volumes. Only a bundle there may be replaced."""

import os
import re
from pathlib import Path

from wheelhouse.bundling.output.archives import SUFFIXES
from wheelhouse.contents.paths import open_bundle
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.host.hashing import sha256_of
from wheelhouse.host.text import some_of
from wheelhouse.offline.bundle import volumes
from wheelhouse.offline.system.failure import Failure


def archive_suffix(path: Path) -> str | None:
    return path.suffix.lower() if path.suffix.lower() in SUFFIXES else None


def archive_files(archive: Path) -> list[Path]:
    """Return all that has the name of this archive, its volumes or their companions."""
    cut = [volumes.volume_path(str(archive), number) for number in volumes.volumes_present(str(archive))]
    return [path for path in (archive, *map(Path, (*cut, *volumes.companions(str(archive))))) if path.exists()]


def check_destination(path: Path, *, split: bool = False) -> None:
    """Refuse, before any work, a place where something other than a bundle would be lost."""
    if re.search(r"\.(tar\.\w+|zip\.\d+|tgz|tbz2|txz|7z|rar)$", path.name, re.IGNORECASE) and not path.is_dir():
        raise UsageError(
            f"cannot write {path}: an archive's name must end in .tar or .zip",
            hint="Wheels are compressed already. To split the archive into volumes, add --split SIZE.",
        )
    if archive_suffix(path):
        replaced_files(path, split=split)
    elif split:
        raise UsageError("--split needs a .tar or .zip output, but -o is a folder", hint=f"Use -o {path}.tar")
    elif path.exists():
        _check_folder(path)


def replaced_files(archive: Path, *, split: bool) -> list[Path]:
    """Return the files that an earlier run wrote under this name. A volume is recognised by its checksum."""
    if archive.is_dir():
        raise BundleError(f"{archive} is a folder", hint="Use -o with a different name.")
    if archive.exists():
        _check_is_bundle(archive, "Use -o with a different name.")
    listing, script = map(Path, volumes.companions(str(archive)))
    try:
        checksums = volumes.read_checksums(str(archive)) or []
    except Failure:
        checksums = []
    listed = {Path(volumes.volume_path(str(archive), n)): checksum for n, checksum in enumerate(checksums, 1)}

    def is_ours(path: Path) -> bool:
        if path == script:
            return path.is_file() and b"join_main(" in path.read_bytes()
        if path in listed:
            return path.is_file() and sha256_of(path) == listed[path]
        return path == archive or (path == listing and bool(checksums))

    present = archive_files(archive)
    ours = [*filter(is_ours, present)]
    if split and (others := [path.name for path in present if path not in ours]):
        raise BundleError(
            f"will not overwrite {some_of(others)}, which may not have been written by wheelhouse",
            hint="Move them away, or use -o with a different name.",
        )
    return ours


def _check_folder(path: Path) -> None:
    if not path.is_dir():
        raise BundleError(f"{path} is a file", hint="Use -o with a different name.")
    if os.path.ismount(path.resolve()) or Path.cwd().is_relative_to(path.resolve()):
        raise BundleError(f"{path} cannot be replaced by a bundle", hint=f"Use a folder inside it: {path / 'bundle'}")
    if any(path.iterdir()):
        _check_is_bundle(path, "Use -o with a new or empty folder.")


def _check_is_bundle(path: Path, hint: str) -> None:
    if path.is_file() and not path.stat().st_size:  # as mktemp makes them
        return
    try:
        with open_bundle(path, thorough=False, reports_damage=True) as contents:
            foreign = contents.bundle.check(only=()).stray
    except BundleError as error:
        raise BundleError(f"will not overwrite {path}", [error.summary], hint) from None
    if foreign:
        raise BundleError(
            f"will not overwrite {path}: it contains files that are not part of the bundle",
            [*foreign[:20], f"and {len(foreign) - 20} more"] if len(foreign) > 20 else foreign,
            "Move them away, or use -o with a different name.",
        )
