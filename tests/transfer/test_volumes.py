import os
import sys
from pathlib import Path

import pytest

from tests.support.tools import python, run
from wheelhouse.api.merge import merge
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.job.options import PackingOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.observer import Observer


def spoil(path):
    content = bytearray(Path(path).read_bytes())
    content[len(content) // 2] ^= 1
    Path(path).write_bytes(content)


@pytest.mark.parametrize("suffix", ["tar", "zip"])
def test_cat_gives_the_unsplit_archive(folder, suffix):
    merge("folder", output=f"whole.{suffix}")
    made = merge("folder", output=f"x.{suffix}", split="100kB")
    sizes = [path.stat().st_size for path in made.files[:-2]]
    assert len(sizes) > 10 and set(sizes[:-1]) == {100_000} and 0 < sizes[-1] <= 100_000
    run("sh", "-c", f"cat x.{suffix}.* | cmp - whole.{suffix} && sha256sum -c x-{suffix}.sha256")
    for name in (f"x.{suffix}.001", f"x.{suffix}.002", f"x.{suffix}"):
        assert merge(name, output="out").digest == folder.digest


@pytest.mark.full
@pytest.mark.parametrize(("version", "suffix"), [("2.7", "tar"), ("2.7", "zip"), ("3.6", "zip"), ("3.13", "tar")])
def test_the_join_script_stands_alone(folder, version, suffix):
    merge("folder", output=f"光盘 1/包.{suffix}", split="500kB")
    os.unlink(f"光盘 1/包-{suffix}.sha256")
    script = Path(f"光盘 1/包-{suffix}-join.py")
    assert script.stat().st_size < 20_000
    run(python(version), "-E", "-S", script, env={"LC_ALL": "C"})
    run("diff", "-r", "-x", "__main__.py", "folder", "包")
    assert "not empty" in run(python(version), script, status=1).stderr


def test_each_bad_volume_is_named(folder):
    last = merge("folder", output="x.tar", split="200kB").files[-3]
    spoil("x.tar.003")
    os.truncate("x.tar.005", 10)
    os.unlink("x.tar.001")
    last.unlink()
    named = ("missing: x.tar.001", "damaged: x.tar.003", "damaged: x.tar.005", f"missing: {last.name}")
    with pytest.raises(BundleError) as caught:
        merge("x.tar.001", output="out")
    assert caught.value.problems == named
    assert "\n  ".join(named) in run(sys.executable, "x-tar-join.py", "out", status=1).stderr
    assert not Path("out").exists()


def test_without_the_checksums_gaps_are_still_found(folder):
    last = merge("folder", output="x.tar", split="1MB").files[-3]
    os.unlink("x-tar.sha256")
    assert merge("x.tar.001", output="out").digest == folder.digest
    last.rename("aside")
    with pytest.raises(BundleError, match=f"{last.name} may be missing"):
        merge("x.tar.001", output="out")


def test_splitting_again_leaves_nothing_stale(folder):
    for split in ("100kB", "1MB", None, "500kB"):
        made = merge("folder", output="disc/x.tar", split=split)
        assert sorted(os.listdir("disc")) == sorted(path.name for path in made.files)


def test_volumes_of_something_else_stay(folder):
    Path("x.tar.001").write_bytes(b"my backup")
    with pytest.raises(BundleError, match="will not overwrite"):
        merge("folder", output="x.tar", split="1MB")
    assert Path("x.tar.001").read_bytes() == b"my backup"


def test_limits(folder):
    with pytest.raises(BundleError, match="limit of 999"):
        merge("folder", output="x.tar", split="1kB")
    with pytest.raises(UsageError, match="-o is a folder"):
        merge("folder", output="x", split="1MB")
    assert not list(Path().glob("*x*"))


@pytest.mark.parametrize(
    ("text", "size"), [("100MB", 10**8), ("100m", 10**8), ("4.7 GB", 47 * 10**8), ("25MiB", 25 << 20), (4096, 4096)]
)
def test_sizes(text, size):
    assert read_options(PackingOptions, {"split": text}, Observer()).split == size


@pytest.mark.parametrize("text", ["", "0", "100", "-5MB", "MB", "1e9", "10 parsecs"])
def test_what_is_no_size(text):
    with pytest.raises(UsageError):
        read_options(PackingOptions, {"split": text}, Observer())
