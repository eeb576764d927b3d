"""install.py --target and --relocatable."""

import shutil
import sys
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.pythons import real_channel
from tests.support.tools import python, run, target_of
from tests.support.wheels import wheel_bytes, wheel_name


def add_app(index, version, module):
    files = {
        f"app/{module}.py": "",
        "app/cli.py": "import app, os, sys\ndef main():\n"
        "    print(' '.join([app.VERSION, sys.prefix, os.environ.get('DATA', '')]))\n",
        f"app-{version}.dist-info/entry_points.txt": "[console_scripts]\napp = app.cli:main\n",
        f"app-{version}.data/data/share/app/{module}.txt": "text",
    }
    index.add_file("app", wheel_name("app", version), wheel_bytes("app", version, files=files))


@pytest.fixture(autouse=True)
def _index(index):
    index.add_tools()
    add_app(index, "1.0", "first")
    add_app(index, "2.0", "second")
    index.add("lib", "1.0")


def names_in(folder):
    paths = (path for path in Path(folder).rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in paths if not path.parent.name.endswith(".dist-info")}


@pytest.mark.parametrize("version", [None, pytest.param("2.7", marks=pytest.mark.full)])
def test_target_upgrades_syncs_and_rolls_back_beside_the_users_files(version):
    runner = python(version) if version else sys.executable
    wheelhouse.bundle(["app==1.0", "lib"], targets=[target_of(runner)], output="one")
    wheelhouse.bundle(["app==2.0"], targets=[target_of(runner)], output="two")
    Path("plugins").mkdir()
    Path("plugins/lib.py").write_text("MINE = 1\n", encoding="utf-8")
    assert "lib.py" in run(runner, "one/install.py", "--target", "plugins", status=1).stderr
    Path("plugins/lib.py").rename("plugins/mine.py")

    run(runner, "one/install.py", "--target", "plugins", "--check-import", "app.first")
    before = names_in("plugins")
    assert {"mine.py", "bin/app", "share/app/first.txt", "lib-1.0.dist-info"} <= before
    assert "Nothing changed" in run(runner, "one/install.py", "--target", "plugins").stdout
    run(runner, "two/install.py", "--target", "plugins", "--sync")
    after = {name for name in names_in("plugins") if not name.endswith(".pyc")}
    assert {name.partition("/")[0] for name in after} == {"app", "app-2.0.dist-info", "bin", "share", "mine.py"}
    assert not any("first" in name for name in after)
    assert run(runner, "plugins/bin/app", env={"PYTHONPATH": "plugins"}).stdout.startswith("2.0")
    run(runner, "two/install.py", "--target", "plugins", "--rollback")
    assert names_in("plugins") == before


def test_target_that_pip_made_and_one_that_is_new(index):
    run(sys.executable, "-m", "pip", "install", "-q", "--target", "layer/python", "app==1.0")
    wheelhouse.bundle(["app"], output="out")
    for folder in ("layer/python", "new/python"):
        run(sys.executable, "out/install.py", "--target", folder, "--no-compile")
        assert [path.name for path in Path(folder).rglob("*.dist-info")] == ["app-2.0.dist-info"]
        assert not Path(folder, "app/first.py").exists()


def test_target_cannot_break_the_packages_of_the_python_that_installs(index):
    index.add("pluggy", "0.1")  # too old for this pytest
    wheelhouse.bundle(["pluggy"], output="out")
    Path("layer").mkdir()
    assert "warning" not in run(sys.executable, "out/install.py", "--target", "layer", "--dry-run").stderr


def move(old, new):
    shutil.copytree(old, new, symlinks=True)
    shutil.rmtree(old)
    return Path(new).absolute()


def test_a_relocatable_environment_runs_anywhere_after_every_install():
    Path("data").mkdir()
    Path("data/table.csv").write_text("1\n", encoding="utf-8")
    Path("wheelhouse.toml").write_text('[[files]]\npath = "data"\nvariable = "DATA"\n', encoding="utf-8")
    wheelhouse.bundle(["app==1.0"], output="one", config="wheelhouse.toml")
    wheelhouse.bundle(["app==2.0"], output="two")
    run(sys.executable, "one/install.py", "--venv", "env", "--relocatable", "--no-compile")
    home = move("env", "it's moved")
    Path("link").symlink_to(home / "bin/app")
    assert run("./link").stdout.startswith(f"1.0 {home} {home}/share")
    assert run("bash", "-c", '. "$0/bin/activate"; command -v python', home).stdout.strip() == f"{home}/bin/python"

    run(sys.executable, "two/install.py", "--venv", home, "--no-compile")
    home = move(home, "third")
    assert run(home / "bin/app").stdout.startswith(f"2.0 {home}")
    run(sys.executable, "two/install.py", "--venv", home, "--rollback")
    assert run(move(home, "fourth") / "bin/app").stdout.startswith("1.0")


@pytest.mark.full
def test_a_relocatable_environment_has_its_python_inside(monkeypatch):
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", Path.cwd().as_uri())
    Path("conda-forge").symlink_to(real_channel())
    wheelhouse.bundle(["app==1.0"], targets=["debian12"], with_python="3.12", output="one")
    wheelhouse.bundle(["app==2.0"], since=["one"], add=True, output="two")
    run("sh", "one/install.sh", "--venv", "a/env", "--relocatable", "--no-compile")
    Path("a/env").rename("moved")
    shutil.rmtree("a")
    assert "warning" not in run("sh", "two/install.sh", "--venv", "moved", "--no-compile").stderr
    home = Path("moved").rename("again").absolute()
    code = (
        "import os, ssl, sys, zoneinfo; os.environ.pop('SSL_CERT_FILE', 0); zoneinfo.ZoneInfo('Asia/Tokyo');"
        "print(sys.base_prefix, zoneinfo.TZPATH[0], ssl.get_default_verify_paths().cafile, sep='\\n')"
    )
    assert all(line.startswith(f"{home}/") for line in run(home / "bin/python", "-c", code).stdout.splitlines())
    assert run(home / "bin/app").stdout.startswith(f"2.0 {home}")
