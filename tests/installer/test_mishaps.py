"""Kills, full disks, damaged bundles and rivals."""

import itertools
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import wheelhouse as library
from tests.installer.servers import (
    NEW,
    OLD,
    command,
    crash,
    install,
    make_bundle,
    mounting,
    own_python,
    seen,
    site,
    snapshot,
)
from tests.support.tools import ROOT, lacking, run, slow, wheelhouse
from tests.support.wheels import write_wheel

BOOKKEEPING = [".wheelhouse", "__pycache__"]


def restore(saved, folder):
    shutil.rmtree(folder)
    shutil.copytree(saved, folder, symlinks=True, copy_function=os.link)


@pytest.mark.full
@pytest.mark.parametrize("kind", ["swap", slow("no swap"), slow("journal")])
def test_a_crash_at_every_rename(old, new, kind, tmp_path):
    """Of a rollback, which is the same transaction as an install and spares the start of pip."""
    if kind == "journal":
        where = ["--python", own_python(sys.executable, tmp_path / "env")]
    else:
        where = ["--venv", "env"]
        run(sys.executable, "-m", "venv", "--without-pip", "env")
    install(old, *where)
    wanted = snapshot(but=BOOKKEEPING)
    install(new, *where)
    shutil.copytree("env", "saved", symlinks=True)
    outcomes = set()
    for step in itertools.count(1):
        if not crash(step, new, *where, "--rollback", swap="yes" if kind == "swap" else "no"):
            break
        outcomes.add(json.dumps(seen(), sort_keys=True))
        install(new, *where, "--rollback")
        assert snapshot(but=BOOKKEEPING) == wanted, step
        restore("saved", "env")
    assert snapshot(but=BOOKKEEPING) == wanted
    whole = {json.dumps(each, sort_keys=True) for each in (OLD, NEW)}
    assert outcomes == whole if kind == "swap" else outcomes > whole


@pytest.mark.full
@pytest.mark.slow
def test_kills_during_an_upgrade_beside_a_mount_and_a_writer():
    done = mounting(
        shlex.join([sys.executable, f"{ROOT}/scripts/kill-installs", "--kills=3", "--wheels=5", "--neighbours"])
    )
    assert "3 whole environments" in done.stdout
    assert "3 good reruns" in done.stdout


@pytest.mark.full
def test_a_killed_first_install_is_finished_by_a_rerun(old):
    assert crash(1, old, "--venv", "env")
    assert seen() == {}
    Path("env/notes.txt").write_bytes(b"mine")
    install(old, "--venv", "env")
    assert (seen(), Path("env/notes.txt").read_bytes()) == (OLD, b"mine")
    assert run("env/bin/pip", "--version").stdout.startswith("pip ")
    assert sorted(os.listdir("env/.wheelhouse")) == ["history.jsonl", "lock", "previous"]


@pytest.mark.full
def test_an_install_killed_in_its_import_check_is_still_checked(env, tmp_path):
    fatal = (
        "import os, signal\nif not os.path.exists('once'):\n    open('once', 'w')\n    os.kill(os.getppid(), 9)\n1/0"
    )
    write_wheel(tmp_path / "wheels", "lib", "3.0", files={"lib/fatal.py": fatal})
    arguments = (make_bundle("out", "wheels", "lib"), "--venv", env, "--check-import", "lib.fatal")
    install(*arguments, status=-9)
    assert seen() == {**OLD, "lib": "3.0"}
    assert "ZeroDivisionError" in install(*arguments, status=1).stderr
    assert seen() == OLD


@pytest.mark.full
@pytest.mark.parametrize("fresh", [False, True])
def test_two_installs_at_once_take_turns(new, env, fresh):
    if fresh:
        shutil.rmtree(env)
    both = [
        subprocess.Popen(shlex.split(command(new, "--venv", env, "--format=json")), stdout=subprocess.PIPE)
        for _ in "ab"
    ]
    assert sorted(json.loads(each.communicate()[0])["changed"] for each in both) == [False, True]
    assert [each.returncode for each in both] == [0, 0]
    assert seen().items() >= NEW.items() - {("dropped", "1.0")}


@pytest.mark.parametrize("when", ["before", "midway"])
def test_a_full_disk_leaves_the_old_set(new, env, when):
    fill = "cat /dev/zero > disk/filler 2>/dev/null || true"
    if when == "midway":  # someone else takes the room once the check has passed and pip starts
        hook = f"import os, sys; 'pip_driver' in str(sys.argv) and os.system({f'cd {os.getcwd()}; {fill}'!r})"
        (site() / "filler.pth").write_text(hook + "\n", encoding="utf-8")
    mounting(f"""
        mkdir disk; mount -t tmpfs -o size=80m none disk; cp -a env disk/env
        {fill + "; truncate -s -1M disk/filler" if when == "before" else ""}
        {command(new, "--venv", "disk/env")} 2> said && exit 1
        diff -r -x __pycache__ env disk/env
    """)
    said = Path("said").read_text(encoding="utf-8")
    assert ("not enough disk space" if when == "before" else "No space left") in said
    assert "Traceback" not in said


@pytest.mark.full
def test_a_read_only_bundle_installs_and_a_read_only_destination_is_explained(new, env):
    mounting(f"""
        mkdir media; mount --bind {shlex.quote(str(new))} media; mount -o remount,ro,bind media
        {command(Path("media"), "--venv", "media/env")} 2> said && exit 1
        {command(Path("media"), "--venv", "env")}
    """)
    assert "Read-only file system; nothing was changed" in Path("said").read_text(encoding="utf-8")
    assert seen() == NEW


@pytest.mark.full
def test_an_environment_in_a_container_images_lower_layer(new, env):
    """There no folder can be renamed."""
    mounting(f"""
        mkdir top merged; mount -t tmpfs none top; mkdir top/upper top/work
        mount -t overlay -o lowerdir=env,upperdir=top/upper,workdir=top/work,userxattr none merged
        {command(new, "--venv", "merged", "--check-import", "absent")} && exit 1
        diff -r -x __pycache__ env merged
        {command(new, "--venv", "merged")}
        merged/bin/app > said
    """)
    assert Path("said").read_text(encoding="utf-8") == "2.0\n"


@pytest.mark.full
def test_a_user_who_is_not_root(family):
    if os.geteuid() != 0:
        return pytest.skip("every other test shows this already")
    interpreter = "/usr/bin/python3" if os.path.exists("/usr/bin/python3") else lacking("a Python that anyone may run")
    with tempfile.TemporaryDirectory() as folder:
        bundle = make_bundle(Path(folder, "bundle"), family, "app==1.0", pythons=[interpreter])
        Path(folder, "home").mkdir()
        os.chown(Path(folder, "home"), 65534, 65534)
        os.chmod(folder, 0o755)

        def install_as_nobody(venv):
            arguments = [interpreter, bundle / "install.py", "--venv", venv]
            return subprocess.run(arguments, user=65534, cwd=folder, capture_output=True, encoding="utf-8")

        assert "Permission denied; nothing was changed" in install_as_nobody("env").stderr
        assert install_as_nobody("home/env").returncode == 0
        assert seen(Path(folder, "home/env/bin/python")) == OLD


def test_a_damaged_bundle_changes_nothing_and_every_file_is_named(new, env):
    bundle, before = Path(shutil.copytree(new, "bundle")), snapshot()
    wheel = next(bundle.glob("wheels/lib-*"))
    wheel.write_bytes(wheel.read_bytes()[:-1] + b"!")
    next(bundle.glob("wheels/added-*")).unlink()
    runs = [install(bundle, *each, status=1) for each in (["--venv", env], ["--venv", "other"], ["--verify"])]
    for done in (*runs, wheelhouse("verify", bundle, status=1)):
        assert "changed: wheels/lib-2.0" in done.stderr
        assert "missing: wheels/added-1.0" in done.stderr
    assert (snapshot(), os.path.exists("other")) == (before, False)
    assert (library.verify(bundle).ok, library.verify(new).ok) == (False, True)
    assert library.verify(new).digest in install(new, "--verify").stdout
