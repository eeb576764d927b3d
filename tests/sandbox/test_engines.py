"""podman and docker, as far as a stand-in for their documented commands can show."""

import io
import os
import sys
import tarfile
from pathlib import Path

import pytest

from tests.sandbox.images import entered, layer, printed, shell_members, write_image
from wheelhouse.cache.store import Cache
from wheelhouse.errors import OfflineError
from wheelhouse.observer import Observer
from wheelhouse.sandbox import linux
from wheelhouse.sandbox.layers import unpack_layer
from wheelhouse.sandbox.shell import Bind, SandboxError
from wheelhouse.sandbox.stand_in import open_stand_in

pytestmark = pytest.mark.full
NAME = "registry.example.com/server:8"


@pytest.fixture
def server():
    return layer({**shell_members(), "etc/name": b"server"})


@pytest.fixture(params=["podman", "docker"])
def engine(request, server, only_programs, monkeypatch):
    def forbidden(scratch):
        raise linux.NoWayError("cannot create a sandbox on this machine")

    script = only_programs("bwrap") / request.param
    source = Path(__file__).with_name("fake_engine.py").read_text(encoding="utf-8")
    script.write_text(f"#!{sys.executable}\n{source}", encoding="utf-8")
    script.chmod(0o755)
    for folder in ("images", "containers", f"registry/{NAME.replace('/', '_')}"):
        Path("engine", folder).mkdir(parents=True)
    unpack_layer(io.BytesIO(server), next(Path("engine/registry").iterdir()))
    monkeypatch.setenv("ENGINE_HOME", os.path.abspath("engine"))
    monkeypatch.setattr(linux, "check_host", forbidden)
    yield request.param
    assert not os.listdir("engine/containers")


def test_an_image_by_name_with_each_kind_of_bind(engine):
    with pytest.raises(SandboxError, match="manifest unknown"):
        printed("registry.example.com/absent:1", "true")
    with pytest.raises(OfflineError):
        printed(NAME, "true", offline=True)
    folder = Path('a, "b":c')
    folder.mkdir()
    (folder / "data").write_text("data ", encoding="utf-8")
    with entered(NAME, [Bind(folder, f"/wheelhouse/{mode}", mode) for mode in ("read", "view", "write")]) as sandbox:
        script = "echo more >> view/data; cat view/data /etc/name > write/seen; echo $https_proxy; echo > read/data"
        done = sandbox.run(["sh", "-c", script], cwd="/wheelhouse")
    assert sandbox.way == engine and done.output.startswith("\n") and "Read-only" in done.output
    assert [path.read_text(encoding="utf-8") for path in sorted(folder.iterdir())] == ["data ", "data more\nserver"]


def test_files_are_given_to_the_engine_and_a_root_is_removed_again(engine, server):
    Path("c:").mkdir()
    Path("c:/root.tar").write_bytes(server)
    assert printed("c:/root.tar", "cat /etc/name") == "server"
    assert printed(next(Path("engine/registry").iterdir()), "cat /etc/name") == "server"
    assert not os.listdir("engine/images")
    write_image("made", [server])
    with tarfile.open("image.tar", "w") as archive:
        archive.add("made", ".")
    with open_stand_in("image.tar", Cache(Path("cache")), Observer()) as stand_in:
        assert (stand_in.folder() / "etc/name").read_bytes() == b"server"
