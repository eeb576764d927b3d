"""Turns what is given by its place (a folder, a repository or a URL) into lines that the resolver can take."""

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelhouse.errors import BuildError, FetchError, InputError, ResolutionError, WheelhouseError
from wheelhouse.model.closure import Need, Rules
from wheelhouse.model.records import Line, Request, Source
from wheelhouse.model.url import filename_in
from wheelhouse.planning.adding import with_base
from wheelhouse.planning.obstacles import as_one
from wheelhouse.resolve.releases import Release
from wheelhouse.sources.repository import SourceRepository
from wheelhouse.targets.target import Target
from wheelhouse.wheels.metadata import Metadata, dependencies


class Placer:
    def __init__(self, sources: SourceRepository, target: Target) -> None:
        self._sources, self._target = sources, target
        self.obstacles: list[WheelhouseError] = []  # the sources that could not be read, and were left out

    def in_lines(self, request: Request) -> Request:
        """Return the request as it reads on the target, with no source left in it."""
        only_where = (*request.only_where, *(request.base.only_where if request.base else ()))
        kept = {line.name for line in only_where if line.applies(self._target.markers())}
        dropped = {line.name for line in only_where} - kept
        request = msgspec.structs.replace(request, excluded=request.excluded | dropped)
        return self._with_alternatives(self._with_roots_placed(self._with_sources_named(request)))

    def constraint_for(self, rules: Rules, asker: Release, need: Need) -> Line:
        """Return where a dependency comes from that no index is to give."""
        place = rules.places.get(need.name)
        return self._placed(place) if place else msgspec.structs.replace(self._url_line(asker, need), is_derived=True)

    def _with_sources_named(self, request: Request) -> Request:
        markers = {**self._target.markers(), "extra": ""}
        sources = [
            source for source in request.sources if not source.marker or source.marker.evaluate_prepared(markers)
        ]
        lines, left_out, unreadable = [], [], set[str]()
        for source in sources:
            try:
                if canonicalize_name(source.name or "") not in request.excluded:
                    lines.append(self._named(source))
            except BuildError as error:
                self.obstacles.append(error)
                unreadable.add(canonicalize_name(source.name or ""))
        if "" in unreadable:  # whoever needs it by name would get a namesake from an index
            raise as_one(self.obstacles)
        if request.deps_only:  # the user's own folders; failing those, whatever source was named
            folders = [line for line in lines if self._sources.identify(line.url or "").provenance.kind == "folder"]
            left_out = folders or lines
        roots = [*request.roots, *(line for line in lines if line not in left_out)]
        roots += [dependency for line in left_out for dependency in self._dependency_lines(line, request)]
        excluded = request.excluded | unreadable | {line.name for line in left_out}
        named = with_base(msgspec.structs.replace(request, roots=tuple(roots), sources=(), excluded=excluded))
        for line in request.base.constraints if request.base else ():
            if line.url and line in named.constraints and not filename_in(line.url).endswith(".whl"):
                self._sources.identify(line.url)
        return named

    def _with_roots_placed(self, request: Request) -> Request:
        rules = Rules(request, self._target)
        names = {line.name for line in rules.lines} - {line.name for line in rules.lines if line.url}
        lines = [self._placed(source) for name, source in rules.places.items() if name in names]
        return msgspec.structs.replace(request, constraints=(*request.constraints, *lines))

    def _with_alternatives(self, request: Request) -> Request:
        """Turn alternative version ranges into one specifier.

        No specifier has an "or", so each listed version that meets no alternative is ruled out by itself.
        """
        lines = []
        for line in (*request.roots, *request.constraints):
            if line.any_of and line.name not in request.excluded and line.applies(self._target.markers()):
                if any(override.name == line.name for override in request.overrides):
                    continue
                listed = line.requirement.specifier.filter(self._sources.listing(line.name).result().versions, True)
                gaps = [f"!={v}" for v in listed if not any(one.contains(v, prereleases=True) for one in line.any_of)]
                lines += [Line(Requirement(line.name + ",".join(gaps)), line.origin, is_derived=True)] if gaps else []
        return msgspec.structs.replace(request, constraints=(*request.constraints, *lines))

    def _placed(self, source: Source) -> Line:
        """Turn a dependency with a location into a constraint. Whoever needs it asks for the extras."""
        return msgspec.structs.replace(
            self._named(msgspec.structs.replace(source, extras=frozenset())), is_derived=True
        )

    def _named(self, source: Source) -> Line:
        try:
            metadata = self._sources.identify(source).metadata
        except BuildError as error:
            raise BuildError(error.summary, [f"{source.origin} asks for it", *error.problems], error.hint) from None
        if source.name and canonicalize_name(source.name) != metadata.name:
            raise InputError(f"{source.origin} asks for {source.name}, but the source there is {metadata.name}")
        requirement = Requirement(f"{metadata.name}[{','.join(source.extras)}]=={metadata.version}")
        return Line(requirement, source.origin, source.hashes, source.url)

    def _dependency_lines(self, line: Line, request: Request) -> list[Line]:
        placed = {source.name for source in request.places} | {one.name for one in request.constraints if one.url}
        metadata: Metadata = self._sources.identify(line.url or "").metadata
        extras = ["", *sorted(map(canonicalize_name, line.requirement.extras))]
        lines, origin = [], f"{metadata.name} {metadata.version}"
        seen = set(extras)
        for extra in extras:  # grows, where one extra names the project with another
            for requirement in (
                dependency.requirement for dependency in dependencies(metadata, self._target.markers(), extra)
            ):
                if canonicalize_name(requirement.name) == metadata.name:
                    extras += (further := sorted(set(map(canonicalize_name, requirement.extras)) - seen))
                    seen.update(further)
                elif requirement.url and canonicalize_name(requirement.name) not in placed:
                    lines.append(
                        self._located(requirement.name, requirement.url, origin, frozenset(requirement.extras))
                    )
                else:
                    lines.append(Line(requirement, origin))
        return lines

    def _url_line(self, asker: Release, need: Need) -> Line:
        url = (need.url or "").replace("${", "$%7B")  # a package may not ask for this host's variables
        is_remote = not asker.file.url.startswith("file:")
        if not url.startswith(("http:", "https:", "git+", "file:")) or (is_remote and url.startswith("file:")):
            raise ResolutionError(
                f"{asker} needs {need.name} from {url[:200]}, which is not an allowed location for a dependency",
                hint=f"Supply {need.name} yourself, or get it from the index with --override {need.name}.",
            )
        try:
            line = self._located(need.name, url, str(asker), frozenset())
            listing = self._sources.listing_of(need.name, (url,)).result()
            for file in (file for version in listing.versions for file in listing.files(version)):
                self._sources.metadata(file).result()
        except FetchError as error:
            error.problems = (f"{asker} needs {need.name} from that URL", *error.problems)
            cure = f"To get it from an index or a folder (-f) instead, pass --override {need.name}."
            error.hint = "\n".join(filter(None, [error.hint, cure]))
            raise
        return line

    def _located(self, name: str, url: str, origin: str, extras: frozenset[str]) -> Line:
        if filename_in(url).endswith(".whl"):
            return Line(Requirement(f"{name}[{','.join(extras)}]"), origin, url=url)
        return self._named(Source(url, origin, name, extras))
