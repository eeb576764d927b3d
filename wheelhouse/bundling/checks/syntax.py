"""A version that states no Requires-Python, and that the target's Python cannot parse.

Projects drop Python 2.7 or 3.6 without saying so. The install works, and the import ends in a SyntaxError.
"""

from collections.abc import Iterator, Mapping

from packaging.version import Version

from wheelhouse.bundling.checks.misfit import Misfit
from wheelhouse.model.records import Closure
from wheelhouse.targets.facts import dotted
from wheelhouse.wheels.scan import WheelScan
from wheelhouse.wheels.syntax import PYTHON_3, Python


def syntax_misfits(closure: Closure, scans: Mapping[str, WheelScan]) -> Iterator[Misfit]:
    target = closure.target
    for package in closure.packages:
        if package.name in scans and (found := scans[package.name].syntax) and found.python > target.python:
            reason = f"uses syntax that needs Python {_named(found.python)} ({found.path}, line {found.line})"
            yield Misfit(
                package.name,
                Version(package.version).public,
                reason,
                f"{target.name}: {package.name} {package.version} {reason}, so Python {target.minor_version} cannot"
                f" import it. Use another version of {package.name}, or a newer Python",
            )


def removed_syntax_warnings(closure: Closure, scans: Mapping[str, WheelScan]) -> Iterator[str]:
    """A project that never left Python 2 still builds a wheel for Python 3. An older version would not help."""
    target = closure.target
    for package in closure.packages:
        if package.name in scans and (found := scans[package.name].removed_syntax) and found.python <= target.python:
            yield (
                f"{target.name}: {package.name} {package.version} uses syntax that Python {_named(found.python)}"
                f" removed ({found.path}, line {found.line}), so Python {target.minor_version} cannot import it."
                f" Use a newer version of {package.name}, or an older Python"
            )


def _named(python: Python) -> str:
    return "3" if python == PYTHON_3 else dotted(python)
