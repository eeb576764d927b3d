"""What a bundle holds, and that it appears whole or not at all."""

import hashlib
import io
import json
import os
import random
import sys
import zipfile
from pathlib import Path

import pytest

import wheelhouse
from tests.support import tools
from tests.support.wheels import metadata_of, wheel_bytes
from wheelhouse.errors import BadWheelError, BundleError


@pytest.fixture(autouse=True)
def app(index):
    index.add_tools()
    index.add("app", "1.0", ["lib>=1", "base"])
    index.add("lib", "1.0", ["base<3"])
    index.add("base", "2.0")


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def leftovers():
    return sorted(set(os.listdir()) - {"cache"})


@pytest.mark.full
def test_the_layout_and_the_digest():
    result = wheelhouse.bundle(["app"], output="out", targets=["ubuntu22.04", "centos7"])
    files = contents("out")
    assert {name.partition("/")[0] for name in files} == {
        *("install.py", "README.txt", "manifest.json", "SHA256SUMS", "wheels", "tools"),
        *("pylock.ubuntu22_04.toml", "requirements.ubuntu22_04.txt", "pylock.centos7.toml", "requirements.centos7.txt"),
    }
    assert {"tools/pip-20.3.4-py2.py3-none-any.whl", "tools/virtualenv-16.7.12-py2.py3-none-any.whl"} < files.keys()
    assert (result.digest, result.size) == (
        hashlib.sha256(files["SHA256SUMS"]).hexdigest(),
        sum(map(len, files.values())),
    )
    checked = tools.run(tools.program("sha256sum"), "-c", "SHA256SUMS", cwd="out").stdout
    assert checked.count(": OK") == len(files) - 1
    pins = [line.split()[0] for line in files["requirements.centos7.txt"].decode().splitlines() if "==" in line]
    assert pins == ["base==2.0", "lib==1.0", "app==1.0"]


@pytest.mark.full
def test_the_same_inputs_give_the_same_bytes_from_any_cache():
    for name, cache, seed in (("one", "cold", "1"), ("two", "colder", "2"), ("three", "cold", "3")):
        tools.wheelhouse("bundle", "app", "-o", name, "--cache-dir", cache, env={"PYTHONHASHSEED": seed})
    assert contents("one") == contents("two") == contents("three")


def test_a_changed_bundle_does_not_reach_the_next(index):
    wheelhouse.bundle(["app"], output="one")
    with open("one/wheels/lib-1.0-py2.py3-none-any.whl", "ab") as wheel:
        wheel.write(b"!")
    wheelhouse.bundle(["app"], output="two")
    assert wheelhouse.verify("one").changed == ("wheels/lib-1.0-py2.py3-none-any.whl",)
    assert wheelhouse.verify("two").ok
    assert len(index.asked_for("lib-1.0-py2.py3-none-any.whl")) == 1


def test_a_bundle_replaces_a_bundle_but_a_failure_does_not(index):
    wheelhouse.bundle(["app"], output="out")
    before = contents("out")
    index.add("gone", "1")
    index.intercept = lambda request: request.path.endswith("gone-1-py2.py3-none-any.whl") and request.answer(404)
    tools.wheelhouse("bundle", "app", "gone", "-o", "out", status=1)
    assert (contents("out"), leftovers()) == (before, ["out"])
    wheelhouse.bundle(["base"], output="out")
    assert (os.listdir("out/wheels"), leftovers()) == (["base-2.0-py2.py3-none-any.whl"], ["out"])


@pytest.mark.parametrize("bundle_first", [False, True])
def test_the_users_files_are_never_overwritten(bundle_first):
    if bundle_first:
        wheelhouse.bundle(["app"], output="out")
    Path("out/notes").mkdir(parents=True)
    Path("out/notes/approval.txt").write_text("signed", encoding="utf-8")
    before = contents("out")
    with pytest.raises(BundleError, match="will not overwrite out"):
        wheelhouse.bundle(["app"], output="out")
    assert contents("out") == before


@pytest.mark.parametrize("size", [0, 2**20])
def test_the_wheel_has_the_last_word_over_its_index(index, size):
    """A small wheel is fetched at once, so its index is not asked for the metadata."""
    index.add("lib", "1.0", ["base<3"], files={"lib/data.bin": random.Random(0).randbytes(size)})
    index.files["lib-1.0-py2.py3-none-any.whl"].metadata = metadata_of(wheel_bytes("lib", "1.0", ["phantom"]))
    index.add("phantom", "1")
    result = wheelhouse.bundle(["lib"], output="out")
    assert sorted(os.listdir("out/wheels")) == ["base-2.0-py2.py3-none-any.whl", "lib-1.0-py2.py3-none-any.whl"]
    warned = any("differs from the wheel's; using the wheel's metadata" in text for text in result.warnings)
    assert warned == bool(index.asked_for("lib-1.0-py2.py3-none-any.whl.metadata")) == bool(size)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"bad-1.dist-info/WHEEL": "Wheel-Version: 2.0\n"}, "wheel format 2.0"),
        ({"other-1.dist-info/METADATA": ""}, "2 .dist-info folders"),
        ({"../../outside.py": ""}, "point outside"),
    ],
)
def test_a_wheel_that_pip_would_refuse_stops_the_bundle(index, files, cause):
    index.add("bad", "1", files=files)
    with pytest.raises(BadWheelError, match=cause):
        wheelhouse.bundle(["bad"], output="out")
    assert leftovers() == []


def test_a_wheel_that_is_damaged_inside_stops_the_bundle(index):
    content = wheel_bytes("bad", "1", files={"bad/data.txt": "intact"}).replace(b"intact", b"broken")
    assert zipfile.ZipFile(io.BytesIO(content)).testzip()
    Path("bad-1-py3-none-any.whl").write_bytes(content)
    with pytest.raises(BadWheelError, match=r"bad/data\.txt"):
        wheelhouse.bundle(["bad-1-py3-none-any.whl"], output="out")


def test_without_pip_on_the_index_the_hosts_own_is_carried_if_it_suits(index):
    index.files = {name: entry for name, entry in index.files.items() if entry.project not in ("pip", "virtualenv")}
    result = wheelhouse.bundle(["app"], output="out", targets=[tools.target_of(sys.executable), "centos7"])
    assert len(list(Path("out/tools").glob("pip-*.whl"))) == 1
    assert [warning.partition(" was found")[0] for warning in result.warnings] == [
        "no pip for centos7",
        "no virtualenv for centos7",
    ]


def test_show_and_why_read_bundles_and_locks():
    wheelhouse.bundle(["app"], output="out", targets=["debian12"])
    wheelhouse.lock(["app"], output="locks", targets=["debian12"])
    for place in ("out", "locks"):
        tree = tools.wheelhouse("show", place, "--tree").stdout
        assert "  app 1.0\n    base 2.0\n    lib 1.0 (lib>=1)\n      base 2.0 (base<3)" in tree
        chains = json.loads(tools.wheelhouse("why", "BASE", place, "--format", "json").stdout)["targets"][0]["chains"]
        assert [[step["requirement"] for step in chain] for chain in chains] == [
            ["app", "base"],
            ["app", "lib>=1", "base<3"],
        ]
    assert "Did you mean base?" in tools.wheelhouse("why", "bass", "out", status=1).stderr


@pytest.mark.parametrize("name", ["manifest.json", "pylock.debian12.toml"])
def test_a_newer_format_is_refused(name):
    wheelhouse.bundle(["app"], output="out", targets=["debian12"])
    path = Path("out", name)
    old, sums = path.read_bytes(), Path("out/SHA256SUMS")
    path.write_bytes(old.replace(b'_version": 3', b'_version": 4').replace(b"_version = 2", b"_version = 3"))
    before, after = (hashlib.sha256(content).hexdigest().encode() for content in (old, path.read_bytes()))
    sums.write_bytes(sums.read_bytes().replace(before, after))
    with pytest.raises(wheelhouse.WheelhouseError, match="newer format"):
        wheelhouse.show("out" if name.endswith("json") else path)


def test_the_library_prints_nothing(capfd):
    wheelhouse.bundle(["app[typo]"], output="out")
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_bars_and_a_pipe_gets_lines():
    piped = tools.wheelhouse("bundle", "app", "-o", "one").stderr
    assert "fetched app-1.0-py2.py3-none-any.whl" in piped
    assert "\x1b" not in piped
    on_terminal = "import pty, sys; pty.spawn([sys.executable, '-m', 'wheelhouse', *sys.argv[1:]])"
    arguments = ("bundle", "app", "-o", "two", "--cache-dir", "cold")
    shown = tools.run(sys.executable, "-c", on_terminal, *arguments, env={"TERM": "xterm"}, stdin="").stdout
    assert "MB" in shown.partition("Digest")[0].partition("in all")[2]
    assert "fetched" not in shown
