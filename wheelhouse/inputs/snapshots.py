"""What `--since` takes besides bundles: a probe, the output of `pip freeze`, or an environment's folder."""

import re
from collections.abc import Mapping
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.host.text import some_of
from wheelhouse.inputs.characters import plain
from wheelhouse.inputs.document import Document, read_document
from wheelhouse.inputs.reader import BadInputError, Reader, quoted
from wheelhouse.inputs.requirements.repairs import NAME
from wheelhouse.model.records import name_and_version
from wheelhouse.model.url import filename_in
from wheelhouse.offline.system.probe import FORMAT
from wheelhouse.targets.installed import (
    InstalledPackage,
    is_environment,
    python_version_of,
    read_installed,
    visible_folders,
)
from wheelhouse.targets.target import Target

# `pip freeze` and `pip list`, whose third column is the folder of an editable install.
_PINNED = re.compile(rf"({NAME})(?:\[[^\]]*\])?(?:\s*===?\s*|\s+(?=\d))(\d[\w.!+-]*)(\s+[/\\A-Z].*)?")
_PLACED = re.compile(rf"({NAME})(?:\[[^\]]*\])?\s*@\s*(\S.*)")
_EGG = re.compile(rf"-e\s.*[#&]egg=({NAME})\S*")
_EDITABLE_NOTE = re.compile(rf"#+ Editable .*\(({NAME})===?(\S+)\)")
_NO_PACKAGE = re.compile(r"|#.*|-.*|```.*|Package\s+Version.*|(WARNING|DEPRECATION|\[notice\]|Using Python).*")
_FEW_FAULTS = 5


class InstalledSnapshot(msgspec.Struct, frozen=True):
    """What one environment has installed."""

    path: Path
    packages: Mapping[str, InstalledPackage]
    unversioned: frozenset[str] = frozenset()  # installed too, at a version that is not told
    target: Target | None = None  # of a probe
    python: str | None = None  # the minor version, for a folder

    def describes(self, target: Target) -> bool:
        if self.target:
            return self.target.takes_packages_of(target)
        return self.python in (None, target.minor_version)


def read_snapshot(path: Path, reader: Reader) -> InstalledSnapshot | None:
    """Return None for anything of another kind. Faults are left in the reader."""
    if is_environment(path):
        return InstalledSnapshot(path, read_installed(visible_folders(path)), python=python_version_of(path))
    try:
        document = read_document(path, reader)
    except BadInputError:
        return None
    if FORMAT in document.text:
        from wheelhouse.targets.probed import read_probe

        target = read_probe(path)
        return InstalledSnapshot(path, target.probe.python_packages if target.probe else {}, target=target)
    if document.kind != "requirements" or document.text.lstrip().startswith(("{", "# Written by wheelhouse")):
        return None
    return _read_freeze(path, document, reader)


def _read_freeze(path: Path, document: Document, reader: Reader) -> InstalledSnapshot:
    packages: dict[str, InstalledPackage] = {}
    unversioned, unread = set[str](), []
    for number, line in enumerate(plain(document.text).split("\n"), 1):
        line = re.sub(r"\s+(#.*|--hash.*|\\)$", "", line[:4096].strip())
        if match := _PINNED.fullmatch(line):
            name = canonicalize_name(match[1])
            packages[name] = InstalledPackage(name, match[2], url=(match[3] or "").strip())
        elif match := _EDITABLE_NOTE.fullmatch(line):
            name = canonicalize_name(match[1])
            packages[name] = InstalledPackage(name, match[2], url="editable")
        elif match := _PLACED.fullmatch(line):
            name = canonicalize_name(match[1])
            if release := name_and_version(filename_in(match[2])):
                packages[name] = InstalledPackage(name, release[1], url=match[2])
            else:
                unversioned.add(name)
        elif match := _EGG.fullmatch(line):
            unversioned.add(canonicalize_name(match[1]))
        elif not _NO_PACKAGE.fullmatch(line):
            unread.append((number, line))
    for number, line in unread[:_FEW_FAULTS]:
        cause = f"{quoted(line)} is not an installed version. --since takes what `pip freeze` prints, or a probe"
        reader.fault(f"{path}:{number}", cause)
    if not (packages or unversioned or unread):
        reader.fault(str(path), "it lists no packages. If nothing is installed, remove --since")
    if unversioned := unversioned - packages.keys():
        reader.warn(
            str(path),
            f"it gives no version for {some_of(sorted(unversioned))}, so only the installer can check those."
            " A probe, or `pip list --format=freeze`, gives every version",
        )
    return InstalledSnapshot(path, packages, frozenset(unversioned))
