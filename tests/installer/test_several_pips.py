"""Several pips at once install the same files as one does."""

import os
import shutil
from pathlib import Path

import pytest

from tests.installer.servers import install, make_bundle
from tests.support.tools import python, slow
from tests.support.wheels import write_wheel
from wheelhouse.offline.install import pip_runs

pytestmark = pytest.mark.full


def large(name, requires=()):
    files = {f"shared/{name}/{n}.txt": name for n in range(1300)}
    return write_wheel(Path("wheels"), name, "1", requires, files=files)


def test_the_work_is_shared_evenly_and_only_where_it_pays(monkeypatch):
    monkeypatch.setattr(pip_runs, "cores", lambda: 2)
    wheels = [str(large(name)) for name in "abcd"]
    assert sorted(pip_runs.share_out(wheels, False).values()) == [0, 0, 1, 1]
    assert set(pip_runs.share_out(wheels, True).values()) == {0}
    assert set(pip_runs.share_out(wheels[:2], False).values()) == {0}


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity") or len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize("version", [slow("2.7"), "3.11"])
def test_the_files_are_the_same_as_with_one_core(version):
    large("a"), large("b"), large("c", ["a"]), large("d", ["b"])
    write_wheel(Path("wheels"), "e", "1", ["c", "d"], files={"shared/a/0.txt": "the last one wins"})
    bundle, cores, found = make_bundle("b", "wheels", "e", pythons=[python(version)]), os.sched_getaffinity(0), []
    for allowed in ({min(cores)}, cores):
        os.sched_setaffinity(0, allowed)
        try:
            install(bundle, "--venv", "env", "--no-compile", python=python(version))
        finally:
            os.sched_setaffinity(0, cores)
        [site] = Path("env/lib").glob("*/site-packages")
        found.append({path: path.read_bytes() for path in site.rglob("*") if path.is_file() and path.suffix != ".pyc"})
        shutil.rmtree("env")
    assert found[0] == found[1]
    assert found[1][site / "shared/a/0.txt"] == b"the last one wins"
