"""Data, variables and folders are part of the one transaction, its history and its rollback."""

import itertools
import json
import os
import shutil
import stat
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.support import contents, write
from tests.installer.servers import command, crash, install, mounting, report, snapshot
from tests.support.tools import python, run, slow, target_of

DATA = {"path": "data", "variable": "APP_DATA"}
IN_ENV = "env/share/wheelhouse/files/data"


@pytest.fixture
def week(index):
    """Bundles a release of `app`, if one is named, and a folder with exactly these files."""
    index.add_tools()
    numbers = itertools.count(1)

    def make(files, app=None, **options):
        shutil.rmtree("data", ignore_errors=True)
        write(files, "data")
        index.add("app", app or "0")
        asked = [f"app=={app}"] if app else []
        return wheelhouse.bundle(asked, files=[DATA], output=f"w{next(numbers)}", refresh=True, **options).path

    return make


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def app(env="env"):
    return run(f"{env}/bin/python", "-c", "import app; print(app.VERSION)").stdout.strip()


@pytest.mark.full
@pytest.mark.parametrize("version", ["2.7", "3.11"])
def test_a_week_of_data_alone_is_reported_recorded_and_undone(week, version):
    on, target = {"python": python(version)}, {"targets": [target_of(python(version))]}
    install(week({"数据": "1", "gone": "1"}, "1", **target), "--venv", "env", **on)
    second = week({"数据": "2", "sub/new": "2"}, "1", **target)
    assert "* file data/数据" in install(second, "--venv", "env", "--dry-run", **on).stdout
    facts = report(second, "--venv", "env", "--sync", **on)
    actions = {change["name"]: change["action"] for change in facts["assets"]}
    assert facts["changed"] and actions == {"data/数据": "replaced", "data/sub/new": "added", "data/gone": "removed"}
    assert report(second, "--venv", "env", "--history", **on)["history"][-1]["assets"] == facts["assets"]
    before = snapshot()
    assert not report(second, "--venv", "env", **on)["changed"] and snapshot() == before
    assert report(second, "--venv", "env", "--rollback", **on)["changed"]
    assert (contents(IN_ENV), app()) == ({"数据": b"1", "gone": b"1"}, "1") and not Path(IN_ENV, "sub").exists()


def test_a_folder_alone_has_a_history_and_a_rollback(week):
    write({"data/a": "mine", "data/same": "1"}, "out")
    first, second = week({"a": "1", "same": "1", "b": "1"}), week({"b/now": "2"})
    install(first, "--files-to", "out")
    assert "--sync removes them:\n  file data/a" in install(second, "--files-to", "out", "--dry-run").stdout
    install(second, "--files-to", "out", "--sync")
    assert contents("out/data") == {"a.edited-1": b"mine", "same": b"1", "b/now": b"2"}
    install(second, "--files-to", "out", "--rollback")
    assert contents("out/data") == {"a": b"1", "a.edited-1": b"mine", "same": b"1", "b": b"1"}
    history = report(second, "--files-to", "out", "--history")["history"]
    assert [event["action"] for event in history] == ["install", "install", "rollback"]
    assert "no earlier install" in install(second, "--files-to", "out", "--rollback", status=1).stderr


def test_a_rollback_gives_the_users_file_and_link_their_names_back(week):
    write({"data/a": "mine", "site.ini": "site"}, "out")
    os.symlink("../site.ini", "out/data/link")
    before, bundle = snapshot("out"), week({"a": "1", "link": "1"})
    assert install(bundle, "--files-to", "out").stdout.count("is kept as") == 2
    install(bundle, "--files-to", "out", "--rollback")
    assert snapshot("out", but=[".wheelhouse-files"]) == before


def test_an_edited_file_outlives_sync_and_rollback(week):
    install(week({"a": "1", "b": "1"}), "--files-to", "out")
    write({"a": "edited"}, "out/data")
    second = week({"b": "2", "c": "2"})
    assert "you changed or added them:\n  file data/a" in install(second, "--files-to", "out", "--sync").stdout
    write({"b": "mine", "c": "mine"}, "out/data")
    install(second, "--files-to", "out", "--rollback")
    assert contents("out/data") == {"a": b"edited", "b": b"1", "b.edited-1": b"mine", "c": b"mine"}


@pytest.mark.full
def test_a_shared_file_goes_when_no_install_uses_it(week):
    both, less = week({"a": "1", "b": "1"}), week({"a": "1"})
    for env in ("blue", "green"):
        install(both, "--venv", env, "--files-to", "out")
    assert report(less, "--venv", "blue", "--files-to", "out", "--sync")["left"][0]["reason"] == "shared"
    install(both, "--venv", "blue", "--rollback")
    assert sorted(contents("out/data")) == ["a", "b"]
    install(less, "--venv", "green", "--files-to", "out", "--sync")
    assert sorted(contents("out/data")) == ["a"]


def test_modes(week):
    write({"key": "1", "conf": "1", "plain": "1"}, "data")
    os.chmod("data/key", 0o600)
    for output in ("b", "b.tar", "b.zip"):
        assert [
            item.destination for item in wheelhouse.bundle(files=["data"], output=output).cargo.items if item.private
        ]
    wheelhouse.merge("b.zip", output="merged")
    wheelhouse.mirror("b.tar", into="mirror")
    wheelhouse.mirror("mirror", into="second")
    copies = [*Path().glob("*/files/*/conf"), "b.tar", "b.zip"]  # conf has the same bytes, and names the member
    assert len(copies) == 6 and {mode(path) for path in copies} == {0o600}
    with tarfile.open("b.tar") as tar, zipfile.ZipFile("b.zip") as archive:
        assert tar.getmember("files/data/conf").mode == archive.getinfo("files/data/conf").external_attr >> 16 & 0o777
    assert "conf" not in Path("mirror/files/index.html").read_text("utf-8")
    install(Path("merged"), "--files-to", "out")
    assert [mode(f"out/data/{name}") for name in ("key", "plain")] == [0o600, 0o644]
    os.chmod("out/data/conf", 0o640)
    for number in "23":
        install(week({"key": number, "conf": number, "plain": number}), "--files-to", "out")
    assert [mode(f"out/data/{name}") for name in ("conf", "plain")] == [0o640, 0o644]


def test_a_large_file_is_not_read_again_nor_copied_for_a_rollback(week):
    first, second = (week({"big": letter * 2**21}) for letter in "ab")
    install(first, "--files-to", "out")
    inode = os.stat("out/data/big").st_ino
    watch = "import sys; sys.addaudithook(lambda e, a: e == 'open' and str(a[0]).endswith('big') and print('READ'))"
    start = f"{watch}; import runpy; del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    assert "READ" not in run(sys.executable, "-c", start, first / "install.py", "--files-to", "out").stdout
    install(second, "--files-to", "out")
    install(second, "--files-to", "out", "--rollback")
    assert os.stat("out/data/big").st_ino == inode


def test_each_file_system_is_checked_first_and_gets_its_own_drafts(week):
    first, second, third = week({"a": "1"}), week({"a": "2"}), week({"a": "3" * 9_000_000})
    mounting(f"""
        mkdir -p out/data; mount -t tmpfs -o size=8m none out/data
        {command(first, "--files-to", "out")}; stat -c %i out/data/a > inode
        {command(second, "--files-to", "out")}
        {command(third, "--files-to", "out", "--format", "json")} > said && exit 1
        {command(second, "--files-to", "out", "--rollback")}; stat -c %i out/data/a | cmp - inode
    """)
    said = json.loads(Path("said").read_bytes())
    assert not said["changed"] and "not enough disk space" in said["error"]


@pytest.mark.full
@pytest.mark.parametrize("action", [["--sync"], slow(["--rollback"]), slow(["--sync", "--check-import", "absent"])])
def test_the_next_run_finishes_or_undoes_a_crash_at_any_rename(week, action):
    where = ["--venv", "env", "--files-to", "out"]
    old, new = {"a": b"1", "gone/x": b"1", "turns": b"1"}, {"a": b"2", "turns/folder": b"2"}
    first, second = week(old), week(new)
    install(first, *where)
    if action == ["--rollback"]:
        install(second, *where, "--sync")
    run("sh", "-c", "mkdir saved; cp -a env out saved")
    fails = "absent" in action
    for step in itertools.count(1):
        if not crash(step, second, *where, *action, status=int(fails)):
            break
        if step % 3 == 0 and Path("env/.wheelhouse/journal.json").exists():
            assert "Run that install again" in install(first, "--files-to", "out", status=1).stderr
        done = install(second, *where, *action, status=None)
        assert contents("out/data") == (new if action == ["--sync"] else old), (step, done.stderr)
        assert not [*Path("out/.wheelhouse-files").glob("[~c]*")]
        run("sh", "-c", "rm -r env out; cp -a saved/* .")
    assert step > 8
