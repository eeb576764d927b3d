"""A conda environment on the server, with conda-forge's real Python and small made-up packages on top."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.conda_channel import PLACEHOLDER, add_conda, python_package
from tests.assets.pythons import real_channel
from tests.support.tools import program, run

pytestmark = [pytest.mark.full, pytest.mark.usefixtures("python_cache")]

MAIN = "def main():\n    print('matrix', VERSION)\n"


def add_tool(version, **more):
    files = {
        "bin/tool": f"#!/bin/sh\necho tool {version} in '{PLACEHOLDER}'\n",
        "bin/same": "-> tool",
        "lib/libtool.so.1": f"start\0{PLACEHOLDER}/share\0end",
        "etc/conda/activate.d/tool.sh": 'export TOOL_HOME="$CONDA_PREFIX/share"\n',
        f"share/tool/only-in-{version}": "",
    }
    add_conda("tool", version, files=files | more)


def add_matrix(version):
    files = python_package("matrix", version, MAIN)
    add_conda("matrix", version, ["python"], files, noarch=True, commands=["matrix = matrix:main"])


def bundle(output, *conda, **options):
    channels = ["./channel", str(real_channel())]
    return wheelhouse.bundle(conda=conda, channels=channels, targets=["centos7"], output=output, **options)


def install(folder, *words, env="my env", status=0):
    return run("sh", f"{folder}/install.sh", "--venv", env, "--no-compile", *words, status=status)


def activated(script, env="my env", shell="sh"):
    return run(shell, "-c", f'. "./{env}/bin/activate" && {script}').stdout.strip()


def test_weeks_of_conda_and_pip_packages(index):
    index.add_tools()
    index.add("solver", "1.0", ["matrix"])
    add_tool("1")
    add_matrix("1.0")
    bundle("one", "python=3.12", "tool", "matrix", requirements=["solver"])
    assert "sh install.sh --venv" in run(sys.executable, "one/install.py", "--target", "plain", status=1).stderr
    assert "conda:tool 1" in install("one", "--dry-run").stdout and not Path("my env").exists()
    install("one", "--check-import", "solver", "matrix", "ssl")
    root = Path("my env").absolute()
    assert activated('same; matrix; echo "$TOOL_HOME"') == f"tool 1 in {root}\nmatrix 1.0\n{root}/share"
    library = (root / "lib/libtool.so.1").read_text()
    assert library.startswith(f"start\0{root}/share\0") and len(library) == len(f"start\0{PLACEHOLDER}/share\0end")
    listed = json.loads(run(program("micromamba"), "list", "-p", root, "--json").stdout)
    assert "tool" in json.dumps(listed)
    assert "Nothing changed" in install("one").stdout

    add_tool("2", **{"bin/.tool-post-link.sh": 'echo "$PKG_VERSION" >>"$PREFIX/ran"'})
    bundle("two", "python=3.12", "tool=2", requirements=[], since=["one"])
    shutil.rmtree("one")
    assert not install("two").stderr.count("warning")
    assert activated("tool; matrix") == f"tool 2 in {root}\nmatrix 1.0" and (root / "ran").read_text() == "2\n"
    assert not (root / "share/tool/only-in-1").exists()
    install("two", "--rollback")
    assert activated("same") == f"tool 1 in {root}" and not (root / "share/tool/only-in-2").exists()
    install("two", "--sync")
    assert not [*root.glob("lib/*/site-packages/matrix*"), *root.glob("lib/*/site-packages/solver*")]
    install("two", "--rollback")
    assert activated("matrix; python -c 'import solver'") == "matrix 1.0"


def test_an_environment_with_no_python_and_a_script_that_fails():
    add_tool("1")
    bundle("one", "tool")
    install("one")
    install("one", "--rollback")
    assert not Path("my env/bin/tool").exists()
    install("one")
    Path("my env/.wheelhouse/unfinished").touch()  # as a killed first install leaves it
    Path("my env/bin/same").unlink()
    install("one")
    assert activated("same").startswith("tool 1")
    assert not Path("my env/bin/python").exists() and activated("tool").startswith("tool 1")
    add_tool("2", **{"bin/.tool-post-link.sh": "curl --version >/dev/null\necho no network; exit 1"})
    assert "post-link script of tool seems to download" in bundle("two", "tool=2", since=["one"]).warnings[0]
    assert "no network" in install("two", status=1).stderr and activated("tool").startswith("tool 1")
    Path("my env/bin/tool").unlink()
    Path("my env").rename("moved")
    install("one", env="moved")
    assert activated("tool", "moved") == f"tool 1 in {Path('moved').absolute()}"
    assert "missing: conda:tool 1" in _delta_into_new_folder()


def _delta_into_new_folder():
    add_conda("other", "1")
    bundle("three", "tool=1", "other", since=["one"])
    shutil.copytree("one/python", "three/python")
    return install("three", env="new", status=1).stderr


@pytest.mark.slow
def test_a_relocatable_environment_runs_elsewhere():
    add_tool("1")
    add_matrix("1.0")
    bundle("one", "python=3.12", "tool", "matrix")
    assert "bin/tool" in install("one", "--relocatable").stderr
    Path("my env").rename("moved")
    assert activated('matrix; echo "$TOOL_HOME"', "moved", "bash") == f"matrix 1.0\n{Path('moved').absolute()}/share"
    code = "import ssl, zoneinfo; zoneinfo.ZoneInfo('Asia/Tokyo'); assert ssl.create_default_context().get_ca_certs()"
    run("moved/bin/python", "-c", code)
