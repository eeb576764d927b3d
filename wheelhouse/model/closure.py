"""Walks a set of packages from the user's requirements. The resolver's guard and the bundle's proof both rest on it."""

from collections import deque
from collections.abc import Mapping

import msgspec
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheelhouse.model.records import Line, Request
from wheelhouse.model.specifiers import installed_version, lenient_specifier
from wheelhouse.targets.installed import InstalledPackage
from wheelhouse.targets.target import LAST_PATCH, PATCH_LEVELS, Target
from wheelhouse.wheels.metadata import Metadata, dependencies


class Need(msgspec.Struct, frozen=True, eq=False):
    """A requirement that holds on the target, after exclusions, replacements and overrides."""

    name: str
    extras: tuple[str, ...]
    specifier: SpecifierSet
    url: str | None = None
    origin: str = ""  # set where the user wrote it
    repaired_from: str = ""
    in_place_of: Requirement | None = None  # what was asked for, where --replace applies

    def __str__(self) -> str:
        return self.name + (f"[{','.join(self.extras)}]" if self.extras else "") + str(self.specifier)


def installed_metadata(package: InstalledPackage) -> Metadata:
    return Metadata(package.name, str(installed_version(package.version)), "", package.requires or (), frozenset())


class Rules:
    """A request as it reads on one target."""

    def __init__(self, request: Request, target: Target) -> None:
        self.request = request
        self.target = target
        self.markers = target.markers()
        self._replacements = {old: Requirement(new) for old, new in request.replacements.items()}
        self.overrides = self._by_name(request.overrides)
        self.installed = {name: installed_metadata(package) for name, package in request.installed.items()}
        # Wheels have to agree with an excluded package that is installed. The user's own pins of it do not.
        self._left_out = request.excluded - self.installed.keys()
        held = request.excluded - self._left_out
        self.constraints = self._by_name(tuple(line for line in request.constraints if line.name not in held))
        self.places = {
            source.name: source
            for source in reversed(request.places)
            if not source.marker or source.marker.evaluate_prepared({**self.markers, "extra": ""})
        }
        self.lines = [
            line
            for line in request.roots
            if request.excluded.isdisjoint((line.name, self._taken_for(line.name))) and line.applies(self.markers)
        ]
        self.roots = [self._need(line.requirement, url=line.url, origin=line.origin) for line in self.lines]
        self._known: dict[tuple[Metadata, str], list[Need]] = {}

    def at_patch(self, patch: int) -> "Rules":
        rules = Rules(self.request, self.target.at_patch(patch))
        if rules.overrides == self.overrides:  # then most packages need the same at every patch level
            known = self._known.copy().items()
            rules._known = {key: needs for key, needs in known if not key[0].depends_on_patch}
        return rules

    def needs(self, metadata: Metadata, extra: str = "") -> list[Need]:
        """Return what a package needs or, given an extra, what that adds."""
        found = self._known.get((metadata, extra))
        if found is None:
            found = self._known[metadata, extra] = [] if self.request.no_deps else self._read_needs(metadata, extra)
        return found

    def _read_needs(self, metadata: Metadata, extra: str) -> list[Need]:
        found = dependencies(metadata, self.markers, extra)
        if self.target.patch is None and metadata.depends_on_patch:
            # A bare minor version covers the later patch levels too.
            names = {canonicalize_name(dependency.requirement.name) for dependency in found}
            later = dependencies(metadata, self.target.at_patch(LAST_PATCH).markers(), extra)
            found += [dependency for dependency in later if canonicalize_name(dependency.requirement.name) not in names]
        needs = (
            self._need(dependency.requirement, url=dependency.requirement.url, repaired_from=dependency.repaired_from)
            for dependency in found
            if canonicalize_name(dependency.requirement.name) not in self._left_out
        )
        return [need for need in needs if need.name not in self._left_out]

    def _taken_for(self, name: str) -> str:
        return canonicalize_name(self._replacements[name].name) if name in self._replacements else name

    def _by_name(self, lines: tuple[Line, ...]) -> dict[str, list[Line]]:
        found: dict[str, list[Line]] = {}
        for line in lines:
            if line.applies(self.markers):
                found.setdefault(line.name, []).append(line)
        return found

    def _need(self, requirement: Requirement, *, url: str | None, origin: str = "", repaired_from: str = "") -> Need:
        name, specifier, extras = canonicalize_name(requirement.name), requirement.specifier, set(requirement.extras)
        replaced = requirement if name in self._replacements else None
        if replaced:  # one project's version numbers say nothing of another's
            name, specifier, url = canonicalize_name(self._taken_for(name)), self._replacements[name].specifier, None
        if name in self.overrides:
            specifier, url = SpecifierSet(), None
            for line in self.overrides[name]:
                specifier &= line.requirement.specifier
                extras |= line.requirement.extras
        named_extras = tuple(sorted(set(map(canonicalize_name, extras))))
        return Need(name, named_extras, specifier, url, origin, repaired_from, replaced)


class Fault(msgspec.Struct, frozen=True):
    text: str
    needed: str = ""  # the project, where a need on it is not met

    def __str__(self) -> str:
        return self.text


class Reach(msgspec.Struct):
    """What a walk found. Each mapping is keyed by the projects reached, in the order of the walk."""

    asked: dict[str, list[Need]] = {}  # the needs on each
    needs: dict[str, list[Need]] = {}  # the needs of each
    extras: dict[str, set[str]] = {}
    faults: list[Fault] = []


def walk(rules: Rules, packages: Mapping[str, Metadata]) -> Reach:
    """Follow every need from the roots, and note each one that `packages` does not meet."""
    reach = Reach()
    queue = deque((need.origin, need) for need in rules.roots)
    while queue:
        asker, need = queue.popleft()
        found = packages.get(need.name) or rules.installed.get(need.name)
        if found is None:
            reach.faults.append(Fault(f"{asker} needs {need}, which is missing", need.name))
            continue
        if not need.specifier.contains(found.version, prereleases=True):
            reach.faults.append(Fault(f"{asker} needs {need}, not {found.version}", need.name))
        if need.name not in reach.asked:
            reach.faults += map(Fault, _own_faults(rules, found))
        reach.asked.setdefault(need.name, []).append(need)
        followed = reach.extras.setdefault(need.name, set())
        for extra in ("", *need.extras):
            if extra not in followed:
                followed.add(extra)
                needs = rules.needs(found, extra)
                reach.needs.setdefault(need.name, []).extend(needs)
                queue.extend((f"{found.name} {found.version}", need) for need in needs)
    return reach


def _own_faults(rules: Rules, package: Metadata) -> list[str]:
    faults = [
        f"{line.origin} allows {line.requirement}, not {package.version}"
        for line in rules.constraints.get(package.name, ())
        if not line.requirement.specifier.contains(package.version, prereleases=True)
    ]
    if not runs_on(package.requires_python, rules.target):
        faults.append(f"{package.name} {package.version} needs Python {package.requires_python}")
    return faults


def runs_on(requires_python: str, target: Target) -> bool:
    return not requires_python or lenient_specifier(requires_python)[0].contains(target.version, prereleases=True)


def python_rejection(requires_python: str, target: Target) -> str:
    """Describe a Requires-Python that the target does not meet."""
    said = f"needs Python {requires_python}, and the target has"
    if target.patch is not None:
        return f"{said} {target.version}"
    if runs_on(requires_python, target.at_patch(LAST_PATCH)):
        return f"{said} {target.version} or later (if the server has a later patch version, specify it with -t)"
    return f"{said} {target.minor_version}"


def faults_by_patch(rules: Rules, packages: Mapping[str, Metadata]) -> dict[int, list[Fault]]:
    """Return what would be wrong with these packages on each patch version of the target's Python."""
    lines = (*rules.request.roots, *rules.request.constraints, *rules.request.overrides)
    texts = [str(line.requirement.marker) for line in lines if line.requirement.marker]
    texts += [text for package in packages.values() for text in (package.requires_python, *package.requires)]
    # The answer can change only at a patch level that some text names, so the others need no walk.
    edges = rules.target.patches_named("\n".join(texts))
    found: dict[int, list[Fault]] = {}
    for patch in PATCH_LEVELS:
        if patch == 0 or patch in edges or patch - 1 in edges:
            found[patch] = walk(rules.at_patch(patch), packages).faults
        else:
            found[patch] = found[patch - 1]
    return found
