"""The carried pip is unpacked ahead of its turn, and starts no other program."""

import os
from pathlib import Path

import pytest

from tests.installer.servers import NEW, install, seen, site

pytestmark = pytest.mark.skipif(
    not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2, reason="needs two cores"
)


def on_start_of(script, code):
    hook = f"import os, sys; {script!r} in str(sys.argv) and exec({code!r}, {{'os': os, 'sys': sys}})\n"
    (site() / "hook.pth").write_text(hook, encoding="utf-8")


def test_pip_is_unpacked_anew_if_the_early_copy_is_not_whole(new, env):
    died = Path("died").absolute()
    on_start_of("unpack_pip", f"os.makedirs(sys.argv[-1] + '/pip'); os.mkdir({str(died)!r}); os._exit(1)")
    install(new, "--venv", env)
    assert died.exists()
    assert seen().items() >= NEW.items() - {("dropped", "1.0")}
    assert not list(env.glob(".wheelhouse/~*"))


def test_pip_runs_no_program_of_the_server(new, env, monkeypatch):
    Path("bin").mkdir()
    for name in ("rustc", "lsb_release"):
        Path("bin", name).write_text(f"#!/bin/sh\n: > '{Path('ran').absolute()}'\n", encoding="utf-8")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}:{os.environ['PATH']}")
    install(new, "--venv", env)
    assert not Path("ran").exists()
