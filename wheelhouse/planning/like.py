"""--like: a job whose target comes from a stand-in, which stays open while the job runs."""

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from wheelhouse.cache.store import Cache
from wheelhouse.job.options import BundleOptions, LockOptions
from wheelhouse.job.precedence import Precedence
from wheelhouse.observer import Observer
from wheelhouse.planning.job import Job, read_job

R = TypeVar("R", bound=LockOptions)


@contextmanager
def open_job(record: type[R], given: Mapping[str, object], observer: Observer) -> Iterator[Job[R]]:
    stated = Precedence(record, given, Observer(), [record]).stated()  # `read_job` gives the warnings
    if not stated.like:
        yield read_job(record, given, observer)
        return
    from wheelhouse.sandbox.probing import probe_target
    from wheelhouse.sandbox.stand_in import open_stand_in

    cache = Cache.temporary() if stated.no_cache_dir else Cache(stated.cache_folder)
    with open_stand_in(stated.like, cache, observer, offline=stated.offline) as stand_in:
        probed = None
        if not stated.targets:
            observer.stage(f"Probing {stand_in.name}")
            probed = probe_target(stand_in, stated.with_python if isinstance(stated, BundleOptions) else None)
        yield dataclasses.replace(read_job(record, given, observer, probed), stand_in=stand_in)
