"""One source, and what can be made from it. Every result of running its code is cached."""

import functools
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from packaging.utils import canonicalize_name

from wheelhouse.errors import BuildError
from wheelhouse.model.records import DistFile, Provenance, sdist_release
from wheelhouse.sources import declarations, path_dependencies, repack
from wheelhouse.sources.backend import Backend, Copy, HookError, Site
from wheelhouse.sources.built import Built, keep_wheel
from wheelhouse.sources.commands import without_package_manager
from wheelhouse.sources.context import BuildContext
from wheelhouse.sources.failures import FailsEverywhereError, Failures
from wheelhouse.sources.traits import read_traits, text_of
from wheelhouse.sources.trees import Tree
from wheelhouse.targets.target import Target
from wheelhouse.wheels.metadata import Metadata, parse_metadata
from wheelhouse.wheels.reader import raw_metadata_of


class SourceTree:
    def __init__(self, tree: Tree, label: str, provenance: Provenance, context: BuildContext) -> None:
        self.label, self.provenance = label, provenance
        self._tree, self._context = tree, context
        self._pyproject = declarations.read_pyproject(tree.project, label)
        self._known = declarations.static_metadata(tree.project, self._pyproject, is_sdist=provenance.kind == "sdist")
        self._backends: dict[str, Backend] = {}
        self._asked: Site | None = None  # where its metadata was computed
        self._is_from_records = False
        self.traits = read_traits(tree.project, tree.files, self._pyproject)
        name = declarations.stated_name(tree.project, self._pyproject) or self.traits.name
        release = sdist_release(provenance.filename)
        self._likely_name: str = canonicalize_name(name or (release[0] if release else tree.project.name))
        is_own_product = provenance.url.startswith(context.cache.root.as_uri())  # so it has been told of already
        if self.traits.hook and self.traits.hook.manager and not (self._is_trusted or is_own_product):
            context.tell_of_system_packages(label, self.traits.hook)

    @property
    def name(self) -> str:
        """As options name it, also before its metadata is known."""
        return self.metadata.name if "metadata" in vars(self) else self._likely_name

    @functools.cached_property
    def metadata(self) -> Metadata:
        return parse_metadata(self._known or self._earlier_metadata() or self._computed_metadata(), self.label)

    def metadata_holds_on(self, target: Target) -> bool:
        """Return whether the metadata is also valid on the target.

        False where a setup.py asked another kind of machine what it should depend on.
        """
        if not (self._asked and self.traits.asks_the_machine):
            return True
        keys = ("python_version", "sys_platform", "platform_machine", "implementation_name")
        return all(self._asked.target.markers()[key] == target.markers()[key] for key in keys)

    @property
    def needs_git(self) -> bool:
        """For its version. A test system may well lack it."""
        return self.traits.reads_git and self.provenance.kind != "sdist"

    @property
    def needs_trust(self) -> bool:
        """Before it is built on the host."""
        return bool(self.traits.hook and self.traits.hook.does_other_work and not self._is_trusted)

    def build_requirements(self, versions: Mapping[str, str]) -> list[str]:
        """Return those that it declares, that the user adds, and that its backend asks for."""
        stated = self._stated_requirements(versions)
        try:
            return stated if self._is_from_records else [*stated, *self._further_requirements(self._context.host)]
        except FailsEverywhereError:
            raise
        except BuildError:
            self._context.observer.warn(
                f"the build code of {self.label} cannot be run on this machine, so only the build requirements that "
                "it declares are included"
            )
            return stated

    def wheel(self, site: Site, versions: Mapping[str, str]) -> Built:
        """Build the wheel.

        `versions` are the closure's, for what --build-requires adds.
        """
        if self.needs_trust and site is self._context.host:
            raise self._failures.refusal()
        return self._product("wheel", site, versions, lambda: self._build_wheel(site, versions))

    def sdist(self) -> Built:
        host = self._context.host

        def make() -> Built:
            with self._hooks(host, {}) as backend:
                self._provide(backend, host, {}, backend.further_requirements("sdist"))
                made = backend.build("sdist")
            script = (self._tree.project / "setup.py").read_bytes() if self.needs_trust else None
            steady = repack.steady_sdist(made, backend.copy.scratch, script)
            return Built(steady.name, self._context.cache.add(steady).sha256)

        return self._product("sdist", host, {}, make)

    def file_of(self, built: Built) -> DistFile:
        kept = self._context.cache.get(built.sha256)
        assert kept, "the cache is in use, so nothing prunes it"
        return DistFile(built.filename, kept.path.as_uri(), {"sha256": kept.sha256}, kept.size)

    @property
    def _failures(self) -> Failures:
        return Failures(self.label, self.name, self.provenance.kind, self.traits, self._tree.files)

    @property
    def _is_trusted(self) -> bool:
        return not {self.name, self._likely_name}.isdisjoint(self._context.options.trust_setup)

    def _earlier_metadata(self) -> bytes | None:
        """Return the metadata from an earlier build.

        Only an sdist's version is fixed by its hash, and a wheel no longer says where its path dependencies were.
        """
        if self.provenance.kind != "sdist" or "file:" in text_of(self._tree.project / "PKG-INFO"):
            return None
        wheels = self._context.earlier.built_from(self.provenance)
        return next((raw_metadata_of(kept.path, package.file.filename) for package, kept in wheels), None)

    def _computed_metadata(self) -> bytes:
        """Run the build backend to get the metadata.

        Each place for builds is tried in turn. If all fail, the first failure is reported.
        """
        errors = []
        for site in self._sites_for_metadata():
            try:
                kept = self._remembered("metadata", site, functools.partial(self._ask_for_metadata, site))
            except BuildError as error:
                errors.append(error)
            else:
                self._asked = site
                return path_dependencies.with_real_paths(kept, self._tree.url_of)
        recorded = declarations.recorded_metadata(self._tree.project) if self.provenance.kind == "sdist" else None
        is_for_server = self.name in self._context.options.build_on_server
        if not (recorded and is_for_server) or isinstance(errors[0], FailsEverywhereError):
            raise errors[0]
        self._is_from_records = True
        self._context.observer.warn(
            f"the setup.py of {self.label} cannot be run on this machine, so its dependencies are read from the "
            "sdist's metadata, which was generated on the author's machine"
        )
        return recorded

    def _sites_for_metadata(self) -> Iterator[Site]:
        """List the places in which to get the metadata.

        A source that compiles may ask for its tools at once, as psycopg2 asks for pg_config.

        One that looks at the machine should see one like the server.
        """
        is_host_first = not (self.traits.compiles or self.traits.asks_the_machine) or self.needs_git
        if is_host_first:
            yield self._context.host
        if sandbox := self._context.sandboxes.first():
            yield sandbox
        if not (is_host_first or (sandbox and self._context.options.build_in)):
            yield self._context.host

    def _ask_for_metadata(self, site: Site) -> bytes:
        further = self._further_requirements(site)
        with self._hooks(site, {}, further) as backend:
            root, project = map(backend.as_seen, (backend.copy.root, backend.copy.project))
            return path_dependencies.with_paths_in_tree(backend.metadata(), root, project)

    def _further_requirements(self, site: Site) -> list[str]:
        def ask() -> bytes:
            with self._hooks(site, {}) as backend:
                return json.dumps(backend.further_requirements("wheel")).encode()

        return [str(requirement) for requirement in json.loads(self._remembered("requires", site, ask))]

    def _stated_requirements(self, versions: Mapping[str, str]) -> list[str]:
        declared = declarations.build_requirements(self._pyproject, self.label)
        return [*declared, *self._added_requirements(versions)]

    def _added_requirements(self, versions: Mapping[str, str]) -> list[str]:
        """Return the requirements of --build-requires.

        A bare name gets the closure's version, since an extension must be built against the torch that it meets.
        """
        names = (self.name, self._likely_name)
        added = (text for name, text in self._context.options.build_requires if name in names)
        pins = {**self._context.pins, **versions}
        return [f"{text}=={pin}" if (pin := pins.get(canonicalize_name(text))) else text for text in added]

    def _build_wheel(self, site: Site, versions: Mapping[str, str]) -> Built:
        with self._hooks(site, versions, self._further_requirements(site)) as backend:
            made = backend.build("wheel")
        suits_python_2 = self.traits.suits_python_2 and not (self.traits.compiles or self.traits.varies_by_python)
        steady = repack.steady_wheel(made, backend.copy.scratch, also_python_2=suits_python_2)
        return keep_wheel(steady, backend, site, self._context.cache, self._tree.files)

    @contextmanager
    def _hooks(self, site: Site, versions: Mapping[str, str], further: Sequence[str] = ()) -> Iterator[Backend]:
        """Yield a backend that has its requirements. A hook that fails in the block is explained."""
        backend = self._backend(site)
        self._provide(backend, site, versions, further)
        try:
            yield backend
        except HookError as error:
            place = "" if site is self._context.host else site.place
            raise self._failures.explained(str(error), place, backend.copy.log) from None

    def _provide(self, backend: Backend, site: Site, versions: Mapping[str, str], further: Sequence[str]) -> None:
        try:
            backend.provide(self._context.supply([*self._stated_requirements(versions), *further], site))
        except BuildError as error:
            raise BuildError(f"{self.label} cannot be built: {error.summary}", error.problems, error.hint) from None

    def _backend(self, site: Site) -> Backend:
        hook, is_host = self.traits.hook, site is self._context.host
        if hook and hook.runs_at_once and is_host and not self._is_trusted:
            raise self._failures.refusal()
        # On the host, one that does other work gets this far only for its metadata or its sdist.
        strips = bool(hook and hook.manager and not self._is_trusted and (is_host or not hook.does_other_work))
        if site.key not in self._backends:
            self._context.observer.stage(f"Running the build code of {self.label} {site.place}")
            scratch = self._context.new_scratch()
            self._tree.copy_to(root := scratch / "tree" / self._tree.root.name)
            project = root / self._tree.project.relative_to(self._tree.root)
            if strips:
                script = without_package_manager(text_of(project / "setup.py"))
                (project / "setup.py").unlink()
                (project / "setup.py").write_bytes(script.encode())
            name = hashlib.sha256(self._key("log", site, {}).encode(errors="replace")).hexdigest()[:16]
            copy = Copy(scratch, root, project, self._context.cache.root / "logs" / f"{name}.log")
            table = self._pyproject.get("build-system")
            self._backends[site.key] = site.backend(copy, table if isinstance(table, dict) else {})
        return self._backends[site.key]

    def _remembered(self, what: str, site: Site, make: Callable[[], bytes]) -> bytes:
        key = self._key(what, site, {})
        found = self._context.cache.read("metadata", key)
        if not found:
            found = make()
            self._context.cache.write("metadata", key, found)
        return found

    def _product(self, what: str, site: Site, versions: Mapping[str, str], make: Callable[[], Built]) -> Built:
        key, cache = self._key(what, site, versions), self._context.cache
        built = cache.read_record("metadata", key, Built)
        if built is None or cache.get(built.sha256) is None:
            built = make()
            if not built.lost_extensions:  # the user may yet install what was missing
                cache.write_record("metadata", key, built)
        return built

    def _key(self, what: str, site: Site, versions: Mapping[str, str]) -> str:
        steering = [*self._added_requirements(versions), *self._context.constraints]
        return f"built {what} {self._tree.identity} {site.key} {steering} {self._is_trusted}"
