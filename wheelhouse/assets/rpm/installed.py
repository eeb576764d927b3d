"""What a probe shows as installed, with as much of each package's dependencies as can be known."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from wheelhouse.assets.rpm.dependencies import parse
from wheelhouse.assets.rpm.package import Rpm
from wheelhouse.assets.rpm.versions import EQUAL, Capability, Evr
from wheelhouse.targets.facts import SystemPackage


def installed_packages(probed: Sequence[SystemPackage], listed: Iterable[Rpm]) -> list[Rpm]:
    """Return the packages that the probe found on the server.

    A package that the repositories do not list in that version is modelled on the nearest that they do.
    """
    packages = [
        Rpm(package.name, Evr.parse(package.version), package.architecture, _capabilities(package.provides))
        for package in probed
    ]
    versions = {package.name: package.evr for package in packages}
    by_name = defaultdict(list)
    for package in listed:
        if package.name in versions:
            by_name[package.name].append(package)
    for package in packages:
        if kin := [other for other in by_name[package.name] if package.arch in (other.arch, "")]:
            _model(package, _nearest(package.evr, kin), versions)
    for package, seen in zip(packages, probed, strict=True):
        if seen.relations:
            package.requires, package.conflicts, package.obsoletes = map(_capabilities, seen.relations)
    return packages


def _capabilities(text: str) -> tuple[Capability, ...]:
    found = []
    for written in filter(str.strip, text.split(", ")):
        try:
            capability = parse(written)
        except ValueError:
            capability = Capability(written)
        found.append(capability if isinstance(capability, Capability) else Capability(written))  # as a rich one is kept
    return tuple(found)


def _nearest(evr: Evr, kin: Sequence[Rpm]) -> Rpm:
    older = [package for package in kin if package.evr.order <= evr.order]
    return max(older, key=lambda package: package.evr.order) if older else min(kin, key=lambda other: other.evr.order)


def _model(package: Rpm, model: Rpm, versions: dict[str, Evr]) -> None:
    package.arch = model.arch
    if model.evr == package.evr:
        package.provides, package.requires, package.conflicts = model.provides, model.requires, model.conflicts
        package.source_rpm = model.source_rpm
        return

    def bare(capability: Capability) -> str:
        return capability.name.partition("(")[0]  # of glibc(x86-64)

    if not package.provides:
        # Of a newer model only the names are sure: its libraries may have symbols that the server's lack.
        is_older = model.evr.order < package.evr.order
        package.provides = tuple(
            own._replace(evr=package.evr) if own.evr == model.evr else own
            for own in model.provides
            if is_older or bare(own) == package.name or own.name.startswith("/")
        )
    # Packages that move in step, as glibc-common does with glibc.
    package.requires = tuple(
        needed._replace(evr=versions[bare(needed)])
        for needed in model.requires
        if needed.flags == EQUAL and bare(needed) in versions
    )
    package.source_rpm = model.source_rpm
