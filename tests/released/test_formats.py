"""What each release wrote still opens, whole. scripts/release-fixture makes the archives."""

import json
import tarfile
from pathlib import Path

import pytest

import wheelhouse
from tests.support.tools import python, run
from tests.support.tools import wheelhouse as cli

JOB = {"no_index": True, "find_links": ["links"], "targets": ["debian12"]}


@pytest.fixture(autouse=True, params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name[:7])
def written(request):
    with tarfile.open(request.param) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall()


def versions(closures):
    return {package.name: package.version for package in closures[0].packages}


def installed(env):
    return run(f"{env}/bin/python", "-c", "import app, lib; print(app.VERSION)").stdout.strip()


@pytest.mark.full
@pytest.mark.parametrize(("form", "app"), [("one", "1"), ("one.zip", "1"), ("cut.tar.001", "1"), ("two.tar", "2")])
def test_a_bundle_is_whole_and_installs(form, app):
    assert wheelhouse.verify(form).ok
    assert versions(wheelhouse.show(form).closures) == {"lib": "1", "app": app}
    cli("install", form, "--base", "one", "--python", python("3.11"), "--venv", "new")
    assert installed("new") == app


def test_a_merge_gives_the_bundle_that_the_release_made():
    assert wheelhouse.merge(["one", "two.tar"], output="again").digest == wheelhouse.verify("whole.tar").digest


def test_a_delta_builds_on_its_bundles():
    made = wheelhouse.bundle(["app"], since=["one", "two.tar"], output="three", **JOB)
    assert versions(made.closures) == {"lib": "1", "app": "2"}
    assert {"wheels/app-2-py2.py3-none-any.whl", "wheels/lib-1-py2.py3-none-any.whl"} <= set(made.shipment.omitted)


def test_add_works_with_no_job_record_and_says_once_what_to_give_again():
    first = wheelhouse.bundle(since="one", add=True, output="w2", **JOB)
    second = wheelhouse.bundle(since="w2", add=True, output="w3", find_links=["links"])
    assert sum("does not record its options" in text and "--index-for" in text for text in first.warnings) == 1
    assert not any("record its options" in text for text in second.warnings)
    assert versions(second.closures) == {"lib": "1", "app": "1"} and second.cargo.items[0].name == "model.bin"


def test_a_lock_keeps_its_pins():
    lock = Path("locks/pylock.debian12.toml")
    assert versions(wheelhouse.bundle(requirement_files=[lock], output="out", no_index=True).closures)["app"] == "1"
    assert versions(wheelhouse.lock(["app"], output="locks", **JOB).closures)["app"] == "1"


def test_a_probe_is_a_target():
    target = wheelhouse.lock(["app"], output="out", **{**JOB, "targets": ["server.json"]}).closures[0].target
    assert (target.python, target.probe.distribution, len(target.probe.system_packages)) == ((3, 11), "debian", 3)


def test_a_mirror_takes_a_delta_and_loses_nothing():
    wheelhouse.mirror(["two.tar"], into="mirror")
    assert json.loads(Path("mirror/simple/app/index.json").read_bytes())["versions"] == ["1", "2"]


@pytest.mark.full
def test_an_install_record_tells_what_is_there_and_the_way_back():
    run(python("3.11"), "-m", "venv", "--without-pip", "env")
    assert json.loads(cli("install", "whole.tar", "--venv", "env", "--format=json").stdout)["changed"] is False
    cli("install", "whole.tar", "--venv", "env", "--rollback")
    assert installed("env") == "1"


@pytest.mark.full
def test_a_history_goes_on():
    run(python("3.11"), "-m", "venv", "--without-pip", "env")
    earlier = ["install", "install"] if Path("env/.wheelhouse/history.jsonl").exists() else []
    cli("install", "whole.tar", "--venv", "env", "--rollback")
    events = json.loads(cli("install", "whole.tar", "--venv", "env", "--history", "--format=json").stdout)["history"]
    assert [event["action"] for event in events] == [*earlier, "rollback"]
