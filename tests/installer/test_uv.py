"""`bundle --installer uv`."""

import sys
from pathlib import Path

import pytest

from tests.installer.servers import NEW, OLD, install, make_bundle, own_python, report, seen, site, snapshot
from tests.support.tools import air_gap, python, run
from tests.support.wheels import write_wheel

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def with_uv(family, tmp_path_factory):
    pythons = [sys.executable, python("3.8"), python("3.6")]
    folder = tmp_path_factory.mktemp("uv")
    return [make_bundle(folder / each, family, f"app=={each}", "--installer=uv", pythons=pythons) for each in "12"]


@pytest.mark.parametrize("version", [None, "3.8"])
def test_uv_installs_inside_the_same_transaction(with_uv, version):
    (old, new), venv = with_uv, Path("环境 one").absolute()
    Path("uv.toml").write_text("not = [toml", encoding="utf-8")
    settings = {"UV_CONFIG_FILE": str(Path("uv.toml").absolute()), "UV_REQUIRE_HASHES": "1", "LC_ALL": "C"}
    options = {"python": python(version) if version else sys.executable, "under": air_gap(), "env": settings}

    done = report(old, "--venv", venv, **options)
    assert (done["installer"], done["warnings"], seen(venv / "bin/python")) == ("uv", [], OLD)
    assert (site(venv) / "app-1.0.dist-info/INSTALLER").read_text(encoding="utf-8").strip() == "uv"
    assert list(site(venv).glob("app/__pycache__/cli*.pyc"))
    assert not (venv / ".lock").exists()
    before = snapshot(venv, but=[".wheelhouse"])

    install(new, "--venv", venv, "--check-import", "absent", status=1, **options)
    assert snapshot(venv, but=[".wheelhouse"]) == before
    assert report(new, "--venv", venv, **options)["installer"] == "uv"
    assert seen(venv / "bin/python") == NEW
    assert run(venv / "bin/app").stdout == run(venv / "bin/app-script").stdout == "2.0\n"
    assert report(new, "--venv", venv, **options)["changed"] is False
    install(new, "--venv", venv, "--rollback", **options)
    assert seen(venv / "bin/python") == OLD
    assert "app==1.0" in run(venv / "bin/pip", "freeze").stdout


def test_pip_installs_where_uv_does_not_go(with_uv, old, tmp_path):
    assert report(with_uv[0], "--venv", "env", python=python("3.6"))["installer"] == "pip"
    own = own_python(python("3.8"), tmp_path / "own")
    assert report(with_uv[0], "--python", own)["installer"] == "pip"
    assert seen() == seen(own) == OLD
    assert not list(old.glob("tools/uv-*"))


def test_pip_takes_over_a_wheel_that_uv_refuses():
    write_wheel(Path("wheels"), "app", "1.0", files={"app-1.0.data/stray.txt/": ""})
    done = report(make_bundle("bundle", "wheels", "app", "--installer=uv"), "--venv", "env")
    assert (done["installer"], seen()) == ("pip", {"app": "1.0"})
    assert done["warnings"][0].startswith("using pip instead of uv")
