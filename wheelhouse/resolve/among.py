"""Resolution among releases whose metadata is already known, as those of a folder or a mirror."""

import contextlib
from collections.abc import Callable, Sequence
from concurrent.futures import Future

import msgspec

from wheelhouse.errors import BadWheelError, ResolutionError
from wheelhouse.host.workers import settled
from wheelhouse.model.closure import Reach, Rules, walk
from wheelhouse.model.records import DistFile, FileList, Listing
from wheelhouse.model.specifiers import parse_version
from wheelhouse.observer import Observer
from wheelhouse.resolve.catalog import Catalog, Preferences, UrlNeededError
from wheelhouse.resolve.solver import Solver
from wheelhouse.wheels.metadata import Metadata

Releases = Callable[[str], Sequence[Metadata]]  # those of a project that the target can take, the newest first
Choice = dict[str, Metadata]


class _Known:
    def __init__(self, releases: Releases) -> None:
        self._releases, self._listings = releases, dict[str, Future[Listing]]()
        self.by_filename: dict[str, Metadata] = {}

    def listing(self, name: str) -> Future[Listing]:
        if name not in self._listings:
            named = {
                f"{name.replace('-', '_')}-{version}-py2.py3-none-any.whl": release
                for release in reversed(self._releases(name))
                if (version := parse_version(release.version))
            }
            self.by_filename |= named
            files = [DistFile(filename, filename) for filename in named]
            self._listings[name] = settled(Listing(name, [FileList([*named], files.__getitem__)]))
        return self._listings[name]

    def listing_of(self, name: str, urls: tuple[str, ...]) -> Future[Listing]:
        return self.listing(name)

    def metadata(self, file: DistFile) -> Future[Metadata]:
        return settled(self.by_filename[file.filename])


def solve_among(rules: Rules, releases: Releases) -> Choice | None:
    """Resolve among the given releases. Return None if no choice satisfies every requirement."""
    known = _Known(releases)
    with contextlib.suppress(ResolutionError, BadWheelError, UrlNeededError):
        closure = Solver(Catalog(known, rules, Preferences())).solve(Observer())
        return {package.name: known.by_filename[package.file.filename] for package in closure.packages}
    return None


def best_choices(rules: Rules, releases: Releases) -> list[tuple[Choice, Reach]]:
    """Return one choice for all the roots or, failing that, one for each.

    A reach has the faults that no choice avoids.
    """
    if (choice := solve_among(rules, releases)) is not None:
        return [(choice, walk(rules, choice))]
    if len(rules.lines) < 2:
        return [_nearest(rules, releases)]
    alone = (Rules(msgspec.structs.replace(rules.request, roots=(line,)), rules.target) for line in rules.lines)
    return [found for one in alone for found in best_choices(one, releases)]


def _nearest(rules: Rules, releases: Releases) -> tuple[Choice, Reach]:
    """Give each project the newest release that satisfies the first requirement on it."""
    choice: Choice = {}
    while True:
        reach = walk(rules, choice)
        needs = [*rules.roots, *(need for needs in reach.needs.values() for need in needs)]
        if not (open_names := {need.name for need in needs if need.name not in choice and releases(need.name)}):
            return choice, reach
        for name in open_names:
            wanted = [need.specifier for need in needs if need.name == name]
            choice[name] = max(
                releases(name),
                key=lambda one: sum(allowed.contains(one.version, prereleases=True) for allowed in wanted),
            )
