"""Each of the proof's checks stops a bundle, whatever the resolver has answered."""

import io
import os
import stat
import zipfile
from dataclasses import replace

import pytest

import wheelhouse
from tests.support.wheels import wheel_bytes, wheel_name
from wheelhouse.contents.assets import Assets, System
from wheelhouse.model.records import DistFile
from wheelhouse.resolve.solver import Solver


def served(index, name, version, **details):
    index.add(name, version, **details)
    filename = wheel_name(name, version, details.get("tag", "py2.py3-none-any"))
    return DistFile(filename, f"{index.root}/files/{filename}", index=index.url)


def for_another_system(index, lib, app):
    return replace(lib, file=served(index, "lib", "1.0", tag="cp311-cp311-win_amd64")), app


def under_another_version(index, lib, app):
    return replace(lib, version="1.5"), app


def with_a_need_unmet(index, lib, app):
    return (replace(app, requires={}),)


def with_a_stranger(index, lib, app):
    return lib, replace(lib, name="stranger", file=served(index, "stranger", "1.0")), app


def out_of_order(index, lib, app):
    return replace(app, layer=0), replace(lib, layer=1)


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (for_another_system, "lib-1.0-cp311-cp311-win_amd64.whl is not compatible with the target"),
        (under_another_version, "the metadata of lib-1.0-py2.py3-none-any.whl says that it is lib 1.0"),
        (with_a_need_unmet, "app 1.0 needs lib, which is missing"),
        (with_a_stranger, "nothing needs stranger"),
        (out_of_order, "app would be installed before lib"),
    ],
)
def test_a_wrong_answer_is_stopped(index, monkeypatch, spoil, fault):
    index.add("app", "1.0", ["lib"])
    index.add("lib", "1.0")
    solve = Solver.solve

    def wrong(solver, observer):
        closure = solve(solver, observer)
        is_the_job = closure.packages[-1].name == "app"
        return replace(closure, packages=spoil(index, *closure.packages)) if is_the_job else closure

    monkeypatch.setattr(Solver, "solve", wrong)
    with pytest.raises(wheelhouse.WheelhouseError) as caught:
        wheelhouse.bundle(["app"], output="out", targets=["debian12"])
    assert caught.value.problems == (f"debian12: {fault}",)
    assert not os.path.exists("out")


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("member", "mode"),
    [("..\\..\\x", 0), ("C:/x", 0), ("/x", 0), ("a/../../x", 0), ("app/link", stat.S_IFLNK), ("app/__init__.py", 0)],
)
def test_the_proof_refuses_each_member_that_audit_calls_critical(tmp_path, member, mode):
    content, entry = io.BytesIO(wheel_bytes("app", "1.0")), zipfile.ZipInfo(member)
    entry.external_attr = mode << 16
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(entry, "other")
    (wheel := tmp_path / wheel_name("app", "1.0")).write_bytes(content.getvalue())
    assert "unsafe-path" in {finding.rule for finding in wheelhouse.audit(wheel).findings}
    with pytest.raises(wheelhouse.WheelhouseError, match="is not safe to install"):
        wheelhouse.bundle([wheel], output="out", no_index=True)


def test_a_file_that_the_manifest_names_and_the_bundle_lacks(monkeypatch):
    lost = Assets(systems=(System("debian12", "debian", "12", "amd64", ("git",), "apt.debian12.Packages"),))
    monkeypatch.setattr("wheelhouse.bundling.asset_staging.AssetStaging.stage", lambda *_: lost)
    with pytest.raises(wheelhouse.WheelhouseError, match=r"(?s)would be missing.*apt\.debian12\.Packages"):
        wheelhouse.bundle(files=[__file__], output="out")
    assert not os.path.exists("out")
