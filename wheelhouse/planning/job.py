"""From the options of `lock` and `bundle`, and their input files, to what is to be done."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec
from packaging.version import Version

from wheelhouse.assets.kinds import asks_for_assets, promised_by
from wheelhouse.contents.assets import PackedPython
from wheelhouse.contents.forms import Contents, pylocks_in
from wheelhouse.contents.history import latest, read_history
from wheelhouse.contents.paths import kind_of, open_contents
from wheelhouse.errors import FetchError, UsageError, WheelhouseError
from wheelhouse.inputs.document import MAX_BYTES
from wheelhouse.inputs.gathering import Gathering, GroupSelection
from wheelhouse.inputs.locks.pins import Indexes
from wheelhouse.inputs.locks.records import Choice
from wheelhouse.inputs.markers import names
from wheelhouse.inputs.paths import bare_name, is_override_file
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.request import read_request
from wheelhouse.inputs.snapshots import InstalledSnapshot, read_snapshot
from wheelhouse.job import pip_config
from wheelhouse.job.inheritance import Inheritance
from wheelhouse.job.input_settings import is_default_index, options_set_by
from wheelhouse.job.network_options import IndexOptions
from wheelhouse.job.options import BundleOptions, LockOptions
from wheelhouse.job.precedence import Precedence
from wheelhouse.model.job_record import JobRecord
from wheelhouse.model.records import Line, Request
from wheelhouse.model.tokens import with_tokens
from wheelhouse.model.url import Url
from wheelhouse.network.client import Client
from wheelhouse.observer import Observer
from wheelhouse.planning.adding import base_job, base_lines, base_options, base_request
from wheelhouse.planning.base_files import with_base_files
from wheelhouse.planning.base_targets import kept_targets
from wheelhouse.planning.foreign_hosts import foreign_origins
from wheelhouse.planning.installed_facts import Preinstalled
from wheelhouse.planning.older_jobs import NOT_RECORDED
from wheelhouse.planning.preinstalled import preinstalled_on
from wheelhouse.targets.reading import read_targets
from wheelhouse.targets.target import Target
from wheelhouse.targets.with_python import names_with_python, with_python

if TYPE_CHECKING:
    from wheelhouse.sandbox.stand_in import StandIn

R = TypeVar("R", bound=LockOptions, covariant=True)
Options = TypeVar("Options", bound=LockOptions)


class Job(msgspec.Struct, Generic[R], frozen=True):
    options: R
    request: Request
    targets: tuple[Target, ...]
    output: Path
    scratch: Path  # a folder that lasts as long as the job
    build_constraints: tuple[Line, ...] = ()
    inputs: tuple[str, ...] = ()  # the names of the files that were read
    history: Sequence[Contents] = ()  # the bases, oldest first
    base: JobRecord | None = None  # what --add inherits from them
    inheritance: Inheritance = msgspec.field(default_factory=Inheritance)
    stand_in: "StandIn | None" = None  # what --like names, while it is open
    pythons: Mapping[str, PackedPython] = {}  # those that are carried, by target
    preinstalled: Mapping[str, Preinstalled] = {}  # what each target has already, by its name
    skipped: tuple[str, ...] = ()  # in a part of a job, why each requirement that was left out cannot be read
    objection: Callable[[str, Version], str] = lambda name, version: ""  # why a version may not be chosen
    preferred: Mapping[str, Sequence[Version]] = {}  # by project, the versions to try first

    @property
    def has_packages(self) -> bool:
        """False for a job that is only for other files."""
        return bool(self.request.roots or self.request.sources or (self.request.base and self.request.base.roots))


def read_job(
    record: type[R],
    given: Mapping[str, object],
    observer: Observer,
    scratch: Path,
    probed: Target | None = None,
    only: Mapping[str, Any] | None = None,
) -> Job[R]:
    """`probed` is the test system's target, where the options name no other.

    `only` replaces stated options, to read one part of a job. Such a part may have no requirements, and
    one that cannot be read is skipped.
    """
    precedence = Precedence(record, given, observer, [record])
    stated = dataclasses.replace(precedence.stated(), **only or {})
    snapshots = _snapshots(stated, observer)
    history = read_bases(stated)
    recorded = base_options(history) if stated.add else {}
    inherited = precedence.stated(recorded)
    targets = _targets(inherited, history, probed, snapshots)
    reader = Reader(
        observer,
        lambda url, variables: _fetch(Url(url), precedence.settle({}, variables), observer),
        isolated=stated.isolated,
        skips_bad_requirements=bool(only),
    )
    choice = Choice(_listed(stated.extras), _listed(stated.groups))
    indexes = Indexes(is_default_index, stated.index_url is not None, inherited.no_index)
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
        conda=promised_by(stated).environments,
    )
    for_builds = Gathering(reader, targets, GroupSelection(Choice()), indexes)
    build_constraints = read_request(for_builds, (), (), constraint_files=stated.build_constraints).request.constraints
    from_inputs = options_set_by(reading.settings, stated, reader)
    reader.finish("the requirements cannot be read")
    if not (reading.request.roots or reading.request.sources or stated.add or asks_for_assets(stated) or only):
        raise UsageError(
            "there are no requirements",
            hint="Specify packages on the command line, with -r FILE, or in wheelhouse.toml.",
        )
    if stated.output is None:
        raise UsageError("no output path was given", hint="Specify one with -o, or as `output` in wheelhouse.toml.")
    options = _with_tokens_masked(precedence.settle(from_inputs, reader.variables, recorded), reading.request)
    inputs = _input_names(stated, reading.locks)
    job = Job(options, reading.request, targets, stated.output, scratch, build_constraints, inputs, history)
    unversioned = {name for snapshot in snapshots for name in snapshot.unversioned}
    job = msgspec.structs.replace(
        job,
        options=dataclasses.replace(options, since=tuple(_bundles_among(options.since))),
        request=msgspec.structs.replace(job.request, excluded=job.request.excluded | unversioned),
        inheritance=precedence.inheritance,
        skipped=tuple(reader.skipped),
        preinstalled=preinstalled_on(
            options, job.request, targets, snapshots, history, _own_locks(stated.requirement_files), probed
        ),
    )
    return _added_to_bases(job, precedence.own_places, observer) if stated.add and history else job


def read_bases(stated: LockOptions) -> list[Contents]:
    """Read the bundles of --since. For `lock --add`, these are the lock files that it replaces."""
    if isinstance(stated, BundleOptions):
        if stated.add and not stated.since:
            raise UsageError(
                "--add needs an earlier bundle or lock file", hint="Specify the earlier bundle with --since."
            )
        return read_history(_bundles_among(stated.since))
    if bundles := _bundles_among(stated.since):
        raise UsageError(
            f"--since {bundles[0]} is not a probe, the output of `pip freeze` or an environment",
            hint="`lock --since` accepts only those. To keep the versions of earlier lock files, pass their folder to "
            "-o.",
        )
    if not stated.add:
        return []
    if not (stated.output and pylocks_in(stated.output)):
        raise UsageError(
            "--add needs an earlier bundle or lock file",
            hint="Use -o with the folder that contains the earlier lock files.",
        )
    return read_history([stated.output], "-o")


def _snapshot(path: Path, reader: Reader) -> InstalledSnapshot | None:
    return read_snapshot(path, reader) if kind_of(path) in ("lock", "folder") else None


def _snapshots(stated: LockOptions, observer: Observer) -> list[InstalledSnapshot]:
    reader = Reader(observer)
    found = [snapshot for path in stated.since if (snapshot := _snapshot(path, reader))]
    reader.finish("--since cannot be read")
    return found


def _bundles_among(since: Iterable[Path]) -> list[Path]:
    return [path for path in since if not _snapshot(path, Reader(Observer()))]


def _added_to_bases(job: Job[R], own_places: Sequence[str], observer: Observer) -> Job[R]:
    history = job.history
    if older := [str(one.path) for one in latest(history) if not all(bundled.job for bundled in one.targets)]:
        observer.warn(
            f"{' and '.join(older)} was made by an older wheelhouse, and does not record its options. If you used any "
            f"of these options for it, pass them again now, so that they are recorded: {NOT_RECORDED}"
        )
    record = base_job(history, job.targets, no_deps=job.request.no_deps)
    base, options = with_base_files(job.request, base_request(record, history), history, job.options, job.scratch)
    options = dataclasses.replace(options, foreign_origins=foreign_origins(record, base, own_places))
    renewed = {line.name for line in job.build_constraints}
    for_builds = (line for line in base_lines(record.build_constraints, history) if line.name not in renewed)
    return msgspec.structs.replace(
        job,
        options=options,
        request=msgspec.structs.replace(job.request, base=base),
        build_constraints=(*for_builds, *job.build_constraints),
        inputs=tuple(sorted({*record.inputs, *job.inputs})),
        base=record,
    )


def _with_tokens_masked(options: Options, request: Request) -> Options:
    """Mask the tokens in URLs, as if the user had written them as ${NAME}."""
    urls = [line.url for line in (*request.roots, *request.constraints, *request.overrides) if line.url]
    urls += [source.url for source in (*request.sources, *request.places)]
    variables = with_tokens(options.variables or {}, options.places, "INDEX_TOKEN")
    return dataclasses.replace(options, variables=with_tokens(variables, map(Url, urls), "URL_TOKEN"))


def _input_names(stated: LockOptions, locks: Iterable[str]) -> tuple[str, ...]:
    overrides = (text for text in stated.overrides if is_override_file(text, Path()))
    files = (*stated.requirement_files, *stated.constraint_files, *stated.build_constraints, *overrides, *locks)
    return tuple(sorted(set(map(bare_name, files))))


def _listed(texts: Iterable[str]) -> frozenset[str]:
    return names(part.strip() for text in texts for part in text.split(",") if part.strip())


def _targets(
    stated: LockOptions, history: Sequence[Contents], probed: Target | None, snapshots: Sequence[InstalledSnapshot]
) -> tuple[Target, ...]:
    python = promised_by(stated).python
    names = names_with_python(stated.targets, python) if python else stated.targets
    targets = read_targets(names) if names else (probed,) if probed else ()
    if not names:
        targets = tuple(snapshot.target for snapshot in snapshots if snapshot.target) or targets
    if stated.add:
        targets = kept_targets(history, with_python(targets, python) if python else targets)
    if not targets:
        targets = _default_targets(stated.requirement_files)
        for snapshot in snapshots:  # an environment of this machine may have another Python than the one that runs
            if snapshot.python and not any(map(snapshot.describes, targets)):
                targets = with_python(targets, snapshot.python)
    return with_python(targets, python) if python else targets


def _default_targets(files: Sequence[str]) -> tuple[Target, ...]:
    """Return those that wheelhouse's own locks were made for, where only such locks are given; else this machine."""
    locks = _own_locks(files)
    if not locks or len(locks) < len(files):
        return read_targets(())
    return tuple(dict.fromkeys(bundled.closure.target for lock in locks for bundled in lock.targets))


def _own_locks(files: Iterable[str]) -> list[Contents]:
    locks = []
    for path in map(Path, files):
        if path.match("pylock.*.toml"):
            with contextlib.suppress(WheelhouseError), open_contents(path) as contents:  # its faults are told later
                if contents.targets:
                    locks.append(contents)
    return locks


def _fetch(url: Url, options: IndexOptions, observer: Observer) -> bytes:
    """Download a requirements file, with the job's proxy, certificates and credentials."""

    def attempt() -> bytes:
        with client.get(address, {}) as response:
            if response.status != 200:
                raise BadInputError(f"the server returned {response.status}")
            return response.body(MAX_BYTES)

    with contextlib.closing(Client(options, observer)) as client:
        try:
            address = client.adopt(url)
            return client.retrying(address, attempt)
        except FetchError as error:
            raise BadInputError(" ".join([error.summary, *error.problems])) from None
