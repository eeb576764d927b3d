"""`wheelhouse.bundle`."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from wheelhouse.api.cargo import Stower, prepare_cargo
from wheelhouse.api.job import BundleOptions, Job, read_job
from wheelhouse.api.resolution import Resolution
from wheelhouse.bundling.libraries import Library
from wheelhouse.bundling.packing import Packer
from wheelhouse.bundling.shipping import Shipment, Shipping
from wheelhouse.bundling.tools import Toolkit
from wheelhouse.cargo.records import Cargo
from wheelhouse.errors import UsageError
from wheelhouse.index.repository import Repository
from wheelhouse.index.settings import cache_dir_of
from wheelhouse.model import Closure, StrPath
from wheelhouse.observer import Observer, Recorder


@dataclass(frozen=True, slots=True)
class BundleResult:
    path: Path
    digest: str  # the sha256 of SHA256SUMS
    size: int
    closures: tuple[Closure, ...]
    warnings: tuple[str, ...]
    shipment: Shipment
    libraries: Mapping[str, tuple[Library, ...]]  # by target: what the server must have
    cargo: Cargo  # what is not a Python package


def bundle(
    requirements: Iterable[StrPath] = (),
    *,
    output: StrPath | None = None,
    dry_run: bool = False,
    observer: Observer | None = None,
    **options: Unpack[BundleOptions],
) -> BundleResult:
    """Resolve for each target, download, prove, and write a bundle that installs with no network.

    `output` is a folder, a .tar or a .zip, which `split` cuts into volumes. With `since`, it is a delta.
    `with_advisories` adds a database for `audit`: the one named or, given True, the policy's or the last fetched.
    """
    recorder = Recorder(observer)
    job = read_job(requirements, output, options, recorder, BundleOptions.__optional_keys__)
    if job.options.get("installer", "pip") not in ("pip", "uv"):
        raise UsageError("the installer is either pip or uv")
    shipping = Shipping(job.output, job.options.get("since", ()), job.options.get("split"), job.options.get("sign"))
    advisories = None
    if with_advisories := job.options.get("with_advisories"):
        from wheelhouse.api.advisories import advisories_to_carry

        named = None if with_advisories is True else with_advisories
        advisories = advisories_to_carry(named, job.config, cache_dir_of(job.options.get("cache_dir")), recorder)
    stow = prepare_cargo(job, options, [each.path for each in shipping.history], recorder)
    if not dry_run:
        return _make(job, shipping, advisories, stow, recorder)
    if stow:
        recorder.warn("the size leaves out what --file, --bazel and --apt add")
    return _estimate(job, shipping, advisories, recorder)


def _toolkits(job: Job, repository: Repository) -> list[Toolkit]:
    installer = job.options.get("installer", "pip") if job.has_packages else None
    return [Toolkit(repository, target, installer) for target in job.targets]


def _estimate(job: Job, shipping: Shipping, advisories: Path | None, recorder: Recorder) -> BundleResult:
    from wheelhouse.bundling.estimate import estimate

    with (
        Repository(job.settings, recorder, wants_wheels=False) as repository,
        Resolution(job, repository, recorder, shipping.pins, download=False) as resolution,
    ):
        resolution.start()
        toolkits = _toolkits(job, repository)
        solved = resolution.solve()
        tools = [kit.completed(kit.choose(recorder), solved[n], recorder) for n, kit in enumerate(toolkits)]
    closures, shipment = estimate(solved, tools, shipping, job.settings, recorder, [advisories] if advisories else [])
    return BundleResult(shipping.output, "", shipment.size, closures, recorder.warnings, shipment, {}, Cargo())


def _make(
    job: Job, shipping: Shipping, advisories: Path | None, stow: Stower | None, recorder: Recorder
) -> BundleResult:
    with (
        Repository(job.settings, recorder, wants_wheels=True) as repository,
        shipping.staging() as staging,
        Resolution(job, repository, recorder, shipping.pins, download=True) as resolution,
        closing(Packer(resolution.builder.workshop, staging)) as packer,
    ):
        resolution.start()
        toolkits = _toolkits(job, repository)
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
        cargo = stow(repository, staging) if stow else Cargo()
        for warning in (warning for load in loads for warning in packer.warnings(load, cargo)):
            recorder.warn(warning)
        packer.describe(loads, cargo)
        if advisories:
            from wheelhouse.api.advisories import carry_advisories

            carry_advisories(advisories, staging)
        shipment = shipping.publish(staging, recorder)
    libraries = {load.closure.target.name: load.libraries for load in loads}
    return BundleResult(
        shipping.output,
        shipment.digest,
        shipment.size,
        tuple(load.closure for load in loads),
        recorder.warnings,
        shipment,
        libraries,
        cargo,
    )
