"""What stands in the way of a build on the server, as far as the host can tell."""

import re
from collections.abc import Iterator

from wheelhouse.assets.kinds import promised_by
from wheelhouse.errors import BuildError
from wheelhouse.sources.built import Built
from wheelhouse.sources.context import BuildContext
from wheelhouse.sources.project import SourceTree
from wheelhouse.targets.target import Target
from wheelhouse.wheels.native.sonames import package_option

_BRINGS_CXX = re.compile(r"build-essential|g\+\+.*|gcc-c\+\+|clang.*|gcc-toolset-\d+(?:-gcc-c\+\+)?")
_BRINGS_C = re.compile(rf"gcc(?:-\d+)?|gcc-toolset-\d+-gcc|{_BRINGS_CXX.pattern}")
_BRINGS_HEADERS = re.compile(r"(?:lib|platform-)?python[\d.]*(?:-all)?-dev(?:el)?")


def must_compile(project: SourceTree, built: Built | None) -> bool:
    """Return whether the source needs a compiler.

    `built` is the host's wheel, if it made one. One that came out pure shows that a compiler is not a must.
    """
    if built is None:
        return project.traits.compiles
    return built.has_binaries and (project.traits.compiles or not built.went_online)


def insist_on_toolchain(label: str, target: Target, built: Built | None, context: BuildContext) -> None:
    """Raise if a probe shows that the server has no compiler, and the bundle includes none."""
    carried = context.system_packages
    brings_python = promised_by(context.options).python
    facts, is_rpm = target.facts, target.package_manager == "rpm"
    needs = [("no C compiler", facts.has_compiler, _BRINGS_C, "gcc" if is_rpm else "build-essential")]
    if not brings_python:
        headers = "python3-devel" if is_rpm else "python3-dev"
        needs.append(("no headers for Python", facts.has_headers, _BRINGS_HEADERS, headers))
    if built and built.uses_cxx:
        needs.append(("no C++ compiler", facts.has_cxx_compiler, _BRINGS_CXX, "gcc-c++" if is_rpm else "g++"))
    lacking = {
        what: cure for what, has, brings, cure in needs if has is False and not any(map(brings.fullmatch, carried))
    }
    if lacking:
        option = package_option(target)
        options = " ".join(f"{option} {package}" for package in lacking.values())
        raise BuildError(
            f"{label} would have to be compiled on {target.name}, which has {' and '.join(lacking)}",
            hint="Compile it before the transfer with --build-in ROOT|IMAGE, a system like the server that has a "
            "compiler." + (f"\nOr include a compiler: {options}" if option else ""),
        )


def doubts(project: SourceTree, label: str, built: Built | None) -> Iterator[str]:
    traits, fails = project.traits, "and the server has no network"
    if traits.uses_cargo:
        yield f"{label} builds with Cargo, which needs Rust on the server and will need network access for its crates"
    if built and built.went_online:
        yield f"the build of {label} downloads something, {fails}. Supply a wheel for the target with -f"
    elif traits.downloads_with:
        yield f"the build of {label} may download with {traits.downloads_with}, {fails}. To test it, pass --like"
    elif traits.python_downloads and not built:
        yield f"the build of {label} has code that downloads something, {fails}. To test it, pass --like"
    if traits.has_setup_requires and not built:
        yield f"{label} uses setup_requires: those it names here are carried, but any other will need network access"
    # Only a project folder's sdist is made here, and so can go without the command.
    if traits.hook and traits.hook.manager and (traits.hook.does_other_work or project.provenance.kind == "sdist"):
        yield f"the setup.py of {label} {traits.hook}, which will run on the server"
