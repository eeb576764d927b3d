"""Rewrites what a backend made, so that the same source gives the same bytes, on any host."""

import base64
import csv
import gzip
import hashlib
import io
import os
import re
import shutil
import tarfile
import zipfile
from pathlib import Path
from typing import IO

from wheelhouse.sources.path_dependencies import without_paths
from wheelhouse.wheels.reader import open_wheel

EPOCH = 315532800  # 1980, the earliest time that a zip file can hold

_SCRIPT = re.compile(r"[^/]+\.data/scripts/")
_INFO = re.compile(r"[^/]+\.dist-info/(METADATA|WHEEL|RECORD)")


def steady_wheel(wheel: Path, folder: Path, *, also_python_2: bool) -> Path:
    """Copy a wheel with fixed times. New setuptools no longer writes the py2 tag, so that is restored if asked."""
    retag = also_python_2 and wheel.name.endswith("-py3-none-any.whl")
    copy = folder / (wheel.name.replace("-py3-none-any.whl", "-py2.py3-none-any.whl") if retag else wheel.name)
    with open_wheel(wheel, wheel.name) as built, zipfile.ZipFile(copy, "w") as sink:
        built.check_installable()
        source = built.archive
        changed = _changed_members(source, retag=retag)
        for entry in sorted(source.infolist(), key=lambda entry: (".dist-info/" in entry.filename, entry.filename)):
            steady = zipfile.ZipInfo(entry.filename)
            steady.create_system, steady.compress_type, steady.file_size = 3, zipfile.ZIP_DEFLATED, entry.file_size
            with io.BytesIO(changed[entry.filename]) if entry.filename in changed else source.open(entry) as reader:
                runs = _SCRIPT.match(entry.filename) or _is_executable(entry.external_attr >> 16, reader)
                steady.external_attr = (0o40755 if entry.is_dir() else 0o100755 if runs else 0o100644) << 16
                with sink.open(steady, "w") as writer:
                    shutil.copyfileobj(reader, writer)
    return copy


def _is_executable(mode: int, content: IO[bytes]) -> bool:
    """Return whether the file should be executable.

    Windows keeps no such bit, so there it is whatever Linux could run.
    """
    if os.name != "nt":
        return bool(mode & 0o100)
    head = content.read(4)
    content.seek(0)
    return head.startswith((b"#!", b"\x7fELF"))


def _changed_members(wheel: zipfile.ZipFile, *, retag: bool) -> dict[str, bytes]:
    info = {match[1]: name for name in wheel.namelist() if (match := _INFO.fullmatch(name))}
    contents = {info["METADATA"]: without_paths(wheel.read(info["METADATA"]))}
    if retag:
        contents[info["WHEEL"]] = wheel.read(info["WHEEL"]).replace(b"Tag: py3-", b"Tag: py2-none-any\nTag: py3-")
    for name in filter(_SCRIPT.match, wheel.namelist()):
        with wheel.open(name) as script:
            first = script.readline(1000)
        if first.startswith(b"#!") and first.endswith(b"\r\n"):  # as saved on Windows, and no other system runs it so
            contents[name] = wheel.read(name).replace(b"\r\n", b"\n")
    changed = {name: content for name, content in contents.items() if content != wheel.read(name)}
    return {**changed, info["RECORD"]: _record_with(wheel.read(info["RECORD"]), changed)} if changed else {}


def _record_with(record: bytes, changed: dict[str, bytes]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for name, content in changed.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        writer.writerow([name, f"sha256={digest}", len(content)])
    writer.writerows(row for row in csv.reader(record.decode().splitlines()) if row and row[0] not in changed)
    return text.getvalue().encode()


def steady_sdist(sdist: Path, folder: Path, setup_script: bytes | None) -> Path:
    """Copy an sdist reproducibly.

    `setup_script` takes the place of the setup.py that made it.
    """
    copy = folder / sdist.name
    with (
        tarfile.open(sdist) as source,
        gzip.GzipFile(copy, "wb", mtime=0) as zipped,
        tarfile.open(fileobj=zipped, mode="w", format=tarfile.PAX_FORMAT) as sink,
    ):
        for entry in sorted(source, key=lambda entry: entry.name):
            steady = tarfile.TarInfo(entry.name)
            steady.type, steady.size, steady.linkname, steady.mtime = entry.type, entry.size, entry.linkname, EPOCH
            content = source.extractfile(entry) if entry.isfile() else None
            if content and entry.name.endswith("/PKG-INFO"):
                content = io.BytesIO(text := without_paths(content.read()))
                steady.size = len(text)
            elif setup_script and entry.name.partition("/")[2] == "setup.py":
                content, steady.size = io.BytesIO(setup_script), len(setup_script)
            steady.mode = 0o755 if content is None or _is_executable(entry.mode, content) else 0o644
            sink.addfile(steady, content)
    return copy
