"""What a path holds, once it is open."""

import copy
import functools
import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from packaging.utils import canonicalize_name, is_normalized_name

from wheelhouse.contents import mirrors
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.contents.manifest import read_manifest
from wheelhouse.host.hashing import sha256_of
from wheelhouse.model.records import (
    SDIST_SUFFIXES,
    Closure,
    DistFile,
    Package,
    Provenance,
    name_and_version,
    sdist_release,
)
from wheelhouse.observer import Observer
from wheelhouse.offline.bundle.manifest import IS_STOCK
from wheelhouse.offline.bundle.opening import Bundle
from wheelhouse.offline.bundle.signature import SIGNATURE

if TYPE_CHECKING:
    from wheelhouse.inputs.locks import Lock


class Contents:
    """Files can be read only while it is open. What it says of them stays."""

    kind: str
    is_stock = False  # a bundle for a mirror, whose packages may conflict

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def targets(self) -> tuple[BundledTarget, ...]:
        """Only what wheelhouse wrote says which machines it is for."""
        return ()

    @property
    def assets(self) -> Assets:
        return Assets()

    @property
    def is_signed(self) -> bool:
        """Whether it has a signature. Nothing is verified."""
        return False

    @property
    def members(self) -> Mapping[str, str | None]:
        """The files of the bundle that it stands for, each with its sha256."""
        members = {name: sha256 for bundled in self.targets for name, sha256 in bundled.members.items()}
        return members | {asset.path: asset.sha256 for asset in self.assets.items}

    @property
    def loose(self) -> tuple[Package, ...]:
        """A package for each file that belongs to no target, with no more than its name tells."""
        return ()

    @property
    def removed(self) -> set[mirrors.Release]:
        """The releases that a mirror keeps out."""
        return set()

    @property
    def served(self) -> list[str]:
        """The machines that its packages were chosen for, as -t takes them. Empty where that is not known."""
        return [mirrors.machine_tag(bundled.closure.target) for bundled in self.targets]

    def as_store(self) -> "Contents":
        """Return it as a mirror would hold it: files that any server can take, and that none has installed."""
        return self

    def hashes_of(self, filename: str) -> set[str]:
        """Return the sha256 of each file of that name, among those that it stands for."""
        return self._hashes_by_name.get(filename, set())

    @functools.cached_property
    def _hashes_by_name(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for member, sha256 in self.members.items():
            if sha256:
                found.setdefault(member.rpartition("/")[2], set()).add(sha256)
        return found

    @property
    def digests(self) -> frozenset[str]:
        """By which a delta names it as its base."""
        return frozenset()

    @property
    def bases(self) -> frozenset[str]:
        return frozenset()

    def follows(self, other: "Contents") -> bool:
        """Return whether this comes after the other bundle.

        A delta that changed nothing stands for the same whole as its base, so that digest alone tells no order.
        """
        return other is not self and bool(self.bases & other.digests) and not other.bases >= self.digests


class ManifestContents(Contents):
    """A manifest that was kept without its bundle."""

    kind = "manifest"

    def __init__(self, path: Path, manifest: Mapping[str, Any]) -> None:
        super().__init__(path)
        self._manifest = manifest
        self._is_store = False
        self.is_stock = bool(manifest.get(IS_STOCK))

    @property
    def is_signed(self) -> bool:
        return self.path.with_name(SIGNATURE).is_file()

    @functools.cached_property
    def _read(self) -> tuple[tuple[BundledTarget, ...], Assets]:
        return read_manifest(self._manifest, self.path)

    @property
    def targets(self) -> tuple[BundledTarget, ...]:
        return () if self._is_store else self._read[0]

    def as_store(self) -> Contents:
        store = copy.copy(self)
        store._is_store = True
        return store

    @property
    def loose(self) -> tuple[Package, ...]:
        if not self._is_store:
            return ()
        return tuple({member: package for bundled in self._read[0] for member, package in bundled.files()}.values())

    @property
    def members(self) -> Mapping[str, str | None]:
        members = {name: sha256 for bundled in self._read[0] for name, sha256 in bundled.members.items()}
        return members | dict(super().members)

    @property
    def served(self) -> list[str]:
        return [mirrors.machine_tag(bundled.closure.target) for bundled in self._read[0]]

    @property
    def assets(self) -> Assets:
        return self._read[1]


class BundleContents(ManifestContents):
    """A folder, an archive or volumes, whole or a delta. `bundle` reads and checks its files as the installer does."""

    kind = "bundle"

    def __init__(self, path: Path, bundle: Bundle) -> None:
        super().__init__(path, bundle.manifest)
        self.bundle = bundle

    @property
    def members(self) -> Mapping[str, str]:
        return self.bundle.whole

    @property
    def is_signed(self) -> bool:
        return SIGNATURE in self.bundle.members.sizes

    @property
    def digests(self) -> frozenset[str]:
        """A delta has its own, and that of the whole."""
        delta = self.bundle.delta
        return frozenset([self.bundle.digest, delta.whole_digest] if delta else [self.bundle.digest])

    @property
    def bases(self) -> frozenset[str]:
        return frozenset(self.bundle.delta.since if self.bundle.delta else ())


class LockContents(Contents):
    """One lock of any tool, or a folder of pylock files."""

    kind = "lock"

    def __init__(self, path: Path, observer: Observer) -> None:
        super().__init__(path)
        self._observer = observer

    @functools.cached_property
    def lock_paths(self) -> list[Path]:
        return pylocks_in(self.path) if self.path.is_dir() else [self.path]

    @functools.cached_property
    def _read(self) -> list[tuple["Lock", BundledTarget | None]]:
        from wheelhouse.contents.pylock import target_in
        from wheelhouse.inputs.locks import read_lock

        found = []
        for path in self.lock_paths:
            lock, target = read_lock(path, self._observer), None
            try:
                target = target_in(lock)
            except ValueError:
                self._observer.warn(
                    f"{path} has been edited since wheelhouse wrote it; it is read as an ordinary lock file"
                )
            found.append((lock, target))
        return found

    @property
    def locks(self) -> list[tuple["Lock", Closure | None]]:
        """Each with its closure, if wheelhouse wrote it."""
        return [(lock, target.closure if target else None) for lock, target in self._read]

    @property
    def targets(self) -> tuple[BundledTarget, ...]:
        return tuple(target for _, target in self._read if target)

    @property
    def digest(self) -> str:
        if len(self.lock_paths) == 1:
            return sha256_of(self.lock_paths[0])
        listing = "".join(f"{sha256_of(path)}  {path.name}\n" for path in self.lock_paths)
        return hashlib.sha256(listing.encode()).hexdigest()


class FolderContents(LockContents):
    """A plain folder of wheels and sdists, perhaps with locks among them. One wheel counts as a folder of one."""

    kind = "folder"

    @functools.cached_property
    def lock_paths(self) -> list[Path]:
        return pylocks_in(self.path)

    @functools.cached_property
    def files(self) -> list[Path]:
        if not self.path.is_dir():
            return [self.path]
        found, seen = [], set()
        for place, folders, names in os.walk(self.path, followlinks=True):
            if (real := os.path.realpath(place)) in seen or self.path.resolve().parent.is_relative_to(real):
                folders.clear()  # a link that leads back, or up
                continue
            seen.add(real)
            # An environment holds wheels of its own, which are not the folder's.
            folders[:] = [name for name in folders if name[0] != "." and not Path(place, name, "pyvenv.cfg").exists()]
            found += [Path(place, name) for name in names if name[0] != "."]
        return sorted(path for path in found if path.name.endswith((".whl", ".egg", *SDIST_SUFFIXES)))

    @functools.cached_property
    def loose(self) -> tuple[Package, ...]:
        paths = [] if self.targets else filter(Path.is_file, self.files)
        return _named(DistFile(path.name, path.absolute().as_uri(), size=path.stat().st_size) for path in paths)

    def hashes_of(self, filename: str) -> set[str]:
        return super().hashes_of(filename) | set(self.copies_of(filename))

    def copies_of(self, filename: str) -> dict[str, Path]:
        """Find the copies of files by sha256. Only the requested files are read."""
        if filename not in self._copies:
            self._copies[filename] = {sha256_of(path): path for path in self._paths_by_name.get(filename, ())}
        return self._copies[filename]

    @functools.cached_property
    def _copies(self) -> dict[str, dict[str, Path]]:
        return {}

    @functools.cached_property
    def _paths_by_name(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in filter(Path.is_file, self.files):
            found.setdefault(path.name, []).append(path)
        return found


class FilesAlone(FolderContents):
    """A folder's wheels and sdists, whatever locks lie among them."""

    @functools.cached_property
    def lock_paths(self) -> list[Path]:
        return []


class MirrorContents(FolderContents):
    """What a mirror lists and has."""

    @property
    def removed(self) -> set[mirrors.Release]:
        return mirrors.removed_from(self.path)

    @property
    def served(self) -> list[str]:
        return [*map(mirrors.machine_tag, mirrors.machines_of(self.path))]

    @functools.cached_property
    def _entries(self) -> list[tuple[str, mirrors.MirrorEntry]]:
        return [
            (project, entry)
            for project in mirrors.projects_in(self.path)
            for entry in mirrors.entries_of(self.path, project)
            if (self.path / entry.place).is_file()
        ]

    @functools.cached_property
    def files(self) -> list[Path]:
        return [self.path / entry.place for _, entry in self._entries]

    @functools.cached_property
    def members(self) -> Mapping[str, str]:
        others = {place: place.split("/")[1] for place in mirrors.other_places(self.path)}
        return {entry.place: entry.sha256 for _, entry in self._entries} | others

    @functools.cached_property
    def loose(self) -> tuple[Package, ...]:
        packages = []
        for project, entry in self._entries:
            url = (self.path / entry.place).absolute().as_uri()
            file = DistFile(entry.filename, url, {"sha256": entry.sha256}, entry.size, entry.requires_python)
            source = Provenance("sdist", "", entry.built_from) if entry.built_from else None
            packages.append(Package(project, entry.version, file, 0, source=source))
        return tuple(packages)

    def copies_of(self, filename: str) -> dict[str, Path]:
        return self._places_by_name.get(filename, {})

    @functools.cached_property
    def _places_by_name(self) -> dict[str, dict[str, Path]]:
        found: dict[str, dict[str, Path]] = {}
        for place, sha256 in self.members.items():
            found.setdefault(place.rpartition("/")[2], {})[sha256] = self.path / place
        return found


class InventoryContents(Contents):
    """The list of a mirror's files, which stands for it outside the gap."""

    kind = "inventory"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._inventory = mirrors.read_inventory(path)

    @property
    def removed(self) -> set[mirrors.Release]:
        return self._inventory.removed

    @property
    def served(self) -> list[str]:
        return [*self._inventory.targets]

    @property
    def members(self) -> Mapping[str, str]:
        return self._inventory.sums

    @functools.cached_property
    def loose(self) -> tuple[Package, ...]:
        return _named(
            DistFile(place.rpartition("/")[2], "", {"sha256": sha256})
            for place, sha256 in self.members.items()
            if place.startswith("packages/")
        )


def _named(files: Iterable[DistFile]) -> tuple[Package, ...]:
    releases = ((file, name_and_version(file.filename) or sdist_release(file.filename)) for file in files)
    packages = (Package(canonicalize_name(release[0]), release[1], file, 0) for file, release in releases if release)
    return tuple(package for package in packages if is_normalized_name(package.name))


def pylocks_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("pylock.*toml"))
