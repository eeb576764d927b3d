"""Turns each source of a closure into a wheel that fits, or into an sdist that the server can build."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from wheelhouse.errors import BuildError, ResolutionError
from wheelhouse.index.repository import Repository
from wheelhouse.job.input_settings import build_cutoff
from wheelhouse.job.options import BundleOptions, LockOptions
from wheelhouse.model.records import Closure, Line, Package, Request
from wheelhouse.model.specifiers import installed_version
from wheelhouse.observer import Observer
from wheelhouse.planning.downloads import arrivals, with_measures
from wheelhouse.planning.job import Job
from wheelhouse.planning.obstacles import as_one
from wheelhouse.planning.target_plan import TargetPlan
from wheelhouse.resolve.catalog import Catalog, Formats, Preferences
from wheelhouse.sources.context import BuildContext
from wheelhouse.sources.earlier import EarlierWheels
from wheelhouse.sources.repository import SourceRepository
from wheelhouse.sources.stand_ins import BuildSandboxes
from wheelhouse.targets.target import Target

if TYPE_CHECKING:
    from wheelhouse.sources.backend import Site

_SETUPTOOLS_WITH_WHEEL = Version("70.1")  # an older one needs the `wheel` project, which the host's does not ask for


class ClosureBuilder:
    def __init__(self, repository: Repository, observer: Observer, formats: Formats, job: Job[LockOptions]) -> None:
        options, cache, cleanup = job.options, repository.cache, ExitStack()
        # Build requirements are tools: no cut-off but pip's, their own constraints, and wheels wherever there are any.
        self._policy = Preferences(
            exclude_newer=build_cutoff(options), formats=Formats(only_binary=formats.only_binary)
        )
        self._constraints = job.build_constraints
        self._under_way: list[tuple[tuple[str, ...], Target]] = []
        pythons = {name: python.path for name, python in job.pythons.items()}
        self._context = BuildContext(
            cache,
            observer,
            options,
            constraints=tuple(f"{line.requirement} {sorted(line.hashes)}" for line in self._constraints),
            pins=_pins(job.request),
            supply=self._supply,
            sandboxes=BuildSandboxes(options, job.stand_in, job.targets, pythons, cache, observer, cleanup),
            earlier=EarlierWheels(options.since if isinstance(options, BundleOptions) else (), cache),
            cleanup=cleanup,
        )
        self.sources = SourceRepository(repository, self._context)

    def realise(self, closure: Closure, catalog: Catalog, site: "Site | None" = None) -> Closure:
        """Build the sources of a closure.

        With `site`, the closure is for a build there, and not for the server.
        """
        packages, errors = [], []
        relied = {
            one.name: installed_version(one.version) for one in (*closure.relies_on, *closure.supplied) if one.version
        }
        versions = {name: version.public for name, version in relied.items()}
        versions |= {package.name: package.version for package in closure.packages}
        for package in closure.packages:
            try:
                if package.file.is_wheel:
                    packages.append(package)
                elif site:
                    project = self.sources.project(package.file)
                    packages.append(dataclasses.replace(package, file=project.file_of(project.wheel(site, versions))))
                else:
                    packages.append(self._for_target(package, closure.target, versions))
            except BuildError as error:
                errors.append(catalog.with_chain(error, package.name))
        if errors:
            raise as_one(errors)
        return dataclasses.replace(closure, packages=tuple(packages))

    def _for_target(self, package: Package, target: Target, versions: Mapping[str, str]) -> Package:
        from wheelhouse.sources.crossing import Crossing

        crossing = Crossing(package, target, versions, self.sources, self._context)
        if wheel := crossing.wheel():
            return dataclasses.replace(package, file=wheel)
        sdist, build = crossing.as_source(lambda needed: self._server_requirements(needed, target))
        return dataclasses.replace(package, file=sdist, build=build)

    def _server_requirements(self, requirements: Sequence[str], target: Target) -> tuple[Package, ...]:
        packages = self._closure(requirements, target).packages
        if any(
            package.name == "setuptools" and Version(package.version) < _SETUPTOOLS_WITH_WHEEL for package in packages
        ):
            packages = self._closure([*requirements, "wheel"], target).packages
        return packages

    def _supply(self, requirements: Sequence[str], site: "Site") -> dict[str, Path]:
        """Return the wheels for a build there."""
        files = (package.file for package in self._closure(requirements, site.target, site).packages)
        return {file.filename: got.path for file, got in arrivals(self.sources.repository, files, last=False)}

    def _closure(self, requirements: Sequence[str], target: Target, site: "Site | None" = None) -> Closure:
        request = Request(tuple(_lines(requirements)), constraints=self._constraints)
        with self._not_circular(requirements, target):
            try:
                plan = TargetPlan(self.sources, request, target, self._policy)
                closure = plan.solve(self._context.observer)
            except ResolutionError as error:
                summary = f"its build requirements cannot be met on {target.name}"
                raise BuildError(summary, error.problems, error.hint) from None
            hashed = [package.file for package in closure.packages if package.name in plan.catalog.hashes]
            fetched = {file.url: got for file, got in arrivals(self.sources.repository, hashed, last=False)}
            return self.realise(with_measures(closure, fetched, plan.catalog.hashes), plan.catalog, site)

    @contextmanager
    def _not_circular(self, requirements: Sequence[str], target: Target) -> Iterator[None]:
        if (tuple(requirements), target) in self._under_way:
            raise BuildError(f"the build requirements {', '.join(requirements)} have a circular build dependency")
        self._under_way.append((tuple(requirements), target))
        try:
            yield
        finally:
            self._under_way.pop()


def _pins(request: Request) -> dict[str, str]:
    lines = (line for line in (*request.constraints, *request.roots) if not line.requirement.marker)
    return {line.name: part.version for line in lines for part in line.requirement.specifier if part.operator == "=="}


def _lines(requirements: Iterable[str]) -> Iterator[Line]:
    for text in requirements:
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            raise BuildError(f"the build requirement {text[:200]!r} cannot be read") from None
        if requirement.url:
            raise BuildError(f"the build requirement {requirement.name} is given by URL, which is not supported")
        yield Line(requirement, "its build")
