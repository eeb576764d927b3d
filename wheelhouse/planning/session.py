"""Opens a job: its options and inputs, its scratch folder, and the test system that --like names."""

import functools
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from wheelhouse.assets.kinds import promised_by
from wheelhouse.cache.store import Cache
from wheelhouse.contents.history import latest
from wheelhouse.errors import ResolutionError
from wheelhouse.job.options import LockOptions
from wheelhouse.job.precedence import Precedence
from wheelhouse.observer import Observer
from wheelhouse.planning.adding import base_options
from wheelhouse.planning.job import Job, read_bases, read_job
from wheelhouse.targets.reading import read_targets
from wheelhouse.targets.target import Target

if TYPE_CHECKING:
    from wheelhouse.sandbox.stand_in import StandIn

R = TypeVar("R", bound=LockOptions)


@contextmanager
def open_job(record: type[R], given: Mapping[str, object], observer: Observer) -> Iterator[Job[R]]:
    precedence = Precedence(record, given, Observer(), [record])  # `read_job` gives the warnings
    stated = precedence.stated()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wheelhouse-")))
        read = functools.partial(read_job, record, given, observer, scratch)
        if not stated.like:
            job = read(None)
        elif stated.targets and not stated.system_site_packages:
            job = read(None)
            job = msgspec.structs.replace(job, stand_in=stack.enter_context(_open_like(stated, job.targets, observer)))
        else:
            from wheelhouse.sandbox.probing import probe_target

            bases = read_bases(stated) if stated.add else []
            earlier = [bundled.closure.target for base in latest(bases) for bundled in base.targets]
            named = read_targets(stated.targets) if stated.targets else ()
            stand_in = stack.enter_context(_open_like(stated, named or earlier, observer))
            observer.stage(f"Probing {stand_in.name}")
            stated = precedence.stated(base_options(bases)) if stated.add else stated
            job = msgspec.structs.replace(read(probe_target(stand_in, promised_by(stated).python)), stand_in=stand_in)
        try:
            yield job
        except ResolutionError as error:
            if job.options.add:
                error.hint = f"{error.hint}\n{_advice_on_adding(job)}".strip()
            raise


def _open_like(stated: LockOptions, targets: Sequence[Target], observer: Observer) -> AbstractContextManager["StandIn"]:
    from wheelhouse.sandbox.stand_in import open_stand_in

    assert stated.like
    cache = Cache.temporary() if stated.no_cache_dir else Cache(stated.cache_folder)
    return open_stand_in(stated.like, cache, observer, offline=stated.offline, targets=targets)


def _advice_on_adding(job: Job[LockOptions]) -> str:
    if not latest(job.history):
        return "--add resolves all packages of a mirror or folder together. To include only new files, remove --add."
    if "find_links" in job.inheritance.lost:
        return "The base bundle was made with -f, but the folder is not recorded. Pass -f again."
    return "--add keeps the requirements and options of the base bundle. `wheelhouse show` lists them."
