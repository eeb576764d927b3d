"""Which wheels there are for a target: among the local ones and, where the audit may go online, on the index."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from wheelhouse.auditing.subjects.local_wheels import LocalWheels
from wheelhouse.auditing.subjects.subject import Component
from wheelhouse.errors import BadWheelError, FetchError
from wheelhouse.model.closure import runs_on
from wheelhouse.model.records import DistFile
from wheelhouse.model.specifiers import parse_version
from wheelhouse.targets.tags import ranking_for
from wheelhouse.targets.target import Target
from wheelhouse.wheels.metadata import Metadata
from wheelhouse.wheels.reader import metadata_of

if TYPE_CHECKING:
    from wheelhouse.index.repository import Repository


class AvailableWheels:
    def __init__(self, folders: Iterable[Path], repository: "Repository | None", targets: Sequence[Target]) -> None:
        self._local_wheels, self.repository, self.targets = LocalWheels(folders), repository, targets

    def on_index(self, component: Component) -> list[DistFile]:
        """Every file of the release. Raises FetchError."""
        version = parse_version(component.version)
        if self.repository is None or version is None:
            return []
        return self.repository.listing(component.name).result().files(version)

    def newest(self, name: str, allowed: SpecifierSet, target: Target) -> Metadata | None:
        """Return the metadata of the newest allowed wheel that the target can take."""
        paths = (
            path for _, path in self._local_wheels.of_project(name) if ranking_for(target).rank(path.name) is not None
        )
        found = [
            metadata for path in paths if (metadata := _metadata(path)) and runs_on(metadata.requires_python, target)
        ]
        found += filter(None, [self.newest_on_index(name, allowed, target)])
        by_version = {version: one for one in found if (version := parse_version(one.version))}
        best = max(allowed.filter(by_version), default=None)
        return by_version[best] if best else None

    def newest_on_index(self, name: str, allowed: SpecifierSet, target: Target) -> Metadata | None:
        if self.repository is None:
            return None
        with contextlib.suppress(FetchError, BadWheelError):
            listing = self.repository.listing(name).result()
            for version in sorted(allowed.filter(listing.versions), reverse=True):
                usable = [
                    file
                    for file in listing.files(version)
                    if file.yanked is None and runs_on(file.requires_python, target)
                ]
                if wheels := [file for file in usable if ranking_for(target).rank(file.filename) is not None]:
                    return self.repository.metadata(wheels[0]).result()
                if any(not file.is_wheel for file in usable):  # pip would build it, and an audit runs no code
                    break
        return None

    def lowest_fixes(self, name: str, is_fixed: Callable[[Version], bool]) -> dict[str, str | None]:
        """Only an index can show that there is none, so a target is left out where nothing is known."""
        found: dict[str, str | None] = {}
        for target in self.targets:
            versions = [self._lowest_local(name, is_fixed, target)]
            try:
                versions.append(self._lowest_on_index(name, is_fixed, target))
                known = self.repository is not None and bool(self.repository.listing(name).result().versions)
            except FetchError:  # the index's own check reports it
                known = False
            if known or any(versions):
                lowest = min(filter(None, versions), default=None)
                found[target.name] = str(lowest) if lowest else None
        return found

    def _lowest_local(self, name: str, is_fixed: Callable[[Version], bool], target: Target) -> Version | None:
        versions = [
            version
            for text, path in self._local_wheels.of_project(name)
            if (version := parse_version(text)) and is_fixed(version)
            if ranking_for(target).rank(path.name) is not None
            if (metadata := _metadata(path)) and runs_on(metadata.requires_python, target)
        ]
        return min(versions, default=None)

    def _lowest_on_index(self, name: str, is_fixed: Callable[[Version], bool], target: Target) -> Version | None:
        if self.repository is None:
            return None
        listing, ranking = self.repository.listing(name).result(), ranking_for(target)
        for version in filter(is_fixed, sorted(listing.versions, key=lambda version: (version.is_prerelease, version))):
            for file in listing.files(version):
                fits = ranking.rank(file.filename) is not None
                if fits and file.yanked is None and runs_on(file.requires_python, target):
                    return version
        return None


def _metadata(path: Path) -> Metadata | None:
    try:
        return metadata_of(path)
    except (BadWheelError, OSError):
        return None
