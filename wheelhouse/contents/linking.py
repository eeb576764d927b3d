"""Links each package to its dependencies, also where a project has several versions, as in a stock."""

import contextlib
from collections.abc import Iterable

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from wheelhouse.model.records import Package
from wheelhouse.model.specifiers import parse_version


class Links:
    def __init__(self, packages: Iterable[Package]) -> None:
        self._versions: dict[str, list[Package]] = {}
        for package in sorted(packages, key=lambda one: parse_version(one.version) or Version("0"), reverse=True):
            self._versions.setdefault(package.name, []).append(package)

    def dependencies(self, package: Package) -> list[Package]:
        """Return, for each requirement, the newest version that meets it."""
        return [self._best(name, text) for name, text in package.requires.items() if name in self._versions]

    def _best(self, name: str, requirement: str) -> Package:
        versions = self._versions[name]
        if len(versions) > 1:
            with contextlib.suppress(InvalidRequirement):
                allowed = Requirement(requirement).specifier
                return next((one for one in versions if allowed.contains(one.version, prereleases=True)), versions[0])
        return versions[0]
