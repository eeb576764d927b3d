"""The user's own files as a kind of asset."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from wheelhouse.assets.kind import (
    AssetComponent,
    AssetJob,
    Fetch,
    Kind,
    Provided,
)
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.host.text import human_size, some_of
from wheelhouse.job.options import BundleOptions
from wheelhouse.targets.target import Target


class FileKind(Kind):
    names = ("file",)
    hashed_folder = "files"

    def is_asked(self, options: BundleOptions) -> bool:
        return bool(options.files)

    def prepare(self, job: AssetJob) -> Fetch | None:
        if not job.options.files:
            return None
        from wheelhouse.assets.files.carrying import load_files
        from wheelhouse.assets.files.wanted import read_files

        return functools.partial(load_files, read_files(job.options.files, job.targets, job.observer), job)

    def label(self, item: Asset) -> str:
        return item.destination

    def kept(self, old: Assets, new: Assets) -> Assets:
        from wheelhouse.assets.files.merging import kept_files

        return Assets(kept_files(old.items, new.items))

    def merge(self, old: Assets, new: Assets, targets: Sequence[Target]) -> Assets:
        from wheelhouse.assets.files.merging import merge_files

        return Assets(merge_files(old.items, new.items, targets)) if old and new else old + new

    def provides(self, assets: Assets) -> Provided:
        return Provided(data=assets.items)

    def needs_environment(self, assets: Assets) -> bool:
        return any(item.variable for item in assets.items)

    def components(self, assets: Assets) -> Iterator[AssetComponent]:
        components = [*super().components(assets)]
        uses = Counter(component.member for component in components)  # files with the same bytes share one member
        for component in components:
            reference = component.member if uses[component.member] == 1 else f"{component.member}#{component.name}"
            yield dataclasses.replace(component, role="file", reference=reference)

    def summary(self, assets: Assets, bundle: str) -> Iterable[str]:
        variables = ", ".join(dict.fromkeys(item.variable for item in assets.items if item.variable))
        sets = f"; the install sets {variables}" if variables else ""
        yield f"Files: {len(assets.items)}, {human_size(assets.size)}{sets}"
        if private := [item.destination for item in assets.items if item.private]:
            yield f"  private, so only the owner can read them, on this machine and on the server: {some_of(private)}"
