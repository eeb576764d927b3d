"""Whether a lock still meets the project beside it.

The tools' own hashes of the project change with edits that change nothing here, and name no requirement.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import msgspec

from wheelhouse.host.git import split_revision
from wheelhouse.host.text import some_of
from wheelhouse.inputs import paths
from wheelhouse.inputs.locks.records import Lock, LockEntry
from wheelhouse.inputs.locks.tracing import Edge, edge_of
from wheelhouse.inputs.logins import bare
from wheelhouse.inputs.markers import Environment, holds, names
from wheelhouse.inputs.projects.project import Project
from wheelhouse.inputs.reader import quoted
from wheelhouse.inputs.requirements.line import Place, name_in
from wheelhouse.inputs.statements import PUBLIC, Statement
from wheelhouse.model.records import SDIST_SUFFIXES
from wheelhouse.model.url import scheme_of

IsDefault = Callable[[str], bool]  # whether a URL is that of the public index

_INDEX_KEYS = ("index_url", "extra_index_urls", "supplemental_index_urls", "last_index", "find_links")


def unmet(
    lock: Lock,
    chosen: Mapping[LockEntry, str | None],
    project: Project,
    needs: Sequence[Statement],
    environments: Sequence[Environment],
    is_default: IsDefault,
) -> Iterator[str]:
    """Describe each need, constraint and override that the chosen entries do not meet in some environment."""
    overridden = {name_in(text) for text in (*lock.overrides, *(statement.text for statement in project.overrides))}
    placed = [one for one in project.placements if lock.format == "uv.lock" and name_in(one.text) not in overridden]
    limits = [
        msgspec.structs.replace(statement, is_constraint=True)
        for statement in (*project.constraints, *project.overrides, *_unasked(placed, needs))
    ]
    statements = [*(statement for statement in needs if name_in(statement.text) not in overridden), *limits]
    exempt = (
        lock.excluded | names(project.excluded) | {project.name} | (lock.unpinned - {entry.name for entry in chosen})
    )
    by_name: dict[str, list[LockEntry]] = {}
    for entry in chosen:
        by_name.setdefault(entry.name, []).append(entry)
    for statement in statements:
        with contextlib.suppress(ValueError, KeyError, RecursionError):  # what its own tool cannot read either
            edge = edge_of(statement)
            for environment in environments if edge.name and edge.name not in exempt else ():
                if not holds(edge.marker, environment):
                    continue
                entries = [entry for entry in by_name.get(edge.name, ()) if holds(chosen[entry], environment)]
                index = statement.index if holds(statement.index_marker, environment) else None
                if found := _difference(statement, edge, entries, index, is_default) or _moved(
                    statement, entries, lock
                ):
                    verb = "allows only" if statement.is_constraint else "asks for"
                    yield f"it {found}, and {statement.origin} {verb} {_shown(statement)}"
                    break
    if strays := _from_dropped_indexes(chosen, project, is_default):
        yield f"it takes {some_of(strays)} from an index that the project no longer uses"
    if lock.format == "Pipfile.lock":  # which has a copy of the Pipfile's sources
        was, now = (
            {_home(setting.value, is_default) for setting in settings if setting.key == "index_url"}
            for settings in (lock.settings, project.settings)
        )
        if was and now and was != now and None not in was | now:
            yield "its first source no longer matches the Pipfile"


def _unasked(placed: Iterable[Statement], needs: Iterable[Statement]) -> Iterator[Statement]:
    """Return the members and paths that only other packages need."""
    asked = {name_in(statement.text) for statement in needs}
    return (statement for statement in placed if not statement.index and name_in(statement.text) not in asked)


def _moved(statement: Statement, entries: list[LockEntry], lock: Lock) -> str:
    wanted, locked = (
        Place(statement.text, editable=statement.editable),
        Place(entries[0].direct or "" if entries else ""),
    )
    if not (wanted.is_one and wanted.is_local and locked.location and locked.is_local):
        return ""
    now, before = paths.find(wanted.path, statement.folders), paths.find(locked.path, [lock.path.parent])
    is_moved = now and before and now.is_dir() and not now.samefile(before)
    return f"takes {entries[0].name} from another folder" if is_moved else ""


def _from_dropped_indexes(chosen: Iterable[LockEntry], project: Project, is_default: IsDefault) -> list[str]:
    """Find the entries from indexes that the project no longer uses.

    Only a project that does without the public index names all of its own. Others may use a mirror of it.
    """
    mains = (setting.value for setting in project.settings if setting.key in ("index_url", "last_index"))
    if all(_home(url, is_default) == PUBLIC for url in mains):
        return []
    named = [setting.value for setting in project.settings if setting.key in _INDEX_KEYS]
    named += [setting.value.partition("=")[2] for setting in project.settings if setting.key == "index_for"]
    named += [statement.index for statement in project.placements if statement.index]
    homes = {_home(url, is_default) for url in named}
    listed = (entry for entry in chosen if entry.names_its_index and not (entry.direct or entry.is_project))
    strays = {entry.name for entry in listed if _home(entry.index, is_default) not in (None, *homes)}
    return [] if PUBLIC in homes or any("${" in bare(url) for url in named) else sorted(strays)


def _home(index: str | None, is_default: IsDefault) -> str | None:
    """Return a location in a form that can be compared, or None for a folder or a URL with a variable."""
    if not index or index == PUBLIC or is_default(index):
        return PUBLIC
    return bare(index) if scheme_of(index).startswith("http") and "${" not in bare(index) else None


def _difference(
    statement: Statement, edge: Edge, entries: list[LockEntry], index: str | None, is_default: IsDefault
) -> str:
    if not entries:
        return "" if statement.is_constraint else f"lacks {edge.name}"
    entry, place = entries[0], Place(statement.text, editable=statement.editable)
    if place.is_one:
        if not (entry.direct or entry.is_project):
            return f"takes {edge.name} from an index"
        return _other_place(place, entry)
    if not any(edge.admits(entry.version) for entry in entries):
        return f"has {edge.name} {entry.version}"
    if index and entry.names_its_index and not entry.direct:
        homes = {_home(url, is_default) for url in (index, entry.index)}
        if len(homes) > 1 and None not in homes:
            return f"takes {edge.name} from another index"
    return ""


def _other_place(wanted: Place, entry: LockEntry) -> str:
    locked = Place(entry.direct or "")
    if not (wanted.location.startswith("git+") and locked.location.startswith("git+")):
        is_file = wanted.filename.endswith((".whl", *SDIST_SUFFIXES))
        is_other = "git+" in wanted.location[:4] + locked.location[:4] or (
            is_file and wanted.filename != locked.filename
        )
        return f"takes {entry.name} from another place" if is_other else ""
    (repository, revision), (locked_repository, _) = map(_repository_and_revision, (wanted, locked))
    if repository != locked_repository and "${" not in repository:
        return f"takes {entry.name} from another repository"
    is_kept = revision == entry.git_ref or (entry.git_commit or "").startswith(revision)
    return f"has {entry.name} at {entry.git_ref}" if entry.git_ref and not is_kept else ""


def _repository_and_revision(place: Place) -> tuple[str, str]:
    """Return the repository and revision, without the host, which the tools spell in several ways."""
    remote, revision = split_revision(place.location)
    path = remote.partition("://")[2].partition("/")[2]
    return path.strip("/").removesuffix(".git").lower(), revision


def _shown(statement: Statement) -> str:
    text = edge_of(statement).name + " || ".join(statement.any_of) if statement.any_of else statement.text
    return quoted(text) + (" from its own" if statement.index else "")
