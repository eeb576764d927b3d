"""--like on `lock` and `bundle`, on Debian as it ships."""

import json
import sys
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.pythons import real_channel
from tests.support.manual import commands
from tests.support.roots import as_plain_user, on_server, root
from tests.support.tools import ROOT, run
from tests.support.tools import wheelhouse as command_line
from wheelhouse.rehearsal.report import RehearsalError

pytestmark = pytest.mark.full

FIND_PQ = """
import ctypes, ctypes.util
if not (path := ctypes.util.find_library("".join("pq"))):
    raise ImportError("no database driver")
ctypes.CDLL(path)
"""
OPEN_QUILLON = "import ctypes\nctypes.CDLL('.'.join(['libquillon', 'so', '3']))\n"


def test_the_stand_in_is_the_target_unless_one_is_named(add, server):
    add("app")
    (closure,) = wheelhouse.lock(["app"], like=root("debian11"), output="locks").closures
    assert closure.target.name.startswith("cp3.9.2-manylinux_2_31_") and closure.target.probe.release == "11"
    Path("wheelhouse.toml").write_text(f"like = '{server}'", encoding="utf-8")
    assert wheelhouse.lock(["app"], targets=["rhel9"], output="other").closures[0].target.name == "rhel9"
    with pytest.raises(wheelhouse.WheelhouseError, match=r"no Python that matches(.|\n)*/usr/bin/python3 is cp3.11.2"):
        wheelhouse.bundle(["app"], targets=["rhel9"], output="out")
    with pytest.raises(wheelhouse.WheelhouseError, match="--with-python"):
        wheelhouse.lock(["app"], like=root("debian12-nopython"), output="locks")


def test_every_failure_is_explained_at_once_and_nothing_is_written(add, server):
    add("database", FIND_PQ)
    add("engine", OPEN_QUILLON)
    add("reports", "import charts", ["charts"])
    add("charts", "import pkg_resources")
    add("learner", "import yaml", ["pyyaml; extra == 'all'", "pyyaml; extra == 'files'"], extras=["all", "files"])
    add("video", "import subprocess\nsubprocess.run(['ffmpeg'])")
    add("history", "import shutil\nassert shutil.which('git'), 'no luck'")
    add("tokens", "import urllib.request\nurllib.request.urlopen('https://data.example.com/words')")
    add("windows", "import tkinter")
    add("outdated", "import sound.effects", ["sound"])
    add("sound")
    add("crash", "import ctypes\nctypes.string_at(0)")
    names = ["database", "engine", "reports", "learner", "video", "history", "tokens", "windows", "outdated", "crash"]
    with pytest.raises(RehearsalError) as raised:
        wheelhouse.bundle([*names, "sound"], like=server, output="out")
    (rehearsal,) = raised.value.rehearsals
    failures = {failure.subject: failure for failure in rehearsal.failures}
    assert {name: [(cause.kind, cause.name, cause.add) for cause in failures[name].causes] for name in names} == {
        "database": [("library", "libpq.so.5", "--apt libpq5")],
        "engine": [("library", "libquillon.so.3", "")],
        "reports": [("module", "pkg_resources", "'setuptools<81'")],
        "learner": [("module", "yaml", "'learner[files]'")],
        "video": [("program", "ffmpeg", "--apt ffmpeg")],
        "history": [("program", "git", "--apt git")],
        "tokens": [("host", "data.example.com", "")],
        "windows": [("module", "tkinter", "--apt python3-tk")],
        "outdated": [("module", "sound.effects", "")],
        "crash": [],
    }
    assert "Segmentation fault" in failures["crash"].error and rehearsal.imported == ("sound",)
    assert str(failures["reports"]) in (ROOT / "docs/jobs/first-trip.md").read_text(encoding="utf-8")
    assert raised.value.exit_status == 1 and [path.name for path in Path().iterdir()] == ["cache"]


def test_rehearsing_changes_no_byte_and_the_summary_gives_each_degree(add, server):
    add(
        "app",
        files={
            "app/cli.py": "import click",
            "app-1.0.dist-info/entry_points.txt": "[console_scripts]\napp = app.cli:main",
        },
    )
    job = ["bundle", "app", "-t", "debian12", "-t", "windows-py3.12"]
    done = command_line(*job, "--like", server, "-o", "rehearsed")
    assert f"rehearsed on {server}: installed with /usr/bin/python3, imported app\n" in done.stdout
    assert "checked: " in done.stdout.partition("windows-py3.12")[2]
    assert "warning: the command app will not work" in done.stderr and "add click" in done.stderr
    plain = json.loads(command_line(*job, "--like", server, "--no-rehearsal", "-o", "plain", "--format=json").stdout)
    assert plain["digest"] in done.stdout and [target["degree"] for target in plain["targets"]] == ["checked"] * 2
    assert wheelhouse.verify("rehearsed").stray == ()
    add("legacy", "import pkg_resources")
    assert wheelhouse.bundle(["legacy"], targets=["debian12"], output="warned").degrees == {"debian12": "proved"}


@pytest.mark.slow
def test_auto_carries_what_a_rehearsal_finds_and_a_plain_user_can_rehearse_it(add, server, library_archive):
    add("app", FIND_PQ + OPEN_QUILLON)
    result = wheelhouse.bundle(["app"], like=server, apt=["auto"], output="out", **library_archive)
    assert result.cargo.systems[0].wanted == ("libpq5", "libquillon3") and result.rehearsals[0].imported == ("app",)
    assert wheelhouse.verify("out").stray == ()
    command = [sys.executable, "-m", "wheelhouse", "rehearse", "out", "--like", server]
    assert "imported app" in run(*as_plain_user(), *command, env={"PYTHONPATH": str(ROOT)}).stdout
    assert not (server / "usr/lib/libpq.so.5").exists()


def test_a_guess_that_the_archive_lacks_leaves_the_failure_as_it_was(add, server, library_archive):
    add("app", OPEN_QUILLON.replace("quillon", "absent"))
    with pytest.raises(RehearsalError, match=r"needs the library libabsent\.so\.3"):
        wheelhouse.bundle(["app"], like=server, apt=["auto"], output="out", **library_archive)


def test_auto_without_a_stand_in_carries_what_the_wheels_show(add, library_archive):
    add("app", "import ctypes\nctypes.CDLL('libpq.so.5')")
    add("plain")
    options = {"targets": ["debian12"], "apt": ["auto"], "output": "out", **library_archive}
    assert wheelhouse.bundle(["app"], **options).cargo.systems[0].wanted == ("libpq5",)
    assert not wheelhouse.bundle(["plain"], **options).cargo


@pytest.mark.slow
def test_a_stand_in_with_no_python_gets_the_carried_one(add, python_cache):
    add("app", "import sqlite3, ssl, sys\nassert sys.version_info[:2] == (3, 12)")
    options = {"with_python": "3.12", "python_from": real_channel(), "like": root("debian12-nopython")}
    (rehearsal,) = wheelhouse.bundle(["app"], output="out", **options).rehearsals
    assert (rehearsal.python, rehearsal.imported) == (None, ("app",))


def test_the_commands_of_a_first_trip(add, server, library_archive, shell):
    add("app", "import ctypes\nanswer = ctypes.CDLL('libpq.so.5').answer()")
    Path("requirements.txt").write_text("app\n", encoding="utf-8")
    Path("job.py").write_text(
        "import app\nprint(app.answer, file=open('result', 'w'))\nprint('done')\n", encoding="utf-8"
    )
    settings = "".join(f"{key} = {json.dumps(value)}\n" for key, value in library_archive.items())
    Path("wheelhouse.toml").write_text(settings, encoding="utf-8")
    Path("registry.example.com").mkdir()
    Path("registry.example.com/debian:12").symlink_to(server)  # a path comes before an image's name
    lines = commands("docs/jobs/first-trip.md")
    printed = "".join(shell(line) for line in lines if line.startswith("wheelhouse"))
    assert "\ndone\n" in printed and "ran python job.py" in printed
    assert "install.py --system-packages --venv env" in printed and not Path("result").exists()
    on_server("debian12", "\n".join(line for line in lines if not line.startswith("wheelhouse")))
    assert Path("result").read_text(encoding="utf-8") == "42\n"
