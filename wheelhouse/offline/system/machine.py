"""What an interpreter is and where it runs. Run as a script, it prints that as JSON."""

import json
import os
import platform
import re
import struct
import subprocess
import sys
import sysconfig

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CS_GNU_LIBC_VERSION = 2  # Python 2.7 does not know it by name
_32_BIT_CPUS = {"x86_64": "i686", "i386": "i686", "aarch64": "armv7l", "armv8l": "armv7l"}


def describe():
    # type: () -> dict[str, Any]
    system, version = _system()
    machine = {
        "implementation": platform.python_implementation().lower(),
        "python": list(sys.version_info[:3]),
        "abi": _abi(),
        "system": system,
        "system_version": version,
        "cpu": _cpu(system),
    }  # type: dict[str, Any]
    try:
        __import__("zlib")
    except ImportError:
        machine["lacks_zlib"] = True
    return machine


def target_name(machine):
    # type: (dict[str, Any]) -> str | None
    """Return the `-t` for exactly this machine; None where wheels are not made for it."""
    prefix = {"cpython": "cp", "pypy": "pp"}.get(machine["implementation"])
    system, cpu = machine["system"], machine["cpu"]
    if system == "windows":
        place = "win32" if cpu == "win32" else "win_" + cpu
    elif machine["system_version"]:
        family = {"glibc": "manylinux", "musl": "musllinux", "macos": "macosx"}[system]
        place = "%s_%d_%d_%s" % (family, machine["system_version"][0], machine["system_version"][1], cpu)
    else:
        return None
    flags = machine["abi"].lstrip("cp0123456789").replace("d", "") if prefix == "cp" else ""
    return prefix and "%s%s%s-%s" % (prefix, ".".join(str(part) for part in machine["python"]), flags, place)


def _abi():
    # type: () -> str
    digits = "%d%d" % sys.version_info[:2]
    if platform.python_implementation() == "PyPy":
        return "pypy_73" if digits == "27" else "pypy%s_pp73" % digits
    if sys.version_info[:2] >= (3, 8):  # from here on, a debug build loads ordinary wheels
        return "cp" + digits + ("t" if sysconfig.get_config_var("Py_GIL_DISABLED") else "")
    debug = "d" if hasattr(sys, "gettotalrefcount") else ""
    return "cp" + digits + debug + ("mu" if digits == "27" and sys.maxunicode > 0xFFFF else "m")


def _cpu(system):
    # type: (str) -> str
    if system == "windows":
        return {"win-amd64": "amd64", "win-arm64": "arm64"}.get(sysconfig.get_platform(), "win32")
    cpu = platform.machine()
    return _32_BIT_CPUS.get(cpu, cpu) if struct.calcsize("P") == 4 else cpu


def _system():
    # type: () -> tuple[str, list[int] | None]
    name = platform.system()
    if name == "Darwin":
        # An older Python is told 10.16 by every macOS from 11 on, so the system itself is asked.
        major, minor = _numbers(_output(["/usr/bin/sw_vers", "-productVersion"]) + ".0") or [10, 9]
        return "macos", [major, minor if major == 10 else 0]
    if name != "Linux":
        return name.lower(), None
    # platform.libc_ver() gives the version that Python was built against on 2.7 and 3.6.
    try:
        glibc = _numbers(getattr(os, "confstr")(_CS_GNU_LIBC_VERSION) or "")  # noqa: B009
    except (ValueError, EnvironmentError):
        glibc = None
    if glibc:
        return "glibc", glibc
    loaders = [entry for entry in os.listdir("/lib") if entry.startswith("ld-musl-")] if os.path.isdir("/lib") else []
    if loaders:
        return "musl", _numbers(_output([os.path.join("/lib", loaders[0])]).partition("Version")[2])
    return "linux", None


def _numbers(text):
    # type: (str) -> list[int] | None
    match = re.search(r"(\d+)\.(\d+)", text)
    return [int(match.group(1)), int(match.group(2))] if match else None


def _output(command):
    # type: (list[str]) -> str
    environment = dict(os.environ, SYSTEM_VERSION_COMPAT="0")
    try:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment)
    except OSError:
        return ""
    return process.communicate()[0].decode("ascii", "replace")


if __name__ == "__main__":
    sys.stdout.write(json.dumps(describe()))
