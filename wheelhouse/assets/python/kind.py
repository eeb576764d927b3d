"""The carried Python as a kind of asset."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence

from wheelhouse.assets.kind import (
    AssetComponent,
    AssetJob,
    Fetch,
    Kind,
    Promised,
    Provided,
    Purl,
)
from wheelhouse.contents.assets import Asset, Assets, Part
from wheelhouse.errors import UsageError
from wheelhouse.host.text import counted, human_size
from wheelhouse.job.options import BundleOptions
from wheelhouse.targets.target import Target


class PythonKind(Kind):
    names = ("python",)
    is_early = True  # its patch level decides markers, and sources are built with it
    hashed_folder = "python"

    def is_asked(self, options: BundleOptions) -> bool:
        return bool(options.with_python)

    def promises(self, options: BundleOptions) -> Promised:
        return Promised(python=options.with_python)

    def prepare(self, job: AssetJob) -> Fetch | None:
        options = job.options
        if job.inheritance.record.get("conda"):  # Python is then one of the conda packages
            return None
        if options.python_from and not options.with_python:
            raise UsageError("--python-from needs the version too, as --with-python 3.12")
        if not options.with_python or self._is_kept(job):
            return None
        from wheelhouse.assets.python.packing import load_pythons

        job.inheritance.insist_on("python_from")
        if options.output and options.output.suffix.lower() == ".zip" and not all(map(_can_unzip, job.targets)):
            job.observer.warn(
                "a server without Python needs unzip to open a .zip, and many do not have it; a .tar is safer"
            )
        return functools.partial(load_pythons, options, job.targets)

    def _is_kept(self, job: AssetJob) -> bool:
        """Return whether only the base asks for it, and has it for every target."""
        options, inheritance = job.options, job.inheritance
        if not inheritance.unchanged.issuperset(key for key in ("with_python", "python_from") if getattr(options, key)):
            return False
        if "python" in options.upgrade_packages or (options.upgrade and "python_from" not in inheritance.lost):
            return False
        served = {name for item in self.select(job.kept).items for name in item.targets}
        return served.issuperset(target.name for target in job.targets)

    def kept(self, old: Assets, new: Assets) -> Assets:
        served = {name for item in new.items for name in item.targets}
        return Assets(tuple(item for item in old.items if served.isdisjoint(item.targets)))

    def texts(self, assets: Assets, targets: Sequence[Target]) -> Iterable[tuple[str, str]]:
        from wheelhouse.assets.python.launchers import launcher_texts

        return launcher_texts(targets, assets)

    def provides(self, assets: Assets) -> Provided:
        return Provided(assets.items[0], assets.items[0].libraries, upgradable=frozenset(["python"]))

    def needs_environment(self, assets: Assets) -> bool:
        return True

    def component(self, item: Asset, assets: Assets) -> AssetComponent:
        parts = tuple(part_component(part, item.path) for part in item.parts)
        return dataclasses.replace(super().component(item, assets), role="platform", parts=parts)

    def summary(self, assets: Assets, bundle: str) -> Iterable[str]:
        for python in assets.items:
            made_of = f", from {counted(len(python.parts), 'conda package')}" if python.parts[1:] else ""
            yield f"Python {python.version} for {', '.join(python.targets)}: {human_size(python.size)}{made_of}"


def part_component(part: Part, whole: str) -> AssetComponent:
    subdir = part.file.rpartition("/")[0]
    return AssetComponent(
        "part of Python",
        part.name,
        f"{whole}#{part.name}",
        version=part.version,
        purl=Purl("conda", None, part.name, part.version, (("subdir", subdir),)) if subdir and part.name else None,
        sha256=part.sha256,
        licence=part.licence,
    )


def _can_unzip(target: Target) -> bool:
    installed = target.probe.system_packages if target.probe else ()
    return not target.is_linux or any(package.name in ("unzip", "busybox") for package in installed)
