"""All the repositories of one target, with what its server has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from wheelhouse.assets.rpm.dependencies import expand, terms_in
from wheelhouse.assets.rpm.installed import installed_packages
from wheelhouse.assets.rpm.modules import Modules
from wheelhouse.assets.rpm.package import Rpm
from wheelhouse.assets.rpm.pool import Pool
from wheelhouse.assets.rpm.repository import RpmRepository
from wheelhouse.assets.rpm.wanted import RpmRequest
from wheelhouse.errors import ResolutionError
from wheelhouse.targets.facts import Probe

_ALSO_RUNS = {"x86_64": ("i686", "i586", "i386"), "i686": ("i586", "i386"), "s390x": ("s390",)}


class RpmCatalog:
    def __init__(
        self, repositories: Sequence[RpmRepository], arch: str, probe: Probe | None, wanted: RpmRequest
    ) -> None:
        self._repositories, self._wanted = repositories, wanted
        self._file_owners: dict[str, list[Rpm]] | None = None
        arches = {arch, "noarch", *_ALSO_RUNS.get(arch, ())}
        self.homes = {package: repository for repository in repositories for package in repository.packages(arches)}
        self.modules = Modules()
        for repository in repositories:
            repository.read_modules(self.modules)
        local = [package for package in wanted.files if package.arch in arches]
        installed = installed_packages(probe.system_packages if probe else (), [*local, *self.homes])
        enabled = {**self.modules.streams_in_use(installed), **(probe.module_streams if probe else {})}
        for module, (stream, _) in wanted.streams.items():
            if enabled.setdefault(module, stream) != stream:
                raise ResolutionError(f"the server has the stream {module}:{enabled[module]}, and not {stream}")
        self.streams = self.modules.active(enabled)
        hotfixes = {package for package, home in self.homes.items() if home.source.module_hotfixes}
        available = self._by_priority(self.modules.visible(self.homes, self.streams, hotfixes))
        self.pool = Pool([*local, *available], installed, arch, self._owners_of)
        names = {package.name for package in self.homes}
        # Then a file that no repository has may be one of such a package's.
        self.has_unlisted = any(package.name not in names for package in installed)

    def libraries(self) -> dict[str, Rpm]:
        """Return the package that holds each shared library."""
        found: dict[str, Rpm] = {}
        mark = "()(64bit)" if "64" in self.pool.arch or self.pool.arch == "s390x" else ""
        for package in sorted(self.homes, key=lambda package: (len(package.name), package.name)):
            for name in (provided.name for provided in package.provides if ".so" in provided.name):
                if name.endswith(mark) and "(" not in name.removesuffix(mark):
                    found.setdefault(name.removesuffix(mark), package)
        return found

    def _by_priority(self, packages: Sequence[Rpm]) -> list[Rpm]:
        """Apply the priorities of the repositories.

        As in dnf, a repository with a lower number hides the others' packages of the same name.
        """
        best: dict[str, int] = {}
        for package in packages:
            priority = self.homes[package].source.priority
            best[package.name] = min(priority, best.get(package.name, priority))
        return [package for package in packages if self.homes[package].source.priority == best[package.name]]

    def _owners_of(self, path: str) -> list[Rpm]:
        """Find the packages that contain these files.

        The lists of files are large, so they are read once, and only if needed.
        """
        if self._file_owners is None:
            self._file_owners = defaultdict(list)
            paths = set(self._paths_in_use())
            by_checksum = {package.location.checksum: package for package in self.homes if package.location}
            for checksum, found in (row for repository in self._repositories for row in repository.files(paths)):
                if checksum in by_checksum:
                    self._file_owners[found].append(by_checksum[checksum])
        return self._file_owners.get(path, [])

    def _paths_in_use(self) -> Iterator[str]:
        written = {
            capability
            for package in (*self.homes, *self._wanted.files)
            for capability in (*package.requires, *package.conflicts)
            if "/" in capability.name
        }
        for dependency in (*map(expand, written), *self._wanted.words.values()):
            yield from (term.name for term in terms_in(dependency))
