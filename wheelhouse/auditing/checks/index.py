"""What the index says today of each release."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from wheelhouse.auditing.findings import UNCHECKED, Finding
from wheelhouse.auditing.subjects.subject import Component, Subject
from wheelhouse.errors import FetchError
from wheelhouse.host.text import some_of
from wheelhouse.model.records import DistFile
from wheelhouse.model.specifiers import parse_version

if TYPE_CHECKING:
    from wheelhouse.index.repository import Repository


def check_index(subject: Subject, repository: "Repository") -> Iterator[Finding]:
    components = [component for component in subject.components.values() if component.version]
    listings = [repository.listing(component.name) for component in components]
    failed: dict[str, str] = {}
    for component, listing in zip(components, listings, strict=True):
        try:
            version = parse_version(component.version)
            files = [file for file in listing.result().files(version) if file.index] if version else []
        except FetchError as error:
            failed[component.name] = error.summary
            continue
        # A package that the user supplied may only share its name with the index's project.
        status, reason = (repository.status(component.name) if files or not component.direct else None) or ("", "")
        if status in ("archived", "deprecated", "quarantined"):
            yield component.finding(
                status, f"the index marks the project as {status}" + (f": {reason}" if reason else "")
            )
        if status != "quarantined":  # such a project lists no files
            yield from _release_faults(component, files)
    if failed:
        yield Finding(UNCHECKED, f"the index did not respond for {some_of([*failed])}: {next(iter(failed.values()))}")


def _release_faults(component: Component, files: list[DistFile]) -> Iterator[Finding]:
    if not files:
        if not component.direct:
            yield component.finding("not-on-index", "the index does not list this release")
        return
    named = {artifact.filename: artifact.sha256 for artifact in component.artifacts}
    ours = [file for file in files if file.filename in named or f"sha256:{file.sha256}" in component.hashes] or files
    if yanked := [file for file in ours if file.yanked is not None]:
        what = "it has" if len(yanked) == len(ours) else f"{some_of([gone.filename for gone in yanked])} has"
        yield component.finding("yanked", f"{what} been yanked: {yanked[0].yanked or 'no reason is given'}")
    differing = [file for file in files if file.sha256 and named.get(file.filename) not in (None, file.sha256)]
    for file in differing:
        text = f"{file.filename} is sha256:{named[file.filename]} here, and sha256:{file.sha256} on the index"
        yield component.finding("index-hash", text)
    if differing or component.direct:
        return
    # Hashes that the lock ties to no file can be compared only by an algorithm that the index gives for every file.
    common = set.intersection(*(set(file.hashes) for file in files))
    theirs = {f"{algorithm}:{digest}" for file in files for algorithm, digest in file.hashes.items()}
    comparable = {digest for digest in component.hashes if digest.partition(":")[0] in common}
    if foreign := sorted(comparable - theirs):
        yield component.finding("index-hash", f"the index has no file of this release with {some_of(foreign, 2)}")
    elif component.hashes and not comparable:
        yield component.finding(UNCHECKED, "the index provides no hash to compare with")
