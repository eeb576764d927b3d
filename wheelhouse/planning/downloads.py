"""Gets the files that closures name, and checks them against the user's hashes."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import as_completed

from wheelhouse.errors import FetchError, WheelhouseError, not_fetched
from wheelhouse.host.hashing import is_listed
from wheelhouse.index.repository import Repository
from wheelhouse.model.records import Closure, DistFile, Fetched
from wheelhouse.resolve.releases import Release
from wheelhouse.resolve.solver import ChoiceListener
from wheelhouse.targets.target import Target


class DownloadAhead(ChoiceListener):
    def __init__(self, repository: Repository, target: Target) -> None:
        self._repository, self._target = repository, target

    def guessed(self, release: Release) -> None:
        self._repository.fetch_ahead((self._target.name, release.name), release.file, replacing=False)

    def pinned(self, release: Release) -> None:
        if release.file.is_wheel:
            self._repository.fetch_ahead((self._target.name, release.name), release.file)


def arrivals(
    repository: Repository, files: Iterable[DistFile], *, last: bool = True
) -> Iterator[tuple[DistFile, Fetched]]:
    """Yield each file as it arrives; those that fail are reported together. With `last`, all other downloads stop."""
    futures = {repository.fetch(file): file for file in files}
    if last:
        repository.drop_guesses()
    errors: list[WheelhouseError] = []
    for future in as_completed(futures):
        try:
            fetched = future.result()
        except WheelhouseError as error:
            errors.append(error)
        else:
            yield futures[future], fetched
    if errors:
        raise not_fetched(errors)


def is_vouched_for(file: DistFile, listed: frozenset[str] | None) -> bool:
    """Return whether the index's word alone gives the lock a sha256, and one that meets the user's hashes."""
    return bool(file.sha256) and (listed is None or f"sha256:{file.sha256}" in listed)


def with_measures(closure: Closure, fetched: Mapping[str, Fetched], hashes: Mapping[str, frozenset[str]]) -> Closure:
    """Return the closure with the real hash and size of each file in `fetched`, which is keyed by URL."""
    packages, problems = [], []
    for package in closure.packages:
        if package.build:
            tools = with_measures(dataclasses.replace(closure, packages=package.build.requires), fetched, {}).packages
            package = dataclasses.replace(package, build=dataclasses.replace(package.build, requires=tools))
        if found := fetched.get(package.file.url):
            # What was built here is checked against the hashes through its source.
            built = package.source and package.source.sha256 != found.sha256
            if package.name in hashes and not built and not is_listed(found, hashes[package.name]):
                listed = ", ".join(sorted(hashes[package.name])[:3])
                problems.append(f"{package.file.filename} is sha256:{found.sha256}; the requirements allow {listed}")
            file = dataclasses.replace(package.file, hashes={"sha256": found.sha256}, size=found.size)
            package = dataclasses.replace(package, file=file)
        packages.append(package)
    if problems:
        raise FetchError(
            "files differ from the hashes in the requirements",
            problems,
            "The file may be damaged or tampered with. Find the cause before you continue.",
        )
    return dataclasses.replace(closure, packages=tuple(packages))
