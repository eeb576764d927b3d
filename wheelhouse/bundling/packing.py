"""Fills a staging folder with wheels, proves them, and adds the files that make it a bundle."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from wheelhouse import offline
from wheelhouse.bundling import legacy, proof, texts
from wheelhouse.bundling.cargo_texts import readme_part
from wheelhouse.bundling.files import arrivals, with_measures
from wheelhouse.bundling.incoming import LARGE, Incoming
from wheelhouse.bundling.libraries import library_warnings, outside_libraries
from wheelhouse.bundling.manifest import Load, carried, render_manifest, tool_member, wheel_member
from wheelhouse.bundling.overlaps import overlap_warnings
from wheelhouse.bundling.pylock import lock_name, render_pylock
from wheelhouse.bundling.staging import Staging
from wheelhouse.bundling.survey import Survey
from wheelhouse.bundling.tools import refused_wheels
from wheelhouse.cargo.records import Cargo
from wheelhouse.errors import BundleError
from wheelhouse.index.download import Fetched
from wheelhouse.index.transfer import Echo
from wheelhouse.model import Closure, DistFile
from wheelhouse.offline.manifest import MANIFEST
from wheelhouse.resolve.catalog import Catalog
from wheelhouse.sources.workshop import Workshop


class Packer:
    def __init__(self, workshop: Workshop, staging: Staging) -> None:
        self._workshop, self._repository, self._staging = workshop, workshop.repository, staging
        self._fetched: dict[str, Fetched] = {}  # by URL
        self.words: dict[str, proof.OwnWord] = {}  # by file name
        self._survey = Survey(self._repository.cache)
        self._incoming: dict[str, Incoming] = {}  # by URL
        self._draft_names = map(str, itertools.count())
        self._repository.echo_for = self._expect

    def close(self) -> None:
        self._survey.close()
        while self._incoming:
            self._incoming.popitem()[1].close()

    def _expect(self, file: DistFile) -> Echo | None:
        if not file.is_wheel or (file.size or LARGE) < LARGE:
            return None
        if abandoned := self._incoming.get(file.url):
            abandoned.close()
        begin_preview = self._survey.begin_preview if self._survey.covers(file) else None
        self._incoming[file.url] = Incoming(self._staging.drafts / next(self._draft_names), begin_preview)
        return self._incoming[file.url].echo

    def stage(self, closures: Iterable[Closure], tools: Iterable[Closure]) -> None:
        """Make the staged wheels exactly these, reading each as soon as it has arrived."""
        wanted = [(member, each.file) for closure in closures for member, each in carried(closure.packages)]
        wanted += [(tool_member(each), each.file) for closure in tools for each in closure.packages]
        members: dict[str, set[str]] = {}
        for member, file in wanted:
            members.setdefault(file.url, set()).add(member)
        for member in self._staging.sums.keys() - {member for member, _ in wanted}:
            self._staging.discard(member)
        for file, fetched in arrivals(self._repository, (file for _, file in wanted)):
            self._fetched[file.url] = fetched
            incoming = self._incoming.pop(file.url, None)
            draft = incoming.path if incoming and incoming.close() == fetched.size > 0 else None
            previews = incoming.previews() if incoming and draft else {}
            for member in members[file.url]:
                if member not in self._staging.sums:
                    if draft:
                        staged = self._staging.adopt(member, draft, fetched.sha256)
                        draft = None  # it has moved, so a second member is copied
                    else:
                        staged = self._staging.copy(member, fetched.path, fetched.sha256)
                    self.words[file.filename] = self._own_word(file, staged)
                elif self._staging.sums[member] != fetched.sha256:
                    raise BundleError(f"two different files are both named {file.filename}")
            self._survey.begin(file, fetched, self.words[file.filename].binaries, previews)

    def _own_word(self, file: DistFile, staged: Path) -> proof.OwnWord:
        if not file.is_wheel:
            return proof.OwnWord(b"", self._workshop.project(file).metadata)
        return proof.read_own_word(staged, unvouched=not file.hashes)

    def misdescribed(self, closures: Iterable[Closure]) -> list[DistFile]:
        """The wheels whose own metadata is not what their index said it was."""
        files = {package.file.url: package.file for closure in closures for package in closure.packages}
        said = self._workshop.metadata
        return [file for file in files.values() if said(file).result() != self.words[file.filename].metadata]

    def load(self, catalog: Catalog, closure: Closure, tools: Mapping[str, Closure]) -> Load:
        patches = set(closure.patches).intersection(*(tool.patches for tool in tools.values()))
        measured = with_measures(closure, self._fetched, catalog.hashes)
        return Load(
            dataclasses.replace(measured, patches=tuple(sorted(patches))),
            {role: with_measures(tool, self._fetched, {}).packages[0] for role, tool in tools.items()},
            *outside_libraries(closure, self._survey.needs(closure)),
            frozenset(refused_wheels(self._repository, closure, tools) if legacy.ROLE in tools else ()),
        )

    def warnings(self, load: Load, cargo: Cargo) -> Iterator[str]:
        """What will install, and may then not work."""
        closure = load.closure
        yield from library_warnings(closure.target, load.libraries, cargo)
        yield from self._survey.misfit_warnings(closure)
        files = {package.name: self.words[package.file.filename].files for package in closure.packages}
        yield from overlap_warnings(closure, files)

    def prove(self, catalogs: Sequence[Catalog], loads: Sequence[Load]) -> None:
        pairs = zip(catalogs, loads, strict=True)
        faults = [fault for catalog, load in pairs for fault in proof.faults(load.closure, catalog.rules, self.words)]
        if faults:
            raise BundleError("the bundle would not install, so it was not written", faults)

    def describe(self, loads: Sequence[Load], cargo: Cargo) -> None:
        """Write everything that is not a wheel."""
        write = self._staging.write
        write(MANIFEST, render_manifest(loads, cargo))
        write("README.txt", texts.render_readme(loads, cargo) + readme_part(cargo))
        for closure in (load.closure for load in loads):
            write(lock_name(closure.target), render_pylock(closure, lambda package: {"path": wheel_member(package)}))
            write(texts.requirements_name(closure.target), texts.render_requirements(closure))
        code = Path(offline.__file__).parent
        for source in code.rglob("*.py"):
            name = source.relative_to(code).as_posix()
            member = "install.py" if name == "launcher.py" else f"tools/wheelhouse_offline/{name}"
            write(member, source.read_text(encoding="utf-8"))
        (self._staging.folder / "wheels").mkdir(exist_ok=True)
