"""Whether the subject would install on a target."""

from collections.abc import Callable, Iterator, Mapping

from packaging.version import Version

from wheelhouse.auditing.checks.available import AvailableWheels
from wheelhouse.auditing.findings import UNCHECKED, Finding
from wheelhouse.auditing.subjects.subject import Component, Selection, Subject
from wheelhouse.errors import BadWheelError, FetchError
from wheelhouse.host.text import some_of
from wheelhouse.model.closure import Reach, Rules, runs_on, walk
from wheelhouse.model.specifiers import parse_version
from wheelhouse.targets.tags import ranking_for
from wheelhouse.targets.target import Target
from wheelhouse.wheels.metadata import Metadata


def check_target(subject: Subject, target: Target, available: AvailableWheels) -> list[Finding]:
    """Check that the packages can be installed on a target.

    Of several locks, or a bundle's several targets, the one that suits best is reported.
    """
    return min(
        (list(_faults(selection, target, available)) for selection in subject.select(target.markers())),
        key=len,
        default=[],
    )


def _faults(selection: Selection, target: Target, available: AvailableWheels) -> Iterator[Finding]:
    if selection.rejection:
        yield Finding("incomplete", f"{target.name}: {selection.rejection}")
    fitting: dict[str, list[Metadata]] = {}
    unfit: dict[str, Component] = {}
    unread: set[Metadata] = set()
    newest_first = sorted(selection.components, key=lambda component: parse_version(component.version) or Version("0"))[
        ::-1
    ]
    for component in newest_first:
        fits, reader = _wheel_for(component, target, available)
        if fits is False:
            unfit.setdefault(component.name, component)
            continue
        if (metadata := _read(reader)) is None:
            unread.add(metadata := _blank(component))
        fitting.setdefault(component.name, []).append(metadata)
    unfit = {name: component for name, component in unfit.items() if name not in fitting}
    releases = {name: [_blank(component)] for name, component in unfit.items()} | fitting
    unpinned = {one.name for one in selection.components if not parse_version(one.version)} - unfit.keys()
    try:
        choices = _choices(Rules(selection.request, target), releases)
    except BadWheelError as error:
        yield Finding(UNCHECKED, f"{target.name}: {error.summary}")
        return
    reached = {choice[name] for choice, reach in choices for name in reach.asked}
    for name in sorted(unfit.keys() & {metadata.name for metadata in reached}):
        built = unfit[name].is_built_there
        text = f"it has no wheel for {target.name}" + ("; the server builds it from its sdist" if built else "")
        yield unfit[name].finding("no-wheel", text, severity="note" if built else "")
    for fault in dict.fromkeys(fault for _, reach in choices for fault in reach.faults):
        if fault.needed not in unpinned:
            yield Finding("incomplete", f"{target.name}: {fault}")
    if len(choices) > 1 and not any(reach.faults for _, reach in choices):
        yield Finding("incomplete", f"{target.name}: each package installs, but not all together", severity="note")
    if unknown := sorted({metadata.name for metadata in unread & reached}):
        advice = "" if available.repository else "; pass a folder of wheels to -f, or add --online"
        yield Finding(UNCHECKED, f"{target.name}: no wheel of {some_of(unknown)} could be read{advice}")


def _choices(rules: Rules, releases: Mapping[str, list[Metadata]]) -> list[tuple[dict[str, Metadata], Reach]]:
    if any(len(versions) > 1 for versions in releases.values()):
        from wheelhouse.resolve.among import best_choices

        return best_choices(rules, lambda name: releases.get(name, ()))
    only = {name: versions[0] for name, versions in releases.items()}
    return [(only, walk(rules, only))]


def _read(reader: Callable[[], Metadata] | None) -> Metadata | None:
    try:
        return reader() if reader else None
    except (FetchError, BadWheelError):
        return None


def _blank(component: Component) -> Metadata:
    return Metadata(component.name, component.version or "0", "", (), frozenset())


def _wheel_for(
    component: Component, target: Target, available: AvailableWheels
) -> tuple[bool | None, Callable[[], Metadata] | None]:
    """Return whether a wheel fits (None: not known), and the way to its metadata."""
    ranking = ranking_for(target)
    ranks = {artifact.filename: ranking.rank(artifact.filename) for artifact in component.artifacts}
    fitting = sorted(
        (artifact for artifact in component.artifacts if ranks[artifact.filename] is not None),
        key=lambda artifact: ranks[artifact.filename] or 0,
    )
    if described := [artifact.description.metadata for artifact in fitting if artifact.description]:
        best = next((metadata for metadata in described if runs_on(metadata.requires_python, target)), None)
        return (True, lambda: best) if best else (False, None)
    # A list of hashes may stand for more files than are here.
    named = {f"sha256:{artifact.sha256}" for artifact in component.artifacts}
    all_named = bool(component.artifacts) and (
        component.lists_files or (bool(component.hashes) and component.hashes <= named)
    )
    if all_named and not fitting:
        return False, None
    try:
        files = [] if component.direct else available.on_index(component)
    except FetchError:
        files = []
    if not files or (repository := available.repository) is None:
        return bool(fitting) or None, None
    sha256s = {digest for digest in component.hashes if digest.startswith("sha256:")}
    offered = [
        (rank, file)
        for file in files
        if (rank := ranking.rank(file.filename)) is not None
        if runs_on(file.requires_python, target)
        if not sha256s or not file.sha256 or f"sha256:{file.sha256}" in sha256s
    ]
    if not offered:
        return False, None
    return True, repository.metadata(min(offered, key=lambda pair: pair[0])[1]).result
