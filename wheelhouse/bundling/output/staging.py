"""A bundle appears whole or not at all, and replaces only another bundle."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Self, cast

from wheelhouse.bundling.output.archives import write_archive
from wheelhouse.bundling.output.destination import archive_suffix, check_destination, replaced_files
from wheelhouse.bundling.output.replacing import Replacement
from wheelhouse.bundling.output.volumes import VolumeWriter, check_count, write_companions
from wheelhouse.errors import BundleError
from wheelhouse.host.disk import full_disk
from wheelhouse.offline.bundle.opening import ZIP_MAIN
from wheelhouse.offline.bundle.signature import SIGNATURE
from wheelhouse.offline.bundle.sums import SUMS, render_sums
from wheelhouse.offline.system.locking import FileLock
from wheelhouse.offline.system.renaming import replace


def work_folder(destination: Path) -> Path:
    real = destination.resolve()
    return real.with_name(f".{real.name}.wheelhouse")


class Staging:
    """A hidden folder beside the destination, which `publish` moves into its place or packs into an archive."""

    def __init__(self, destination: Path, volume_size: int | None = None) -> None:
        self._destination, self._volume_size = destination.resolve(), volume_size
        self._suffix = archive_suffix(destination)
        self._work = work_folder(destination)
        self._lock = FileLock(str(self._work / "lock"))
        self._replacement = Replacement(self._destination.parent, self._work)
        self._packed = self._work / "packed"
        self.folder = self._work / "new"
        self.drafts = self._work / "drafts"  # for files that may become members
        self.sums: dict[str, str] = {}
        self._private: set[str] = set()
        self.published: tuple[Path, ...] = ()  # the folder, the archive, or the volumes and their companions

    def __enter__(self) -> Self:
        self._work.mkdir(parents=True, exist_ok=True)
        if not self._lock.try_acquire():
            raise BundleError(f"another wheelhouse process is writing {self._destination}")
        self._clear()  # of what a killed run left
        self.folder.mkdir()
        self.drafts.mkdir()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        no_room = full_disk(error, self._destination) if isinstance(error, OSError) else None
        self._clear()
        self._lock.release()
        shutil.rmtree(self._work, ignore_errors=True)
        if no_room:
            raise no_room from None

    def keep_private(self, members: Iterable[str]) -> None:
        """Make these members private.

        Only the owner will be able to read these, or an archive that has any. Call it before they are staged.
        """
        self._private = set(members)
        if self._private and os.name == "posix":
            self._work.chmod(0o700)

    def copy(self, member: str, source: Path, sha256: str) -> Path:
        """Copy a file into the bundle.

        A copy, not a link: a change to the bundle must not reach the cache or another bundle.
        """
        path = self._place(member, sha256)
        shutil.copyfile(source, path)
        return path

    def adopt(self, member: str, draft: Path, sha256: str) -> Path:
        path = self._place(member, sha256)
        replace(draft, path)
        return path

    def write(self, member: str, content: str | bytes) -> None:
        raw = content.encode("utf-8") if isinstance(content, str) else content
        self._place(member, hashlib.sha256(raw).hexdigest()).write_bytes(raw)

    def discard(self, member: str) -> None:
        del self.sums[member]
        (self.folder / member).unlink(missing_ok=True)  # --add stages only the hash of what it keeps

    def publish(self, signature: bytes | None = None) -> tuple[str, int]:
        """Move the bundle into place, and return its digest and size."""
        sums = render_sums(self.sums)
        seals = {SUMS: sums, **({SIGNATURE: signature} if signature else {})}
        if self._suffix == ".zip":
            seals[ZIP_MAIN] = (self.folder / "install.py").read_bytes()
        for name, content in seals.items():
            (self.folder / name).write_bytes(content)
        members = [*self.sums, *seals]
        size = sum((self.folder / member).stat().st_size for member in members)
        self._private &= self.sums.keys()
        for member in self._private:
            (self.folder / member).chmod(0o600)
        if self._suffix:
            size = self._publish_archive(self._suffix, members, size)
        else:
            self._publish_folder()
        return hashlib.sha256(sums).hexdigest(), size

    def _publish_folder(self) -> None:
        for folder in sorted(self.folder.glob("*/**/"), reverse=True):  # those that a delta has emptied
            if not any(folder.iterdir()) and folder != self.folder / "wheels":
                folder.rmdir()
        check_destination(self._destination)
        old = [self._destination] if self._destination.exists() else []
        self._replacement.run(old, [(self.folder, self._destination.name)])
        self.published = (self._destination,)

    def _publish_archive(self, suffix: str, members: list[str], size: int) -> int:
        self._packed.mkdir()
        draft = self._packed / self._destination.name
        if self._volume_size is None:
            with draft.open("wb") as file:
                write_archive(file, suffix, self.folder, members, self._private)
            drafts = [draft]
        else:
            check_count(size, self._volume_size)
            with VolumeWriter(draft, self._volume_size) as cutter:
                write_archive(cast(IO[bytes], cutter), suffix, self.folder, members, self._private)
            drafts = [*cutter.paths, *write_companions(draft, cutter.paths)]
        for path in drafts if self._private else ():
            path.chmod(0o600)
        old = replaced_files(self._destination, split=self._volume_size is not None)
        self._replacement.run(old, [(packed, packed.name) for packed in drafts])
        self.published = tuple(self._destination.with_name(path.name) for path in drafts)
        return sum(path.stat().st_size for path in self.published)

    def _place(self, member: str, sha256: str) -> Path:
        self.sums[member] = sha256
        path = self.folder / member
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _clear(self) -> None:
        self._replacement.undo()
        for folder in (self.folder, self.drafts, self._packed):
            shutil.rmtree(folder, ignore_errors=True)
