"""Wheels that only an older pip installs."""

import json
import random
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

import wheelhouse
from tests.support.tools import carried_wheels, run
from tests.support.wheels import metadata_of, write_wheel
from wheelhouse.errors import BundleError
from wheelhouse.planning import tools
from wheelhouse.wheels import legacy
from wheelhouse.wheels.legacy import refusal
from wheelhouse.wheels.metadata import parse_metadata

LINES = ["a>=1.9", "a>=1.9.*; extra == 'x'", "a (>dev)", "a>=1+local", "a; platform_release >= '5.0'"]
TRY_EACH = """
import json, platform, sys
platform.release = lambda: "5.15.0-91-generic"
sys.path.insert(0, sys.argv[1])
from pip._internal.cli.main import main
options = ["install", "-qqq", "--no-index", "--no-deps", "--ignore-installed", "--prefix", "installed"]
print(json.dumps([bool(main([*options, wheel])) for wheel in sys.argv[2:]]))
"""


def pip_wheel(version=""):
    return max(path for path in carried_wheels() if path.name.startswith(f"pip-{version}"))


def manifest_for(*requirements, target="debian12"):
    wheelhouse.bundle(requirements, output="out", targets=[target])
    return json.loads(Path("out/manifest.json").read_bytes())["targets"][0]


@pytest.fixture(autouse=True)
def _no_host_pip(monkeypatch):
    monkeypatch.setattr(tools, "host_pip_wheels", list)


@pytest.mark.full
@pytest.mark.parametrize("version", ["24.0", ""])
def test_the_forecast_is_what_real_pips_do(version):
    pip = pip_wheel(version)
    wheels = [write_wheel(Path("w"), f"p{n}", "1.0", [line], extras=["x"]) for n, line in enumerate(LINES)]
    refused = json.loads(run(sys.executable, "-c", TRY_EACH, pip, *wheels, status=None).stdout.splitlines()[-1])
    metadata = [parse_metadata(metadata_of(wheel.read_bytes()), wheel.name) for wheel in wheels]
    number = Version(pip.name.split("-")[1])
    assert [bool(refusal(wheel.name, own, number)) for wheel, own in zip(wheels, metadata, strict=True)] == refused
    assert any(refused) == (version == "")


def test_only_the_refused_wheel_gets_the_older_pip(index):
    index.add_tools()
    index.add("old", "1.0", ["fine", "unused>=1.9.*; extra == 'x'"], extras=["x"])
    index.add("fine", "1.0")
    target = manifest_for("old")
    assert {each["name"]: each.get("pip") for each in target["packages"]} == {"fine": None, "old": "legacy-pip"}
    assert Path("out", target["tools"]["legacy-pip"]["path"]).name == pip_wheel("24.0").name
    assert "legacy-pip" not in manifest_for("fine")["tools"]
    assert "legacy-pip" not in manifest_for("old", target="centos7-py3.6")["tools"]


@pytest.mark.parametrize(("pip", "role"), [("25.0.1", "legacy-pip"), ("26.0.1", None)])
def test_a_kernel_marker_troubles_only_some_pips(index, pip, role):
    for version in ("24.0", pip):
        index.add("pip", version)
    index.add("app", "1.0", ["tint; sys_platform == 'darwin' and platform_release >= '20.0'"])
    assert manifest_for("app")["packages"][0].get("pip") == role


def test_no_older_pip_is_never_a_silent_failure(index):
    index.add("old", "1.0", ["unused>=1.9.*; extra == 'x'"], extras=["x"])
    warnings = wheelhouse.bundle(["old"], output="out", targets=["debian12"]).warnings
    assert any("the server must have one" in each for each in warnings)
    index.add("pip", "26.0")
    with pytest.raises(BundleError, match=r"(?s)these packages need a pip older than 24\.1.*unused>=1\.9\.\*"):
        wheelhouse.bundle(["old"], output="other", targets=["debian12"], cache_dir="fresh")
    assert not Path("other").exists()


def test_no_older_pip_knows_free_threaded_wheels(index):
    index.add_tools()
    index.add("old", "1.0", ["unused>=1.9.*; extra == 'x'"], extras=["x"], tag="cp313-cp313t-manylinux2014_x86_64")
    with pytest.raises(BundleError, match="no version of pip can install these"):
        manifest_for("old", target="debian13-py3.13t")


def test_a_line_that_is_not_parsed_is_valid():
    pieces = ["a", "1", ".", "-", "_", ">=", "==", "<", "!=", "~=", ",", "*", " ", "2.0", "; extra == 'x'", '"']
    rng = random.Random(0)
    lines = {"a" + "".join(rng.choices(pieces, k=rng.randrange(7))) for _ in range(20_000)}
    plain = [line for line in lines if legacy._PLAIN.fullmatch(line)]
    assert len([Requirement(line) for line in plain]) > 100
