"""Whether a wheel's ELF files will load on a target, whatever its tag says."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from wheelhouse.targets.facts import Facts, Numbers, dotted, numbers_in
from wheelhouse.targets.target import Target
from wheelhouse.wheels.native.linkage import Linkage
from wheelhouse.wheels.native.sonames import LIBSTDCXX, is_glibc, is_musl
from wheelhouse.wheels.reader import open_wheel
from wheelhouse.wheels.scan import WheelScan, scan_wheel

_SCRIPT = re.compile(r"[^/]+\.data/scripts/")
_MODULE = re.compile(r"(?:^|/)(?:\w+\.(?:cpython-|pypy|abi3)[\w-]*|(?!lib)\w+)\.so$")
_TAGGED_MODULE = re.compile(r"\.(?:cpython-|pypy)[\w-]*-linux-\w+\.so$")
_CPYTHON_MODULE = re.compile(r"\.(?:cpython-|cp)(\d+[mt]?)-[\w-]+\.(?:so|pyd)$")
_PLUG_IN = re.compile(r"(?:^|/)(?:[\w-]*plug-?ins?|qml|tests?|examples?)/", re.IGNORECASE)
_PLATFORM_WORD = re.compile(r"(?i)(?<![a-z])(?:linux|musl|x86|x64|amd64|i[36]86|arm(?![a-uw-z])|aarch|ppc|s390|riscv)")
_GLIBC_FEATURES = {"GLIBC_ABI_DT_RELR": (2, 36)}
_REFUSES_EXECUTABLE_STACKS = (2, 41)


def rejections(wheel: Path, target: Target, filename: str = "") -> list[str]:
    """Return why the wheel's ELF files would not load on the target; empty where they would."""
    with open_wheel(wheel, filename or wheel.name) as opened:
        entries = opened.archive.infolist()
    scan = scan_wheel(wheel, filename or wheel.name, entries, {})
    reasons = load_failures(scan, target)
    if others := for_other_pythons(scan.binaries, target):
        reasons.append(f"{others[0]} is built for a different Python version than {target.name}")
    return reasons


def for_other_pythons(members: Collection[str], target: Target) -> list[str]:
    """List the modules that are built for other Pythons.

    Python passes over a module whose name has another's ABI in it, whatever the wheel's tag says.
    """
    abis = {member: f"cp{found[1]}" for member in members if (found := _CPYTHON_MODULE.search(member))}
    own = target.abi.removesuffix("m") if target.system == "windows" else target.abi
    served = {member.partition(".")[0] for member in members if abis.get(member, own) == own}
    return [member for member in sorted(abis) if member.partition(".")[0] not in served]


def load_failures(scan: WheelScan, target: Target, provided: Collection[str] = ()) -> list[str]:
    """Return one line for each cause. `provided` are libraries that come with the bundle, in place of the server's."""
    binaries = {member: linkage for member, linkage in sorted(scan.binaries.items()) if not _is_plug_in(member)}
    foreign = {member: reason for member, linkage in binaries.items() if (reason := _foreignness(linkage, target))}
    suited = {member: linkage for member, linkage in binaries.items() if member not in foreign}
    # Some packages carry a helper for each system and CPU, and choose among them or do without.
    has_choice = bool(suited) or (scan.serves_other_systems and not target.is_linux)
    stems = {member.partition(".")[0] for member in suited}
    causes = {
        reason: member
        for member, reason in reversed(foreign.items())
        if (_TAGGED_MODULE.search(member) and target.is_linux and member.partition(".")[0] not in stems)
        or not (has_choice or _is_one_of_several(member, scan))
    }
    lines = [f"{member} {reason}" for reason, member in causes.items()]
    main = {member: linkage for member, linkage in suited.items() if not _is_one_of_several(member, scan)}
    brings_cxx = LIBSTDCXX in provided or any(posixpath.basename(member) == LIBSTDCXX for member in suited)
    return [*lines, *_too_new(main, target, Facts() if brings_cxx else target.facts), *_unloadable(main, target)]


def why_not_loadable(name: str, linkage: Linkage, target: Target) -> str:
    """Return why a file outside any wheel would not load, or nothing if it is built for the target's system."""
    if reason := _foreignness(linkage, target):
        return f"{name} {reason}"
    return next(_too_new({name: linkage}, target, Facts()), "")


def built_for(scan: WheelScan, target: Target) -> dict[str, Linkage]:
    """Return the binaries, without those for another CPU or C library, which the target never loads."""
    return {member: linkage for member, linkage in scan.binaries.items() if not _foreignness(linkage, target)}


def entry_points(binaries: Mapping[str, Linkage]) -> list[str]:
    """Return those that Python or the user loads. The others are loaded through them, or are plug-ins."""
    main = [member for member in binaries if not _is_plug_in(member)]
    # A wheel with no extension module opens its libraries with ctypes or cffi, or runs its programs.
    return [*filter(is_module_or_script, main)] or [
        member for member in main if not posixpath.dirname(member).endswith(".libs")
    ]


def is_module(member: str) -> bool:
    return bool(_MODULE.search(member))


def is_module_or_script(member: str) -> bool:
    return is_module(member) or bool(_SCRIPT.match(member))


def _is_plug_in(member: str) -> bool:
    # The top folder is the package itself, whatever it is called.
    return bool(_PLUG_IN.search(member.partition("/")[2]))


def _is_one_of_several(member: str, scan: WheelScan) -> bool:
    """Return whether the binary is one of several for different platforms.

    As attach_linux_amd64.so is in debugpy, beside a DLL and a dylib.
    """
    has_others = scan.serves_other_systems or len({linkage.cpu for linkage in scan.binaries.values()}) > 1
    return has_others and not _TAGGED_MODULE.search(member) and bool(_PLATFORM_WORD.search(member))


def _foreignness(linkage: Linkage, target: Target) -> str:
    if not target.is_linux:
        return f"is built for Linux, and {target.name} is not Linux"
    if linkage.cpu != target.cpu:
        return f"is built for {linkage.cpu}, and {target.name} has {target.cpu}"
    other, is_other = ("musl", is_musl) if target.system == "glibc" else ("glibc", is_glibc)
    if any(map(is_other, linkage.needed)):
        return f"is linked against {other}, and {target.name} has {target.system}"
    return ""


def _too_new(binaries: Mapping[str, Linkage], target: Target, facts: Facts) -> Iterator[str]:
    for prefix, words, present in (
        ("GLIBC_", "glibc ", target.system_version if target.system == "glibc" else None),
        ("GLIBCXX_", "a libstdc++ with GLIBCXX_", facts.glibcxx),
        ("CXXABI_", "a libstdc++ with CXXABI_", facts.cxxabi),
    ):
        newest = {member: _newest(linkage, prefix) for member, linkage in binaries.items()}
        member = max(newest, key=newest.__getitem__, default="")
        if member and present and newest[member] > present:
            yield f"{member} needs {words}{dotted(newest[member])}, and {target.name} has {dotted(present)}"
            if prefix == "GLIBCXX_":
                return  # the same library has the last kind too


def _newest(linkage: Linkage, prefix: str) -> Numbers:
    names = [name for name in linkage.versions if name.startswith(prefix)]
    numbers = (numbers_in(name) if name[len(prefix) :][:1].isdigit() else _GLIBC_FEATURES.get(name) for name in names)
    return max(filter(None, numbers), default=())


def _unloadable(binaries: Mapping[str, Linkage], target: Target) -> Iterator[str]:
    if target.system == "glibc" and (target.system_version or ()) >= _REFUSES_EXECUTABLE_STACKS:
        stacks = (member for member, file in binaries.items() if file.wants_executable_stack and not file.is_program)
        if member := next(stacks, None):
            yield (
                f"{member} requires an executable stack, which glibc {dotted(_REFUSES_EXECUTABLE_STACKS)} and later "
                "refuses unless Python is started with GLIBC_TUNABLES=glibc.rtld.execstack=2"
            )
    page_size = target.facts.page_size or 0
    if member := next((member for member, linkage in binaries.items() if linkage.page_size < page_size), None):
        yield f"{member} is aligned for pages of {binaries[member].page_size} bytes, and {target.name} has {page_size}"
