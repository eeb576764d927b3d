"""The verb `rehearse`."""

import contextlib
import json
import sys
import zipfile
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.support import contents, write
from tests.support.tools import air_gap, python, target_of
from tests.support.tools import wheelhouse as command_line
from tests.support.wine import wheelhouse_on_windows
from wheelhouse.rehearsal import trip
from wheelhouse.sandbox.host import Host, Unconfined

pytestmark = pytest.mark.full

JOB = """
import os, socket, sys
import app
assert sys.prefix == os.environ["VIRTUAL_ENV"] and "SECRET" not in os.environ and not os.listdir(os.environ["HOME"])
print("read " + open("files/words.txt").read())
open("job.py", "w").close()
socket.create_connection(("data.example.com", 443))
"""


def test_a_command_runs_on_a_delta_with_its_files_and_changes_nothing(add, server):
    add("app")
    write({"job.py": JOB, "words.txt": "the words"})
    job = {"targets": ["debian12"], "files": ["words.txt"]}
    wheelhouse.bundle(["app"], output="week1.zip", **job)
    wheelhouse.bundle(["app"], since=["week1.zip"], output="week2.tar", **job)
    assert "in between, to --base" in command_line("rehearse", "week2.tar", "--like", server, status=1).stderr

    before = {name: content for name, content in contents(".").items() if not name.startswith("cache")}
    words = ["week2.tar", "--like", server, "--base", "week1.zip", "--check-import", "app", "absent", "--format=json"]
    done = command_line("rehearse", *words, "-q", "--", "python", "job.py", status=1, env={"SECRET": "x"})
    (rehearsal,) = (report := json.loads(done.stdout))["rehearsals"]
    absent, command = rehearsal["failures"]
    assert not report["ok"] and rehearsal["imported"] == ["app"] and rehearsal["command"] == ["python", "job.py"]
    assert absent["causes"][0]["text"] == "no package in the bundle has absent"
    assert "read the words" in command["output"] and "tried to reach data.example.com" in done.stderr
    assert before == {name: content for name, content in contents(".").items() if not name.startswith("cache")}


def test_what_add_keeps_of_a_base_is_rehearsed_too(add, server):
    add("app")
    add("tool", "assert open('/wheelhouse/files/words.txt').read() == 'the words'")
    write({"words.txt": "the words"})
    wheelhouse.bundle(["app"], files=["words.txt"], like=server, no_rehearsal=True, output="week1")
    result = wheelhouse.bundle(["tool"], since=["week1"], add=True, like=server, output="week2")
    assert result.rehearsals[0].imported == ("app", "tool") and not [*Path("week2").rglob("words.txt")]
    assert wheelhouse.verify("week2").ok


def test_a_damaged_bundle_fails_in_its_own_installer(add, server):
    add("app")
    wheelhouse.bundle(["app"], targets=["debian12"], output="out")
    next(Path("out/wheels").iterdir()).write_bytes(b"")
    result = wheelhouse.rehearse("out", like=server)
    (failure,) = result.rehearsals[0].failures
    assert not result.ok and failure.step == "install" and "app-1.0" in failure.error


@pytest.mark.parametrize("version", ["2.7", "3.6"])
def test_without_a_stand_in_a_python_of_the_host_does_it(add, version, monkeypatch):
    air_gap()
    monkeypatch.setenv("PATH", str(Path(python(version)).parent), prepend=":")
    monkeypatch.setattr(trip, "IMPORT_SECONDS", 5 if version == "3.6" else 300)
    add("app", "import socket\ntry:\n    socket.getaddrinfo('stats.example.com', 80)\nexcept IOError:\n    pass")
    add("video", "import subprocess\nsubprocess.call(['absent-program'])")
    add("stuck", "import sys, time\ntime.sleep(600 * (sys.version_info[0] > 2))")
    wheelhouse.bundle(["app", "video", "stuck"], targets=[target_of(python(version)), "windows-py3.12"], output="out")
    result = wheelhouse.rehearse("out")
    (rehearsal,) = result.rehearsals
    assert rehearsal.stand_in is None and "on this machine may be missing on the server; use" in rehearsal.limits[0]
    assert result.not_rehearsed == ("windows-py3.12",) and "tried to reach stats.example.com" in result.warnings[0]
    failures = {failure.subject: failure for failure in rehearsal.failures}
    assert [cause.name for cause in failures.pop("video").causes] == ["absent-program"]
    assert [failure.error for failure in failures.values()] == ["it timed out"] * (version == "3.6")


def test_a_host_with_no_namespaces_says_how_far_the_network_was_cut(add, monkeypatch):
    @contextlib.contextmanager
    def as_on_macos(self, binds=(), **_):
        with self.cache.scratch() as scratch:
            yield Unconfined(binds, scratch)

    monkeypatch.setattr(Host, "enter", as_on_macos)
    add("app")
    write({"job.py": JOB, "words.txt": "the words"})
    wheelhouse.bundle(["app"], files=["words.txt"], targets=[target_of(sys.executable)], output="out")
    (rehearsal,) = wheelhouse.rehearse("out", command="python job.py").rehearsals
    assert "there is no network in a rehearsal" in rehearsal.failures[0].error
    assert "only for Python code" in rehearsal.limits[-1] and Path("job.py").read_text(encoding="utf-8") == JOB


def test_on_windows_a_stand_in_takes_an_engine():
    job = ["app", "--no-index", "--like", "registry.example.com/server:8", "-o", "out"]
    assert "Install Podman or Docker Desktop" in wheelhouse_on_windows("bundle", *job, status=1).stderr


def test_one_working_part_of_a_namespace_package_is_enough(add, server):
    for name, parts in {"mixed": {"good": "", "bad": "import redis"}, "broken": {"bad": "import redis"}}.items():
        files = {f"{name}/{part}.py": code for part, code in parts.items()}
        files[f"{name}-1.dist-info/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n"
        files[f"{name}-1.dist-info/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        files[f"{name}-1.dist-info/RECORD"] = "".join(f"{member},,\n" for member in files)
        with zipfile.ZipFile(f"{name}-1-py3-none-any.whl", "w") as archive:
            for member, text in files.items():
                archive.writestr(member, text)
    wheelhouse.bundle([Path("mixed-1-py3-none-any.whl")], targets=["debian12"], output="mixed")
    result = wheelhouse.rehearse("mixed", like=server)
    assert result.ok and "a part of mixed will not work: import mixed.bad" in result.warnings[0]
    with pytest.raises(wheelhouse.WheelhouseError, match=r"import broken\.bad"):
        wheelhouse.bundle([Path("broken-1-py3-none-any.whl")], like=server, output="broken")


def test_an_extra_and_a_lone_command_are_tried_and_a_plug_in_may_wait_for_its_extra(add, index, server):
    add("driver", "import undeclared")
    files = {
        "pytest_orm.py": "import pytest",
        "orm/cli.py": "import unknown",
        "orm/__init__.py": "",
        "python_orm-1.0.dist-info/entry_points.txt": "[console_scripts]\normctl = orm.cli:main\n",
        "python_orm/__init__.py": None,
    }
    needs = ['driver; extra == "pg"', 'pytest; extra == "plugin"']
    index.add("python-orm", "1.0", needs, extras=["pg", "plugin"], files=files)
    said = " ".join(wheelhouse.bundle(["python-orm[pg]"], like=server, output="out").warnings)
    assert all(words in said for words in ("a part of driver", "the command ormctl", "pytest_orm"))
