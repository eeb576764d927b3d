"""Takes releases out of a mirror: those that are named, and old ones that nothing needs."""

import functools
import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from wheelhouse.contents.mirrors import MirrorEntry, Release, entries_of, machines_of, projects_in
from wheelhouse.host.disk import NO_ROOM
from wheelhouse.host.text import some_of
from wheelhouse.mirroring.machine_view import MachineView
from wheelhouse.mirroring.machines import possible_machines
from wheelhouse.mirroring.store import Store
from wheelhouse.model.closure import Rules, runs_on
from wheelhouse.model.graph import discoverers, install_layers
from wheelhouse.model.records import Request
from wheelhouse.model.specifiers import matches_pattern
from wheelhouse.observer import Observer
from wheelhouse.targets.tags import ranking_for
from wheelhouse.targets.target import Target
from wheelhouse.wheels.metadata import Metadata, names_in, parse_metadata
from wheelhouse.wheels.reader import metadata_of


class Pruning:
    """Making one reads the mirror and chooses. `leaving` has the entries that are to go, by project."""

    def __init__(
        self, root: Path, remove: Sequence[str], keep: int | None, added: Collection[Release], observer: Observer
    ) -> None:
        """Plan what to remove.

        `keep` does not remove the releases in `added`.
        """
        self._root, self._observer = root, observer
        self._entries: dict[str, dict[Version, list[MirrorEntry]]] = {}
        for project in projects_in(root):
            for entry in sorted(entries_of(root, project), key=lambda entry: Version(entry.version), reverse=True):
                self._entries.setdefault(project, {}).setdefault(Version(entry.version), []).append(entry)
        self._metadata = functools.cache(self._read_metadata)
        everything = {(project, version) for project, versions in self._entries.items() for version in versions}
        self._removed = self._named(remove, everything)
        left = everything - self._removed
        kept = left if keep is None else self._newest(left, keep) | left.intersection(added)
        self.needed = self._needed_by(kept, left) - kept if kept != left else set()
        self._staying = kept | self.needed
        if left != everything:
            self._warn_of_breakage(everything, left)
        self.leaving = {
            project: [
                entry for version in versions if (project, version) not in self._staying for entry in versions[version]
            ]
            for project, versions in self._entries.items()
        }

    @property
    def places(self) -> list[str]:
        return sorted(entry.place for entries in self.leaving.values() for entry in entries)

    def carry_out(self, store: Store) -> None:
        """Remove the files.

        Dependents first, and pages before files, so that all a client sees can be installed.
        """
        try:
            self._remove(store)
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            store.make_room(self.places)  # on a full disk the new pages fit only after the files have gone
            self._remove(store)

    def _remove(self, store: Store) -> None:
        store.keep_out(self._removed)
        store.note_removal(self.places)
        for project in self._dependents_first:
            if leaving := self.leaving[project]:
                listed = (entry for entries in self._entries[project].values() for entry in entries)
                store.write_project(project, [entry for entry in listed if entry not in leaving])
        store.write_overview()
        store.finish_removal()

    def _named(self, patterns: Sequence[str], releases: set[Release]) -> set[Release]:
        found: set[Release] = set()
        for pattern in patterns:
            if not (
                matching := {release for release in releases if matches_pattern(pattern, release[0], str(release[1]))}
            ):
                self._observer.warn(f"the mirror has no release that matches --remove {pattern}")
            found |= matching
        return found

    def _newest(self, releases: set[Release], count: int) -> set[Release]:
        """Return the newest releases.

        A pre-release takes no final release's place: pip would not install it.
        """
        found: set[Release] = set()
        for project, versions in self._entries.items():
            present = [version for version in versions if (project, version) in releases]
            newest = [version for version in present if not version.is_prerelease][:count]
            found |= {(project, version) for version in (*present[:count], *newest)}
        for target, project in itertools.product(machines_of(self._root), self._entries):
            # An old server may be able to take none of the newest.
            usable = ((project, Version(entry.version)) for entry in self._best_entries(project, target))
            found.update(itertools.islice((release for release in usable if release in releases), 1))
        return found

    def _needed_by(self, kept: set[Release], among: set[Release]) -> set[Release]:
        """Return whatever pip would install with each, on any machine of the mirror's and with any extra."""
        unknown = [
            entry.filename
            for project, version in sorted(kept)
            for entry in self._entries[project][version][:1]
            if all(
                not entry.filename.endswith(".whl") and entry.requires is None
                for entry in self._entries[project][version]
            )
        ]
        if unknown:
            self._observer.warn(f"--keep cannot determine the dependencies of these sdists: {some_of(unknown)}")
        exposed, needed = self._exposed(kept, among - kept), set[Release]()
        views = [view for (view,) in self._views(among)]
        for view in views:
            for metadata in self._on(view, exposed):
                usable = [extra for extra in sorted(metadata.extras) if view.installs(metadata, extra)]
                for extras in dict.fromkeys([(), *((extra,) for extra in usable), tuple(usable)]):
                    needed.update(map(_release, view.installed_with(metadata, *extras)))
        nowhere = {(one, view.system): view for view in views for one in self._on(view, exposed - needed)}
        return needed | {_release(found) for (one, _), view in nowhere.items() for found in view.partial_closure(one)}

    def _warn_of_breakage(self, before: set[Release], after: set[Release]) -> None:
        exposed, broken = self._exposed(self._staying, before - after), set[Release]()
        for was, now in self._views(before, after):
            for one in self._on(now, exposed - broken):
                ways = [(), *((extra,) for extra in sorted(one.extras))]
                if any(not now.installs(one, *way) and was.installs(one, *way) for way in ways):
                    broken.add(_release(one))
        if names := [f"{project} {version}" for project, version in sorted(broken)]:
            self._observer.warn(
                "after the removal, these can no longer be installed, or an extra of theirs cannot: "
                f"{some_of(names, 20)}"
            )

    def _exposed(self, releases: set[Release], at_risk: set[Release]) -> set[Release]:
        """Return those whose projects may depend on one that is at risk."""
        direct = {dependent for project, _ in at_risk for dependent in self._dependents[project]}
        projects = discoverers(self._dependents, direct)
        return {release for release in releases if release[0] in projects}

    def _on(self, view: MachineView, releases: set[Release]) -> list[Metadata]:
        return [
            one for project in self._dependents_first for one in view.releases[project] if _release(one) in releases
        ]

    def _views(self, *states: set[Release]) -> Iterator[list[MachineView]]:
        """Yield one of each state of the mirror, for each machine that differs from the others."""
        seen, rules = set[object](), dict[object, Rules]()
        entries = [*self._all_entries()]
        # Machines differ only where a wheel's tags, a Requires-Python or a marker tells them apart.
        samples = {(*entry.filename.split("-")[2:], entry.requires_python): entry for _, entry in entries}.values()
        has_markers = any(";" in text for pair in entries for text in self._metadata(*pair).requires)
        for target in self._machines:
            markers, ranking = tuple(target.markers().values()) if has_markers else (), ranking_for(target)
            fitting = [entry for entry in samples if runs_on(entry.requires_python, target)]
            wheels = [entry for entry in fitting if ranking.rank(entry.filename) is not None]
            wheels.sort(key=lambda entry: ranking.rank(entry.filename) or 0)
            if (signature := (markers, tuple(fitting), tuple(wheels))) in seen:
                continue
            seen.add(signature)
            files = {project: [*self._best_entries(project, target)] for project in self._entries}
            releases = {project: [self._metadata(project, entry) for entry in files[project]] for project in files}
            yield [
                MachineView(
                    rules.setdefault(markers, Rules(Request(()), target)),
                    {project: [one for one in releases[project] if _release(one) in state] for project in releases},
                )
                for state in states
            ]

    def _best_entries(self, project: str, target: Target) -> Iterator[MirrorEntry]:
        """Yield the file that pip would take of each release that has one."""
        ranking = ranking_for(target)
        for entries in self._entries[project].values():
            ranks = {entry: ranking.rank(entry.filename) for entry in entries}
            wheels = sorted(
                (entry for entry in entries if ranks[entry] is not None), key=lambda entry: ranks[entry] or 0
            )
            sdists = [entry for entry in entries if not entry.filename.endswith(".whl")]
            yield from [entry for entry in (*wheels, *sdists) if runs_on(entry.requires_python, target)][:1]

    def _read_metadata(self, project: str, entry: MirrorEntry) -> Metadata:
        path, beside = self._root / entry.place, self._root / f"{entry.place}.metadata"
        if path.suffix != ".whl":
            return Metadata(project, entry.version, entry.requires_python, entry.requires or (), frozenset())
        own = parse_metadata(beside.read_bytes(), path.name) if beside.is_file() else metadata_of(path)
        return Metadata(project, entry.version, own.requires_python, own.requires, own.extras)

    @functools.cached_property
    def _machines(self) -> Sequence[Target]:
        return machines_of(self._root) or possible_machines(entry.filename for _, entry in self._all_entries())

    @functools.cached_property
    def _dependents(self) -> Mapping[str, Iterable[str]]:
        found: dict[str, set[str]] = {project: set() for project in self._entries}
        for project, entry in self._all_entries():
            for name in names_in(self._metadata(project, entry).requires) & found.keys():
                found[name].add(project)
        return found

    @functools.cached_property
    def _dependents_first(self) -> list[str]:
        return [project for layer in install_layers(self._dependents) for project in layer]

    def _all_entries(self) -> Iterator[tuple[str, MirrorEntry]]:
        for project, versions in self._entries.items():
            yield from ((project, entry) for entries in versions.values() for entry in entries)


@functools.lru_cache(maxsize=2**16)
def _release(metadata: Metadata) -> Release:
    return metadata.name, Version(metadata.version)
