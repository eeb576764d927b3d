"""Refusals that prevent the loss of a user's files, or an install of something that was not checked."""

import shutil
import zipfile
from pathlib import Path

import pytest

import wheelhouse
from tests.installer.servers import install, make_bundle, site, snapshot
from tests.support import tools
from tests.support.wheels import write_wheel


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """Two bundles, of lib 1.0 and lib 2.0."""
    folder = tmp_path_factory.mktemp("guards")
    for version in ("1.0", "2.0"):
        write_wheel(folder, "lib", version)
    return [make_bundle(folder / f"v{major}", folder, f"lib=={major}.0") for major in (1, 2)]


@pytest.fixture
def bundle(versions):
    return Path(shutil.copytree(versions[0], "bundle"))


def test_a_damaged_list_of_hashes_installs_nothing(bundle):
    sums = bundle / "SHA256SUMS"
    sums.write_bytes(b"zz" + sums.read_bytes()[2:])
    assert "line 1 of" in install(bundle, "--venv", "env", status=1).stderr
    assert not Path("env").exists()


def test_a_list_of_hashes_cannot_name_a_file_outside_the_bundle(bundle):
    with (bundle / "SHA256SUMS").open("a", encoding="utf-8") as sums:
        sums.write(f"{'0' * 64}  ../outside\n")
    assert "refers to a file outside" in install(bundle, "--verify", status=1).stderr


@pytest.mark.parametrize("digest", ["", "sha256:", "abc"])
def test_an_empty_or_short_digest_does_not_skip_the_check(bundle, digest):
    """A script may pass a variable that is not set."""
    install(bundle, "--venv", "env", "--expect-digest", digest, status=2)
    assert not Path("env").exists()


def test_a_signature_that_cannot_be_checked_is_not_accepted(bundle):
    (bundle / "SHA256SUMS.sig").write_text(
        "-----BEGIN SSH SIGNATURE-----\nAAAA\n-----END SSH SIGNATURE-----\n", "utf-8"
    )
    Path("signers").write_text("release@example.com ssh-ed25519 AAAA\n", encoding="utf-8")
    refused = install(bundle, "--venv", "env", "--signers", "signers", env={"PATH": "empty"}, status=1)
    assert "cannot run ssh-keygen" in refused.stderr
    assert not Path("env").exists()


def test_a_wheel_that_changed_inside_an_archive_is_not_merged_or_mirrored(bundle, versions):
    with zipfile.ZipFile("changed.zip", "w") as archive:
        for path in filter(Path.is_file, sorted(bundle.rglob("*"))):
            extra = b"!" if path.parent.name == "wheels" else b""
            archive.writestr(path.relative_to(bundle).as_posix(), path.read_bytes() + extra)
    with pytest.raises(wheelhouse.WheelhouseError, match=r"changed: .*lib-1\.0"):
        wheelhouse.merge(["changed.zip"], output="merged")
    assert not Path("merged").exists()
    wheelhouse.mirror([versions[1]], into="mirror")
    before = wheelhouse.inventory("mirror")
    with pytest.raises(wheelhouse.WheelhouseError, match=r"changed: .*lib-1\.0"):
        wheelhouse.mirror(["changed.zip"], into="mirror")
    assert wheelhouse.inventory("mirror") == before


def test_keeping_no_versions_does_not_empty_a_mirror(bundle):
    wheelhouse.mirror([bundle], into="mirror")
    before = snapshot("mirror")
    with pytest.raises(wheelhouse.WheelhouseError, match="would empty the mirror"):
        wheelhouse.mirror([], into="mirror", keep=0)
    assert snapshot("mirror") == before


@pytest.mark.parametrize("output", [".", "notes"])
def test_a_bundle_does_not_replace_the_current_folder_or_a_file(bundle, output):
    Path("notes").write_text("mine", encoding="utf-8")
    with pytest.raises(
        wheelhouse.WheelhouseError, match=r"cannot be replaced by a bundle|will not overwrite|is a file"
    ):
        wheelhouse.bundle(["lib"], no_index=True, find_links=[bundle / "wheels"], output=output)
    assert Path("notes").read_text(encoding="utf-8") == "mine"


def test_a_report_does_not_overwrite_what_it_reads(bundle):
    before = snapshot(bundle)
    lock = shutil.copy(next(bundle.glob("pylock.*.toml")), "pylock.toml")
    assert "would change the bundle" in tools.wheelhouse("sbom", bundle, "-o", bundle / "sbom.json", status=2).stderr
    assert "would overwrite" in tools.wheelhouse("sbom", lock, "-o", lock, status=2).stderr
    assert snapshot(bundle) == before
    assert Path(lock).read_bytes() == next(bundle.glob("pylock.*.toml")).read_bytes()


def test_damaged_records_stop_a_rollback_before_it_changes_anything(versions):
    for each in versions:
        install(each, "--venv", "env", "--no-compile")
    before = snapshot(site())
    (note,) = Path("env").glob("**/previous/*.json")
    note.write_text("{", encoding="utf-8")
    assert "is damaged" in install(versions[1], "--venv", "env", "--rollback", status=1).stderr
    (note.parent.parent / "journal.json").write_text("{", encoding="utf-8")
    assert "journal.json is damaged" in install(versions[0], "--venv", "env", status=1).stderr
    assert snapshot(site()) == before
