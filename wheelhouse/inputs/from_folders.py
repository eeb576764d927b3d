"""What a project folder gives a job: the project itself, and what its lock or its sources say."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from wheelhouse.inputs.document import Document, parsing, read_document
from wheelhouse.inputs.from_locks import add_own_lock
from wheelhouse.inputs.from_projects import add_limits, add_sources
from wheelhouse.inputs.gathering import Gathering
from wheelhouse.inputs.markers import Choice
from wheelhouse.inputs.projects.folders import ProjectFolder
from wheelhouse.inputs.projects.project import under
from wheelhouse.inputs.requirements.line import name_in


def add_folders(gathering: Gathering, folders: Sequence[ProjectFolder], *, no_lock: bool, deps_only: bool) -> None:
    """Add the project folders on the command line."""
    locks = [folder.named_lock for folder in folders]
    if not (no_lock or gathering.locks.names or any(locks)):
        locks = _found_locks(gathering, folders)
    for folder, lock in zip(folders, locks, strict=True):
        with gathering.reading(str(folder.path)), parsing("project"):
            _add_folder(gathering, folder, lock, deps_only=deps_only)


def add_listed_folders(gathering: Gathering, folders: Sequence[ProjectFolder]) -> None:
    """Add the project folders in a requirements file, which sets its own versions."""
    for folder in folders:
        with gathering.reading(str(folder.path)), parsing("project"):
            project = folder.read(gathering.reader)
            gathering.stated.needs += (wanted := folder.needs(project))
            add_sources(gathering, project, wanted)


def _found_locks(gathering: Gathering, folders: Sequence[ProjectFolder]) -> list[Document | None]:
    """Find the lock files of the folders.

    A lock that was not named is used only if every folder that has any has that one.
    """
    reader, document = gathering.reader, None
    found: list[list[Path]] = [[] for _ in folders]
    for number, folder in enumerate(folders):
        with gathering.reading(str(folder.path)), parsing("workspace"):
            found[number] = [] if folder.place.marker else folder.locks(reader)
    distinct = [*{os.path.realpath(paths[0]): paths for paths in found if paths}.values()]
    if len(distinct) > 1:
        listed = " and ".join(str(paths[0]) for paths in distinct)
        reader.warn(listed, "several lock files were found, so none is used; choose one with -r, or pass --no-lock")
    elif distinct:
        first, *others = distinct[0]
        if others:
            reader.warn(
                str(first),
                f"this lock file is used instead of {' or '.join(map(str, others))}; use -r to choose another",
            )
        with gathering.reading(str(first)):
            document = read_document(first, reader)
            reader.observer.stage(f"Using the lock {first}")
    return [document if paths else None for paths in found]


def _add_folder(gathering: Gathering, folder: ProjectFolder, lock: Document | None, *, deps_only: bool) -> None:
    reader, kind = gathering.reader, lock.kind if lock else ""
    project = folder.read(reader, kind.removesuffix(".lock"))
    if kind in ("", "Pipfile.lock"):
        project = folder.with_pipfile(project, reader, is_locked=bool(kind))
    offers = Choice(gathering.selection.choice.extras, project.offers.groups) if project.untold else project.offers
    chosen = gathering.selection.chosen_of(offers)
    choice = Choice(chosen.extras | folder.extras, chosen.groups)
    wanted = roots = folder.needs(project, choice)
    if project.is_package:
        (gathering.stated.projects if lock else gathering.stated.roots).append(
            msgspec.structs.replace(folder.statement, extras=choice.extras)
        )
        # Its metadata tells what it needs itself, and not what its groups or its tool add.
        added = project.wanted(frozenset(), choice.groups, base=False) + project.beside_metadata
        roots = [under(statement, folder.place.marker) for statement in added]
        for origin, cause in project.build_faults if not deps_only else ():
            reader.fault(origin, cause)
    else:
        for extra in sorted(folder.extras - project.offers.extras):
            reader.fault(folder.statement.origin, f"{folder.path} has no extra {extra}")
        if not deps_only and (project.name or not any(member.is_implied for member in project.beside_metadata)):
            reader.warn(
                folder.label,
                "it is not configured as a package, so only its dependencies are included, and not its code",
            )
    gathering.add_by_name(root for root in roots if not project.name or name_in(root.text) != project.name)
    gathering.folders_read.add((folder.path.resolve(), frozenset()))
    if lock:
        with gathering.reading(lock.name), parsing(kind):
            add_own_lock(gathering, lock, project, choice, wanted)
    else:
        gathering.stated.needs += wanted
        add_limits(gathering, project, folder.label)
        add_sources(gathering, project, wanted)
