"""An installed environment as a subject. None of its packages' code is run."""

import io
import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.auditing.findings import UNCHECKED, AuditError, Finding
from wheelhouse.auditing.subjects.subject import Component, Subject
from wheelhouse.auditing.subjects.wheels import STARTUP_MODULES, describe, link_by_metadata, pth_lines, startup_code
from wheelhouse.errors import BadWheelError
from wheelhouse.host.text import counted, decode, some_of
from wheelhouse.offline.system import interpreter
from wheelhouse.offline.system.failure import Failure
from wheelhouse.wheels.record import meets, read_record

# For Python 2.7 too. `site` is made to find its folders without seeing the files in them that it would run.
_SURVEY = """
import sys
sys.path[:] = [entry for entry in sys.path if entry]
import os
listdir = os.listdir
os.listdir = lambda *place: [name for name in listdir(*place) if not name.endswith((".pth", ".start"))]
sys.modules["sitecustomize"] = sys.modules["usercustomize"] = os
import site
if sys.version_info[0] > 2:
    site.main()
import json, platform
sys.stdout.write("\\n" + json.dumps({"path": sys.path, "markers": {
    "os_name": os.name, "sys_platform": sys.platform, "platform_machine": platform.machine(),
    "platform_system": platform.system(), "platform_release": platform.release(),
    "platform_version": platform.version(), "python_version": "%d.%d" % sys.version_info[:2],
    "python_full_version": "%d.%d.%d" % sys.version_info[:3],
    "implementation_version": "%d.%d.%d" % getattr(getattr(sys, "implementation", 0), "version", sys.version_info)[:3],
    "implementation_name": platform.python_implementation().lower(),
    "platform_python_implementation": platform.python_implementation()}}))
"""
_LARGEST_SCRIPT = 2**24
_SITE_NAMES = ("site-packages", "dist-packages")
_UNOWNED = re.compile(
    r"wheelhouse-\w+\.pth|_virtualenv\.(py|pth)|README(\.txt)?|easy-install\.pth|\.DS_Store|.*\.egg-link"
)


class _Interpreter(msgspec.Struct):
    path: list[str]
    markers: dict[str, str]


def environment_subject(python: str) -> Subject:
    """`python` is an interpreter, or the folder of a virtual environment."""
    inside = (Path(python, name) for name in ("bin/python", "Scripts/python.exe", "python.exe"))
    executable = next((str(path) for path in inside if path.is_file()), None) or shutil.which(python)
    if executable is None:
        raise AuditError(f"{python} is neither a Python nor a virtual environment")
    try:
        output = interpreter.run([executable, "-S", "-B", "-c", _SURVEY], f"ask {python} where its packages are")
        survey = msgspec.convert(json.loads(output.rpartition(b"\n")[2]), _Interpreter)
    except Failure as failure:
        raise AuditError(failure.summary, failure.problems) from None
    except (ValueError, msgspec.ValidationError):
        raise AuditError(f"{python} is not a working Python interpreter") from None
    subject = Subject("environment", Path(python), markers=survey.markers)
    places = map(Path, survey.path)
    sites = list(dict.fromkeys(path.resolve() for path in places if path.name in _SITE_NAMES and path.is_dir()))
    subject.folders = sites
    added = [folder for site in sites for folder in _added_folders(site)]
    owned: set[str] = set()
    for folder in dict.fromkeys([*sites, *added]):
        # A project that is installed as editable may have left older metadata among its sources.
        known = {} if folder in sites else subject.by_name()
        for info in _metadata_places(folder):
            if canonicalize_name(info.stem.partition("-")[0]) not in known:
                _add_distribution(subject, info, owned)
    for first, *others in subject.by_name().values():
        subject.findings += [component.finding("duplicate", f"{first.place} is installed too") for component in others]
    for site in sites:
        subject.findings += _startup_findings(subject, site)
        if strays := sorted(_strays(site, owned)):
            text = f"no package owns {some_of([path.relative_to(site).as_posix() for path in strays], 10)}"
            subject.findings.append(Finding("stray-file", text, place=str(site)))
    link_by_metadata(subject, subject.packages)
    subject.checks.append(f"the installed files of {counted(len(subject.packages), 'package')} against RECORD")
    subject.checks.append("stray files and start-up code")
    return subject


def _added_folders(site: Path) -> Iterator[Path]:
    for file in sorted(filter(Path.is_file, site.glob("*.pth"))):
        lines = (line.rstrip() for line in pth_lines(file.read_bytes()))
        paths = (site / line for line in lines if line and not line.startswith(("#", "import ", "import\t")))
        yield from (path.resolve() for path in paths if os.path.isdir(path))


def _metadata_places(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.suffix in (".dist-info", ".egg-info", ".egg"):
            yield entry


def _add_distribution(subject: Subject, info: Path, owned: set[str]) -> None:
    owned.add(str(info))
    candidates = (info / "METADATA", info / "PKG-INFO", info / "EGG-INFO" / "PKG-INFO", info)
    try:
        record = read_record((info / "RECORD").read_bytes()) if (info / "RECORD").is_file() else None
        source = next(filter(Path.is_file, candidates), info / "METADATA")
        raw = source.read_bytes() if source.suffix != ".egg" else b""
        description = describe(raw, info.name, record or ())
        component = subject.component(description.metadata.name, description.metadata.version, str(info))
    except (OSError, BadWheelError):
        name, version, *_ = [*info.stem.split("-"), ""]
        component = subject.component(name, version or None, str(info))
        subject.findings.append(component.finding(UNCHECKED, f"the metadata in {info.name} cannot be read"))
        return
    component.description, component.direct = description, (info / "direct_url.json").is_file()
    if record is not None:
        subject.findings += _check_installed(component, info.parent, record, owned)
        return
    # As system package managers and `setup.py install` leave them.
    listed = info / "top_level.txt"
    tops = decode(listed.read_bytes()).split() if listed.is_file() else []
    for top in (*tops, component.name.replace("-", "_")):
        owned.update((str(info.parent / top), str(info.parent / f"{top}.py")))
    subject.findings.append(component.finding(UNCHECKED, "it has no RECORD to check its files against"))


def _check_installed(component: Component, site: Path, record: dict[str, str], owned: set[str]) -> Iterator[Finding]:
    missing, changed, closed, size = [], [], [], 0
    for name, recorded in record.items():
        path = os.path.normpath(site / name)
        if name.endswith((".pyc", ".pyo")) and not recorded:  # Python rewrites these, and images often drop them
            continue
        if not os.path.isfile(path):
            missing += [name] if not os.path.isdir(path) else []
            continue
        owned.add(path)
        try:
            with open(path, "rb") as content:
                changed += [name] if meets(content, recorded) is False and not _is_script(content, recorded) else []
            size += os.path.getsize(path)
        except OSError:
            closed.append(name)
    component.size = size
    kinds = [
        ("missing-file", "missing", missing),
        ("changed-file", "changed", changed),
        (UNCHECKED, "unreadable", closed),
    ]
    yield from (component.finding(rule, f"{words}: {some_of(names)}") for rule, words, names in kinds if names)


def _is_script(content: IO[bytes], recorded: str) -> bool:
    """Some pips put their Python's path in a script's first line, and leave the wheel's hash in RECORD."""
    content.seek(0)
    if not re.match(rb"#!.*[/\\](python|pypy)[\w.]*\"?\s*$", content.readline(4096)):
        return False
    rest = content.read(_LARGEST_SCRIPT)
    return any(meets(io.BytesIO(line + rest), recorded) for line in (b"#!python\n", b"#!pythonw\n", b"#!python\r\n"))


def _strays(site: Path, owned: set[str]) -> Iterator[Path]:
    for folder, inner, names in os.walk(site):
        links = [name for name in inner if os.path.islink(os.path.join(folder, name))]
        inner[:] = [name for name in inner if name != "__pycache__" and os.path.join(folder, name) not in owned]
        for name in (*names, *links):
            path = os.path.join(folder, name)
            compiled = name.endswith((".pyc", ".pyo")) and path[:-1] in owned
            if path not in owned and not compiled and not (folder == str(site) and _UNOWNED.fullmatch(name)):
                yield Path(path)


def _startup_findings(subject: Subject, site: Path) -> Iterator[Finding]:
    for path in sorted(site.iterdir()):
        found = None
        if path.suffix == ".pth" and path.is_file():
            with path.open("rb") as content:
                found = startup_code(path.name, content)
        elif path.name.removesuffix(".py") in STARTUP_MODULES:
            found = f"{path.name} is imported whenever Python starts", ""
        if found:
            owner = next(
                (component for component in subject.packages if path.name in installed_record(component)), None
            )
            name, version = (owner.name, owner.version) if owner else (None, None)
            yield Finding("startup-code", found[0], name, version, str(path), found[1])


def installed_record(component: Component) -> dict[str, str]:
    try:
        return read_record(Path(component.place, "RECORD").read_bytes())
    except (OSError, BadWheelError):
        return {}
