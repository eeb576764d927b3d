"""The shared libraries that a target's wheels need and do not carry."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from wheelhouse.assets.kinds import provided_by
from wheelhouse.contents.assets import Assets
from wheelhouse.model.records import Closure, Library, Package
from wheelhouse.targets.tags import wheel_tags
from wheelhouse.targets.target import Target
from wheelhouse.wheels.native import sonames
from wheelhouse.wheels.native.binaries import built_for, entry_points, is_module_or_script
from wheelhouse.wheels.native.linkage import Linkage
from wheelhouse.wheels.scan import WheelScan

Binaries = Mapping[str, Linkage]  # of one wheel, by member
_LIBRARIES_INSIDE = {
    "torch": ("libtorch", "libc10", "libcaffe2", "libshm."),
    "tensorflow": ("libtensorflow_",),
    "pyarrow": ("libarrow", "libparquet"),
}


def outside_libraries(
    closure: Closure, scans: Mapping[str, WheelScan]
) -> tuple[tuple[Library, ...], tuple[Library, ...]]:
    """The required ones, and those that only a small part of a package needs. `scans` is keyed by project."""
    target = closure.target
    if not target.is_linux:
        return (), ()
    wheels = {name: built_for(scan, target) for name, scan in scans.items()}
    carried = {soname: linkage for binaries in wheels.values() for soname, linkage in _by_soname(binaries).items()}
    required: dict[str, list[str]] = {}
    optional: dict[str, list[str]] = {}
    for package in sorted(closure.packages, key=lambda package: package.name):
        if package.name in scans:
            needs = {**_opened(package.name, scans), **dict(_linked(package, wheels, carried))}
            for soname, is_required in needs.items():
                if _is_of_an_installed_package(soname, package, closure):
                    continue
                if not sonames.is_among(soname, carried) and not _goes_without_saying(soname, target):
                    (required if is_required else optional).setdefault(soname, []).append(package.name)
            for soname in _embedded_pythons(wheels[package.name]) if target.package_manager == "dpkg" else ():
                required.setdefault(soname, []).append(package.name)
    return _libraries(required, target), _libraries(optional, target)


def lacking_libraries(target: Target, libraries: Sequence[Library], assets: Assets) -> list[Library]:
    """Those that neither a probe found nor the bundle brings, with a Python or a system package."""
    provided = provided_by(assets, target.name)
    packages = provided.system_packages
    present = {*((target.probe and target.probe.libraries) or ()), *provided.libraries}
    return [
        library
        for library in libraries
        if not sonames.is_among(library.soname, present) and packages.isdisjoint(_names(library, target, assets))
    ]


def holder(library: Library, target: Target, assets: Assets) -> str | None:
    """What to give --apt or --rpm. A repository that was read knows better than the table."""
    exact = sonames.usual_version(library.soname)
    return assets.libraries.get(target.name, {}).get(exact) or sonames.system_package(library.soname, target)


def _names(library: Library, target: Target, assets: Assets) -> list[str | None]:
    """All that may have been asked for to get it. A package with t64 in its name provides the older name too."""
    older = library.debian and library.debian.removesuffix("t64")
    return [holder(library, target, assets), older, library.rhel, sonames.capability(library.soname, target)]


def _is_of_an_installed_package(soname: str, package: Package, closure: Closure) -> bool:
    """torchvision links to the libraries inside torch, which are not here to be read if the server has torch."""
    names = [one.name for one in (*closure.relies_on, *closure.supplied) if package.name in one.needed_by]
    return any(soname.startswith(_LIBRARIES_INSIDE.get(name, ())) for name in names)


def _opened(project: str, scans: Mapping[str, WheelScan]) -> dict[str, bool]:
    scan = scans[project]
    known = [] if scan.binaries else sonames.opened_by(project, scans)
    # What is merely optional may well be for another system, unless it is a library that Linux is known to have.
    seen = {
        soname: is_required
        for soname, is_required in scan.opens.items()
        if (is_required or sonames.is_known(soname)) and not sonames.is_among(soname, known)
    }
    return seen | dict.fromkeys(known, True)


def _linked(package: Package, wheels: Mapping[str, Binaries], carried: Binaries) -> Iterator[tuple[str, bool]]:
    binaries = wheels[package.name]
    entries, known = entry_points(binaries), {**carried, **_by_soname(binaries)} if binaries else {}
    counts = Counter(soname for entry in entries for soname in _reached(binaries[entry].needed, known))
    is_store = bool(counts) and not any(map(is_module_or_script, entries)) and _serves_others(package.name, wheels)
    # A plain linux tag promises nothing about what the wheel links to.
    is_own_build = package.file.index is None and all(
        tag[2].startswith("linux_") for tag in wheel_tags(package.file.filename)
    )
    for soname, count in counts.items():
        # Where most modules of a published wheel do without it, it serves a back end, as TBB does in numba.
        yield soname, is_own_build or (2 * count >= len(entries) and not is_store)


def _embedded_pythons(binaries: Binaries) -> set[str]:
    """A module finds Python loaded already. A program such as uwsgi has to load it."""
    programs = (linkage for member, linkage in binaries.items() if ".data/scripts/" in member)
    return {soname for linkage in programs for soname in linkage.needed if sonames.python_package(soname)}


def _serves_others(name: str, wheels: Mapping[str, Binaries]) -> bool:
    """Whether other wheels link to this one's libraries, as PyQt5 does to PyQt5-Qt5. They tell which ones count."""
    own = _by_soname(wheels[name]).keys()
    others = (binaries for other, binaries in wheels.items() if other != name)
    return any(not own.isdisjoint(linkage.needed) for binaries in others for linkage in binaries.values())


def _by_soname(binaries: Binaries) -> Binaries:
    return {posixpath.basename(member): linkage for member, linkage in binaries.items()}


def _reached(needed: Iterable[str], carried: Binaries) -> set[str]:
    """The libraries outside the bundle that loading these would ask for."""
    seen, queue = set(), list(needed)
    while queue:
        if (soname := posixpath.basename(queue.pop())) not in seen:
            seen.add(soname)
            queue += carried[soname].needed if soname in carried else ()
    return seen - carried.keys()


def _goes_without_saying(soname: str, target: Target) -> bool:
    if sonames.is_given(soname):
        return True
    if target.probe and target.probe.libraries is not None:
        return sonames.is_usual(soname) and sonames.is_among(soname, target.probe.libraries)
    return sonames.is_usual(soname) if target.system == "glibc" else soname == "libz.so.1"


def _libraries(needers: Mapping[str, list[str]], target: Target) -> tuple[Library, ...]:
    return tuple(
        Library(soname, tuple(names), *sonames.holders(soname, target)) for soname, names in sorted(needers.items())
    )
