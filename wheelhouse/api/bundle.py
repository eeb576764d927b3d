"""`wheelhouse.bundle`."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from wheelhouse.api.job import JobOptions, StrPath, read_job
from wheelhouse.api.resolution import Resolution
from wheelhouse.bundling.libraries import Library
from wheelhouse.bundling.packing import Packer
from wheelhouse.bundling.staging import Staging, check_destination
from wheelhouse.bundling.tools import Toolkit
from wheelhouse.index.repository import Repository
from wheelhouse.index.settings import cache_dir_of
from wheelhouse.model import Closure
from wheelhouse.observer import Observer, Recorder


@dataclass(frozen=True, slots=True)
class BundleResult:
    path: Path
    digest: str  # the sha256 of SHA256SUMS
    size: int
    closures: tuple[Closure, ...]
    warnings: tuple[str, ...]
    libraries: Mapping[str, tuple[Library, ...]]  # by target: what the server must have


def bundle(
    requirements: Iterable[StrPath] = (),
    *,
    output: StrPath | None = None,
    with_advisories: bool | StrPath = False,
    observer: Observer | None = None,
    **options: Unpack[JobOptions],
) -> BundleResult:
    """Resolve for each target, download, prove, and write a bundle that installs with no network.

    `with_advisories` adds a database for `audit`: the one named or, given True, the policy's or the last fetched.
    """
    recorder = Recorder(observer)
    job = read_job(requirements, output, options, recorder)
    check_destination(job.output)
    advisories = None
    if with_advisories:
        from wheelhouse.api.advisories import advisories_to_carry, carry_advisories

        named = None if with_advisories is True else with_advisories
        advisories = advisories_to_carry(named, job.config, cache_dir_of(job.options.get("cache_dir")), recorder)
    with (
        Repository(job.settings, recorder, wants_wheels=True) as repository,
        Staging(job.output) as staging,
        Resolution(job, repository, recorder, download=True) as resolution,
        closing(Packer(resolution.builder.workshop, staging)) as packer,
    ):
        resolution.start()
        toolkits = [Toolkit(repository, target) for target in job.targets]
        closures = resolution.solve_and_build()
        usual = [toolkit.choose(recorder) for toolkit in toolkits]
        while True:
            tools = [kit.completed(usual[n], closures[n], recorder) for n, kit in enumerate(toolkits)]
            recorder.stage("Downloading")
            packer.stage(closures, (tool for each in tools for tool in each.values()))
            if not (misdescribed := packer.misdescribed(closures)):
                break
            for file in misdescribed:
                recorder.warn(f"the index's metadata for {file.filename} is not the wheel's own; going by the wheel")
                repository.correct_metadata(file, packer.words[file.filename].raw)
            resolution.start()
            closures = resolution.solve_and_build()
        recorder.stage("Proving that it installs")
        catalogs = resolution.catalogs
        loads = [packer.load(*each) for each in zip(catalogs, closures, tools, strict=True)]
        packer.prove(catalogs, loads)
        for warning in (warning for load in loads for warning in packer.warnings(load)):
            recorder.warn(warning)
        packer.describe(loads)
        if advisories:
            carry_advisories(advisories, staging)
        digest, size = staging.publish()
    libraries = {load.closure.target.name: load.libraries for load in loads}
    return BundleResult(job.output, digest, size, tuple(load.closure for load in loads), recorder.warnings, libraries)
