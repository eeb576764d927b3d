"""`wheelhouse.lock`."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.api.revising import revise
from wheelhouse.contents.paths import kind_of
from wheelhouse.contents.writer import write_locks
from wheelhouse.errors import UsageError
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import LockOptions
from wheelhouse.model.records import Closure, StrPath
from wheelhouse.model.url import PLACEHOLDER
from wheelhouse.observer import Observer, Recorder
from wheelhouse.planning.downloads import arrivals, is_vouched_for, with_measures
from wheelhouse.planning.job import Job
from wheelhouse.planning.like import open_job
from wheelhouse.planning.pins import pins_of
from wheelhouse.planning.resolution import Resolution


@dataclass(frozen=True, slots=True)
class LockResult:
    paths: tuple[Path, ...]  # one for each closure
    closures: tuple[Closure, ...]
    warnings: tuple[str, ...]


def lock(
    requirements: Iterable[StrPath] = (),
    *,
    output: StrPath | None = None,
    observer: Observer | None = None,
    **options: object,
) -> LockResult:
    """Resolve for each target, and write `output`/pylock.<target>.toml. Pins already there are kept.

    The options are those of `LockOptions`.
    """
    recorder = Recorder(observer)
    with open_job(LockOptions, {**options, "requirements": requirements or None, "output": output}, recorder) as job:
        return _lock(job, recorder)


def _lock(job: Job[LockOptions], recorder: Recorder) -> LockResult:
    if job.output.is_file() or kind_of(job.output) == "bundle":
        kind = "a file" if job.output.is_file() else "a bundle, which new locks would damage"
        raise UsageError(f"{job.output} is {kind}", hint="Give -o a folder for the locks.")
    with (
        Repository(job.options, recorder, wants_wheels=False) as repository,
        Resolution(job, repository, recorder, pins_of(job.output), download=False) as resolution,
    ):
        resolution.start()
        revise(resolution, job.options, (), recorder)
        solved = list(zip(resolution.solve(), resolution.catalogs, strict=True))
        unhashed = [
            package.file
            for closure, catalog in solved
            for package in closure.packages
            if package.file.is_wheel and not is_vouched_for(package.file, catalog.hashes.get(package.name))
        ]
        fetched = {file.url: found for file, found in arrivals(repository, unhashed)}
    closures = tuple(with_measures(closure, fetched, catalog.hashes) for closure, catalog in solved)
    urls = (package.file.url for closure in closures for package in closure.packages)
    for name in sorted({name for url in urls for name in PLACEHOLDER.findall(url)}):
        recorder.warn(f"URLs in the lock say ${{{name}}} in place of its value; pip and uv will not fill that in")
    return LockResult(write_locks(job.output, closures), closures, recorder.warnings)
