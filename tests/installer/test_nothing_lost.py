"""What lives around the packages outlasts an install: mounts, running programs' files, edits and later packages."""

import itertools
import json
import os
import shutil
import threading
from pathlib import Path

import pytest

from tests.installer.servers import (
    NEW,
    OLD,
    add_by_hand,
    command,
    crash,
    install,
    make_bundle,
    mounting,
    report,
    seen,
    site,
)
from tests.support.wheels import write_wheel


def saved():
    """The copies that installs have kept, by their path in the environment."""
    copies = (path for path in Path("env/.wheelhouse/saved").glob("*/**/*") if path.is_file())
    return {Path(*path.parts[4:]).as_posix(): path.read_text(encoding="utf-8") for path in copies}


def with_settings(version, default):
    write_wheel(Path(version), "tool", version, files={f"tool-{version}.data/data/etc/tool.conf": default})
    return make_bundle(f"tool-{version}", version, "tool")


@pytest.mark.full
def test_mounts_stay_where_they_are_with_all_that_they_hold(old, new, env):
    places = [site() / "models", site() / "app/a cache", site() / "dropped/data", site() / "app/only_1"]
    shutil.copytree(places[-1], "volume")
    Path("volume/weights.bin").write_bytes(b"the only copy")
    mounts = "; ".join(f"mkdir -p '{place}'; mount --bind volume '{place}'" for place in places)
    check = "; ".join(f"test -s '{place}/weights.bin'" for place in places)
    mounting(f"""
        {mounts}
        {command(new, "--venv", env, "--sync", "--check-import", "absent")} && exit 1
        {command(new, "--venv", env, "--sync")} 2> warned; {check}; env/bin/app > said
        {command(new, "--venv", env, "--rollback")}; {check}; env/bin/app >> said
    """)
    assert Path("said").read_text(encoding="utf-8") == "2.0\n1.0\n"
    assert Path("warned").read_text(encoding="utf-8").count("is a mount") == 1
    assert {"__init__.py", "weights.bin"} <= set(os.listdir("volume"))


@pytest.mark.full
def test_a_file_on_a_mount_is_not_replaced(new, env):
    Path("mine.py").write_text("VERSION = 'mine'\n", encoding="utf-8")
    mounting(f"mount --bind mine.py {site()}/lib/__init__.py; {command(new, '--venv', env)} 2> said && exit 1; true")
    assert "lib/__init__.py\nUnmount" in Path("said").read_text(encoding="utf-8")
    assert (seen(), Path("mine.py").read_text(encoding="utf-8")) == (OLD, "VERSION = 'mine'\n")


@pytest.mark.full
def test_a_program_writes_on_through_an_install(new, env):
    """By path and by a folder that it has open; beside the packages, in one that stays and in one that is replaced."""
    folders = [site(), site() / "steady", site() / "uploads", site() / "app/logs"]
    for folder in folders:
        folder.mkdir(exist_ok=True)
    (site() / "app/logs/first").touch()
    held, stop, count, errors = os.open(site() / "uploads", os.O_RDONLY), threading.Event(), itertools.count(), []

    def write():
        try:
            while not stop.wait(0.002):
                number = next(count)
                os.close(os.open(f"held-{number}", os.O_CREAT, dir_fd=held))
                for folder in folders:
                    (folder / f"file-{number}").touch()
        except OSError as error:
            errors.append(error)

    program = threading.Thread(target=write)
    program.start()
    try:
        install(new, "--venv", env)
    finally:
        stop.set()
        program.join()
        os.close(held)
    written = next(count)
    assert (errors, seen()) == ([], NEW)
    assert [len([*folder.glob("file-*")]) for folder in folders] == [written] * 4
    assert len([*site().glob("uploads/held-*")]) == written


@pytest.mark.full
def test_a_file_written_into_a_package_that_is_then_undone_stays(env, tmp_path):
    writer = "import os\nopen(os.path.join(os.path.dirname(__file__), 'log.txt'), 'w').write('mine')\n1/0"
    write_wheel(tmp_path / "wheels", "lib", "3.0", files={"lib/writer.py": writer})
    install(make_bundle("out", "wheels", "lib"), "--venv", env, "--check-import", "lib.writer", status=1)
    assert sorted(path.name for path in site().glob("lib/*.*")) == ["__init__.py", "log.txt"]


@pytest.mark.full
@pytest.mark.parametrize("deleted", [False, True])
def test_what_is_written_between_a_crash_and_the_next_run_stays(new, env, deleted):
    """Even if the journal is deleted while site-packages is behind its shadow."""
    install(new, "--venv", env)
    steps = itertools.count(1)
    while not (site() / "steady").is_symlink():
        assert crash(next(steps), new, "--venv", env, "--rollback")
    own = [site() / "top.txt", site() / "steady/inner.txt", site() / "app/fresh.txt"]
    for path in own:
        path.write_text("mine", encoding="utf-8")
    if deleted:
        (env / ".wheelhouse/journal.json").unlink()
    install(new, "--venv", env)
    assert [path.read_text(encoding="utf-8") for path in own] == ["mine"] * 3
    assert (seen(), os.listdir(site().parent)) == (NEW, ["site-packages"])


@pytest.mark.full
def test_an_edit_outlives_later_installs_as_a_named_copy(old, new, env):
    module, script = site() / "lib/__init__.py", env / "bin/app"
    edits = {module: module.read_text(encoding="utf-8").replace("1.0", "1.1"), script: "#!/bin/sh\n"}
    edits[site() / "dropped/__init__.py"] = "# patched\n"
    for path, text in edits.items():
        path.write_text(text, encoding="utf-8")
    [warning] = report(new, "--venv", env, "--sync")["warnings"]
    assert all(str(path.relative_to(env)) in warning for path in edits)
    assert report(old, "--venv", env)["warnings"] == []
    assert saved() == {path.relative_to(env).as_posix(): text for path, text in edits.items()}


@pytest.mark.full
def test_edited_settings_stay_in_place_until_their_default_changes(old, env):
    first, second, third = with_settings("1", "a"), with_settings("2", "a"), with_settings("3", "b")
    settings = env / "etc/tool.conf"
    install(first, "--venv", env)
    settings.write_text("mine", encoding="utf-8")
    (site() / "tool/__init__.py").unlink()
    for run_ in ([first], [second], [second, "--rollback"], [second]):  # a repair comes first
        install(run_[0], "--venv", env, *run_[1:])
        assert (settings.read_text(encoding="utf-8"), saved()) == ("mine", {})
    assert "etc/tool.conf" in install(third, "--venv", env).stderr
    assert (settings.read_text(encoding="utf-8"), saved()) == ("b", {"etc/tool.conf": "mine"})
    settings.write_text("mine again", encoding="utf-8")
    install(old, "--venv", env, "--sync")
    assert settings.read_text(encoding="utf-8") == "mine again"


@pytest.mark.full
def test_a_rollback_leaves_later_packages_and_says_what_it_breaks(new, env):
    install(new, "--venv", env, "--sync")
    add_by_hand("lib", "2.1")
    add_by_hand("dropped", "5.0")
    add_by_hand("plugin", requires=["added"])
    warnings = report(new, "--venv", env, "--rollback")["warnings"]
    assert seen() == {**OLD, "lib": "2.1", "dropped": "5.0"}
    assert [path.name for path in site().glob("lib-*")] == ["lib-2.1.dist-info"]
    assert warnings[2:] == [
        "plugin 1.0 needs added, and this removes added",
        "app 1.0 needs lib==1.0, and lib 2.1 stays",
    ]


@pytest.mark.parametrize("own", [".wheelhouse/six.whl", ".wheelhouse/~notes", "index.html .wheelhouse/lock"])
def test_a_folder_with_another_dot_wheelhouse_is_no_environment(old, own):
    Path("project/.wheelhouse").mkdir(parents=True)
    for name in own.split():
        Path("project", name).touch()
    assert "not a virtual environment" in install(old, "--venv", "project", status=1).stderr
    assert all(Path("project", name).exists() for name in own.split())


@pytest.mark.parametrize("swapped", [False, True])
def test_a_journal_of_the_first_format_is_finished_or_undone(old, env, swapped):
    """Its swap was two renames where the file system had no exchange."""
    work, place = env / ".wheelhouse/~1", site()
    (work / "new/bin").mkdir(parents=True)
    (work / "new/bin/late").touch()
    if not swapped:
        (work / "site").mkdir()
        place.rename(work / "aside")
    journal = {"format": "wheelhouse-journal", "format_version": 1, "work": "~1", "purpose": "repair", "done": False}
    journal |= {"swap": True, "inode": 1, "leaving": [], "arriving": ["bin/late"]}
    (env / ".wheelhouse/journal.json").write_text(json.dumps(journal), encoding="utf-8")
    assert report(old, "--venv", env)["installed"] == []
    assert (seen(), (env / "bin/late").exists()) == (OLD, swapped)
