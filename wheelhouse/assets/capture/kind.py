"""Captured files as a kind of asset. They come from the staged bundle, so bundling/capturing.py runs the job.

The first part of a destination is "home", "site-packages", "environment" or "caches".
"""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Sequence

from wheelhouse.assets.kind import AssetComponent, AssetJob, Fetch, Kind, Provided
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.host.text import counted, human_size
from wheelhouse.job.options import BundleOptions
from wheelhouse.offline.bundle.assets import CAPTURED
from wheelhouse.targets.target import Target

_SHARED_FOLDERS = {".cache", ".config", ".local", "share", "Library", "Caches", "AppData", "Local", "Roaming"}


class CaptureKind(Kind):
    names = (CAPTURED,)
    hashed_folder = "captured"

    def is_asked(self, options: BundleOptions) -> bool:
        return bool(options.capture)

    def prepare(self, job: AssetJob) -> Fetch | None:
        options = job.options
        if options.capture_env and not options.capture:
            job.observer.warn("--capture-env has no effect without --capture")
        if not options.capture:
            _check_new_targets(self.select(job.kept), job)
            return None
        if options.offline:
            raise UsageError("--capture needs the network", hint="Leave out --offline.")
        from wheelhouse.assets.capture.settings import read_settings

        for name, value in read_settings(options).named.items():
            if os.path.isabs(value) and os.path.isdir(value):
                job.observer.warn(
                    f"{name} names a folder of this machine, and the files in it are not included. If it is a cache,"
                    f" remove --capture-env {name}. If it is data, include it with --file"
                )
        return None

    def preview(self, job: AssetJob) -> Iterable[str]:
        if job.options.capture:
            job.observer.warn("--dry-run does not run the commands of --capture")
        return ()

    def label(self, item: Asset) -> str:
        return item.destination

    def kept(self, old: Assets, new: Assets) -> Assets:
        """Return the old records that are kept.

        Only a file at the same path is replaced. An earlier command may need any of the others.
        """
        renewed: dict[str, list[tuple[str, ...]]] = {}
        for item in new.items:
            renewed.setdefault(item.destination, []).append(item.targets)
        kept = []
        for item in old.items:
            successors = renewed.get(item.destination)
            if not successors:
                # A link has the bytes of its end, so it becomes a copy when that end is replaced.
                kept.append(dataclasses.replace(item, link="") if item.link in renewed else item)
            elif all(successors) and (rest := sorted(set(item.targets).difference(*successors))):
                kept.append(dataclasses.replace(item, targets=tuple(rest), link=""))
        return Assets(tuple(kept))

    def dropped(self, old: Assets, new: Assets) -> Iterable[str]:
        return _by_folder(self.kept(old, new).items)

    def provides(self, assets: Assets) -> Provided:
        return Provided(data=assets.items)

    def needs_environment(self, assets: Assets) -> bool:
        return True

    def components(self, assets: Assets) -> Iterator[AssetComponent]:
        for component in super().components(assets):  # files with the same bytes share one member
            yield dataclasses.replace(component, role="file", reference=f"{component.member}#{component.name}")

    def summary(self, assets: Assets, bundle: str) -> Iterable[str]:
        yield f"Captured: {counted(len(assets.items), 'file')}, {human_size(assets.size)}"
        for folder, items in _by_folder(assets.items).items():
            yield f"  {folder}: {counted(len(items), 'file')}, {human_size(Assets(tuple(items)).size)}"
        if any(item.destination.startswith("home/") for item in assets.items):
            yield "  ~ is the home folder of the user who installs. For another account, add --home DIR to install.py."


def system_of(target: Target) -> str:
    """What the record of a captured program or library says that it is built for."""
    return f"{target.system} on {target.cpu}"


def _check_new_targets(kept: Assets, job: AssetJob) -> None:
    """With --add, files that were captured for the base's targets go to new ones too."""
    known = {bundled.closure.target.name for base in job.history for bundled in base.targets}
    for target in job.targets:
        if target.name in known:
            continue
        own = kept.for_target(target.name).items
        if foreign := [item for item in own if item.architecture not in ("", system_of(target))]:
            problems = [f"{item.destination} is built for {item.architecture}" for item in foreign]
            hint = "Make a separate bundle for that target, with --capture and --like IMAGE."
            raise BundleError(f"the base bundle has captured files that do not work on {target.name}", problems, hint)
        if len(own) < len(kept.items):
            job.observer.warn(
                f"{target.name} is a new target, and some captured files are missing for it. Pass --capture again"
            )


def _by_folder(items: Sequence[Asset]) -> dict[str, list[Asset]]:
    """Group the files by the first folder that one program has to itself."""
    found: dict[str, list[Asset]] = {}
    for item in sorted(items, key=lambda item: item.destination):
        top, *folders = item.destination.split("/")[:-1] or [""]
        shown = ["~" if top == "home" else top]
        for folder in folders:
            shown.append(folder)
            if folder not in _SHARED_FOLDERS:
                break
        found.setdefault("/".join(shown), []).append(item)
    return found
