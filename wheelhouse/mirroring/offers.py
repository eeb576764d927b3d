"""The files that a bundle or a folder offers to an index."""

import shutil
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from wheelhouse.assets.kinds import REPOSITORY_KINDS
from wheelhouse.contents.forms import BundleContents, Contents, FilesAlone, FolderContents
from wheelhouse.contents.history import source_identity
from wheelhouse.contents.listing import listed_packages
from wheelhouse.contents.mirrors import Release, other_places, privacy_mark
from wheelhouse.contents.paths import open_bundle, open_contents
from wheelhouse.errors import BundleError
from wheelhouse.host.hashing import sha256_of
from wheelhouse.host.text import some_of
from wheelhouse.model.records import Package
from wheelhouse.model.specifiers import parse_version
from wheelhouse.model.url import is_remote, local_path
from wheelhouse.observer import Observer


@dataclass(frozen=True, slots=True)
class Offer:
    """One file, which a delta may name and not carry."""

    holder: Contents
    member: str  # its place in the holder
    sha256: str
    package: Package | None = None  # None for what is not a Python package
    is_private: bool = False

    @property
    def project(self) -> str:
        return self.package.name if self.package else ""

    @property
    def release(self) -> Release | None:
        return (self.package.name, Version(self.package.version)) if self.package else None

    @property
    def filename(self) -> str:
        return self.member.rpartition("/")[2]

    @property
    def place(self) -> str:
        """Other files lie under their hashes, since models and archives keep their names as they change."""
        return f"packages/{self.project}/{self.filename}" if self.package else self.place_by_hash

    @property
    def place_by_hash(self) -> str:
        return f"files/{self.sha256}/{self.filename}"

    @property
    def carried(self) -> bool:
        return not isinstance(self.holder, BundleContents) or self.member in self.holder.bundle.sums

    @property
    def repository(self) -> str:
        """The folder of the package manager's repository that it belongs to, in its bundle and in a mirror."""
        parts = self.member.split("/")
        return "/".join(parts[:2]) if parts[0] in REPOSITORY_KINDS and not self.package else ""

    @property
    def is_repodata(self) -> bool:
        """A mirror writes its own."""
        return bool(self.repository) and REPOSITORY_KINDS[self.member.partition("/")[0]].is_repository_list(self.member)

    @property
    def is_tool(self) -> bool:
        return isinstance(self.holder, BundleContents) and self.member.startswith("tools/")

    def copy_to(self, path: Path) -> str | None:
        """Copy the file, and return what is wrong with the copy, if anything."""
        if not isinstance(self.holder, BundleContents):
            sha256 = sha256_of(Path(shutil.copyfile(_folder_of(self.holder) / self.member, path)))
        elif self.member in self.holder.bundle.members.sizes:
            sha256 = self.holder.bundle.members.copy(self.member, str(path))
        else:
            return f"missing: {self.member} in {self.holder.path}"
        return None if sha256 == self.sha256 else f"changed: {self.member} in {self.holder.path}"


def open_holders(paths: Iterable[Path], signers: str | None, stack: ExitStack, observer: Observer) -> list[Contents]:
    """Open bundles and plain folders of wheels. They stay open as long as `stack`."""
    holders: list[Contents] = []
    for path in paths:
        observer.stage(f"Reading {path}")
        contents = stack.enter_context(open_contents(path, observer, thorough=True)) if path.exists() else None
        if not (isinstance(contents, FolderContents) and (contents.files or contents.members)):
            contents = contents if isinstance(contents, BundleContents) else stack.enter_context(open_bundle(path))
            contents.bundle.authenticate(signers=signers)
        elif signers is not None:
            raise BundleError(f"{path} is a plain folder, so it has no signature", hint="Remove --signers.")
        holders.append(FilesAlone(path, observer) if type(contents) is FolderContents else contents)
    return holders


def offers_of(contents: Contents, observer: Observer) -> list[Offer]:
    """List the packages in install order, then the other files."""
    if not isinstance(contents, BundleContents):
        return _loose_offers(contents, observer)
    whole, private = contents.bundle.whole, contents.assets.private_members
    files = (file for bundled in contents.targets for file in bundled.files())
    offers = {member: Offer(contents, member, whole[member], package) for member, package in files}
    others = (name for name in whole if "/" in name and not name.startswith("tools/") and name not in offers)
    return [*offers.values(), *(Offer(contents, name, whole[name], None, name in private) for name in others)]


def _loose_offers(contents: Contents, observer: Observer) -> list[Offer]:
    folder = _folder_of(contents).absolute()
    offers, unversioned = [], []
    for package in listed_packages(contents, observer):
        if parse_version(package.version) and (path := local_path(package.file.url)):
            member = path.relative_to(folder).as_posix()
            offers.append(Offer(contents, member, package.file.sha256 or sha256_of(path), package))
        else:
            unversioned.append(package.file.filename)
    if unversioned:
        observer.warn(f"these are skipped, because their file names have no valid version: {some_of(unversioned)}")
    for place in other_places(folder):
        sha256 = place.split("/")[1]
        offers.append(Offer(contents, place, sha256, None, (folder / privacy_mark(sha256)).exists()))
    return offers


def is_rebuild(package: Package, built_from: str = "") -> bool:
    """Return whether the file is a second build of the same source.

    Where an index does not know its file's source, an sdist on a server is taken to have stayed the same.
    """
    if not (package.source and package.file.is_wheel):
        return False
    if built_from:
        return built_from == source_identity(package.source)
    return package.source.kind == "sdist" and is_remote(package.source.url)


def local_files(offers: Sequence[Offer], stack: ExitStack) -> dict[str, Path]:
    """Return each that is carried, by `place_by_hash`, once all of its bundle has been verified."""
    found: dict[str, Path] = {}
    for holder in dict.fromkeys(offer.holder for offer in offers):
        own, folder = [offer for offer in offers if offer.holder is holder and offer.carried], _folder_of(holder)
        if isinstance(holder, BundleContents):
            holder.bundle.insist_intact()
            folder = Path(stack.enter_context(holder.bundle.unpacked([offer.member for offer in own])))
        found |= {offer.place_by_hash: folder / offer.member for offer in own}
    return found


def _folder_of(contents: Contents) -> Path:
    """Return the folder that holds the wheels.

    One wheel counts as a folder of one.
    """
    return contents.path if contents.path.is_dir() else contents.path.parent
