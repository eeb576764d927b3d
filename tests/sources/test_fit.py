"""A wheel crosses only if it is right for the target, and a source only with a word on what its build will need."""

import json
import os
import sys
from pathlib import Path

import pytest

import wheelhouse
from tests.support.projects import EXTENSION
from tests.support.tools import run
from tests.support.tools import wheelhouse as command
from wheelhouse.errors import BuildError
from wheelhouse.sources.traits import read_traits


def traits_of(script):
    Path("setup.py").write_text(script, encoding="utf-8")
    return read_traits(Path.cwd(), [], {})


@pytest.mark.parametrize(
    ("script", "by_system", "by_python"),
    [
        ("if sys.platform == 'win32': scripts = ['a.bat']", True, False),
        ("WINDOWS = os.name == 'nt'\nif not WINDOWS: packages.append('a.posix')", True, False),
        ("setup(package_dir={'': 'python%d' % sys.version_info[0]})", False, True),
        ("if sys.platform == 'win32': install_requires.append('colorama')", False, False),
        ("if sys.version_info < (2, 6): raise SystemExit('too old')", False, False),
    ],
)
def test_a_script_that_chooses_its_files_by_the_machine_is_seen(script, by_system, by_python):
    traits = traits_of(script)
    assert (traits.varies_by_system, traits.varies_by_python) == (by_system, by_python)


@pytest.mark.full
def test_files_chosen_for_this_system_do_not_cross_to_another(projects):
    projects.sdist("tool", preamble="import os", arguments="scripts=['tool.py'] if os.name == 'posix' else []")
    made = wheelhouse.bundle(["tool"], output="out", targets=["windows-py3.12"])
    assert (os.listdir("out/sources"), "for another system" in made.warnings[0]) == (["tool-1.0.tar.gz"], True)


@pytest.mark.full
@pytest.mark.parametrize(("compiler", "said"), [("/nowhere/cc", "has no compiled code"), ("cc", "is missing _fast")])
def test_a_source_with_c_files_that_comes_out_pure_crosses_as_source(projects, monkeypatch, compiler, said):
    preamble = (
        f"import shutil\nmodules = [Extension('_fast', ['fast.c'], optional=True)] * bool(shutil.which({compiler!r}))"
    )
    projects.sdist("fast", preamble=preamble, arguments="ext_modules=modules", files={"fast.c": "#include <absent.h>"})
    monkeypatch.setenv("CC", compiler)
    made = command("bundle", "fast", "-o", "out")
    assert (os.listdir("out/sources"), said in made.stderr) == (["fast-1.0.tar.gz"], True)
    assert "compiler" not in made.stdout


@pytest.mark.full
def test_a_source_that_refuses_this_host_crosses_with_the_metadata_that_it_has(projects, index):
    index.add("needed", "1.0")
    files = {
        "PKG-INFO": "Metadata-Version: 1.1\nName: picky\nVersion: 1.0\n",
        "picky.egg-info/requires.txt": "needed>=1\n\n[:sys_platform == 'linux']\nabsent\n\n[more]\nabsent\n",
    }
    projects.sdist("picky", preamble="import sys\nif sys.platform != 'darwin': sys.exit('only for macOS')", files=files)
    with pytest.raises(BuildError, match=r"(?s)only for macOS.*--build-on-server picky"):
        wheelhouse.bundle(["picky"], output="out", targets=["macos14-py3.12"])
    made = wheelhouse.bundle(["picky"], output="out", targets=["macos14-py3.12"], build_on_server=["picky"])
    assert [package.name for package in made.closures[0].packages] == ["needed", "picky"]
    assert "sdist's metadata" in made.warnings[0]
    assert made.degrees == {"macos14-py3.12": "proved"}


@pytest.mark.full
def test_a_build_that_downloads_is_told_only_where_the_server_would_run_it(projects, index):
    address = f"{index.root}/files/{index.add('data', '1.0')}"
    fetch = f"import urllib.request\nurllib.request.build_opener().open({address!r})\n"
    projects.quick_sdist("pure", fetch)
    projects.quick_sdist("stub", fetch)
    assert wheelhouse.bundle(["pure"], output="out").warnings == ()
    assert "downloads" in wheelhouse.bundle(["stub"], output="two", targets=["centos7"]).warnings[0]


@pytest.mark.parametrize("code", ["if 0: urlretrieve(URL)", "if 0: call(['git', 'clone', URL])"])
def test_an_untried_build_that_has_code_to_download_is_told(projects, code):
    projects.quick_sdist("tool", code)
    assert "download" in wheelhouse.bundle(["tool"], output="out", build_on_server=["tool"]).warnings[0]


def test_a_server_whose_probe_shows_no_compiler_is_sent_nothing_to_compile(projects):
    command("probe", "-o", "probe.py")
    run(sys.executable, "probe.py", env={"PATH": "/nowhere"})
    assert json.loads(Path("server.json").read_text(encoding="utf-8"))["compiler"] is None
    projects.quick_sdist("fast", "if 0: call(['cc', 'main.c'])", {"main.c": ""})
    with pytest.raises(BuildError, match=r"(?s)no C compiler.*--build-in"):
        wheelhouse.bundle(["fast"], output="out", targets=["server.json"], build_on_server=["fast"])


def test_an_untried_extension_that_hangs_on_a_condition_does_not_bar_a_server(projects):
    preamble = "modules = []\nif not __import__('ctypes'): modules.append(Extension('_fast', ['fast.c']))"
    projects.sdist("fast", preamble=preamble, arguments="ext_modules=modules", files=EXTENSION["files"])
    made = wheelhouse.bundle(["fast"], output="out", build_on_server=["fast"])
    assert (made.closures[0].packages[0].build.compiles, "may need a C compiler" in made.warnings[0]) == (False, True)


@pytest.mark.parametrize(
    ("test", "differs"),
    [
        ("version_info < (3, 10)", True),
        ("version_info < (3, 7)", False),
        ("version_info[0] == 2", False),
        ("version_info.minor > 9", True),
    ],
)
def test_a_choice_by_the_minor_version_counts_where_it_lies_between_host_and_target(test, differs):
    traits = traits_of(f"if sys.{test}: modules.append('compat')")
    assert (traits.chooses_otherwise((3, 11), (3, 9)), traits.chooses_otherwise((3, 9), (3, 9))) == (differs, False)


@pytest.mark.full
def test_files_chosen_for_this_cpu_do_not_cross_to_another(projects):
    projects.sdist("tool", preamble="import platform", arguments="scripts=['tool.py'] if platform.machine() else []")
    made = wheelhouse.bundle(["tool"], output="out", targets=["debian12-ppc64le"])
    assert (os.listdir("out/sources"), "for another system" in made.warnings[0]) == (["tool-1.0.tar.gz"], True)


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "flags", "target"),
    [
        ("_fast.cpython-38-x86_64-linux-gnu.so", "", "debian13"),
        ("libfast.so", "", "windows-py3.12"),
        ("libfast.so", "-march=native", "debian13"),
    ],
)
def test_what_a_script_compiled_by_itself_does_not_cross_where_it_will_not_load(projects, name, flags, target):
    code = f"os.system('sh build.sh'); members[{name!r}] = open('made', 'rb').read()"
    projects.quick_sdist("fast", code, {"build.sh": f"cc -shared {flags} main.c -o made", "main.c": "int answer;"})
    (package,) = wheelhouse.bundle(["fast"], output="out", targets=[target]).closures[0].packages
    assert package.build and package.build.compiles
