"""Packages that own one file, scripts below awkward paths, and what the user's own Python will see."""

import os
import sys
from pathlib import Path

import pytest

from tests.installer.servers import add_by_hand, install, make_bundle, report
from tests.support.tools import python, run
from tests.support.wheels import write_wheel

pytestmark = pytest.mark.full


def engine(name, version, requires=(), has_it=True):
    files = {"engine.py": f"OWNER = '{name} {version}'\n" if has_it else None}
    return write_wheel(Path("wheels"), name, version, requires, files=files)


def owner(env="env"):
    return run(f"{env}/bin/python", "-c", "import engine; print(engine.OWNER)").stdout.strip()


@pytest.mark.parametrize("requires", [["cpu"], []])
def test_an_upgrade_gives_the_winner_of_a_new_install(requires):
    engine("cpu", "1"), engine("cpu", "2"), engine("gpu", "1", requires), engine("gpu", "2", requires, has_it=False)
    for number, (pins, wins) in enumerate([("1 1", "gpu 1"), ("2 1", "gpu 1"), ("2 2", "cpu 2"), ("2 1", "gpu 1")]):
        bundle = make_bundle(f"b{number}", "wheels", *"cpu=={} gpu=={}".format(*pins.split()).split())
        install(bundle, "--venv", "env")
        assert owner() == wins and not report(bundle, "--venv", "env")["changed"]


def test_an_overwritten_package_is_repaired_and_the_other_is_named():
    engine("cpu", "1")
    bundle = make_bundle("b", "wheels", "cpu")
    install(bundle, "--venv", "env")
    add_by_hand("gpu", files={"engine.py": "OWNER = 'gpu 1'\n"})
    assert "cpu overwrites files of gpu 1.0, which stays" in install(bundle, "--venv", "env").stderr
    assert owner() == "cpu 1" and not report(bundle, "--venv", "env")["changed"]


@pytest.mark.parametrize("version", ["2.7", "3.11"])
@pytest.mark.parametrize("folder", ["it's mine", "long" * 40])
def test_a_script_keeps_its_docstring_and_future_imports(version, folder):
    script = '#!python\r\n"""Shown."""\r\nfrom __future__ import print_function\r\nprint(__doc__, "too")\r\n'
    write_wheel(Path("wheels"), "viewer", "1", files={"viewer-1.data/scripts/view": script})
    bundle = make_bundle("b", "wheels", "viewer", pythons=[python(version)])
    install(bundle, "--venv", f"{folder}/env", python=python(version))
    for shell in ([], ["bash"]):
        done = run(*shell, Path(folder, "env/bin/view").absolute())
        assert (done.stdout, done.stderr) == ("Shown. too\n", "")


def test_scripts_get_the_real_path_of_a_linked_environment(old):
    os.mkdir("green")
    os.symlink("green", "current")
    run(sys.executable, "-m", "venv", "--without-pip", "current/env")
    install(old, "--venv", "current/env")
    os.remove("current")
    assert run("green/env/bin/app").stdout == "1.0\n" and b"current" not in Path("green/env/bin/activate").read_bytes()


def test_a_copy_on_pythonpath_is_named(old, env):
    Path("cluster/steady").mkdir(parents=True)  # a namespace hides nothing
    arguments, shell = (old, "--venv", env, "--check-import", "app"), {"PYTHONPATH": "cluster"}
    assert "PYTHONPATH" not in install(*arguments, env=shell).stderr
    Path("cluster/lib.py").touch()
    assert "PYTHONPATH has cluster, whose lib will be imported" in install(*arguments, env=shell).stderr
