"""Compiled files that will not load, and libraries that the server lacks."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence

from wheelhouse.assets.kinds import provided_by
from wheelhouse.bundling.libraries import holder, lacking_libraries
from wheelhouse.contents.assets import Assets
from wheelhouse.model.records import Closure, Library
from wheelhouse.targets.target import Target
from wheelhouse.wheels.native.binaries import load_failures
from wheelhouse.wheels.native.sonames import package_option
from wheelhouse.wheels.scan import WheelScan


def load_warnings(closure: Closure, scans: Mapping[str, WheelScan], assets: Assets) -> Iterator[str]:
    carried = provided_by(assets, closure.target.name).libraries
    for package in (package for package in closure.packages if package.name in scans):
        if reasons := load_failures(scans[package.name], closure.target, carried):
            advice = f"Choose another version of {package.name}"
            advice = advice if package.file.index else "Build it on a system like the server"
            yield f"{package.file.filename} will not load: {'; '.join(reasons)}. {advice}"


def library_warnings(target: Target, libraries: Sequence[Library], assets: Assets) -> Iterator[str]:
    """Warn of missing system libraries, once for each package."""
    lacking = lacking_libraries(target, libraries, assets)
    is_listed = target.probe and target.probe.libraries is not None
    verdict = "the probed server does not have" if is_listed else "the bundle does not include"
    for name in sorted({name for library in lacking for name in library.needed_by}):
        own = [library for library in lacking if name in library.needed_by]
        sonames = ", ".join(library.soname for library in own)
        yield f"{target.name}: {name} needs {sonames}, which {verdict}{_remedy(target, own, assets)}"


def _remedy(target: Target, libraries: Sequence[Library], assets: Assets) -> str:
    if option := package_option(target):
        options = _options(option, (holder(library, target, assets) for library in libraries))
        return f"; add {options}" if options else ""
    if target.system != "glibc":
        return ""
    ways = {
        "Debian or Ubuntu": _options("--apt", (library.debian for library in libraries)),
        "RHEL": _options("--rpm", (library.rhel for library in libraries)),
    }
    return "".join(f"; with a target that is {family}, add {options}" for family, options in ways.items() if options)


def _options(option: str, packages: Iterable[str | None]) -> str:
    return " ".join(dict.fromkeys(f"{option} {shlex.quote(package)}" for package in packages if package))
