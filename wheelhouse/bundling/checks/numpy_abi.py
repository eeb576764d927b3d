"""A wheel that was built for NumPy 1, beside NumPy 2.

pandas 2.0.3 sets no upper bound on numpy, and its import then fails with "numpy.dtype size changed".
"""

from collections.abc import Iterator, Mapping

from wheelhouse.bundling.checks.misfit import Misfit
from wheelhouse.model.records import Closure, Package
from wheelhouse.targets.facts import numbers_in
from wheelhouse.wheels.scan import WheelScan


def numpy_misfits(closure: Closure, scans: Mapping[str, WheelScan], others: Mapping[str, str]) -> Iterator[Misfit]:
    """`others` has the versions of the projects that will be there without a wheel."""
    versions = {**others, **{package.name: package.version for package in closure.packages}}
    numpy = versions.get("numpy", "")
    if (numbers_in(numpy) or ()) < (2,):
        return
    for package in closure.packages:
        if package.name in scans and is_for_numpy_1(package, scans[package.name]):
            label = f"{package.name} {package.version}"
            yield Misfit(
                "numpy",
                "2",
                f"cannot load {label}, which was built for NumPy 1",
                f"{closure.target.name}: {label} was built for NumPy 1, and does not work with numpy {numpy}."
                f" Use a newer {package.name}, or allow 'numpy<2' on a Python up to 3.12",
            )


def is_for_numpy_1(package: Package, scan: WheelScan) -> bool:
    old = [path for path, major in scan.numpy.items() if major == 1]
    if package.name == "numpy" or not old:
        return False
    # One old module among newer ones is a leftover, unless importing the package loads it.
    return len(old) == len(scan.numpy) or any(path in scan.compiled_imports for path in old)
