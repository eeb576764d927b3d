"""Reads each file and folder that the user names, whatever its kind. What few jobs need is imported late."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from wheelhouse.inputs import paths
from wheelhouse.inputs.document import CONDA_KINDS, Document, open_document, parsing
from wheelhouse.inputs.gathering import Gathering
from wheelhouse.inputs.locks import FORMATS
from wheelhouse.inputs.reader import BadInputError, quoted
from wheelhouse.inputs.requirements.file import RequirementsFile
from wheelhouse.inputs.requirements.line import MAX_LENGTH, Place, name_in, place_in
from wheelhouse.inputs.scripts import declaring_script, is_python_code, script_named
from wheelhouse.inputs.statements import Statement
from wheelhouse.model.records import DISTRIBUTION_SUFFIXES
from wheelhouse.targets.installed import is_environment

if TYPE_CHECKING:
    from wheelhouse.inputs.projects.folders import ProjectFolder

_ENVIRONMENT_NAMES = ("env", "venv", ".env", ".venv")
_PROJECT_FILES = ("pyproject.toml", "setup.py")
_RUN_IT = (
    "setup.py must be run to find its dependencies; pass its folder without -r, and add --deps-only to omit the "
    "project itself"
)


def add_requirements(
    gathering: Gathering, given: Sequence[Statement], files: Iterable[str], *, no_lock: bool, deps_only: bool
) -> None:
    """Add the requirements on the command line and in the files of -r."""
    given = [statement for statement in given if not _refuse_environment(gathering, statement)]
    found = [(statement, _folder(gathering, statement)) for statement in given if not _add_script(gathering, statement)]
    folders = [folder for _, folder in found if folder]
    gathering.stated.roots += [statement for statement, folder in found if not folder]
    for written in files:
        with gathering.reading(written):
            if (path := paths.find(written, [Path()])) and is_environment(path):
                from wheelhouse.inputs.environments import add_environment

                add_environment(gathering, path)
                continue
            if path and is_python_code(path):
                document = declaring_script(path, gathering.reader)
            else:
                document = open_document(written, gathering.reader)
            with parsing(document.kind):
                _add_document(gathering, document, folders)
    lines = (statement for statement in gathering.stated.roots if not statement.is_placed and not gathering.locks.names)
    listed = [folder for statement in lines if (folder := _folder(gathering, statement))]
    if folders or listed:
        from wheelhouse.inputs.from_folders import add_folders, add_listed_folders

        add_folders(gathering, folders, no_lock=no_lock, deps_only=deps_only)
        add_listed_folders(gathering, listed)
    if gathering.selection.has_groups_alone:  # as in pip: those of ./pyproject.toml, and nothing else of it
        from wheelhouse.inputs.from_projects import add_project_file

        with gathering.reading("pyproject.toml"), parsing("pyproject.toml"):
            add_project_file(gathering, open_document("pyproject.toml", gathering.reader), base=False)


def add_conda_pip_parts(gathering: Gathering, values: Iterable[str]) -> None:
    """Add the pip packages of what --conda names."""
    for value in values:
        from wheelhouse.inputs.conda.pip_part import pip_part
        from wheelhouse.inputs.conda.reading import read_conda_value

        with gathering.reading(f"--conda {value}"):
            _sort(gathering, pip_part(read_conda_value(value, gathering.reader), gathering), gathering.stated.roots)


def add_constraints(gathering: Gathering, written: str) -> None:
    """Add the constraints of -c. A lock file gives every pin that it has for the targets."""
    reader = gathering.reader
    with reader.at(written):
        document = open_document(written, reader)
        with parsing(document.kind):
            if document.kind == "requirements":
                _sort(gathering, RequirementsFile(reader).read(document, as_constraints=True), gathering.stated.roots)
            else:
                from wheelhouse.inputs.from_locks import add_lock_as_constraints

                add_lock_as_constraints(gathering, document)


def overrides_in(gathering: Gathering, written: str) -> list[Statement]:
    file, found = RequirementsFile(gathering.reader), list[Statement]()
    with gathering.reader.at(written):
        file.read(open_document(written, gathering.reader))
    _sort(gathering, file, found)
    return found


def _add_document(gathering: Gathering, document: Document, folders: Sequence["ProjectFolder"]) -> None:
    reader, kind = gathering.reader, document.kind
    if kind == "setup.py":
        raise BadInputError(_RUN_IT)
    if kind == "requirements":
        _add_file(gathering, RequirementsFile(reader).read(document), document)
    elif kind in CONDA_KINDS:
        from wheelhouse.inputs.conda.pip_part import pip_part, report_conda_packages
        from wheelhouse.inputs.conda.reading import read_conda_document

        environment = read_conda_document(document, reader)
        file = pip_part(environment, gathering)
        report_conda_packages(environment, file, gathering, is_list=kind == "conda list")
        _sort(gathering, file, gathering.stated.roots)
    elif kind not in FORMATS:
        from wheelhouse.inputs.from_projects import add_project_file

        add_project_file(gathering, document)
    elif owners := [folder for folder in folders if folder.has_lock(document, reader)]:
        for folder in owners:
            folder.named_lock = document
    else:
        from wheelhouse.inputs.from_locks import add_named_lock

        add_named_lock(gathering, document)


def _refuse_environment(gathering: Gathering, statement: Statement) -> bool:
    """Record a fault if an argument names an environment. On an index, `venv` would be a stranger's package.

    Any other plain name stays a package, as people name an environment after the tool in it.
    """
    text = statement.text.strip()
    is_meant_as_folder = text in _ENVIRONMENT_NAMES or "/" in text or "\\" in text
    path = paths.find(text, statement.folders or [Path()]) if is_meant_as_folder else None
    if path is None or not is_environment(path) or any((path / name).exists() for name in _PROJECT_FILES):
        return False
    cause = f"{quoted(text)} is an environment, and not a package. To take its packages, pass it with -r"
    gathering.reader.fault(statement.origin, cause)
    return True


def _add_script(gathering: Gathering, statement: Statement) -> bool:
    """Add the dependencies of the script that an argument names. False if it names none."""
    if (path := script_named(statement)) is None:
        return False
    from wheelhouse.inputs.from_projects import add_project_file

    with gathering.reading(str(path)), parsing("script"):
        add_project_file(gathering, declaring_script(path, gathering.reader))
    return True


def _folder(gathering: Gathering, statement: Statement) -> "ProjectFolder | None":
    place = place_in(statement, gathering.reader)
    if not place or not place.is_local or place.filename.endswith(".whl"):
        return None
    from wheelhouse.inputs.projects.folders import folder_of

    return folder_of(statement, gathering.reader)


def _sort(gathering: Gathering, file: RequirementsFile, roots: list[Statement]) -> None:
    gathering.stated.settings += file.settings
    for statement in file.statements:
        (gathering.stated.constraints if statement.is_constraint else roots).append(statement)


def _add_file(gathering: Gathering, file: RequirementsFile, document: Document) -> None:
    reader = gathering.reader
    wanted = [statement for statement in file.statements if not statement.is_constraint]
    hashed = {name_in(statement.text) for statement in file.statements if statement.hashes}
    unhashed = (line for line in wanted if not line.hashes and name_in(line.text) not in hashed - {""})
    bare = [line for line in unhashed if not _is_unhashable(line)]
    has_hashes = any(statement.hashes for statement in wanted)
    for statement in bare:
        if file.requires_hashes:
            reader.fault(statement.origin, f"{quoted(statement.text)} has no --hash, and --require-hashes is set")
        elif has_hashes:
            reader.repaired(
                statement.origin,
                "a line with no --hash among lines with one",
                "its download is not checked against a listed hash",
            )
    if not wanted and document.kind == "requirements":
        reader.warn(document.name, "it has no requirements")
    is_lock = bool(wanted) and (file.is_generated or (has_hashes and not bare))
    _sort(gathering, file, gathering.locks.pins if is_lock else gathering.stated.roots)
    if is_lock:
        gathering.locks.names.append(document.name)
        gathering.omissions.no_deps |= file.no_deps
        for name in file.left_out if not hashed else ():
            reader.warn(document.name, f"it does not pin {name}, so the newest compatible version is used")
            gathering.locks.pins.append(Statement(name, document.name, (), is_constraint=True))


def _is_unhashable(statement: Statement) -> bool:
    """Return whether it needs no --hash: a folder, a repository, or a file whose URL has its hash."""
    place = Place(statement.text[:MAX_LENGTH], editable=statement.editable)
    is_archive = place.filename.lower().endswith(DISTRIBUTION_SUFFIXES)
    return place.is_one and (not is_archive or "sha256=" in place.fragment)
