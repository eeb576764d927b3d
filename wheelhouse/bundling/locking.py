"""Resolves a job for each target, and writes its locks."""

from dataclasses import dataclass
from pathlib import Path

from wheelhouse.auditing.binding import Candidate
from wheelhouse.bundling.restrictions import restrict
from wheelhouse.bundling.revising import revise
from wheelhouse.contents.paths import kind_of
from wheelhouse.contents.writer import write_locks
from wheelhouse.errors import UsageError
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import LockOptions
from wheelhouse.model.records import Closure
from wheelhouse.model.url import PLACEHOLDER
from wheelhouse.observer import Recorder
from wheelhouse.planning.downloads import arrivals, is_vouched_for, with_measures
from wheelhouse.planning.job import Job
from wheelhouse.planning.job_record import Inherited, compare_with_base, record_job
from wheelhouse.planning.pins import pins_of
from wheelhouse.planning.resolution import Resolution


@dataclass(frozen=True, slots=True)
class LockResult:
    paths: tuple[Path, ...]  # one for each closure
    closures: tuple[Closure, ...]
    warnings: tuple[str, ...]
    inherited: Inherited | None = None  # with --add


def make_locks(job: Job[LockOptions], recorder: Recorder) -> LockResult:
    if job.output.is_file() or kind_of(job.output) == "bundle":
        kind = "a file" if job.output.is_file() else "a bundle, which new locks would damage"
        raise UsageError(f"{job.output} is {kind}", hint="Use -o with a separate folder for the lock files.")
    job, binding = restrict(job, recorder)
    with (
        Repository(job.options, recorder, wants_wheels=False) as repository,
        Resolution(job, repository, recorder, pins_of(job.output), download=False) as resolution,
    ):
        resolution.start()
        revise(resolution, job.options, job.history, recorder)
        solved = list(zip(resolution.solve(), resolution.catalogs, strict=True))
        unhashed = [
            package.file
            for closure, catalog in solved
            for package in closure.packages
            if package.file.is_wheel and not is_vouched_for(package.file, catalog.hashes.get(package.name))
        ]
        fetched = {file.url: found for file, found in arrivals(repository, unhashed)}
        if binding.has_licence_rules:  # only the files themselves tell their licences
            packages = {one.file: one for closure, _ in solved for one in closure.packages}
            files = (file for file, one in packages.items() if not one.source or one.source.kind == "sdist")
            candidates = [Candidate(packages[file], found.path) for file, found in arrivals(repository, files)]
            binding.insist(candidates, (), "no lock was written")
    closures = tuple(with_measures(closure, fetched, catalog.hashes) for closure, catalog in solved)
    urls = (package.file.url for closure in closures for package in closure.packages)
    for name in sorted({name for url in urls for name in PLACEHOLDER.findall(url)}):
        recorder.warn(
            f"URLs in the lock say ${{{name}}} in place of its value; pip and uv will not fill that in."
            " To use the lock with wheelhouse, set that variable"
        )
    record = record_job(job, resolution.catalogs, closures, recorder)
    paths = write_locks(job.output, closures, record)
    return LockResult(paths, closures, recorder.warnings, compare_with_base(job, record))
