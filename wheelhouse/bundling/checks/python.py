"""What the packages need of the server's Python, beyond its version."""

import re
from collections.abc import Iterator, Mapping

from packaging.specifiers import SpecifierSet

from wheelhouse.assets.kinds import provided_by
from wheelhouse.bundling.checks.present import other_packages
from wheelhouse.bundling.proof import WheelInfo
from wheelhouse.contents.assets import Assets
from wheelhouse.host.tables import table
from wheelhouse.model.records import Closure, Package
from wheelhouse.rehearsal.providers import project_of
from wheelhouse.targets.facts import Facts, dotted, numbers_in
from wheelhouse.targets.target import Target
from wheelhouse.wheels.modules import FROM_SETUPTOOLS, REMOVED_IN, packaged_apart
from wheelhouse.wheels.native.sonames import package_option
from wheelhouse.wheels.scan import WheelScan

_LINKED = {"openssl": "OpenSSL", "sqlite": "SQLite"}
_IN_DEBIANS_STUB = re.compile(r"distutils(\.version\b.*)?")


def python_warnings(
    closure: Closure, scans: Mapping[str, WheelScan], wheels: Mapping[str, WheelInfo], assets: Assets
) -> Iterator[str]:
    """`scans` and `wheels` are keyed by project."""
    target = closure.target
    is_carried = provided_by(assets, target.name).python is not None
    facts = Facts() if is_carried else target.facts
    if closure.packages and not is_carried:
        yield from _of_the_interpreter(target)
    for package in closure.packages:
        yield from _of_linked_libraries(package, target, facts)
        if package.name in scans:
            yield from _of_imports(package, scans[package.name], closure, facts, wheels, assets)


def _of_the_interpreter(target: Target) -> Iterator[str]:
    carry = f"--with-python {target.minor_version}" if target.python >= (3, 9) else "--with-python"
    system = target.distribution
    if not target.probe and system and system.pythons and not system.ships(target.minor_version):
        shipped = ", ".join(".".join(version.split(".")[:2]) for version in system.pythons)
        yield (
            f"{target.name}: {system.name} does not ship Python {target.minor_version} (it has {shipped}). Unless you "
            f"have installed that version on the server, add {carry}"
        )
    if "zlib" in target.facts.missing_modules:
        yield f"{target.name}: the probed Python has no zlib module, so it cannot unpack wheels. Add {carry}"


def _of_linked_libraries(package: Package, target: Target, facts: Facts) -> Iterator[str]:
    rules = table(__file__, "python").get(package.name, ())
    rule: Mapping[str, str] = next(
        (rule for rule in rules if SpecifierSet(rule["versions"]).contains(package.version, True)), {}
    )
    for key, title in _LINKED.items():
        if key in rule and (present := getattr(facts, key)) and present < (numbers_in(rule[key]) or ()):
            purpose = f" for {rule['only_for']}" if "only_for" in rule else ""
            yield (
                f"{target.name}: {package.name} {package.version} needs {title} {rule[key]}{purpose},"
                f" and the server's Python has {dotted(present)}. Add {rule.get('instead', '--with-python')}"
            )


def _of_imports(
    package: Package, scan: WheelScan, closure: Closure, facts: Facts, wheels: Mapping[str, WheelInfo], assets: Assets
) -> Iterator[str]:
    target, importers = closure.target, dict[str, str]()
    for name, path in ((scan.command_imports if package.requested else {}) | scan.imports).items():
        if target.python >= REMOVED_IN["distutils"] or not _IN_DEBIANS_STUB.fullmatch(name):
            importers.setdefault(name.partition(".")[0], path)
    for module, path in importers.items():
        why = _absence(module, closure, facts, assets)
        if why and not (_is_bundled(module, wheels) or _is_on_server(module, closure, assets)):
            yield f"{target.name}: {package.name} imports {module} (in {path}), {why}"


def _absence(module: str, closure: Closure, facts: Facts, assets: Assets) -> str:
    target = closure.target
    if module in FROM_SETUPTOOLS:
        wanted = "'setuptools<81'" if module == "pkg_resources" else "setuptools"  # later ones drop pkg_resources
        return f"which no package in the bundle provides. Add {wanted} to the requirements"
    if module in REMOVED_IN and target.python >= REMOVED_IN[module]:
        advice = "Add setuptools to the requirements" if module == "distutils" else "Choose a newer version of it"
        if REMOVED_IN[module] == (3, 0):
            return f"which only Python 2 has. {advice}"
        return f"which Python {dotted(REMOVED_IN[module])} removed. {advice}"
    if module not in facts.missing_modules or module == "zlib":
        return ""
    if name := packaged_apart(module, target):
        is_carried = name in provided_by(assets, target.name).system_packages
        return "" if is_carried else f"which the probed Python does not have. Add {package_option(target)} {name}"
    return "which the probed Python does not have. Use another Python, or include one with --with-python"


def _is_on_server(module: str, closure: Closure, assets: Assets) -> bool:
    version = other_packages(closure, assets).get(project_of(module))
    if version and module == "pkg_resources":
        return (numbers_in(version) or ()) < (82,)
    return version is not None


def _is_bundled(module: str, wheels: Mapping[str, WheelInfo]) -> bool:
    paths = [f"{module}.py", f"{module}/__init__.py", *(["distutils-precedence.pth"] if module == "distutils" else [])]
    return any(path in wheel.files for wheel in wheels.values() for path in paths)
