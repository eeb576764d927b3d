"""From the options of `lock` and `bundle`, and their input files, to what is to be done."""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from wheelhouse.assets.python.targets import names_with_python, with_python
from wheelhouse.contents.adding import kept_targets
from wheelhouse.contents.assets import PackedPython
from wheelhouse.contents.paths import open_contents
from wheelhouse.errors import FetchError, UsageError, WheelhouseError
from wheelhouse.inputs.document import MAX_BYTES
from wheelhouse.inputs.gathering import Gathering, GroupSelection
from wheelhouse.inputs.locks.pins import Indexes
from wheelhouse.inputs.locks.records import Choice
from wheelhouse.inputs.markers import names
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.request import read_request
from wheelhouse.job import pip_config
from wheelhouse.job.input_settings import is_default_index, options_set_by
from wheelhouse.job.options import AssetOptions, BundleOptions, IndexOptions, LockOptions
from wheelhouse.job.precedence import Precedence
from wheelhouse.model.records import Line, Request
from wheelhouse.model.url import Url
from wheelhouse.network.client import Client
from wheelhouse.observer import Observer
from wheelhouse.targets.reading import read_targets
from wheelhouse.targets.target import Target

if TYPE_CHECKING:
    from wheelhouse.sandbox.stand_in import StandIn

R = TypeVar("R", bound=LockOptions, covariant=True)


@dataclass(frozen=True)
class Job(Generic[R]):
    options: R
    request: Request
    targets: tuple[Target, ...]
    output: Path
    build_constraints: tuple[Line, ...] = ()
    stand_in: "StandIn | None" = None  # what --like names, while it is open
    pythons: Mapping[str, PackedPython] = field(default_factory=dict)  # those that are carried, by target

    @property
    def has_packages(self) -> bool:
        """False for a job that is only for other files."""
        return bool(self.request.roots or self.request.sources or (self.request.base and self.request.base.roots))


def read_job(record: type[R], given: Mapping[str, object], observer: Observer, probed: Target | None = None) -> Job[R]:
    """`probed` is the stand-in's target, where the options name no other."""
    precedence = Precedence(record, given, observer, [record])
    stated = precedence.stated()
    targets = _targets(stated, probed)
    reader = Reader(
        observer,
        lambda url, variables: _fetch(Url(url), precedence.settle({}, variables), observer),
        isolated=stated.isolated,
    )
    choice = Choice(_listed(stated.extras), _listed(stated.groups))
    indexes = Indexes(is_default_index, stated.index_url is not None, stated.no_index)
    reading = read_request(
        Gathering(reader, targets, GroupSelection(choice, stated.all_extras), indexes),
        (*stated.requirements, *stated.editable),
        stated.requirement_files,
        constraint_files=stated.constraint_files,
        pip_constraint_files=() if stated.isolated else pip_config.constraint_files(),
        override_texts=stated.overrides,
        exclude=stated.exclude,
        no_deps=stated.no_deps,
        deps_only=stated.deps_only,
        no_lock=stated.no_lock,
    )
    for_builds = Gathering(reader, targets, GroupSelection(Choice()), indexes)
    build_constraints = read_request(for_builds, (), (), constraint_files=stated.build_constraints).request.constraints
    from_inputs = options_set_by(reading.settings, stated, reader)
    reader.finish("the requirements cannot be read")
    has_more = isinstance(stated, BundleOptions) and (stated.has_assets or stated.add)
    if not (reading.request.roots or reading.request.sources or has_more):
        raise UsageError("there are no requirements", hint="Name packages, or a file with -r, or see wheelhouse.toml.")
    if stated.output is None:
        raise UsageError("there is no output", hint="Name it with -o, or as `output` in wheelhouse.toml.")
    options = precedence.settle(from_inputs, reader.variables)
    return Job(options, reading.request, targets, stated.output, build_constraints)


def _listed(texts: Iterable[str]) -> frozenset[str]:
    return names(part.strip() for text in texts for part in text.split(",") if part.strip())


def _targets(stated: LockOptions, probed: Target | None) -> tuple[Target, ...]:
    python = stated.with_python if isinstance(stated, AssetOptions) else None
    names = names_with_python(stated.targets, python) if python else stated.targets
    targets = read_targets(names) if names else (probed,) if probed else ()
    if isinstance(stated, BundleOptions) and stated.add:
        targets = kept_targets(stated.since, targets)
    targets = targets or _default_targets(stated.requirement_files)
    return with_python(targets, python) if python else targets


def _default_targets(files: Iterable[str]) -> tuple[Target, ...]:
    """Those that wheelhouse's own locks were made for, where only such locks are given; else this machine."""
    targets: list[Target] = []
    for path in map(Path, files):
        own = []
        if path.match("pylock.*.toml"):
            with contextlib.suppress(WheelhouseError), open_contents(path) as contents:  # its faults are told later
                own = [bundled.closure.target for bundled in contents.targets]
        if not own:
            return read_targets(())
        targets += own
    return tuple(dict.fromkeys(targets)) or read_targets(())


def _fetch(url: Url, options: IndexOptions, observer: Observer) -> bytes:
    """A requirements file, through the job's proxy and with its certificates and credentials."""

    def attempt() -> bytes:
        with client.get(address, {}) as response:
            if response.status != 200:
                raise BadInputError(f"the server answered {response.status}")
            return response.body(MAX_BYTES)

    with contextlib.closing(Client(options, observer)) as client:
        try:
            address = client.adopt(url)
            return client.retrying(address, attempt)
        except FetchError as error:
            raise BadInputError(" ".join([error.summary, *error.problems])) from None
