"""From the options of `lock` and `bundle` to what is to be done."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelhouse.api.targets import read_targets
from wheelhouse.errors import UsageError
from wheelhouse.index.settings import IndexOptions, Settings, settle
from wheelhouse.inputs.request import InputOptions, read_request
from wheelhouse.model import Request
from wheelhouse.observer import Observer
from wheelhouse.targets.target import Target

StrPath = str | os.PathLike[str]


class JobOptions(InputOptions, IndexOptions, total=False):
    targets: Sequence[str]
    pre: bool
    exclude_newer: str | date
    upgrade: bool
    upgrade_packages: Sequence[str]


@dataclass(frozen=True, slots=True)
class Job:
    request: Request
    targets: tuple[Target, ...]
    settings: Settings
    output: Path
    pre: bool
    exclude_newer: datetime | None
    upgrade: bool
    upgrade_packages: frozenset[str]


def read_job(requirements: Iterable[StrPath], output: StrPath, options: JobOptions, observer: Observer) -> Job:
    if unknown := sorted(options.keys() - JobOptions.__optional_keys__):
        raise TypeError(f"unknown options: {', '.join(unknown)}")
    if isinstance(requirements, str):
        requirements = [requirements]
    return Job(
        targets=read_targets(options.get("targets", ())),
        exclude_newer=_cut_off(options.get("exclude_newer")),
        request=read_request(requirements, options, observer),
        settings=settle(options, observer),
        output=Path(output),
        pre=options.get("pre", False),
        upgrade=options.get("upgrade", False),
        upgrade_packages=frozenset(map(canonicalize_name, options.get("upgrade_packages", ()))),
    )


def _cut_off(given: str | date | None) -> datetime | None:
    """A bare date is the start of that day in UTC, so that the lock is the same in every time zone."""
    if given is None:
        return None
    try:
        moment = datetime.fromisoformat(str(given))
    except ValueError:
        raise UsageError(
            f"--exclude-newer {given} is not a date", hint="Write it as 2024-06-30 or 2024-06-30T12:00:00Z."
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC)
