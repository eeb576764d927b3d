"""The machines that a mirror serves, which decide what its releases need."""

import contextlib
import itertools
from collections.abc import Iterable

from wheelhouse.errors import UsageError
from wheelhouse.targets.names import parse_target
from wheelhouse.targets.tags import wheel_tags
from wheelhouse.targets.target import Target

_PYTHONS = ("cp27", *(f"cp3{minor}" for minor in range(6, 16)))
_PLATFORMS = ("manylinux_2_17_x86_64", "win_amd64", "macosx_11_0_arm64")


def possible_machines(filenames: Iterable[str]) -> list[Target]:
    """List every Python on each platform that the wheels name, for a mirror that does not know its targets."""
    tags = {tag for filename in filenames if filename.endswith(".whl") for tag in wheel_tags(filename)}
    pythons = {*_PYTHONS, *(f"{python}-{abi}" for python, abi, _ in tags if abi not in ("none", "abi3"))}
    platforms = {*_PLATFORMS, *(platform for _, _, platform in tags)}
    found = {}
    for python, platform in itertools.product(sorted(pythons), sorted(platforms)):
        with contextlib.suppress(UsageError):
            target = parse_target(f"{python}-{platform}")
            found[target.python, target.abi, target.system, target.system_version, target.cpu] = target
    return list(found.values())
