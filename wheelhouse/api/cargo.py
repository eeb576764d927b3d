"""Joins a job's files, Bazel workspaces and system packages to its bundle."""

import contextlib
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from wheelhouse.api.job import Job
from wheelhouse.bundling.destination import archive_files
from wheelhouse.bundling.manifest import reading
from wheelhouse.bundling.opening import open_bundle
from wheelhouse.bundling.staging import Staging
from wheelhouse.cargo.records import Cargo, read_cargo
from wheelhouse.errors import WheelhouseError
from wheelhouse.index.repository import Repository
from wheelhouse.observer import Observer

Stower = Callable[[Repository, Staging], Cargo]


def prepare_cargo(job: Job, own: Collection[str], since: Iterable[Path], observer: Observer) -> Stower | None:
    """Checks the options now, and returns what stages the cargo later. `own` are the keys that the caller gave."""
    if not any(map(job.options.get, ("files", "bazel", "apt"))):
        return None
    from wheelhouse.cargo.loading import Loading
    from wheelhouse.cargo.options import from_folder

    filed = {key: value for key, value in job.options.items() if key not in own}
    options = {**job.options, **(from_folder(filed, job.config.path.parent) if job.config else {})}
    loading = Loading(options, job.targets, observer)

    def stow(repository: Repository, staging: Staging) -> Cargo:
        outputs = [job.output, *archive_files(job.output)]
        earlier = Cargo(tuple(item for path in (*since, *outputs[:2]) for item in _carried_by(path).items))
        hold = loading.fetch(repository, earlier=earlier, avoided=[*outputs, staging.folder.parent])
        for member, fetched in hold.files.items():
            staging.copy(member, fetched.path, fetched.sha256)
        for member, text in hold.texts.items():
            staging.write(member, text)
        return hold.cargo

    return stow


def _carried_by(path: Path) -> Cargo:
    """Nothing, for a lock or for what is not there yet."""
    with contextlib.suppress(WheelhouseError, OSError), open_bundle(path, thorough=False) as bundle, reading(path):
        return read_cargo(bundle.manifest)
    return Cargo()
