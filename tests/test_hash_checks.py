"""Each place that compares a hash refuses other bytes, also where an earlier check usually comes first."""

from pathlib import Path

import pytest

import wheelhouse
from tests.support.index import Index
from tests.support.tools import wheelhouse as cli
from tests.support.wheels import write_wheel
from wheelhouse.bundling.proof import check_unchanged
from wheelhouse.cache.store import Cache
from wheelhouse.errors import BundleError, FetchError
from wheelhouse.host.hashing import measure


def test_a_rebuilt_wheel_in_a_folder_gets_a_warning_and_is_taken():
    job = {"find_links": ["links"], "no_index": True, "output": "locks"}
    write_wheel(Path("links"), "app", "1")
    wheelhouse.lock(["app"], **job)
    write_wheel(Path("links"), "app", "1", files={"app/more.py": ""})
    assert any("is not the file that was pinned" in warning for warning in wheelhouse.lock(["app"], **job).warnings)


def test_a_hash_in_the_requirements_binds_where_the_server_states_none():
    with Index() as index:
        name = index.add("app", "1")
        Path("page.html").write_text(f'<a href="{index.root}/files/{name}">{name}</a>', encoding="utf-8")
        Path("in.txt").write_text(f"app==1 --hash=sha256:{'0' * 64}\n", encoding="utf-8")
        with pytest.raises(FetchError, match="differ from the hashes in the requirements"):
            wheelhouse.bundle(requirement_files=["in.txt"], find_links=["page.html"], no_index=True, output="out")
    assert not Path("out").exists()


def test_the_cache_does_not_give_a_damaged_file():
    cache = Cache(Path("cache"))
    Path("file").write_bytes(b"good")
    stored = cache.add(Path("file"))
    assert cache.get(stored.sha256).path.read_bytes() == b"good"
    stored.path.chmod(0o644)
    stored.path.write_bytes(b"evil")
    assert cache.get(stored.sha256) is None


def test_a_local_wheel_that_changes_after_it_was_hashed_is_refused():
    wheel = write_wheel(Path("links"), "app", "1")
    [package] = wheelhouse.lock([str(wheel)], output="locks").closures[0].packages
    hashed = measure(wheel)
    wheel.write_bytes(wheel.read_bytes() + b"\0")
    with pytest.raises(BundleError, match="changed while it was being bundled"):
        check_unchanged(package.file, hashed, wheel)


def test_a_changed_wheel_does_not_enter_a_mirror(index):
    index.add_tools()
    index.add("app", "1")
    wheelhouse.bundle(["app"], output="out")
    [wheel] = Path("out/wheels").glob("app-*")
    wheel.chmod(0o644)
    wheel.write_bytes(bytes(wheel.stat().st_size))
    assert f"changed: wheels/{wheel.name}" in cli("mirror", "out", "--into", "mirror", status=1).stderr
    assert not list(Path().glob("mirror/**/app-*"))


def test_a_private_key_is_not_taken_for_the_signers(index):
    index.add_tools()
    wheelhouse.bundle([str(write_wheel(Path("links"), "app", "1"))], output="out")
    Path("out/SHA256SUMS.sig").write_text("any", encoding="utf-8")
    Path("key").write_text("-----BEGIN OPENSSH PRIVATE KEY-----\n", encoding="utf-8")
    assert "key is a private key" in cli("verify", "out", "--signers", "key", status=1).stderr
