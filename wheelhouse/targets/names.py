"""Reads what `-t` is given."""

import dataclasses
import re

from wheelhouse.errors import UsageError
from wheelhouse.targets.systems import CPUS, Preset, find_preset, presets
from wheelhouse.targets.tags import parse_platform
from wheelhouse.targets.target import LAST_PATCH, Target

_TAG = re.compile(r"(cp|pp)(\d)\.?(\d{1,2})(?:\.(\d{1,2}))?(mu|m|t)?(?:-(cp\d+[mut]*|pypy\w+))?-([\w.-]+)")
_SYSTEM = re.compile(
    r"([a-z]+(?:-linux|-server|-v(?=\d))*)-?(\d[\w.]*)?(?:-py(?:thon)?(\d)\.?(\d{1,2})(?:\.(\d{1,2}))?(mu|m|t)?)?(?:-(\w+))?"
)
_SAME_CPU = (("x86_64", "amd64", "x64"), ("aarch64", "arm64"), ("i686", "win32", "x86", "i386"))
_FORMS = (
    "Specify a system (rhel9, centos7-py3.6, windows-py3.12) or a tag "
    "(cp311-manylinux_2_28_x86_64). `wheelhouse targets` lists the systems."
)


def parse_target(text: str) -> Target:
    name = "-".join(text.lower().split())
    if match := _TAG.fullmatch(name):
        return _from_tag(name, match)
    if match := _SYSTEM.fullmatch(name):
        return _from_preset(name, match)
    raise UsageError(f"{text!r} is not a valid target", hint=_FORMS)


def _from_tag(name: str, match: re.Match[str]) -> Target:
    kind, major, minor, patch, flags, abi, spelt = match.groups()
    platform = re.sub("[-.]", "_", spelt)  # sysconfig says win-amd64
    name = name.removesuffix(spelt) + platform
    place = parse_platform(platform)
    if place is None and platform.startswith("linux_"):
        example = name.replace("linux_", "manylinux_2_17_")
        raise UsageError(
            f"the target {name} does not say which C library the server has",
            hint=f"Run `ldd --version` on the server to see its glibc version. For 2.17, write {example}.",
        )
    if place is None:
        raise UsageError(f"{platform} in the target {name} is not a platform tag", hint=_FORMS)
    if abi and kind == "cp":
        flags = abi.lstrip("cp0123456789")
    target = _target(name, kind, (int(major), int(minor)), patch, flags, *place)
    if abi and abi != target.abi:
        raise UsageError(f"the target {name} specifies the ABI {abi}, but that Python has {target.abi}")
    return target


def _from_preset(name: str, match: re.Match[str]) -> Target:
    family, release, major, minor, patch, flags, cpu = match.groups()
    preset = _preset(family.replace("-", ""), release or "")
    if major is None and not preset.pythons:
        system = family + (release or "")
        raise UsageError(f"the target {name} needs a Python version", hint=f"For example: {system}-py3.12")
    if patch is None:
        shipped = (version.split(".") for version in preset.pythons)
        parts = next((parts for parts in shipped if major is None or parts[:2] == [major, minor]), [major, minor])
        major, minor, patch = [*parts, None][:3]
    cpu = cpu or CPUS[preset.system][0]
    target = _target(name, "cp", (int(major), int(minor)), patch, flags, preset.system, preset.system_version, cpu)
    return dataclasses.replace(target, preset=preset.name)


def _preset(family: str, release: str) -> Preset:
    if preset := find_preset(family + release):
        return preset
    import difflib

    known = [name for preset in presets() for name in preset.spellings()]
    close = [name for name in known if name.startswith(family)] or difflib.get_close_matches(family + release, known)
    raise UsageError(
        f"{family}{release} is not a known system",
        [f"similar names are {', '.join(close)}"] if close else [],
        _FORMS,
    )


def _target(
    name: str,
    kind: str,
    python: tuple[int, int],
    patch: str | None,
    flags: str | None,
    system: str,
    system_version: tuple[int, int] | None,
    cpu: str,
) -> Target:
    if python != (2, 7) and not (3, 6) <= python < (4, 0):
        raise UsageError(
            f"the target {name} has Python {python[0]}.{python[1]}; the installer needs 2.7, or 3.6 or later"
        )
    spellings = next((group for group in _SAME_CPU if cpu in group), (cpu,))
    known_cpu = next((spelling for spelling in spellings if spelling in CPUS[system]), None)
    if known_cpu is None:
        raise UsageError(
            f"the target {name} has the unsupported CPU {cpu}", hint=f"Use one of {', '.join(CPUS[system])}."
        )
    oldest = {"glibc": (2, 5 if known_cpu in ("x86_64", "i686") else 17), "musl": (1, 0), "macos": (10, 4)}.get(system)
    if oldest and system_version and (system_version < oldest or (system != "macos" and system_version[0] > oldest[0])):
        raise UsageError(f"there is no wheel platform for the {system} version in the target {name}", hint=_FORMS)
    if kind == "pp":
        implementation, abi = "pypy", "pypy_73" if python == (2, 7) else f"pypy{python[0]}{python[1]}_pp73"
    else:
        implementation, abi = "cpython", f"cp{python[0]}{python[1]}{_abi_flags(name, python, flags, system)}"
    level = None if patch is None else min(int(patch), LAST_PATCH)
    return Target(name, implementation, python, level, abi, system, system_version, known_cpu)


def _abi_flags(name: str, python: tuple[int, int], flags: str | None, system: str) -> str:
    if python == (2, 7):  # Linux distributions build it with wide Unicode
        possible = ["mu", "m"] if system in ("glibc", "musl") else ["m", "mu"]
    else:
        possible = ["m"] if python < (3, 8) else ["", "t"] if python >= (3, 13) else [""]
    if flags and flags not in possible:
        raise UsageError(
            f"the target {name} has the ABI flag {flags!r}, which Python {python[0]}.{python[1]} does not support"
        )
    return flags or possible[0]
