"""Describes this server for `wheelhouse bundle -t server.json`. It reads only, and records no host or user name.

Run it with the Python that the packages are for:  python probe.py [FILE]     (FILE is server.json; - is stdout)
"""

import getpass
import glob
import json
import os
import re
import subprocess
import sys
import sysconfig
import warnings

from .machine import describe, target_name
from .packages import installed_packages, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FORMAT = "wheelhouse-probe"
FORMAT_VERSION = 2

LIBRARY_FOLDERS = ["/lib", "/usr/lib", "/lib64", "/usr/lib64"]
# A build of Python leaves these out where it lacks their libraries, and distributions package some apart.
OPTIONAL_MODULES = ["bz2", "ctypes", "curses", "distutils", "ensurepip", "lib2to3", "lzma", "sqlite3", "ssl", "zlib"]
OPTIONAL_MODULES += ["tkinter", "Tkinter"]
_DPKG_FIELDS = "${Status}\\t${Package}\\t${Version}\\t${Architecture}\\t${Provides}\\n"
_RPM_NAME = "%{NAME}\\t%{EPOCH}:%{VERSION}-%{RELEASE}\\t%{ARCH}"
_RPM_FIELDS = _RPM_NAME + "\\t[%{PROVIDENEVRS}, ]\\n"
_RPM_RELATIONS = _RPM_NAME + "\\t[%{REQUIRENEVRS}, ]\\t[%{CONFLICTNEVRS}, ]\\t[%{OBSOLETENEVRS}, ]\\n"


def examine():
    # type: () -> dict[str, Any]
    machine = describe()
    manager, packages = system_packages()
    libraries = _libraries(machine["system"])
    absent = ["lzma", "tkinter"] if sys.version_info[0] == 2 else ["Tkinter"]
    modules = {name: _imported(name) for name in OPTIONAL_MODULES if name not in absent}
    is_linux = machine["system"] in ("glibc", "musl")
    python_packages = installed_packages(sys.path[1:])
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "machine": machine,
        "distribution": distribution(text_of("/etc/os-release") or text_of("/usr/lib/os-release")),
        "kernel": os.uname()[2] if is_linux else None,
        "page_size": os.sysconf("SC_PAGE_SIZE") if is_linux else None,
        "compiler": _compiler(machine["system"], ["cc", "gcc", "clang"]),
        "cxx_compiler": _compiler(machine["system"], ["c++", "g++", "clang++"]),
        "headers": os.path.isfile(os.path.join(sysconfig.get_config_var("INCLUDEPY") or "", "Python.h")),
        "openssl": getattr(modules["ssl"], "OPENSSL_VERSION", None),
        "sqlite": getattr(modules["sqlite3"], "sqlite_version", None),
        "missing_modules": sorted(name for name in modules if not modules[name]),
        "libraries": libraries and library_names(libraries),
        "libstdcxx": cxx_versions([path for path in libraries or () if path.endswith("/libstdc++.so.6")]),
        "nvidia": _nvidia(machine["system"]),
        "python_packages": {package["name"]: package["version"] for package in python_packages},
        "python_package_details": [_details(package) for package in python_packages],
        "package_manager": manager,
        "system_packages": sorted(packages),
        "rpm_relations": sorted(_rpm_relations()) if manager == "rpm" else [],
        "module_streams": module_streams([text_of(path) for path in glob.glob("/etc/dnf/modules.d/*.module")]),
    }


def distribution(os_release):
    # type: (str) -> dict[str, Any]
    fields = dict(re.findall(r"""(?m)^(\w+)=["']?([^"'\n]*)""", os_release))
    return {
        "id": fields.get("ID", ""),
        "release": fields.get("VERSION_ID", ""),
        "codename": fields.get("VERSION_CODENAME", ""),
        "like": fields.get("ID_LIKE", "").split(),
    }


def system_packages():
    # type: () -> tuple[str | None, list[list[str]]]
    """Return the manager, and each package as [name, version, architecture, provides]."""
    rows = _rows(["dpkg-query", "-W", "-f", _DPKG_FIELDS], 5)
    packages = [row[1:] for row in rows if is_installed(row[0])]
    if packages:
        return "dpkg", packages
    rows = _rows(["rpm", "-qa", "--qf", _RPM_FIELDS], 4)
    if rows:
        return "rpm", [_rpm_row(*row) for row in rows if row[0] != "gpg-pubkey"]
    packages = apk_packages(text_of("/lib/apk/db/installed"))
    return "apk" if packages else None, packages


def _rpm_row(name, version, cpu, provides):
    # type: (str, str, str, str) -> list[str]
    """Describe one installed rpm.

    A kernel provides some 20,000 symbols, which only its own modules ask for.
    """
    kept = [text for text in provides.split(", ") if text and not text.startswith(("kernel(", "ksym(", "kmod("))]
    return [name, version.replace("(none):", ""), cpu, ", ".join(kept)]


def _rpm_relations():
    # type: () -> list[list[str]]
    """Return each package as [name, version, architecture, requires, conflicts, obsoletes], less what it needs of
    files.
    """
    found = []
    for row in _rows(["rpm", "-qa", "--qf", _RPM_RELATIONS], 6):
        needs = [text for text in row[3].split(", ") if not text.startswith(("/", "rpmlib(", "config("))]
        found.append(_rpm_row(row[0], row[1], row[2], ", ".join(needs)) + row[4:])
    return found


def is_installed(dpkg_status):
    # type: (str) -> bool
    return dpkg_status.split(" ")[-1] in ("installed", "triggers-pending")


def apk_packages(database):
    # type: (str) -> list[list[str]]
    entries = [dict(re.findall(r"(?m)^([PVA]):(.*)", block)) for block in database.split("\n\n")]
    return [[entry["P"], entry.get("V", ""), entry.get("A", ""), ""] for entry in entries if "P" in entry]


def module_streams(files):
    # type: (list[str]) -> dict[str, str]
    """Return dnf's enabled streams, by module."""
    states = [dict(re.findall(r"(?m)^(\w+) *= *(\S+)", text)) for text in files]
    enabled = [state for state in states if state.get("state", "").lower() in ("enabled", "true", "1")]
    return {state["name"]: state["stream"] for state in enabled if "name" in state and "stream" in state}


def _libraries(system):
    # type: (str) -> list[str] | None
    """Return the files that the loader would find. None where they cannot be listed."""
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    folders.append(os.path.join(getattr(sys, "base_prefix", sys.prefix), "lib"))  # conda's Python looks there
    if system == "musl":
        listed = " ".join(text_of(path) for path in glob.glob("/etc/ld-musl-*.path"))
        folders += listed.replace(":", " ").split() or ["/lib", "/usr/local/lib", "/usr/lib"]
        paths = []
    elif system == "glibc":
        folders += LIBRARY_FOLDERS
        paths = re.findall(r"=> (.*)", _answer(["/sbin/ldconfig", "-p"]) or _answer(["ldconfig", "-p"]))
        if not paths:
            return None
    else:
        return None
    paths += [path for folder in folders if folder for path in glob.glob(os.path.join(folder, "*.so*"))]
    own_kind = elf_kind(sys.executable)
    return [path for path in paths if elf_kind(path) and own_kind in (None, elf_kind(path))]


def library_names(paths):
    # type: (list[str]) -> list[str]
    return sorted(name for name in set(map(os.path.basename, paths)) if re.match(r"[!-~]+$", name))


def cxx_versions(paths):
    # type: (list[str]) -> dict[str, str]
    """Return the newest symbol versions that any of these copies of libstdc++ has."""
    found = re.findall(r"\0(GLIBCXX|CXXABI)_(\d+(?:\.\d+)+)(?=\0)", "".join(map(text_of, set(paths))))
    return dict(sorted(found, key=lambda pair: [int(part) for part in pair[1].split(".")]))


def elf_kind(path):
    # type: (str) -> bytes | None
    """Word size, byte order and CPU: a 32-bit libGL is of no use to a 64-bit Python."""
    try:
        with open(path, "rb") as file:
            head = file.read(20)
    except (EnvironmentError, UnicodeError):
        return None
    return head[4:6] + head[18:] if head[:4] == b"\x7fELF" else None


def _compiler(system, names):
    # type: (str, list[str]) -> str | None
    if system == "macos" and not _answer(["xcode-select", "-p"]):  # cc is then a stub that opens a window
        return None
    for name in names:
        answer = _answer([name, "--version"])
        if answer:
            # Only the number: the rest of a self-built compiler's banner may name its builder.
            number = re.search(r"\d+(\.\d+)+", re.sub(r"\(.*?\)", "", answer))
            return ("clang " if "clang" in answer else "gcc ") + (number.group(0) if number else "?")
    return None


def _nvidia(system):
    # type: (str) -> dict[str, Any] | None
    """Return the driver's version, and each GPU as [name, compute capability]. None where that cannot be told."""
    for fields in ("driver_version,name,compute_cap", "driver_version,name"):  # drivers before 510 lack the third
        answer = _answer(["nvidia-smi", "--query-gpu=" + fields, "--format=csv,noheader"])
        rows = re.findall(r"(?m)^(\d[\d.]+), *([^,\r\n]+)(?:, *(\d+\.\d+))?", answer)
        if rows:
            return {"driver": rows[0][0], "gpus": [list(row[1:]) for row in rows]}
    if system not in ("glibc", "musl"):
        return None
    driver = re.search(r"Module.*?\s(\d+\.[\d.]+)\s", text_of("/proc/driver/nvidia/version"))
    devices = [text_of(path + "/vendor") + text_of(path + "/class") for path in glob.glob("/sys/bus/pci/devices/*")]
    gpus = [["", ""] for device in devices if device.startswith("0x10de\n0x03")]  # NVIDIA; a display controller
    return {"driver": driver and driver.group(1), "gpus": gpus}


def _imported(name):
    # type: (str) -> Any
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return __import__("distutils.core" if name == "distutils" else name)  # Debian keeps a stub of it
        except Exception:  # a half-built module may raise anything
            return None


def _details(package):
    # type: (dict[str, Any]) -> list[str]
    """Give a package as [name, folder, installer, "direct" if no index gave it, requirements]."""
    folder, source = _anonymous(os.path.dirname(package["place"])), "direct" if package["url"] else ""
    return [package["name"], folder, package["installer"], source, " | ".join(package["requires"])]


def _anonymous(folder):
    # type: (str) -> str
    """Spell a folder without the name of any user."""
    for start, word in ((sys.prefix, "{prefix}"), (os.path.expanduser("~"), "~")):
        if folder.startswith(start + os.sep):
            folder = word + folder[len(start) :]
    folder = re.sub(r"(?i)([/\\](?:home|users)[/\\])[^/\\]+", r"\1{user}", folder)
    try:
        folder = folder.replace(getpass.getuser(), "{user}")
    except (KeyError, ImportError, EnvironmentError, UnicodeError):
        pass  # this user has no name
    return re.sub(r"[^ -~]", "?", folder)


def _answer(command):
    # type: (list[str]) -> str
    """Return what the command prints; empty where it is absent or fails."""
    try:
        environment = dict(os.environ, LC_ALL="C")
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment)
    except OSError:
        return ""
    printed = process.communicate()[0]
    return "" if process.returncode else printed.decode("utf-8", "replace")


def _rows(command, width):
    # type: (list[str], int) -> list[list[str]]
    return [row for row in (line.split("\t") for line in _answer(command).splitlines()) if len(row) == width]


def _is_stdout(path):
    # type: (str) -> bool
    try:
        named, stdout = os.stat(path), os.fstat(1)
    except OSError:
        return False
    return bool(named.st_ino) and (named.st_dev, named.st_ino) == (stdout.st_dev, stdout.st_ino)


def main(arguments):
    # type: (list[str]) -> int
    path = arguments[0] if arguments else "server.json"
    if len(arguments) > 1 or (path.startswith("-") and path != "-"):
        sys.stderr.write(__doc__)
        return 0 if path in ("-h", "--help") else 2
    if _is_stdout(path):  # as in `python probe.py > server.json`
        path = "-"
    facts = examine()
    # One fact a line, so that whoever must approve the file can read it.
    text = json.dumps(facts, indent=1, sort_keys=True, separators=(",", ": "))
    text = re.sub(r"(?m)^  \[\n[\s\S]*?\n  \]", lambda row: "  " + json.dumps(json.loads(row.group(0))), text) + "\n"
    status, words = 0, sys.stderr if path == "-" else sys.stdout
    if path == "-":
        sys.stdout.write(text)
    elif os.path.isfile(path) and os.path.getsize(path) and '"format": "%s"' % FORMAT not in text_of(path):
        status = 1
        sys.stderr.write("%s exists and is not a probe file. Pass another file name as the argument.\n" % path)
    else:
        try:
            with open(path, "w") as file:
                file.write(text)
            words.write("Wrote %s. Copy it to the online machine, and use it there:  -t %s\n" % (path, path))
        except EnvironmentError as error:
            status = 1
            sys.stderr.write("Cannot write %s: %s. Pass another file name as the argument.\n" % (path, error.strerror))
    name = target_name(facts["machine"])
    if name:
        words.write("If you cannot copy files out of this network, copy this target by hand:\n%s\n" % name)
    else:
        sys.stderr.write("There is no wheel platform for this Python or this system.\n")
    return status if name else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
