"""Compiling before the trip, in real Debian roots."""

import os
import textwrap
import zipfile

import pytest

import wheelhouse
from tests.assets.pythons import real_channel
from tests.assets.support import commit, git
from tests.support.projects import EXTENSION
from tests.support.roots import root
from wheelhouse.errors import BuildError, UsageError

pytestmark = pytest.mark.full


def test_like_compiles_where_its_stand_in_can_and_refuses_where_it_cannot(projects):
    projects.sdist("fast", **EXTENSION)
    with pytest.raises(BuildError, match=r"(?s)no C compiler.*--build-in.*--apt build-essential"):
        wheelhouse.bundle(["fast"], output="out", like=root("debian11"))
    wheelhouse.bundle(["fast"], output="out", like=root("debian11-build"))
    assert os.listdir("out/wheels") == ["fast-1.0-cp39-cp39-linux_x86_64.whl"]


def test_a_missing_header_and_a_download_are_explained(projects):
    compile_it = "import subprocess; subprocess.check_call(['cc', '-c', 'main.c'])"
    projects.quick_sdist("client", compile_it, {"main.c": "#include <libpq-fe.h>\n"})
    fetch = "import socket; socket.getaddrinfo('files.example.com', 80); ['cc']"
    projects.quick_sdist("fetcher", fetch, {"main.c": ""})
    with pytest.raises(BuildError) as raised:
        wheelhouse.bundle(["client", "fetcher"], output="out", targets=["debian11"], build_in=root("debian11-build"))
    assert ("libpq-dev" in raised.value.hint, "has no network" in raised.value.hint) == (True, True)


def test_a_wheel_that_needs_a_newer_glibc_than_the_servers_is_refused(projects):
    code = """
        import subprocess
        subprocess.check_call(['cc', '-shared', 'main.c', '-o', 'own.so'])
        members['own.so'] = pathlib.Path('own.so').read_bytes()
    """
    projects.quick_sdist("tool", code, {"main.c": "int gettid(void);\nint id(void) { return gettid(); }\n"})
    with pytest.raises(BuildError, match=r"needs glibc 2\.30"):
        wheelhouse.bundle(["tool"], output="out", targets=["rhel8-py3.9"], build_in=root("debian11-build"))


def test_a_stand_in_with_another_python_is_refused(projects):
    projects.sdist("fast", **EXTENSION)
    with pytest.raises(UsageError, match=r"(?s)cannot build for debian12.*--with-python"):
        wheelhouse.bundle(["fast"], output="out", targets=["debian12"], build_in=root("debian11-build"))


@pytest.mark.slow
def test_the_carried_python_is_the_one_that_builds(projects, python_cache, tmp_path_factory):
    code = """
        import subprocess, sysconfig
        include = sysconfig.get_path("include")
        subprocess.check_call(["cc", "-shared", "-fPIC", "-I", include, "fast.c", "-o", "own.so"])
        members["_fast" + sysconfig.get_config_var("EXT_SUFFIX")] = pathlib.Path("own.so").read_bytes()
    """
    projects.quick_sdist("fast", code, EXTENSION["files"])
    carried = {"with_python": "3.12", "python_from": real_channel()}
    carried["cache_dir"] = tmp_path_factory.getbasetemp() / "python-cache"  # where other tests have packed it
    wheelhouse.bundle(["fast"], output="out", targets=["debian12"], build_in=root("debian11-build"), **carried)
    with zipfile.ZipFile("out/wheels/fast-1.0-py3-none-any.whl") as wheel:
        assert "_fast.cpython-312-x86_64-linux-gnu.so" in wheel.namelist()


def test_a_folder_that_takes_its_version_from_git_is_built_where_there_is_no_git(projects):
    script = """
        import os, subprocess
        from setuptools import Extension, setup
        if os.path.exists("PKG-INFO"):
            version = open("PKG-INFO").read().split("\\nVersion: ")[1].split()[0]
        else:
            version = subprocess.check_output(["git", "describe", "--tags"], text=True).strip()
        setup(name="fast", version=version, py_modules=[], ext_modules=[Extension("_fast", ["fast.c"])])
    """
    commit("fast", {"setup.py": textwrap.dedent(script), **EXTENSION["files"]})
    git("fast", "tag", "3.1")
    wheelhouse.bundle(["./fast"], output="out", targets=["debian11"], build_in=root("debian11-build"))
    assert os.listdir("out/wheels") == ["fast-3.1-cp39-cp39-linux_x86_64.whl"]
