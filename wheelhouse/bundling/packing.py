"""Fills a staging folder with wheels, and proves them."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from wheelhouse.bundling import proof
from wheelhouse.bundling.incoming import IncomingWheels
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.bundling.wheel_scans import WheelScans
from wheelhouse.contents.layout import BundledTarget, carried, tool_member
from wheelhouse.errors import BundleError
from wheelhouse.model.records import Closure, DistFile, Fetched
from wheelhouse.planning.downloads import arrivals, with_measures
from wheelhouse.planning.tools import refused_wheels
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.sources.repository import SourceRepository
from wheelhouse.wheels import legacy


class Packer:
    def __init__(self, sources: SourceRepository, staging: Staging, scan: WheelScans, incoming: IncomingWheels) -> None:
        self._sources, self._repository, self._staging = sources, sources.repository, staging
        self._fetched: dict[str, Fetched] = {}  # by URL
        self.wheels: dict[str, proof.WheelInfo] = {}  # by file name
        self._scan, self._incoming = scan, incoming

    def stage(self, closures: Iterable[Closure], tools: Iterable[Closure]) -> None:
        """Make the staged wheels exactly these, reading each as soon as it has arrived."""
        wanted = [(member, package.file) for closure in closures for member, package in carried(closure.packages)]
        wanted += [(tool_member(package), package.file) for closure in tools for package in closure.packages]
        members: dict[str, set[str]] = {}
        for member, file in wanted:
            members.setdefault(file.url, set()).add(member)
        for member in self._staging.sums.keys() - {member for member, _ in wanted}:
            self._staging.discard(member)
        for file, fetched in arrivals(self._repository, (file for _, file in wanted)):
            self._fetched[file.url] = fetched
            draft, early = self._incoming.take(file, fetched.size)
            for member in members[file.url]:
                if member not in self._staging.sums:
                    if draft:
                        staged = self._staging.adopt(member, draft, fetched.sha256)
                        draft = None  # it has moved, so a second member is copied
                    else:
                        staged = self._staging.copy(member, fetched.path, fetched.sha256)
                    self.wheels[file.filename] = self._wheel_info(file, fetched, staged)
                elif self._staging.sums[member] != fetched.sha256:
                    raise BundleError(f"two different files are both named {file.filename}")
            self._scan.add(file, fetched, self.wheels[file.filename], early, self._repository.cache)

    def _wheel_info(self, file: DistFile, fetched: Fetched, staged: Path) -> proof.WheelInfo:
        proof.check_unchanged(file, fetched, staged)
        if not file.is_wheel:
            return proof.WheelInfo(b"", self._sources.project(file).metadata)
        return proof.read_wheel_info(staged)

    def misdescribed(self, closures: Iterable[Closure]) -> list[DistFile]:
        """The wheels whose own metadata is not what their index said it was."""
        files = {package.file.url: package.file for closure in closures for package in closure.packages}
        said = self._sources.metadata
        return [file for file in files.values() if said(file).result() != self.wheels[file.filename].metadata]

    def bundled(self, catalog: Catalog, closure: Closure, tools: Mapping[str, Closure]) -> BundledTarget:
        patches = set(closure.patches).intersection(*(tool.patches for tool in tools.values()))
        measured = with_measures(closure, self._fetched, catalog.hashes)
        return BundledTarget(
            dataclasses.replace(measured, patches=tuple(sorted(patches))),
            {role: with_measures(tool, self._fetched, {}).packages[0] for role, tool in tools.items()},
            *self._scan.libraries(closure),
            frozenset(refused_wheels(self._repository, closure, tools) if legacy.ROLE in tools else ()),
        )

    def prove(self, catalogs: Sequence[Catalog], targets: Sequence[BundledTarget]) -> None:
        pairs = zip(catalogs, targets, strict=True)
        faults = [
            fault for catalog, bundled in pairs for fault in proof.faults(bundled.closure, catalog.rules, self.wheels)
        ]
        if faults:
            raise BundleError("the bundle would not install, so it was not written", faults)
