"""Writing tar and zip, and unpacking them safely."""

import hashlib
import io
import os
import random
import stat
import tarfile
import time
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from tests.support.tools import program, run
from wheelhouse.api.merge import merge
from wheelhouse.bundling.output.archives import write_zip
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.offline.bundle.members import Archive
from wheelhouse.offline.bundle.opening import Bundle
from wheelhouse.offline.bundle.scratch import scratch
from wheelhouse.offline.system.failure import Failure

forms = pytest.mark.parametrize("suffix", [".tar", ".zip"])


@pytest.mark.full
@forms
def test_the_usual_tools_unpack_it(make, suffix):
    made = make("folder")
    assert merge("folder", output=f"x{suffix}").digest == made.digest
    Path("out").mkdir()
    unpack = ["tar", "-xf", "x.tar", "-C", "out"] if suffix == ".tar" else [program("unzip"), "x.zip", "-d", "out"]
    assert run(*unpack).stderr == ""
    run("sha256sum", "-c", "SHA256SUMS", cwd="out")
    assert hashlib.sha256(Path("out/SHA256SUMS").read_bytes()).hexdigest() == made.digest


@forms
def test_times_modes_and_names_do_not_reach_the_bytes(make, suffix, monkeypatch):
    make("folder")
    merge("folder", output=f"a{suffix}")
    before = os.umask(0o077)
    monkeypatch.setattr(time, "time", lambda: 2e9)
    try:
        merge("folder", output=f"elsewhere/b{suffix}")
    finally:
        os.umask(before)
    assert Path(f"a{suffix}").read_bytes() == Path(f"elsewhere/b{suffix}").read_bytes()


class Holes(io.FileIO):
    """Leaves long runs of zeros unwritten."""

    def write(self, data):
        if len(data) < 2**20 or data != bytes(len(data)):
            return super().write(data)
        self.seek(len(data), io.SEEK_CUR)
        return len(data)


class Zeros(io.RawIOBase):
    """Stands for the path of a large file, which would fill the page cache."""

    st_size = left = 2**32 + 5

    def stat(self):
        return self

    def open(self, mode):
        return self

    def read(self, size):
        size = min(size, self.left)
        self.left -= size
        return bytes(size)


@pytest.mark.full
def test_a_zip_past_four_gigabytes_in_constant_memory():
    Path("z").write_bytes(b"after")
    tracemalloc.start()
    with Holes("x", "w") as file:
        write_zip(file, [("a", Zeros()), ("z", Path("z"))])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with open("x", "rb") as file:
        archive = Archive(file, "x")
        assert (archive.sizes["a"], archive.read("z")) == (Zeros.st_size, b"after")
    assert peak < 10 * 2**20
    os.unlink("x")


@pytest.mark.parametrize(
    ("name", "kind", "said"),
    [
        ("../escaped", tarfile.REGTYPE, "points outside"),
        ("wheels/../../escaped", tarfile.REGTYPE, "points outside"),
        ("{here}/escaped", tarfile.REGTYPE, "points outside"),
        ("..\\escaped", tarfile.REGTYPE, "points outside"),
        ("C:escaped", tarfile.REGTYPE, "points outside"),
        ("wheels/link", tarfile.SYMTYPE, "a link"),
        ("wheels/link", tarfile.LNKTYPE, "a link"),
        ("wheels/pipe", tarfile.FIFOTYPE, "a device"),
        ("./install.py", tarfile.REGTYPE, "twice"),
    ],
)
@forms
def test_an_unsafe_member_is_refused(make, suffix, name, kind, said, tmp_path):
    make("folder")
    merge("folder", output=f"x{suffix}")
    name = name.format(here=tmp_path)
    if suffix == ".tar":
        with tarfile.open("x.tar", "a") as archive:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, "../escaped"
            archive.addfile(entry)
    else:
        with zipfile.ZipFile("x.zip", "a") as archive:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG if kind == tarfile.REGTYPE else stat.S_IFLNK) << 16
            archive.writestr(entry, "../escaped")
    with pytest.raises(BundleError, match=said):
        merge(f"x{suffix}", output="out")
    assert not list(tmp_path.rglob("*escaped")) and not Path("out").exists()


@forms
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.99])
def test_a_cut_archive_is_called_damaged(make, suffix, share):
    make("folder")
    path = merge("folder", output=f"x{suffix}").path
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(Failure, match="damaged"):
        Bundle(str(path))


@forms
def test_a_changed_member_is_named(make, suffix):
    make("folder")
    path = merge("folder", output=f"x{suffix}").path
    path.write_bytes(path.read_bytes().replace(b"VERSION = '1.10.0'", b"VERSION = '6.66.0'"))
    with Bundle(str(path)) as bundle:
        assert bundle.check().problems() == ["changed: wheels/six-1.10.0-py2.py3-none-any.whl"]


@pytest.mark.parametrize("command", [["-czf", "own.tgz", "folder"], ["-cf", "own.tgz", "-C", "folder", "."]])
def test_a_folder_packed_by_hand_is_read(make, command):
    made = make("folder")
    run("tar", *command)
    assert merge("own.tgz", output="out").digest == made.digest


def test_only_a_bundle_is_replaced(make):
    make("folder")
    Path("notes.txt").write_bytes(b"mine")
    run("tar", "-cf", "mine.tar", "notes.txt")
    merge("folder", output="x.tar")
    merge("folder", output="x.tar")
    run("tar", "-rf", "x.tar", "notes.txt")
    for name in ("mine.tar", "x.tar"):
        before = Path(name).read_bytes()
        with pytest.raises(BundleError, match="will not overwrite"):
            merge("folder", output=name)
        assert Path(name).read_bytes() == before
    with pytest.raises(UsageError, match=r"\.tar or \.zip"):
        merge("folder", output="x.tar.gz")


def test_a_large_archive_is_unpacked_beside_the_destination(tmp_path, monkeypatch):
    monkeypatch.delenv("TMPDIR", raising=False)
    with scratch(10**8, str(tmp_path / "new" / "env")) as folder:
        assert Path(folder).parents[1] == tmp_path
    assert not list(tmp_path.iterdir())


def test_with_no_room_each_place_is_named(tmp_path):
    with pytest.raises(Failure, match="not enough space") as caught, scratch(10**18, "env"):
        pass
    assert any(problem.startswith(f"{tmp_path} has ") for problem in caught.value.problems)


def test_what_a_killed_run_unpacked_is_swept_but_not_a_live_one(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    dead = tmp_path / ".wheelhouse-unpacked-dead"
    dead.mkdir()
    with scratch(0) as live:
        for each in (dead, Path(live).parent):
            os.utime(each, (0, 0))
        with scratch(0):
            assert Path(live).is_dir() and not dead.exists()


@forms
def test_no_damage_ends_in_a_traceback(make, suffix):
    make("folder")
    content, chance = merge("folder", output=f"x{suffix}").path.read_bytes(), random.Random(8)
    for _ in range(40):
        damaged = bytearray(content)
        for _ in range(3):  # the headers are at the two ends
            damaged[chance.choice([1, -1]) * chance.randrange(chance.choice([40, 6000]))] = chance.randrange(256)
        Path(f"y{suffix}").write_bytes(damaged)
        try:
            assert merge(f"y{suffix}", output="out").digest
        except BundleError:
            continue
        run("diff", "-r", "folder/wheels", "out/wheels")
