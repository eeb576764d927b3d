"""Which pip a bundle carries, and the Pythons that it has to run on."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from packaging.version import Version

from tests.installer.servers import NEW, OLD, install, make_bundle, own_python, seen
from tests.support.tools import carried_wheels, python, run
from tests.support.wheels import write_wheel
from wheelhouse.planning.tools import TESTED_PIP

PIP_SETTINGS = {name: value for name, value in os.environ.items() if re.match(r"(?i)PIP_|.*_proxy$", name)}
NO_CPU_COUNT = """
import multiprocessing, os
def refuse(*_):
    raise OSError(38, 'Function not implemented')
os.sysconf, os.cpu_count = refuse, lambda: None
if hasattr(os, 'sched_getaffinity'):
    os.sched_getaffinity = refuse
def unknown():
    raise NotImplementedError('cannot determine number of cpus')
multiprocessing.cpu_count = unknown
"""


def test_a_pip_from_the_future_is_not_carried(family):
    shutil.copytree(family, "wheels")
    write_wheel(Path("wheels"), "pip", "99.0")
    [target] = json.loads((make_bundle("out", "wheels", "steady") / "manifest.json").read_bytes())["targets"]
    assert target["tools"]["pip"]["version"] == TESTED_PIP


def test_the_newest_pip_that_is_carried_is_the_one_in_these_tests():
    versions = [Version(path.name.split("-")[1]) for path in carried_wheels() if path.name.startswith("pip-")]
    assert max(versions) == Version(TESTED_PIP)


@pytest.mark.full
def test_no_newer_pip_is_out(monkeypatch):
    """It shows in the summary of a run without failing it: nothing here broke when pip made a release."""
    for name in ("PIP_INDEX_URL", "PIP_CONFIG_FILE"):
        monkeypatch.delenv(name)
    asked = run(sys.executable, "-m", "pip", "index", "versions", "--retries=0", "pip", env=PIP_SETTINGS, status=None)
    if asked.returncode:
        pytest.skip("pip cannot reach its index")
    newest = Version(re.match(r"pip \((.+)\)", asked.stdout)[1])
    if newest > Version(TESTED_PIP):
        pytest.xfail(f"pip {newest} is out: run `scripts/lock carried-current`, and raise TESTED_PIP if the tests pass")


@pytest.mark.full
@pytest.mark.parametrize("version", ["3.6", "3.9"])
def test_a_python_without_distutils(family, version, tmp_path):
    """Debian and Ubuntu leave two of its files."""
    own = own_python(python(version), tmp_path / "own")
    [distutils] = Path("own").glob("lib/python3*/distutils")
    whole = distutils.resolve()
    distutils.unlink()
    distutils.mkdir()
    for name in ("__init__.py", "version.py"):
        shutil.copy(whole / name, distutils)
    assert "No module named 'distutils.cmd'" in run(own, "-c", "import distutils.cmd", status=None).stderr
    bundle = make_bundle("out", family, "app==1.0", pythons=[own])
    install(bundle, "--venv", "env", python=own)
    assert (seen(), run("env/bin/app").stdout) == (OLD, "1.0\n")
    assert re.search(r"steady +1\.0", run("env/bin/python", "-m", "pip", "list").stdout)
    run("env/bin/pip", "install", "--no-index", "-f", family, "app==2.0")
    assert seen() == NEW
    install(bundle, "--python", own)
    assert seen(own) == OLD


@pytest.mark.full
@pytest.mark.parametrize("version", ["2.7", "3.11"])
def test_a_python_that_cannot_count_its_cpus(family, version, tmp_path):
    own = own_python(python(version), tmp_path / "own")
    (next(Path("own").glob("lib/python*")) / "sitecustomize.py").write_text(NO_CPU_COUNT, encoding="utf-8")
    install(make_bundle("out", family, "app==1.0", pythons=[own]), "--venv", "env", python=own)
    assert seen() == OLD
    assert "steady" in run("env/bin/python", "-m", "pip", "list").stdout
