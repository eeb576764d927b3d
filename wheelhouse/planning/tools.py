"""The tools that a bundle carries so that the server needs none."""

from collections.abc import Iterator, Mapping

from packaging.requirements import Requirement
from packaging.version import Version

from wheelhouse.errors import BundleError, ResolutionError
from wheelhouse.host.pip import host_pip_wheels
from wheelhouse.index.repository import Repository
from wheelhouse.model.closure import Rules
from wheelhouse.model.records import Closure, Line, Request
from wheelhouse.observer import Observer
from wheelhouse.resolve.catalog import Catalog, Preferences
from wheelhouse.resolve.releases import Release
from wheelhouse.resolve.solver import ChoiceListener, Solver
from wheelhouse.targets.target import Target
from wheelhouse.wheels import legacy

# The installer calls pip's private entry point, which any release may change.
TESTED_PIP = "26.3.1"
_REQUIREMENTS = {
    "pip": f"pip<={TESTED_PIP}",
    legacy.ROLE: f"pip<{legacy.STRICT_PIP}",
    "virtualenv": "virtualenv>=15,<17",  # the last that is one wheel with no dependencies
    "uv": "uv",
}
_WITHOUT = {
    "pip": "the server's own pip will be used, and an old one may refuse these wheels",
    "virtualenv": "--venv will work only if the server has virtualenv; --python will work without",
    "uv": "the server will install with pip",
}


def refused_wheels(repository: Repository, closure: Closure, tools: Mapping[str, Closure]) -> dict[str, str]:
    """Return why the bundled pip would refuse each wheel, by file name. The server's own pip may be the strictest."""
    pip = Version(tools["pip"].packages[0].version) if "pip" in tools else legacy.STRICT_PIP
    files = (package.file for package in closure.packages if package.file.is_wheel)
    reasons = {file.filename: legacy.refusal(file.filename, repository.metadata(file).result(), pip) for file in files}
    return {filename: reason for filename, reason in reasons.items() if reason}


class _ToolAhead(ChoiceListener):
    """Downloads a tool while the job is resolved. The job may have another version of it, so its slot is its own."""

    def __init__(self, repository: Repository, target: Target, role: str) -> None:
        self._repository, self._slot = repository, (target.name, "tool", role)

    def guessed(self, release: Release) -> None:
        if self._repository.wants_wheels:
            self._repository.fetch_ahead(self._slot, release.file, replacing=False)


class Toolkit:
    """One target's tools. Neither --exclude-newer nor the user's constraints apply to them."""

    def __init__(self, repository: Repository, target: Target, installer: str | None) -> None:
        """Prepare to select the install tools.

        With no installer, it is empty. pip goes along with uv, for whatever uv cannot do.
        """
        self._repository, self._target = repository, target
        roles = ["pip", installer] if installer else []
        if installer and target.python == (2, 7):
            roles.append("virtualenv")
        self._solvers = {role: self._solver(role) for role in dict.fromkeys(roles)}

    def choose(self, observer: Observer) -> dict[str, Closure]:
        """Select each tool, by role, as a closure of one package."""
        found = {}
        for role in self._solvers:
            if tool := self._first(role):
                found[role] = tool
            else:
                observer.warn(f"no {role} for {self._target.name} was found to include in the bundle: {_WITHOUT[role]}")
        return found

    def completed(self, tools: Mapping[str, Closure], closure: Closure, observer: Observer) -> dict[str, Closure]:
        """Return the tools, with an older pip where the carried one would refuse one of these wheels."""
        refused = refused_wheels(self._repository, closure, tools)
        if not refused:
            return dict(tools)
        problems = [f"{filename} ({reason})" for filename, reason in refused.items()]
        # The older pips came before free-threaded Python, and do not know its tags.
        if self._target.abi.endswith("t") and any(f"-{self._target.abi}-" in filename for filename in refused):
            raise BundleError(
                f"no version of pip can install these on {self._target.name}",
                problems,
                "Choose other versions of these packages.",
            )
        if older := self._first(legacy.ROLE):
            return {**tools, legacy.ROLE: older}
        summary = (
            f"these packages need a pip older than {legacy.STRICT_PIP}, and none for {self._target.name} was found"
        )
        if "pip" in tools:
            raise BundleError(summary, problems, "Put the wheel of pip 24.0 in a folder, and pass the folder to -f.")
        observer.warn(f"{summary}, so the server must have one: {'; '.join(problems)}")
        return dict(tools)

    def _first(self, role: str) -> Closure | None:
        for solver in self._candidates(role):
            try:
                return solver.solve(Observer())
            except ResolutionError:
                continue
        return None

    def _candidates(self, role: str) -> Iterator[Solver]:
        yield self._solvers.get(role) or self._solver(role)
        if role in ("pip", legacy.ROLE):
            yield from (self._solver(role, wheel.as_uri()) for wheel in host_pip_wheels())

    def _solver(self, role: str, url: str | None = None) -> Solver:
        request = Request((Line(Requirement(_REQUIREMENTS[role]), "the installer", url=url),), no_deps=True)
        catalog = Catalog(self._repository, Rules(request, self._target), Preferences())
        return Solver(catalog, _ToolAhead(self._repository, self._target, role))
