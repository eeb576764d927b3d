"""A version that states no Requires-Python, and that the target's Python cannot parse.

Projects drop Python 2.7 or 3.6 without saying so. The install works, and the import ends in a SyntaxError.
"""

from collections.abc import Iterator, Mapping

from packaging.version import Version

from wheelhouse.bundling.checks.misfit import Misfit
from wheelhouse.model.records import Closure
from wheelhouse.targets.facts import dotted
from wheelhouse.wheels.scan import WheelScan
from wheelhouse.wheels.syntax import PYTHON_3


def syntax_misfits(closure: Closure, scans: Mapping[str, WheelScan]) -> Iterator[Misfit]:
    target = closure.target
    for package in closure.packages:
        if package.name in scans and (found := scans[package.name].syntax) and found.python > target.python:
            python = "3" if found.python == PYTHON_3 else dotted(found.python)
            reason = f"uses syntax that needs Python {python} ({found.path}, line {found.line})"
            yield Misfit(
                package.name,
                Version(package.version).public,
                reason,
                f"{target.name}: {package.name} {package.version} {reason}, so Python {target.minor_version} cannot"
                f" import it. Use another version of {package.name}, or a newer Python",
            )
