"""`--add`: the job of the bases, and how a new request joins it."""

from collections.abc import Callable, Collection, Iterable, Sequence

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.contents.forms import Contents
from wheelhouse.contents.history import earlier_targets, installed_before, latest
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.errors import BundleError
from wheelhouse.inputs.requirements.line import name_in
from wheelhouse.job.inheritance import entries_of
from wheelhouse.model.job_record import JobRecord, RecordedLine, RecordedValue
from wheelhouse.model.records import Line, Request
from wheelhouse.model.url import local_path
from wheelhouse.planning.job_lines import for_all_targets, read_line, without_version
from wheelhouse.planning.older_jobs import job_of
from wheelhouse.targets.target import Target

_TOOLS = ("pip", "virtualenv", "uv")  # a mirror has them because bundles carry them


def base_name(history: Sequence[Contents]) -> str:
    return " and ".join(str(contents.path) for contents in latest(history) or history)


def base_options(history: Sequence[Contents]) -> dict[str, RecordedValue]:
    """Return those of all the bases. Where two give one single value, the later decides."""
    options: dict[str, RecordedValue] = {}
    for contents in latest(history):
        for bundled in contents.targets:
            for key, value in _job_of(bundled, contents).options.items():
                if isinstance(value, tuple):
                    value = tuple(dict.fromkeys((*entries_of(options.get(key, ())), *value)))
                options[key] = value
    return options


def base_job(history: Sequence[Contents], targets: Sequence[Target], *, no_deps: bool) -> JobRecord:
    """Return what the bases were asked for. A mirror or a folder does not know, so all of its projects count."""
    bases = latest(history)
    if not bases:
        held = {target: installed_before(history, target).keys() - _TOOLS for target in targets}
        return JobRecord(for_all_targets({target: [*map(RecordedLine, held[target])] for target in targets}))
    jobs = {
        target: [_job_of(one, base, all_packages=no_deps) for base in bases for one in earlier_targets([base], target)]
        for target in targets
    }

    def joined(part: Callable[[JobRecord], Sequence[RecordedLine]]) -> tuple[RecordedLine, ...]:
        return for_all_targets({target: _later_wins(map(part, own)) for target, own in jobs.items() if own})

    return JobRecord(
        joined(lambda job: job.requirements),
        joined(lambda job: job.constraints),
        joined(lambda job: job.overrides),
        joined(lambda job: job.build_constraints),
        tuple(sorted({name for own in jobs.values() for job in own for name in job.inputs})),
        options=base_options(history),
    )


def base_lines(recorded: Iterable[RecordedLine], history: Sequence[Contents]) -> tuple[Line, ...]:
    origin = base_name(history)
    try:
        return tuple(read_line(line, origin) for line in recorded)
    except ValueError as error:
        raise BundleError(f"{origin} records a requirement that cannot be read", [str(error)]) from None


def base_request(job: JobRecord, history: Sequence[Contents]) -> Request:
    closures = [bundled.closure for contents in latest(history) for bundled in contents.targets]
    overrides = base_lines(job.overrides, history)
    # uv's overrides leave a project out where their markers do not hold, so targets may differ on it.
    excluded = {name for closure in closures for name in closure.excluded}
    on_some = excluded & {package.name for closure in closures for package in closure.packages}
    return Request(
        base_lines(job.requirements, history),
        constraints=base_lines(job.constraints, history),
        overrides=overrides,
        excluded=frozenset(excluded - on_some),
        no_deps=any(closure.no_deps for closure in closures),
        replacements={old: new for closure in closures for old, new in closure.replacements.items()},
        only_where=tuple(line for line in overrides if line.name in on_some),
    )


def with_base(request: Request) -> Request:
    """Combine the request with its base. Its sources must have been named.

    A requirement with a version or a place replaces the base's for that project, apart from its extras.
    A constraint replaces the base's constraint. Each of them replaces the pin of a lock.
    """
    if (base := request.base) is None:
        return request
    stated = [line for line in request.constraints if not line.is_derived]
    restated = {line.name for line in (*request.roots, *request.overrides) if line.url or line.requirement.specifier}
    relocated = {canonicalize_name(source.name or "") for source in request.places}
    placed = restated | relocated | {line.name for line in stated if line.url}
    limited = {line.name for line in stated if not (line.lock or line.url)}
    unpinned = placed | {line.name for line in stated}
    overridden, named = {line.name for line in request.overrides}, {line.name for line in request.roots}

    def is_replaced(constraint: Line) -> bool:
        if constraint.lock:
            return constraint.name in unpinned
        return constraint.name in (placed if constraint.recorded and constraint.recorded.place else limited)

    files = [line for line in base.constraints if line.url and line.name not in relocated]
    files = [line for line in files if _still_binds(line, request, placed | unpinned)]
    _insist_on_files(files)
    roots = []
    for line in base.roots:
        if line.name not in (unpinned if line.lock else restated):
            roots.append(line)
        elif not any(_covers(new, line) for new in request.roots):
            roots.append(msgspec.structs.replace(without_version(line), recorded=None, lock=""))
    constraints = [line for line in base.constraints if not line.url and not is_replaced(line)]
    from_base = {line.name for line in files}
    return msgspec.structs.replace(
        request,
        roots=(*_for_kept_files(roots, from_base), *request.roots),
        constraints=(*files, *_for_kept_files(constraints, from_base), *request.constraints),
        overrides=(*(line for line in base.overrides if line.name not in overridden | restated), *request.overrides),
        excluded=request.excluded | (base.excluded - named),
        no_deps=request.no_deps or base.no_deps,
        replacements={**base.replacements, **request.replacements},
        sealed_by="",
        base=None,
    )


def with_pins_released(request: Request, names: Collection[str] | None = None) -> Request:
    """Remove the versions and hashes that the base has from a lock file, for these projects or for all."""

    def released(line: Line) -> Line:
        is_due = line.lock and line.recorded and (names is None or line.name in names)
        return without_version(line) if is_due else line

    return msgspec.structs.replace(
        request,
        roots=tuple(map(released, request.roots)),
        constraints=tuple(map(released, request.constraints)),
        base=request.base and with_pins_released(request.base, names),
    )


def _job_of(bundled: BundledTarget, base: Contents, *, all_packages: bool = False) -> JobRecord:
    """Return the job that a base bundle records.

    With `all_packages`, for a new --no-deps, the base's dependencies count as asked for.
    """
    try:
        job = job_of(bundled)
    except ValueError as error:
        raise BundleError(f"{base.path} records a requirement that cannot be read", [str(error)]) from None
    if not all_packages:
        return job
    others = (RecordedLine(package.name) for package in bundled.closure.packages if not package.requested)
    return msgspec.structs.replace(job, requirements=(*job.requirements, *others))


def _later_wins(lists: Iterable[Sequence[RecordedLine]]) -> list[RecordedLine]:
    """Merge the lines of several bases. If two name the same project, the later one wins."""
    found: list[RecordedLine] = []
    for lines in lists:
        names = {name_in(line.text) for line in lines}
        found = [*(line for line in found if name_in(line.text) not in names), *lines]
    return found


def _covers(new: Line, old: Line) -> bool:
    """Return whether the new requirement asks for the project wherever the old one did, and for its extras."""
    if new.name != old.name or not new.requirement.extras >= old.requirement.extras:
        return False
    return new.requirement.marker in (None, old.requirement.marker)


def _for_kept_files(lines: Iterable[Line], names: Collection[str]) -> Iterable[Line]:
    """Adapt the hashes for files that are taken from a base bundle.

    A file that is taken from a base is known by its own hash. The recorded ones may be those of its source.
    """
    return (msgspec.structs.replace(line, hashes=frozenset()) if line.name in names else line for line in lines)


def _insist_on_files(lines: Iterable[Line]) -> None:
    if paths := [path for line in lines if (path := local_path(line.url or "")) and not path.exists()]:
        raise BundleError(
            "--add needs packages that are not in any configured index or --since bundle",
            (path.name for path in paths),
            "Add another --since with the earlier bundle that contains them, or pass them again as you did the first "
            "time.",
        )


def _still_binds(line: Line, request: Request, placed: set[str]) -> bool:
    """Return whether a base bundle's file still applies.

    A base's file stays unless its project is given another place, or a range that leaves it out.
    """
    version = next(iter(line.requirement.specifier)).version
    said = [one for one in (*request.roots, *request.overrides, *request.constraints) if one.name == line.name]
    return line.name not in placed or all(
        not one.url and one.requirement.specifier.contains(version, True) for one in said
    )
