"""`wheelhouse.show` and `wheelhouse.why`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelhouse.assets.kinds import by_kind
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.forms import BundleContents, FolderContents
from wheelhouse.contents.listing import chains_to, described, listed_packages, with_relied
from wheelhouse.contents.paths import open_contents
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.job.precedence import read_options
from wheelhouse.job.report_options import ShowOptions
from wheelhouse.model.job_record import JobRecord
from wheelhouse.model.records import Closure, Library, Package
from wheelhouse.observer import Observer


@dataclass(frozen=True, slots=True)
class Overview:
    path: Path
    digest: str | None  # None for locks
    closures: tuple[Closure, ...]
    # By target. A lock has neither: only the wheels themselves tell.
    libraries: Mapping[str, tuple[Library, ...]] = field(default_factory=dict)
    optional_libraries: Mapping[str, tuple[Library, ...]] = field(default_factory=dict)
    cargo: Assets = field(default_factory=Assets)  # what a bundle carries besides Python packages
    delta: bool = False  # the closures are whole, but some of their files are in earlier bundles
    packages: tuple[Package, ...] = ()  # of another tool's lock or a folder of wheels, which name no target
    target: str | None = None  # the one that a folder's packages were chosen for
    lacks: tuple[str, ...] = ()  # what keeps that folder from installing there
    job: JobRecord | None = None  # what was asked for; None where that is not recorded


@dataclass(frozen=True, slots=True)
class Reasons:
    """Why one target has a package."""

    target: str  # empty where the path names none
    package: Package
    chains: tuple[tuple[Package, ...], ...]  # each from one of the user's requirements to the package


def show(path: str | os.PathLike[str], *, target: str | None = None, observer: Observer | None = None) -> Overview:
    """Read a bundle in any form, a lock of any tool, or a folder of locks or of wheels.

    Given a folder of wheels and any `target`, it chooses what pip would install there.
    """
    place, wanted = Path(path), read_options(ShowOptions, {"target": target}, Observer()).target
    with open_contents(place, observer) as contents:
        if wanted is not None and isinstance(contents, FolderContents) and contents.loose:
            from wheelhouse.planning.folder_fit import fitted
            from wheelhouse.targets.reading import read_targets

            (machine,) = read_targets([wanted])
            packages, lacks = fitted(described(contents, observer or Observer()), machine)
            return Overview(place, None, (), packages=packages, target=machine.name, lacks=lacks)
        targets, assets, packages = contents.targets, contents.assets, listed_packages(contents, observer or Observer())
    if not (targets or packages):
        raise BundleError(f"{place} is not a bundle, and has no locked package or wheel")
    closures = [bundled.closure for bundled in targets]
    if wanted is not None:
        names = [f"it has {closure.target.name}" for closure in closures]
        closures = [closure for closure in closures if wanted.lower() in (closure.target.name, closure.target.slug)]
        if not closures:
            raise UsageError(f"{place} has no target {wanted}", names)
        assets, packages = assets.for_target(closures[0].target.name), ()
    bundle = contents.bundle if isinstance(contents, BundleContents) else None
    scanned = [bundled for bundled in targets if not bundled.from_lock]
    return Overview(
        place,
        bundle.digest if bundle else None,
        tuple(closures),
        {bundled.closure.target.name: bundled.libraries for bundled in scanned},
        {bundled.closure.target.name: bundled.optional_libraries for bundled in scanned},
        assets,
        bool(bundle and bundle.delta),
        packages,
        job=next((one.job for one in targets if one.closure in closures), None),
    )


def why(name: str, path: str | os.PathLike[str], *, target: str | None = None) -> tuple[Reasons, ...]:
    """Return the shortest chain through each package that needs this one, for each target that has it."""
    wanted, found = canonicalize_name(name), []
    overview = show(path, target=target)
    groups = [(closure.target.name, with_relied(closure)) for closure in overview.closures]
    for label in [label for label, _ in groups]:
        groups += [(label, tuple(kind.packages(own))) for kind, own in by_kind(overview.cargo.for_target(label))]
    groups.append((overview.target or "", overview.packages))
    for label, listed in groups:
        if package := next((one for one in reversed(listed) if canonicalize_name(one.name) == wanted), None):
            found.append(Reasons(label, package, chains_to(package.name, listed)))
    if not found:
        import difflib

        close = difflib.get_close_matches(wanted, {package.name for _, listed in groups for package in listed})
        raise BundleError(
            f"{path} has no package {wanted}", hint=f"Did you mean {' or '.join(close)}?" if close else ""
        )
    return tuple(found)
