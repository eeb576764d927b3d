"""What `-t` accepts, and what it means."""

import json

import pytest
from click.testing import CliRunner
from packaging.markers import default_environment

from wheelhouse.cli.dispatch import wheelhouse
from wheelhouse.errors import UsageError
from wheelhouse.targets.names import parse_target
from wheelhouse.targets.reading import read_targets
from wheelhouse.targets.systems import presets
from wheelhouse.targets.tags import platforms, ranking_for


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("cp311-manylinux_2_28_x86_64", "3.11.2 cp311 glibc (2, 28) x86_64"),
        ("cp27mu-manylinux_2_17_x86_64", "2.7.5 cp27mu glibc (2, 17) x86_64"),
        ("cp27-cp27m-manylinux1_i686", "2.7.5 cp27m glibc (2, 5) i686"),
        ("cp36-manylinux2014_x86_64", "3.6.8 cp36m glibc (2, 17) x86_64"),
        ("cp313t-musllinux_1_2_aarch64", "3.13.5 cp313t musl (1, 2) aarch64"),
        ("pp311-manylinux_2_28_x86_64", "3.11.2 pypy311_pp73 glibc (2, 28) x86_64"),
        ("cp3.9.1-manylinux_2_17_x86_64", "3.9.1 cp39 glibc (2, 17) x86_64"),
        ("cp312-win32", "3.12.3 cp312 windows None win32"),
        ("centos7", "2.7.5 cp27mu glibc (2, 17) x86_64"),
        (" CentOS7-py3.6 ", "3.6.8 cp36m glibc (2, 17) x86_64"),
        ("rhel9-py3.11-aarch64", "3.11.2 cp311 glibc (2, 34) aarch64"),
        ("rockylinux8.10", "3.6.8 cp36m glibc (2, 28) x86_64"),
        ("ubuntu22.04.3-arm64", "3.10.4 cp310 glibc (2, 35) aarch64"),
        ("debian12-py3.11.9", "3.11.9 cp311 glibc (2, 36) x86_64"),
        ("windows-py3.12", "3.12.3 cp312 windows None amd64"),
        ("Windows Server 2019-py3.12", "3.12.3 cp312 windows None amd64"),
        ("win11-py3.12-arm64", "3.12.3 cp312 windows None arm64"),
        ("cp311-win-amd64", "3.11.2 cp311 windows None amd64"),
        ("ubuntu26.04", "3.14.2 cp314 glibc (2, 43) x86_64"),
        ("Kylin-V10-aarch64", "3.7.3 cp37m glibc (2, 28) aarch64"),
        ("kylinv10sp3", "3.7.3 cp37m glibc (2, 28) x86_64"),
        ("uos20", "3.7.3 cp37m glibc (2, 28) x86_64"),
        ("macos14-py3.12", "3.12.3 cp312 macos (14, 0) arm64"),
    ],
)
def test_meaning(name, meaning):
    target = parse_target(name)
    assert f"{target.version} {target.abi} {target.system} {target.system_version} {target.cpu}" == meaning


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("", "is not a valid target"),
        ("ubunut22.04", "ubuntu22.04"),
        ("windows7-py3.8", "is not a known system"),
        ("cp311-linux-x86_64", "which C library"),
        ("windows", "needs a Python version"),
        ("cp311-linux_x86_64", "which C library"),
        ("cp35-manylinux1_x86_64", "2.7, or 3.6 or later"),
        ("cp312t-win_amd64", "ABI flag"),
        ("cp311-cp312-win_amd64", "specifies the ABI"),
        ("cp311-manylinux_2_5_aarch64", "there is no wheel platform"),
        ("rhel9-sparc", "has the unsupported CPU"),
        ("server.json", "cannot read the target"),
    ],
)
def test_a_wrong_name_is_explained(name, said):
    with pytest.raises(UsageError, match=said):
        read_targets([name])


def test_every_listed_system_python_and_alias_is_a_target():
    listed = json.loads(CliRunner().invoke(wheelhouse, ["targets", "--format=json"]).stdout)["systems"]
    assert len(listed) == len(presets())
    for system in listed:
        for name in (system["name"], *system["aliases"]):
            for version in system["pythons"] or ["3.12"]:
                target = parse_target(f"{name}-py{version}")
                assert target.preset == system["name"]
                assert str(target.version).startswith(version)
                assert target.markers().keys() == default_environment().keys()


def test_manylinux_aliases_follow_their_twins():
    tags = [tag.removesuffix("_x86_64") for tag in platforms(parse_target("centos7"))]
    assert tags[:3] == ["manylinux_2_17", "manylinux2014", "manylinux_2_16"]
    assert tags[-2:] == ["manylinux_2_5", "manylinux1"]
    assert [*platforms(parse_target("centos7-aarch64"))] == ["manylinux_2_17_aarch64", "manylinux2014_aarch64"]


@pytest.mark.parametrize(
    ("name", "tag", "fits"),
    [
        ("centos7", "cp27-cp27m-manylinux1_x86_64", False),
        ("centos7-py3.6", "cp36-cp36m-manylinux_2_24_x86_64", False),
        ("debian13", "cp37-abi3-manylinux2014_x86_64", True),
        ("debian13-py3.13t", "cp37-abi3-manylinux2014_x86_64", False),
        ("debian13", "cp313-cp313-linux_x86_64", True),
        ("alpine3.20", "cp312-cp312-manylinux2014_x86_64", False),
        ("alpine3.20", "cp312-cp312-musllinux_1_1_x86_64", True),
        ("macos14-py3.12", "cp312-cp312-macosx_10_9_universal2", True),
        ("macos14-py3.12", "cp312-cp312-macosx_15_0_arm64", False),
        ("windows-py3.12", "cp312-cp312-win32", False),
    ],
)
def test_which_wheels_of_an_index_fit(name, tag, fits):
    assert (ranking_for(parse_target(name)).rank(f"a-1-{tag}.whl") is not None) == fits


def test_markers_of_other_systems():
    keys = ("os_name", "sys_platform", "platform_system", "platform_machine", "platform_release")
    windows, mac = parse_target("windows-py3.12").markers(), parse_target("macos14-py3.12").markers()
    assert [windows[key] for key in keys] == ["nt", "win32", "Windows", "AMD64", "10"]
    assert [mac[key] for key in keys] == ["posix", "darwin", "Darwin", "arm64", "23.0.0"]
