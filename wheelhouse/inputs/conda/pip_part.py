"""Adds the pip part of a conda environment to a job's requirements."""

import os
import shlex
from collections.abc import Iterator

from wheelhouse.host.text import some_of
from wheelhouse.inputs.conda.environment import Environment, LockedWheel, Spec, subdir_of
from wheelhouse.inputs.conda.reading import pinned_python
from wheelhouse.inputs.document import Document
from wheelhouse.inputs.frozen import from_index, index_name, index_requirement
from wheelhouse.inputs.gathering import Gathering
from wheelhouse.inputs.requirements.file import RequirementsFile
from wheelhouse.inputs.requirements.line import name_in
from wheelhouse.inputs.statements import Statement
from wheelhouse.model.records import name_and_version, sdist_release
from wheelhouse.model.url import filename_in, is_remote, scheme_of

_MOST_NAMES = 20


def pip_part(environment: Environment, gathering: Gathering) -> RequirementsFile:
    """Return its pip lines and locked wheels as a requirements file."""
    file = RequirementsFile(gathering.reader)
    file.read_lines(environment.pip_lines, Document(environment.name, "", environment.folder / "environment.yml"))
    for target in gathering.targets:
        subdir, markers = subdir_of(target), target.markers()
        if environment.platforms and subdir not in environment.platforms:
            cause = f"it does not support {target.name}: it is for {', '.join(environment.platforms)}"
            gathering.reader.fault(environment.name, f"{cause}. Lock it for {subdir or 'this system'}, or change -t")
        marker = " and ".join(f'{key} == "{markers[key]}"' for key in ("platform_system", "platform_machine"))
        for wheel in environment.wheels:
            if wheel.platform in ("", subdir):
                statement = _pin(wheel, marker if len(environment.platforms) > 1 else "", environment, gathering)
                file.statements += [statement] if statement not in file.statements else []
    return file


def _pin(wheel: LockedWheel, marker: str, environment: Environment, gathering: Gathering) -> Statement:
    """Return the requirement for a locked wheel. With a hash, the job's own index is asked for the same file."""
    url, filename = wheel.url.removeprefix("direct+"), filename_in(wheel.url)
    release = name_and_version(filename) or sdist_release(filename)
    is_file = bool(release and wheel.sha256)
    if release and is_file and is_remote(wheel.url) and _is_from_public_index(wheel.url, gathering):
        text = f"{wheel.name}=={wheel.version or release[1]}"
    elif scheme_of(url):
        text = f"{wheel.name} @ {url}"
    else:
        text = f"{wheel.name} @ {os.path.join('.', url)}"
    hashes = frozenset([f"sha256:{wheel.sha256}"] if is_file else [])
    return Statement(f"{text} ; {marker}" if marker else text, wheel.origin, (environment.folder,), hashes=hashes)


def _is_from_public_index(url: str, gathering: Gathering) -> bool:
    """Tell by the layout of its folders. -i and --no-index replace any index that a lock names."""
    folders = url.split("/")[-5:-1]
    is_laid_out_so = folders[:1] == ["packages"] and [len(name) for name in folders[1:]] == [2, 2, 60]
    return is_laid_out_so or gathering.indexes.main_is_given or gathering.indexes.none


def report_conda_packages(
    environment: Environment, file: RequirementsFile, gathering: Gathering, *, is_list: bool
) -> None:
    """For -r: name the conda packages that are left out, and keep their versions if pip needs them too."""
    reader, python = gathering.reader, pinned_python(environment)
    for target in gathering.targets:
        if python and target.minor_version != python:
            cure = f"Add --with-python {python}"
            reader.warn(
                environment.name, f"it needs Python {python}, and {target.name} has {target.minor_version}. {cure}"
            )
    specs = {spec.name: spec for spec in _specs(environment, gathering) if spec.name not in ("python", "pip")}
    asked = [*gathering.stated.roots, *file.statements]
    named = {name_in(statement.text) for statement in gathering.stated.roots}
    versioned = {name_in(statement.text) for statement in asked if set(statement.text) & set("<>=@")}
    left = {name: spec.text for name, spec in specs.items() if index_name(name) not in named}
    words, offer = from_index(left.values()), f"use `wheelhouse bundle --conda {shlex.quote(environment.name)}`"
    origin = next((spec.origin for spec in specs.values() if is_list), environment.name)
    listed = some_of([*left], _MOST_NAMES)
    if not file.statements and len(left) == len(specs):
        cause = f"it has no pip packages, only conda packages: {listed or 'none'}"
        reader.fault(origin, f"{cause}. To bundle them, {offer}")
        reader.suggested_arguments += filter(None, [words])
    elif is_list and words and len(left) == len(specs):  # it looks like a requirements file, and was meant as one
        reader.fault(origin, f"these are conda packages: {listed}. To bundle them, {offer}")
        reader.suggested_arguments.append(words)
    elif left:
        paste = f". Or, if the index has these same packages, add this to the command: {words}" if words else ""
        reader.warn(environment.name, f"these conda packages are not bundled: {listed}. To bundle them, {offer}{paste}")
    for name, spec in specs.items():
        requirement = index_requirement(spec.text)
        if requirement not in ("", index_name(name)) and index_name(name) not in versioned:
            gathering.stated.constraints.append(Statement(requirement, spec.origin, (), is_constraint=True))


def _specs(environment: Environment, gathering: Gathering) -> Iterator[Spec]:
    for subdir in map(subdir_of, gathering.targets):
        yield from (spec for spec in environment.specs if spec.applies_to(subdir))
        yield from (Spec(f"{one.name}=={one.version}", one.origin) for one in environment.locked_for(subdir))
