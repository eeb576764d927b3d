"""The hosts that only the base of --add names. A base may come from someone else, so they get no general login."""

import contextlib
import re
from collections.abc import Iterable

from wheelhouse.job.inheritance import entries_of
from wheelhouse.model.job_record import JobRecord
from wheelhouse.model.records import Request
from wheelhouse.model.url import Origin, origin_of


def foreign_origins(record: JobRecord, base: Request, own_places: Iterable[str]) -> frozenset[Origin]:
    texts = [entry for value in record.options.values() for entry in entries_of(value)]
    texts += [line.url for line in base.constraints if line.url]
    return _origins_in(texts) - _origins_in(own_places)


def _origins_in(texts: Iterable[str]) -> frozenset[Origin]:
    found = set()
    for url in re.findall(r"(?i)https?://\S+", " ".join(texts)):
        with contextlib.suppress(ValueError):  # it cannot be fetched either
            found.add(origin_of(url))
    return frozenset(found)
