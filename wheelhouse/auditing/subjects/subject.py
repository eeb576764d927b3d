"""The thing under audit, in one shape whatever it was read from."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from wheelhouse.assets.kind import AssetComponent, Purl
from wheelhouse.assets.kinds import components_of
from wheelhouse.auditing.findings import PYTHON_PACKAGE, Finding, Omission
from wheelhouse.auditing.licences import UNREAD, Licence, stated_licence
from wheelhouse.auditing.subjects.reliance import relied_components
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.listing import covering_roots
from wheelhouse.model.graph import discoverers, path_to
from wheelhouse.model.job_record import JobRecord
from wheelhouse.model.records import Closure, Line, Request
from wheelhouse.targets.target import Target
from wheelhouse.wheels.metadata import Metadata
from wheelhouse.wheels.native.carried import CarriedLibrary

if TYPE_CHECKING:
    from wheelhouse.inputs.locks import LockEntry

INSIDE_A_WHEEL = "inside a wheel"


@dataclass(frozen=True, slots=True)
class Description:
    """What a distribution says of itself."""

    metadata: Metadata
    summary: str
    licence: Licence
    third_party_licences: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Artifact:
    filename: str
    sha256: str | None = None
    size: int | None = None
    path: Path | None = None  # where it can be read
    description: Description | None = None
    libraries: tuple[CarriedLibrary, ...] = ()
    sdist: Path | None = None  # where it can be read, if it is not a wheel
    declared: tuple[AssetComponent, ...] = ()  # in its own SBOMs


@dataclass(slots=True)
class Component:
    """One version of a Python package, or one thing of another kind. Several targets or lock entries may share it."""

    name: str
    version: str | None
    place: str
    tool: bool = False
    requested: bool = False
    direct: bool = False  # not from an index
    from_index: bool = False  # known to be from one, as a wheel or as an sdist
    is_built_there: bool = False  # a bundle carries its sdist, for the server to build
    lists_files: bool = True  # False: other files of the release may do, beside its artifacts
    artifacts: list[Artifact] = field(default_factory=list)
    hashes: set[str] = field(default_factory=set)  # "sha256:..."
    installed_from: set[str] = field(default_factory=set)  # the hashes of the file that it was installed from
    source_hashes: set[str] = field(default_factory=set)  # of the sdists that its wheels were built from
    targets: list[str] = field(default_factory=list)
    requires: set[str] = field(default_factory=set)  # the keys of other components
    description: Description | None = None
    size: int | None = None
    declared: list[AssetComponent] = field(default_factory=list)  # what its own SBOMs list (PEP 770)
    asset: AssetComponent | None = None  # what is known of it, if it is not a wheel or an sdist
    whole: "Component | None" = None  # the component that it is a part of

    @classmethod
    def of(cls, asset: AssetComponent, place: str, whole: "Component | None" = None) -> "Component":
        component = cls(asset.name, asset.version or None, place, size=asset.size, asset=asset, whole=whole)
        component.tool = bool(whole and whole.tool)
        if asset.sha256:
            component.hashes.add(f"sha256:{asset.sha256}")
        return component

    @property
    def key(self) -> str:
        if self.asset:
            return self.asset.reference
        return self.release + (" (tool)" if self.tool else "")

    @property
    def kind(self) -> str:
        return self.asset.kind if self.asset else PYTHON_PACKAGE

    @property
    def purl(self) -> Purl:
        if self.asset is None:
            return Purl("pypi", None, self.name, self.version or "")
        checksum = tuple(("checksum", digest) for digest in self.hashes)
        return self.asset.purl or Purl("generic", None, self.name.rpartition("/")[2], self.version or "", checksum)

    @property
    def reference(self) -> str:
        """Its name in a bill of materials, which no other component has."""
        if self.asset:
            return self.asset.reference
        return str(self.purl) + ("#tool" if self.tool else "")

    @property
    def is_data(self) -> bool:
        return self.asset is not None and self.asset.role == "file"

    def with_parts(self) -> Iterator["Component"]:
        """Yield this component, and then everything inside it."""
        yield self
        for part in self.asset.parts if self.asset else self._inner_parts():
            yield from Component.of(part, self.place, self).with_parts()

    def _inner_parts(self) -> Iterator[AssetComponent]:
        for library in self.libraries:
            reference = f"{self.reference}#{library.name}@{library.version or ''}"
            version = library.version or ""
            purl = Purl("generic", None, library.name.lower(), version)
            yield AssetComponent(INSIDE_A_WHEEL, library.name, reference, version=version, purl=purl)
        for name, part in {part.reference: part for part in self.declared}.items():
            yield dataclasses.replace(part, reference=f"{self.reference}#{name}")

    @property
    def release(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.name

    @property
    def licence(self) -> Licence:
        if self.asset and self.asset.licence is not None:
            return stated_licence(self.asset.licence)
        return self.description.licence if self.description else UNREAD

    @property
    def libraries(self) -> list[CarriedLibrary]:
        """The native ones that its wheels carry, each version once."""
        members: dict[tuple[str, str | None], dict[str, None]] = {}
        for library in (library for artifact in self.artifacts for library in artifact.libraries):
            members.setdefault((library.name, library.version), {}).update(dict.fromkeys(library.members))
        return [CarriedLibrary(*key, tuple(names)) for key, names in members.items()]

    @property
    def library_names(self) -> list[str]:
        """Those with a version first: they are the ones that can be looked up."""
        libraries = sorted(self.libraries, key=lambda library: library.version is None)
        return [f"{library.name} {library.version or ''}".strip() for library in libraries]

    def add(self, artifact: Artifact) -> None:
        if all(artifact.filename != known.filename for known in self.artifacts):
            self.artifacts.append(artifact)
            self.declared += artifact.declared
            self.description = self.description or artifact.description
            if artifact.size is not None:
                self.size = (self.size or 0) + artifact.size

    def yank(self, reason: str) -> Finding:
        return self.finding("yanked", f"it had been yanked when it was chosen: {reason or 'no reason is given'}")

    def finding(self, rule: str, message: str, **more: Any) -> Finding:
        facts: dict[str, Any] = {"place": self.place, "tool": self.tool, "kind": self.kind, "purl": str(self.purl)}
        if self.whole:
            facts |= {"part_of": str(self.whole.purl), "chain": (self.whole.release, self.release)}
        return Finding(rule, message, self.name, self.version, **(facts | more))


@dataclass(frozen=True, slots=True)
class Selection:
    """What would be installed on one machine."""

    components: list[Component]
    request: Request  # its roots, and what it leaves out on purpose
    rejection: str = ""  # why it is not meant for that machine


@dataclass(slots=True)
class Subject:
    kind: str  # "bundle", "lock", "folder" or "environment"
    path: Path
    digest: str | None = None
    components: dict[str, Component] = field(default_factory=dict)  # its Python packages and tools, by key
    # One for each lock, or each target of a bundle; it takes a machine's markers.
    selectors: list[Callable[[Mapping[str, str]], Selection]] = field(default_factory=list)
    open_pins: list["LockEntry"] = field(default_factory=list)  # of a file that may not pin their dependencies
    has_groups: bool = False  # a lock with more than it installs by default
    closures: list[Closure] = field(default_factory=list)  # where wheelhouse made it
    jobs: list[JobRecord] = field(default_factory=list)  # where it records them
    is_signed: bool = False
    signer: str | None = None  # once the signature has been checked
    markers: Mapping[str, str] | None = None  # an environment's
    folders: list[Path] = field(default_factory=list)  # where its wheels or installed files are
    files: dict[str, Path] = field(default_factory=dict)  # the members of a bundle that can be read
    advisories: Path | None = None  # the database that a bundle carries
    findings: list[Finding] = field(default_factory=list)  # met while reading it
    omissions: list[Omission] = field(default_factory=list)  # what could not be looked at
    checks: list[str] = field(default_factory=list)  # what was looked at, in words
    cargo: Assets = field(default_factory=Assets)  # what a bundle carries besides wheels
    others: list[AssetComponent] = field(default_factory=list)  # what is neither among its packages nor in `cargo`

    def inventory(self) -> list[Component]:
        """List every component of every kind, each followed by its parts.

        The audit, the policy, the bill of materials and the comparison all read this list.
        """
        packages = sorted(self.components.values(), key=lambda component: component.key)
        assets = [*components_of(self.cargo), *self.others, *relied_components(self.closures)]
        wholes = [*packages, *(Component.of(asset, str(self.path / asset.member)) for asset in assets)]
        listed = (component for whole in wholes for component in whole.with_parts())
        # In an environment, what a conda package holds is among the Python packages already.
        return [component for component in listed if not (component.whole and component.key in self.components)]

    def component(self, name: str, version: str | None, place: str, *, tool: bool = False) -> Component:
        """The component for this release, added if it is new."""
        new = Component(canonicalize_name(name), version, place, tool)
        return self.components.setdefault(new.key, new)

    def select(self, markers: Mapping[str, str]) -> list[Selection]:
        """Those that are meant for this machine or, if none is, all."""
        selections = [selector(markers) for selector in self.selectors]
        return [selection for selection in selections if not selection.rejection] or selections

    @property
    def targets(self) -> list[Target]:
        return [closure.target for closure in self.closures]

    @property
    def packages(self) -> list[Component]:
        return [component for component in self.components.values() if not component.tool]

    def by_name(self) -> dict[str, list[Component]]:
        found: dict[str, list[Component]] = {}
        for component in self.packages:
            found.setdefault(component.name, []).append(component)
        return found

    def link(self, needs: Iterable[tuple[Component, Iterable[str]]]) -> None:
        """Join each component to every release here of the projects that it needs."""
        named = self.by_name()
        for component, names in needs:
            component.requires |= {
                release.key for name in names if name != component.name for release in named.get(name, ())
            }


def request_for(
    roots: Iterable[str],
    origin: str,
    overrides: Iterable[str] = (),
    excluded: Iterable[str] = (),
    *,
    no_deps: bool = False,
    replacements: Mapping[str, str] | None = None,
) -> Request:
    def lines(texts: Iterable[str]) -> Iterator[Line]:
        for text in texts:
            with contextlib.suppress(InvalidRequirement):  # an entry with no name is reported as unchecked
                yield Line(Requirement(text), origin)

    return Request(
        tuple(lines(roots)),
        overrides=tuple(lines(overrides)),
        excluded=frozenset(excluded),
        no_deps=no_deps,
        replacements=replacements or {},
    )


def roots_of(components: Iterable[Component]) -> list[str]:
    """The keys of what was asked for. Where that is not recorded, of what nothing else brings in."""
    packages = {component.key: component for component in components if not component.tool}
    graph = {key: sorted(component.requires) for key, component in packages.items()}
    return covering_roots(graph, (key for key, component in packages.items() if component.requested))


class Chains:
    """The shortest way in for each package."""

    def __init__(self, components: Iterable[Component]) -> None:
        packages = [component for component in components if not component.tool]
        self._before = discoverers(
            {component.key: sorted(component.requires) for component in packages}, roots_of(packages)
        )

    def to(self, component: Component) -> tuple[str, ...]:
        return () if component.tool else tuple(path_to(component.key, self._before))
