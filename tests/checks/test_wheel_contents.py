"""Failures that the wheels themselves show."""

import pytest

import wheelhouse
from tests.assets.support import write
from tests.checks.servers import probed, warnings_for
from tests.support.tools import build_tool_wheels
from wheelhouse.errors import ResolutionError

INIT = "app/__init__.py"
NATIVE = "cp311-cp311-manylinux_2_17_x86_64"
NUMPY_1 = b"numpy.core._multiarray_umath\0_ARRAY_API not found\0numpy.core.multiarray failed to import\0"
PYBIND = b"numpy.core.multiarray\0_ARRAY_API\0"
NUMPY_2 = NUMPY_1 + b"numpy._core._multiarray_umath\0"
BY_VERSION = "import sys\nif sys.version_info >= (3, 11):\n    import tomllib\nelse:\n    import tomli as tomllib\n"
FALLBACK = "import sys\ntry:\n    import tomllib\nexcept ImportError:\n    import tomli as tomllib\n"


def assert_told(found, *words):
    """One warning with all of these words, or none for no words."""
    assert [[word for word in words if word in warning] for warning in found] == ([[*words]] if words else []), found


@pytest.mark.parametrize(
    ("target", "files", "words"),
    [
        ("rhel9", {INIT: "from . import a", "app/a.py": "import yaml"}, ["yaml (in app/a.py)", "Add pyyaml"]),
        ("rhel9", {INIT: "from acme_db import a, b"}, ["may be named acme-db"]),
        ("rhel9", {INIT: "import torch"}, ["'app[gpu]'"]),
        ("rhel9", {INIT: "from google import protobuf, auth"}, ["google.protobuf", "Add protobuf"]),
        ("rhel9", {INIT: None, "app.cpython-39-x86_64-linux-gnu.so": NUMPY_2}, ["imports numpy"]),
        ("rhel9", {INIT: "import tomllib"}, ["Python 3.9 does not have"]),
        ("rhel9", {INIT: BY_VERSION}, ["imports tomli "]),
        ("rhel9", {INIT: FALLBACK}, ["imports tomli "]),
        ("debian12", {INIT: BY_VERSION + FALLBACK}, []),
        ("rhel9", {INIT: "import ConfigParser"}, ["only Python 2"]),
        ("rhel9", {INIT: "import needy"}, ["needy imports requests"]),
        ("windows-py3.12", {INIT: "import fcntl"}, ["fcntl", "on this system"]),
        ("centos7-py3.6", {INIT: "import dataclasses"}, ["Add dataclasses"]),
        ("rhel9", {INIT: "from . import a", "app/a.py": "import cython", "app/a.abi3.so": ""}, []),
        ("rhel9", {INIT: "import inner", "a.prefix/site-packages/inner.py": ""}, []),
        ("rhel9", {INIT: None, "app.abi3.so": PYBIND}, []),
        ("centos7-py2.7", {INIT: "import urllib2, near", "app/near.py": ""}, []),
        ("rhel9", {INIT: "import os.path, fcntl, google.auth, win32api, __main__"}, []),
        ("rhel9", {INIT: "try:\n    import yaml\nexcept ImportError:\n    pass", "app/a.py": "import yaml"}, []),
        ("rhel9", {INIT: '"""\nfrom app import a\n"""', "app/a.py": "import yaml"}, []),
        ("rhel9", {INIT: "import sys\nsys.path.append(x)\nimport six", "app/vendor/six.py": ""}, []),
    ],
)
def test_an_import_that_nothing_supplies(index, target, files, words):
    index.add("app", "1", ["lib", "needy", "torch; extra == 'gpu'"], extras=["gpu"], files=files)
    index.add("lib", "1", files={"google/auth/__init__.py": "", "lib.pth": "win32", "win32/win32api.py": ""})
    index.add("needy", "1", files={"needy/__init__.py": "import requests"})
    assert_told(warnings_for(target, "app"), *words)


def test_what_the_user_excludes_counts_as_present(index):
    index.add("app", "1", ["acme-tools"], files={INIT: "import yaml, other_name, numpy"})
    assert_told(warnings_for("rhel9", "app", exclude=["pyyaml", "acme-tools"]), "imports numpy")


def add_numpy_user(index, module, *requires):
    files = {INIT: "from . import _core", "app/_core.cpython-311-x86_64-linux-gnu.so": module}
    index.add("app", "1", ["numpy", *requires], tag=NATIVE, files=files)
    index.add("numpy", "1.26.4")
    index.add("numpy", "2.2")


def bundled(*requirements, targets=("debian12",), **options):
    result = wheelhouse.bundle(requirements, **{"output": "out", "targets": targets, **options})
    return result, [{package.name: package.version for package in closure.packages} for closure in result.closures]


@pytest.mark.parametrize(
    ("module", "numpy"),
    [(NUMPY_1, "1.26.4"), (b" " * (2**20 - 9) + NUMPY_1, "1.26.4"), (NUMPY_2, "2.2"), (PYBIND, "2.2")],
    ids=len,
)
def test_numpy_1_is_taken_for_a_wheel_that_was_built_for_it(index, module, numpy):
    add_numpy_user(index, module)
    assert bundled("app")[1] == [{"app": "1", "numpy": numpy}]


def test_holding_back_says_why_and_lasts_into_the_next_week(index):
    add_numpy_user(index, NUMPY_1, "stats")
    index.add("stats", "1", ["numpy"])
    index.add("stats", "2", ["numpy>=2"])
    index.add("more", "1")
    result, versions = bundled("app")
    assert versions == [{"app": "1", "numpy": "1.26.4", "stats": "1"}]
    numpy, stats = result.closures[0].passed_over
    assert "app 1, which was built for NumPy 1" in numpy.reason and "numpy" in stats.reason
    assert [path.name for path in result.path.glob("wheels/numpy*")] == ["numpy-1.26.4-py2.py3-none-any.whl"]
    assert bundled("more", since="out", add=True, output="next")[1] == [{**versions[0], "more": "1"}]


def test_numpy_2_stays_with_a_warning_where_the_job_needs_it(index):
    add_numpy_user(index, NUMPY_1)
    assert_told(warnings_for("debian12", "app", "numpy>=2"), "app 1 was built for NumPy 1")


def test_the_servers_own_packages_count(index):
    add_numpy_user(index, NUMPY_1)
    index.add("lib", "1", files={"lib/__init__.py": "import yaml, pkg_resources"})
    server = probed(python_packages={"numpy": "2.1", "pyyaml": "6", "setuptools": "66"})
    assert_told(warnings_for(server, "app", "lib", system_site_packages=True), "app 1 was built for NumPy 1", "2.1")


@pytest.mark.full
def test_data_files_below_the_prefix_of_the_build(index):
    index.add_real(build_tool_wheels())
    setup = "setup(name='themes', version='1', py_modules=['themes'], data_files=[(sys.prefix + '/share', ['a.css'])])"
    write(
        {
            "themes/setup.py": f"import sys\nfrom setuptools import setup\n{setup}",
            "themes/themes.py": "",
            "themes/a.css": "",
        }
    )
    assert_told(warnings_for("debian12", "./themes"), "themes 1 installs data_files", ": share/a.css.")


def test_each_target_gets_the_newest_version_that_it_can_parse(index):
    for version, code in enumerate(["print('a')", "a = f'{1}'", "a = (b := 1)", "def f(a, /): pass"], 1):
        index.add("app", str(version), files={INIT: code, "app/later.py": "a = (b := 1)"})
    result, versions = bundled("app", targets=["centos7-py2.7", "centos7-py3.6", "rhel9"])
    assert versions == [{"app": "1"}, {"app": "2"}, {"app": "4"}]
    assert "needs Python 3.8 (app/__init__.py, line 1)" in result.closures[1].passed_over[0].reason


def test_the_newest_version_stays_with_a_warning_where_none_parses(index):
    for version in "12":
        index.add("app", version, files={INIT: "a = (b := 1)"})
    assert_told(warnings_for("centos7-py3.6", "app"), "app 2 uses syntax that needs Python 3.8")


@pytest.mark.parametrize(
    ("target", "tag", "names", "is_told"),
    [
        ("debian12", "cp310-abi3-manylinux_2_17_x86_64", ["_core.cpython-310-x86_64-linux-gnu.so"], True),
        ("windows-py3.12", "py3-none-win_amd64", ["_core.cp310-win_amd64.pyd"], True),
        ("macos14-py3.12", "py3-none-any", ["_core.cpython-311-darwin.so"], True),
        ("debian12", "py3-none-any", ["_core.cp311-win_amd64.pyd", "_core.cpython-311-darwin.so"], True),
        ("debian12", "py3-none-any", ["_core.cp311-win_amd64.pyd", "_core.abi3.so"], False),
        ("windows-py3.12", "py3-none-any", ["_core.cp310-win_amd64.pyd", "_core.cp312-win_amd64.pyd"], False),
        ("debian12", "py3-none-any", ["_core.cpython-310-x86_64-linux-gnu.so", "_core.py"], False),
        ("debian12", "cp310-abi3-manylinux_2_17_x86_64", ["_core.abi3.so"], False),
    ],
)
def test_a_tag_that_promises_too_much(index, target, tag, names, is_told):
    index.add("app", "1", tag=tag, files={INIT: "from . import _core", **{f"app/{name}": "" for name in names}})
    assert_told(warnings_for(target, "app"), *["for another Python"] * is_told)


def scripts(name, runs):
    return {f"{name}-1.dist-info/entry_points.txt": f"[console_scripts]\ndeploy = {runs}:main\n"}


@pytest.mark.parametrize(
    ("one", "other", "words"),
    [
        ({"magic.py": ""}, {"magic/__init__.py": ""}, ["finds magic/__init__.py of lib", "never magic.py of app"]),
        ({"ns/a.abi3.so": ""}, {"ns/a.py": ""}, ["the module ns.a", "never ns/a.py of lib"]),
        ({"ns/a/b.py": ""}, {"ns.py": ""}, ["finds ns.py of lib", "never ns/a/b.py of app"]),
        ({"ns/a.py": ""}, {"ns/__init__.py": ""}, []),
        (scripts("app", "app"), scripts("lib", "lib"), ["app and lib", "command deploy"]),
        (scripts("app", "app"), {"lib-1.data/scripts/deploy": ""}, ["command deploy"]),
        (scripts("app", "lib"), scripts("lib", "lib"), []),
    ],
)
def test_two_wheels_that_get_in_each_others_way(index, one, other, words):
    index.add("app", "1", files=one)
    index.add("lib", "1", files=other)
    assert_told(warnings_for("rhel9", "app", "lib"), *words)


@pytest.mark.parametrize(
    ("target", "names", "words"),
    [
        ("macos14-py3.12", ["A.py", "a.py"], ["app/A.py and app/a.py"]),
        ("windows-py3.12", ["aux.py", "auxiliary.py"], ["has app/aux.py. Windows"]),
        ("windows-py3.12", ["Sub/a.py", "sub/deep/b.py"], ["app/Sub and app/sub/"]),
        ("macos14-py3.12", ["Data", "data/a.txt"], ["app/Data and app/data/"]),
        ("macos14-py3.12", ["Data/a.txt", "data/b.txt"], []),
        ("windows11-py3.12", ["aux.py"], []),
        ("rhel9", ["A.py", "a.py", "aux.py"], []),
    ],
)
def test_names_that_a_system_cannot_keep(index, target, names, words):
    index.add("app", "1", files={f"app/{name}": "" for name in names})
    assert_told(warnings_for(target, "app"), *words)


@pytest.mark.parametrize(
    ("version", "runtime", "capability", "is_told"),
    [
        ("2.9.1+cu128", None, "6.1", True),
        ("2.9.1", "12.8.90", "6.1", True),
        ("2.9.1", "12.8.90", "7.0", False),
        ("2.7.1+cu128", None, "7.0", True),
        ("2.7.1", "12.6.77", "6.1", False),
    ],
)
def test_a_torch_build_that_has_dropped_the_gpu(index, version, runtime, capability, is_told):
    index.add("torch", version, [f"nvidia-cuda-runtime-cu12=={runtime}"] if runtime else [])
    index.add("nvidia-cuda-runtime-cu12", runtime or "1")
    server = probed(nvidia={"driver": "570.86", "gpus": [["Tesla", capability]] * 2})
    assert_told(warnings_for(server, "torch"), *["Tesla", "cu126"] * is_told)


def test_pins_that_fit_one_older_python_lead_to_it(index):
    for name, tags in {"a": ["cp36-cp36m", "cp37-cp37m"], "b": ["cp37-cp37m", "cp38-cp38"], "c": ["cp39-cp39"]}.items():
        for tag in tags:
            index.add(name, "1", tag=f"{tag}-manylinux1_x86_64")
    with pytest.raises(ResolutionError, match=r"--with-python 3\.7$"):
        bundled("a==1", "b==1")
    with pytest.raises(ResolutionError) as caught:
        bundled("a==1", "c==1")
    assert "--with-python" not in caught.value.hint


@pytest.mark.parametrize(("name", "quoted"), [("R&D", '"R&D.tar"'), ("%A%", '""^%"A"^%".tar"')])
def test_the_command_for_windows_is_quoted_for_cmd(index, shell, name, quoted):
    index.add("app", "1")
    assert f"tar -xf {quoted} " in shell(f"wheelhouse bundle app -t windows-py3.12 -o '{name}.tar'")


@pytest.mark.parametrize(
    ("target", "code", "words"),
    [
        ("centos7-py3.6", "try:\n    from . import new\nexcept ImportError:\n    pass", ["needs Python 3.8"]),
        ("centos7-py3.6", "try:\n    from . import new\nexcept SyntaxError:\n    pass", []),
        ("centos7-py3.6", "try:\n    import contextvars\n    from . import new\nexcept ImportError:\n    pass", []),
        ("centos7-py2.7", "# caf\xe9", ["needs Python 3 "]),
        ("centos7-py3.6", "a = 1\nprint 'a'", ["Python 3 removed (app/__init__.py, line 2)"]),
        ("centos7-py2.7", "print 'a'", []),
        ("rhel9", "f(async=True)", ["Python 3.7 removed"]),
        ("centos7-py3.6", "f(async=True)", []),
        ("rhel9", "# print it", []),
    ],
)
def test_syntax_that_the_target_cannot_parse(index, target, code, words):
    index.add("app", "1", files={INIT: code, "app/new.py": "a = (b := 1)"})
    assert_told(warnings_for(target, "app"), *words)
