"""Resolves a job for all of its targets, over one repository."""

import dataclasses
import functools

from wheelhouse.api.index_advice import advice_on_failure, marker_warnings
from wheelhouse.api.job import Job
from wheelhouse.bundling.pylock import lock_name, read_pins
from wheelhouse.closure import Rules, walk
from wheelhouse.errors import ResolutionError
from wheelhouse.index.repository import Repository
from wheelhouse.model import Closure
from wheelhouse.observer import Observer
from wheelhouse.resolve.catalog import Catalog, Policy, Release
from wheelhouse.resolve.solver import Solver
from wheelhouse.targets.target import PATCH_LEVELS, Target


def start_solvers(job: Job, repository: Repository, *, download: bool) -> list[Solver]:
    def pinned(target: Target, release: Release) -> None:
        if download:
            repository.fetch_ahead((target.name, release.name), release.file)

    return [
        Solver(Catalog(repository, Rules(job.request, target), _policy(job, target)), functools.partial(pinned, target))
        for target in job.targets
    ]


def _policy(job: Job, target: Target) -> Policy:
    pins = {} if job.upgrade else read_pins(job.output / lock_name(target))
    kept = {name: version for name, version in pins.items() if name not in job.upgrade_packages}
    return Policy(job.pre, job.exclude_newer, kept)


def solve_all(solvers: list[Solver], observer: Observer) -> list[Closure]:
    """A closure for each, or one error that covers every target that has none."""
    closures, errors = [], []
    for solver in solvers:
        observer.stage(f"Resolving for {solver.catalog.rules.target.name}")
        try:
            closures.append(_without_secrets(solver.catalog, solver.solve(observer)))
        except ResolutionError as error:
            error.hint = "\n".join(filter(None, [*advice_on_failure(solver.catalog, error), error.hint]))
            errors.append(error)
        else:
            _warn_of_gaps(solver.catalog, closures[-1], observer)
    if len(errors) > 1:
        hints = dict.fromkeys(line for error in errors for line in error.hint.splitlines())
        problems = [str(ResolutionError(error.summary, error.problems)) for error in errors]
        raise ResolutionError(f"{len(errors)} targets have no closure", problems, "\n".join(hints))
    if errors:
        raise errors[0]
    return closures


def _without_secrets(catalog: Catalog, closure: Closure) -> Closure:
    """An override is recorded as it was written, and may have a URL."""
    repository = catalog.repository
    if not isinstance(repository, Repository):
        return closure
    overrides = (repository.masked(each) if "@" in each else each for each in closure.overrides)
    return dataclasses.replace(closure, overrides=tuple(overrides))


def _warn_of_gaps(catalog: Catalog, closure: Closure, observer: Observer) -> None:
    """Name each way in which a right answer may still fall short on the server."""
    request, target = catalog.rules.request, closure.target
    metadata = {each.name: catalog.repository.metadata(each.file).result() for each in closure.packages}
    for warning in marker_warnings(catalog, closure):
        observer.warn(warning)
    if not closure.packages:
        observer.warn(f"no requirement applies to {target.name}")
    if request.no_deps:
        for fault in walk(Rules(dataclasses.replace(request, no_deps=False), target), metadata).faults:
            observer.warn(f"with --no-deps, the server must see to this itself: {fault}")
    refused = [patch for patch in PATCH_LEVELS[target.version.micro :] if patch not in closure.patches]
    if target.patch is None and refused:
        nearest = target.at_patch(refused[0])
        cause = walk(Rules(request, nearest), metadata).faults[0]
        observer.warn(
            f"{target.name}: the result does not suit Python {nearest.version}, where {cause}."
            " Name the server's patch level in -t"
        )
