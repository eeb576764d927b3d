"""Gathers every input into one Request."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from packaging.requirements import Requirement

from wheelhouse.host.text import some_of
from wheelhouse.inputs import intake, paths
from wheelhouse.inputs.gathering import Gathering
from wheelhouse.inputs.lines import lines_only, parse_statements, placed_by_projects, without_left_behind
from wheelhouse.inputs.markers import names
from wheelhouse.inputs.reader import Reader, quoted
from wheelhouse.inputs.requirements.line import Place, name_in
from wheelhouse.inputs.requirements.repairs import NAME
from wheelhouse.inputs.statements import Setting, Statement
from wheelhouse.model.records import Line, Request


class Reading(msgspec.Struct, frozen=True):
    request: Request
    settings: tuple[Setting, ...]  # the options that the files set, in their order
    locks: tuple[str, ...] = ()  # the names of those that were read


def read_request(
    gathering: Gathering,
    given: Sequence[Statement],
    files: Iterable[str],
    *,
    constraint_files: Iterable[str] = (),
    pip_constraint_files: Iterable[str] = (),
    override_texts: Iterable[str] = (),
    exclude: Iterable[str] = (),
    no_deps: bool = False,
    deps_only: bool = False,
    no_lock: bool = False,
    conda: Iterable[str] = (),
) -> Reading:
    """Read the request. Errors are left in the gathering's reader."""
    reader = gathering.reader
    intake.add_requirements(gathering, given, files, no_lock=no_lock, deps_only=deps_only)
    intake.add_conda_pip_parts(gathering, conda)
    for path in constraint_files:
        intake.add_constraints(gathering, path)
    overrides = []
    for text in override_texts:
        if paths.is_override_file(text, Path()):
            overrides += intake.overrides_in(gathering, text)
        else:
            overrides.append(Statement(text, "--override", (Path(),)))
    gathering.selection.check(reader)
    gathering.locks.check_targets(reader)

    own_overrides = lines_only(overrides, "an override", reader)
    overridden = {line.name for line in own_overrides}
    excluded = frozenset({*gathering.omissions.excluded, *_excluded(exclude, reader)})
    roots = without_left_behind(gathering.stated.roots, given, overridden, excluded, reader)
    with reader.requirements():
        loose, sources = parse_statements(roots, reader)
    own = parse_statements(gathering.stated.projects, reader)[1]
    locked, locked_sources = parse_statements((line for line in gathering.locks.pins if not line.is_constraint), reader)
    from_locks, places = parse_statements((line for line in gathering.locks.pins if line.is_constraint), reader)
    locked, from_locks = (
        [_loosened(x) if x.name in overridden else x for x in _of_locks(lines, gathering)]
        for lines in (locked, from_locks)
    )
    pinned = {*(line.name for line in (*locked, *from_locks)), *(source.name for source in (*places, *locked_sources))}
    environments = [target.markers() for target in gathering.targets]
    applying = (line for line in loose if any(map(line.applies, environments)))
    asked = {line.name for line in applying if gathering.locks.has_own or not line.url}
    if gathering.locks.has_own:  # it cannot know of another source that is named beside its folder
        others = (source for source in sources if all(source.url != folder.url for folder in own))
        asked |= {source.name or Place(source.url).filename for source in others}
    sealed_by = " and ".join(gathering.locks.names) if gathering.locks.is_sealed else ""
    if sealed_by and (further := some_of(sorted(asked - pinned - excluded))):
        reader.warn(
            sealed_by, f"its pins are kept, but it does not cover {further}, so the missing packages are resolved again"
        )
        sealed_by = ""
    stated_count = len(gathering.stated.constraints)
    if not sealed_by:
        for path in pip_constraint_files:
            reader.observer.detail(f"pip's settings add the constraints in {quoted(path)}")
            intake.add_constraints(gathering, path)
    of_pip = {statement.origin for statement in gathering.stated.constraints[stated_count:]}
    limits = [statement for statement in gathering.stated.needs if statement.any_of or statement.allows_pre]
    constraints, placed = parse_statements([*gathering.stated.constraints, *limits], reader)
    constraints = [msgspec.structs.replace(line, is_derived=line.origin in of_pip) for line in constraints]
    spare = [
        statement for statement in gathering.locks.spare if not sealed_by and name_in(statement.text) not in overridden
    ]
    gathering.stated.placements += [statement for statement in spare if statement.index or " @ " in statement.text]
    constraints += _of_locks(parse_statements((s for s in spare if " @ " not in s.text), reader.quiet())[0], gathering)
    if sealed_by:  # a constraint on any other project would let it past the lock
        constraints = [line for line in constraints if line.name in asked or line.name in pinned]
    constraints += from_locks
    inherited, forced = parse_statements(
        [s for s in gathering.stated.overrides if name_in(s.text) not in overridden], reader
    )
    inherited += [Line(Requirement(source.name), source.origin) for source in forced if source.name]
    # An override takes the place of a root's own pin too, so the pin must also be a constraint.
    replaced = {line.name for line in inherited}
    constraints += [line for line in locked if line.name in replaced]
    for source in placed:
        if not source.name and not any(source.url == given.url for given in (*own, *sources)):
            reader.fault(source.origin, "a constraint on a path or URL needs a package name, in the form name @ URL")
    files_placed, offered = placed_by_projects(gathering, reader)
    request = Request(
        roots=(*loose, *locked),
        sources=(*own, *sources, *locked_sources),
        constraints=(*constraints, *(line for line in files_placed if line.name not in overridden)),
        overrides=(*own_overrides, *inherited),
        excluded=excluded,
        no_deps=no_deps or gathering.omissions.no_deps,
        deps_only=deps_only,
        sealed_by=sealed_by,
        only_where=tuple(line for line in inherited if line.name not in gathering.locks.kept_everywhere),
        replacements=gathering.omissions.replacements,
        places=tuple(s for s in (*forced, *places, *placed, *offered) if s.name and s.name not in overridden),
    )
    settings = gathering.all_settings()
    extra = next((setting for setting in settings if setting.key == "extra_index_urls"), None)
    if sealed_by and extra and locked and all(line.hashes for line in locked):
        # The lock's tool pooled its indexes, and the hashes leave no room for another's package of the same name.
        settings.append(msgspec.structs.replace(extra, key="index_strategy", value="hashed"))
    return Reading(_with_shared_hashes(request, locked), tuple(settings), tuple(gathering.locks.names))


def _of_locks(lines: Iterable[Line], gathering: Gathering) -> list[Line]:
    """Return each with the name of its lock. A line of an included file counts for the first."""
    found, locks = [], gathering.locks.names
    for line in lines:
        lock = next((name for name in locks if line.origin.startswith(name)), locks[0])
        found.append(msgspec.structs.replace(line, lock=paths.bare_name(lock)))
    return found


def _loosened(line: Line) -> Line:
    """Let the user's --override replace a lock file's version, file and hashes."""
    requirement = Requirement(line.name)
    requirement.marker = line.requirement.marker
    return Line(requirement, line.origin)


def _excluded(given: Iterable[str], reader: Reader) -> frozenset[str]:
    texts = [part.strip() for text in given for part in text.split(",")]
    for text in texts:
        if not re.fullmatch(NAME, text):
            reader.fault("--exclude", f"{quoted(text)} is not a package name; to limit a version, use -c")
    return names(texts)


def _with_shared_hashes(request: Request, locked: list[Line]) -> Request:
    """Combine the hashes that several lock files have for one release.

    Markers cannot tell glibc from musl, so a lock for each would rule out the other's file of a release.
    """
    shared: dict[tuple[str, str], frozenset[str]] = {}
    for line in locked:
        key = (line.name, str(line.requirement.specifier))
        shared[key] = shared.get(key, frozenset()) | line.hashes
    origins = {line.origin for line in locked}

    def widened(line: Line) -> Line:
        hashes = shared.get((line.name, str(line.requirement.specifier))) if line.origin in origins else None
        return msgspec.structs.replace(line, hashes=hashes) if hashes and line.hashes else line

    return msgspec.structs.replace(
        request, roots=tuple(map(widened, request.roots)), constraints=tuple(map(widened, request.constraints))
    )
