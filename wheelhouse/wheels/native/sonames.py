"""Which shared libraries every server has, and which system packages hold the others."""

import re
from collections.abc import Collection
from typing import Any

from wheelhouse.host.tables import table
from wheelhouse.targets.facts import numbers_in
from wheelhouse.targets.target import Target

LIBSTDCXX = "libstdc++.so.6"
_ANY_VERSION = ".so.*"
_GLIBC = re.compile(
    r"lib(?:[cm]\.so\.6|(?:dl|resolv)\.so\.2|pthread\.so\.0|(?:rt|util|anl|mvec)\.so\.1)|ld(?:64|-linux[\w-]*)?\.so\.\d"
)
_MUSL = re.compile(r"libc\.so|(?:libc\.|ld-)musl-\w+\.so\.1")
_GIVEN = re.compile(r"libpython\d|libpypy|lib(?:c|m|dl|resolv|pthread|rt|util)\.so\.\*")
_COMPANIONS = frozenset({"libgcc_s.so.1", LIBSTDCXX, "libz.so.1"})
_FIRST_WITH_T64 = {"debian": (13,), "ubuntu": (24, 4)}
_OPTIONS = {"dpkg": "--apt", "rpm": "--rpm"}


def is_glibc(soname: str) -> bool:
    return bool(_GLIBC.fullmatch(soname))


def is_musl(soname: str) -> bool:
    return bool(_MUSL.fullmatch(soname))


def is_given(soname: str) -> bool:
    """Return whether it comes with the C library or with Python."""
    return is_glibc(soname) or is_musl(soname) or bool(_GIVEN.match(soname))


def python_package(soname: str) -> str | None:
    """Return the system package that provides libpython.

    Debian's python3 is linked statically, and does not bring the package that holds libpython.
    """
    match = re.fullmatch(r"(libpython\d\.\d+)m?\.so\.1\.0", soname)
    return match[1] if match else None


def is_usual(soname: str) -> bool:
    """Return whether a glibc system has it: the package manager itself needs the companions."""
    return usual_version(soname) in _COMPANIONS or is_given(soname)


def is_known(soname: str) -> bool:
    return usual_version(soname) in _table()["packages"]


def pattern_for(name: str) -> str:
    """Return a pattern for whatever `ctypes.util.find_library(name)` would find."""
    return f"lib{name}{_ANY_VERSION}"


def is_among(soname: str, present: Collection[str]) -> bool:
    if not soname.endswith(_ANY_VERSION):
        return soname in present
    return any(f"{name}.".startswith(soname[:-1]) for name in present)


def usual_version(soname: str) -> str:
    """Replace a pattern with the library that the table has for it. Anything else is unchanged."""
    known = _table()["packages"] if soname.endswith(_ANY_VERSION) else {}
    return next((name for name in known if is_among(soname, [name])), soname)


def soname_for(name: str) -> str | None:
    """Return the usual library for a name that `find_library` takes, as "libpq.so.5" for "pq"."""
    return usual_version(pattern_for(name)) if is_known(pattern_for(name)) else None


def opened_by(project: str, others: Collection[str] = ()) -> list[str]:
    """Return what it is known to open under names that it computes, unless one of the `others` brings that along."""
    entry = _table()["opened"].get(project, {})
    return [] if any(name in others for name in entry.get("unless", ())) else list(entry.get("libraries", ()))


def holders(soname: str, target: Target) -> tuple[str | None, str | None]:
    """Return the Debian and the RHEL package, as the target's release names its own."""
    entry, release = _table()["packages"].get(usual_version(soname), {}), _release(target)
    debian, rhel = entry.get("debian") or python_package(soname), entry.get("rhel")
    if target.package_manager == "rpm":
        return debian, entry.get(release, rhel)
    family = release.rstrip("0123456789.")
    if family in _FIRST_WITH_T64 and (numbers_in(release) or ()) >= _FIRST_WITH_T64[family]:
        debian = entry.get("t64", debian)
    return entry.get(release, debian), rhel


def package_option(target: Target) -> str | None:
    """Return --apt or --rpm, whichever provides system packages for the target."""
    return _OPTIONS.get(target.package_manager or "")


def system_package(soname: str, target: Target) -> str | None:
    """Return what to give that option for this library."""
    debian, rhel = holders(soname, target)
    if target.package_manager != "rpm":
        return debian if target.package_manager == "dpkg" else None
    # Names differ between RHEL, SUSE and openEuler, but every rpm provides its libraries under one rule.
    return (rhel if _release(target).startswith(("rhel", "centos", "amazon")) else None) or capability(soname, target)


def capability(soname: str, target: Target) -> str | None:
    """Return what an rpm that holds the library provides."""
    if (exact := usual_version(soname)).endswith(_ANY_VERSION):
        return None
    return exact if target.cpu in ("i686", "armv7l") else f"{exact}()(64bit)"


def _release(target: Target) -> str:
    if target.distribution:
        return target.distribution.name
    return target.probe.distribution + target.probe.release if target.probe else ""


def _table() -> dict[str, dict[str, dict[str, Any]]]:
    return table(__file__, "sonames")
