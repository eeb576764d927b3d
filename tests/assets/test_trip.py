"""Through the command line and install.py."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import wheelhouse
from tests.assets.support import commit, contents, sha256, write
from tests.assets.test_apt import HERE
from tests.support.tools import air_gap, python, run
from wheelhouse.cli.dispatch import wheelhouse as command
from wheelhouse.offline import command as installer


def cli(*arguments, status=0):
    result = CliRunner().invoke(command, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


def install(*arguments, status=0, interpreter=sys.executable):
    return run(*air_gap(), interpreter, "b/install.py", *arguments, status=status)


def workspace(site, more=""):
    url = site.put("z/v1.zip", b"zip")
    return write({"WORKSPACE": f'http_archive(name = "z", url = "{url}", sha256 = "{sha256(b"zip")}")\n{more}'}, "w")


@pytest.mark.full
def test_a_bundle_with_no_wheels_crosses_and_is_listed_everywhere(site):
    workspace(site, f'git_repository(name = "g", remote = "{os.getcwd()}/g", commit = "{commit("g", {"模型": "g"})}")')
    said = cli("bundle", "--file", site.put("m.bin", b"model"), "--bazel", "w", "-o", "b")
    assert "everything that the workspace declares" in said and said.endswith("install.py --files-to files\n")
    assert not list(Path("b").rglob("*.whl")) and not site.asked_for("/pip/")
    readme = Path("b/README.txt").read_text(encoding="utf-8")
    assert "--files-to" in readme and "--venv" not in readme

    assert "try-import" in install("--files-to", "out", interpreter=python("2.7")).stdout
    expected = {"m.bin": b"model", "distdir/v1.zip": b"zip", "bazel-repositories/g/模型": b"g"}
    assert contents("out").items() >= expected.items()
    assert json.loads(install("--files-to", "out", "--format", "json").stdout)["changed"] is False
    assert "no system packages" in install("--system-packages", status=1).stderr

    for arguments in (
        ["show", "-v"],
        ["show", "--format=json"],
        ["sbom"],
        *(["audit", "-v", f"--format={each}"] for each in ("text", "json", "html")),
    ):
        listed = cli(*arguments, "b")
        assert sha256(b"model") in listed and sha256(b"zip") in listed, arguments
    assert wheelhouse.verify("b").ok and not wheelhouse.bundle(files=["w"], output="b2").warnings
    write({"b/files/m.bin": "other"})
    assert wheelhouse.verify("b").changed == ("files/m.bin",)


def test_the_summary_does_not_call_a_partly_read_workspace_whole(site):
    workspace(site, 'load("@far//:deps.bzl", "deps")')
    for said in (cli("bundle", "--bazel", "w", "-o", "b"), cli("show", "b"), Path("b/README.txt").read_text("utf-8")):
        assert "Bazel may need more" in said and "everything in" not in said
    assert "WORKSPACE:2: loads @far//:deps.bzl" in cli("show", "b")


@pytest.mark.full
def test_wheels_and_files_from_the_settings_file(site, monkeypatch):
    site.add_tools()
    site.add("app", "1.0")
    monkeypatch.setenv("FOLDER", "t0ps3cret")
    site.put("t0ps3cret/m.bin", b"m")
    settings = f'requirements = ["app"]\n[[files]]\npath = "data"\n[[files]]\nurl = "{site.root}/${{FOLDER}}/m.bin"\n'
    write({"project/wheelhouse.toml": settings, "project/data/a.csv": "a"})
    wheelhouse.bundle(config="project/wheelhouse.toml", output="b")
    assert b"t0ps3cret" not in Path("b/manifest.json").read_bytes()

    write({"b/files/m.bin": "x"})
    assert "files/m.bin" in install("--venv", "env", "--files-to", "out", status=1).stderr
    write({"b/files/m.bin": "m"})
    install("--venv", "env", "--files-to", "out", "--check-import", "absent", status=1)
    assert not os.path.exists("out") and not os.path.exists("env/bin/python")
    assert "--files-to DIR" in install("--venv", "env").stdout
    assert json.loads(install("--venv", "env", "--files-to", "out", "--format", "json").stdout)["changed"]
    assert contents("out") == {"data/a.csv": b"a", "m.bin": b"m"}


def test_deltas_and_volumes_carry_only_the_changed_file(site):
    big = os.urandom(2_500_000)
    url = site.put("big.bin", big)
    write({"d/small": "one"})
    wheelhouse.bundle(files=["d", url], output="one.tar", split="1MB")
    assert installer.main(None, ["one.tar.001", "--files-to", "out"], "install") == 0
    write({"d/small": "two"})
    assert wheelhouse.bundle(files=["d", url], output="two.tar", since="one.tar.001").size < 500_000
    assert installer.main(None, ["two.tar", "--files-to", "new"], "install") == 1
    assert installer.main(None, ["two.tar", "--files-to", "out"], "install") == 0
    assert installer.main(None, ["two.tar", "--files-to", "new", "--base", "one.tar.001"], "install") == 0
    assert contents("out") == contents("new") == {"d/small": b"two", "big.bin": big}
    assert "d/small (file)" in cli("diff", "one.tar.001", "two.tar")

    site.put("big.bin", b"replaced")
    shutil.rmtree("cache")
    for options in ({"output": "one.tar", "split": "1MB"}, {"output": "three", "since": "two.tar"}):
        with pytest.raises(wheelhouse.WheelhouseError, match="has changed since it was first downloaded"):
            wheelhouse.bundle(files=[url], **options)


def test_a_folder_does_not_take_in_the_bundle_or_the_cache():
    write({"a": "a"})
    first = wheelhouse.bundle(files=[{"path": ".", "destination": "."}], output="b")
    assert [item.destination for item in first.cargo.items] == ["a"]
    assert wheelhouse.bundle(files=[{"path": ".", "destination": "."}], output="b").digest == first.digest


def test_a_dry_run_says_what_its_size_leaves_out(site):
    result = wheelhouse.bundle(files=[site.put("m.bin", b"m")], output="b", dry_run=True)
    assert "the estimated size" in result.warnings[0] and not site.log


@pytest.mark.full
def test_system_packages_are_installed_only_when_asked(archive, root, capsys):
    options = ["--apt-source", archive.folder, "--apt-keyring", archive.keyring, "--file", archive.keyring]
    assert "--system-packages" in cli("bundle", "--apt", "viewer", "-t", HERE, *options, "-o", "b")
    assert "pkg:deb/debian/viewer@1" in cli("sbom", "b")
    assert installer.main("b", ["--files-to", "out"]) == 0
    assert "--system-packages" in capsys.readouterr().out and not (root / "usr").exists()
    assert installer.main("b", ["--system-packages"]) == 0
    assert contents(root / "usr/share").keys() == {"viewer", "base", "libdraw", "mailer"}


@pytest.mark.full
def test_adding_a_file_keeps_the_system_packages_and_bazels_settings(site, archive, root):
    workspace(site)
    options = {"apt": ["viewer"], "apt_sources": [archive.folder], "apt_keyrings": [archive.keyring], "bazel": ["w"]}
    wheelhouse.bundle(targets=[HERE], output="a", **options)
    wheelhouse.bundle(files=[site.put("m.bin", b"m")], since="a", add=True, output="b")
    assert installer.main("b", ["--system-packages", "--base", "a"]) == 0
    assert contents(root / "usr/share").keys() == {"viewer", "base", "libdraw", "mailer"}
    assert contents(wheelhouse.merge(["a", "b"], output="whole").path).keys() - contents("a").keys() == {"files/m.bin"}
    assert contents("a").keys() < contents("whole").keys()


@pytest.mark.full
def test_a_repository_is_replaced_and_kept_only_if_the_user_changed_it(site):
    for week in "123":
        rule = f'git_repository(name = "g", remote = "{os.getcwd()}/g", commit = "{commit("g", {"week": week})}")'
        workspace(site, rule)
        wheelhouse.bundle(bazel=["w"], output="b")
        said = install("--files-to", "out").stdout
        if week == "2":
            assert os.listdir("out/bazel-repositories") == ["g"]
            write({"out/bazel-repositories/g/BUILD": "mine"})
    assert "g.edited-1" in said
    assert contents("out/bazel-repositories").items() >= {"g/week": b"3", "g.edited-1/BUILD": b"mine"}.items()


@pytest.mark.full
def test_a_failure_after_the_system_packages_says_that_something_changed(site, archive, root, capsys):
    site.add_tools()
    site.add("app", "1.0")
    options = {"apt": ["viewer"], "apt_sources": [archive.folder], "apt_keyrings": [archive.keyring]}
    wheelhouse.bundle(["app"], targets=[HERE], output="b", **options)
    arguments = ["--system-packages", "--venv", "env", "--check-import", "absent", "--format", "json"]
    for is_first in (True, False):
        assert installer.main("b", arguments) == 1
        assert json.loads(capsys.readouterr().out)["changed"] is is_first


def test_the_library_warning_ends_once_its_package_is_carried():
    from wheelhouse.bundling.checks.native import library_warnings
    from wheelhouse.contents.assets import Assets, System
    from wheelhouse.model.records import Library
    from wheelhouse.targets.reading import read_targets

    needed = [Library("libGL.so.1", ("vision",), "libgl1", "mesa-libGL")]
    debian, rhel = read_targets(["debian12", "rhel9"])
    assert next(library_warnings(debian, needed, Assets())).endswith("; add --apt libgl1")
    assert "--apt" not in next(library_warnings(rhel, needed, Assets()))
    carried = Assets(systems=(System("debian12", "debian", "12", "amd64", ("libgl1",), ""),))
    assert not list(library_warnings(debian, needed, carried))
