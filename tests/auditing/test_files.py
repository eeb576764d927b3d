import shutil
import sys
import warnings
import zipfile
from pathlib import Path

import pytest

from tests.auditing.records import cli, database, digest, found, record, write
from tests.support.tools import carried_wheels, program, python, run, target_of
from tests.support.wheels import write_wheel
from wheelhouse.api.audit import audit
from wheelhouse.api.bundle import bundle


def tampered(changes):
    """A wheel whose members were changed after RECORD was written. None removes one."""
    path = write_wheel(Path("wheels"), "lib", "1.0", files={"lib/data.txt": "data"})
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | changes
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(name, content)
    return path


def test_missing_changed_and_stray_files_of_a_bundle(bundled):
    assert audit(bundled).findings == ()
    next(bundled.glob("wheels/app-*")).unlink()
    next(bundled.glob("wheels/mid-*")).write_bytes(b"cut short")
    write("print()", bundled / "install.py")
    write_wheel(bundled / "wheels", "extra", "1.0")
    assert found(audit(bundled)) == [
        ("bad-wheel", "mid"),
        ("changed-file", ""),
        ("changed-file", "mid"),
        ("missing-file", "app"),
        ("stray-file", ""),
    ]


def test_what_the_list_has_and_the_manifest_has_not(bundled):
    added = [write_wheel(bundled / "wheels", "extra", "1.0"), write("data", bundled / "files/model.bin")]
    with (bundled / "SHA256SUMS").open("ab") as sums:
        for path in added:
            sums.write(f"{digest(path.read_bytes())[7:]}  {path.relative_to(bundled).as_posix()}\n".encode())
    assert [(each.rule, each.fails) for each in audit(bundled).findings] == [
        ("stray-file", True),
        ("other-files", False),
    ]


@pytest.mark.parametrize("form", ["zip", "tar"])
def test_a_bundle_in_an_archive(bundled, form):
    write_wheel(bundled / "wheels", "mid", "1.0")
    report = audit(shutil.make_archive("packed", form, bundled), advisories=database(record("A-1", "lib")))
    assert found(report) == [("A-1", "lib"), ("changed-file", "mid")]
    assert all(f"packed.{form}" in each.place for each in report.findings)
    assert report.packages[0].licence.text == "MIT"


@pytest.mark.parametrize("lost", ["manifest.json", "SHA256SUMS"])
def test_a_bundle_without_its_lists_does_not_pass_as_a_folder(bundled, lost):
    (bundled / lost).unlink()
    assert lost in cli("audit", bundled, status=2).stderr


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"lib/data.txt": "other"}, "differs from RECORD: lib/data.txt"),
        ({"lib/new.py": ""}, "not in RECORD: lib/new.py"),
        ({"lib/data.txt": None}, "not in the wheel: lib/data.txt"),
        ({"lib-1.0.dist-info/RECORD": None}, "has no RECORD"),
        ({"lib-1.0.dist-info/METADATA": "Name: other\nVersion: 1.0\n"}, "is named other 1.0"),
    ],
)
def test_a_wheel_against_its_own_record(changes, words):
    assert any(words in each.message and each.fails for each in audit(tampered(changes), fail_on="critical").findings)


@pytest.mark.parametrize("member", ["../up.py", "/etc/abs", "lib/../../up", "C:/drive", "lib\\..\\..\\up"])
def test_unsafe_members(member):
    write_wheel(Path("wheels"), "lib", "1.0", files={member: ""})
    assert ("unsafe-path", "lib") in found(audit("wheels"))


@pytest.mark.parametrize(("again", "findings"), [("date", [("unsafe-path", "lib")]), ("data", [])])
def test_a_member_that_is_there_twice(again, findings):
    path = tampered({})
    with zipfile.ZipFile(path, "a") as archive, warnings.catch_warnings(action="ignore"):
        archive.writestr("lib/data.txt", again)
    assert [finding for finding in found(audit(path)) if finding[0] != "record"] == findings


@pytest.mark.parametrize(
    ("member", "text", "severity"),
    [
        ("hook.pth", "import os; os.getcwd()\n", "medium"),
        ("hook.pth", "\ufeff# a comment\rimport\tos", "medium"),
        ("./hook.pth", "import os", "medium"),
        ("lib-1.0.data/purelib/hook.pth", "import os", "medium"),
        ("sitecustomize.py", "", "medium"),
        ("_virtualenv.pth", "import _virtualenv", "note"),
        ("_virtualenv.pth", "import _virtualenv; print()", "medium"),
        ("paths.pth", "src\nimportant\n", None),
        ("lib/weights.pth", "import os", None),
    ],
)
def test_code_that_runs_at_start_up(member, text, severity):
    report = audit(write_wheel(Path("wheels"), "lib", "1.0", files={member: text}))
    assert [each.severity for each in report.findings] == [severity] * bool(severity)
    assert report.ok == (severity != "medium")


def test_real_wheels_raise_no_false_alarm():
    Path("wheels").mkdir()
    shutil.copy(carried_wheels()[-1], "wheels")
    write("", "wheels/advisories.zip")
    assert audit("wheels").findings == ()


def environment(*wheels, interpreter=sys.executable):
    run(interpreter, "-m", "venv", "--without-pip", "env")
    run(program("uv"), "pip", "install", "-q", "--link-mode=copy", "--no-deps", "-p", "env", *wheels)
    return next(Path("env").glob("lib/*/site-packages"))


def test_an_environment(bundled):
    site = environment(*bundled.glob("wheels/*"))
    run("env/bin/python", "-c", "import app")
    report = audit(python="env", advisories=database(record("A-1", "lib")))
    assert [(each.id, each.chain) for each in report.findings] == [("A-1", ("app 1.0", "mid 1.0", "lib 1.0"))]
    assert [each.licence.text for each in report.packages] == ["MIT", "GPLv3+", "BSD License"]
    write("changed", site / "app/__init__.py")
    (site / "mid/__init__.py").unlink()
    write("", site / "lib/planted.py")
    assert found(audit(python="env/bin/python")) == [
        ("changed-file", "app"),
        ("missing-file", "mid"),
        ("stray-file", ""),
    ]


@pytest.mark.full
@pytest.mark.parametrize("version", ["2.7", "3.6", "3.13"])
def test_an_environments_code_is_not_run(version, monkeypatch, tmp_path):
    interpreter = python(version)
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path / "user"))
    site, code = tmp_path / f"user/lib/python{version}/site-packages", "import os; os.mkdir('ran')\n"
    write(code, site / "hook.pth")
    write(code, site / "usercustomize.py")
    write("Name: Old_Lib\nVersion: 0.1\n", site / "Old_Lib-0.1.egg-info")
    report = audit(python=interpreter)
    assert not Path("ran").exists()
    assert {Path(each.place).name for each in report.findings if each.rule == "startup-code"} >= {
        "hook.pth",
        "usercustomize.py",
    }
    assert ("unchecked", "old-lib") in found(report)
    run(interpreter, "-c", "pass", status=None)
    assert Path("ran").exists()


def test_a_script_whose_first_line_pip_rewrote():
    wheel = write_wheel(Path("wheels"), "lib", "1.0", files={"lib-1.0.data/scripts/tool": "#!python\nprint(1)\n"})
    record_file = environment(wheel) / "lib-1.0.dist-info/RECORD"
    with zipfile.ZipFile(wheel) as archive:
        row = next(each for each in archive.read("lib-1.0.dist-info/RECORD").decode().split() if "tool," in each)
    # As pip 20.3 leaves it.
    kept = [each for each in record_file.read_text(encoding="utf-8").split() if "tool," not in each]
    write("\n".join([*kept, row.replace("lib-1.0.data/scripts", "../../../bin")]), record_file)
    write("#!/opt/env/bin/python2.7\nprint(1)\n", "env/bin/tool")
    assert ("changed-file", "lib") not in found(audit(python="env"))
    write(Path("env/bin/tool").read_text(encoding="utf-8") + "print(2)\n", "env/bin/tool")
    assert ("changed-file", "lib") in found(audit(python="env"))


def test_drift(bundled):
    [requirements] = bundled.glob("requirements.*")
    altered = write_wheel(Path("more"), "app", "1.0", files={"app/__init__.py": "altered"})
    environment(altered, write_wheel(Path("more"), "lib", "1.1"), write_wheel(Path("more"), "extra", "1.0"))
    report = audit(requirements, python="env")
    assert {each.package: each.message for each in report.findings} == {
        "app": "files differ from the lock's wheel: app/__init__.py",
        "extra": "it is installed, and is not in the lock",
        "lib": "the lock has 1.0",
        "mid": "it is in the lock, and is not installed",
    }


def test_no_drift_after_an_install(index):
    index.add("app", "1.0", ["tint; os_name == 'nt'"])
    index.add("tint", "1.0")
    index.add("pip", "20.0")
    bundle(["app"], output="out", targets=["windows-py3.12", target_of(sys.executable)])
    environment(*Path("out").glob("wheels/app-*"))
    assert audit("out", python="env").findings == ()


def test_what_is_no_python():
    assert "neither a Python" in cli("audit", "--python", "absent", status=2).stderr
