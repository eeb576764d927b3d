"""Digests and signatures."""

import hashlib
import os
import re
from pathlib import Path

import pytest

import wheelhouse
from tests.support.tools import ROOT, python, run, target_of
from wheelhouse.api.merge import merge
from wheelhouse.api.mirror import mirror
from wheelhouse.errors import BundleError, UsageError


def change(folder):
    with open(f"{folder}/install.py", "ab") as file:
        file.write(b"# changed\n")


def change_with_its_hash(folder):
    before = hashlib.sha256(Path(folder, "README.txt").read_bytes()).hexdigest()
    Path(folder, "README.txt").write_bytes(b"")
    sums = Path(folder, "SHA256SUMS")
    sums.write_bytes(sums.read_bytes().replace(before.encode(), hashlib.sha256().hexdigest().encode()))


def add_bytecode(folder):
    Path(folder, "tools/wheelhouse_offline/__pycache__").mkdir()
    Path(folder, "tools/wheelhouse_offline/__pycache__/command.cpython-311.pyc").write_bytes(b"")


def add_entry_point(folder):
    Path(folder, "__main__.py").write_bytes(b"")


def by_hand(folder):
    """The exit status of the manual's own recipe."""
    recipe = re.search(r"```sh\n(ssh-keygen -Y .*?)```", (ROOT / "docs/transfer.md").read_text("utf-8"), re.DOTALL)[1]
    recipe = recipe.replace("allowed_signers", "alice.signers").replace("release@", "alice@")
    return run("sh", "-c", recipe, cwd=folder, status=None).returncode


@pytest.mark.full
@pytest.mark.parametrize("output", ["out", "out.tar", "out.zip"])
def test_a_signed_bundle_names_its_signer(make, key, cli, output):
    made = make(output, sign=key())
    assert made.digest == make("unsigned").digest
    said = cli("verify", output, "--signers", "alice.signers", "--expect-digest", f"sha256:{made.digest}")
    assert "alice@example.com" in said.stdout and not said.stderr
    assert wheelhouse.verify(output, signers="alice.signers").signer == "alice@example.com"
    assert by_hand(merge(output, output="folder").path) == 0
    make(output)


@pytest.mark.full
@pytest.mark.parametrize("tamper", [change, change_with_its_hash, add_bytecode, add_entry_point])
def test_tampering_is_caught(make, key, cli, tamper):
    made = make("out", sign=key())
    tamper("out")
    assert by_hand("out") != 0
    for check in (["--signers", "alice.signers"], ["--expect-digest", made.digest]):
        cli("verify", "out", *check, status=1)
        cli("install", "out", "--venv", "env", *check, status=1)
    assert not Path("env").exists()


@pytest.mark.full
def test_no_signature_and_a_strangers_both_fail(make, key, cli):
    key("alice")
    make("out")
    assert "not signed" in cli("verify", "out", "--signers", "alice.signers", status=1).stderr
    merge("out", output="out", sign=key("bob"))
    assert "not signed by any key in" in cli("verify", "out", "--signers", "alice.signers", status=1).stderr
    with pytest.raises(BundleError, match="not signed by any key in"):
        mirror("out", into="m", signers="alice.signers")
    os.unlink("out/SHA256SUMS.sig")
    run("ssh-keygen", "-Y", "sign", "-f", "alice", "-n", "git", "out/SHA256SUMS")
    assert "does not match" in cli("verify", "out", "--signers", "alice.signers", status=1).stderr


@pytest.mark.parametrize("option", ["--signers", "--expect-digest"])
def test_an_unset_shell_variable_does_not_switch_the_check_off(make, cli, option):
    make("out")
    cli("verify", "out", option, "", status=1 if option == "--signers" else 2)


@pytest.mark.full
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("source", ["alice.signers", "alice.pub"])
def test_signers_as_people_save_them(make, key, source, encoding):
    make("out", sign=key())
    Path("saved").write_text(f"# ours\n{Path(source).read_text('ascii')}", encoding, newline="\r\n")
    assert wheelhouse.verify("out", signers="saved").signer.startswith("alice")


@pytest.mark.full
def test_python_2_checks_a_signature(make, key):
    make("out.zip", sign=key(), targets=[target_of(python("2.7"))])
    assert "alice@example.com" in run(python("2.7"), "out.zip", "--verify", "--signers", "alice.signers").stdout


@pytest.mark.full
def test_a_merge_is_signed_with_no_key(make, key, releases):
    make("w1", sign=key())
    releases.add("six", "2.0")
    make("w2", "six>=2", since="w1", sign=key())
    merge(["w1", "w2"], output="whole")
    assert by_hand("w2") == by_hand("whole") == 0


def test_a_bad_key_stops_the_job_before_any_download(make, releases):
    Path("notes").write_bytes(b"no key")
    for name in ("notes", "nowhere"):
        with pytest.raises(UsageError, match="ssh-keygen -t"):
            make("out", sign=name)
    assert not releases.log


@pytest.mark.full
def test_without_ssh_keygen_the_check_fails_and_says_so(make, key, cli, monkeypatch):
    make("out", sign=key())
    monkeypatch.setenv("PATH", "")
    assert "--expect-digest" in cli("verify", "out", "--signers", "alice.signers", status=1).stderr
