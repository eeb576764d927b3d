"""`wheelhouse.lock`."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from wheelhouse.api.job import JobOptions, StrPath, read_job
from wheelhouse.api.resolution import solve_all, start_solvers
from wheelhouse.bundling.files import arrivals, is_vouched_for, with_measures
from wheelhouse.bundling.pylock import lock_name, render_pylock, source_location
from wheelhouse.errors import UsageError
from wheelhouse.index.repository import Repository
from wheelhouse.model import Closure
from wheelhouse.observer import Observer, Recorder
from wheelhouse.offline.integrity import SUMS
from wheelhouse.offline.manifest import MANIFEST


@dataclass(frozen=True, slots=True)
class LockResult:
    paths: tuple[Path, ...]  # one for each closure
    closures: tuple[Closure, ...]
    warnings: tuple[str, ...]


def lock(
    requirements: Iterable[StrPath] = (),
    *,
    output: StrPath,
    observer: Observer | None = None,
    **options: Unpack[JobOptions],
) -> LockResult:
    """Resolve for each target, and write `output`/pylock.<target>.toml. Pins already there are kept."""
    recorder = Recorder(observer)
    job = read_job(requirements, output, options, recorder)
    if job.output.is_file() or all((job.output / name).exists() for name in (SUMS, MANIFEST)):
        kind = "a file" if job.output.is_file() else "a bundle, which new locks would damage"
        raise UsageError(f"{job.output} is {kind}", hint="Give -o a folder for the locks.")
    with Repository(job.settings, recorder, wants_wheels=False) as repository:
        solvers = start_solvers(job, repository, download=False)
        solved = list(zip((solver.catalog for solver in solvers), solve_all(solvers, recorder), strict=True))
        unhashed = [
            package.file
            for catalog, closure in solved
            for package in closure.packages
            if not is_vouched_for(package.file, catalog.hashes.get(package.name))
        ]
        fetched = {file.url: found for file, found in arrivals(repository, unhashed)}
    closures = tuple(with_measures(closure, fetched, catalog.hashes) for catalog, closure in solved)
    job.output.mkdir(parents=True, exist_ok=True)
    paths = tuple(job.output / lock_name(closure.target) for closure in closures)
    for path, closure in zip(paths, closures, strict=True):
        draft = path.with_name(f".{path.name}.new")
        draft.write_bytes(render_pylock(closure, functools.partial(source_location, folder=job.output)).encode())
        draft.replace(path)
    return LockResult(paths, closures, recorder.warnings)
