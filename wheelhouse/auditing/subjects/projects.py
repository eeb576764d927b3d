"""A project's folder as a subject: its locks stand for it."""

from collections.abc import Sequence
from pathlib import Path

from wheelhouse.auditing.findings import UNCHECKED, AuditError, Finding, Omission
from wheelhouse.auditing.reports.fix_command import typed
from wheelhouse.auditing.subjects.locks import lock_subject
from wheelhouse.auditing.subjects.subject import Subject
from wheelhouse.contents.forms import LockContents, pylocks_in
from wheelhouse.host.text import some_of
from wheelhouse.inputs.projects.folders import ProjectFolder
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.requirements.line import Place, name_in
from wheelhouse.inputs.statements import Statement
from wheelhouse.observer import Observer

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
_CONDA_FILES = ("pixi.lock", "conda-lock.yml", "environment.yml", "environment.yaml")
_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "pixi.toml", *_CONDA_FILES, *_LOCKS)


def is_project(folder: Path) -> bool:
    """A requirements file marks a project too, unless it lies among the wheels that it lists."""
    if any((folder / name).is_file() for name in _MARKS):
        return True
    wheels = (wheel for pattern in ("*.whl", "*/*.whl") for wheel in folder.glob(pattern))
    if not (folder / "requirements.txt").is_file() or pylocks_in(folder):
        return False
    return not any(folder.glob("*.tar.gz")) and all(wheel.parent.name == "dist" for wheel in wheels)


def project_subject(folder: Path, wheel_folders: Sequence[Path], observer: Observer) -> Subject:
    reader = Reader(observer)
    project = ProjectFolder(folder, Statement(str(folder), str(folder), ()), Place(str(folder)))
    own = [folder / name for name in _LOCKS if (folder / name).is_file()]
    locks = list(dict.fromkeys([*project.locks(reader), *own, *pylocks_in(folder)]))
    conda_files = [folder / name for name in _CONDA_FILES if (folder / name).is_file()]
    if conda_files and not locks:
        command = typed(["bundle", "--conda", str(conda_files[0]), "-o", "bundle"])
        summary = f"{folder} is a conda project, and only the files of conda packages tell what they contain"
        raise AuditError(summary, hint=f"Bundle it, and audit the bundle: {command}")
    if not locks:
        hint = f"Lock it, and audit the lock: {typed(['lock', str(folder.absolute()), '-o', 'locks'])}"
        if pins := sorted(folder.glob("requirements*.txt")):
            hint = f"Audit its requirements: {typed(['audit', *map(str, pins)])}"
        raise AuditError(f"{folder} is a project with no lock, so the versions that it uses are not known", hint=hint)
    contents = LockContents(folder, observer)
    contents.lock_paths = locks
    subject = lock_subject(contents, wheel_folders)
    subject.checks.insert(0, f"the project's lock: {', '.join(map(str, locks))}")
    if conda_files:
        reason = "the project's conda packages; bundle this file with --conda, and audit the bundle"
        subject.omissions.append(Omission(reason, tuple(path.name for path in conda_files)))
    locked = {entry.name for lock, _ in contents.locks for entry in lock.entries}
    try:
        needs = project.needs(project.read(reader))
    except BadInputError as error:
        raise AuditError(f"{folder}: {error}") from None
    # A lock for one machine rightly lacks what has a marker.
    names = {name_in(need.text) for need in needs if ";" not in need.text}
    left_out = {name for lock, _ in contents.locks for name in (*lock.excluded, *lock.replacements, *lock.unpinned)}
    if absent := sorted(filter(None, names - locked - left_out)):
        text = f"the project needs {some_of(absent)}, which its lock file does not have; update the lock file"
        subject.findings.append(Finding(UNCHECKED, text, place=str(folder)))
    return subject
