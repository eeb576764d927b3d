"""Finds a test system's Pythons, and runs the probe there."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from wheelhouse.errors import UsageError
from wheelhouse.sandbox.shell import SHELL, TOP, Sandbox, SandboxError
from wheelhouse.sandbox.stand_in import StandIn
from wheelhouse.targets.probe_script import probe_script
from wheelhouse.targets.probed import stand_in_target
from wheelhouse.targets.root import root_target
from wheelhouse.targets.target import Target

_SCRIPT, _FACTS = f"{TOP}/probe.py", f"{TOP}/server.json"
# RHEL 8 has no Python on PATH, only the one that dnf uses.
_LIST = """IFS=:; for folder in $PATH /usr/libexec; do
    for path in "$folder"/python* "$folder"/pypy* "$folder"/platform-python; do [ ! -x "$path" ] || echo "$path"; done
done"""
_ENVIRONMENTS = r"""find / -maxdepth 7 \( -path /proc -o -path /sys -o -path /dev -o -name site-packages \) -prune \
    -o \( -name pyvenv.cfg -o -name conda-meta \) -print 2>/dev/null"""
_NAME = re.compile(r".*/(platform-python|python|pypy)(?:(\d)(?:\.(\d+)t?)?)?")


@dataclass(frozen=True, slots=True)
class Python:
    path: str
    machine: dict[str, Any]  # as the installer will describe it
    target: Target


def pythons_in(sandbox: Sandbox) -> Iterator[Python]:
    """List the Pythons: what `python3` runs, then `python`, then the others from the newest down."""
    distinct: dict[str, str] = {}
    for path in sorted(filter(_NAME.fullmatch, sandbox.run([SHELL, "-c", _LIST]).output.splitlines()), key=_rank):
        distinct.setdefault(sandbox.run(["readlink", "-f", path]).output, path)
    return probed(sandbox, distinct.values())


def environments_in(sandbox: Sandbox) -> Iterator[Python]:
    """List the Pythons of its virtual environments and conda prefixes."""
    marks = sorted(sandbox.run([SHELL, "-c", _ENVIRONMENTS]).output.splitlines())
    return probed(sandbox, (f"{mark.rpartition('/')[0]}/bin/python" for mark in marks))


def probed(sandbox: Sandbox, paths: Iterable[str]) -> Iterator[Python]:
    """Yield those that run, and for which wheels are made."""
    sandbox.write(_SCRIPT, probe_script())
    for path in paths:
        if sandbox.run([path, "-B", sandbox.place(_SCRIPT), sandbox.place(_FACTS)]).status == 0:
            text = sandbox.read(_FACTS)
            try:
                yield Python(path, json.loads(text)["machine"], stand_in_target(text, path))
            except UsageError:
                continue


def probe_target(stand_in: StandIn, carried_python: str | None = None) -> Target:
    """Probe a test system, and return it as a target.

    If the bundle includes a Python, such as "3.12", the test system needs none of its own.
    """
    with stand_in.enter() as sandbox:
        if python := next(pythons_in(sandbox), None):
            return python.target
    if carried_python:
        return root_target(stand_in.folder(), carried_python)
    raise SandboxError(
        f"{stand_in.name} has no Python that wheelhouse can use (2.7, or 3.6 or later)",
        hint="Include one with `bundle --with-python 3.12`, or use a test system that has the server's Python.",
    )


def _rank(path: str) -> tuple[bool, bool, int, int]:
    match = _NAME.fullmatch(path)
    assert match
    kind, major, minor = match.groups()
    is_usual = kind == "python" and not minor and major != "2"
    return not is_usual, major == "2", -int(major or 0), -int(minor or 0)
