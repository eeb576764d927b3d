"""Dependencies whose markers ask about the kernel, which is no part of a target."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence

from packaging.utils import canonicalize_name

from wheelhouse.bundling.proof import WheelInfo
from wheelhouse.errors import BadWheelError
from wheelhouse.model.records import Closure, Line
from wheelhouse.targets.facts import dotted, numbers_in
from wheelhouse.targets.target import Target
from wheelhouse.wheels.legacy import KERNEL_MARKER
from wheelhouse.wheels.metadata import Metadata, dependencies


def kernel_warnings(closure: Closure, wheels: Mapping[str, WheelInfo], roots: Sequence[Line]) -> Iterator[str]:
    """`wheels` is keyed by project."""
    target, settled = closure.target, {*wheels, *closure.excluded}
    asked = [(root.origin, str(root.requirement), ()) for root in roots if root.requirement.marker]
    declared = [
        (package.name, line, package.extras)
        for package in (() if closure.no_deps else closure.packages)
        for line in wheels[package.name].metadata.requires
    ]
    verdict = (
        f"The probed server has {target.facts.kernel}, so"
        if target.facts.kernel
        else "If the server has such a kernel,"
    )
    for asker, line, extras in (*asked, *declared) if target.is_linux else ():
        if "platform" in line and KERNEL_MARKER.search(line):
            for name in sorted(_needed_on_some_kernel(line, extras, target) - settled):
                yield (
                    f"{target.name}: {asker} needs {name} on some kernels, and the bundle does not include it "
                    f"({line[:200]}). {verdict} add {name} to the requirements without a marker"
                )


def _needed_on_some_kernel(line: str, extras: tuple[str, ...], target: Target) -> set[str]:
    # A marker changes its answer only around the values that it names.
    guesses = ["0", "999", *re.findall(r"""["']([^"']*)["']""", line)[:20]]
    pairs = [(guess, guess) for guess in guesses]
    if kernel := target.facts.kernel:  # "5.15.0-91-generic" is no version, but whoever wrote the marker meant 5.15.0
        pairs = [(release, guess) for release in (kernel, dotted(numbers_in(kernel) or ())) for guess in guesses]
    names, metadata = set[str](), Metadata("", "", "", (line,), frozenset(extras))
    for release, version in pairs:
        markers = {**target.markers(), "platform_release": release, "platform_version": version}
        with contextlib.suppress(BadWheelError):
            found = (dependency for extra in ("", *extras) for dependency in dependencies(metadata, markers, extra))
            names.update(canonicalize_name(dependency.requirement.name) for dependency in found)
    return names
