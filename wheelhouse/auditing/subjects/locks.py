"""Locks of any format as a subject, with whichever of their wheels can be found."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.markers import InvalidMarker, Marker, UndefinedComparison, UndefinedEnvironmentName

from wheelhouse.auditing.checks.locks import check_lock
from wheelhouse.auditing.findings import Finding
from wheelhouse.auditing.subjects.local_wheels import LocalWheels
from wheelhouse.auditing.subjects.subject import Artifact, Component, Selection, Subject, request_for
from wheelhouse.auditing.subjects.wheels import add_wheels, link_by_metadata
from wheelhouse.contents.forms import LockContents
from wheelhouse.host.hashing import is_listed, measure
from wheelhouse.host.text import counted
from wheelhouse.inputs.locks import Lock, LockEntry
from wheelhouse.inputs.locks.records import Choice
from wheelhouse.inputs.reader import BadInputError
from wheelhouse.model.records import Closure
from wheelhouse.model.specifiers import lenient_specifier
from wheelhouse.model.url import local_path


def lock_subject(contents: LockContents, folders: Sequence[Path]) -> Subject:
    """Wheels are looked for in `folders`, and beside the locks."""
    path, beside = contents.path, contents.lock_paths[0].parent
    subject = Subject("lock", path, contents.digest, folders=[*folders, beside / "wheels", beside])
    subject.jobs = [bundled.job for bundled in contents.targets if bundled.job]
    local_wheels = LocalWheels(subject.folders)
    wheels: dict[Path, tuple[Component, str | None]] = {}
    listed: list[tuple[Component, Artifact]] = []
    for lock, closure in contents.locks:
        lock = _with_versions(lock, closure) if closure else lock
        subject.findings += check_lock(lock)
        subject.has_groups |= bool(lock.offers.extras or lock.offers.groups)
        pairs = [(_component(subject, entry), entry) for entry in lock.entries if not entry.is_project]
        subject.link((component, entry.dependencies) for component, entry in pairs)
        asked = {name for entry in lock.entries if entry.is_project for name in entry.dependencies}
        for component, entry in pairs:
            component.requested |= component.name in asked
            wheels.update(_vouched_wheels(subject, component, entry, lock.path.parent, local_wheels))
        extras, known = _own_records(subject, lock, closure) if closure else ({}, [])
        listed += known + [(component, Artifact(name)) for component, entry in pairs for name in entry.filenames]
        subject.selectors.append(functools.partial(_selection, subject, lock, extras))
    missing = [finding for finding in subject.findings if finding.rule == "missing-file"]
    if len(missing) > 1 and not wheels:  # the lock has travelled without its wheels
        subject.findings = [finding for finding in subject.findings if finding.rule != "missing-file"]
        text = f"none of the {len(missing)} local wheels in the lock file exists"
        subject.findings.append(Finding("missing-file", text, place=str(path), severity="note"))
    subject.checks.append("the lock's pins, hashes and sources")
    if wheels:
        subject.checks.append(f"{counted(len(wheels), 'wheel')} against the lock's hashes")
    add_wheels(subject, wheels, deep=False)
    for component, artifact in listed:
        component.add(artifact)
    if not subject.targets and not any(component.requires for component in subject.packages):
        link_by_metadata(subject, subject.packages)
    return subject


def _component(subject: Subject, entry: LockEntry) -> Component:
    component = subject.component(entry.label, entry.version, entry.origin)
    component.hashes |= entry.hashes
    component.direct |= entry.direct is not None
    component.from_index |= not entry.direct and (entry.names_its_index or entry.index is not None)
    component.lists_files &= bool(entry.filenames)
    return component


def _with_versions(lock: Lock, closure: Closure) -> Lock:
    """PEP 751 allows a folder or a repository no version, but a lock of ours keeps it elsewhere."""
    versions = {package.name: package.version for package in closure.packages}
    entries = (dataclasses.replace(entry, version=entry.version or versions.get(entry.name)) for entry in lock.entries)
    return dataclasses.replace(lock, entries=tuple(entries))


def _own_records(
    subject: Subject, lock: Lock, closure: Closure
) -> tuple[dict[str, tuple[str, ...]], list[tuple[Component, Artifact]]]:
    """A lock of ours also tells its target, what was asked for, the extras and the sizes."""
    subject.closures.append(closure)
    artifacts = []
    for package in closure.packages:
        component = subject.component(package.name, package.version, str(lock.path))
        component.requested |= bool(package.requested)
        component.direct |= local_path(package.file.url) is not None and package.file.index is None
        component.targets.append(closure.target.name)
        subject.findings += [] if package.file.yanked is None else [component.yank(package.file.yanked)]
        artifacts.append((component, Artifact(package.file.filename, package.file.sha256, package.file.size)))
    return {package.name: package.extras for package in closure.packages}, artifacts


def _vouched_wheels(
    subject: Subject, component: Component, entry: LockEntry, folder: Path, local_wheels: LocalWheels
) -> dict[Path, tuple[Component, str | None]]:
    """The entry's local wheels that meet its hashes. One that should and does not is a finding."""
    paths = {path.name: path for path in local_wheels.of_release(entry.name, entry.version)[::-1]}
    paths = {name: path for name, path in paths.items() if not entry.filenames or name in entry.filenames}
    for place in filter(None, (*entry.files, entry.direct)):
        path = local_path(place) or (None if "://" in place or "${" in place else folder / place.partition("#")[0])
        if path and path.suffix == ".whl":
            if path.is_file():
                paths[path.name] = path
            elif path.name not in paths and not Path(place).is_file():
                subject.findings.append(component.finding("missing-file", f"{place} is missing", place=entry.origin))
    measured = [measure(path) for path in sorted(paths.values())]
    sums = {file.path: file.sha256 for file in measured}
    vouched = [file.path for file in measured if not entry.hashes or is_listed(file, entry.hashes)]
    # Where the lock names no files, a wheel that it does not vouch for may be another platform's.
    if entry.filenames or not vouched:
        for path in sorted(sums.keys() - set(vouched)):
            text = f"{path.name} is sha256:{sums[path]}, which is not among the lock's hashes"
            subject.findings.append(component.finding("changed-file", text, place=str(path)))
    return {path: (component, sums[path]) for path in vouched}


def _selection(
    subject: Subject, lock: Lock, extras: Mapping[str, tuple[str, ...]], markers: Mapping[str, str]
) -> Selection:
    rejection, python = "", markers["python_full_version"]
    if lock.requires_python and not any(
        lenient_specifier(specifier)[0].contains(python) for specifier in lock.requires_python
    ):
        rejection = f"{lock.path} is for Python {' or '.join(lock.requires_python)}"
    elif lock.environments and not any(_holds(environment, markers) for environment in lock.environments):
        rejection = f"{lock.path} is for machines where {' or '.join(lock.environments)}"
    try:
        chosen = list(lock.select(Choice(), markers)) if lock.select else None
    except (BadInputError, ValueError, UndefinedEnvironmentName) as error:
        chosen, rejection = None, rejection or f"{lock.path}: {error}"
    entries = [entry for entry in lock.entries if _holds(entry.marker, markers)] if chosen is None else chosen
    components = {
        component.key: component
        for component in (_component(subject, entry) for entry in entries if not entry.is_project)
    }
    roots = [f"{component.name}[{','.join(extras.get(component.name, ()))}]" for component in components.values()]
    request = request_for(
        roots, "the lock", lock.overrides, lock.excluded, no_deps=lock.no_deps, replacements=lock.replacements
    )
    return Selection(list(components.values()), request, rejection)


def _holds(marker: str | None, markers: Mapping[str, str]) -> bool:
    """A marker that the machine alone cannot decide counts as true."""
    try:
        return not marker or Marker(marker).evaluate({**markers, "extra": ""})
    except (InvalidMarker, UndefinedComparison, UndefinedEnvironmentName):
        return True
