"""Every check, for one target of a bundle."""

from collections.abc import Iterator, Mapping, Sequence

from wheelhouse.bundling.checks.commands import command_warnings
from wheelhouse.bundling.checks.data_files import data_file_warnings
from wheelhouse.bundling.checks.downloads import download_warnings
from wheelhouse.bundling.checks.file_names import file_name_warnings
from wheelhouse.bundling.checks.gpu import gpu_warnings
from wheelhouse.bundling.checks.hidden import hidden_warnings
from wheelhouse.bundling.checks.kernel import kernel_warnings
from wheelhouse.bundling.checks.misfit import Misfit
from wheelhouse.bundling.checks.native import library_warnings, load_warnings
from wheelhouse.bundling.checks.numpy_abi import numpy_misfits
from wheelhouse.bundling.checks.overlaps import overlap_warnings
from wheelhouse.bundling.checks.present import other_packages
from wheelhouse.bundling.checks.python import python_warnings
from wheelhouse.bundling.checks.syntax import removed_syntax_warnings, syntax_misfits
from wheelhouse.bundling.checks.tags import tag_warnings
from wheelhouse.bundling.checks.torch_gpus import torch_warnings
from wheelhouse.bundling.checks.undeclared import undeclared_warnings
from wheelhouse.bundling.proof import WheelInfo
from wheelhouse.bundling.wheel_scans import WheelScans
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.model.records import Closure, Line
from wheelhouse.wheels.scan import WheelScan


def forecast(
    bundled: BundledTarget,
    assets: Assets,
    by_filename: Mapping[str, WheelInfo],
    scan: WheelScans,
    roots: Sequence[Line],
) -> Iterator[str]:
    closure = bundled.closure
    wheels, scans = {package.name: by_filename[package.file.filename] for package in closure.packages}, scan.of(closure)
    files = {name: wheel.files for name, wheel in wheels.items()}
    others = other_packages(closure, assets)
    yield from python_warnings(closure, scans, wheels, assets)
    yield from undeclared_warnings(closure, scans, wheels, others)
    yield from (misfit.warning for misfit in misfits(closure, scans, others))
    yield from removed_syntax_warnings(closure, scans)
    yield from tag_warnings(closure, scans, wheels)
    yield from library_warnings(closure.target, bundled.libraries, assets)
    yield from load_warnings(closure, scans, assets)
    yield from kernel_warnings(closure, wheels, roots)
    yield from gpu_warnings(closure)
    yield from torch_warnings(closure, wheels)
    yield from overlap_warnings(closure, files)
    yield from hidden_warnings(files)
    yield from command_warnings(closure.target, scans, files)
    yield from file_name_warnings(closure.target, files)
    yield from data_file_warnings(closure, files)
    yield from download_warnings(closure, assets)


def misfits(closure: Closure, scans: Mapping[str, WheelScan], others: Mapping[str, str]) -> list[Misfit]:
    """Run the checks whose problems an older version may cure."""
    return [*syntax_misfits(closure, scans), *numpy_misfits(closure, scans, others)]
