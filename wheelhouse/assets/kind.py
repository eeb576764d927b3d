"""What every kind of asset answers. No code outside a kind's own package tests for its name."""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

import msgspec

from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.contents.forms import Contents
from wheelhouse.job.inheritance import Inheritance
from wheelhouse.job.options import BundleOptions
from wheelhouse.model.records import Package
from wheelhouse.observer import Observer
from wheelhouse.targets.installed import InstalledPackage
from wheelhouse.targets.target import Target

if TYPE_CHECKING:
    from wheelhouse.assets.asset_set import AssetSet
    from wheelhouse.assets.fetching import Fetcher

Fetch = Callable[["Fetcher", "AssetSet"], None]


class AssetJob(msgspec.Struct, frozen=True):
    """The part of a job that a kind is given."""

    options: BundleOptions
    targets: tuple[Target, ...]
    observer: Observer
    scratch: Path  # a folder that lasts as long as the job
    history: Sequence[Contents] = ()  # the bases of a delta
    kept: Assets = msgspec.field(default_factory=Assets)  # what --add takes over from them
    inheritance: Inheritance = msgspec.field(default_factory=Inheritance)
    avoided: Collection[Path] = ()  # the job's own output, which no folder may bring along
    has_packages: bool = False  # whether the job has Python requirements


class Promised(msgspec.Struct, frozen=True):
    """What the options say that the bundle will bring, before anything is fetched."""

    python: str | None = None  # its version
    system_packages: frozenset[str] = frozenset()
    environments: tuple[str, ...] = ()  # conda's, whose pip packages are requirements of the job


class Provided(msgspec.Struct, frozen=True):
    """What the assets give one target, so that the server need not have it."""

    python: Asset | None = None
    libraries: tuple[str, ...] = ()  # shared ones, which wheels find before the server's
    system_packages: frozenset[str] = frozenset()
    data: tuple[Asset, ...] = ()
    hub_repositories: frozenset[str] = frozenset()
    python_packages: tuple[InstalledPackage, ...] = ()  # of an early kind: fixed facts for the resolver
    is_starter: bool = False  # the archive of `python` only runs the installer, and cannot build a source
    upgradable: frozenset[str] = frozenset()  # the names that -P takes for these assets


class Purl(NamedTuple):
    """The parts of a package URL."""

    type: str
    namespace: str | None
    name: str
    version: str
    qualifiers: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Purl | None":
        """Read a package URL, or return None if the text is not one."""
        from packageurl import PackageURL

        try:
            url = PackageURL.from_string(text)
        except ValueError:
            return None
        qualifiers = url.qualifiers if isinstance(url.qualifiers, dict) else {}
        return cls(url.type, url.namespace, url.name, url.version or "", tuple(qualifiers.items()))

    def qualifier(self, key: str) -> str:
        return dict(self.qualifiers).get(key, "")

    def __str__(self) -> str:
        from packageurl import PackageURL

        return PackageURL(
            self.type, self.namespace, self.name or "unnamed", self.version, dict(self.qualifiers)
        ).to_string()


@dataclass(frozen=True, slots=True)
class AssetComponent:
    """One thing that a reviewer signs for.

    An audit looks it up by its `purl`. One whose role is "file" is data, for which there are no advisories.
    """

    kind: str  # as a report calls it
    name: str
    reference: str  # no other component of the bundle has it
    role: Literal["file", "library", "platform", "machine-learning-model"] = "library"  # CycloneDX's word
    version: str = ""
    purl: Purl | None = None
    sha256: str = ""
    licence: str | None = None  # empty if it should state one and does not; None if it has no way to
    member: str = ""
    sources: tuple[str, ...] = ()
    parts: tuple["AssetComponent", ...] = ()
    size: int | None = None
    vendor: str = ""  # of a deb, if its repository said so


class MirroredFile(Protocol):
    """A member of a bundle that is being added to a mirror."""

    @property
    def member(self) -> str: ...
    @property
    def sha256(self) -> str: ...
    @property
    def filename(self) -> str: ...
    @property
    def place(self) -> str: ...
    @property
    def carried(self) -> bool: ...
    def copy_to(self, path: Path) -> str | None: ...


class MirrorStore(Protocol):
    root: Path
    drafts: Path

    def write(self, place: str, content: str) -> None: ...
    def link(self, source: str, place: str) -> None: ...
    def move_in(self, draft: Path, place: str) -> None: ...


class Kind:
    """A kind overrides what applies to it. Each method is given only the kind's own records.

    Every run imports each kind's `kind.py`, so those import their fetching code late.
    """

    names: tuple[str, ...] = ()  # the values of `Asset.kind` that it owns
    is_early = False  # the resolution depends on it, so it is fetched first
    hashed_folder = ""  # the folder of members that the installer finds by their hash, under any name
    repository_folder = ""  # the folder of members that a mirror serves as repositories, one in each subfolder

    def select(self, assets: Assets) -> Assets:
        """Return its own records."""
        return Assets(tuple(assets.of(*self.names)))

    def is_asked(self, options: BundleOptions) -> bool:
        return False

    def promises(self, options: BundleOptions) -> Promised:
        return Promised()

    def prepare(self, job: AssetJob) -> Fetch | None:
        """Check the options, before any download. Returns what fetches the files, or None if there are none."""
        return None

    def preview(self, job: AssetJob) -> Iterable[str]:
        """List the downloads that the options do not name themselves, for a dry run."""
        return ()

    def label(self, item: Asset) -> str:
        """Return the name that stays the same from one bundle to the next."""
        return item.name

    def kept(self, old: Assets, new: Assets) -> Assets:
        """Return the old records that no new one replaces."""
        replaced = {(self.label(item), item.targets) for item in new.items}
        items = tuple(item for item in old.items if (self.label(item), item.targets) not in replaced)
        return dataclasses.replace(old, items=items)

    def merge(self, old: Assets, new: Assets, targets: Sequence[Target]) -> Assets:
        """Return the records after --add. Raises if old and new cannot be installed together."""
        return self.kept(old, new) + new

    def dropped(self, old: Assets, new: Assets) -> Iterable[str]:
        """Return the names of what a delta with only the new records no longer has."""
        return (self.label(item) for item in self.kept(old, new).items)

    def texts(self, assets: Assets, targets: Sequence[Target]) -> Iterable[tuple[str, str]]:
        """List further members that follow from the records, each with its text."""
        return ()

    def provides(self, assets: Assets) -> Provided:
        """Return what the assets provide.

        `assets` are those of one target.
        """
        return Provided()

    def packages(self, assets: Assets) -> Sequence[Package]:
        """Return what `why` explains: one target's packages, each with those that it needs."""
        return ()

    def needs_environment(self, assets: Assets) -> bool:
        """Return whether the installer needs --venv for these."""
        return False

    def with_details(self, assets: Assets, lists: Mapping[str, Path]) -> Sequence[Asset]:
        """Return the items with what an older manifest leaves out. `lists` has the files of `Assets.lists`."""
        return assets.items

    def components(self, assets: Assets) -> Iterator[AssetComponent]:
        # One package may serve several targets.
        for item in {(item.path, self.label(item)): item for item in assets.items}.values():
            yield self.component(item, assets)

    def component(self, item: Asset, assets: Assets) -> AssetComponent:
        return AssetComponent(
            item.kind,
            self.label(item),
            item.path,
            version=item.version,
            sha256=item.sha256,
            licence=item.licence or None,
            member=item.path,
            sources=item.sources,
            size=item.size,
        )

    def summary(self, assets: Assets, bundle: str) -> Iterable[str]:
        """Describe the assets for the summary. `bundle` stands for the bundle's folder on the server."""
        return ()

    def is_repository_list(self, member: str) -> bool:
        """Return whether a mirror writes this member itself, for all the bundles that it has."""
        return False

    def update_repository(self, store: MirrorStore, folder: str, files: Sequence[MirroredFile]) -> None:
        """List these files, which the mirror has already, in its repository `folder`."""

    def repository_lines(self, folders: Sequence[str], address: str) -> Iterable[str]:
        """Say how to use these repositories of the mirror at `address`."""
        return ()

    def mirror_settings(self, places: Mapping[Asset, str], address: str) -> str:
        """Return the configuration that sends a tool to the mirror at `address`, where each item has that place."""
        return ""
