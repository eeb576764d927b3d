"""Solves conda specs for another machine, with py-rattler."""

import asyncio
import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

import rattler
from rattler.exceptions import SolverError

from wheelhouse.assets.conda.cutoffs import Cutoffs
from wheelhouse.errors import ResolutionError
from wheelhouse.targets.target import Target

Record = rattler.RepoDataRecord

# The first Linux driver of each CUDA version. conda's __cuda is the newest version that the driver has.
_CUDA_BY_DRIVER = (
    (590, "13.1"),
    (580, "13.0"),
    (575, "12.9"),
    (570, "12.8"),
    (560, "12.6"),
    (555, "12.5"),
    (550, "12.4"),
    (545, "12.3"),
    (535, "12.2"),
    (530, "12.1"),
    (525, "12.0"),
    (520, "11.8"),
    (515, "11.7"),
    (510, "11.6"),
    (495, "11.5"),
    (470, "11.4"),
    (460, "11.2"),
    (450, "11.0"),
    (440, "10.2"),
    (410, "10.0"),
)
_PRIORITIES = {"disabled": rattler.ChannelPriority.Disabled, "flexible": rattler.ChannelPriority.Flexible}
_MOST_LINES = 30


@dataclass(frozen=True, slots=True)
class Problem:
    """One question for the solver."""

    specs: Sequence[str]
    listings: Sequence[rattler.SparseRepoData]
    target: Target
    cutoffs: Cutoffs
    favoured: Sequence[Record] = ()  # taken unless something rules them out
    pinned: Sequence[Record] = ()  # the only candidates of their names
    ranges: Sequence[str] = ()  # specs that limit a package without asking for it
    priority: str = ""  # channel_priority in .condarc


def solve(problem: Problem) -> list[Record]:
    """Return the packages that meet the specs. Raises ResolutionError with the solver's reasons."""
    with contextlib.ExitStack() as stack:
        needs = [need for record in problem.favoured for need in record.depends]
        return _solve(problem, problem.cutoffs.applied_to(problem.listings, [*problem.specs, *needs], stack))


def _solve(problem: Problem, listings: Sequence[rattler.SparseRepoData]) -> list[Record]:
    solving = rattler.solve_with_sparse_repodata(
        [rattler.MatchSpec(spec) for spec in problem.specs],  # as text, conda's own NAME=VERSION=BUILD is refused
        listings,
        locked_packages=problem.favoured,
        pinned_packages=problem.pinned,
        constraints=[rattler.MatchSpec(spec) for spec in problem.ranges],
        virtual_packages=[
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString(build)
            )
            for name, (version, build) in virtual_packages(problem.target).items()
        ],
        channel_priority=_PRIORITIES.get(problem.priority, rattler.ChannelPriority.Strict),
        exclude_newer=problem.cutoffs.for_solver,
        timestamp_policy="allow-missing",
    )
    try:
        return asyncio.run(solving)
    except SolverError as error:
        text = str(error).removeprefix("Cannot solve the request because of:").strip()
        raise ResolutionError("the conda packages conflict", text.splitlines()[:_MOST_LINES]) from None


def virtual_packages(target: Target) -> dict[str, tuple[str, str]]:
    """Return the version and build of each. All are stated, so that none is taken from this machine."""
    version = ".".join(map(str, target.system_version or (10,)))
    kernel = re.match(r"\d+\.\d+(\.\d+)?", target.facts.kernel or "")
    stated = {
        "glibc": {"__unix": "0", "__linux": kernel[0] if kernel else "3.10", "__glibc": version},
        "macos": {"__unix": "0", "__osx": version},
        "windows": {"__win": version},
    }[target.system]
    if cuda := os.environ.get("CONDA_OVERRIDE_CUDA", _cuda_of(target)):
        stated["__cuda"] = cuda
    cpu = {"amd64": "x86_64", "win32": "x86"}.get(target.cpu, target.cpu)
    return {name: (value, "0") for name, value in stated.items()} | {"__archspec": ("1", cpu)}


def _cuda_of(target: Target) -> str:
    driver = target.facts.nvidia_driver or (0,)
    return next((cuda for first, cuda in _CUDA_BY_DRIVER if driver[0] >= first), "")


def meets(spec: str, name: str, version: str, build: str) -> bool:
    record = rattler.PackageRecord(name, version, rattler.BuildString(build), 0, "noarch")
    return rattler.MatchSpec(spec).matches(record)
