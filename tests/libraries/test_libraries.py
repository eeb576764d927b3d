"""What `bundle` and `show` say of system libraries."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import wheelhouse
from tests.support.wheels import write_wheel
from wheelhouse.bundling import wheel_scans
from wheelhouse.cli.dispatch import wheelhouse as command

TAG = "cp311-cp311-manylinux2014_x86_64"
MODULE = ".cpython-311-x86_64-linux-gnu.so"


def bundled(*requirements, target="debian12"):
    return wheelhouse.bundle(requirements, output="out", targets=[target])


def sonames(result):
    return {each.soname: each.needed_by for listed in result.libraries.values() for each in listed}


@pytest.fixture
def vision(index, compiled):
    files = {
        f"vision/core{MODULE}": compiled("libQt-1a2b.so.5", "libstdc++.so.6", "libz.so.1"),
        "vision.libs/libQt-1a2b.so.5": compiled("libGL.so.1", "libodd.so.3"),
        "vision/qt/plugins/libqxcb.so": compiled("libICE.so.6"),
        "vision/notes.so": "not a library",
    }
    index.add("vision", "1.0", tag=TAG, files=files)


@pytest.mark.full
def test_each_place_names_what_the_server_must_have(vision):
    expected = [
        {"soname": "libGL.so.1", "needed_by": ["vision"], "debian": "libgl1", "rhel": "mesa-libGL"},
        {"soname": "libodd.so.3", "needed_by": ["vision"], "debian": None, "rhel": None},
    ]
    warning = "debian12: vision needs libGL.so.1, libodd.so.3, which the bundle does not include"
    assert f"{warning}; add --apt libgl1" in bundled("vision").warnings
    assert json.loads(Path("out/manifest.json").read_bytes())["targets"][0]["libraries"] == expected
    (shown,) = json.loads(CliRunner().invoke(command, ["show", "out", "--format=json"]).stdout)["targets"]
    assert shown["libraries"] == expected
    assert shown["packages"][0]["libraries"] == ["libGL.so.1", "libodd.so.3"]
    assert "libGL.so.1 vision libgl1 mesa-libGL" in " ".join(
        CliRunner().invoke(command, ["show", "out"]).stdout.split()
    )
    assert "libGL.so.1 (for vision)" in Path("out/README.txt").read_text(encoding="utf-8")


@pytest.mark.full
def test_a_wheel_is_read_once(vision, monkeypatch):
    first = bundled("vision")
    monkeypatch.setattr(wheel_scans, "read_report", None)
    assert bundled("vision").digest == first.digest


@pytest.mark.full
def test_another_wheel_may_carry_the_library(vision, index, compiled):
    files = {"odd/lib/libodd.so.3": compiled("libcuda.so.1"), "odd/lib/libunused.so.3": compiled("libICE.so.6")}
    index.add("odd", "1.0", tag=TAG, files=files)
    assert sonames(bundled("vision", "odd")) == {"libGL.so.1": ("vision",), "libcuda.so.1": ("vision",)}


@pytest.mark.full
def test_a_back_end_is_optional_only_in_a_published_wheel(index, compiled):
    files = {f"jit/a{MODULE}": compiled(), f"jit/b{MODULE}": compiled(), f"jit/tbb{MODULE}": compiled("libtbb.so.12")}
    index.add("jit", "1.0", tag=TAG, files=files)
    assert sonames(bundled("jit")) == {}
    assert [each.soname for each in wheelhouse.show("out").optional_libraries["debian12"]] == ["libtbb.so.12"]
    own = write_wheel(Path("dist"), "jit", "1.0", tag="cp311-cp311-linux_x86_64", files=files)
    assert sonames(bundled(own)) == {"libtbb.so.12": ("jit",)}


@pytest.mark.full
def test_a_helper_for_the_other_c_library_asks_for_nothing(index, compiled):
    index.add("debug", "1.0", files={"debug/attach_linux.so": compiled("libstdc++.so.6"), "debug/attach.dll": ""})
    assert sonames(bundled("debug", target="alpine3.20")) == {}


@pytest.mark.full
def test_only_a_program_needs_libpython(index, compiled):
    embedding = compiled("libpython3.11.so.1.0")
    index.add("gateway", "1.0", tag=TAG, files={"gateway-1.0.data/scripts/gateway": embedding})
    index.add("module", "1.0", tag=TAG, files={f"module/core{MODULE}": embedding})
    result = bundled("gateway", "module")
    assert sonames(result) == {"libpython3.11.so.1.0": ("gateway",)}
    assert any(warning.endswith("add --apt libpython3.11") for warning in result.warnings)


@pytest.mark.full
def test_libraries_opened_with_ctypes_count(index, compiled):
    files = {"boost/lib/lib_boost.so": compiled("libgomp.so.1"), "boost/plugins/libx.so": compiled("libICE.so.6")}
    index.add("boost", "1.0", tag="py3-none-manylinux2014_x86_64", files=files)
    assert sonames(bundled("boost")) == {"libgomp.so.1": ("boost",)}


@pytest.mark.full
@pytest.mark.parametrize(
    ("present", "lacking"),
    [
        (["libGL.so.1", "libodd.so.3", "libstdc++.so.6"], None),
        (["libodd.so.3", "libstdc++.so.6"], "libGL.so.1"),
        (["libGL.so.1", "libodd.so.3"], "libstdc++.so.6"),
    ],
)
def test_a_probed_server_is_checked(vision, present, lacking):
    machine = {"implementation": "cpython", "python": [3, 11, 2], "abi": "cp311", "cpu": "x86_64"}
    record = {"format": "wheelhouse-probe", "format_version": 1, "libraries": ["libz.so.1", *present]}
    record["machine"] = {**machine, "system": "glibc", "system_version": [2, 36]}
    Path("server.json").write_text(json.dumps(record), encoding="utf-8")
    result = bundled("vision", target="server.json")
    said = [each.partition(": ")[2].partition(";")[0] for each in result.warnings if "vision" in each]
    assert said == ([f"vision needs {lacking}, which the probed server does not have"] if lacking else [])
    assert "libGL.so.1" in sonames(result)


@pytest.mark.full
@pytest.mark.parametrize(
    ("target", "advice"),
    [
        ("debian12", "; add --apt libglib2.0-0"),
        ("debian13", "; add --apt libglib2.0-0t64"),
        ("ubuntu24.04", "; add --apt libglib2.0-0t64"),
        ("rocky9", "; add --rpm glib2 --rpm 'libodd.so.3()(64bit)'"),
        ("openeuler22.03", "; add --rpm 'libglib-2.0.so.0()(64bit)' --rpm 'libodd.so.3()(64bit)'"),
        (
            "cp311-manylinux2014_x86_64",
            "; with a target that is Debian or Ubuntu, add --apt libglib2.0-0;"
            " with a target that is RHEL, add --rpm glib2",
        ),
    ],
)
def test_the_warning_gives_the_option_for_that_system(index, compiled, target, advice):
    files = {"app/core.abi3.so": compiled("libglib-2.0.so.0", "libodd.so.3")}
    index.add("app", "1.0", tag="cp36-abi3-manylinux2014_x86_64", files=files)
    assert any(warning.endswith(f"does not include{advice}") for warning in bundled("app", target=target).warnings)


def test_two_wheels_that_own_one_file(index):
    index.add("cv", "1.0", files={"cv2/core.py": "gui", "cv2/data.py": "", "space/__init__.py": ""})
    index.add("cv-headless", "1.0", files={"cv_headless-1.0.data/purelib/cv2/core.py": "none", "cv2/data.py": ""})
    index.add("part", "1.0", files={"space/__init__.py": "", "CV2/core.py": ""})
    said = [each for each in bundled("cv", "cv-headless", "part").warnings if "both install" in each]
    assert [each.partition(". If")[0] for each in said] == [
        "cv and cv-headless both install cv2/core.py and 1 more, so one overwrites the other"
    ]
    assert any("cv and part both" in each for each in bundled("cv", "part", target="windows-py3.12").warnings)
