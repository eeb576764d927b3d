"""Fills a staging folder with wheels, and proves them."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec

from wheelhouse.bundling import proof
from wheelhouse.bundling.incoming import IncomingWheels
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.bundling.wheel_scans import WheelScans
from wheelhouse.contents.layout import BundledTarget, carried, tool_member
from wheelhouse.errors import BundleError
from wheelhouse.model.records import Closure, DistFile, Fetched
from wheelhouse.model.url import local_path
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
        self._repository.watch_guesses(self._arrived)

    def stage(self, closures: Iterable[Closure], tools: Iterable[Closure]) -> None:
        """Make the staged wheels exactly these, reading each as soon as it has arrived."""
        wanted = [(member, package.file) for closure in closures for member, package in carried(closure.packages)]
        wanted += [(tool_member(package), package.file) for closure in tools for package in closure.packages]
        members: dict[str, set[str]] = {}
        for member, file in wanted:
            members.setdefault(file.url, set()).add(member)
        for member in self._staging.sums.keys() - {member for member, _ in wanted}:
            self._staging.discard(member)
        staged: dict[DistFile, Path] = {}
        for file, fetched in arrivals(self._repository, (file for _, file in wanted)):
            self._fetched[file.url] = fetched
            self._arrived(file, fetched)
            for member in sorted(members[file.url]):
                if member not in self._staging.sums:
                    staged[file] = self._stage_one(member, file, fetched)
                elif self._staging.sums[member] != fetched.sha256:
                    raise BundleError(f"two different files are both named {file.filename}")
        self._read(staged)

    def _arrived(self, file: DistFile, fetched: Fetched) -> None:
        """Start to scan a download. A file in the user's own folder may change, so only its copy is scanned."""
        if file.is_wheel and not local_path(file.url):
            self._scan.add(file.filename, fetched, self._incoming.copy_of(file, fetched.size), self._repository.cache)

    def _stage_one(self, member: str, file: DistFile, fetched: Fetched) -> Path:
        if draft := self._incoming.take(file, fetched.size):
            if os.name == "nt":  # which cannot rename a file that the scan has open
                self._scan.reports([(file.filename, fetched.sha256)])
            return self._staging.adopt(member, draft, fetched.sha256)
        staged = self._staging.copy(member, fetched.path, fetched.sha256)
        proof.check_unchanged(file, fetched, staged)
        if file.is_wheel:
            self._scan.add(file.filename, msgspec.structs.replace(fetched, path=staged), None, self._repository.cache)
        return staged

    def _read(self, staged: Mapping[DistFile, Path]) -> None:
        reports = self._scan.reports(
            (file.filename, self._fetched[file.url].sha256) for file in staged if file.is_wheel
        )
        for file, path in staged.items():
            if file.is_wheel:
                self.wheels[file.filename] = proof.wheel_info(reports[file.filename], path)
            else:
                self.wheels[file.filename] = proof.WheelInfo(b"", self._sources.project(file).metadata)

    def misdescribed(self, closures: Iterable[Closure]) -> list[DistFile]:
        """Return the wheels whose own metadata is not what their index said it was."""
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
