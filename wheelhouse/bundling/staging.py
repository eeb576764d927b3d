"""A bundle appears whole or not at all, and replaces only another bundle."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import Self

from wheelhouse.errors import BundleError
from wheelhouse.offline.failure import Failure
from wheelhouse.offline.integrity import SUMS, read_sums, strays
from wheelhouse.offline.locking import FileLock
from wheelhouse.offline.manifest import read_manifest


def check_destination(path: Path) -> None:
    """Refuse, before any work, a place where something other than a bundle would be lost."""
    if not path.exists():
        return
    if not path.is_dir():
        raise BundleError(f"{path} is a file", hint="Give -o a new name.")
    if os.path.ismount(path.resolve()) or Path.cwd().is_relative_to(path.resolve()):
        raise BundleError(f"{path} cannot be replaced by a bundle", hint=f"Name a folder inside it: {path / 'bundle'}")
    if not any(path.iterdir()):
        return
    try:
        read_manifest(str(path))
        foreign = strays(str(path), read_sums(str(path)))
    except Failure as failure:
        raise BundleError(f"will not overwrite {path}", [failure.summary], "Give -o a new or empty folder.") from None
    if foreign:
        raise BundleError(
            f"will not overwrite {path}: it holds files that are no part of the bundle",
            foreign,
            "Move them away, or give -o a new folder.",
        )


class Staging:
    """A hidden folder beside the destination, which `publish` moves into its place."""

    def __init__(self, destination: Path) -> None:
        self._destination = destination.resolve()
        self._work = self._destination.with_name(f".{self._destination.name}.wheelhouse")
        self._lock = FileLock(str(self._work / "lock"))
        self._retired = self._work / "old"
        self.folder = self._work / "new"
        self.sums: dict[str, str] = {}

    def __enter__(self) -> Self:
        self._work.mkdir(parents=True, exist_ok=True)
        if not self._lock.try_acquire():
            raise BundleError(f"another wheelhouse is writing {self._destination}")
        self._clear()  # of what a killed run left
        self.folder.mkdir()
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()
        self._lock.release()
        shutil.rmtree(self._work, ignore_errors=True)

    def copy(self, member: str, source: Path, sha256: str) -> Path:
        """A copy, not a link: a change to the bundle must not reach the cache or another bundle."""
        path = self._place(member, sha256)
        shutil.copyfile(source, path)
        return path

    def write(self, member: str, content: str) -> None:
        raw = content.encode("utf-8")
        self._place(member, hashlib.sha256(raw).hexdigest()).write_bytes(raw)

    def discard(self, member: str) -> None:
        del self.sums[member]
        (self.folder / member).unlink()

    def publish(self) -> tuple[str, int]:
        """Returns the bundle's digest and size."""
        sums = "".join(f"{sha256}  {member}\n" for member, sha256 in sorted(self.sums.items())).encode("utf-8")
        (self.folder / SUMS).write_bytes(sums)
        size = len(sums) + sum((self.folder / member).stat().st_size for member in self.sums)
        check_destination(self._destination)
        if self._destination.exists():
            self._destination.rename(self._retired)
        self.folder.rename(self._destination)
        return hashlib.sha256(sums).hexdigest(), size

    def _place(self, member: str, sha256: str) -> Path:
        self.sums[member] = sha256
        path = self.folder / member
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _clear(self) -> None:
        if self._retired.exists() and not self._destination.exists():  # stopped between the two renames
            self._retired.rename(self._destination)
        for folder in (self.folder, self._retired):
            shutil.rmtree(folder, ignore_errors=True)
