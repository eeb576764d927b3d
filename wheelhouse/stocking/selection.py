"""What a stock holds so far, and what its mirror has already."""

import dataclasses
from collections.abc import Iterable, Sequence

from packaging.version import Version

from wheelhouse.contents.forms import Contents
from wheelhouse.contents.history import fits, source_identity
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.contents.listing import in_order
from wheelhouse.contents.mirrors import Release
from wheelhouse.model.job_record import JobRecord
from wheelhouse.model.records import Closure, Library, Line, Package
from wheelhouse.model.specifiers import parse_version, pins_exactly
from wheelhouse.targets.target import PATCH_LEVELS, Target


class Selection:
    def __init__(self, targets: Sequence[Target], history: Sequence[Contents]) -> None:
        self._history = history
        self.inside: dict[str, list[Package]] = {}  # the files of the mirror, by project
        for package in (package for base in history for package in base.loose):
            if parse_version(package.version):
                self.inside.setdefault(package.name, []).append(package)
        self._proved: dict[Target, list[BundledTarget]] = {target: [] for target in targets}
        self._records: list[JobRecord] = []
        self._unwanted: set[Release] = set()
        # By target and project, the versions that cost nothing more, the newest first.
        self.preferred: dict[Target, dict[str, list[Version]]] = {target: {} for target in targets}

    def prefer_inside(self, unwanted: Iterable[Release], renewed: Iterable[str]) -> None:
        """`unwanted` are about to be removed from the mirror. The projects in `renewed` are chosen afresh."""
        self._unwanted.update(unwanted)
        for name in self.inside.keys() - set(renewed):
            for target in self.preferred:
                for package in self.inside[name]:
                    if fits(package, target):
                        self._prefer(target, name, Version(package.version))

    def prefer_pins(self, lines: Iterable[Line]) -> None:
        """An exact pin will be stocked in any case, so the roots before it can use it too."""
        for line in (line for line in lines if pins_exactly(line.requirement.specifier)):
            versions = filter(None, (parse_version(clause.version) for clause in line.requirement.specifier))
            for version in versions:
                for target in self.preferred:
                    if line.applies(target.markers()):
                        self._prefer(target, line.name, version)

    def add(self, bundled: BundledTarget, record: JobRecord) -> None:
        target = bundled.closure.target
        self._proved[target].append(bundled)
        self._records.append(record)
        for package in bundled.closure.packages:
            self._prefer(target, package.name, Version(package.version))

    def _prefer(self, target: Target, name: str, version: Version) -> None:
        versions = self.preferred[target].setdefault(name, [])
        if not (version in versions or version.is_prerelease or (name, version) in self._unwanted):
            versions.append(version)
            versions.sort(reverse=True)

    @property
    def is_empty(self) -> bool:
        return not self._records

    def has_inside(self, name: str, version: Version) -> bool:
        is_there = any(Version(package.version) == version for package in self.inside.get(name, ()))
        return is_there and (name, version) not in self._unwanted

    def clashes(self, package: Package) -> bool:
        """Whether the mirror would refuse this file, because it has a different file of that name."""
        known = {sha256 for base in self._history for sha256 in base.hashes_of(package.file.filename)}
        if not known or package.file.sha256 in known:
            return False
        if not (package.source and package.file.is_wheel):
            return True
        # The mirror keeps its first build of an unchanged source. Its list does not say what that source was.
        same_name = (old for old in self.inside.get(package.name, ()) if old.file.filename == package.file.filename)
        sources = {source_identity(old.source) for old in same_name} - {""}
        return bool(sources) and source_identity(package.source) not in sources

    def unions(self) -> list[BundledTarget]:
        """Return one entry for each target, in which a project may have several versions."""
        return [_union(target, parts) for target, parts in self._proved.items()]

    def record(self) -> JobRecord:
        records, options = self._records, {}
        for record in reversed(records):
            options.update(record.options)
        return JobRecord(
            requirements=tuple(sorted({line for record in records for line in record.requirements})),
            inputs=tuple(sorted({name for record in records for name in record.inputs})),
            targets=tuple(target.name for target in self._proved),
            options=dict(sorted(options.items())),
        )


def _union(target: Target, parts: Sequence[BundledTarget]) -> BundledTarget:
    closures = [part.closure for part in parts]
    by_file: dict[str, Package] = {}
    for package in (package for closure in closures for package in closure.packages):
        first = by_file.setdefault(package.file.filename, package)
        by_file[package.file.filename] = dataclasses.replace(
            first,
            extras=tuple(sorted({*first.extras, *package.extras})),
            requires={**package.requires, **first.requires},
            requested=tuple(sorted({*first.requested, *package.requested})),
        )
    patches = set(PATCH_LEVELS).intersection(*(closure.patches for closure in closures))
    union = Closure(
        target,
        in_order(by_file.values()),
        tuple(sorted(patches)) or (target.version.micro,),
        excluded=tuple(sorted({name for closure in closures for name in closure.excluded})),
        overrides=tuple(sorted({text for closure in closures for text in closure.overrides})),
        no_deps=any(closure.no_deps for closure in closures),
        replacements={old: new for closure in closures for old, new in closure.replacements.items()},
    )
    return BundledTarget(
        union,
        {role: tool for part in reversed(parts) for role, tool in part.tools.items()},
        _merged(library for part in parts for library in part.libraries),
        _merged(library for part in parts for library in part.optional_libraries),
        frozenset(name for part in parts for name in part.legacy_wheels),
    )


def _merged(libraries: Iterable[Library]) -> tuple[Library, ...]:
    found: dict[str, Library] = {}
    for library in libraries:
        needed_by = {*found.get(library.soname, library).needed_by, *library.needed_by}
        found[library.soname] = dataclasses.replace(library, needed_by=tuple(sorted(needed_by)))
    return tuple(found[soname] for soname in sorted(found))
