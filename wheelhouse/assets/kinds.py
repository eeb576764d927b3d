"""Every kind of asset, and the questions that are put to all of them."""

import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from wheelhouse.assets.apt.kind import AptKind
from wheelhouse.assets.bazel.kind import BazelKind
from wheelhouse.assets.capture.kind import CaptureKind
from wheelhouse.assets.conda.kind import CondaKind
from wheelhouse.assets.files.kind import FileKind
from wheelhouse.assets.kind import AssetComponent, Kind, Promised, Provided
from wheelhouse.assets.models.kind import ModelKind
from wheelhouse.assets.python.kind import PythonKind
from wheelhouse.assets.rpm.kind import RpmKind
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.job.options import BundleOptions, LockOptions

KINDS: tuple[Kind, ...] = (
    PythonKind(),
    CondaKind(),
    AptKind(),
    RpmKind(),
    BazelKind(),
    ModelKind(),
    FileKind(),
    CaptureKind(),
)
HASHED_FOLDERS = tuple(f"{kind.hashed_folder}/" for kind in KINDS if kind.hashed_folder)
REPOSITORY_KINDS = {kind.repository_folder: kind for kind in KINDS if kind.repository_folder}
_BY_NAME = {name: kind for kind in KINDS for name in kind.names}


def by_kind(assets: Assets) -> Iterator[tuple[Kind, Assets]]:
    """Yield each kind that has records, with them."""
    for kind in KINDS:
        if own := kind.select(assets):
            yield kind, own
    # An edited manifest must not hide a file from a report.
    if unknown := tuple(item for item in assets.items if item.kind not in _BY_NAME):
        yield Kind(), Assets(unknown)


def label_of(item: Asset) -> str:
    return _BY_NAME.get(item.kind, Kind()).label(item)


def asks_for_assets(options: LockOptions) -> bool:
    return isinstance(options, BundleOptions) and any(kind.is_asked(options) for kind in KINDS)


def promised_by(options: LockOptions) -> Promised:
    if not isinstance(options, BundleOptions):
        return Promised()
    promises = [kind.promises(options) for kind in KINDS]
    return Promised(
        next((one.python for one in promises if one.python), None),
        frozenset(name for one in promises for name in one.system_packages),
        tuple(value for one in promises for value in one.environments),
    )


def provided_by(assets: Assets, target: str) -> Provided:
    found = Provided()
    for kind, own in by_kind(assets.for_target(target)):
        one = kind.provides(own)
        found = msgspec.structs.replace(
            found,
            python=found.python or one.python,
            libraries=found.libraries + one.libraries,
            system_packages=found.system_packages | one.system_packages,
            data=found.data + one.data,
            hub_repositories=found.hub_repositories | one.hub_repositories,
            python_packages=found.python_packages + one.python_packages,
            is_starter=found.is_starter or one.is_starter,
            upgradable=found.upgradable | one.upgradable,
        )
    return found


def with_details(assets: Assets, lists: Mapping[str, Path]) -> Assets:
    detailed = {
        old: new
        for kind, own in by_kind(assets)
        for old, new in zip(own.items, kind.with_details(own, lists), strict=True)
    }
    return dataclasses.replace(assets, items=tuple(detailed.get(item, item) for item in assets.items))


def components_of(assets: Assets) -> list[AssetComponent]:
    return [component for kind, own in by_kind(assets) for component in kind.components(own)]
