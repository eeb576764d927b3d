"""Takes an older version where the scan shows that the newest would not import, if the job allows one."""

import dataclasses
import functools
from collections.abc import Callable

from packaging.requirements import Requirement
from packaging.version import Version

from wheelhouse.bundling.checks.forecast import misfits
from wheelhouse.bundling.checks.misfit import Misfit
from wheelhouse.bundling.wheel_scans import WheelScans
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.errors import BuildError, ResolutionError
from wheelhouse.model.records import Closure, Line, PassedOver
from wheelhouse.planning.resolution import Resolution

_MOST_VERSIONS = 50  # of one project; each is downloaded

Stage = Callable[[], list[BundledTarget]]  # solves for every target, and stages the answer


def hold_back(resolution: Resolution, scans: WheelScans, stage: Stage) -> list[BundledTarget]:
    """Return the targets as they are staged in the end. What cannot be cured stays, and the forecast warns of it."""
    targets = stage()
    for position in range(len(targets)):
        tried: set[str] = set()
        while todo := [each for each in _misfits(targets[position].closure, scans) if each.project not in tried]:
            tried.add(todo[0].project)
            closure, undo = targets[position].closure, resolution.undo_point()
            if _cure(todo[0], closure, resolution, scans, stage):
                resolution.annotations.append(functools.partial(_with_reason, todo[0], closure))
            else:
                undo()
            targets = stage()
    return targets


def _misfits(closure: Closure, scans: WheelScans) -> list[Misfit]:
    """What the server has already, or conda brings, is not ours to move."""
    return misfits(closure, scans.of(closure), others={})


def _cure(misfit: Misfit, closure: Closure, resolution: Resolution, scans: WheelScans, stage: Stage) -> bool:
    """Go down one version at a time. A wheel is never given up for a source, whose build could fail the job."""
    sources = _sources(closure)
    for _ in range(_MOST_VERSIONS):
        limit = Requirement(f"{misfit.project}<{misfit.below}")
        catalog = next(catalog for catalog in resolution.catalogs if catalog.rules.target == closure.target)
        older = next(catalog.choices(misfit.project, [limit.specifier]), None)
        if older is None or not (older.file.is_wheel or misfit.project in sources):
            return False
        try:
            if not _sources(resolution.amend(closure, [Line(limit, "the scan")], moves_locks=False)) <= sources:
                return False
            closure = next(staged.closure for staged in stage() if staged.closure.target == closure.target)
        except (ResolutionError, BuildError):
            return False
        remaining = [each for each in _misfits(closure, scans) if each.project == misfit.project]
        if not remaining:
            return True
        misfit = remaining[0]
    return False


def _sources(closure: Closure) -> set[str]:
    return {package.name for package in closure.packages if package.source}


def _with_reason(misfit: Misfit, before: Closure, closure: Closure) -> Closure:
    """Say why each package moved. The solver sees only a constraint, and pins that it was told to keep."""
    if closure.target != before.target:
        return closure
    was = {package.name: package.version for package in before.packages}
    reasons = {passed.name: passed for passed in closure.passed_over if passed.name not in was}
    reasons |= {passed.name: passed for passed in before.passed_over}
    passed_over = []
    for package in sorted(closure.packages, key=lambda package: package.name):
        name, newest = package.name, was.get(package.name, package.version)
        if name == misfit.project:
            passed_over.append(PassedOver(name, package.version, newest, "scan", misfit.reason))
        elif Version(newest) > Version(package.version):
            reason = f"is not compatible with the older {misfit.project}"
            passed_over.append(PassedOver(name, package.version, newest, "dependency", reason))
        elif name in reasons:
            passed_over.append(reasons[name])
    return dataclasses.replace(closure, passed_over=tuple(passed_over))
