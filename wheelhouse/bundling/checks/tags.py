"""A wheel whose tag promises more Pythons than its modules serve.

A wheel that is tagged cp310-abi3 by mistake installs on 3.11, which then passes over `_core.cpython-310-*.so`.
"""

from collections.abc import Iterator, Mapping

from wheelhouse.bundling.proof import WheelInfo
from wheelhouse.model.records import Closure
from wheelhouse.targets.target import Target
from wheelhouse.wheels.imports import is_compiled, module_name
from wheelhouse.wheels.native.binaries import for_other_pythons
from wheelhouse.wheels.scan import WheelScan


def tag_warnings(closure: Closure, scans: Mapping[str, WheelScan], wheels: Mapping[str, WheelInfo]) -> Iterator[str]:
    target = closure.target
    for package in closure.packages:
        filename, files = package.file.filename, wheels[package.name].files
        if package.name not in scans or f"-{target.abi}-" in filename:
            continue
        compiled = [path for path in files if is_compiled(path)]
        # A module with a source beside it is only a faster copy.
        unserved = [path for path in _unserved(compiled, target) if f"{path.partition('.')[0]}.py" not in files]
        imported = set(map(module_name, scans[package.name].compiled_imports))
        needed = [path for path in unserved if module_name(path) in imported]
        if len(unserved) == len(compiled) and not filename.endswith("-any.whl"):
            needed += unserved
        if needed:
            yield (
                f"{target.name}: {filename} installs, but {needed[0]} is for another Python and will not be found."
                f" Use another version of {package.name}, or build it with --no-binary {package.name}"
            )


def _unserved(compiled: list[str], target: Target) -> list[str]:
    """Return the modules that have no file for this Python on this system. `load_warnings` tells of Linux's files."""
    foreign = [path for path in compiled if _is_for_another_system(path, target)]
    own = [path for path in compiled if path not in foreign]
    names = set(map(module_name, own))
    return [*for_other_pythons(own, target), *(path for path in foreign if module_name(path) not in names)]


def _is_for_another_system(path: str, target: Target) -> bool:
    if path.endswith(".pyd"):
        return target.system != "windows"
    return path.endswith("-darwin.so") and (target.is_linux or target.system == "windows")
