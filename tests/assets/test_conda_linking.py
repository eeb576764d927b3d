"""What conda packages put into a prefix. The installer runs on the tests' own Python, and the starter is made up."""

import sys
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.conda_channel import add_conda
from tests.support.tools import run

pytestmark = pytest.mark.full  # the installer needs this machine's libzstd


@pytest.fixture(autouse=True)
def _channel():
    add_conda("zstd", "1.5", files={"lib/libzstd.so.1": ""})
    add_conda("python", "3.12.1", ["zstd"], {"bin/python": ""})


def bundle(output, *conda, **options):
    wheelhouse.bundle(conda=conda, channels=["./channel"], targets=["centos7"], output=output, isolated=True, **options)


def install(folder, *words, status=0):
    return run(sys.executable, f"{folder}/install.py", "--venv", "env", *words, status=status)


def add_libraries():
    for name, built in (("libdb", 1_700_000_000_000), ("db", 1_500_000_000), ("olddb", 1_600_000_000_000)):
        add_conda(name, "1", files={f"lib/{name}.1": name, "lib/db.so": f"-> {name}.1", "db.h": name}, built=built)


def winners():
    return {Path("env/lib/db.so").read_text(encoding="utf-8"), Path("env/db.h").read_text(encoding="utf-8")}


def test_the_newer_build_wins_a_shared_file_unless_the_other_depends_on_it():
    add_libraries()
    add_conda("patch", "1", ["libdb"], {"lib/libdb.1": "patched"}, built=1)
    bundle("one", "db", "libdb", "olddb", "patch")
    install("one")
    assert winners() == {"patched", "libdb"}


def test_a_shared_file_follows_the_packages_that_come_and_go():
    add_libraries()
    bundle("one", "olddb")
    bundle("two", "db", since=["one"], add=True)
    bundle("three", "libdb")
    for words, winner in [("one", "olddb"), ("two", "olddb"), ("three", "libdb"), ("one --sync", "olddb")]:
        assert "warning" not in install(*words.split()).stderr and winners() == {winner}
    assert "warning" not in install("one", "--rollback").stderr and winners() == {"libdb"}


def test_the_files_of_a_post_link_script_go_with_its_package():
    script = "mkdir -p made/deep; echo 1 >made/deep/cache; ln -s deep made/link; echo 1 >settings"
    add_conda("base", "1")
    add_conda("tool", "1", files={"bin/.tool-post-link.sh": script})
    add_conda("broken", "1", ["tool"], {"bin/.broken-post-link.sh": "echo 1 >half; exit 1"})
    for name in ("base", "tool", "broken"):
        bundle(f"with-{name}", "base", name)
    install("with-base")
    install("with-broken", status=1)
    assert not any(Path("env", name).exists() for name in ("half", "settings", "made/deep/cache"))
    install("with-tool")
    Path("env/settings").write_text("edited", encoding="utf-8")
    install("with-tool", "--rollback")
    assert not any(Path("env/made").glob("*")) and Path("env/settings").read_text(encoding="utf-8") == "edited"
