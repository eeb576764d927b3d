"""Every check, for one target of a bundle."""

from collections.abc import Iterator, Mapping, Sequence

from wheelhouse.bundling.checks.downloads import download_warnings
from wheelhouse.bundling.checks.gpu import gpu_warnings
from wheelhouse.bundling.checks.kernel import kernel_warnings
from wheelhouse.bundling.checks.native import library_warnings, load_warnings
from wheelhouse.bundling.checks.overlaps import overlap_warnings
from wheelhouse.bundling.checks.python import python_warnings
from wheelhouse.bundling.proof import WheelInfo
from wheelhouse.bundling.wheel_scans import WheelScans
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.model.records import Line


def forecast(
    bundled: BundledTarget,
    assets: Assets,
    by_filename: Mapping[str, WheelInfo],
    scan: WheelScans,
    roots: Sequence[Line],
) -> Iterator[str]:
    closure = bundled.closure
    wheels, scans = {package.name: by_filename[package.file.filename] for package in closure.packages}, scan.of(closure)
    yield from python_warnings(closure, scans, wheels, assets)
    yield from library_warnings(closure.target, bundled.libraries, assets)
    yield from load_warnings(closure, scans, assets)
    yield from kernel_warnings(closure, wheels, roots)
    yield from gpu_warnings(closure)
    yield from overlap_warnings(closure, {name: wheel.files for name, wheel in wheels.items()})
    yield from download_warnings(closure, assets)
