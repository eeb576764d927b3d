"""An environment as the list of what to bundle, and a script as an argument."""

import io
import json
import zipfile
from pathlib import Path

import pytest

import wheelhouse
from tests.support.projects import quick_project
from tests.support.wheels import wheel_bytes
from wheelhouse.errors import InputError


def put(site, name, version, requires=(), **notes):
    files = {f"{name}-{version}.dist-info/{key}": text for key, text in notes.items()}
    zipfile.ZipFile(io.BytesIO(wheel_bytes(name, version, requires, files=files))).extractall(site)


def locked(*arguments, target="debian12", **options):
    result = wheelhouse.lock(arguments, targets=[target], output=f"locks-{target}", **options)
    return {package.name: package.version for package in result.closures[0].packages}


def test_a_windows_environment_gives_linux_its_versions_and_its_own_dependencies(index):
    needs = ["lib", "colorama; os_name == 'nt'", "pexpect; os_name != 'nt'", "fast; extra == 'speed'"]
    needs.append("uvloop; os_name != 'nt' and extra == 'speed'")
    site = Path("env/Lib/site-packages")
    installed = {"app": needs, "lib": [], "colorama": [], "fast": [], "pywin32": [], "pip": [], "a": ["b"], "b": ["a"]}
    for name, requires in installed.items():
        put(site, name, "1.0", requires)
        index.add(name, "1.0", requires, extras=["speed"])
        index.add(name, "2.0")
    index.add("pexpect", "4.0")
    index.add("uvloop", "0.2")
    Path("env/Scripts").mkdir()
    Path("env/pyvenv.cfg").write_text("version = 3.12.1\n", encoding="utf-8")
    (site / "hook.pth").write_text("import os; os.mkdir('ran')\n", encoding="utf-8")
    common = dict.fromkeys(["app", "lib", "fast", "a", "b"], "1.0")
    assert locked(requirement_files=["env"]) == {**common, "pexpect": "4.0", "uvloop": "0.2"}
    on_windows = locked(requirement_files=["env"], target="cp312-win_amd64")
    assert on_windows == {**common, "colorama": "1.0", "pywin32": "1.0"}
    assert not Path("ran").exists()


def test_an_editable_install_is_built_from_its_folder_or_named(index):
    index.add("mine", "1.0")
    Path("env/conda-meta").mkdir(parents=True)
    record = {"url": Path("mine").absolute().as_uri(), "dir_info": {"editable": True}}
    put("env/lib/python3.11/site-packages", "mine", "1.0", **{"direct_url.json": json.dumps(record)})
    with pytest.raises(InputError, match=r"mine.*does not exist"):
        locked(requirement_files=["env"])
    for name, text in quick_project("mine").items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(text, encoding="utf-8")
    result = wheelhouse.lock(requirement_files=["env"], output="locks")
    assert result.closures[0].packages[0].source.kind == "folder" and not index.asked_for("mine/")


def test_a_script_is_never_looked_up(index):
    index.add("matrix", "1.0")
    Path("train.py").write_text('# /// script\n# dependencies = ["matrix"]\n# ///\n', encoding="utf-8")
    assert locked("train.py") == locked("./train.py") == {"matrix": "1.0"}
    for name, text in (("plain.py", "import matrix\n"), ("study.ipynb", "{}"), ("run", "#!/bin/sh\n")):
        index.add(name.replace(".", "-"), "1.0")
        Path(name).write_text(text, encoding="utf-8")
        with pytest.raises(InputError, match="Pass the packages that it imports"):
            locked(name)
    assert locked("plain-py>=0") == {"plain-py": "1.0"}


def test_an_environment_gives_the_versions_that_it_takes_from_its_base(index):
    site = Path("env/lib/python3.11/site-packages")
    put(site, "app", "1.0", ["lib"])
    put("base", "lib", "1.0")
    put("base", "unrelated", "1.0")
    Path("env/pyvenv.cfg").touch()
    (site / "base.pth").write_text(str(Path("base").absolute()), encoding="utf-8")
    index.add("app", "1.0", ["lib"])
    index.add("lib", "1.0")
    index.add("lib", "2.0")
    result = wheelhouse.lock(requirement_files=["env"], targets=["debian12"], output="locks")
    assert {package.name: package.version for package in result.closures[0].packages} == {"app": "1.0", "lib": "1.0"}
    assert "also sees unrelated" in result.warnings[0]


def test_an_environment_or_a_notebook_in_the_wrong_place_is_not_looked_up(index):
    for name in ("venv", "tool"):
        index.add(name, "1.0")
        Path(name).mkdir()
        Path(name, "pyvenv.cfg").touch()
    assert locked("tool") == {"tool": "1.0"}
    for argument in ("venv", "./tool"):
        with pytest.raises(InputError, match="pass it with -r"):
            locked(argument)
    Path("train.ipynb").write_text('{"cells": []}', encoding="utf-8")
    with pytest.raises(InputError, match="this is a notebook"):
        locked(requirement_files=["train.ipynb"])
