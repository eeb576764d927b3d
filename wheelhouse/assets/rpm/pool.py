"""All that a server has or could get, and which of it meets a dependency."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from wheelhouse.assets.rpm.dependencies import Dependency, Rich
from wheelhouse.assets.rpm.package import Rpm
from wheelhouse.assets.rpm.versions import Capability

FileFinder = Callable[[str], Iterable[Rpm]]


class Pool:
    def __init__(
        self, available: Sequence[Rpm], installed: Sequence[Rpm], arch: str, find_file: FileFinder = lambda path: ()
    ) -> None:
        """Index the packages.

        `available` has the most trusted first. `find_file` reads the repositories' whole lists of files.
        """
        self.installed, self.arch, self._find_file = installed, arch, find_file
        self._named: defaultdict[str, list[Rpm]] = defaultdict(list)
        self._providing: defaultdict[str, list[Rpm]] = defaultdict(list)
        self._answers: dict[Dependency, tuple[Rpm, ...]] = {}
        seen = set()
        for package in (*installed, *available):
            if (key := (package.name, package.evr, package.arch)) not in seen:
                seen.add(key)
                self._named[package.name].append(package)
                for name in {package.name, *(provided.name for provided in package.provides), *package.files}:
                    self._providing[name].append(package)

    def names(self) -> Iterable[str]:
        return self._named.keys()

    def named(self, name: str) -> list[Rpm]:
        return self._best_first(self._named.get(name, ()), name)

    def providers(self, dependency: Dependency) -> tuple[Rpm, ...]:
        """Return the packages that provide a dependency.

        For a plain term, or for terms that `with`, `without` and `or` join. The best comes first.
        """
        if dependency not in self._answers:
            found = self._joined(dependency) if isinstance(dependency, Rich) else self._plain(dependency)
            self._answers[dependency] = tuple(found)
        return self._answers[dependency]

    def is_native(self, package: Rpm) -> bool:
        return package.arch in (self.arch, "noarch")

    def _joined(self, rich: Rich) -> list[Rpm]:
        first, *others = map(self.providers, rich.parts)
        if rich.joiner == "or":
            return list(dict.fromkeys(package for part in (first, *others) for package in part))
        return [package for package in first if all((package in part) != (rich.joiner == "without") for part in others)]

    def _plain(self, wanted: Capability) -> list[Rpm]:
        found = self._providing.get(wanted.name, [])
        if wanted.name.startswith("/"):
            return self._best_first(self._with_file(wanted.name, found), "")
        if wanted.flags:
            found = [
                package
                for package in found
                if any(own.name == wanted.name and own.meets(wanted) for own in (package.identity, *package.provides))
            ]
        return self._best_first(found, wanted.name)

    def _with_file(self, path: str, found: list[Rpm]) -> list[Rpm]:
        listed = found or [*self._find_file(path)]
        versions = {(package.name, package.evr, package.arch) for package in listed}
        # A probe lists no files, so an installed package is taken to have those of its other versions.
        return [
            package
            for name in dict.fromkeys(package.name for package in listed)
            for package in self._named.get(name, ())
            if package.is_installed or (package.name, package.evr, package.arch) in versions
        ]

    def _best_first(self, packages: Iterable[Rpm], name: str) -> list[Rpm]:
        newest_first = sorted(packages, key=lambda package: package.evr.order, reverse=True)
        return sorted(
            newest_first,
            key=lambda package: (
                not package.is_installed,
                not self.is_native(package),
                package.name != name,
                len(package.name),  # as yum does: coreutils before coreutils-single
                package.name,
            ),
        )
