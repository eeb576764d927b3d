"""Where a wheel is scanned, and for how long the result is kept, changes nothing but the time."""

import random
import sys
from pathlib import Path

import msgspec
import pytest

import wheelhouse
from tests.index.driving import adding_headers
from tests.support.tools import ROOT, run
from tests.support.wheels import wheel_bytes, wheel_name
from wheelhouse.bundling import wheel_scans
from wheelhouse.bundling.scan_process import ScanProcess
from wheelhouse.bundling.wheel_report import SCANNER_SOURCES, WheelReport, read_report

LARGE = {"app/weights": random.Random(0).randbytes(5 * 2**20), "app/__init__.py": "import json\n"}


def bundle():
    return wheelhouse.bundle(["app"], output="out", targets=["rhel9"]).digest


def test_a_large_job_is_scanned_elsewhere_and_only_once(index, monkeypatch):
    index.add("app", "1", files=LARGE)
    Path("msgspec.py").write_text("raise SystemExit", encoding="utf-8")  # the user's folder is not on its path
    monkeypatch.setattr(wheel_scans, "_WORTH_A_PROCESS", 0)
    monkeypatch.setattr(wheel_scans, "read_report", None)
    first = bundle()
    monkeypatch.setattr(ScanProcess, "__init__", None)
    assert bundle() == first


@pytest.mark.parametrize("fault", ["missing", "dies"])
def test_the_bundle_is_made_without_the_process(index, monkeypatch, fault):
    name = index.add("app", "1", files=LARGE)
    if fault == "missing":
        monkeypatch.setattr(sys, "executable", str(Path("none").absolute()))
    else:
        monkeypatch.setattr("wheelhouse.bundling.scan_process._START", "import sys; sys.stdin.buffer.read(1)")
    bundle()
    assert Path("out/wheels", name).read_bytes() == index.files[name].content


def test_a_growing_file_gives_the_same_report():
    content, name, process = (
        wheel_bytes("app", "1", files=LARGE),
        wheel_name("app", "1", "py2.py3-none-any"),
        ScanProcess(),
    )
    Path(name).write_bytes(content)
    with Path("draft").open("wb", buffering=0) as draft:
        draft.write(content[:1000])
        process.follow(Path("draft"))
        process.unfollow(Path("other"))  # once this is answered, the scan has begun
        draft.write(content[1000:])
    encoded = process.report(Path(name), name, Path("draft"))
    process.close()
    assert msgspec.msgpack.decode(encoded, type=WheelReport) == read_report(Path(name), name, {})


def test_another_scanner_scans_again(index, monkeypatch):
    name, scanned = index.add("app", "1"), []
    bundle()
    monkeypatch.setattr(wheel_scans, "scanner_version", lambda: "another")
    monkeypatch.setattr(wheel_scans, "read_report", lambda *given: scanned.append(given[1]) or read_report(*given))
    monkeypatch.setattr(wheel_scans, "_WORTH_A_PROCESS", 2**40)
    bundle()
    assert name in scanned


def test_a_run_from_the_cache_loads_no_http_client_and_no_scanner(index):
    index.add("app", "1", files=LARGE)
    index.add_tools()
    index.intercept = adding_headers({"Cache-Control": "max-age=600"})
    bundle()
    again = "import sys, wheelhouse; wheelhouse.bundle(['app'], output='out', targets=['rhel9']); print(*sys.modules)"
    loaded = set(run(sys.executable, "-c", again).stdout.split())
    assert "wheelhouse.bundling.pipeline" in loaded
    assert not loaded & {"httpx", "rich", "elftools", "wheelhouse.bundling.scan_process"}


def test_the_version_of_the_scanner_covers_all_of_its_code():
    listing = "import sys, wheelhouse.bundling.wheel_report, wheelhouse.wheels.native.elf; print(*sys.modules)"
    modules = run(sys.executable, "-c", listing, cwd=ROOT).stdout.split()
    files = [f"{name.partition('.')[2].replace('.', '/')}.py" for name in modules if name.startswith("wheelhouse.")]
    outside = {
        name for name in files if Path(ROOT, "wheelhouse", name).exists() and not name.startswith(SCANNER_SOURCES)
    }
    assert outside == {"errors.py", "version.py"}
