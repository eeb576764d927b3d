"""Reads the server.json that the probe wrote, however it was saved on its way here."""

import dataclasses
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from packaging.utils import canonicalize_name, is_normalized_name

from wheelhouse.errors import InputError, UsageError
from wheelhouse.host.text import decode
from wheelhouse.offline.system.probe import FORMAT, FORMAT_VERSION
from wheelhouse.targets.described import described_target
from wheelhouse.targets.facts import Facts, Gpu, Probe, SystemPackage, numbers_in
from wheelhouse.targets.installed import InstalledPackage
from wheelhouse.targets.names import parse_target
from wheelhouse.targets.target import Target

T = TypeVar("T")

MAX_BYTES = 16 * 2**20
_AGAIN = "Write the script with `wheelhouse probe`, run it on the server, and copy back the complete server.json."
_LONE_TARGET = re.compile(r"\A(?:[^{]{0,2000}\n)?((?:cp|pp)\d[\w.]*-\w+)\s*\Z")
_AS_TYPED = str.maketrans({"\u201c": '"', "\u201d": '"', "\xa0": " "})  # undoes mail programs and word processors


def read_probe(path: Path) -> Target:
    return _target(_text(path), str(path))


def stand_in_target(printed: str, label: str) -> Target:
    """Build a target from the probe of a test system, ignoring its kernel and GPUs, which are this machine's."""
    return without_host_facts(_target(printed, label))


def without_host_facts(target: Target) -> Target:
    page_size = target.distribution.facts(target.minor_version, target.cpu).page_size if target.distribution else None
    facts = dataclasses.replace(target.facts, kernel=None, page_size=page_size, nvidia_driver=None, gpus=None)
    return dataclasses.replace(target, probe=target.probe and dataclasses.replace(target.probe, facts=facts))


def _target(text: str, path: str) -> Target:
    if lone := _LONE_TARGET.search(text):  # only what the probe printed was kept
        return parse_target(lone[1])
    fields = _Fields(_record(path, text))
    version = fields.get("format_version", int, 0)
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this wheelhouse reads up to {FORMAT_VERSION}",
            hint="Upgrade wheelhouse, or run this version's probe script on the server.",
        )
    machine = _machine(fields)
    probe = _probe(fields, machine["system"])
    if fields.problems:
        raise InputError(f"{path} is damaged", dict.fromkeys(fields.problems), _AGAIN)
    try:
        return dataclasses.replace(described_target(machine), probe=probe)
    except UsageError as error:
        raise InputError(f"{path}: {error.summary}", error.problems, error.hint) from None


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read the target {path}: {error.strerror}", hint=_AGAIN) from None
    if len(raw) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for a probe file", hint=_AGAIN)
    return decode(raw).translate(_AS_TYPED)


def _record(path: str, text: str) -> Mapping[str, Any]:
    damage = ""
    # A copy from a terminal has the prompt and the probe's own words around it.
    for start, _ in zip(re.finditer(r'\{\s*"', text), range(8), strict=False):
        try:
            record = json.JSONDecoder().raw_decode(text, start.start())[0]
        except (ValueError, RecursionError) as error:
            damage = damage or str(error)
        else:
            if record.get("format") == FORMAT:
                return dict(record)
    if "def examine(" in text:
        raise InputError(f"{path} is the probe script, not its output", hint="Run it on the server first.")
    if damage:
        raise InputError(f"{path} is truncated or damaged: {damage}", hint=_AGAIN)
    raise InputError(f"{path} is not a probe file", hint=_AGAIN)


class _Fields:
    """Takes values by dotted key, and notes each one of the wrong kind."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        self._record = record
        self.problems: list[str] = []

    def has(self, key: str) -> bool:
        return key in self._record

    def rows(self, key: str, width: int) -> list[list[str]]:
        rows = self.get(key, list, [], of=list)
        whole = [row for row in rows if len(row) == width and all(isinstance(cell, str) for cell in row)]
        if len(whole) != len(rows):
            self.problems.append(f"{key} has a row that is not {width} strings")
        return whole

    def get(self, key: str, kind: type[T], default: T, *, of: type | None = None, required: bool = False) -> T:
        value: Any = self._record
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        items = value.values() if isinstance(value, dict) else value
        if isinstance(value, kind) and (of is None or all(isinstance(item, of) for item in items)):
            return value
        if value is not None or required:
            self.problems.append(f"{key} is {'missing' if value is None else 'not of the right kind'}")
        return default


def _machine(fields: _Fields) -> dict[str, Any]:
    words = ("implementation", "abi", "system", "cpu")
    machine: dict[str, Any] = {key: fields.get(f"machine.{key}", str, "", required=True) for key in words}
    machine["python"] = fields.get("machine.python", list, [0, 0, 0], of=int, required=True)
    has_version = machine["system"] in ("glibc", "musl", "macos")
    version = fields.get("machine.system_version", list, [0, 0], of=int, required=has_version)
    if len(machine["python"]) != 3 or not all(0 <= part < 1000 for part in machine["python"]):
        fields.problems.append("machine.python is not three numbers")
    if len(version) != 2 or not all(0 <= part < 1000 for part in version):
        fields.problems.append("machine.system_version is not two numbers")
    return {**machine, "system_version": version if has_version else None}


def _probe(fields: _Fields, system: str) -> Probe:
    """Read the optional facts of a probe.

    All of this may be absent: a site may strike out what it will not let go, and an older probe knew less.
    """
    return Probe(
        distribution=fields.get("distribution.id", str, ""),
        release=fields.get("distribution.release", str, ""),
        codename=fields.get("distribution.codename", str, ""),
        like=tuple(fields.get("distribution.like", list, [], of=str)),
        compiler=fields.get("compiler", str, "") or None,
        headers=fields.get("headers", bool, False),
        libraries=frozenset(fields.get("libraries", list, [], of=str)) or None,
        python_packages=_python_packages(fields),
        package_manager=fields.get("package_manager", str, "") or None,
        system_packages=_system_packages(fields),
        module_streams=fields.get("module_streams", dict, {}, of=str),
        facts=_facts(fields, system),
    )


def _facts(fields: _Fields, system: str) -> Facts:
    def has_compiler(key: str) -> bool | None:
        # On Windows the probe does not look for Visual Studio.
        return bool(fields.get(key, str, "")) or (False if fields.has(key) and system != "windows" else None)

    openssl, page_size = fields.get("openssl", str, ""), fields.get("page_size", int, 0)
    gpus = tuple(Gpu(name, numbers_in(capability)) for name, capability in fields.rows("nvidia.gpus", 2))
    return Facts(
        has_compiler=has_compiler("compiler"),
        has_cxx_compiler=has_compiler("cxx_compiler"),
        has_headers=fields.get("headers", bool, False) if fields.has("headers") else None,
        openssl=numbers_in(openssl) if openssl.startswith("OpenSSL") else None,  # LibreSSL counts in its own way
        sqlite=numbers_in(fields.get("sqlite", str, "")),
        missing_modules=frozenset(fields.get("missing_modules", list, [], of=str)),
        glibcxx=numbers_in(fields.get("libstdcxx.GLIBCXX", str, "")),
        cxxabi=numbers_in(fields.get("libstdcxx.CXXABI", str, "")),
        page_size=page_size if 0 < page_size < 2**31 else None,
        kernel=fields.get("kernel", str, "") or None,
        nvidia_driver=numbers_in(fields.get("nvidia.driver", str, "")),
        gpus=gpus if fields.get("nvidia", dict, {}) else None,
    )


def _python_packages(fields: _Fields) -> dict[str, InstalledPackage]:
    """Read the installed Python packages.

    Version 1 has only names and versions.
    """
    details = {row[0]: row[1:] for row in fields.rows("python_package_details", 5)}
    found = {}
    for written, version in fields.get("python_packages", dict, {}, of=str).items():
        name: str = canonicalize_name(written)
        if not is_normalized_name(name):
            continue  # nothing can require it
        found[name] = InstalledPackage(name, version)
        if written in details:
            folder, installer, source, requires = details[written]
            lines = tuple(filter(None, requires.split(" | ")))
            found[name] = InstalledPackage(name, version, lines, installer, folder, source)
    return found


def _system_packages(fields: _Fields) -> tuple[SystemPackage, ...]:
    relations = {tuple(row[:3]): tuple(row[3:]) for row in fields.rows("rpm_relations", 6)}
    return tuple(
        SystemPackage(name, version, cpu, provides, relations.get((name, version, cpu), ()))
        for name, version, cpu, provides in fields.rows("system_packages", 4)
    )
