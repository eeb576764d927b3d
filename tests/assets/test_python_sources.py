"""Which Python `--with-python` carries. None of these is run."""

import struct
import sys
import tarfile
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.pythons import add_package, packed
from tests.assets.support import contents, write
from tests.support.tools import run, target_of
from wheelhouse.errors import FetchError, InputError, ResolutionError, UsageError
from wheelhouse.host.zstd import zstd
from wheelhouse.targets.reading import read_targets
from wheelhouse.targets.with_python import names_with_python, with_python


@pytest.fixture
def channel():
    add_package("pip", "1", subdir="noarch", noarch="python")
    add_package("openssl", "3.0")
    add_package("python", "3.12.1", ["openssl", "pip", "__glibc >=2.17"], timestamp=1_600_000_000_000)
    add_package("python", "3.12.9", ["openssl", "pip", "__glibc >=2.28"], timestamp=1_700_000_000_000)


def bundle(*targets, source="./channel", output="b", version="3.12", **options):
    options = {"with_python": version, "python_from": source, "retries": 0, **options}
    return wheelhouse.bundle(targets=targets, output=output, **options)


def parts(result):
    return [f"{part.name} {part.version}" for python in result.cargo.of("python") for part in python.parts]


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("centos7", "centos7-py3.12"),
        ("ubuntu-22.04-aarch64", "ubuntu-22.04-py3.12-aarch64"),
        ("centos7-py3.6-x86_64", "centos7-py3.12-x86_64"),
        ("windows", "windows-py3.12"),
        ("windows-arm64", "windows-py3.12-arm64"),
        ("cp27mu-manylinux2014_x86_64", "cp312-manylinux_2_17_x86_64"),
    ],
)
def test_a_target_keeps_its_system_and_takes_the_python(given, name):
    assert with_python(read_targets(names_with_python([given], "3.12")), "3.12") == read_targets([name])


def test_it_is_solved_for_the_oldest_glibc_and_the_packages_for_its_patch_level(channel, index):
    index.add_tools()
    index.add("app", "1.0")
    index.add("app", "2.0", python=">=3.12.8")
    new, both = bundle("rhel9", requirements=["app"]), bundle("rhel9", "centos7", requirements=["app"], output="c")
    assert parts(new) == ["python 3.12.9", "openssl 3.0"] and parts(both) == ["python 3.12.1", "openssl 3.0"]
    assert [result.closures[0].packages[0].version for result in (new, both)] == ["2.0", "1.0"]
    (python,) = new.cargo.for_target("rhel9-py3.12").of("python")
    assert python.libraries == ("libopenssl.so.1", "libpython.so.1")
    with tarfile.open(Path("b", python.path)) as archive:
        assert "python/licenses/openssl/LICENSE" in archive.getnames()
    assert parts(bundle("rhel9", exclude_newer="2021-01-01", output="d"))[0] == "python 3.12.1"
    assert "sh install.sh" in run(sys.executable, "b/install.py", "--venv", "env", status=1).stderr


def test_it_is_pinned_and_reproducible(channel):
    first = bundle("rhel9")
    assert bundle("rhel9", output="again", no_cache_dir=True).digest == first.digest
    add_package("openssl", "3.1")
    assert bundle("rhel9", no_cache_dir=True).digest == first.digest
    delta = bundle("rhel9", since=["b"], output="delta")
    assert parts(delta) == parts(first) and "install.sh" in contents("delta") and not Path("delta/python").exists()
    moved = bundle("rhel9", upgrade_packages=["python"])
    assert "openssl 3.1" in parts(moved) and not moved.warnings


def test_a_channel_by_name_comes_through_the_cache(channel, site, monkeypatch):
    for name, content in contents("channel").items():
        is_packed = name == "linux-64/repodata.json"
        site.put(f"t/secret/ours/{name}{'.zst' * is_packed}", zstd.compress(content) if is_packed else content)
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", f"{site.root}/t/secret")
    online = bundle("rhel9", source="ours")
    assert online.cargo.items[0].sources == (f"{site.root}/ours",)
    site.log.clear()
    assert bundle("rhel9", source="ours", offline=True, output="c").digest == online.digest and not site.log


def test_what_a_channel_cannot_give_is_explained(channel):
    with pytest.raises(ResolutionError, match=r"(?s)has no Python 3\.13 for rhel9.*--python-from"):
        bundle("rhel9", version="3.13")
    with pytest.raises(ResolutionError, match=r"(?s)no packages for musl.*python-build-standalone"):
        bundle("cp312-musllinux_1_2_x86_64")
    with pytest.raises(FetchError, match="not a conda channel for win-64"):
        bundle("windows")
    with pytest.raises(UsageError, match="no such folder"):
        bundle("rhel9", source="./chanel")
    with pytest.raises(UsageError, match=r"Write it as 3\.12"):
        bundle("rhel9", version="312")
    write({"channel/linux-64/openssl-3.0-0.tar.bz2": b"other"})
    with pytest.raises(FetchError, match="does not match its hash"):
        bundle("rhel9")


def standalone(name, program, content):
    header = b'#define PY_VERSION      "3.12.7"\n'
    write({name: packed({f"python/{program}": content, "python/include/python3.12/patchlevel.h": header})})
    return name


def test_each_target_takes_the_archive_that_fits_it():
    here = target_of(sys.executable)
    linux = standalone("a.tar.gz", "bin/python3.12", Path("/bin/sh").resolve().read_bytes())
    windows = standalone("b.tar.gz", "python.exe", b"MZ" + struct.pack("<58xI4xH", 64, 0x8664))
    result = bundle(here, "windows", source=[windows, linux])
    assert [python.parts[0].file for python in result.cargo.items] == [linux, windows]
    assert contents("b").keys() >= {"install.sh", "install.cmd", "python/python-3.12.7-windows-amd64.cab"}
    with pytest.raises(ResolutionError, match=r"(?s)b\.tar\.gz is for windows on amd64.*a\.tar\.gz is for glibc"):
        bundle("cp312-musllinux_1_2_x86_64", source=[windows, linux])
    with pytest.raises(ResolutionError, match=r"a\.tar\.gz is Python 3\.12\.7"):
        bundle(here, source=linux, version="3.11")
    with pytest.raises(ResolutionError, match=r"a\.tar\.gz needs glibc 2\.\d+"):
        bundle("cp312-manylinux_2_5_x86_64", source=linux)


@pytest.mark.parametrize(
    "content",
    [b"", packed({"a": bytes(9999)})[:-30], packed({"../a": b""}), packed({"a": b""})],
    ids=["empty", "cut", "escapes", "other"],
)
def test_an_archive_that_is_no_python_is_refused(content):
    write({"python.tar.gz": content})
    with pytest.raises(InputError, match=r"(?s)python\.tar\.gz.*install_only"):
        bundle("rhel9", source="python.tar.gz")
