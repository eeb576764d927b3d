"""The bundle's files that are written for people and for plain pip."""

from collections.abc import Iterator

from wheelhouse.contents.layout import carried, machine_needs
from wheelhouse.model.records import Closure
from wheelhouse.offline.system.matching import in_words
from wheelhouse.targets.target import PATCH_LEVELS, Target, patch_ranges


def python_command(target: Target) -> str:
    """What the target's Python is usually called there."""
    if target.implementation == "pypy":
        return f"pypy{target.python[0]}"
    suffix = "t" if target.abi.endswith("t") else ""
    return (
        f"py -{target.minor_version}{suffix}" if target.system == "windows" else f"python{target.minor_version}{suffix}"
    )


def server_needs(closure: Closure) -> str:
    """As in "Python 3.11.3 or later, glibc 2.17 or later, x86_64"."""
    target, needs = closure.target, machine_needs(closure)
    python = target.minor_version
    if len(closure.patches) < len(PATCH_LEVELS):
        python = in_words(python, patch_ranges(closure.patches)).replace(" or later", f" or a later {python}")
    system = {"macos": "macOS", "windows": "Windows"}.get(target.system, f"Linux with {target.system}")
    if version := needs.system_version:
        system += f" {version[0]}.{version[1]} or later"
    return f"{'PyPy' if target.implementation == 'pypy' else 'Python'} {python}, {system}, {target.cpu}"


def server_builds(closure: Closure) -> list[str]:
    """Sentences on what the server has to build."""
    builds = {package.name: package.build.compiles for _, package in carried(closure.packages) if package.build}
    compiled, pure = ([name for name in builds if builds[name] is kind] for kind in (True, False))
    lines = [f"the server needs a C compiler and Python's headers, to build {', '.join(compiled)}"] if compiled else []
    if pure:
        lines.append(f"the server builds {', '.join(pure)} from source")
    if builds:
        lines.append("that build has not been checked")
    return lines


def reliance_lines(closure: Closure) -> Iterator[str]:
    """Say what the server must have installed, and which of its packages the bundle replaces."""
    if closure.server_state.kind == "environment":
        yield "adds to an existing environment: pass its folder to --venv, or its Python to --python"
    if seen := [f"{one.name} {one.version}" for one in closure.relies_on if one.version]:
        yield f"uses these packages on the server: {', '.join(seen)}"
    if unseen := sorted({text for one in closure.relies_on if not one.version for text in one.needed_by.values()}):
        yield f"needs these excluded packages: {'; '.join(unseen)}"
        if not closure.base_packages:
            yield "if the server's Python has them, add --system-site-packages to install.py"
    installed = closure.base_packages
    own = [package for package in closure.packages if package.name in installed]
    if changes := [f"{one.name} {one.version} instead of {installed[one.name].version}" for one in own]:
        yield f"includes its own copy of: {', '.join(changes)}"


def requirements_name(target: Target) -> str:
    return f"requirements.{target.slug}.txt"


def render_requirements(closure: Closure) -> str:
    askers: dict[str, list[str]] = {
        package.name: (["(requested)"] if package.requested else []) for package in closure.packages
    }
    for package in sorted(closure.packages, key=lambda package: package.name):
        for name in package.requires:
            askers[name].append(package.name)
    folders = {member.partition("/")[0] for member, _ in carried(closure.packages)}
    no_deps = " --no-deps" if closure.no_deps or closure.excluded or closure.overrides or closure.replacements else ""
    lines = [
        f"# Written by wheelhouse for {closure.target.name}, dependencies first. To install it with pip alone:",
        f"#   pip install{no_deps} -r {requirements_name(closure.target)}",
        "--no-index",
        *(f"--find-links {folder}" for folder in sorted(folders, reverse=True)),
        "",
    ]
    for package in closure.packages:
        extras = f"[{','.join(package.extras)}]" if package.extras else ""
        lines += [f"{package.name}{extras}=={package.version} \\", f"    --hash=sha256:{package.file.sha256}"]
        via = askers[package.name]
        lines += [f"    # via {via[0]}"] if len(via) == 1 else ["    # via", *(f"    #   {name}" for name in via)]
    return "\n".join(lines) + "\n"
