"""Chooses what crosses for one source and one target: an earlier wheel, a sandbox's, the host's, or the source."""

from collections.abc import Callable, Mapping, Sequence

from packaging.version import Version

from wheelhouse.errors import BuildError
from wheelhouse.model.records import DistFile, Package, ServerBuild
from wheelhouse.model.url import local_path
from wheelhouse.sources import on_server
from wheelhouse.sources.backend import Site
from wheelhouse.sources.built import Built
from wheelhouse.sources.context import BuildContext
from wheelhouse.sources.failures import FailsEverywhereError
from wheelhouse.sources.repository import SourceRepository
from wheelhouse.targets.tags import ranking_for
from wheelhouse.targets.target import Target
from wheelhouse.wheels.native.binaries import rejections


class Crossing:
    def __init__(
        self,
        package: Package,
        target: Target,
        versions: Mapping[str, str],
        sources: SourceRepository,
        context: BuildContext,
    ) -> None:
        """Prepare the build for one target.

        `versions` are those of the whole closure.
        """
        self._package, self._target, self._versions, self._sources = package, target, versions, sources
        self._project = sources.project(package.file)
        self._context, self._label = context, f"{package.name} {package.version}"
        self._on_host: Built | None = None

    def wheel(self) -> DistFile | None:
        """Return the wheel for the target, or None if the server has to build it."""
        if self._package.name in self._context.options.build_on_server:
            return None
        if earlier := self._earlier_wheel():
            return earlier
        if (self._project.traits.compiles or self._project.needs_trust) and (sandbox := self._sandbox()):
            return self._sandbox_first(sandbox)
        try:
            wheel, doubt = self._host_wheel()
        except BuildError as error:
            if sandbox := self._sandbox():
                return self._sandbox_wheel(sandbox)
            host = self._context.host
            if (
                isinstance(error, FailsEverywhereError)
                or self._project.needs_trust
                or not self._project.traits.compiles
            ):
                raise
            if host.target.system == self._target.system and host.has_compiler:
                raise
            untried = (
                "cannot be compiled on this machine, so its build is not tested; use --build-in to build it before "
                "the transfer"
            )
            self._warn(". ".join([untried, *error.hint.splitlines()[-1:]]))
            return None
        if not wheel and (sandbox := self._sandbox()):
            return self._sandbox_wheel(sandbox)
        if doubt:
            self._warn(
                f"is included as source: the wheel built on this machine {doubt}. To build it before the transfer, "
                "pass --build-in"
            )
        return wheel

    def as_source(self, closure_of: Callable[[Sequence[str]], tuple[Package, ...]]) -> tuple[DistFile, ServerBuild]:
        """Package the source for a build on the server.

        `closure_of` resolves build requirements for the target.
        """
        project, built, sdist = self._project, self._on_host, self._package.file
        if compiles := on_server.must_compile(project, built):
            on_server.insist_on_toolchain(self._label, self._target, built, self._context)
        if compiles and not built and project.traits.compiles_sometimes:
            compiles = False  # or the installer would refuse a server with no compiler, which may well do
            self._warn("may need a C compiler on the server; this is only known when it is built")
        if project.provenance.kind != "sdist" or project.provenance.subdirectory:
            sdist = project.file_of(project.sdist())
            if built:  # an sdist that leaves out a header would fail only on the server
                self._sources.project(sdist).wheel(self._context.host, self._versions)
        for warning in on_server.doubts(project, self._label, built):
            self._context.observer.warn(warning)
        return sdist, ServerBuild(closure_of(project.build_requirements(self._versions)), compiles)

    def _sandbox(self) -> Site | None:
        return self._context.sandboxes.site_for(self._target)

    def _earlier_wheel(self) -> DistFile | None:
        traits, earlier = self._project.traits, self._context.earlier
        varies = traits.compiles or traits.varies_by_system or traits.varies_by_python
        for package, kept in earlier.built_from(self._project.provenance):
            file = DistFile(package.file.filename, kept.path.as_uri(), {"sha256": kept.sha256}, kept.size)
            is_same = Version(package.version) == Version(self._package.version)  # a new tag may change it
            is_for_here = not (varies and file.filename.endswith("-any.whl")) or earlier.went_to(self._target, package)
            if is_same and is_for_here and not self._rejections(file):
                self._context.observer.detail(f"{file.filename} is reused from an earlier build")
                return file
        return None

    def _sandbox_first(self, sandbox: Site) -> DistFile:
        """Build in the test system first. With only --like, a wheel from this machine is used if that fails."""
        try:
            return self._sandbox_wheel(sandbox)
        except BuildError as failure:
            try:
                wheel = None if self._context.options.build_in else self._host_wheel()[0]
            except BuildError:
                wheel = None
            if wheel is None:
                raise failure from None
            return wheel

    def _sandbox_wheel(self, sandbox: Site) -> DistFile:
        project = self._project
        if project.needs_git:  # an sdist has its version in it
            project = self._sources.project(project.file_of(project.sdist()))
        built = project.wheel(sandbox, self._versions)
        wheel = project.file_of(built)
        if problems := self._rejections(wheel, built):
            summary = (
                f"the wheel of {self._label} that was built {sandbox.place} is not compatible with {self._target.name}"
            )
            raise BuildError(summary, problems, "Use --build-in with a system that is not newer than the server.")
        if doubt := self._doubt(built, sandbox):
            self._warn(" ".join([f"was built {sandbox.place}, and its wheel {doubt}.", *built.missing]))
        return wheel

    def _host_wheel(self) -> tuple[DistFile | None, str]:
        """Return the wheel if it is right for the target; else any reason that its name and its binaries would not
        give.
        """
        built = self._on_host = self._project.wheel(self._context.host, self._versions)
        wheel = self._project.file_of(built)
        if self._rejections(wheel, built):
            return None, "" if built.has_binaries else self._doubt(built, self._context.host)
        doubt = self._doubt(built, self._context.host)
        return None if doubt else wheel, doubt

    def _rejections(self, wheel: DistFile, built: Built | None = None) -> list[str]:
        """Return why the target would not install it, or not load it."""
        if ranking_for(self._target).rank(wheel.filename) is None:
            return [f"{wheel.filename} is for another Python or system"]
        if wheel.filename.endswith("-any.whl") and not (
            self._project.traits.compiles or (built and built.made_binaries)
        ):
            return []  # any program in it came with the source, and no other build would change that
        path = local_path(wheel.url)
        assert path
        return rejections(path, self._target, wheel.filename)

    def _doubt(self, built: Built, site: Site) -> str:
        """Return what a build on the target might do better."""
        traits, target = self._project.traits, self._target
        is_other_system = site.target.markers()["platform_system"] != target.markers()["platform_system"]
        is_other_python = site.target.python[0] != target.python[0]
        if built.lost_extensions:
            return f"is missing {', '.join(built.lost_extensions)}, which did not compile"
        if built.is_tuned:
            return "is optimized for this machine's CPU (-march=native)"
        # A source may choose not to compile, as pyinotify does, and would choose the same on the target.
        is_by_choice = site.has_compiler and not (built.tried_to_compile or traits.has_plain_extension)
        if traits.compiles and not built.has_binaries and (is_other_system or is_other_python or not is_by_choice):
            return "has no compiled code, although its source has some"
        if (traits.varies_by_system and is_other_system) or (traits.varies_by_cpu and site.target.cpu != target.cpu):
            return "contains files that its setup.py selected for another system"
        if traits.chooses_otherwise(site.target.python, target.python):
            return "contains files that its setup.py selected for another Python"
        return ""

    def _warn(self, text: str) -> None:
        self._context.observer.warn(f"{self._label} {text}")
