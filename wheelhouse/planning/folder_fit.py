"""What a plain folder of wheels gives one target, and what it lacks."""

from collections.abc import Sequence
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.version import Version

from wheelhouse.contents.listing import in_order
from wheelhouse.host.text import some_of
from wheelhouse.model.closure import Rules, runs_on
from wheelhouse.model.records import Line, Package, Request
from wheelhouse.model.specifiers import parse_version
from wheelhouse.resolve.among import best_choices
from wheelhouse.targets.tags import ranking_for
from wheelhouse.targets.target import Target
from wheelhouse.wheels.metadata import Metadata, names_needed


def fitted(files: Sequence[tuple[Package, Metadata]], target: Target) -> tuple[tuple[Package, ...], tuple[str, ...]]:
    """Return the packages in install order, starting from those that nothing needs; and each thing that is lacking."""
    best = _best_files(files, target)
    releases: dict[str, list[Metadata]] = {}
    for metadata in sorted(best, key=lambda one: Version(one.version), reverse=True):
        releases.setdefault(metadata.name, []).append(metadata)
    unusable: dict[str, list[str]] = {}
    for package in (package for package, _ in files if package.name not in releases):
        unusable.setdefault(package.name, []).append(package.file.filename)
    listed = in_order(replace(package, requires=dict.fromkeys(names_needed(one), "")) for package, one in files)
    names = dict.fromkeys(package.name for package in listed if package.requested)
    roots = [Line(Requirement(name), "the folder") for name in names]
    packages, lacks = {}, dict[str, None]()
    for choice, reach in best_choices(Rules(Request(tuple(roots)), target), lambda name: releases.get(name, ())):
        for name, needs in reach.needs.items():
            asked = (name,) if any(need.origin for need in reach.asked[name]) else ()
            requires = {need.name: str(need) for need in needs}
            packages[choice[name]] = replace(best[choice[name]], requires=requires, requested=asked)
        for fault in reach.faults:
            unfit = unusable.get(fault.needed)
            lacks[str(fault) + (f"; these wheels are for other platforms: {some_of(unfit, 3)}" if unfit else "")] = None
    sdists = [package for package in packages.values() if not package.file.is_wheel]
    lacks |= {f"{one.name} {one.version} has no wheel: {one.file.filename} must be built": None for one in sdists}
    return in_order(packages.values()), tuple(lacks)


def _best_files(files: Sequence[tuple[Package, Metadata]], target: Target) -> dict[Metadata, Package]:
    """Return one for each release that the target can take: its best wheel, or else its sdist."""
    ranked = []
    for package, metadata in files:
        rank = ranking_for(target).rank(package.file.filename) if package.file.is_wheel else 0
        if (
            rank is not None
            and (version := parse_version(package.version))
            and runs_on(metadata.requires_python, target)
        ):
            own = replace(metadata, name=package.name, version=str(version))
            ranked.append(((not package.file.is_wheel, rank), own, package))
    ranked.sort(key=lambda entry: entry[0], reverse=True)
    return dict({(own.name, own.version): (own, package) for _, own, package in ranked}.values())
