"""Modules that a requested package always imports, and that nothing supplies.

httpx-sse imports httpx, and matplotlib-inline imports matplotlib, and neither declares it. pybullet's compiled module
needs numpy.
"""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping

from packaging.utils import canonicalize_name

from wheelhouse.bundling.proof import WheelInfo
from wheelhouse.model.records import Closure, Package
from wheelhouse.rehearsal.providers import extra_for, listed_provider, project_of
from wheelhouse.targets.facts import dotted
from wheelhouse.targets.target import Target
from wheelhouse.wheels.imports import first_two, is_compiled, module_name
from wheelhouse.wheels.modules import ADDED_IN, FROM_SETUPTOOLS, is_for_another_system, is_standard
from wheelhouse.wheels.scan import WheelScan

_ADDS_FOLDERS = re.compile(r"(?!distutils-precedence)[^/]+(?<!-nspkg)\.pth")


def undeclared_warnings(
    closure: Closure, scans: Mapping[str, WheelScan], wheels: Mapping[str, WheelInfo], others: Collection[str]
) -> Iterator[str]:
    """`scans` and `wheels` are keyed by project. `others` are the projects that will be there without a wheel."""
    if closure.no_deps:  # the user has taken on the dependencies
        return
    target, supply = closure.target, _Supply(closure.target, scans, wheels, others)
    for package in _always_imported(closure, scans):
        missing: dict[str, str] = {}
        for module, path in _imports_on(target, package, scans[package.name], supply):
            if name := supply.missing(module, package, path):
                missing.setdefault(name, path)
        for module, path in missing.items():
            why = _explain(module, package, wheels[package.name], target)
            yield f"{target.name}: {package.name} imports {module} (in {path}), {why}"


def _always_imported(closure: Closure, scans: Mapping[str, WheelScan]) -> list[Package]:
    """Return the requested packages, and the dependencies that importing them imports."""
    scanned = [package for package in closure.packages if package.name in scans]
    reached = [package for package in scanned if package.requested]
    waiting = [package for package in scanned if not package.requested and scans[package.name].main_modules]
    imported: set[str] = set()
    for package in reached:
        imported.update(part for name in scans[package.name].imports for part in (name, name.partition(".")[0]))
        for other in [other for other in waiting if imported.issuperset(scans[other.name].main_modules)]:
            waiting.remove(other)
            reached.append(other)
    return reached


def _imports_on(target: Target, package: Package, scan: WheelScan, supply: "_Supply") -> Iterator[tuple[str, str]]:
    """Yield each module that the package imports on this target, with the file that imports it."""
    yield from scan.imports.items()
    for path, conditional in scan.conditional_imports.items():
        for each in conditional:
            is_reached = not each.in_place_of or supply.missing(first_two(each.in_place_of), package, path)
            if is_reached and each.since <= target.python < each.before:
                yield first_two(each.module), path


def _lacking_in_python(module: str, target: Target) -> str | None:
    """Modules that Python has removed, or that a probe found missing, are told by `python_warnings`."""
    top = module.partition(".")[0]
    return top if target.python < ADDED_IN.get(top, ()) or is_for_another_system(top, target) else None


class _Supply:
    """The modules that the server will have, apart from the standard library."""

    def __init__(
        self, target: Target, scans: Mapping[str, WheelScan], wheels: Mapping[str, WheelInfo], others: Collection[str]
    ) -> None:
        self._target, self._scans, self._wheels = target, scans, wheels
        # Projects that will be there, and whose files have not been read.
        self._unread = {*others, *(name for name in wheels if name not in scans)}
        self._names: set[str] = set()  # down to the second level
        self._regular: set[str] = set()  # those that are no namespace package
        for wheel in wheels.values():
            # cmeel's wheels share a second site-packages, which one of them adds to the search.
            self._add([path.rpartition("/site-packages/")[2] for path in wheel.files])

    def _add(self, paths: Collection[str]) -> None:
        for start in {tuple(path.split("/", 2)[:2]) for path in paths}:
            stems = [part.partition(".")[0] for part in start]
            self._names.update([stems[0], ".".join(stems)])
            if len(start) == 1 or stems[1] == "__init__":
                self._regular.add(stems[0])
        # pywin32's .pth file adds its own folders to the search.
        if any(path.endswith(".pth") and _ADDS_FOLDERS.fullmatch(path) for path in paths):
            self._names.update(found := _names_at_any_depth(paths))
            self._regular.update(found - {path.partition("/")[0] for path in paths})

    def missing(self, module: str, importer: Package, path: str) -> str | None:
        """Return the name to report, if nothing supplies the module."""
        name = _lacking_in_python(module, self._target) or self._lacking(module, importer, path)
        return name if name and not self._has(name) else None

    def _has(self, name: str) -> bool:
        return name in self._names or any(_may_supply(project, name) for project in self._unread)

    def _lacking(self, module: str, importer: Package, path: str) -> str | None:
        """Return the name that would not be found: the top level, or the part of a namespace package."""
        top = module.partition(".")[0]
        if is_standard(top) or top in FROM_SETUPTOOLS or top in self._regular or module in self._names:
            return None
        if self._is_found_inside(top, importer, path) or self._has_unexplained_dependency(module, importer):
            return None
        return module if top in self._names or listed_provider(module) != listed_provider(top) else top

    def _is_found_inside(self, top: str, importer: Package, path: str) -> bool:
        files = self._wheels[importer.name].files
        if self._target.python < (3, 0):  # which looks beside the importing file first
            beside = f"{path.rpartition('/')[0]}/{top}"
            if any(file.startswith((f"{beside}.", f"{beside}/")) for file in files):
                return True
        changers = (name for name, scan in self._scans.items() if scan.changes_search)
        related = [name for name in changers if name == importer.name or name in importer.requires]
        return any(top in _names_at_any_depth(self._wheels[name].files) for name in related)

    def _has_unexplained_dependency(self, module: str, importer: Package) -> bool:
        """Whether it declares an unread project that may have this module under another name."""
        if listed_provider(module):
            return False
        lines = self._wheels[importer.name].metadata.requires
        declared = {canonicalize_name(name) for line in lines for name in _project_in(line)}
        imports = self._scans[importer.name].imports
        return any(not any(_may_supply(project, name) for name in imports) for project in declared & self._unread)


def _project_in(line: str) -> list[str]:
    return re.findall(r"^[\w.-]+", line)


def _may_supply(project: str, module: str) -> bool:
    """Judge by the names alone: opencv-python has cv2, and python-magic has magic."""
    name, known = canonicalize_name(module), project_of(module)
    if listed_provider(module):
        return project == known or project.startswith(f"{known}-") or known.startswith(f"{project}-")
    return f"-{name}-" in f"-{project}-" or project.replace("-", "") in (name, f"py{name}")


def _names_at_any_depth(paths: Collection[str]) -> set[str]:
    modules = (module_name(path) for path in paths if path.endswith(".py") or is_compiled(path))
    return {part for module in modules for part in module.split(".")}


def _explain(module: str, package: Package, wheel: WheelInfo, target: Target) -> str:
    known = listed_provider(module)
    if is_for_another_system(module, target):
        return f"which Python does not have on this system. Check that {package.name} supports {target.name}"
    if module in ADDED_IN and not known:
        first = dotted(ADDED_IN[module])
        return f"which Python {target.minor_version} does not have. Use an older {package.name}, or Python {first}"
    start = "which no package in the bundle provides"
    if extra := extra_for(module, wheel.metadata.requires):
        return f"{start}. Add {shlex.quote(f'{package.name}[{extra}]')} to the requirements"
    if known:
        return f"{start}. Add {shlex.quote(known)} to the requirements"
    # The name is not offered to paste, because a stranger may own it.
    return f"{start}. Add the package that has it, which may be named {canonicalize_name(module)}"
