"""Bundles that are made on Windows, under Wine, and installed on Linux."""

import os
import re
import sys
from pathlib import Path

import pytest
from installer.scripts import Script

import wheelhouse
from tests.assets.support import commit, write
from tests.support import tools
from tests.support.projects import quick_project, sdist_bytes, setuptools_project
from tests.support.tools import air_gap, build_tool_wheels, run, target_of
from tests.support.wine import wheelhouse_on_windows, windows_path, windows_python

pytestmark = pytest.mark.full

# As setuptools does, the wheel takes each file's mode from the disk.
PACK = """
    members["{name}-1.0.data/scripts/{name}"] = pathlib.Path("start").read_bytes()
    members["{name}/helper"] = pathlib.Path("start").read_bytes()
"""


@pytest.fixture
def git_for_windows():
    """The settings that put a git.exe on PATH."""
    script = Script("git", "tests.windows.git_bridge", "main", "console")
    name, content = script.generate(windows_path(windows_python()), "win-amd64")
    write({name: content}, "bin")
    return {"WINEPATH": windows_path("bin")}


def test_a_bundle_of_wheels_has_the_same_digest_from_both_hosts(index):
    index.add_tools()
    index.add("app", "1.0", ["lib", "colorama; os_name == 'nt'"], files={"app/数据.txt": "x"})
    index.add("lib", "1.0")
    index.add("colorama", "1.0")
    write({"requirements.txt": "app\r\n"}, ".")
    arguments = ["bundle", "-r", "requirements.txt", "-t", "rhel9", "-t", "windows-py3.12", "-o"]
    Path("linux").mkdir()
    here, there = tools.wheelhouse(*arguments, "linux/out.tar"), wheelhouse_on_windows(*arguments, "out.tar")
    assert re.findall("Digest: .*", here.stdout) == re.findall("Digest: .*", there.stdout) != []
    assert Path("out.tar").read_bytes() == Path("linux/out.tar").read_bytes()


def test_a_pattern_is_not_expanded_against_the_working_folder(index):
    index.add_tools()
    index.add("telemetry-agent", "1.0")
    wheelhouse.bundle(["telemetry-agent"], output="out")
    write({"telemetry-notes.txt": ""}, ".")
    assert "telemetry-agent" in wheelhouse_on_windows("audit", "out", "--deny-package", "telemetry-*", status=1).stdout


@pytest.mark.slow
def test_the_scripts_of_every_kind_of_source_run_on_linux(index, git_for_windows):
    def start(name):
        return {"start": f"#!/bin/sh\necho {name}\n"}

    index.add_tools()
    index.add_real(build_tool_wheels())
    index.add("ready", "1.0", files={"ready-1.0.data/scripts/ready": "#!python\nprint('ready')\n"})
    files = {"packed": "#!/bin/sh\necho packed\n", "packed-py": "#!/usr/bin/env python\nprint('packed-py')\n"}
    packed = setuptools_project("packed", arguments="scripts=['packed', 'packed-py']", files=files)
    index.add_file("packed", "packed-1.0.tar.gz", sdist_bytes("packed", "1.0", packed))
    commit(
        "cloned",
        {**quick_project("cloned", PACK.format(name="cloned")), **start("cloned"), ".gitattributes": "* text=auto"},
    )
    write({**quick_project("local", PACK.format(name="local")), "start": b"#!/bin/sh\r\necho local\r\n"}, "my project")

    sources = ["ready", "packed", f"git+file:///Z:{os.path.abspath('cloned')}", ".\\my project"]
    wheelhouse_on_windows("bundle", *sources, "-t", target_of(sys.executable), "-o", "out.zip", env=git_for_windows)
    run(*air_gap(), sys.executable, "out.zip", "--venv", "env")
    for name in ("packed", "packed-py", "cloned", "local"):
        assert run(f"env/bin/{name}").stdout == f"{name}\n"
    assert run(next(Path("env/lib").glob("*/site-packages/cloned/helper"))).stdout == "cloned\n"
