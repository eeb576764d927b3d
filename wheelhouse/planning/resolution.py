"""Resolves a job for all of its targets, over one repository."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import msgspec
from packaging.requirements import Requirement

from wheelhouse.errors import BuildError, ResolutionError, UsageError, WheelhouseError
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import LockOptions
from wheelhouse.model.closure import Rules, walk
from wheelhouse.model.records import Closure, Line, Request
from wheelhouse.model.url import filename_in, is_remote
from wheelhouse.observer import Observer
from wheelhouse.planning.adding import with_pins_released
from wheelhouse.planning.building import ClosureBuilder
from wheelhouse.planning.downloads import DownloadAhead
from wheelhouse.planning.index_advice import advice_on_failure, index_warnings
from wheelhouse.planning.job import Job
from wheelhouse.planning.obstacles import as_one
from wheelhouse.planning.older_python import older_python_hint
from wheelhouse.planning.pins import Pins, check_pinned_files, pin_of
from wheelhouse.planning.target_plan import TargetPlan
from wheelhouse.planning.unused import misspelt_exclusions, unused_replacements
from wheelhouse.planning.upgrades import Upgrades
from wheelhouse.resolve.catalog import Catalog, Formats, Pin, Preferences
from wheelhouse.resolve.solver import UnmetError
from wheelhouse.targets.target import PATCH_LEVELS, Target


class Resolution:
    """`start` sets every target fetching, so that they wait on the network together."""

    def __init__(
        self,
        job: Job[LockOptions],
        repository: Repository,
        observer: Observer,
        pins: Pins,
        *,
        download: bool,
        builder: ClosureBuilder | None = None,
    ) -> None:
        """With the `builder` of another resolution, a source is built once for both."""
        self._earlier = functools.cache(pins)
        self._job, self._repository, self._observer, self._download = job, repository, observer, download
        self._formats = Formats.read(job.options.only_binary, job.options.no_binary)
        self.builder = builder or ClosureBuilder(repository, observer, self._formats, job)
        self._upgrades = Upgrades(job.options, job.request.sealed_by or _inherited_locks(job.request))
        request = _with_replacements(job.request, dict(job.options.replace))
        request = with_pins_released(request, self._upgrades.names)
        self._request = msgspec.structs.replace(
            request, constraints=(*request.constraints, *self._upgrades.constraints)
        )
        self._amendments: dict[Target, tuple[Request, Preferences]] = {}
        self._plans: list[TargetPlan] = []
        self.annotations: list[Callable[[Closure], Closure]] = []  # each adds what it knows to every answer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.builder.sources.close()

    @property
    def catalogs(self) -> list[Catalog]:
        return [plan.catalog for plan in self._plans]

    def start(self) -> None:
        self._plans = [
            self._plan(target, *self._amendments.get(target) or (self._request, self.preferences(target)))
            for target in self._job.targets
        ]

    def solve(self) -> list[Closure]:
        """A closure for each target, or one error that covers every obstacle on every target."""
        return self._solve(build=False)

    def solve_and_build(self) -> list[Closure]:
        return self._solve(build=True)

    def amend(self, closure: Closure, limits: Sequence[Line], *, moves_locks: bool = True) -> Closure:
        """Solve its target again under further constraints, with as little moved as can be, and by as little.

        They hold from then on, unless they cannot be met. `moves_locks` frees the pins that --add inherits from a lock.
        """
        target = closure.target
        request, policy = self._amendments.get(target) or (self._request, self.preferences(target))
        limits = [msgspec.structs.replace(line, is_derived=True) for line in limits]
        constraints = (*request.constraints, *limits)
        request = msgspec.structs.replace(
            with_pins_released(request) if moves_locks else request, constraints=constraints
        )
        kept = {**policy.kept, **{package.name: pin_of(package) for package in closure.packages}}
        policy = msgspec.structs.replace(policy, kept=kept, nearest=True)
        plan = self._plan(target, request, policy)
        amended = self._without_secrets(plan.solve(Observer()))
        self._amendments[target] = request, policy
        self._plans[self._job.targets.index(target)] = plan
        return amended

    def undo_point(self) -> Callable[[], None]:
        """Return a function that takes back every amendment made after this call."""
        amendments, plans = dict(self._amendments), list(self._plans)

        def undo() -> None:
            self._amendments, self._plans = amendments, plans

        return undo

    def _plan(self, target: Target, request: Request, policy: Preferences) -> TargetPlan:
        listener = DownloadAhead(self._repository, target) if self._download else None
        return TargetPlan(
            self.builder.sources, request, target, policy, listener, self._job.preinstalled.get(target.name)
        )

    def _solve(self, *, build: bool) -> list[Closure]:
        closures: list[Closure] = []
        failures: list[list[WheelhouseError]] = []
        for plan in self._plans:
            self._observer.stage(f"Resolving for {plan.catalog.rules.target.name}")
            closure, obstacles = plan.attempt(self._observer)
            obstacles = [self._with_advice(obstacle) for obstacle in obstacles]
            if closure and not obstacles:
                self._warn(plan.catalog, closure)
            if closure and build:  # in spite of any obstacle, as a build may show a further one
                try:
                    closure = self.builder.realise(closure, plan.catalog)
                except BuildError as error:
                    obstacles.append(error)
                except WheelhouseError:
                    if not obstacles:
                        raise
            if obstacles:
                if hint := older_python_hint(plan.catalog, self._request.excluded, obstacles):
                    obstacles[-1].hint = f"{obstacles[-1].hint}\n{hint}".strip()
                failures.append(obstacles)
            elif closure:
                for annotate in self.annotations:
                    closure = annotate(closure)
                closures.append(self._without_secrets(closure))
        if failures:
            summary = f"the requirements cannot be met on {len(failures)} targets" if len(failures) > 1 else ""
            raise as_one([obstacle for obstacles in failures for obstacle in obstacles], summary)
        for warning in (
            *self._upgrades.unknown(closures),
            *unused_replacements(self._job.options.replace, closures),
            *misspelt_exclusions(self._request, zip(self.catalogs, closures, strict=True)),
        ):
            self._observer.warn(warning)
        return closures

    def _with_advice(self, error: WheelhouseError) -> WheelhouseError:
        if not isinstance(error, UnmetError):
            return error
        hint = "\n".join(filter(None, [*advice_on_failure(self._repository, error.catalog, error), error.hint]))
        return ResolutionError(error.summary, error.problems, hint, error.dead_ends)

    def _warn(self, catalog: Catalog, closure: Closure) -> None:
        pins = self._pins(closure.target)
        earlier = self._upgrades.kept(self._earlier(closure.target))
        for warning in (
            *index_warnings(self._repository, closure),
            *check_pinned_files(self._repository, closure, earlier),
            *self._upgrades.held_back(catalog, closure, pins),
        ):
            self._observer.warn(warning)
        if self._job.has_packages:
            _warn_of_gaps(catalog, closure, self._observer)

    def preferences(self, target: Target) -> Preferences:
        options = self._job.options
        # --upgrade moves versions. It does not accept other bytes under a known name.
        hashes = {pin.filename: pin.sha256 for pin in self._upgrades.kept(self._earlier(target)).values() if pin.sha256}
        kept = self._upgrades.kept(self._pins(target))
        return Preferences(
            options.pre,
            options.exclude_newer,
            kept,
            self._formats,
            pinned_files=hashes,
            cutoffs=dict(options.exclude_newer_package),
            objection=self._job.objection,
            preferred=self._job.preferred,
        )

    def _pins(self, target: Target) -> Mapping[str, Pin]:
        return {} if self._job.options.upgrade else self._earlier(target)

    def _without_secrets(self, closure: Closure) -> Closure:
        """An override is recorded as it was written, and may have a URL."""
        overrides = (self._recordable(override) if "@" in override else override for override in closure.overrides)
        return dataclasses.replace(closure, overrides=tuple(overrides))

    def _recordable(self, override: str) -> str:
        url = Requirement(override).url or ""
        return self._repository.masked(override if is_remote(url) else override.replace(url, filename_in(url)))


def _inherited_locks(request: Request) -> str:
    lines = (*request.base.roots, *request.base.constraints) if request.base else ()
    return " and ".join(sorted({line.lock for line in lines if line.lock}))


def _with_replacements(request: Request, given: Mapping[str, str]) -> Request:
    replacements = {**request.replacements, **given}
    if again := sorted(old for old, new in replacements.items() if Requirement(new).name in replacements):
        problems = [f"{old}={replacements[old]}" for old in again]
        raise UsageError(
            "--replace adds a package that is itself replaced", problems, "Specify the final replacement directly."
        )
    if replacements == request.replacements:
        return request
    # A lock knows nothing of the new package, or of what that needs.
    return msgspec.structs.replace(request, replacements=replacements, sealed_by="")


def _warn_of_gaps(catalog: Catalog, closure: Closure, observer: Observer) -> None:
    """Name each way in which a right answer may still fall short on the server."""
    request, target = catalog.rules.request, closure.target
    metadata = catalog.metadata_in(closure)
    if not (closure.packages or closure.relies_on or closure.supplied):
        observer.warn(f"no requirement applies to {target.name}")
    if request.no_deps:
        for fault in walk(Rules(msgspec.structs.replace(request, no_deps=False), target), metadata).faults:
            observer.warn(f"with --no-deps, the server must already satisfy this: {fault}")
    refused = [patch for patch in PATCH_LEVELS[target.version.micro :] if patch not in closure.patches]
    if target.patch is None and refused:
        nearest = target.at_patch(refused[0])
        cause = walk(catalog.rules.at_patch(refused[0]), metadata).faults[0]
        observer.warn(
            f"{target.name}: the result does not work on Python {nearest.version}, where {cause}. Specify the "
            "server's exact Python version with -t"
        )
