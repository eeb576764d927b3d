"""What packages need of the server's Python and kernel."""

import shutil
import sys
from pathlib import Path

import pytest

import wheelhouse
from tests.checks.servers import probed, warnings_for
from tests.support.tools import python, run, target_of

INIT = "app/__init__.py"


@pytest.mark.parametrize(
    ("files", "importer"),
    [
        ({INIT: "import os, pkg_resources\n"}, INIT),
        (
            {INIT: "from . import (  # parts\n    a,\n    b as c,\n)\n", "app/b.py": "from pkg_resources import x\n"},
            "app/b.py",
        ),
        (
            {INIT: "import app.a.b\n", "app/a/b.py": "from ..c import d\n", "app/c.py": "import pkg_resources\n"},
            "app/c.py",
        ),
        (
            {
                "app/cli.py": "import pkg_resources\n",
                "app-1.0.dist-info/entry_points.txt": "[console_scripts]\napp = app.cli:main",
            },
            "app/cli.py",
        ),
        ({INIT: "try:\n    import pkg_resources\nexcept ImportError:\n    pass\n"}, None),
        ({INIT: '"""Use it so:\n\nimport pkg_resources\n"""\n'}, None),
        ({"app/unused.py": "import pkg_resources\n", "tests/__init__.py": "import pkg_resources\n"}, None),
    ],
)
def test_pkg_resources_is_told_where_importing_or_running_the_package_needs_it(index, files, importer):
    index.add("app", "1.0", files=files)
    said = f"app imports pkg_resources (in {importer}), which no package in the bundle provides."
    assert warnings_for("rhel9", "app") == ([f"{said} Add 'setuptools<81' to the requirements"] if importer else [])


def test_only_a_setuptools_that_still_has_pkg_resources_helps(index):
    index.add("app", "1.0", ["setuptools"], files={INIT: "import pkg_resources\n"})
    index.add("setuptools", "80.0", files={"pkg_resources/__init__.py": ""})
    index.add("setuptools", "82.0")
    assert warnings_for("rhel9", "app", "setuptools<81") == []
    shutil.rmtree("out")
    assert "imports pkg_resources" in warnings_for("rhel9", "app")[0]


def test_the_command_of_a_mere_dependency_does_not_count(index):
    index.add("top", "1.0", ["app"])
    scripts = {"app-1.0.dist-info/entry_points.txt": "[console_scripts]\napp = app.cli:main"}
    index.add("app", "1.0", files={"app/cli.py": "import pkg_resources\n", **scripts})
    assert warnings_for("rhel9", "top") == []


def test_a_module_that_python_has_removed(index):
    index.add("app", "1.0", files={INIT: "import cgi\n"})
    index.add("legacy-cgi", "1.0", files={"cgi.py": ""})
    assert warnings_for("ubuntu24.04", "app") == warnings_for("debian13", "app", "legacy-cgi") == []
    assert warnings_for("debian13", "app")[0].startswith(f"app imports cgi (in {INIT}), which Python 3.13 removed")


@pytest.mark.parametrize(
    ("code", "end"),
    [
        ("import tkinter.ttk", "Add --apt python3-tk"),
        ("from sqlite3 import connect", "include one with --with-python"),
        ("from distutils.core import setup", "Add --apt python3-distutils"),
        ("from distutils.version import LooseVersion", None),
        ("import ssl", None),
    ],
)
def test_a_module_that_the_probed_python_lacks(index, code, end):
    index.add("app", "1.0", files={INIT: code})
    found = warnings_for(probed(missing_modules=["distutils", "sqlite3", "tkinter"], package_manager="dpkg"), "app")
    assert [warning.endswith(end) for warning in found] == ([True] if end else [])


@pytest.mark.parametrize(
    ("target", "requirement", "said"),
    [
        (
            "amazonlinux2",
            "urllib3",
            "urllib3 2.0.7 needs OpenSSL 1.1.1, and the server's Python has 1.0.2. Add 'urllib3<2'",
        ),
        ("amazonlinux2", "urllib3<2", None),
        ("rhel8", "urllib3", None),
        ({"openssl": "OpenSSL 1.0.2k-fips  26 Jan 2017"}, "urllib3", "needs OpenSSL 1.1.1"),
        ({"openssl": "LibreSSL 1.0.0"}, "urllib3", None),
        ({}, "urllib3", None),
        ("centos7-py3.6", "django", "needs SQLite 3.9 for its SQLite back end, and the server's Python has 3.7.17"),
        ({"sqlite": "3.26.0"}, "django", None),
    ],
)
def test_openssl_and_sqlite(index, target, requirement, said):
    for release in (("urllib3", "1.26.20"), ("urllib3", "2.0.7"), ("django", "3.2.25")):
        index.add(*release)
    found = warnings_for(target if isinstance(target, str) else probed(**target), requirement)
    assert [said in warning for warning in found] == ([True] if said else [])


def test_a_python_that_the_system_does_not_ship(index):
    index.add("urllib3", "2.0.7")
    assert warnings_for("rhel9-py3.12", "urllib3") == warnings_for("windows-py3.12", "urllib3") == []
    (warning,) = warnings_for("centos7-py3.11", "urllib3")  # and its OpenSSL is then not known
    assert warning.startswith("centos7 does not ship Python 3.11 (it has 2.7, 3.6)")
    assert warning.endswith("--with-python 3.11")


@pytest.mark.full
@pytest.mark.skipif(sys.platform == "win32", reason="hides a module of a Unix Python")
def test_a_python_without_zlib_is_told_on_both_sides(index):
    index.add_tools()
    index.add("app", "1.0")
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("import sys; sys.modules['zlib'] = None", encoding="utf-8")
    Path("probe.py").write_text(wheelhouse.probe(), encoding="utf-8")
    server, lacking = python("3.9"), {"PYTHONPATH": "site"}
    run(server, "probe.py", env=lacking)
    (warning,) = wheelhouse.bundle(["app"], output="out", targets=["server.json"]).warnings
    assert warning.startswith(f"{target_of(server)}: the probed Python has no zlib")
    assert "needs the module zlib" in run(server, "out/install.py", "--venv", "env", env=lacking, status=1).stderr


@pytest.mark.parametrize(
    ("marker", "kernel", "is_told"),
    [
        ("platform_release >= '5'", None, True),
        ("'tegra' in platform_release", None, True),
        ("'Ubuntu' in platform_version", None, True),
        ("platform_release >= '5'", "5.15.0-91-generic", True),
        ("platform_release >= '5'", "4.18.0-553.el8_10.x86_64", False),
        ("sys_platform == 'darwin' and platform_release >= '20'", None, False),
        ("platform_release >= '5' and extra == 'fast'", None, False),
    ],
)
def test_a_dependency_that_hangs_on_the_kernel(index, marker, kernel, is_told):
    index.add_tools()
    index.add("app", "1.0", [f"ring; {marker}"], extras=["fast"])
    index.add("ring", "1.0")
    found = warnings_for(probed(kernel=kernel), "app")
    assert [warning.startswith("app needs ring on some kernels") for warning in found] == [True] * is_told
    assert warnings_for("server.json", "app", "ring") == []


def test_the_users_own_line_may_hang_on_the_kernel_too(index):
    index.add("app", "1.0")
    (warning,) = warnings_for("debian12", "app", "ring; platform_release >= '5'")
    assert warning.startswith("the command line needs ring on some kernels")
