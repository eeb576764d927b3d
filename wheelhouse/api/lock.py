"""`wheelhouse.lock`."""

from collections.abc import Iterable

from wheelhouse.bundling.locking import LockResult, make_locks
from wheelhouse.job.options import LockOptions
from wheelhouse.model.records import StrPath
from wheelhouse.observer import Observer, Recorder
from wheelhouse.planning.session import open_job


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
        return make_locks(job, recorder)
