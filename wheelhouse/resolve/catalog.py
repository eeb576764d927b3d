"""The releases that a target can take, and the order in which to try them."""

import functools
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from typing import Protocol

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelhouse.errors import BuildError, FetchError, UsageError, WheelhouseError
from wheelhouse.host.workers import settled
from wheelhouse.model.closure import Need, Rules, python_rejection, runs_on
from wheelhouse.model.graph import discoverers, path_to
from wheelhouse.model.records import Closure, DistFile, FileList, Listing
from wheelhouse.model.specifiers import all_of, pins_exactly
from wheelhouse.resolve.releases import INSTALLED, FileKind, Release, Releases
from wheelhouse.targets.tags import ranking_for
from wheelhouse.wheels.metadata import Metadata


class PackageProvider(Protocol):
    """Where listings and metadata come from. Each is fetched once, however often it is asked for."""

    def listing(self, name: str) -> Future[Listing]: ...

    def listing_of(self, name: str, urls: tuple[str, ...]) -> Future[Listing]: ...

    def metadata(self, file: DistFile) -> Future[Metadata]: ...


class Formats(msgspec.Struct, frozen=True):
    """--only-binary and --no-binary: project names, or ":all:". A name beats ":all:", as in pip."""

    only_binary: frozenset[str] = frozenset()
    no_binary: frozenset[str] = frozenset()

    @classmethod
    def read(cls, only_binary: Iterable[str], no_binary: Iterable[str]) -> "Formats":
        """From pip's syntax: names joined by commas, ":all:", and ":none:" to start afresh."""

        def names(values: Iterable[str]) -> frozenset[str]:
            found: set[str] = set()
            for word in ",".join(values).replace(",", " ").split():
                found = set() if word == ":none:" else {*found, word if word == ":all:" else canonicalize_name(word)}
            return frozenset(found)

        formats = cls(names(only_binary), names(no_binary))
        if both := sorted(formats.only_binary & formats.no_binary):
            raise UsageError(f"--only-binary and --no-binary both include {', '.join(both)}")
        return formats

    def takes_wheels(self, name: str) -> bool:
        return name in self.only_binary or self.no_binary.isdisjoint((name, ":all:"))

    def takes_sources(self, name: str) -> bool:
        return name in self.no_binary or self.only_binary.isdisjoint((name, ":all:"))


class UrlNeededError(WheelhouseError):
    """A release needs a project from a URL. Resolution starts again once that URL is a constraint."""

    def __init__(self, asker: Release, need: Need) -> None:
        super().__init__(f"{asker} needs {need.name} from a URL")
        self.asker, self.need = asker, need


class SourceError(BuildError):
    """A project's source cannot be read or built."""

    def __init__(self, name: str, summary: str, problems: Iterable[str], hint: str) -> None:
        super().__init__(summary, problems, hint)
        self.blocking = frozenset([name])


class Pin(msgspec.Struct, frozen=True):
    """What an earlier run took."""

    version: Version
    filename: str = ""
    sha256: str | None = None


class Preferences(msgspec.Struct, frozen=True):
    pre: bool = False
    exclude_newer: datetime | None = None
    kept: Mapping[str, Pin] = {}  # tried first
    formats: Formats = Formats(only_binary=frozenset({":all:"}))
    nearest: bool = False  # a pin that cannot stay moves as little as it can, and not to the newest release
    pinned_files: Mapping[str, str] = {}  # by name, the sha256 that an earlier run recorded
    objection: Callable[[str, Version], str] = lambda name, version: ""  # why a version may not be chosen
    preferred: Mapping[str, Sequence[Version]] = {}  # tried after `kept`, unless yanked
    cutoffs: Mapping[str, datetime | bool] = {}  # in place of `exclude_newer`; False: none

    def keeps(self, release: Release) -> bool:
        return release.name in self.kept and self.kept[release.name].version == release.version


class Catalog:
    """One target's view of a repository. Safe to use from several threads."""

    def __init__(self, repository: PackageProvider, rules: Rules, policy: Preferences) -> None:
        self.repository, self.rules, self.policy = repository, rules, policy
        self.ranking = ranking_for(rules.target)
        self._releases: dict[str, Releases] = {}
        self._needs: dict[tuple[Release, str], list[Need]] = {}
        self._bounds: dict[str, list[SpecifierSet]] = {}
        self.urls: dict[str, tuple[str, ...]] = {}
        self.hashes: dict[str, frozenset[str]] = {}
        for need in rules.roots:
            self._bounds.setdefault(need.name, []).append(need.specifier)
        for name, lines in rules.constraints.items():
            self._bounds.setdefault(name, []).extend(line.requirement.specifier for line in lines)
        for lines in (rules.lines, *rules.constraints.values(), *rules.overrides.values()):
            for line in lines:
                if line.url and line.url not in self.urls.get(line.name, ()):
                    self.urls[line.name] = (*self.urls.get(line.name, ()), line.url)
                if line.hashes:
                    self.hashes[line.name] = self.hashes.get(line.name, line.hashes) & line.hashes

    def outside_lock(self, name: str) -> bool:
        return bool(self.rules.request.sealed_by) and name not in self._bounds

    def request_listing(self, name: str) -> Future[Listing]:
        if name in self.rules.installed:  # no index is asked: the name may be private
            file = self._installed_file(name)
            return settled(Listing(name, [FileList([file.filename], lambda _: file)]))
        if name in self.urls or self.outside_lock(name):
            return self.repository.listing_of(name, self.urls.get(name, ()))
        return self.repository.listing(name)

    def listing(self, name: str) -> Listing:
        return self.request_listing(name).result()

    def metadata_in(self, closure: Closure) -> dict[str, Metadata]:
        """By project, as `walk` takes it."""
        return {package.name: self.repository.metadata(package.file).result() for package in closure.packages}

    def releases(self, name: str) -> Releases:
        if name not in self._releases:
            versions = self.listing(name).versions
            self._releases.setdefault(name, Releases(name, versions, functools.partial(self._best_file, name)))
        return self._releases[name]

    def release(self, name: str, version: Version) -> Release | None:
        """None where no file of that version will do."""
        return self.releases(name).get(version)

    def bounded(self, name: str, specifiers: Iterable[SpecifierSet]) -> SpecifierSet:
        """These specifiers and all that the user said of the project, as one."""
        return all_of((*specifiers, *self._bounds.get(name, ())))

    def choices(self, name: str, specifiers: Iterable[SpecifierSet], among: int = -1) -> Iterator[Release]:
        """The releases that may be taken under all these specifiers, best first. `among` only leaves some out.

        Sources come where no wheel matches, pre-releases where one is asked for or nothing else
        matches (PEP 440), and yanked files where an exact pin leaves nothing else (PEP 592).
        """
        releases, wanted = self.releases(name), (*specifiers, *self._bounds.get(name, ()))
        matching, above = releases.matching(wanted), 0
        if kept := self.policy.kept.get(name):
            if matching & among & releases.bit(kept.version) and (first := releases.get(kept.version)):
                yield first
            among &= ~releases.bit(kept.version)
            above = ~releases.older_than(kept.version) if self.policy.nearest else 0
        for version in self.policy.preferred.get(name, ()):
            release = releases.get(version) if matching & among & releases.bit(version) else None
            if release and release.file.yanked is None:
                yield release
                among &= ~releases.bit(version)
        early = matching & releases.prereleases
        if early and (self.policy.pre or any(specifier.prereleases for specifier in wanted)):
            early = 0
        tiers = [(kind, part) for part in (matching & ~early, early) for kind in (FileKind.WHEEL, FileKind.SOURCE)]
        for kind, part in (*tiers, (FileKind.YANKED_WHEEL, matching), (FileKind.YANKED_SOURCE, matching)):
            if kind is FileKind.YANKED_WHEEL and not any(map(pins_exactly, wanted)):
                return
            if next(releases.of_kind(kind, part), None):
                yield from releases.of_kind(kind, part & among & above, oldest_first=True)
                yield from releases.of_kind(kind, part & among & ~above)
                return

    def metadata(self, release: Release) -> Metadata:
        if release.is_installed:
            return self.rules.installed[release.name]
        try:
            return self.repository.metadata(release.file).result()
        except BuildError as error:  # never a reason to try an older release
            raise self.with_chain(error, release.name) from None

    def with_chain(self, error: WheelhouseError, name: str) -> SourceError:
        """The error, led by the requirements that bring the project in."""
        askers = {need.name: f"{need.origin} asks for {need}" for need in self.rules.roots}
        graph: dict[str, list[str]] = {}
        for (release, _), needs in list(self._needs.items()):
            graph.setdefault(release.name, []).extend(need.name for need in needs)
        path = path_to(name, discoverers(graph, askers))
        steps = [askers.get(path[0], path[0]), *(f"{one} needs {other}" for one, other in itertools.pairwise(path))]
        return SourceError(name, error.summary, ["; ".join(steps), *error.problems], error.hint)

    def flaw(self, release: Release) -> str:
        """Why the release's own metadata rules it out; empty if it does not."""
        metadata = self.metadata(release)
        if not runs_on(metadata.requires_python, self.rules.target):
            return python_rejection(metadata.requires_python, self.rules.target)
        try:
            is_itself = metadata.name == release.name and Version(metadata.version) == release.version
        except ValueError:
            is_itself = False
        return "" if is_itself else f"is named {metadata.name} {metadata.version} in its metadata, so pip refuses it"

    def needs(self, release: Release, extra: str = "") -> list[Need]:
        key = (release, extra)
        if key not in self._needs:
            needs = self.rules.needs(self.metadata(release), extra)
            for need in needs:
                if (need.url or need.name in self.rules.places) and need.name not in self.urls:
                    raise UrlNeededError(release, need)
            self._needs.setdefault(key, needs)
        return self._needs[key]

    def needs_read(self, releases: Collection[Release]) -> list[Need]:
        return [need for (release, _), needs in list(self._needs.items()) if release in releases for need in needs]

    def too_new(self, name: str, file: DistFile) -> bool:
        cutoff = self.policy.cutoffs.get(name, self.policy.exclude_newer)
        if not isinstance(cutoff, datetime) or file.index is None:
            return False
        try:
            uploaded = datetime.fromisoformat(file.uploaded or "")
        except ValueError:
            raise FetchError(
                f"--exclude-newer cannot be applied: {file.index} provides no upload time for {file.filename}",
                hint="Remove the option, pin the versions with -c, or use an index that provides upload times.",
            ) from None
        return uploaded.replace(tzinfo=uploaded.tzinfo or UTC) >= cutoff

    def hash_is_listed(self, name: str, file: DistFile) -> bool:
        """True also where only the download can tell."""
        if name not in self.hashes:
            return True
        listed = self.hashes[name]
        untested = any(entry.partition(":")[0] not in file.hashes for entry in listed)
        return untested or any(f"{algorithm}:{digest}" in listed for algorithm, digest in file.hashes.items())

    def rank(self, file: DistFile) -> int | None:
        return self.ranking.rank(file.filename)

    def _installed_file(self, name: str) -> DistFile:
        return DistFile(f"{name.replace('-', '_')}-{self.rules.installed[name].version}-py3-none-any.whl", INSTALLED)

    def _best_file(self, name: str, version: Version) -> DistFile | None:
        if name in self.rules.installed:
            return self._installed_file(name)
        if self.policy.objection(name, version):
            return None
        return self._best_wheel(name, version) or self._best_source(name, version)

    def _best_wheel(self, name: str, version: Version) -> DistFile | None:
        if name not in self.urls and not self.policy.formats.takes_wheels(name):
            return None
        files = self.listing(name).files(version, lambda filename: self.ranking.rank(filename) is not None)
        usable = [file for file in files if self._allowed(name, file)]
        best = min(usable, key=self._order, default=None) if len(usable) != 1 else usable[0]
        if best and best.index and (kept := self.policy.kept.get(name)) and kept.sha256:
            # A file that was added to a release later does not displace the one that has crossed.
            return next((file for file in usable if file.sha256 == kept.sha256 and file.yanked is None), best)
        return best

    def _best_source(self, name: str, version: Version) -> DistFile | None:
        if name not in self.urls and not self.policy.formats.takes_sources(name):
            return None
        files = self.listing(name).files(version, lambda filename: not filename.endswith(".whl"))
        usable = (file for file in files if self._allowed(name, file))
        return min(
            usable, key=lambda file: (file.yanked is not None, file.index is not None, file.filename), default=None
        )

    def _allowed(self, name: str, file: DistFile) -> bool:
        return (
            runs_on(file.requires_python, self.rules.target)
            and not self.too_new(name, file)
            and self.hash_is_listed(name, file)
        )

    def _order(self, file: DistFile) -> tuple[bool, int | None, int, bool, str]:
        parts = file.filename.split("-")
        build = re.match(r"\d{1,18}", parts[2]) if len(parts) == 6 else None
        later_build = -1 - int(build[0]) if build else 0
        return file.yanked is not None, self.rank(file), later_build, file.index is not None, file.filename
