import os
import shlex
import sys

import pytest

from tests.support.index import Index
from tests.support.tools import ROOT, program, run


@pytest.fixture(autouse=True, scope="session")
def _no_host_settings(tmp_path_factory):
    """Nothing of this machine's pip, uv or proxy reaches a test, and the default index leads nowhere."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.upper().startswith(("PIP_", "UV_", "WHEELHOUSE_", "COVERAGE_")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        nowhere = tmp_path_factory.mktemp("empty-index").as_uri()
        patch.setenv("PIP_CONFIG_FILE", os.devnull)
        patch.setenv("PIP_INDEX_URL", nowhere)
        patch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
        patch.setenv("PIP_NO_CACHE_DIR", "1")
        patch.setenv("UV_DEFAULT_INDEX", nowhere)
        patch.setenv("UV_NO_CONFIG", "1")
        patch.setenv("UV_NO_CACHE", "1")
        patch.setenv("UV_PYTHON_DOWNLOADS", "never")
        patch.setenv("WHEELHOUSE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, with an empty cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WHEELHOUSE_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def python_cache(tmp_path_factory, monkeypatch):
    """One cache for the tests that bundle a real Python, so that it is packed once."""
    monkeypatch.setenv("WHEELHOUSE_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "python-cache"))


@pytest.fixture
def index(monkeypatch):
    """An empty index on loopback, which is also the default one."""
    with Index() as running:
        monkeypatch.setenv("PIP_INDEX_URL", running.url)
        yield running


@pytest.fixture
def shell(tmp_path):
    """Runs a line in bash, where `wheelhouse` is this checkout. Programs in ./bin come first on PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    script = f'#!/bin/sh\nPYTHONPATH={shlex.quote(str(ROOT))} exec {shlex.quote(sys.executable)} -m wheelhouse "$@"\n'
    (folder / "wheelhouse").write_text(script, encoding="utf-8")
    (folder / "wheelhouse").chmod(0o755)
    (folder / "python3").symlink_to(sys.executable)
    path = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    return lambda line: run(program("bash"), "-ec", line, env=path).stdout
