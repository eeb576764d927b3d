"""Resolves, stages and proves one root at a time, with the steps that `bundle` uses."""

import contextlib
import dataclasses
import functools
import re
from pathlib import Path
from typing import Self

import msgspec
from packaging.version import Version

from wheelhouse.auditing.binding import Binding
from wheelhouse.bundling.holding_back import hold_back
from wheelhouse.bundling.incoming import IncomingWheels
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.bundling.packing import Packer
from wheelhouse.bundling.pipeline import stage_wheels, warn_of_risks
from wheelhouse.bundling.restrictions import staged_candidates
from wheelhouse.bundling.wheel_scans import WheelScans
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.errors import BundleError, WheelhouseError
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import StockOptions
from wheelhouse.model.closure import Rules, walk
from wheelhouse.model.job_record import JobRecord
from wheelhouse.model.records import Request
from wheelhouse.observer import Observer, Recorder
from wheelhouse.planning.job import Job
from wheelhouse.planning.job_record import record_job
from wheelhouse.planning.resolution import Resolution
from wheelhouse.planning.tools import Toolkit
from wheelhouse.planning.upgrades import Upgrades
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.stocking.clients import client_warnings
from wheelhouse.stocking.selection import Selection
from wheelhouse.targets.target import Target

_MOST_FILES = 100_000  # within the wheels that are remembered; each costs about a kilobyte
_SYSTEM_PACKAGE_ADVICE = re.compile(r"; (with a target [^;]*)?add --(apt|rpm) .*")  # `stock` has neither option


class _SharedStaging(Staging):
    """A packer's view of the stock's folder. A packer discards what one root does not need; here it stays."""

    def __init__(self, output: Path, staging: Staging) -> None:
        super().__init__(output)
        self._shared = staging

    def copy(self, member: str, source: Path, sha256: str) -> Path:
        if member not in self._shared.sums:
            self._shared.copy(member, source, sha256)
        elif self._shared.sums[member] != sha256:
            raise BundleError(f"another requirement has a different file that is also named {Path(member).name}")
        self.sums[member] = sha256
        return self.folder / member

    def discard(self, member: str) -> None:
        pass


class RootStager:
    """Works on the roots of one input, which share their indexes and their builds."""

    def __init__(
        self, job: Job[StockOptions], binding: Binding, staging: Staging, selection: Selection, observer: Observer
    ) -> None:
        self._job, self._binding, self._staging, self._selection, self._observer = (
            job,
            binding,
            staging,
            selection,
            observer,
        )
        self._stack, self._packing = contextlib.ExitStack(), contextlib.ExitStack()

    def __enter__(self) -> Self:
        job = self._job
        self.repository = self._stack.enter_context(Repository(job.options, self._observer, wants_wheels=True))
        rootless = msgspec.structs.replace(job, request=msgspec.structs.replace(job.request, roots=()))
        first = Resolution(rootless, self.repository, self._observer, lambda target: {}, download=True)
        self._builder = self._stack.enter_context(first).builder
        self._stack.push(self._packing)
        self._toolkits = {target: Toolkit(self.repository, target, "pip") for target in job.targets}
        self._renew_packer()
        return self

    def __exit__(self, *details: object) -> None:
        self._stack.__exit__(*details)  # type: ignore[arg-type]

    def catalog(self, request: Request, target: Target) -> Catalog:
        """Return the versions that the target can take under this request."""
        resolution = self._resolution(self._job_for(request, target), Observer())
        return Catalog(self._builder.sources, Rules(request, target), resolution.preferences(target))

    def stock(self, request: Request, target: Target) -> BundledTarget:
        """Add the root's closure to the stock. Raises WheelhouseError if it cannot be stocked."""
        job, said = self._job_for(request, target), Recorder(None)
        bundled, record = self._prove(job, said)
        if self._may_fit_inside(bundled):
            quiet = Recorder(None)
            with contextlib.suppress(WheelhouseError):
                bundled, record = self._prove(self._limited_to_inside(job, bundled), quiet)
                said = quiet
        for warning in said.warnings:  # only those about an answer that stands
            self._observer.warn(_SYSTEM_PACKAGE_ADVICE.sub("", warning))
        self._selection.add(bundled, record)
        return bundled

    def _job_for(self, request: Request, target: Target) -> Job[StockOptions]:
        """The root itself gets its newest version. Its dependencies reuse selected versions where they can."""
        own = {line.name for line in request.roots}
        preferred = {name: versions for name, versions in self._selection.preferred[target].items() if name not in own}
        # The selection has applied -U and -P. Left in, they would warn for each root that does not need that project.
        options = dataclasses.replace(self._job.options, upgrade=False, upgrade_packages=())
        ranges = Upgrades(self._job.options, "").constraints
        request = msgspec.structs.replace(request, constraints=(*request.constraints, *ranges))
        return msgspec.structs.replace(
            self._job, options=options, request=request, targets=(target,), preferred=preferred
        )

    def _may_fit_inside(self, bundled: BundledTarget) -> bool:
        """Whether the mirror has the root already, and yet this answer would bring it more."""
        options = self._job.options
        new = [
            one for one in bundled.closure.packages if not self._selection.has_inside(one.name, Version(one.version))
        ]
        return bool(new) and not (options.upgrade or options.upgrade_packages or any(one.requested for one in new))

    def _limited_to_inside(self, job: Job[StockOptions], bundled: BundledTarget) -> Job[StockOptions]:
        roots = {one.name: Version(one.version) for one in bundled.closure.packages if one.requested}

        def objection(name: str, version: Version) -> str:
            if roots.get(name, version) != version or not self._selection.has_inside(name, version):
                return "is not in the mirror"
            return job.objection(name, version)

        return msgspec.structs.replace(job, objection=objection)

    def _resolution(self, job: Job[StockOptions], observer: Observer) -> Resolution:
        return Resolution(job, self.repository, observer, lambda target: {}, download=True, builder=self._builder)

    def _prove(self, job: Job[StockOptions], observer: Observer) -> tuple[BundledTarget, JobRecord]:
        if sum(len(wheel.files) for wheel in self._packer.wheels.values()) > _MOST_FILES:
            self._renew_packer()
        resolution = self._resolution(job, observer)
        resolution.start()
        toolkits = [self._toolkits[job.targets[0]]]
        stage = functools.partial(stage_wheels, resolution, toolkits, self.repository, self._packer, observer)
        staged = len(self._packer.wheels), len(self._view.sums)
        try:
            targets = hold_back(resolution, self._scans, stage)
        except WheelhouseError:
            if staged != (len(self._packer.wheels), len(self._view.sums)):
                self._renew_packer()  # or a damaged wheel would be reported for every later root
            raise
        self._packer.prove(resolution.catalogs, targets)
        self._binding.insist(staged_candidates(targets, self._staging.folder), (), "this requirement was skipped")
        self._check_for_mirror(targets[0], resolution.catalogs[0].rules, observer)
        warn_of_risks(job, targets, Assets(), self._packer, self._scans, observer)
        return targets[0], record_job(job, resolution.catalogs, [targets[0].closure], observer)

    def _check_for_mirror(self, bundled: BundledTarget, rules: Rules, observer: Observer) -> None:
        """A bundle's installer takes exact files. A mirror's clients resolve, and the mirror has files already."""
        packages = bundled.closure.packages
        reach = walk(rules, {one.name: self._packer.wheels[one.file.filename].metadata for one in packages})
        problems = [
            f"{name} requires {need.name} by its URL, so pip would not take it from the mirror"
            for name, needs in reach.needs.items()
            for need in needs
            if need.url
        ]
        problems += [
            f"the mirror has {package.file.filename} with a different hash; give the package a new version"
            for _, package in bundled.files()
            if self._selection.clashes(package)
        ]
        if problems:
            raise BundleError("it would not install from the mirror", problems)
        for warning in client_warnings(bundled.closure, self._scans.of(bundled.closure), reach):
            observer.warn(warning)

    def _renew_packer(self) -> None:
        self._packing.close()
        self._scans = self._packing.enter_context(contextlib.closing(WheelScans()))
        incoming = self._packing.enter_context(contextlib.closing(IncomingWheels(self._staging.drafts, self._scans)))
        self._view = _SharedStaging(self._job.output, self._staging)
        self._packer = Packer(self._builder.sources, self._view, self._scans, incoming)
