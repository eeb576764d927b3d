"""Packages that cross as sdists, or come from a folder."""

import io
import tarfile
from pathlib import Path

from tests.auditing.records import database, found, record, write
from tests.support.wheels import write_wheel
from wheelhouse.api.audit import audit
from wheelhouse.api.bundle import bundle
from wheelhouse.api.lock import lock

TARGET = "cp311-manylinux_2_17_aarch64"
PROJECT = """
[build-system]
requires = ["builder"]
build-backend = "builder"
[project]
name = "tool"
version = "1.0"
dependencies = []
"""


def sdist(*more):
    members = {"PKG-INFO": "Metadata-Version: 2.4\nName: tool\nVersion: 1.0\nLicense-Expression: ISC\n"}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in {**members, "pyproject.toml": PROJECT, **dict.fromkeys(more, "")}.items():
            entry = tarfile.TarInfo(f"tool-1.0/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


def test_an_sdist_in_a_folder():
    Path("files").mkdir()
    Path("files/tool-1.0.tar.gz").write_bytes(sdist("../../up"))
    Path("files/cut-1.0.tar.gz").write_bytes(sdist()[:60])
    report = audit("files", advisories=database(record("A-1", "tool")), targets=[TARGET])
    assert {("A-1", "tool"), ("unsafe-path", "tool"), ("no-wheel", "tool"), ("bad-wheel", "cut")} <= set(found(report))
    assert report.packages[1].licence.text == "ISC"


def test_a_bundle_with_an_sdist_and_what_builds_it(index):
    index.add_file("tool", "tool-1.0.tar.gz", sdist())
    # What it builds on the host does not fit the target, so the sdist has to cross.
    built = write_wheel(Path("built").absolute(), "tool", "1.0", tag="cp311-cp311-win_arm64")
    code = f"import shutil\ndef build_wheel(to, *_, **__):\n shutil.copy({str(built)!r}, to)\n return {built.name!r}"
    index.add("builder", "1.0", files={"builder/__init__.py": code})
    index.add("pip", "20.0")
    bundle(["tool"], output="out", targets=[TARGET])
    report = audit("out", advisories=database(record("B-1", "builder")), targets=[TARGET], online=True)
    assert [(each.id, each.tool, each.fails) for each in report.findings] == [
        ("B-1", True, False),
        ("no-wheel", False, False),
    ]
    assert [each.licence.text for each in report.packages] == ["ISC"]


def test_a_lock_of_ours_knows_a_folders_version(index):
    write(PROJECT, "tool/pyproject.toml")
    lock(["./tool"], output="locks", targets=[TARGET])
    report = audit("locks", advisories=database(record("A-1", "tool", "introduced=0 fixed=2")))
    assert (found(report), report.checked, report.unchecked) == ([("A-1", "tool")], 1, ())
