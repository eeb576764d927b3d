"""The conda packages of an installed environment, and their files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from wheelhouse.assets.kind import AssetComponent, Purl
from wheelhouse.auditing.findings import UNCHECKED, Omission, Weight
from wheelhouse.auditing.subjects.subject import Component, Subject
from wheelhouse.host.hashing import sha256_of
from wheelhouse.host.text import counted, some_of
from wheelhouse.inputs.conda.prefix import InstalledRecord, installed_records
from wheelhouse.inputs.reader import Reader
from wheelhouse.observer import Observer

_METADATA = re.compile(r".*site-packages[/\\][^/\\]+\.(?:dist|egg)-info")
_OFTEN_DELETED = (".a", ".js.map")  # to make an image smaller


class CondaPrefix:
    def __init__(self, prefix: Path) -> None:
        reader, self._root = Reader(Observer()), prefix.resolve()
        self._records = installed_records(prefix, reader)
        reader.finish(f"{prefix} cannot be read")

    def paths(self) -> set[str]:
        """Return the files of its packages, and the metadata folders of the Python packages among them."""
        found: set[str] = set()
        for record in self._records.values():
            found.update(map(self._path, record.files), self._metadata_of(record))
        return found

    def add_to(self, subject: Subject, *, deep: bool) -> None:
        """Add the packages to a subject that has its Python packages already."""
        by_place = {component.place: component for component in subject.packages}
        accepted, unhashed = self._hashes(), []
        for path, record in self._records.items():
            infos = self._metadata_of(record)
            held = [by_place[info] for info in sorted(infos) if info in by_place]
            asset = _describe(record, path.name, held)
            subject.others.append(asset)
            if not deep:
                continue
            is_replaced = not all(map(os.path.exists, infos))  # by pip, whose own RECORD is checked
            if is_replaced or (record.files and not record.paths_data.paths):
                unhashed.append(f"{record.name} {record.version}")
                continue
            component = Component.of(asset, str(path))
            subject.findings += [component.finding(*fault) for fault in self._faults(record, accepted)]
        if deep:
            subject.checks.append(f"the files of {counted(len(self._records) - len(unhashed), 'conda package')}")
        if unhashed:
            reason = "its files were not compared, because conda has no hashes for them or pip has replaced them"
            subject.omissions.append(Omission(reason, tuple(unhashed), Weight.LISTED))

    def _path(self, name: str) -> str:
        return os.path.normpath(self._root / name)

    def _metadata_of(self, record: InstalledRecord) -> set[str]:
        return {self._path(match[0]) for match in map(_METADATA.match, record.files) if match}

    def _hashes(self) -> dict[str, set[str]]:
        """Return the hashes that each file may have. Several packages can have one file."""
        found: dict[str, set[str]] = {}
        for record in self._records.values():
            for row in record.paths_data.paths:
                # Other tools, such as conda-pack, change the path inside a file and leave its record as it was.
                may_differ = row.path_type == "softlink" or (row.prefix_placeholder and record.wheelhouse is None)
                found.setdefault(row.path, set()).add("" if may_differ else row.sha256_in_prefix or "")
        return found

    def _faults(self, record: InstalledRecord, accepted: dict[str, set[str]]) -> Iterator[tuple[str, str]]:
        missing, changed, closed = [], [], []
        for name in (row.path for row in record.paths_data.paths if not row.path.endswith(".pyc")):
            path = self._root / name
            if not os.path.lexists(path):
                if not name.endswith(_OFTEN_DELETED):
                    missing.append(name)
            elif "" not in accepted[name]:
                try:
                    if not path.is_file() or sha256_of(path) not in accepted[name]:
                        changed.append(name)
                except OSError:
                    closed.append(name)
        kinds = ("missing-file", "missing", missing), ("changed-file", "changed", changed)
        for rule, words, names in (*kinds, (UNCHECKED, "unreadable", closed)):
            if names:
                yield rule, f"{words}: {some_of(names)}"


def _describe(record: InstalledRecord, reference: str, held: list[Component]) -> AssetComponent:
    parts = tuple(
        AssetComponent("part of a conda package", one.name, one.key, version=one.version or "", purl=one.purl)
        for one in held
    )
    return AssetComponent(
        "conda",
        record.name,
        reference,
        version=record.version,
        purl=Purl("conda", None, record.name, record.version, (("build", record.build), ("subdir", record.subdir))),
        sha256=record.sha256 or "",
        licence=record.license or "",
        parts=parts,
    )
