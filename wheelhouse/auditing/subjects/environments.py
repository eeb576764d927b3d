"""An installed environment as a subject. None of its packages' code is run."""

import contextlib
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

from wheelhouse.auditing.findings import UNCHECKED, AuditError, Finding, Omission
from wheelhouse.auditing.subjects.conda_prefix import CondaPrefix
from wheelhouse.auditing.subjects.inner_sboms import read_inner_sbom
from wheelhouse.auditing.subjects.placed import add_placed
from wheelhouse.auditing.subjects.subject import Component, Subject
from wheelhouse.auditing.subjects.usual_hooks import folder_added_by
from wheelhouse.auditing.subjects.wheels import STARTUP_MODULES, describe, link_by_metadata, pth_lines, startup_code
from wheelhouse.errors import BadWheelError
from wheelhouse.host.text import counted, decode, some_of
from wheelhouse.offline.system import interpreter
from wheelhouse.offline.system.failure import Failure
from wheelhouse.offline.system.packages import metadata_places
from wheelhouse.targets.installed import is_environment, site_folders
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


class _Archive(msgspec.Struct):
    hashes: dict[str, str] = {}


class _Origin(msgspec.Struct):
    sha256: str = ""
    built_from: str = ""
    archive_info: _Archive | None = None


class _Interpreter(msgspec.Struct):
    path: list[str]
    markers: dict[str, str]


def environment_subject(python: str) -> Subject:
    """`python` is an interpreter, or the folder of a virtual environment."""
    inside = (Path(python, name) for name in ("bin/python", "Scripts/python.exe", "python.exe"))
    executable = next((str(path) for path in inside if path.is_file()), None)
    if executable is None and has_installed_packages(Path(python)):
        return installed_subject(Path(python), deep=True)
    executable = executable or shutil.which(python)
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
    prefixes = (prefix for site in sites for prefix in site.parents[:3] if (prefix / "conda-meta").is_dir())
    if root := next((folder for folder in Path(executable).absolute().parents[:2] if is_environment(folder)), None):
        add_placed(subject, root)
    return _read_sites(subject, sites, next(prefixes, None), deep=True)


def has_installed_packages(folder: Path) -> bool:
    """Tell whether packages are installed in it: a virtual environment, a conda prefix, or pip's --target."""
    return is_environment(folder) or bool(_sites_in(folder))


def installed_subject(folder: Path, *, deep: bool) -> Subject:
    """Read an environment's folder without running its Python, which may be for another machine."""
    subject, settings = Subject("environment", folder), folder / "pyvenv.cfg"
    if settings.is_file() and re.search(
        r"(?im)^include-system-site-packages\s*=\s*true", decode(settings.read_bytes())
    ):
        reason = "it also uses the packages of its base Python; audit it with --python"
        subject.omissions.append(Omission(reason, (str(folder),)))
    if locks := tuple(path.name for path in sorted(folder.glob("*.lock")) if path.name[0] != "."):
        subject.omissions.append(Omission("a lock beside the installed packages; audit it separately", locks))
    add_placed(subject, folder)
    return _read_sites(subject, _sites_in(folder), folder if (folder / "conda-meta").is_dir() else None, deep=deep)


def _sites_in(folder: Path) -> list[Path]:
    sites = [*site_folders(folder), *folder.glob("lib/python*/dist-packages")]
    if (folder.name in _SITE_NAMES and folder.is_dir()) or any(folder.glob("*.dist-info")):
        sites.append(folder)
    return list(dict.fromkeys(site.resolve() for site in sites))


def _read_sites(subject: Subject, sites: list[Path], conda_prefix: Path | None, *, deep: bool) -> Subject:
    subject.folders = sites
    added = [folder for site in sites for folder in _added_folders(site)]
    conda = CondaPrefix(conda_prefix) if conda_prefix else None
    by_conda = conda.paths() if conda else set()
    owned = set(by_conda)
    for folder in dict.fromkeys([*sites, *added]):
        # A project that is installed as editable may have left older metadata among its sources.
        known = {} if folder in sites else subject.by_name()
        for info in map(Path, metadata_places(str(folder))):
            # The folder that an .egg-link points to is among the added ones.
            if info.suffix != ".egg-link" and canonicalize_name(info.stem.partition("-")[0]) not in known:
                _add_distribution(subject, info, owned, is_compared=deep and str(info) not in by_conda)
    if conda:
        conda.add_to(subject, deep=deep)
    for first, *others in subject.by_name().values():
        subject.findings += [component.finding("duplicate", f"{first.place} is installed too") for component in others]
    for site in sites:
        subject.findings += _startup_findings(subject, site)
        if deep and (strays := sorted(_strays(site, owned))):
            text = f"no package owns {some_of([path.relative_to(site).as_posix() for path in strays], 10)}"
            subject.findings.append(Finding("stray-file", text, place=str(site)))
    link_by_metadata(subject, subject.packages)
    subject.checks.append(f"the installed files of {counted(len(subject.packages), 'package')} against RECORD")
    subject.checks.append("stray files and start-up code")
    return subject


def _added_folders(site: Path) -> Iterator[Path]:
    for file in sorted(filter(Path.is_file, site.glob("*.pth"))):
        lines = (folder_added_by(line.rstrip()) or line.rstrip() for line in pth_lines(file.read_bytes()))
        paths = (site / line for line in lines if line and not line.startswith(("#", "import ", "import\t")))
        yield from (path.resolve() for path in paths if os.path.isdir(path))


def _add_distribution(subject: Subject, info: Path, owned: set[str], *, is_compared: bool) -> None:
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
    _read_origin(component, info)
    for path in sorted(filter(Path.is_file, info.glob("sboms/**/*"))):
        with path.open("rb") as content:
            component.declared += read_inner_sbom(content, path.name, component.name)
    if not is_compared:
        return
    if record is not None:
        subject.findings += _check_installed(component, info.parent, record, owned)
        return
    # As system package managers and `setup.py install` leave them.
    listed = info / "top_level.txt"
    tops = decode(listed.read_bytes()).split() if listed.is_file() else []
    for top in (*tops, component.name.replace("-", "_")):
        owned.update((str(info.parent / top), str(info.parent / f"{top}.py")))
    subject.findings.append(component.finding(UNCHECKED, "it has no RECORD to check its files against"))


def _read_origin(component: Component, info: Path) -> None:
    """Read the hash that our installer, or pip for a file that it was given by name, has kept."""
    for name in ("wheelhouse.json", "direct_url.json"):
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            origin = msgspec.json.decode((info / name).read_bytes(), type=_Origin)
            hashes = origin.archive_info.hashes if origin.archive_info else {"sha256": origin.sha256}
            if hashes.get("sha256"):
                component.installed_from.add(f"sha256:{hashes['sha256']}")
            if origin.built_from:
                component.source_hashes.add(f"sha256:{origin.built_from}")


def _check_installed(component: Component, site: Path, record: dict[str, str], owned: set[str]) -> Iterator[Finding]:
    missing, changed, closed, size = [], [], [], 0
    for name, recorded in record.items():
        path = os.path.normpath(site / name)
        if name.startswith("../") and site.name not in _SITE_NAMES:  # pip's --target moves these after it lists them
            path = os.path.normpath(site / name.replace("../", ""))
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
