"""What one wheel says of itself, and whether its members bear that out."""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

from wheelhouse.auditing.findings import Finding
from wheelhouse.auditing.licences import read_licence, third_party_files
from wheelhouse.auditing.subjects.inner_sboms import SBOM_MEMBER, read_inner_sbom
from wheelhouse.auditing.subjects.subject import Artifact, Component, Description, Subject
from wheelhouse.auditing.subjects.usual_hooks import is_usual_hook
from wheelhouse.errors import BadWheelError
from wheelhouse.host.text import counted, some_of
from wheelhouse.model.specifiers import same_version
from wheelhouse.wheels.metadata import may_use, names_needed, parse_headers, parse_metadata
from wheelhouse.wheels.native.carried import carried_libraries
from wheelhouse.wheels.reader import Wheel, open_wheel
from wheelhouse.wheels.record import meets

STARTUP_MODULES = ("sitecustomize", "usercustomize")
_MAX_PTH_BYTES = 2**20
_AT_TOP = re.compile(r"(?:[^/]+\.data/(?:purelib/|platlib/|data/(?:.+/)?(?:site|dist)-packages/))?(.+)", re.DOTALL)


def describe(raw: bytes, filename: str, members: Iterable[str]) -> Description:
    headers = parse_headers(raw)
    summary = " ".join(headers.first("summary").split())[:512]
    metadata = parse_metadata(raw, filename)
    return Description(
        metadata, "" if summary == "UNKNOWN" else summary, read_licence(headers), third_party_files(members)
    )


def read_wheel(path: Path, owner: Component, sha256: str | None, *, deep: bool) -> tuple[Artifact, list[Finding]]:
    """With `deep`, every member is unpacked and compared with RECORD."""
    description, libraries, declared = None, [], []
    problems: list[tuple[str, str, str]] = []  # rule, message, severity
    try:
        with open_wheel(path, path.name) as wheel:
            problems += (("unsafe-path", text, "") for text in wheel.hazards())
            description = describe(wheel.raw_metadata, path.name, wheel.archive.namelist())
            own = description.metadata
            if own.name != owner.name or not same_version(own.version, owner.version):
                problems.append(("bad-wheel", f"it is named {own.name} {own.version}", ""))
            problems += _startup_members(wheel.archive)
            libraries = carried_libraries(wheel)
            for member in filter(SBOM_MEMBER.fullmatch, wheel.archive.namelist()):
                with wheel.archive.open(member) as content:
                    declared += read_inner_sbom(content, member, owner.name)
            if deep:
                problems += (("record", text, "") for text in _record_faults(wheel))
    except (BadWheelError, OSError, RuntimeError, ValueError) as error:
        problems.append(("bad-wheel", str(error), ""))
    findings = [
        owner.finding(rule, text if path.name in text else f"{path.name}: {text}", place=str(path), severity=severity)
        for rule, text, severity in problems
    ]
    size = path.stat().st_size
    return Artifact(path.name, sha256, size, path, description, tuple(libraries), declared=tuple(declared)), findings


def startup_code(name: str, content: IO[bytes]) -> tuple[str, str] | None:
    """The message and severity for a .pth file that has lines which Python runs."""
    raw = content.read(_MAX_PTH_BYTES + 1)
    if len(raw) > _MAX_PTH_BYTES:
        return f"{name} is read whenever Python starts, and is too large to be a list of folders", ""
    lines = [line.strip() for line in pth_lines(raw) if line.startswith(("import ", "import\t"))]
    if not lines:
        return None
    unusual = [line for line in lines if not is_usual_hook(line)]
    shown = (unusual or lines)[0]
    text = f"{name} runs code whenever Python starts: {shown[:120]}{' ...' if len(shown) > 120 else ''}"
    return text, "" if unusual else "note"


def pth_lines(raw: bytes) -> list[str]:
    """Split at \\n and \\r as old Pythons do, and at the other line breaks too, as new ones do."""
    text = raw.decode("utf-8-sig", "replace")  # as Python reads it
    return list(dict.fromkeys([*re.split(r"[\r\n]", text), *text.splitlines()]))


def _startup_members(archive: zipfile.ZipFile) -> Iterator[tuple[str, str, str]]:
    for entry in archive.infolist():
        if not entry.filename.endswith(".pth") and "customize" not in entry.filename:
            continue
        match = _AT_TOP.fullmatch(re.sub(r"(?<![^/])\.?/", "", entry.filename))
        name = match[1] if match else ""
        if name.endswith(".pth") and "/" not in name:
            with archive.open(entry) as content:
                if found := startup_code(name, content):
                    yield "startup-code", *found
        elif name.removesuffix("/__init__.py").removesuffix(".py").removesuffix(".pyc") in STARTUP_MODULES:
            yield "startup-code", f"{name} is imported whenever Python starts", ""


def _record_faults(wheel: Wheel) -> Iterator[str]:
    archive = wheel.archive
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    record = wheel.record()
    changed, unlisted, unhashed = list[str](), list[str](), list[str]()
    for entry in entries:
        if re.fullmatch(r"[^/]+\.dist-info/RECORD(\.jws|\.p7s)?", entry.filename):
            continue
        if entry.filename not in record:
            unlisted.append(entry.filename)
            continue
        with archive.open(entry) as content:
            if not (agrees := meets(content, record[entry.filename])):
                (unhashed if agrees is None else changed).append(entry.filename)
    missing = sorted(name for name in record.keys() - set(archive.namelist()) if record[name] and name[-1] != "/")
    kinds = {
        "differs from RECORD": changed,
        "not in RECORD": unlisted,
        "no strong hash in RECORD": unhashed,
        "in RECORD and not in the wheel": missing,
    }
    yield from (f"{kind}: {some_of(names)}" for kind, names in kinds.items() if names)


def add_wheels(subject: Subject, wheels: dict[Path, tuple[Component, str | None]], *, deep: bool) -> None:
    """Read each wheel into its component."""
    # Unpacking and hashing release the interpreter's lock; reading metadata alone does not.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4) if deep else 1) as pool:
        results = pool.map(lambda path: read_wheel(path, *wheels[path], deep=deep), wheels)
        for (component, _), (artifact, findings) in zip(wheels.values(), results, strict=True):
            component.add(artifact)
            subject.findings += findings
    if wheels:
        looked_for = "RECORD, unsafe paths and start-up code" if deep else "unsafe paths and start-up code"
        subject.checks.append(f"{counted(len(wheels), 'wheel')} for {looked_for}")


def link_by_metadata(subject: Subject, components: Iterable[Component]) -> None:
    """Join each component to the releases here that its metadata allows."""
    described = [(component, component.description.metadata) for component in components if component.description]
    subject.link((component, names_needed(metadata)) for component, metadata in described)
    named = subject.by_name()
    for component, metadata in described:
        for name in names_needed(metadata):
            releases = named.get(name, [])
            if len(releases) > 1:  # as in a mirror
                component.requires -= {one.key for one in releases if not may_use(metadata, name, one.version)}
