"""Several signatures on one bundle, and a delta that is signed or split after its review."""

import json
import re
from pathlib import Path

import pytest

import wheelhouse
from tests.support.tools import ROOT, program, python, run
from wheelhouse.bundling.output import deltas


def names(bundle, *keys):
    Path("all").write_text("".join(Path(f"{name}.signers").read_text("ascii") for name in keys), "ascii")
    return [signer["name"] for signer in wheelhouse.verify(bundle, signers="all").signers]


@pytest.mark.full
def test_a_second_signature_keeps_the_first(make, key):
    made = make("built.tar", sign=key("alice"))
    wheelhouse.merge("built.tar", output="once", sign=key("bob"))
    assert wheelhouse.merge("once", output="out", sign="bob").digest == made.digest
    assert names("out", "alice", "bob") == ["alice@example.com", "bob@example.com"]
    assert names("out", "bob") == [None, "bob@example.com"]
    assert wheelhouse.verify("out").signers[1]["key"] in run(program("ssh-keygen"), "-lf", "bob.pub").stdout
    run(python("2.7"), "out/install.py", "--verify", "--signers", "bob.signers")
    page = (ROOT / "docs/transfer.md").read_text("utf-8")
    page = page.replace("allowed_signers", "all").replace("release@", "alice@").replace("reviewer@", "bob@")
    names("out", "alice", "bob")
    first, second = re.findall(r"```sh\n((?:ssh-keygen -Y|awk) .*?)```", page, re.DOTALL)
    assert "alice@" in run("sh", "-c", first, cwd="out").stdout and "bob@" in run("sh", "-c", second, cwd="out").stdout


@pytest.mark.full
def test_a_reviewer_signs_a_delta_and_the_whole_bundle_keeps_both_signatures(make, releases, key):
    releases.add("more", "1.0")
    make("w1.tar")
    made = make("w2.tar", "more", since="w1.tar", sign=key("alice"))
    signed = wheelhouse.merge("w2.tar", output="approved.tar", sign=key("bob"), split="50kB")
    assert signed.delta and signed.digest == made.digest
    wheelhouse.merge(["w1.tar", "approved.tar.001"], output="whole")
    for bundle in ("approved.tar.001", "whole"):
        assert names(bundle, "alice", "bob") == ["alice@example.com", "bob@example.com"]


def test_a_damaged_delta_is_not_split(make, releases):
    releases.add("more", "1.0")
    make("w1")
    make("w2", "more", since="w1")
    next(Path("w2/wheels").glob("more-*")).write_bytes(b"other")
    with pytest.raises(wheelhouse.WheelhouseError, match="changed: wheels/more"):
        wheelhouse.merge("w2", output="out.tar", split="50kB")


def test_a_delta_with_a_packed_manifest_serves_as_any_other(make, monkeypatch, cli):
    Path("data").mkdir()
    for number in range(20):
        Path(f"data/{number}.txt").write_text(str(number), "ascii")
    make("w1", files=["data"])
    Path("data/3.txt").write_text("changed", "ascii")
    monkeypatch.setattr(deltas, "LONG_MANIFEST", 1000)
    assert "packed" in make("w2", files=["data"], since="w1").warnings[-1]
    assert not [name for name in json.loads(Path("w2/delta.json").read_bytes())["omitted"] if "files/" in name]
    assert wheelhouse.verify("w2").ok and len(wheelhouse.show("w2").cargo.items) == 20
    assert wheelhouse.merge(["w1", "w2"], output="whole").digest == make("direct", files=["data"]).digest
    run(python("3.11"), "w2/install.py", "--base", "w1", "--files-to", "there")
    assert Path("there/data/3.txt").read_text("ascii") == "changed" and len([*Path("there/data").iterdir()]) == 20
    make("w3", files=["data"], since="w2")
    assert not Path("w3/files").exists()
    assert "packed.zip" in cli("bundle", "app", "--since", "w2/manifest.json", "-o", "w4", status=1).stderr
