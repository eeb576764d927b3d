"""What a lock gives a job."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator

import msgspec

from wheelhouse.inputs.document import Document
from wheelhouse.inputs.gathering import Gathering
from wheelhouse.inputs.locks import coverage, parse_lock
from wheelhouse.inputs.locks.pins import pins
from wheelhouse.inputs.locks.records import Lock, LockEntry
from wheelhouse.inputs.locks.staleness import unmet
from wheelhouse.inputs.locks.tracing import edge_of, project_beside
from wheelhouse.inputs.markers import Choice
from wheelhouse.inputs.projects.folders import reach
from wheelhouse.inputs.projects.locations import spelt
from wheelhouse.inputs.projects.project import Project
from wheelhouse.inputs.reader import BadInputError
from wheelhouse.inputs.requirements.line import name_in
from wheelhouse.inputs.statements import PUBLIC, Setting, Statement
from wheelhouse.model.url import is_remote
from wheelhouse.targets.target import Target

Chosen = dict[LockEntry, str | None]  # each entry that a target gets, with the marker that holds where it does

_BY_CHOICE = re.compile(r"\b(extras?|dependency_groups)\b")
_RELOCK = {"uv.lock": "uv lock", "poetry.lock": "poetry lock", "pdm.lock": "pdm lock", "Pipfile.lock": "pipenv lock"}


def add_named_lock(gathering: Gathering, document: Document) -> None:
    """All that it has for the chosen extras and groups, whatever the project beside it says today."""
    reader = gathering.reader
    lock, project = parse_lock(document, reader), None
    if not lock.is_own and lock.path.name in (*_RELOCK, "pylock.toml"):
        project = project_beside(document, lock.path.stem, reader)
    choice = gathering.selection.chosen_of(lock.offers)
    chosen = _select(gathering, lock, document, choice)
    needed = {name for entry in chosen if not entry.is_project for name in entry.dependencies}
    gathering.omissions.excluded |= {
        entry.name for entry in chosen if entry.is_project
    } & needed  # those that are no package
    if project:
        with contextlib.suppress(BadInputError, ValueError):  # the lock alone must then do
            wanted = project.wanted(choice.extras, choice.groups, base=not project.untold)
            for text in _compare(gathering, lock, chosen, project, wanted):
                reader.warn(document.name, f"{text}; {_relock(lock)}")
            gathering.stated.roots += _with_extras(wanted, chosen) if lock.format in _RELOCK else ()
    gathering.locks.pins += _pins(gathering, lock, chosen, document)


def _with_extras(wanted: list[Statement], chosen: Chosen) -> Iterator[Statement]:
    """Few formats tell which extras were locked. As roots, the wheels' own metadata tells whether they are met."""
    present = {entry.name for entry in chosen if not entry.is_project}
    for statement in wanted:
        if "[" in statement.text and (edge := edge_of(statement)).extras and edge.name in present:
            yield Statement(spelt(edge.name, edge.extras, "", edge.marker), statement.origin, ())


def add_own_lock(
    gathering: Gathering, document: Document, project: Project, choice: Choice, wanted: list[Statement]
) -> None:
    """That of a project folder. The project says what is needed, and the lock in which versions."""
    reader, indexes = gathering.reader, gathering.indexes
    lock = parse_lock(document, reader)
    lock = lock.for_member(project.name) if lock.for_member else lock
    gathering.locks.has_own = True
    if lock.format == "pdm.lock" and project.is_member:  # it has the groups of the root alone
        choice = Choice(choice.extras & lock.offers.extras, choice.groups & lock.offers.groups)
    chosen = _select(gathering, lock, document, choice)
    for text in _compare(gathering, lock, chosen, project, wanted):
        reader.fault(document.name, f"{text}; {_relock(lock)}, or pass --no-lock")
    chosen = {entry: marker for entry, marker in chosen.items() if entry.name != project.name}
    virtual = {entry.name for entry in chosen if entry.is_project}
    gathering.omissions.excluded |= virtual
    lacks_metadata = lock.no_deps or virtual or (lock.format == "uv.lock" and not project.name)
    is_tied = False
    if lock.format in ("uv.lock", "poetry.lock") and not (indexes.main_is_given or indexes.none):
        # The project's indexes serve its build. What was locked from the public one must not go to them.
        gathering.add_tool_settings(
            setting
            for setting in project.settings
            if setting.key not in ("exclude_newer", "exclude_newer_package", "pre")
        )
        gathering.stated.placements += [statement for statement in project.placements if statement.index]
        is_tied = any(setting.key in ("index_url", "extra_index_urls") for setting in project.settings)
        if is_tied:  # for a backend that they lack
            gathering.stated.settings.append(Setting("supplemental_index_urls", PUBLIC, document.name, document.folder))
    for statement in _pins(gathering, lock, chosen, document):
        if is_tied and not (statement.index or statement.file or " @ " in statement.text):
            statement.index = PUBLIC
        gathering.locks.pins.append(msgspec.structs.replace(statement, is_constraint=True))
        if lacks_metadata and not statement.is_constraint:  # nothing else would lead to it
            gathering.add_by_name([statement])
    if lock.format == "Pipfile.lock" and project.is_package:  # it was not made from the package's metadata
        gathering.locks.is_sealed = False


def add_lock_as_constraints(gathering: Gathering, document: Document) -> None:
    """Its versions. What it takes from another place than its main index must still come from there."""
    lock = parse_lock(document, gathering.reader)
    entries = _unforked(lock, set())
    gathering.stated.constraints += _versions(entries)
    if not lock.is_own:  # whose files are those of one machine
        indexes = msgspec.structs.replace(gathering.indexes, main_is_given=True)
        direct = {entry.name for entry in entries if entry.direct}
        for statement in pins(lock, entries, document.folder, indexes, gathering.reader.quiet()):
            if statement.index or name_in(statement.text) in direct:
                gathering.stated.placements.append(statement)


def _unforked(lock: Lock, skipped: set[str]) -> Chosen:
    """Its entries, leaving out a package whose version hangs on the choice of extras and groups."""
    named = (entry for entry in lock.entries if entry.name and entry.name not in skipped and not entry.is_project)
    entries = [entry for entry in named if entry.version or entry.direct]
    versions = Counter(name for name, _ in {(entry.name, entry.direct or entry.version) for entry in entries})
    return {
        entry: entry.marker if versions[entry.name] > 1 else None
        for entry in entries
        if versions[entry.name] == 1 or (entry.marker and not _BY_CHOICE.search(entry.marker))
    }


def _versions(entries: Chosen) -> Iterator[Statement]:
    for entry, marker in entries.items():
        if not entry.direct:
            text = entry.name + entry.specifier + (f" ; {marker}" if marker else "")
            yield Statement(text, entry.origin, (), is_constraint=True)


def _select(gathering: Gathering, lock: Lock, document: Document, choice: Choice) -> Chosen:
    for target in gathering.targets:
        gathering.locks.rejections.setdefault(target, {})[document.name] = coverage.rejection(lock, target)
    return coverage.chosen(lock, document.text, choice, _covered(gathering, lock), gathering.targets)


def _covered(gathering: Gathering, lock: Lock) -> list[Target]:
    return [target for target in gathering.targets if not coverage.rejection(lock, target)]


def _pins(gathering: Gathering, lock: Lock, chosen: Chosen, document: Document) -> list[Statement]:
    """Gives the gathering all else that the lock says."""
    chosen = {entry: marker for entry, marker in chosen.items() if not entry.is_project}
    present = {entry.name for entry in chosen}
    if document.name not in gathering.locks.names:
        gathering.locks.names.append(document.name)
    gathering.reader.logins = {**lock.logins, **gathering.reader.logins}
    gathering.add_tool_settings(lock.settings)
    spare = _unforked(lock, present)
    if _covered(gathering, lock):
        gathering.locks.spare += pins(lock, spare, document.folder, gathering.indexes, gathering.reader.quiet())
    else:  # its files are for other machines
        gathering.locks.spare += _versions(spare)
    gathering.omissions.no_deps |= lock.no_deps
    gathering.omissions.excluded |= lock.excluded
    gathering.omissions.replacements |= lock.replacements
    for name in sorted(lock.unpinned - present):
        gathering.locks.pins.append(Statement(name, document.name, (), is_constraint=True))
    gathering.stated.overrides += [
        Statement(text, document.name, ()) for text in lock.overrides if name_in(text) in present
    ]
    if lock.format == "uv.lock":  # its way to drop a dependency is an override whose marker does not hold
        gathering.omissions.excluded |= {name_in(text) for text in lock.overrides if ";" in text} - present
    else:
        gathering.locks.kept_everywhere |= set(map(name_in, lock.overrides))
    gathering.omissions.excluded |= lock.droppable - present
    remote = (entry for entry in chosen if not entry.direct and (not entry.files or any(map(is_remote, entry.files))))
    if unhashed := sorted({entry.name for entry in remote if not entry.hashes}):
        gathering.reader.warn(
            document.name, f"it has no hashes for {', '.join(unhashed)}, so those downloads are not checked against it"
        )
    return [*pins(lock, chosen, document.folder, gathering.indexes, gathering.reader)]


def _compare(
    gathering: Gathering, lock: Lock, chosen: Chosen, project: Project, wanted: list[Statement]
) -> Iterator[str]:
    """What the lock does not meet of the project and the folders that it needs. Notes their logins, which it lacks."""
    reached = reach(wanted, gathering.reader.quiet(), set())
    for found in (*reached.projects, project):
        gathering.reader.logins |= found.logins
    needs = [*wanted, *reached.needs]
    environments = [target.markers() for target in _covered(gathering, lock)]
    return unmet(lock, chosen, project, needs, environments, gathering.indexes.is_default)


def _relock(lock: Lock) -> str:
    return f"run `{_RELOCK[lock.format]}`" if lock.format in _RELOCK else "lock again"
