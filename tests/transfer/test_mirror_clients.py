"""docs/mirror.md: pip, uv and Poetry projects install from a mirror without being changed."""

import shlex
from pathlib import Path

import pytest

import wheelhouse
from tests.inputs.lockers import environment, locker
from tests.support.manual import commands
from tests.support.tools import run
from tests.transfer.servers import serve

PROJECT = '[project]\nname = "team"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["app"]\n'
POETRY = '[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "outside"\nurl = "{}"\n'


@pytest.mark.full
@pytest.mark.parametrize(
    ("tool", "lock", "start"),
    [("pip", "requirements.txt", "pip "), ("uv", "uv.lock", "uv "), ("poetry", "poetry.lock", "wheelhouse bundle")],
)
def test_a_locked_project_installs_from_the_mirror(releases, shell, versions, tool, lock, start):
    env = environment(Path("home").absolute(), releases.url) | {"UV_DEFAULT_INDEX": releases.url}
    Path("pyproject.toml").write_text(PROJECT + (POETRY.format(releases.url) if tool == "poetry" else ""), "utf-8")
    if tool == "pip":
        Path(lock).write_text("app==1.0\nlib==1.0\n", "utf-8")
        shell("python3 -m venv .venv")
    else:
        run(locker(tool), "lock", env=env)
    releases.add("lib", "2.0")
    wheelhouse.mirror(wheelhouse.stock(["lib"], requirement_files=[lock], output="stock").path, into="m")
    releases.files.clear()
    before = Path(lock).read_bytes(), Path("pyproject.toml").read_bytes()
    (line,) = (line for line in commands("docs/mirror.md") if line.startswith(start))
    with serve("m") as port:
        mirror = f"http://127.0.0.1:{port}/simple/"
        if tool == "uv":  # as the manual says
            run(locker("uv"), "sync", "--locked", "--default-index", mirror, env=env, status=1)
        path = shlex.quote(f"{Path('.venv/bin').absolute()}:{Path(locker('uv')).parent}")
        shell(f"unset VIRTUAL_ENV; export MIRROR={mirror} WHEELHOUSE_CACHE_DIR=inside PATH={path}:$PATH; {line}")
    assert versions("app", "lib", env=".venv") == "1.0 1.0"
    assert (Path(lock).read_bytes(), Path("pyproject.toml").read_bytes()) == before
