"""A target's system, with the carried Python in place of its own."""

import dataclasses
import re
from collections.abc import Iterable
from pathlib import Path

from wheelhouse.errors import UsageError
from wheelhouse.targets.names import parse_target
from wheelhouse.targets.target import Target

_VERSION = re.compile(r"(\d\.\d{1,2})(\.\d{1,2})?(t?)")
_NO_PYTHON = re.compile(r"(?i)(?!.*\.json$)(windows|macos)-?[\d.]*(-\w+)?")


def names_with_python(names: Iterable[str | Path], version: str) -> list[str | Path]:
    """Add the bundled Python's version to the target names.

    For `-t`: a system that ships no Python, such as windows, is a target only with one.
    """
    match = _matched(version)
    return [_renamed(name, match) if isinstance(name, str) and _NO_PYTHON.fullmatch(name) else name for name in names]


def with_python(targets: Iterable[Target], version: str) -> tuple[Target, ...]:
    """Switch the targets to the bundled Python. Targets that differed only in their Python become one."""
    match = _matched(version)
    return tuple({target.name: target for target in (_moved(target, match) for target in targets)}.values())


def _matched(version: str) -> re.Match[str]:
    if not (match := _VERSION.fullmatch(version)):
        raise UsageError(f"--with-python {version}: this is not a version", hint="Write it as 3.12, 3.12.7 or 3.13t.")
    return match


def _renamed(name: str, match: re.Match[str]) -> str:
    """Rename a target, with the Python version between the system and the CPU."""
    return re.sub(r"(-py[^-]*)?(?=-[a-z]\w*$|$)", f"-py{match[0]}", name, count=1)


def _moved(target: Target, match: re.Match[str]) -> Target:
    minor, patch, flag = match.groups("")
    name = f"cp{minor.replace('.', '')}{patch}{flag}-{_platform(target)}"
    python = parse_target(name)
    if target.preset:
        name = _renamed(target.name, match)
    elif not re.match(r"[cp]p\d.*-", target.name):
        name = target.name
    return dataclasses.replace(python, name=name, preset=target.preset, probe=target.probe)


def _platform(target: Target) -> str:
    if target.system == "windows":
        return "win32" if target.cpu == "win32" else f"win_{target.cpu}"
    family = {"glibc": "manylinux", "musl": "musllinux", "macos": "macosx"}[target.system]
    return "_".join(map(str, [family, *(target.system_version or ()), target.cpu]))
