"""What an install does to an environment that is there already."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.installer.servers import (
    NEW,
    OLD,
    add_by_hand,
    edit_target,
    install,
    make_bundle,
    own_python,
    report,
    seen,
    site,
    snapshot,
)
from tests.support.tools import run
from tests.support.wheels import write_wheel
from wheelhouse.offline.command import main


def test_a_second_run_writes_nothing(old, env):
    def times():
        return {path: path.lstat().st_mtime_ns for path in snapshot()}

    install(old, "--venv", env)  # which points the copy's scripts at it
    before = times()
    assert install(old, "--venv", env).stdout.startswith("Nothing changed")
    assert times() == before


@pytest.mark.full
def test_a_dry_run_only_reports(new, env):
    before = snapshot()
    done = report(new, "--venv", env, "--dry-run", "--sync")
    assert {each["name"]: each["previous"] for each in done["installed"]} == {"added": None, "lib": "1.0", "app": "1.0"}
    assert (done["changed"], done["removed"], done["unchanged"]) == (True, [{"name": "dropped", "version": "1.0"}], 1)
    assert "+ app 2.0\n" in install(new, "--venv", "other", "--dry-run").stdout
    assert "- app 1.0\n" in install(new, "--venv", env, "--rollback", "--dry-run").stdout
    assert snapshot() == before
    assert not os.path.exists("other")


@pytest.mark.full
def test_what_the_user_added_stays_through_upgrade_and_rollback(new, env):
    add_by_hand("early")
    own = [env / "notes.txt", env / "bin/tool", site() / "app/local.cfg", site() / "app/only_1/data"]
    for path in own:
        path.write_text("mine", encoding="utf-8")
    install(new, "--venv", env)
    add_by_hand("late")
    assert seen("env/bin/python", "early") == {**NEW, "early": "1.0"}
    install(new, "--venv", env, "--rollback")
    assert seen("env/bin/python", "early", "late") == {**OLD, "early": "1.0", "late": "1.0"}
    assert [path.read_text(encoding="utf-8") for path in own] == ["mine"] * 4
    assert "no earlier install" in install(new, "--venv", env, "--rollback", status=1).stderr


@pytest.mark.full
def test_a_file_in_the_way_is_named_and_comes_back(new, env):
    (env / "share/app/2.0.txt").write_text("mine", encoding="utf-8")
    assert "share/app/2.0.txt" in install(new, "--venv", env).stderr
    install(new, "--venv", env, "--rollback")
    assert (env / "share/app/2.0.txt").read_text(encoding="utf-8") == "mine"


@pytest.mark.full
def test_a_linked_checkout_is_not_written_to(new, env):
    shutil.move(site() / "lib", "checkout")
    (site() / "lib").symlink_to(Path("checkout").absolute())
    before = snapshot("checkout")
    install(new, "--venv", env)
    assert (seen(), snapshot("checkout")) == (NEW, before)


def test_it_warns_of_the_packages_that_it_breaks(new, env):
    add_by_hand("strict", requires=["Lib (<2)"])
    add_by_hand("lenient", requires=["lib>=1", "app<2; extra == 'old'", "app<2; os_name == 'none'"], extras=["old"])
    assert report(new, "--venv", env, "--dry-run")["warnings"] == [
        "strict 1.0 needs Lib (<2), and this installs lib 2.0"
    ]


@pytest.mark.full
def test_sync_keeps_pip_and_gives_back_a_shared_file(old, env):
    add_by_hand("rival", files={"lib/__init__.py": "VERSION = 'rival'\n"})
    assert report(old, "--venv", env, "--sync")["removed"] == [{"name": "rival", "version": "1.0"}]
    assert seen("env/bin/python", "rival") == OLD
    assert (site() / "pip").is_dir()


@pytest.mark.full
def test_damage_is_repaired_and_the_set_before_is_kept(new, env):
    install(new, "--venv", env)
    (site() / "app/cli.py").write_bytes(b"")
    (site() / "steady/__init__.py").unlink()
    (site() / "lib-2.0.dist-info/RECORD").unlink()
    assert sorted(each["name"] for each in report(new, "--venv", env)["installed"]) == ["app", "lib", "steady"]
    assert run("env/bin/app").stdout == "2.0\n"
    install(new, "--venv", env, "--rollback")
    assert seen() == OLD


@pytest.mark.full
def test_another_build_of_the_same_version_replaces_it(old, env, tmp_path):
    write_wheel(tmp_path / "rebuilt", "steady", "1.0", files={"steady/patched.py": ""})
    bundle = make_bundle("out", "rebuilt", "steady")
    install(bundle, "--venv", env, "--check-import", "steady.patched")
    receipt = json.loads((site() / "steady-1.0.dist-info/wheelhouse.json").read_bytes())
    assert receipt["sha256"] + "  wheels/" + receipt["file"] in (bundle / "SHA256SUMS").read_text(encoding="utf-8")
    (site() / "steady-1.0.dist-info/wheelhouse.json").write_text('{"format_version": 3}', encoding="utf-8")
    assert "format version 3" in install(old, "--venv", env, status=1).stderr


def test_a_package_with_no_list_of_files_is_not_replaced(new, env):
    (site() / "Added-0.5-py3.11.egg-info").write_text("Name: Added\nVersion: 0.5\n", encoding="utf-8")
    assert "added 0.5" in install(new, "--venv", env, status=1).stderr
    assert seen() == OLD


@pytest.mark.full
def test_a_failed_import_undoes_the_install_and_shows_the_cause(env, tmp_path):
    broken = {"lib/native.py": "raise ImportError('libGL.so.1: cannot open')", "lib/crash.py": "import os; os.abort()"}
    write_wheel(tmp_path / "wheels", "lib", "3.0", files=broken)
    bundle, before = make_bundle("out", "wheels", "lib"), snapshot()
    said = install(bundle, "--venv", env, "--check-import", "lib", "lib.native", "lib.crash", status=1).stderr
    assert all(words in said for words in ("libGL.so.1", "native.py, line 1", "signal 6", "undone"))
    assert snapshot() == before
    failed = report(bundle, "--venv", "deep/er/env", "--check-import", "lib.native", status=1)
    assert (failed["changed"], "libGL" in failed["error"], os.path.exists("deep")) == (False, True, False)


def test_missing_shared_libraries_are_named_with_their_packages(old, env):
    bundle = Path(shutil.copytree(old, "bundle"))
    absent = {"soname": "libabsent.so.7", "needed_by": ["app"], "debian": "libabsent7", "rhel": "libabsent7"}
    present = {"soname": "libm.so.6", "needed_by": ["lib"], "debian": None, "rhel": None}
    edit_target(bundle, lambda target: target.update(libraries=[absent, present]))
    done = report(bundle, "--venv", env)
    assert done["missing_libraries"] == [absent]
    assert "not have libabsent.so.7, which app needs. Install the system package libabsent7" in done["warnings"][0]


@pytest.mark.full
def test_wheels_that_current_pip_refuses(old, family, tmp_path):
    write_wheel(tmp_path / "wheels", "legacy", "1.0", ["steady (>=0.9.*)"])
    write_wheel(tmp_path / "wheels", "kernel", "1.0", ["tint; platform_release >= '20.0' and sys_platform == 'darwin'"])
    bundle = make_bundle("out", "wheels", "legacy", "kernel", "-f", family)
    install(bundle, "--venv", "env", "--check-import", "legacy", "kernel")
    assert "legacy==1.0" in run("env/bin/pip", "freeze").stdout
    install(old, "--venv", "env", "--sync")  # with the current pip alone
    assert seen("env/bin/python", "legacy") == OLD


@pytest.mark.full
def test_with_no_carried_pip_the_servers_is_used(old, env, new, tmp_path):
    bundle = Path(shutil.copytree(new, "bundle")).absolute()
    edit_target(bundle, lambda target: target["tools"].clear())
    install(bundle, "--venv", env)
    assert seen() == NEW
    own = own_python(sys.executable, tmp_path / "own")
    assert "does not include pip, and this Python has none" in install(bundle, "--python", own, status=1).stderr
    assert os.listdir(site("own")) == []


@pytest.mark.full
def test_dependencies_come_first_whatever_the_environments_pip_settings(new, env):
    (env / "pip.conf").write_text("[install]\ndry-run = true\n", encoding="utf-8")
    install(new, "--venv", env)
    written = {name: next(site().glob(f"{name}-*/INSTALLER")).stat().st_mtime_ns for name in ("lib", "added", "app")}
    assert max(written["lib"], written["added"]) <= written["app"]


def test_a_folder_that_is_no_environment_is_refused(old):
    Path("home").mkdir()
    Path("home/thesis.tex").write_bytes(b"years")
    for place in ("home", "home/thesis.tex"):
        assert "not a virtual environment" in install(old, "--venv", place, status=1).stderr
    assert os.listdir("home") == ["thesis.tex"]


@pytest.mark.parametrize(
    "arguments", ["", "--venv a --user", "--venv a --rollback --sync", "--verify --venv a", "--venv a --check-import"]
)
def test_wrong_usage(old, arguments):
    with pytest.raises(SystemExit, match="2"):
        main(str(old), arguments.split())


@pytest.mark.full
@pytest.mark.parametrize("linked", [True, False])
def test_compiled_packages_under_lib64_as_on_red_hat(env, linked, tmp_path):
    native = str(site()).replace("env/lib/", "{platbase}/lib64/")
    hook = f"import sysconfig; [each.update(platlib={native!r}) for each in sysconfig._INSTALL_SCHEMES.values()]\n"
    (site() / "red-hat.pth").write_text(hook + native.format(platbase=env.absolute()) + "\n", encoding="utf-8")
    (env / "lib64").unlink(missing_ok=True)
    if linked:
        (env / "lib64").symlink_to("lib")
    for version in ("1.0", "2.0"):
        files = {f"mixed-{version}.data/platlib/mixed_native.py": f"VERSION = {version!r}\n"}
        write_wheel(tmp_path / version, "mixed", version, files=files)
        wheel = {f"native-{version}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n"}
        write_wheel(tmp_path / version, "native", version, files=wheel)
        install(make_bundle(f"out{version}", version, "mixed", "native"), "--venv", env)
        assert seen("env/bin/python", "mixed_native", "native") == {**OLD, "mixed_native": version, "native": version}
    assert report(Path("out2.0"), "--venv", env)["changed"] is False
    install(Path("out2.0"), "--venv", env, "--rollback")
    assert seen("env/bin/python", "mixed_native", "native") == {**OLD, "mixed_native": "1.0", "native": "1.0"}
    assert list(env.glob("lib64/*/site-packages/__pycache__/mixed_native.*.pyc"))


@pytest.mark.full
def test_bytecode_is_never_that_of_another_wheels_copy():
    for name in ("one", "two"):
        files = {"shared/__init__.py": f"OWNER = {name!r}\n", f"{name}-1.0.data/purelib/{name}_more.py": "x = 1\n"}
        write_wheel(Path("wheels"), name, "1.0", files=files)
    install(make_bundle("bundle", "wheels", "one", "two"), "--venv", "env")
    said = run("env/bin/python", "-B", "-v", "-c", "import shared, one_more; print('OWNER = %r' % shared.OWNER)")
    assert said.stdout == (site() / "shared/__init__.py").read_text(encoding="utf-8")
    assert re.search(r"one_more[\w.-]*\.pyc matches", said.stderr)
