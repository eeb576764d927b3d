"""An environment's whole life, on every Python."""

import contextlib
import os
import re
import sys
from pathlib import Path

import pytest

from tests.installer.servers import NEW, OLD, install, make_bundle, own_python, report, seen, site, snapshot
from tests.support.tools import air_gap, lacking, python, run, slow

pytestmark = pytest.mark.full

VERSIONS = ["2.7", "3.6", "3.7", "3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "system"]
IN_CI = ["2.7", "3.6", "3.9", "3.13", "system"]
# No locale, and settings that would each derail a pip that heard them.
HOSTILE = {"LANG": "C", "LC_ALL": "C", "PIP_USER": "1", "PIP_REQUIRE_HASHES": "1", "PIP_TARGET": "elsewhere"}


def interpreter_of(version):
    if version != "system":
        return python(version)
    return "/usr/bin/python3" if os.path.exists("/usr/bin/python3") else lacking("the system's own Python 3")


@pytest.fixture(scope="module")
def for_all(family, tmp_path_factory):
    """The old and the new bundle, each with a target for every Python that is here."""
    pythons = []
    for version in VERSIONS:
        with contextlib.suppress(pytest.skip.Exception):
            pythons.append(interpreter_of(version))
    folder = tmp_path_factory.mktemp("bundles")
    return [make_bundle(folder / f"软件 包 {each}", family, f"app=={each}", pythons=pythons) for each in ("1.0", "2.0")]


@pytest.mark.parametrize("version", [each if each in IN_CI else slow(each) for each in VERSIONS])
def test_install_upgrade_and_roll_back_on_a_bare_server(for_all, version, tmp_path):
    interpreter, (old, new) = interpreter_of(version), for_all
    venv = tmp_path / "环境 one"
    Path(".config/pip").mkdir(parents=True)
    Path(".config/pip/pip.conf").write_text("[install]\nuser = true\nprefix = /nowhere\n", encoding="utf-8")
    options = {"python": interpreter, "under": air_gap(), "env": {**HOSTILE, "HOME": str(tmp_path)}}
    inside, bundle_before = venv / "bin/python", snapshot(old)

    assert str(inside) in install(old, "--venv", venv, "--check-import", "app", **options).stdout
    assert seen(inside) == OLD
    said = run(inside, "-B", "-v", "-c", "import app.cli").stderr
    assert re.search(r"cli[\w.-]*\.pyc matches", said), "the bytecode is not used"
    assert snapshot(old) == bundle_before
    before = snapshot(venv, but=[".wheelhouse"])

    done = report(new, "--venv", venv, **options)
    assert (done["changed"], done["python"], done["warnings"]) == (True, str(inside), [])
    assert seen(inside) == NEW
    tidy = {"PYTHONDONTWRITEBYTECODE": "1"}  # or Python 2 would compile the library that is linked into the environment
    assert run(venv / "bin/app", env=tidy).stdout == run("sh", venv / "bin/app-script", env=tidy).stdout == "2.0\n"
    assert not list(site(venv).glob("app/only_1*"))
    assert os.listdir(venv / "share/app") == ["2.0.txt"]
    assert report(new, "--venv", venv, **options)["changed"] is False

    install(new, "--venv", venv, "--rollback", **options)
    assert snapshot(venv, but=[".wheelhouse", "__pycache__"]) == {
        path: content for path, content in before.items() if "__pycache__" not in path.parts
    }
    if version in ("2.7", "3.6", "system"):  # where a pip is hardest to come by
        assert "app==1.0" in run(venv / "bin/pip", "freeze", env={"LC_ALL": "C.UTF-8"}).stdout


@pytest.mark.parametrize("version", ["2.7", "3.12"])
def test_a_python_that_is_no_environment(for_all, version, tmp_path):
    own = own_python(python(version), tmp_path / "own")
    old, new = for_all
    install(old, "--python", own)
    before = snapshot("own", but=["__pycache__"])
    assert "No module named" in install(new, "--python", own, "--check-import", "absent", status=1).stderr
    assert snapshot("own", but=["__pycache__"]) == before
    install(new, "--python", own, "--sync")
    assert seen(own) == {name: NEW[name] for name in NEW.keys() - {"dropped"}}
    assert run("own/bin/app").stdout == "2.0\n"
    install(new, "--python", own, "--rollback")
    assert seen(own) == OLD


def test_user_install_and_a_copy_that_hides_an_install(old, new, tmp_path):
    own, home = own_python(sys.executable, tmp_path / "own"), {"PYTHONUSERBASE": str(tmp_path / "home")}
    install(old, "--user", python=own, env=home)
    assert (seen(own, env=home), seen(own)) == (OLD, {})
    assert run("home/bin/app", env=home).stdout == "1.0\n"
    assert "app 2.0 is hidden by" in install(new, "--python", own, env=home, status=1).stderr
    assert os.listdir(site("own")) == []


def test_a_managed_python_is_changed_only_on_request(old, tmp_path):
    own = own_python(sys.executable, tmp_path / "own")
    notice = "[externally-managed]\nError=Use the system's packages.\n Or ask.\nError-de=Nein\n"
    (site("own").parent / "EXTERNALLY-MANAGED").write_text(notice, encoding="utf-8")
    for where in (["--python", own], ["--python", own, "--user"]):
        said = install(old, *where, status=1, env={"PYTHONUSERBASE": str(tmp_path / "home")}).stderr
        assert all(words in said for words in ("PEP 668", "Or ask.", "--venv", "--break-system-packages"))
        assert "Nein" not in said
    assert (os.listdir(site("own")), os.path.exists("home")) == ([], False)
    install(old, "--python", own, "--break-system-packages")
    assert seen(own) == OLD


def test_the_wrong_python_names_the_right_one_and_touches_nothing(old):
    folder = os.path.dirname(sys.executable)
    said = install(old, "--venv", "a/env", python=python("3.6"), env={"PATH": folder}, status=1).stderr
    assert "needs Python {}.{}, this is 3.6".format(*sys.version_info) in said
    assert f"\n{folder}/python" in said
    assert not os.path.exists("a")


def test_an_environment_of_another_python_is_left_alone(old):
    run(python("3.6"), "-m", "venv", "--without-pip", "env")
    before = snapshot()
    assert "choose a new folder" in install(old, "--venv", "env", status=1).stderr
    assert snapshot() == before
