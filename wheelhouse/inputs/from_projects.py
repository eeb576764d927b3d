"""What a project gives a job where no lock has settled its versions."""

import msgspec

from wheelhouse.inputs.document import Document
from wheelhouse.inputs.gathering import Gathering
from wheelhouse.inputs.markers import names
from wheelhouse.inputs.projects.folders import reach
from wheelhouse.inputs.projects.pipfile import read_pipfile
from wheelhouse.inputs.projects.project import Project
from wheelhouse.inputs.projects.pyproject import read_pyproject, read_script
from wheelhouse.inputs.projects.setup_cfg import read_setup_cfg
from wheelhouse.inputs.statements import Statement
from wheelhouse.model.closure import python_rejection, runs_on

_READERS = {"script": read_script, "setup.cfg": read_setup_cfg, "Pipfile": read_pipfile}


def add_project_file(gathering: Gathering, document: Document, *, base: bool = True) -> None:
    """Add a project's dependencies, but not the project itself."""
    project = _READERS.get(document.kind, read_pyproject)(document, gathering.reader)
    choice = gathering.selection.chosen_of(project.offers)
    wanted = project.wanted(choice.extras, choice.groups, base=base)
    gathering.stated.roots += [msgspec.structs.replace(statement, is_placed=True) for statement in wanted]
    add_limits(gathering, project, document.name)
    add_sources(gathering, project, wanted)


def add_limits(gathering: Gathering, project: Project, label: str) -> None:
    gathering.stated.constraints += project.constraints
    gathering.stated.overrides += project.overrides
    gathering.omissions.excluded |= names(project.excluded)
    for origin, text in project.warnings:
        gathering.reader.warn(origin, text)
    for target in gathering.targets:
        if project.python and not any(runs_on(specifier, target) for specifier in project.python):
            gathering.reader.warn(label, f"it {python_rejection(' or '.join(project.python), target)}")


def add_sources(gathering: Gathering, project: Project, wanted: list[Statement]) -> None:
    """Add a project's indexes and sources, and the sources of the folders that those lead to."""
    reader = gathering.reader
    gathering.add_tool_settings(project.settings)
    needed = reach(wanted, reader, gathering.folders_read)
    others = reach(project.placements, reader.quiet(), gathering.folders_read)
    gathering.stated.needs += needed.needs
    gathering.add_by_name(needed.of_virtual)
    gathering.omissions.excluded |= needed.virtual
    placements: dict[object, Statement] = {}  # each member of a workspace repeats those of the others
    for found in (project, *needed.projects, *others.projects):
        placements |= {(line.text, line.folders, line.index, line.index_marker): line for line in found.placements}
        reader.logins |= found.logins
    gathering.stated.placements += placements.values()
    faults = [*project.refusals]
    for found in needed.projects:
        faults += [*found.refusals, *found.build_faults]
        # A flat index is told from a simple one by being a -f place too.
        tied = {statement.index for statement in found.placements}
        gathering.stated.settings += [
            setting for setting in found.settings if setting.key == "find_links" and setting.value in tied
        ]
    for origin, cause in faults:
        reader.fault(origin, cause)
