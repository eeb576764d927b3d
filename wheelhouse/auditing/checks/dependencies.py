"""Finds the dependencies that a requirements file does not pin, so that they are looked up too."""

from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheelhouse.assets.kind import AssetComponent, Purl
from wheelhouse.auditing.checks.available import AvailableWheels
from wheelhouse.auditing.findings import Omission, Weight
from wheelhouse.auditing.subjects.locks import holds
from wheelhouse.auditing.subjects.subject import Subject
from wheelhouse.errors import BadWheelError
from wheelhouse.inputs.locks import LockEntry
from wheelhouse.targets.target import Target
from wheelhouse.wheels.metadata import Metadata, dependencies

_KIND = "unpinned dependency"
_ADVICE = "pass a folder of wheels with -f, add --online, or audit a lock"


def add_dependencies(subject: Subject, available: AvailableWheels, targets: Sequence[Target]) -> None:
    """Add each one at the newest version that is available, which is what pip would install."""
    walks = [_Walk(subject, available, target) for target in targets]
    for walk in walks:
        walk.run()
    for name, version in sorted({(name, found.version) for walk in walks for name, found in walk.found.items()}):
        purl = Purl("pypi", None, name, version)
        subject.others.append(AssetComponent(_KIND, name, f"{purl}#unpinned", version=version, purl=purl))
    if absent := sorted({name for walk in walks for name in walk.absent}):
        subject.omissions.append(Omission(f"needed, but not pinned and not found; {_ADVICE}", tuple(absent)))
    if unread := sorted({name for walk in walks for name in walk.unread}):
        # Once a file has hashes, pip installs nothing that the file does not list.
        weight = Weight.LISTED if all(entry.hashes for entry in subject.open_pins) else Weight.PARTIAL
        subject.omissions.append(Omission(f"their dependencies are not known; {_ADVICE}", tuple(unread), weight))


class _Walk:
    def __init__(self, subject: Subject, available: AvailableWheels, target: Target) -> None:
        self._subject, self._available, self._target, self._markers = subject, available, target, target.markers()
        self._pinned: dict[str, Metadata | None] = {}
        self._ranges: dict[str, SpecifierSet] = {}
        self.found: dict[str, Metadata] = {}
        self.absent: set[str] = set()
        self.unread: set[str] = set()

    def run(self) -> None:
        entries = [entry for entry in self._subject.open_pins if holds(entry.marker, self._markers)]
        self._pinned = {entry.name: self._metadata_of(entry) for entry in entries}
        self.unread = {entry.label for entry in entries if self._pinned[entry.name] is None}
        todo = [(self._pinned[entry.name], extra) for entry in entries for extra in ("", *entry.extras)]
        seen = set()
        for metadata, extra in todo:  # which grows
            if metadata and (metadata, extra) not in seen:
                seen.add((metadata, extra))
                for need in self._needs(metadata, extra):
                    chosen = self._choose(need)
                    todo += [(chosen, name) for name in ("", *map(canonicalize_name, need.extras))]

    def _metadata_of(self, entry: LockEntry) -> Metadata | None:
        component = self._subject.component(entry.label, entry.version, entry.origin)
        if component.description:
            return component.description.metadata
        if entry.version is None or entry.direct:
            return None
        return self._available.newest_on_index(entry.name, SpecifierSet(entry.specifier), self._target)

    def _needs(self, metadata: Metadata, extra: str) -> Iterator[Requirement]:
        try:
            yield from (dependency.requirement for dependency in dependencies(metadata, self._markers, extra))
        except BadWheelError:
            self.unread.add(metadata.name)

    def _choose(self, need: Requirement) -> Metadata | None:
        name = canonicalize_name(need.name)
        if name in self._pinned:
            return self._pinned[name]
        self._ranges[name] = allowed = self._ranges.get(name, SpecifierSet()) & need.specifier
        if name in self.found and allowed.contains(self.found[name].version, prereleases=True):
            return self.found[name]
        if need.url or not (metadata := self._available.newest(name, allowed, self._target)):
            self.absent.add(name)
            return None
        self.found[name] = metadata
        return metadata
