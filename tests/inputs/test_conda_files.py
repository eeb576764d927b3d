"""conda's and pixi's files are read as what they are, also without --conda."""

import pytest

from tests.inputs.jobs import LINUX, locked, read, refusal, write
from wheelhouse.inputs.conda.reading import pinned_python, read_conda_value
from wheelhouse.inputs.reader import Reader
from wheelhouse.observer import Observer

SHA = "ab" * 32
NUMPY = "https://example.com/ours/linux-64/numpy-1.10-py312_0.conda"
PYTHON = "https://example.com/ours/linux-64/python-3.12.1-h0_0.tar.bz2"
WHEEL = "https://example.com/files/scorer-1.0-py3-none-any.whl"
LOCKS = {
    "conda-lock.yml": f"""\
version: 1
metadata:
  channels:
  - url: ours
package:
- {{name: numpy, version: 1.10, platform: linux-64, url: "{NUMPY}", hash: {{sha256: {SHA}}}, dependencies: {{}}}}
- {{name: python, version: 3.12.1, platform: linux-64, url: "{PYTHON}", hash: {{}}}}
- {{name: scorer, version: "1.0", manager: pip, platform: linux-64, url: "{WHEEL}", hash: {{sha256: {SHA}}}}}
- {{name: pytest, version: "1", platform: linux-64, url: "{NUMPY}", category: dev}}
""",
    "pixi.lock": f"""\
version: 6
environments:
  default:
    channels:
    - url: https://example.com/ours/
    packages:
      linux-64:
      - conda: {NUMPY}
      - conda: {PYTHON}
      - pypi: {WHEEL}
  docs:
    packages: {{}}
packages:
- conda: {NUMPY}
  sha256: {SHA}
- conda: {PYTHON}
- pypi: {WHEEL}
  name: scorer
  version: '1.0'
  sha256: {SHA}
""",
    "old-pixi.lock": f"""\
version: 4
environments:
  default:
    packages:
      linux-64: [conda: "{NUMPY}", conda: "{PYTHON}", pypi: "{WHEEL}"]
packages:
- {{kind: conda, name: numpy, url: "{NUMPY}", sha256: {SHA}}}
- {{kind: pypi, name: scorer, version: "1.0", url: "{WHEEL}", sha256: {SHA}}}
""",
    "explicit.txt": f"# platform: linux-64\n@EXPLICIT\n{NUMPY}#{SHA}\n{PYTHON}\n# pip scorer @ {WHEEL}#sha256={SHA}\n",
}


@pytest.mark.parametrize("name", LOCKS)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_each_lock_gives_the_same_files(name, ending):
    write(name, LOCKS[name].replace("\n", ending))
    environment = read_conda_value(name, Reader(Observer()))
    numpy, python = environment.locked_for("linux-64")
    assert (numpy.url, numpy.version, numpy.build, numpy.hashes) == (NUMPY, "1.10", "py312_0", {"sha256": SHA})
    assert (python.name, python.hashes, pinned_python(environment)) == ("python", {}, "3.12")
    assert [(wheel.name, wheel.url, wheel.sha256) for wheel in environment.wheels] == [("scorer", WHEEL, SHA)]
    assert not environment.locked_for("osx-arm64")


@pytest.mark.parametrize("name", ["conda-lock.yml", "pixi.lock", "old-pixi.lock"])
def test_without_conda_a_lock_gives_its_pip_part_and_offers_the_option(name):
    job, warnings = read(write(name, LOCKS[name]), targets=[LINUX])
    assert [(line.name, line.hashes) for line in job.request.roots] == [("scorer", {f"sha256:{SHA}"})]
    assert [str(line.requirement) for line in job.request.constraints] == ["numpy==1.10"]
    assert f"--conda {name}" in warnings[-1]
    assert "it is for linux-64" in refusal(name, targets=["rhel9-aarch64"])[0]


def test_a_conda_pin_holds_where_pip_needs_the_same_package(index):
    index.add("scorer", "1.0", ["numpy"])
    for version in ("1.26.4", "2.3.0"):
        index.add("numpy", version)
    write("environment.yml", "dependencies:\n- numpy=1.26.4\n- sel(win): pywin32\n- pip:\n  - scorer\n")
    assert locked("environment.yml") == ["numpy-1.26.4 scorer-1.0"]


def test_an_exported_list_has_one_fault():
    write("list.txt", "".join(f"lib{number}=1=h0_0\n" for number in range(99)) + "numpy=1.26.4=h0_0\na=1=pypi_0\n")
    (fault,) = refusal("list.txt")
    assert "list.txt:1" in fault and "--conda list.txt" in fault


def test_a_newer_lock_is_refused_by_its_version():
    assert "version 99 of pixi.lock" in refusal(write("pixi.lock", LOCKS["pixi.lock"].replace(": 6", ": 99")))[0]
