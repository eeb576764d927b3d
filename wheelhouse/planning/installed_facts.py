"""Installed packages as facts of one target's resolution: which are held, which may move, and what is relied on."""

import contextlib
import dataclasses
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelhouse.errors import BadWheelError, ResolutionError, WheelhouseError
from wheelhouse.host.text import some_of
from wheelhouse.model.closure import Need, Rules, installed_metadata, walk
from wheelhouse.model.records import Closure, Line, Request
from wheelhouse.model.reliance import Relied, SeenPackage, ServerState
from wheelhouse.model.specifiers import all_of, installed_version
from wheelhouse.resolve.catalog import Catalog, PackageProvider, Pin, Preferences
from wheelhouse.resolve.solver import UnmetError
from wheelhouse.targets.installed import InstalledPackage
from wheelhouse.targets.tags import ranking_for
from wheelhouse.targets.target import Target
from wheelhouse.wheels.metadata import dependencies

# Their packages are not replaced unasked: the tool would not know of it, and an index's build may not do.
_OTHER_OWNERS = frozenset({"conda", "system", "rpm", "dpkg", "debian", "apk", "spack", "homebrew", "brew"})


class Preinstalled(msgspec.Struct, frozen=True):
    """All that one target has without the bundle's wheels."""

    server_state: ServerState = msgspec.field(default_factory=ServerState)
    supplied: Mapping[str, InstalledPackage] = {}  # by the bundle's own assets
    replaced: frozenset[str] = frozenset()  # of which the bundle may carry its own copy, as with -P
    folder: Path | None = None  # the environment that --since names, if it is on this machine


def seen(package: InstalledPackage) -> SeenPackage:
    return SeenPackage(package.version, package.requires, package.installer, bool(package.url))


class InstalledFacts:
    """Every package starts held. In an environment, `release` frees those that stand in the way."""

    def __init__(self, present: Preinstalled, target: Target, repository: PackageProvider) -> None:
        self._preinstalled, self._kind, self._target, self._repository = (
            present,
            present.server_state.kind,
            target,
            repository,
        )
        self._packages = {
            **present.server_state.packages,
            **{name: seen(one) for name, one in present.supplied.items()},
        }
        self._looked_up: set[str] = set()
        self._origins: dict[str, str] = {}  # the origin of a constraint, to the package that it is a requirement of
        self.released: set[str] = set()

    def apply(self, request: Request) -> Request:
        """Add the facts to a request in which every source has been named."""
        if not self._packages and not self._preinstalled.server_state.expected:
            return request
        placed = {line.name for line in (*request.roots, *request.constraints, *request.overrides) if line.url}
        if twice := sorted(placed & self._preinstalled.supplied.keys()):  # the two would have the same files
            raise ResolutionError(
                f"a conda package has {some_of(twice)}, and a path or URL names another copy",
                hint="Remove one of the two.",
            )
        own = self._packages.keys() & {*self._preinstalled.replaced, *placed, *self.released} - request.excluded
        held = [name for name in self._packages if name not in own and self._is_held(name, request)]
        if own:  # only a move can break an installed package
            self._look_up(held)
        installed = {name: self._fact(name, held) for name in held}
        roots: list[Line] = []
        if self._kind == "environment":
            extras = self._extras_asked(held)
            for name in sorted(own):  # a package that moves must keep the extras that others use
                used = ",".join(sorted(extras.get(name, ())))
                roots.append(Line(Requirement(f"{name}[{used}]"), "the environment", is_derived=True))
        constraints = self._constraints(self._guarded(held, request), request)
        return msgspec.structs.replace(
            request,
            installed=installed,
            roots=(*request.roots, *roots),
            constraints=(*request.constraints, *constraints),
        )

    def prefer(self, policy: Preferences) -> Preferences:
        """Make each released package move as little as it can."""
        if not self.released:
            return policy
        pins = {name: Pin(installed_version(self._packages[name].version)) for name in self.released}
        return msgspec.structs.replace(policy, kept={**policy.kept, **pins}, nearest=True)

    def release(self, limited: Collection[str], limiting: Collection[str]) -> bool:
        """Let the installed packages of a conflict move. False if none can.

        `limited` are those of which something is asked. `limiting` names the askers and the constraints' origins.
        """
        if self._kind != "environment":
            return False
        askers = {self._origins.get(text, text) for text in limiting}
        free = set()
        for name in sorted(
            self._packages.keys() & {*limited, *askers} - self.released - self._preinstalled.supplied.keys()
        ):
            package = self._packages[name]
            version = installed_version(package.version)
            if package.is_direct or package.installer.lower() in _OTHER_OWNERS or version.local:
                continue
            listed = self._repository.listing(name).result().versions
            # Nobody asked an index for an asker. One that lacks its version may have a stranger's package of that name.
            if version in listed or (listed and name in limited):
                free.add(name)
        self.released |= free
        return bool(free)

    def advice(self, error: UnmetError) -> Iterator[str]:
        """Say how to get past the installed packages of a conflict."""
        request = error.catalog.rules.request
        askers = {self._origins.get(text, text) for text in error.limiting}
        held = sorted(
            request.installed.keys() & {*error.dead_ends, *askers} or request.installed.keys() & error.limited
        )
        if supplied := [name for name in held if name in self._preinstalled.supplied]:
            yield f"The bundle's other packages supply {some_of(supplied)}. Ask for another version there."
        if excluded := [name for name in held if name in request.excluded and name not in supplied]:
            yield f"To include a copy in the bundle, take {some_of(excluded)} out of --exclude."
        if others := [name for name in held if name not in (*supplied, *excluded)]:
            options = " ".join(f"-P {name}" for name in others)
            yield f"To let the bundle include its own copy of {some_of(others)}, add: {options}"

    def learn_extras(self, catalog: Catalog, closure: Closure) -> bool:
        """Look up the unknown requirements of each package that is asked for an extra. False if there is none."""
        if not catalog.rules.installed:
            return False
        reach = walk(catalog.rules, catalog.metadata_in(closure))
        return self._look_up(name for name in catalog.rules.installed if reach.extras.get(name, set()) - {""})

    def warnings(self, closure: Closure) -> Iterator[str]:
        if unknown := sorted(name for name in self._looked_up if self._packages[name].requires is None):
            yield (
                f"{self._target.name}: the requirements of the installed {some_of(unknown)} are not known, so they were"
                " not checked. A probe from this wheelhouse records them"
            )
        yield from self._broken_by_own_copies(closure)
        for relied in closure.relies_on:
            for requirement in self._requirements(relied.name) if relied.version else ():
                other = canonicalize_name(requirement.name)
                if self._is_unmet(requirement) and other in relied.requires:
                    yield (
                        f"{self._target.name}: the installed {relied.name} {relied.version} needs {requirement}, and"
                        f" the server has {self._packages[other].version}. The bundle does not change that"
                    )

    def describe(self, closure: Closure, catalog: Catalog) -> Closure:
        """Add to the closure what it relies on."""
        server_state, rules = self._preinstalled.server_state, catalog.rules
        if not rules.installed and server_state == ServerState():
            return closure
        carried = catalog.metadata_in(closure)
        reach = walk(rules, carried)
        needs: dict[str, list[Need]] = {"": [*rules.roots], **reach.needs}
        unseen = set(server_state.expected) & rules.request.excluded - rules.installed.keys()
        whole = Rules(msgspec.structs.replace(rules.request, excluded=rules.request.excluded - unseen), self._target)
        for name, metadata in carried.items() if unseen else ():
            needs[name] = [need for extra in sorted(reach.extras[name]) for need in whole.needs(metadata, extra)]
        relied = []
        for name in sorted({*rules.installed, *unseen} - carried.keys()):
            needed_by = {asker: text for asker in sorted(needs) if (text := _joined(name, needs[asker]))}
            needed_by.pop(name, None)
            if needed_by:
                own = needs.get(name, [])
                requires = {other: _joined(other, own) for other in sorted({need.name for need in own} - {name})}
                version = self._packages[name].version if name in rules.installed else ""
                relied.append(Relied(name, version, needed_by, requires))
        return dataclasses.replace(
            closure,
            relies_on=tuple(one for one in relied if one.name not in self._preinstalled.supplied),
            supplied=tuple(one for one in relied if one.name in self._preinstalled.supplied),
            server_state=server_state,
        )

    def _broken_by_own_copies(self, closure: Closure) -> Iterator[str]:
        """The new environment also sees the installed packages that the job does not need."""
        versions = {package.name: package.version for package in closure.packages}
        copies = {name: versions[name] for name in sorted(versions.keys() & closure.base_packages.keys())}
        if not copies:
            return
        broken: dict[str, list[str]] = {}
        staying = sorted(self._packages.keys() - versions.keys())
        extras = self._extras_asked(staying)
        for name in staying:
            for requirement in dict.fromkeys(self._requirements(name, sorted(extras.get(name, ())))):
                other = canonicalize_name(requirement.name)
                if other in copies and not requirement.specifier.contains(copies[other], True):
                    broken.setdefault(other, []).append(f"{name} (needs {requirement})")
        for copied, names in broken.items():
            yield (
                f"{self._target.name}: with the bundle's {copied} {copies[copied]}, these installed packages may fail"
                f" in its environment: {some_of(names)}. If you use them, add them to the requirements"
            )

    def _is_held(self, name: str, request: Request) -> bool:
        if name in request.excluded:
            return name in self._preinstalled.server_state.expected
        return bool(self._kind) or name in self._preinstalled.supplied

    def _fact(self, name: str, held: Collection[str]) -> InstalledPackage:
        """Give the package with the requirements that the resolver is to follow."""
        package, requires = self._packages[name], []
        # What an excluded package needs is not carried either. It only limits what is.
        for line in (package.requires or ()) if self._kind or name in self._preinstalled.supplied else ():
            with contextlib.suppress(BadWheelError):
                wanted = self._on_target(name, [line], "")
                if wanted and canonicalize_name(wanted[0].name) in held and self._is_unmet(wanted[0]):
                    line = wanted[0].name  # the server runs with this fault, and the job is not the cause
                requires.append(line)
        return InstalledPackage(name, package.version, tuple(requires))

    def _guarded(self, held: Collection[str], request: Request) -> list[str]:
        """Name the packages whose requirements hold even if no wheel needs them."""
        if self._kind == "environment":
            return list(held)
        found = [name for name in held if name in self._preinstalled.supplied or name in request.excluded]
        for name in found:  # which grows
            needed = {canonicalize_name(requirement.name) for requirement in self._requirements(name)}
            found += sorted(self._packages.keys() & needed - {*found, *self._preinstalled.replaced})
        return found

    def _extras_asked(self, askers: Collection[str]) -> dict[str, set[str]]:
        """Find the extras that these packages ask of each project, also through one another's extras."""
        extras: dict[str, set[str]] = {}
        waiting = list(askers)
        while waiting:
            name = waiting.pop()
            for requirement in self._requirements(name, sorted(extras.get(name, ()))):
                other = canonicalize_name(requirement.name)
                if not requirement.extras <= extras.setdefault(other, set()):
                    extras[other] |= requirement.extras
                    if other in askers:
                        waiting.append(other)
        return extras

    def _constraints(self, guarded: Collection[str], request: Request) -> Iterator[Line]:
        extras = self._extras_asked(guarded)
        overridden = {line.name for line in request.overrides}
        locked = {line.name for line in (*request.roots, *request.constraints)}

        def may_limit(name: str) -> bool:
            """Return whether a constraint may be added for the project.

            A constraint on a project that a lock lacks would let it past the lock.
            """
            return not request.sealed_by or name in locked or name in self._packages

        for name in guarded:
            origin = f"the installed {name} {self._packages[name].version}"
            self._origins[origin] = name
            for requirement in self._requirements(name, sorted(extras.get(name, ()))):
                other = canonicalize_name(requirement.name)
                was_broken = self._is_unmet(requirement) and other not in self._preinstalled.replaced
                if requirement.specifier and other not in overridden and not was_broken and may_limit(other):
                    yield Line(Requirement(f"{other}{requirement.specifier}"), origin, is_derived=True)

    def _requirements(self, name: str, extras: Iterable[str] = ()) -> list[Requirement]:
        found = []
        for line in self._packages[name].requires or ():
            for extra in ("", *extras):
                with contextlib.suppress(BadWheelError):  # pip ignores such a package too
                    found += self._on_target(name, [line], canonicalize_name(extra))
        return found

    def _on_target(self, name: str, lines: Iterable[str], extra: str) -> list[Requirement]:
        metadata = installed_metadata(InstalledPackage(name, self._packages[name].version, tuple(lines)))
        return [dependency.requirement for dependency in dependencies(metadata, self._target.markers(), extra)]

    def _is_unmet(self, requirement: Requirement) -> bool:
        """Tell whether the project is installed, at a version that the requirement does not allow."""
        package = self._packages.get(canonicalize_name(requirement.name))
        return package is not None and not requirement.specifier.contains(installed_version(package.version), True)

    def _look_up(self, names: Iterable[str]) -> bool:
        """Take unknown requirements from the index's wheel of the same release. False if there was none to look up."""
        due = [name for name in names if self._packages[name].requires is None and name not in self._looked_up]
        self._looked_up.update(due)
        listings = {name: self._repository.listing(name) for name in due if not self._packages[name].is_direct}
        ranking, answers = ranking_for(self._target), {}
        for name, listing in listings.items():
            version: Version = installed_version(self._packages[name].version)
            wheels = listing.result().files(version, lambda filename: filename.endswith(".whl"))
            if wheels:
                fitting = min(wheels, key=lambda file: ranking.rank(file.filename) is None)
                answers[name] = self._repository.metadata(fitting)
        for name, answer in answers.items():
            with contextlib.suppress(WheelhouseError):  # it stays unknown, and a warning says so
                self._packages[name] = msgspec.structs.replace(self._packages[name], requires=answer.result().requires)
        return bool(due)


def _joined(name: str, needs: Iterable[Need]) -> str:
    """Spell all that these ask of one project as one requirement. Empty if they ask nothing."""
    specifiers = [need.specifier for need in needs if need.name == name]
    return f"{name}{all_of(specifiers)}" if specifiers else ""
