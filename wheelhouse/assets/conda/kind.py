"""Conda packages as a kind of asset."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence

from packaging.utils import canonicalize_name

from wheelhouse.assets.conda.upgrades import names_of, upgrades_of
from wheelhouse.assets.kind import (
    AssetComponent,
    AssetJob,
    Fetch,
    Kind,
    MirroredFile,
    MirrorStore,
    Promised,
    Provided,
    Purl,
)
from wheelhouse.assets.python.kind import PythonKind, part_component
from wheelhouse.contents.assets import Asset, Assets, CondaFacts
from wheelhouse.errors import UsageError
from wheelhouse.host.text import counted, human_size, some_of
from wheelhouse.inputs.conda.environment import spec_name
from wheelhouse.inputs.markers import names
from wheelhouse.job.options import BundleOptions
from wheelhouse.model.records import DistFile, Package
from wheelhouse.targets.installed import InstalledPackage
from wheelhouse.targets.target import Target


class CondaKind(Kind):
    names = ("conda", "starter")
    is_early = True  # the pip part is resolved on top of it
    repository_folder = "conda"

    def is_asked(self, options: BundleOptions) -> bool:
        return bool(options.conda)

    def promises(self, options: BundleOptions) -> Promised:
        if not options.conda:
            return Promised()
        from wheelhouse.inputs.conda.reading import python_pinned_by

        return Promised(python=python_pinned_by(options.conda), environments=options.conda)

    def prepare(self, job: AssetJob) -> Fetch | None:
        options, kept = job.options, self.select(job.kept)
        if not (options.conda or kept):
            if options.channels:
                raise UsageError("--channel needs --conda", hint="For --with-python, use --python-from.")
            return None
        if not options.conda and self._is_kept(job, kept):
            return None
        if PythonKind().select(job.kept):
            hint = (
                "Remove --add, and pass all requirements and options again. On the server, install into a new --venv."
            )
            raise UsageError(
                "the base bundle has a Python from --with-python, and conda packages need their own", hint=hint
            )
        if options.python_from and "python_from" not in job.inheritance.unchanged:
            raise UsageError(
                "with --conda, Python is one of the conda packages", hint="Use --channel for --python-from."
            )
        try:
            from wheelhouse.assets.conda.carrying import load_conda
            from wheelhouse.assets.conda.request import read_conda_request
        except ImportError:
            hint = 'Run `pip install "py-rattler>=0.30,<0.31"`.'
            raise UsageError("--conda needs py-rattler, which is not installed", hint=hint) from None
        return functools.partial(load_conda, job, read_conda_request(job, kept.of("starter")))

    @staticmethod
    def _is_kept(job: AssetJob, kept: Assets) -> bool:
        """Whether the base has all that the job needs, for every target."""
        options, present = job.options, names(item.name for item in kept.of("conda"))
        if options.upgrade or not present.isdisjoint(upgrades_of(options, kept.items)):
            return False
        if options.with_python and "with_python" not in job.inheritance.unchanged:
            return False
        if job.has_packages and "python" not in present:
            return False
        return {name for item in kept.items for name in item.targets}.issuperset(one.name for one in job.targets)

    def kept(self, old: Assets, new: Assets) -> Assets:
        """A solved environment is whole, so it replaces all of the old one."""
        return Assets() if new else old

    def dropped(self, old: Assets, new: Assets) -> Iterable[str]:
        return sorted({item.name for item in old.of("conda")} - {item.name for item in new.of("conda")})

    def texts(self, assets: Assets, targets: Sequence[Target]) -> Iterable[tuple[str, str]]:
        from wheelhouse.assets.conda.repodata import repodata_texts
        from wheelhouse.assets.python.launchers import launcher_texts

        yield from launcher_texts(targets, Assets(tuple(assets.of("starter"))), is_starter=True)
        yield from repodata_texts(assets.of("conda"))

    def provides(self, assets: Assets) -> Provided:
        packages, starter = assets.of("conda"), assets.of("starter")[0]
        version = next((item.version for item in packages if item.name == "python"), starter.version)
        return Provided(
            dataclasses.replace(starter, version=version),
            libraries=tuple(library for item in packages for library in item.libraries),
            is_starter=True,
            python_packages=tuple(
                InstalledPackage(canonicalize_name(one.name), one.version, one.requires, "conda")
                for item in packages
                for one in _facts(item).distributions
            ),
            upgradable=frozenset(name for item in packages for name in names_of(item)),
        )

    def packages(self, assets: Assets) -> Sequence[Package]:
        items = {item.name: item for item in assets.of("conda")}
        found = []
        for name, item in items.items():
            facts = _facts(item)
            needs = {spec_name(need): need for need in facts.depends if spec_name(need) in items}
            requested = facts.requested or ((f"{name}={item.version}={facts.build}",) if facts.is_locked else ())
            file = DistFile(item.path.rpartition("/")[2], item.path, {"sha256": item.sha256}, item.size)
            found.append(Package(name, item.version, file, 0, requires=needs, requested=requested))
        # Python and its pip are there even if nobody named them.
        needed = {name for package in found for name in package.requires if package.name != "pip"}
        return [
            package
            if package.requested or package.name in needed
            else dataclasses.replace(package, requested=("Python",))
            for package in found
        ]

    def needs_environment(self, assets: Assets) -> bool:
        return True

    def component(self, item: Asset, assets: Assets) -> AssetComponent:
        plain = super().component(item, assets)
        if not item.conda:
            parts = tuple(part_component(part, item.path) for part in item.parts)
            return dataclasses.replace(plain, role="platform", parts=parts, sources=())
        qualifiers = ("build", item.conda.build), ("subdir", item.architecture)
        held = tuple(
            AssetComponent(
                "part of a conda package",
                one.name,
                f"{item.path}#{one.name}",
                version=one.version,
                purl=Purl("pypi", None, one.name, one.version),
            )
            for one in item.conda.distributions
        )
        purl = Purl("conda", None, item.name, item.version, qualifiers)
        return dataclasses.replace(plain, purl=purl, licence=item.licence, parts=held)

    def summary(self, assets: Assets, bundle: str) -> Iterable[str]:
        by_target: dict[str, list[Asset]] = {}
        for item in assets.of("conda"):
            by_target.setdefault(item.targets[0], []).append(item)
        for target, items in by_target.items():
            named = [item for item in items if _facts(item).requested or item.name == "python"]
            listed = some_of([f"{item.name} {item.version}" for item in named], 8)
            size = human_size(sum(item.size for item in items))
            yield f"{counted(len(items), 'conda package')} for {target}: {size}" + (f" ({listed})" if listed else "")
        for starter in assets.of("starter"):
            yield f"A small Python that starts the installer: {human_size(starter.size)}"
        if scripts := sorted({item.name for item in assets.items if _facts(item).post_link}):
            yield f"The installer runs the post-link scripts of {', '.join(scripts)}, as conda does"
        else:
            yield "No conda package has a post-link script"

    def is_repository_list(self, member: str) -> bool:
        return member.endswith("/repodata.json")

    def update_repository(self, store: MirrorStore, folder: str, files: Sequence[MirroredFile]) -> None:
        from wheelhouse.assets.conda.repodata import update_channel

        update_channel(store, folder, files)

    def repository_lines(self, folders: Sequence[str], address: str) -> Iterable[str]:
        yield f"For conda, this is a channel: {address}/conda"


def _facts(item: Asset) -> CondaFacts:
    return item.conda or CondaFacts()
