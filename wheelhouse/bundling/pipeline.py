"""Makes a bundle, step by step."""

import functools
from collections.abc import Sequence
from contextlib import closing

from wheelhouse.auditing.binding import Binding
from wheelhouse.bundling.asset_staging import AssetStaging
from wheelhouse.bundling.checks.forecast import forecast
from wheelhouse.bundling.holding_back import hold_back
from wheelhouse.bundling.incoming import IncomingWheels
from wheelhouse.bundling.output.publishing import Publisher
from wheelhouse.bundling.packing import Packer
from wheelhouse.bundling.rehearsing import complete_and_rehearse
from wheelhouse.bundling.restrictions import (
    restrict,
    staged_candidates,
    warn_of_vulnerable_assets,
    warn_of_vulnerable_inside,
)
from wheelhouse.bundling.result import BundleResult
from wheelhouse.bundling.revising import revise
from wheelhouse.bundling.wheel_scans import WheelScans
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.history import latest
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import BundleOptions
from wheelhouse.observer import Observer, Recorder
from wheelhouse.planning.job import Job
from wheelhouse.planning.job_record import compare_with_base, record_job
from wheelhouse.planning.pins import pins_of
from wheelhouse.planning.resolution import Resolution
from wheelhouse.planning.tools import Toolkit
from wheelhouse.rehearsal.report import Rehearsal, RehearsalError, degree_reached


def make_bundle(job: Job[BundleOptions], recorder: Recorder) -> BundleResult:
    publisher = _check_options(job, recorder)
    job, binding = restrict(job, recorder)
    carrier = AssetStaging(job, recorder)
    job = carrier.fetch_early()
    with (
        publisher.staging() as staging,
        closing(WheelScans()) as scans,
        closing(IncomingWheels(staging.drafts, scans)) as incoming,
        Repository(job.options, recorder, wants_wheels=True, echo_for=incoming.expect) as repository,
        Resolution(job, repository, recorder, pins_of(job.output, job.history), download=True) as resolution,
    ):
        packer = Packer(resolution.builder.sources, staging, scans, incoming)
        toolkits = _start_resolving(job, binding, resolution, repository, recorder)
        stage = functools.partial(stage_wheels, resolution, toolkits, repository, packer, recorder)
        # --fix has judged the versions already, and an older one could be vulnerable.
        targets = stage() if job.options.fix else hold_back(resolution, scans, stage)
        recorder.stage("Checking the bundle")
        packer.prove(resolution.catalogs, targets)
        closures = tuple(bundled.closure for bundled in targets)
        record = record_job(job, resolution.catalogs, closures, recorder)
        assets, rehearsals = complete_and_rehearse(job, carrier, repository, staging, targets, record, recorder)
        binding.insist(staged_candidates(targets, staging.folder), [assets], "the bundle was not written")
        if job.options.fix:
            warn_of_vulnerable_assets(assets, binding, recorder)
        doubts = warn_of_risks(job, targets, assets, packer, scans, recorder)
        _insist_on_rehearsals(rehearsals, recorder)
        carrier.stage_advisories(staging)
        shipment = publisher.publish(staging, targets, assets, recorder)
    return BundleResult(
        job.output,
        shipment.digest,
        shipment.size,
        closures,
        recorder.warnings,
        shipment,
        {bundled.closure.target.name: bundled.libraries for bundled in targets},
        assets,
        {one.target.name: degree_reached(one, doubts[one.target.name], rehearsals) for one in closures},
        rehearsals,
        inherited=compare_with_base(job, record),
    )


def estimate_bundle(job: Job[BundleOptions], recorder: Recorder) -> BundleResult:
    """Resolve and estimate the size without downloading, for --dry-run."""
    from wheelhouse.bundling.estimate import estimate

    publisher = _check_options(job, recorder)
    job, binding = restrict(job, recorder)
    carrier = AssetStaging(job, recorder)
    job, assets = carrier.fetch_for_estimate()
    with (
        Repository(job.options, recorder, wants_wheels=False) as repository,
        Resolution(job, repository, recorder, pins_of(job.output, job.history), download=False) as resolution,
    ):
        toolkits = _start_resolving(job, binding, resolution, repository, recorder)
        solved = resolution.solve()
        tools = [kit.completed(kit.choose(recorder), solved[n], recorder) for n, kit in enumerate(toolkits)]
    inherited = compare_with_base(job, record_job(job, resolution.catalogs, solved, recorder))
    downloads = carrier.preview()
    others = [carrier.advisories] if carrier.advisories else []
    closures, shipment = estimate(solved, tools, publisher, job.options, recorder, others)
    facts = job.output, "", shipment.size, closures, recorder.warnings, shipment
    return BundleResult(*facts, {}, assets, {}, (), downloads, inherited)


def _check_options(job: Job[BundleOptions], observer: Observer) -> Publisher:
    options = job.options
    publisher = Publisher(job.output, options, job.history)
    if options.check_imports and not job.stand_in:
        observer.warn("--check-import needs a rehearsal, which requires --like")
    if options.add and not (options.targets or job.stand_in or any(base.targets for base in job.history)):
        host = job.targets[0].name
        observer.warn(
            f"--since does not specify a target, so this bundle is for this machine, {host}; specify the server with -t"
        )
    if not options.sign and (signed := [base.path for base in latest(job.history) if base.is_signed]):
        observer.warn(
            f"{signed[-1]} is signed, and this delta is not. A server that installs with --signers will refuse it."
            " Add --sign KEY"
        )
    return publisher


def _start_resolving(
    job: Job[BundleOptions], binding: Binding, resolution: Resolution, repository: Repository, observer: Observer
) -> list[Toolkit]:
    resolution.start()
    installer = job.options.installer if job.has_packages else None
    toolkits = [Toolkit(repository, target, installer) for target in job.targets]
    if job.options.fix:
        warn_of_vulnerable_inside(job, binding, observer)
    revise(resolution, job.options, job.history, observer)
    return toolkits


def stage_wheels(
    resolution: Resolution, toolkits: Sequence[Toolkit], repository: Repository, packer: Packer, observer: Observer
) -> list[BundledTarget]:
    closures = resolution.solve_and_build()
    usual = [toolkit.choose(observer) for toolkit in toolkits]
    while True:
        tools = [kit.completed(usual[n], closures[n], observer) for n, kit in enumerate(toolkits)]
        observer.stage("Downloading")
        packer.stage(closures, (tool for by_role in tools for tool in by_role.values()))
        if not (misdescribed := packer.misdescribed(closures)):
            break
        for file in misdescribed:
            observer.warn(
                f"the index's metadata for {file.filename} differs from the wheel's; using the wheel's metadata"
            )
            repository.correct_metadata(file, packer.wheels[file.filename].raw)
        resolution.start()
        closures = resolution.solve_and_build()
    return [packer.bundled(*parts) for parts in zip(resolution.catalogs, closures, tools, strict=True)]


def warn_of_risks(
    job: Job[BundleOptions],
    targets: Sequence[BundledTarget],
    assets: Assets,
    packer: Packer,
    scans: WheelScans,
    observer: Observer,
) -> dict[str, list[str]]:
    """Warn of what may fail on the server. Returns those warnings, by target."""
    doubts = {}
    for bundled in targets:
        name = bundled.closure.target.name
        doubts[name] = [*forecast(bundled, assets, packer.wheels, scans, job.request.roots)]
        for warning in doubts[name]:
            observer.warn(warning)
    return doubts


def _insist_on_rehearsals(rehearsals: Sequence[Rehearsal], observer: Observer) -> None:
    for rehearsal in rehearsals:
        for warning in rehearsal.warnings:
            observer.warn(warning)
    if not all(rehearsal.ok for rehearsal in rehearsals):
        raise RehearsalError(rehearsals, is_unwritten=True)
