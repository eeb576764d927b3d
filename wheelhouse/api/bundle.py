"""`wheelhouse.bundle`."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from wheelhouse.api.adding import added_to, with_kept_assets
from wheelhouse.api.assets import carry_pythons, prepare_assets
from wheelhouse.api.revising import revise
from wheelhouse.assets.auto_packages import AutoPackages
from wheelhouse.bundling.checks.forecast import forecast
from wheelhouse.bundling.incoming import IncomingWheels
from wheelhouse.bundling.output.publishing import Publisher, Shipment
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.bundling.packing import Packer
from wheelhouse.bundling.rehearsing import complete_and_rehearse
from wheelhouse.bundling.wheel_scans import WheelScans
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import BundleOptions
from wheelhouse.model.records import Closure, Library, StrPath
from wheelhouse.observer import Observer, Recorder
from wheelhouse.planning.job import Job
from wheelhouse.planning.like import open_job
from wheelhouse.planning.pins import pins_of
from wheelhouse.planning.resolution import Resolution
from wheelhouse.planning.tools import Toolkit
from wheelhouse.rehearsal.report import Degree, Rehearsal, RehearsalError, degree_reached


@dataclass(frozen=True, slots=True)
class BundleResult:
    path: Path
    digest: str  # the sha256 of SHA256SUMS
    size: int
    closures: tuple[Closure, ...]
    warnings: tuple[str, ...]
    shipment: Shipment
    libraries: Mapping[str, tuple[Library, ...]]  # by target: what the server must have
    cargo: Assets  # what is not a Python package
    degrees: Mapping[str, Degree] = field(default_factory=dict)  # by target: how much is known; none for a dry run
    rehearsals: tuple[Rehearsal, ...] = ()
    bazel_downloads: tuple[str, ...] = ()  # for a dry run: each that would be carried, with its file and line


def bundle(
    requirements: Iterable[StrPath] = (),
    *,
    output: StrPath | None = None,
    dry_run: bool = False,
    observer: Observer | None = None,
    **options: object,
) -> BundleResult:
    """Resolve for each target, download, prove, and write a bundle that installs with no network.

    `output` is a folder, a .tar or a .zip, which `split` cuts into volumes. With `since`, it is a delta.
    `with_advisories` adds a database for `audit`: the one named or, given True, the policy's or the last fetched.
    The options are those of `BundleOptions`.
    """
    recorder = Recorder(observer)
    given = {**options, "requirements": requirements or None, "output": output, "dry_run": dry_run or None}
    with open_job(BundleOptions, given, recorder) as job:
        publisher = Publisher(job.output, job.options, job.options.since)
        with added_to(publisher.history, job) as job:
            bundling = _Bundling(job, publisher, recorder)
            return bundling.estimate() if job.options.dry_run else bundling.make()


class _Bundling:
    """Making one checks what can be checked before any download."""

    def __init__(self, job: Job[BundleOptions], publisher: Publisher, recorder: Recorder) -> None:
        self._publisher, self._history, self._recorder = publisher, publisher.history, recorder
        if job.options.check_imports and not job.stand_in:
            recorder.warn("--check-import is for a rehearsal, and there is none without --like")
        if job.options.add and not (job.options.targets or job.stand_in or any(base.targets for base in self._history)):
            recorder.warn(
                f"--since names no target, so this is for this host, {job.targets[0].name}; name the servers with -t"
            )
        self._advisories = None
        if job.options.with_advisories or job.options.advisories:
            from wheelhouse.api.advisories import advisories_to_carry

            self._advisories = advisories_to_carry(job.options, recorder)
        self._job = carry_pythons(job, self._history, recorder)
        self._auto = AutoPackages(self._job)
        self._stage_assets = prepare_assets(self._auto.job, self._history, recorder)

    def estimate(self) -> BundleResult:
        from wheelhouse.assets.bazel.preview import preview_workspaces
        from wheelhouse.bundling.estimate import estimate

        job, recorder = self._job, self._recorder
        if job.options.has_assets:
            recorder.warn("the size leaves out what is not a Python package")
        with (
            Repository(job.options, recorder, wants_wheels=False) as repository,
            Resolution(job, repository, recorder, pins_of(job.output, self._history), download=False) as resolution,
        ):
            toolkits = self._start(resolution, repository)
            solved = resolution.solve()
            tools = [kit.completed(kit.choose(recorder), solved[n], recorder) for n, kit in enumerate(toolkits)]
        others = [self._advisories] if self._advisories else []
        closures, shipment = estimate(solved, tools, self._publisher, job.options, recorder, others)
        downloads = preview_workspaces(job.options.bazel, recorder)
        facts = job.output, "", shipment.size, closures, recorder.warnings, shipment
        return BundleResult(*facts, {}, Assets(), bazel_downloads=downloads)

    def make(self) -> BundleResult:
        job, recorder = self._job, self._recorder
        with (
            self._publisher.staging() as staging,
            closing(WheelScans()) as scan,
            closing(IncomingWheels(staging.drafts)) as incoming,
            Repository(job.options, recorder, wants_wheels=True, echo_for=incoming.expect) as repository,
            Resolution(job, repository, recorder, pins_of(job.output, self._history), download=True) as resolution,
        ):
            packer = Packer(resolution.builder.sources, staging, scan, incoming)
            targets = self._stage_wheels(resolution, repository, packer)
            complete = functools.partial(self._stage_the_rest, repository, staging, packer, targets)
            assets, rehearsals = complete_and_rehearse(self._auto, staging, targets, self._history, complete, recorder)
            doubts = {
                bundled.closure.target.name: [*forecast(bundled, assets, packer.wheels, scan, job.request.roots)]
                for bundled in targets
            }
            for warning in chain(*doubts.values(), *(rehearsal.warnings for rehearsal in rehearsals)):
                recorder.warn(warning)
            if not all(rehearsal.ok for rehearsal in rehearsals):
                raise RehearsalError(rehearsals, is_unwritten=True)
            if self._advisories:
                from wheelhouse.api.advisories import carry_advisories

                carry_advisories(self._advisories, staging)
            shipment = self._publisher.publish(staging, targets, assets, recorder)
        return BundleResult(
            job.output,
            shipment.digest,
            shipment.size,
            tuple(bundled.closure for bundled in targets),
            recorder.warnings,
            shipment,
            {bundled.closure.target.name: bundled.libraries for bundled in targets},
            assets,
            {name: degree_reached(name, doubts[name], rehearsals) for name in doubts},
            rehearsals,
        )

    def _start(self, resolution: Resolution, repository: Repository) -> list[Toolkit]:
        job = self._job
        resolution.start()
        installer = job.options.installer if job.has_packages else None
        toolkits = [Toolkit(repository, target, installer) for target in job.targets]
        revise(resolution, job.options, self._history, self._recorder)
        return toolkits

    def _stage_wheels(self, resolution: Resolution, repository: Repository, packer: Packer) -> list[BundledTarget]:
        """Resolve, download and prove."""
        recorder, toolkits = self._recorder, self._start(resolution, repository)
        closures = resolution.solve_and_build()
        usual = [toolkit.choose(recorder) for toolkit in toolkits]
        while True:
            tools = [kit.completed(usual[n], closures[n], recorder) for n, kit in enumerate(toolkits)]
            recorder.stage("Downloading")
            packer.stage(closures, (tool for by_role in tools for tool in by_role.values()))
            if not (misdescribed := packer.misdescribed(closures)):
                break
            for file in misdescribed:
                recorder.warn(f"the index's metadata for {file.filename} is not the wheel's own; going by the wheel")
                repository.correct_metadata(file, packer.wheels[file.filename].raw)
            resolution.start()
            closures = resolution.solve_and_build()
        recorder.stage("Proving that it installs")
        catalogs = resolution.catalogs
        targets = [packer.bundled(*parts) for parts in zip(catalogs, closures, tools, strict=True)]
        packer.prove(catalogs, targets)
        return targets

    def _stage_the_rest(
        self,
        repository: Repository,
        staging: Staging,
        packer: Packer,
        targets: Sequence[BundledTarget],
        job: Job[BundleOptions],
    ) -> Assets:
        """`job` names the system packages that `auto` has found so far."""
        stage = prepare_assets(job, self._history, self._recorder) if self._auto else self._stage_assets
        assets = with_kept_assets(self._history, job, stage(repository, staging) if stage else Assets(), staging)
        packer.describe(targets, assets)
        return assets
