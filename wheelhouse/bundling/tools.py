"""The tools that a bundle carries so that the server needs none."""

from collections.abc import Iterator

from packaging.requirements import Requirement

from wheelhouse.closure import Rules
from wheelhouse.errors import ResolutionError
from wheelhouse.index.pip_config import host_pip_wheels
from wheelhouse.index.repository import Repository
from wheelhouse.model import Closure, Line, Request
from wheelhouse.observer import Observer
from wheelhouse.resolve.catalog import Catalog, Policy
from wheelhouse.resolve.solver import Solver
from wheelhouse.targets.target import Target

_WITHOUT = {
    "pip": "the server's own pip will be used, and an old one may refuse these wheels",
    "virtualenv": "--venv will work only if the server has virtualenv; --python will work without",
}


class Toolkit:
    """One target's tools. Neither --exclude-newer nor the user's constraints apply to them."""

    def __init__(self, repository: Repository, target: Target) -> None:
        self._repository, self._target = repository, target
        self._solvers = {"pip": self._solver("pip")}
        if target.python == (2, 7):  # the last virtualenv that is one wheel with no dependencies
            self._solvers["virtualenv"] = self._solver("virtualenv>=15,<17")

    def choose(self, observer: Observer) -> dict[str, Closure]:
        """By role, each tool as a closure of one package."""
        found = {}
        for role in self._solvers:
            for solver in self._candidates(role):
                try:
                    found[role] = solver.solve(Observer())
                    break
                except ResolutionError:
                    continue
            else:
                observer.warn(f"no {role} for {self._target.name} could be found to carry: {_WITHOUT[role]}")
        return found

    def _candidates(self, role: str) -> Iterator[Solver]:
        yield self._solvers[role]
        if role == "pip":
            yield from (self._solver("pip", wheel.as_uri()) for wheel in host_pip_wheels())

    def _solver(self, requirement: str, url: str | None = None) -> Solver:
        request = Request((Line(Requirement(requirement), "the installer", url=url),), no_deps=True)
        return Solver(Catalog(self._repository, Rules(request, self._target), Policy()))
