"""Test systems in the real podman, and in the real Docker where its daemon is installed."""

import os
import shutil
from pathlib import Path

import pytest

from tests.sandbox.engines import started
from tests.sandbox.images import entered, layer, printed, shell_members, write_image
from tests.support.tools import run
from wheelhouse.cache.store import Cache
from wheelhouse.errors import OfflineError
from wheelhouse.observer import Observer
from wheelhouse.sandbox import linux, stand_in
from wheelhouse.sandbox.engine import Engine, find_engine
from wheelhouse.sandbox.shell import Bind
from wheelhouse.targets.names import parse_target

pytestmark = pytest.mark.full
NAME = "localhost/server:8"


@pytest.fixture(scope="module", params=["podman", "docker"])
def running(request):
    if request.param == "docker" and not shutil.which("dockerd"):
        pytest.skip("this test needs dockerd")
    with started(request.param) as (program, env):
        yield Engine(request.param, program), env


@pytest.fixture(scope="module")
def shell():
    return shell_members()


@pytest.fixture
def ask(running, shell, monkeypatch):
    """Runs the engine's command line. The engine has the user's image NAME, and is the only way into a test system."""

    def forbidden(scratch):
        raise linux.NoWayError("this machine allows no sandbox")

    def ask(*words):
        return run(engine.program, *words).stdout.split()

    engine, env = running
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(linux, "check_host", forbidden)
    monkeypatch.setattr(stand_in, "find_engine", lambda image=None: engine)
    Path("own.tar").write_bytes(layer({**shell, "etc/name": b"own"}))
    ask("import", "own.tar", NAME)
    before = sorted(ask("images", "--format", "{{.Repository}}:{{.Tag}}={{.ID}}"))
    yield ask
    assert ask("ps", "--all", "--quiet") == []
    assert sorted(ask("images", "--format", "{{.Repository}}:{{.Tag}}={{.ID}}")) == before
    ask("rmi", NAME)


def test_binds_and_the_host_name(ask):
    folder = Path('a, "b":c')
    folder.mkdir()
    (folder / "data").write_text("data ", encoding="utf-8")
    with entered(NAME, [Bind(folder, f"/wheelhouse/{mode}", mode) for mode in ("read", "view", "write")]) as sandbox:
        script = "echo more >> view/data; cat view/data /etc/name > write/seen; echo > read/data"
        assert "Read-only" in sandbox.run(["sh", "-c", script], cwd="/wheelhouse").output
        name = sandbox.run(["cat", "/proc/sys/kernel/hostname"]).output.strip()
        assert ["127.0.0.1", name] in map(str.split, sandbox.run(["cat", "/etc/hosts"]).output.splitlines())
    assert [path.read_text(encoding="utf-8") for path in sorted(folder.iterdir())] == ["data ", "data more\nown"]


def test_an_archive_does_not_take_the_name_of_the_users_image(ask, shell):
    Path("other.tar").write_bytes(layer({**shell, "etc/name": b"other"}))
    ask("tag", NAME, "localhost/aside:1")
    ask("import", "other.tar", NAME)
    ask("save", "--output", "saved.tar", NAME)
    ask("rmi", NAME)
    ask("tag", "localhost/aside:1", NAME)
    ask("rmi", "localhost/aside:1")
    assert [printed(name, "cat /etc/name") for name in ("saved.tar", "other.tar", NAME)] == ["other", "other", "own"]


def test_an_archive_of_the_users_own_image_leaves_that_image(ask):
    ask("save", "--output", "saved.tar", NAME)
    with stand_in.open_stand_in("saved.tar", Cache(Path("cache")), Observer()) as opened:
        assert (opened.folder() / "etc/name").read_bytes() == b"own"


def test_an_oci_folder(ask, running, shell):
    if running[0].name == "docker":
        pytest.skip("Docker loads this layout only from version 25 on")
    write_image("oci", [layer({**shell, "etc/name": b"oci"})])
    assert printed("oci", "cat /etc/name") == "oci"


def test_an_image_for_another_cpu_is_not_used(ask):
    assert printed(NAME, "cat /etc/name", offline=True, targets=[parse_target("debian12")]) == "own"
    with pytest.raises(OfflineError, match="linux/arm64"):
        printed(NAME, "true", offline=True, targets=[parse_target("debian12-aarch64")])


@pytest.mark.parametrize("running", ["podman"], indirect=True)  # Docker's daemon has no network
def test_downloading_for_another_cpu_leaves_the_name_with_the_users_image(ask, running, request, monkeypatch):
    engine, path = running[0], os.environ["PATH"]
    address = request.getfixturevalue("registry")
    Path("registries.conf").write_text(f'[[registry]]\nlocation = "{address}"\ninsecure = true\n', encoding="utf-8")
    monkeypatch.setenv("CONTAINERS_REGISTRIES_CONF", os.path.abspath("registries.conf"))
    monkeypatch.setenv("PATH", path)
    name = f"{address}/server:8"
    ask("import", "--arch", "arm64", "own.tar", name)
    ask("push", name)
    ask("rmi", name)
    ask("tag", NAME, name)
    image = engine.pulled(name, "arm64", offline=False)
    assert (engine.inspect(image.name)[1], engine.inspect(name)) == ("arm64", engine.inspect(NAME))
    ask("rmi", name, image.name)


def test_an_engine_that_is_not_running_is_skipped(ask, running, monkeypatch):
    engine = running[0]
    Path("bin").mkdir()
    Path("bin", engine.name).symlink_to(engine.program)
    Path("bin", "podman" if engine.name == "docker" else "docker").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", os.path.abspath("bin") + os.pathsep + os.environ["PATH"])
    assert find_engine().name == engine.name
