"""The bundle's files that are written for people and for plain pip."""

from collections.abc import Sequence

from wheelhouse.contents.assets import Assets
from wheelhouse.contents.launchers import launcher_name
from wheelhouse.contents.layout import BundledTarget, carried, machine_needs
from wheelhouse.host.text import counted, human_size
from wheelhouse.model.records import Closure
from wheelhouse.offline.bundle.assets import for_files_to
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


def installer_command(target: Target, assets: Assets) -> list[str]:
    """The words that start the installer. The last is its path in the bundle."""
    if not assets.python_for(target.name):
        return [*python_command(target).split(), "install.py"]
    return [launcher_name(target)] if target.system == "windows" else ["sh", launcher_name(target)]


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
        lines.append("the proof does not cover that build")
    return lines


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


def install_arguments(closure: Closure, assets: Assets, venv: str, folder: str) -> str:
    """What makes install.py install all that is carried for this target."""
    own, flags = assets.for_target(closure.target.name), []
    if own.systems:
        flags.append("--system-packages")
    if closure.packages or own.of("python", "model") or any(a.variable for a in own.items) or not own:
        flags.append(f"--venv {venv}")
    if for_files_to(own.record()["items"]):
        flags.append(f"--files-to {folder}")
    return " ".join(flags) or "--verify"


def render_readme(targets: Sequence[BundledTarget], assets: Assets) -> str:
    closures = [bundled.closure for bundled in targets]
    starts = [installer_command(closure.target, assets) for closure in closures]
    lines = ["This folder is a wheelhouse bundle: Python packages that install with no network.", ""]
    lines += ["Copy all of it to the server, and run there:", ""]
    lines += dict.fromkeys(
        f"    {' '.join(start)} {install_arguments(closure, assets, 'DIR', 'FOLDER')}"
        for closure, start in zip(closures, starts, strict=True)
    )
    lines += ["", f"To check the files only:  sha256sum -c SHA256SUMS   (or: {starts[0][-1]} --verify)"]
    lines += [f"For every option:         {starts[0][-1]} --help"]
    for closure, bundled in zip(closures, targets, strict=True):
        lines += ["", f"For {closure.target.name} ({server_needs(closure)}),"]
        lines += [f"{counted(len(closure.packages), 'package')}, {human_size(closure.size)}, in install order:", ""]
        lines += [f"    {package.name} {package.version}" for package in closure.packages]
        lines += [f"\nNote: {line}." for line in server_builds(closure)]
        if bundled.libraries:
            lines += ["", "The server must have these libraries:", ""]
            lines += [f"    {library.soname} (for {', '.join(library.needed_by)})" for library in bundled.libraries]
    return "\n".join(lines) + "\n"
