"""Warns where pip would take a version from the mirror that `stock` passed over because it does not import.

A bundle's installer takes exact files. A mirror's clients take the newest version that the metadata allows, and
another team, another target or a later week may bring that version.
"""

from collections.abc import Iterator, Mapping

from wheelhouse.bundling.checks.numpy_abi import is_for_numpy_1
from wheelhouse.model.closure import Reach
from wheelhouse.model.records import Closure
from wheelhouse.wheels.scan import WheelScan


def client_warnings(closure: Closure, scans: Mapping[str, WheelScan], reach: Reach) -> Iterator[str]:
    versions = {package.name: package.version for package in closure.packages}
    if versions.get("numpy", "").startswith("1.") and _allows_numpy_2(reach):
        for package in closure.packages:
            if package.name in scans and is_for_numpy_1(package, scans[package.name]):
                yield (
                    f"{package.name} {package.version} was built for NumPy 1, and its metadata does not say so. If the"
                    " mirror has NumPy 2, pip takes that. Tell its users to add 'numpy<2' to their requirements"
                )
    for passed in closure.passed_over:
        if passed.kind == "scan" and passed.name != "numpy":
            yield (
                f"{closure.target.name}: {passed.name} {passed.newest} {passed.reason}, and its metadata does not say"
                f" so. If the mirror has that version, pip takes it. Tell the users of this system to add"
                f" '{passed.name}<={passed.chosen}' to their requirements"
            )


def _allows_numpy_2(reach: Reach) -> bool:
    return all(need.specifier.contains("2.0") for need in reach.asked["numpy"])
