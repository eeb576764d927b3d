import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.tools import air_gap, lacking


@pytest.fixture
def only_programs(tmp_path, monkeypatch):
    """Leaves these programs alone on PATH, so that no container engine of this machine is ever asked."""
    air_gap()
    folder, path = tmp_path / "programs", os.environ["PATH"]
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def allow(*names):
        for name in names:
            (folder / name).symlink_to(shutil.which(name, path=path) or lacking(name))
        return Path(folder)

    return allow


@pytest.fixture
def registry(only_programs):
    only_programs("skopeo", "docker-registry")
    settings = f"version: 0.1\nstorage: {{filesystem: {{rootdirectory: {Path.cwd()}/store}}}}\n"
    Path("registry.yml").write_text(settings + "http: {addr: '127.0.0.1:0'}\n", encoding="utf-8")
    with (
        open("registry.log", "w+b") as log,
        subprocess.Popen(
            ["docker-registry", "serve", "registry.yml"], stdout=log, stderr=subprocess.PIPE, text=True
        ) as server,
    ):
        try:
            yield next(found[1] for line in server.stderr if (found := re.search(r"listening on ([\d.:]+)", line)))
        finally:
            server.terminate()
