"""New files fit the environment that they join: its modes, its owner, its place and its keeper."""

import json
import os
import stat
import sys
from pathlib import Path

import pytest

from tests.installer.servers import command, install, make_bundle, mounting, own_python, report, site
from tests.support.tools import run
from tests.support.wheels import write_wheel


def umask(mask):
    return ("sh", "-c", f'umask {mask}; exec "$@"', "sh")


def new_files():
    return [site() / "added", *site().glob("added*/**/*"), Path("env/.wheelhouse/history.jsonl")]


@pytest.mark.full
@pytest.mark.parametrize(("folder", "mask"), [(0o755, "077"), (0o750, "022"), (0o2775, "077")])
def test_new_files_get_the_modes_of_site_packages(new, env, folder, mask):
    site().chmod(folder)
    assert report(new, "--venv", env, under=umask(mask))["warnings"] == []
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in new_files()}
    assert modes == {(True, folder), (False, folder & 0o666)}
    assert Path("env/bin/app").stat().st_mode & folder & 0o555 == folder & 0o555


@pytest.mark.full
@pytest.mark.skipif(getattr(os, "geteuid", lambda: 1)() != 0, reason="only root can give files away")
def test_root_leaves_a_services_environment_its_own(new, env):
    run("chown", "-R", "1234:4321", env)
    install(new, "--venv", env)
    assert {(path.lstat().st_uid, path.lstat().st_gid) for path in env.rglob("*")} == {(1234, 4321)}


@pytest.mark.full
def test_a_first_install_under_a_strict_umask_says_who_can_use_it(old, new):
    [warning] = report(old, "--venv", "env", under=umask("027"))["warnings"]
    assert "only the user" in warning and "and the group" in warning
    assert report(new, "--venv", "env", under=umask("027"))["warnings"] == []


def test_a_copy_runs_itself_and_the_original_is_untouched(old, env):
    install(old, "--venv", env)
    mine = {
        "own": f"#!{env.absolute()}/bin/python -u\nimport sys\nprint(sys.prefix)\n",
        "other": "#!/usr/bin/python3\n",
    }
    for name, text in mine.items():
        (env / "bin" / name).write_text(text, encoding="utf-8")
        (env / "bin" / name).chmod(0o755)
    run("cp", "-al", env, "green")
    assert report(old, "--venv", "green")["changed"] is True
    green = os.path.abspath("green")
    assert [run(f"{each}/bin/own").stdout.strip() for each in ("green", "env")] == [green, os.path.abspath("env")]
    assert green in run("green/bin/pip", "--version").stdout
    assert run("sh", "-c", ". green/bin/activate; command -v python").stdout.startswith(green)
    assert Path("green/bin/other").read_text(encoding="utf-8") == mine["other"]
    assert report(old, "--venv", "green")["changed"] is False


@pytest.mark.full
def test_a_move_to_an_awkward_path_says_what_cannot_follow(new, env):
    env.rename("it's here")
    [warning] = report(new, "--venv", "it's here")["warnings"]
    assert "activate, activate.csh, activate.fish. They still use" in warning
    install(new, "--venv", "it's here", "--rollback")
    assert run("it's here/bin/app").stdout == "1.0\n"


@pytest.mark.full
def test_it_warns_before_replacing_what_conda_owns(old, new, tmp_path):
    own = own_python(sys.executable, tmp_path / "own")
    install(old, "--python", own)
    Path("own/conda-meta").mkdir()
    for name in ("lib", "steady"):
        (site("own") / f"{name}-1.0.dist-info/wheelhouse.json").unlink()
    listing = {"files": [f"lib/python3/site-packages/{name}-1.0.dist-info/METADATA" for name in ("lib", "app")]}
    Path("own/conda-meta/lib-1.0-0.json").write_text(json.dumps(listing), encoding="utf-8")
    [warning] = report(new, "--python", own, "--dry-run")["warnings"]
    assert warning.startswith("conda manages lib 1.0 and")


@pytest.mark.full
def test_it_warns_of_a_noexec_mount(old):
    mounting(f"mkdir opt; mount -t tmpfs -o noexec none opt; {command(old, '--venv', 'opt/env', '--dry-run')} 2> said")
    assert "opt is on a file system mounted noexec" in Path("said").read_text(encoding="utf-8")


@pytest.mark.full
def test_odd_wheels_and_odd_paths_stop_nothing(tmp_path):
    chatter = "import sys, atexit; sys.stdout.write('ok\\ndisk full\\n[1]'); atexit.register(print, '{}')\n"
    eggs = {f"{name}-1.0-py3.11.egg-info/PKG-INFO": f"Name: {name}\nVersion: 1.0\n" for name in ("odd", "vendored")}
    for version in ("1.0", "2.0"):
        write_wheel(tmp_path / version, "odd", version, files={"odd.pth": chatter, **eggs})
        bundle = make_bundle(f"a;b 100%#/{version}", version, "odd")
        assert report(bundle, "--venv", "c;d", "--sync", "--check-import", "odd")["warnings"] == []
    assert report(bundle, "--venv", "c;d", "--sync")["changed"] is False
    assert [*site("c;d").glob("odd/__pycache__/*.pyc")]
