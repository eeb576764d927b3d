"""One request on one target: resolves it, afresh for each new place to look and past each obstacle."""

import dataclasses
from collections import Counter

import msgspec

from wheelhouse.errors import ResolutionError, WheelhouseError
from wheelhouse.model.closure import Rules
from wheelhouse.model.records import Closure, Package, Request
from wheelhouse.observer import Observer
from wheelhouse.planning.downloads import with_measures
from wheelhouse.planning.installed_facts import InstalledFacts, Preinstalled
from wheelhouse.planning.obstacles import as_one
from wheelhouse.planning.placing import Placer
from wheelhouse.planning.relisted import Relisted
from wheelhouse.resolve.catalog import Catalog, PackageProvider, Preferences, SourceError, UrlNeededError
from wheelhouse.resolve.solver import ChoiceListener, Solver, UnmetError
from wheelhouse.sources.repository import SourceRepository
from wheelhouse.targets.target import Target


class _HeldWarnings(Observer):
    """What is said of an answer counts only if the answer stands."""

    def __init__(self, observer: Observer) -> None:
        self._observer, self.warnings = observer, list[str]()

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    def detail(self, text: str) -> None:
        self._observer.detail(text)


class TargetPlan:
    """Starts fetching when it is made. `catalog` is the one that the last `solve` ended with."""

    catalog: Catalog

    def __init__(
        self,
        sources: SourceRepository,
        request: Request,
        target: Target,
        policy: Preferences,
        listener: ChoiceListener | None = None,
        present: Preinstalled | None = None,
    ) -> None:
        self._sources = sources.checking(Catalog(sources, Rules(request, target), policy).hashes, policy.pinned_files)
        self._target, self._policy, self._listener = target, policy, listener
        self._supplements: Counter[str] = Counter()  # by project, how many supplemental indexes are heard
        self._placer = Placer(self._sources, target)
        self._facts = InstalledFacts(present or Preinstalled(), target, self._sources)
        self._start(self._placer.in_lines(request))
        self._obstacles = list(self._placer.obstacles)

    def solve(self, observer: Observer) -> Closure:
        closure, obstacles = self.attempt(observer)
        if obstacles or closure is None:
            raise as_one(obstacles)
        return closure

    def attempt(self, observer: Observer) -> tuple[Closure | None, list[WheelhouseError]]:
        """Return the closure; or every obstacle, with a closure of whatever they leave, where there is one."""
        while True:
            request = self._request
            try:
                return self._with_fewest_moves(observer), list(self._obstacles)
            except (ResolutionError, SourceError) as error:
                self._obstacles.append(error)
                blocking = error.blocking if isinstance(error, UnmetError | SourceError) else frozenset()
                if blocking <= request.excluded or not blocking.isdisjoint(self.catalog.rules.installed):
                    return None, list(self._obstacles)
                self._start(msgspec.structs.replace(request, excluded=request.excluded | blocking))
            except WheelhouseError:
                if not self._obstacles:
                    raise
                return None, list(self._obstacles)  # what is already known must still be told

    def _with_fewest_moves(self, observer: Observer) -> Closure:
        """Solve with every installed package held, but for those that have to move."""
        facts, held = self._facts, _HeldWarnings(observer)
        while True:
            try:
                closure = self._answer(held)
                break
            except UnmetError as error:
                if not facts.release(error.limited, error.limiting):
                    error.hint = "\n".join([*facts.advice(error), error.hint]).strip()
                    raise
                self._start(self._request)
        for name in sorted(facts.released):  # a conflict names more packages than have to move
            catalog, again = self.catalog, _HeldWarnings(observer)
            facts.released.remove(name)
            self._start(self._request)
            try:
                closure, held = self._answer(again), again
            except (UnmetError, SourceError):
                facts.released.add(name)
                self.catalog = catalog
        closure = facts.describe(closure, self.catalog)
        for warning in (*held.warnings, *facts.warnings(closure)):
            observer.warn(warning)
        return closure

    def _answer(self, observer: Observer) -> Closure:
        while True:
            if closure := self._round(observer):
                return closure

    def _round(self, observer: Observer) -> Closure | None:
        """Resolve once. Return None if a new place to search was found, so that it must start again."""
        held = _HeldWarnings(observer)
        try:
            closure = self._solver.solve(held)
        except UrlNeededError as needed:
            request = self._request
            line = self._placer.constraint_for(self.catalog.rules, needed.asker, needed.need)
            self._start(msgspec.structs.replace(request, constraints=(*request.constraints, line)))
            return None
        except (UnmetError, SourceError):
            if self._supplement():
                return None
            raise
        if self._supplement():
            return None
        if self._facts.learn_extras(self.catalog, closure):
            self._start(self._request)
            return None
        for warning in held.warnings:
            observer.warn(warning)
        return self._with_provenance(closure, observer)

    def _supplement(self) -> bool:
        """Use one more supplemental index for each project that lacks a required version, as Poetry does."""
        most = len(self._sources.repository.router.supplemental)
        lacking = [name for name in self._solver.unlisted() if self._supplements[name] < most] if most else []
        if lacking:
            self._supplements.update(lacking)
            self._start(self._request)
        return bool(lacking)

    def _start(self, request: Request) -> None:
        repository: PackageProvider = self._sources
        if supplements := self._supplements.copy():
            repository = Relisted(repository, lambda name: self._sources.listing(name, supplements[name]))
        self._request = request
        rules = Rules(self._facts.apply(request), self._target)
        self.catalog = Catalog(repository, rules, self._facts.prefer(self._policy))
        self._solver = Solver(self.catalog, self._listener)

    def _with_provenance(self, closure: Closure, observer: Observer) -> Closure:
        packages = tuple(
            package if package.file.is_wheel else self._sourced(package, observer) for package in closure.packages
        )
        sdists = [package.file for package in packages if package.source and package.source.kind == "sdist"]
        fetched = {file.url: self._sources.repository.fetch(file).result() for file in sdists}
        return with_measures(dataclasses.replace(closure, packages=packages), fetched, self.catalog.hashes)

    def _sourced(self, package: Package, observer: Observer) -> Package:
        project = self._sources.project(package.file)
        if not project.metadata_holds_on(self._target):
            observer.warn(
                f"the setup.py of {package.name} {package.version} depends on the Python version or platform, and was "
                f"run on this machine. On {self._target.name}, its dependencies may be different"
            )
        return dataclasses.replace(package, source=project.provenance)
