"""Puts the conda packages of every target into the bundle, with a starter for each system."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path

from wheelhouse.assets.asset_set import AssetSet
from wheelhouse.assets.conda.channels import Listings
from wheelhouse.assets.conda.choosing import Chooser
from wheelhouse.assets.conda.records import Chosen
from wheelhouse.assets.conda.request import CondaRequest
from wheelhouse.assets.conda.starter import SOURCES, starter_entries
from wheelhouse.assets.fetching import Fetcher, pin_of
from wheelhouse.assets.kind import AssetJob
from wheelhouse.assets.python.conda import python_entries, python_spec
from wheelhouse.assets.python.packing import pack_archive
from wheelhouse.contents.assets import Asset, Part
from wheelhouse.contents.history import fetch_kept
from wheelhouse.errors import ResolutionError, UsageError
from wheelhouse.inputs.conda.environment import Spec, spec_name
from wheelhouse.inputs.markers import names
from wheelhouse.model.graph import discoverers, install_layers
from wheelhouse.targets.target import Target
from wheelhouse.targets.with_python import with_python

_INSTALLER = "the installer"


def load_conda(job: AssetJob, request: CondaRequest, fetcher: Fetcher, assets: AssetSet) -> None:
    groups: dict[tuple[str, str], list[Target]] = {}
    for target in sorted(job.targets, key=lambda target: target.system_version or ()):
        groups.setdefault((target.system, target.cpu), []).append(target)
    with Listings(fetcher, "Check the channel's URL, or specify another with --channel.") as listings:
        for group in groups.values():
            _Group(job, request, fetcher, listings, assets).load(group)


class _Group:
    """The targets that have one system and CPU. They share a starter, and so a minor version of Python."""

    def __init__(self, job: AssetJob, request: CondaRequest, fetcher: Fetcher, listings: Listings, assets: AssetSet):
        self._job, self._request, self._fetcher, self._assets = job, request, fetcher, assets
        self._chooser = functools.partial(Chooser, job, request, fetcher=fetcher, listings=listings)

    def load(self, targets: Sequence[Target]) -> None:
        """`targets` begins with the oldest system."""
        oldest = targets[0]
        self._fetcher.observer.stage(f"Choosing conda packages for {', '.join(target.name for target in targets)}")
        first = self._chooser(oldest).environment(self._python_spec(oldest))
        if not first:
            raise UsageError(
                f"--conda specifies no packages for {oldest.name}", hint="Check that its file is not empty."
            )
        starter = self._starter(oldest, first)
        version = python_of(starter)
        has_python = any(one.asset.name == "python" for one in first)
        served = []
        for target in targets:
            moved = self._assets.moved[target.name] = _with_python(target, version)
            chosen = first
            if target is not oldest:
                chosen = self._chooser(target).environment(
                    python_spec(dataclasses.replace(moved, patch=None)) if has_python else None
                )
            if moved.name not in served:
                served.append(moved.name)
                self._add(chosen, moved)
        self._assets.items.append(dataclasses.replace(starter, targets=tuple(served)))
        self._warn_of_another_python(oldest, version, has_python=has_python)

    def _python_spec(self, target: Target) -> str | None:
        """Return a spec for Python if the job needs one, whether or not its conda packages do."""
        job = self._job
        if job.options.with_python:
            return python_spec(target)
        if any(item.name == "python" for item in job.kept.of("conda")) and "python" not in self._named():
            version = python_of(job.kept.of("starter")[0])  # an environment keeps its minor version
            return python_spec(with_python([target], version)[0])
        return "python" if job.has_packages or self._request.has_pip_part else None

    def _named(self) -> set[str]:
        environments = self._request.environments
        return {entry.name for one in environments for entry in one.specs} | {
            entry.name for one in environments for entry in one.locked
        }

    def _add(self, chosen: Sequence[Chosen], target: Target) -> None:
        """Add the packages in the order in which the server links them."""
        by_name = {one.asset.name: one for one in chosen}
        for name in (name for layer in install_layers(_graph(chosen)) for name in layer):
            asset, fetched = by_name[name].asset, by_name[name].fetched
            member = self._assets.add(asset.path, fetched) if fetched else asset.path
            self._assets.items.append(dataclasses.replace(asset, path=member, targets=(target.name,)))
            if asset.conda and asset.conda.post_link == "downloads":
                self._job.observer.warn(
                    f"{target.name}: the post-link script of {name} seems to download something. With no network it "
                    f"will fail, and the install will be undone. Leave {name} out, or test the bundle with --like"
                )
        options = self._job.options
        if excluded := ", ".join(sorted(names(options.exclude) & names(by_name))):
            self._job.observer.warn(
                f"{target.name}: --exclude does not apply to conda packages, so the bundle still has {excluded}. To "
                "leave a conda package out, pass a lock or an @EXPLICIT file without it"
            )
        may_build = self._job.has_packages and (options.like or options.build_in)
        if may_build and "python" in by_name:  # a source is built with the server's Python
            packages = self._files([by_name[name] for name in discoverers(_graph(chosen), ["python"])])
            packages = [(part, path) for part, path in packages if part.name != "pip"]
            entries = functools.partial(python_entries, packages)
            parts = [part for part, _ in packages]
            self._assets.builders[target.name] = pack_archive("python", parts, entries, self._fetcher.cache)[0].path

    def _starter(self, target: Target, environment: Sequence[Chosen]) -> Asset:
        """Pack the starter from the environment's own packages. A channel gives those that it lacks."""
        chosen = {one.asset.name: one for one in environment}
        lacking = [] if "python" in chosen else ["python >=3.8"]
        if "zstd" not in chosen and any(one.asset.path.endswith(".conda") for one in environment):
            lacking.append("zstd")
        pin = pin_of(f"conda starter {target.system} {target.system_version} {target.cpu}")
        if lacking:
            chosen = self._with_more(target, lacking, chosen, self._fetcher.earlier(pin))
        used = [chosen[name] for name in SOURCES if name in chosen]
        parts = tuple(_part(one.asset) for one in used)
        recorded = self._request.recorded_channels
        for kept in self._job.kept.of("starter"):
            if kept.parts == parts:
                return dataclasses.replace(kept, sources=recorded)
        entries = functools.partial(starter_entries, self._files(used))
        fetched = pack_archive("starter", parts, entries, self._fetcher.cache)[0]
        python = chosen["python"].asset
        is_free_threaded = python.conda and python.conda.build.endswith("t")
        return Asset(
            "starter",
            "python",
            self._assets.add(f"python/starter-{fetched.sha256[:16]}.tar.gz", fetched),
            fetched.sha256,
            fetched.size,
            sources=recorded,
            version=python.version,
            revision="t" if is_free_threaded else "",
            architecture=target.cpu,
            pin=pin,
            licence=python.licence,
            parts=parts,
        )

    def _with_more(
        self, target: Target, lacking: Sequence[str], chosen: dict[str, Chosen], earlier: Asset | None
    ) -> dict[str, Chosen]:
        """Add packages for the starter alone, at the versions that it had before if those are still listed."""
        chooser = self._chooser(target)
        own = {name: one for name, one in chosen.items() if name in SOURCES and "python" in chosen}
        specs = [Spec(text, _INSTALLER) for text in lacking]
        problem = chooser.problem(specs, own)
        before = {part.name: part.sha256 for part in earlier.parts} if earlier else {}
        listed = (record for name in before for listing in problem.listings for record in listing.load_records(name))
        favoured = [record for record in listed if (record.sha256 or b"").hex() == before[record.name.normalized]]
        try:
            records = chooser.solve(dataclasses.replace(problem, favoured=favoured), specs)
        except ResolutionError as error:
            error.hint = (
                f"The server needs {' and '.join(map(spec_name, lacking))} to unpack conda packages. Add a channel "
                "that has this, such as conda-forge, with --channel."
            )
            raise
        fetched = chooser.fetch([record for record in records if record.name.normalized in SOURCES], own)
        return {one.asset.name: one for one in fetched}

    def _files(self, chosen: Sequence[Chosen]) -> list[tuple[Part, Path]]:
        """Return the file of each package. One that --add keeps is copied from its base bundle."""
        files, kept = [], {}
        for one in chosen:
            fetched = one.fetched or self._fetcher.cache.get(one.asset.sha256)
            path = fetched.path if fetched else self._job.scratch / one.asset.sha256
            if not fetched:
                kept[path] = one.asset.sha256
            files.append((_part(one.asset), path))
        fetch_kept(self._job.history, kept)
        return files

    def _warn_of_another_python(self, target: Target, version: str, *, has_python: bool) -> None:
        for base in self._job.history[-1:]:
            had_python = any(item.name == "python" for item in base.assets.of("conda"))
            for starter in base.assets.of("starter"):
                is_same = had_python == has_python and (python_of(starter) == version or not has_python)
                if starter.architecture == target.cpu and not is_same:
                    self._job.observer.warn(
                        f"this bundle has a different Python from {base.path}, and an environment keeps its Python. "
                        "On the server, install into a new --venv, and pass the earlier bundles to --base"
                    )
            if base.targets and not base.assets.of("starter"):
                self._job.observer.warn(
                    f"{base.path} has no conda packages, and a virtual environment cannot contain any. On the server, "
                    "install into a new --venv, and pass the earlier bundles to --base"
                )


def python_of(starter: Asset) -> str:
    """Return its Python as --with-python takes it."""
    return ".".join(starter.version.split(".")[:2]) + starter.revision


def _with_python(target: Target, version: str) -> Target:
    is_same = target.implementation == "cpython" and version == target.minor_version + "t" * target.abi.endswith("t")
    return target if is_same else with_python([target], version)[0]


def _graph(chosen: Sequence[Chosen]) -> dict[str, list[str]]:
    present = {one.asset.name for one in chosen}
    graph = {}
    for item in (one.asset for one in chosen):
        needs = set(map(spec_name, item.conda.depends if item.conda else ()))
        graph[item.name] = sorted(needs & present - ({"pip"} if item.name == "python" else set()))
    return graph


def _part(item: Asset) -> Part:
    return Part(item.name, item.version, item.licence, item.sha256, item.path.removeprefix("conda/"))
