"""The probe on real Pythons, and its file as people save it."""

import codecs
import contextlib
import json
import os
import random
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import wheelhouse
from tests.support.tools import air_gap, program, python, run, target_of
from wheelhouse.api.probe import probe
from wheelhouse.cli.dispatch import wheelhouse as command
from wheelhouse.errors import InputError
from wheelhouse.offline.system import probe as server_side
from wheelhouse.targets.facts import Facts, Gpu
from wheelhouse.targets.reading import read_targets

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads a Linux system")
RECORD = {
    "format": "wheelhouse-probe",
    "format_version": 1,
    "machine": {
        "implementation": "cpython",
        "python": [2, 7, 5],
        "abi": "cp27m",
        "system": "glibc",
        "system_version": [2, 17],
        "cpu": "x86_64",
    },
    "distribution": {"id": "centos", "release": "7"},
    "libraries": ["libGL.so.1", "libz.so.1"],
    "system_packages": [["zlib", "1.2.7-18.el7", "x86_64", ""]],
}
TEXT = json.dumps(RECORD, indent=1)
NAME = "cp2.7.5m-manylinux_2_17_x86_64"


def target_from(content, name="server.json"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_targets([name])[0]


@pytest.fixture
def script():
    assert CliRunner().invoke(command, ["probe", "-o", "probe.py"]).exit_code == 0
    return "probe.py"


@pytest.mark.full
@linux
@pytest.mark.parametrize("version", ["2.7", "3.6", "3.13"])
def test_the_script_alone_describes_a_real_python(script, version):
    printed = run(*air_gap(), python(version), "-E", script, env={"LC_ALL": "C"}).stdout
    (target,) = read_targets(["server.json"])
    assert target.name == printed.splitlines()[-1] == target_of(python(version))
    assert target == read_targets([target.name])[0]
    assert hash(target) == hash(read_targets([target.name])[0])
    assert {"libc.so.6", "libz.so.1"} <= target.probe.libraries
    assert "pip" in target.probe.python_packages
    assert target.probe.distribution in Path("/etc/os-release").read_text(encoding="utf-8")
    assert len(target.probe.system_packages) > 10
    assert (target.facts.kernel, target.facts.page_size) == (os.uname().release, os.sysconf("SC_PAGE_SIZE"))


@linux
def test_it_tells_nothing_of_the_host_or_the_user(script):
    private = {"HOME": "/home/zebulon", "USER": "zebulon", "LOGNAME": "zebulon", "LD_LIBRARY_PATH": "/home/zebulon"}
    text = run(sys.executable, script, "-", env=private).stdout
    assert json.loads(text)["python_packages"]["pytest"] == pytest.__version__
    assert not any(word in text for word in ("zebulon", sys.prefix, f'"{socket.gethostname()}"'))


@linux
def test_only_libraries_for_this_cpu_count(script, tmp_path):
    own = Path(sys.executable).read_bytes()[:64]
    Path("libown.so.1").write_bytes(own)
    Path("libother.so.1").write_bytes(own[:18] + b"\x7f\x7f" + own[20:])
    libraries = json.loads(run(sys.executable, script, "-", env={"LD_LIBRARY_PATH": str(tmp_path)}).stdout)["libraries"]
    assert "libown.so.1" in libraries
    assert "libother.so.1" not in libraries


@pytest.mark.parametrize("name", ["server.json", "printed.txt"])
def test_a_redirected_probe_still_gives_the_target(script, name):
    with open(name, "wb") as file:
        subprocess.run([sys.executable, script], stdout=file, stderr=subprocess.DEVNULL, check=True)
    assert read_targets([name])[0].name == target_of(sys.executable)


def test_neither_side_overwrites_another_file(script):
    Path("server.json").write_text('{"port": 80}', encoding="utf-8")
    refused = run(sys.executable, script, status=1)
    assert target_of(sys.executable) in refused.stdout
    assert CliRunner().invoke(command, ["probe", "-o", "server.json"]).exit_code == 2
    assert Path("server.json").read_text(encoding="utf-8") == '{"port": 80}'


def test_the_command_prints_the_script():
    assert CliRunner().invoke(command, ["probe"]).stdout == probe()


@linux
def test_rpm_is_asked_where_dpkg_has_nothing(tmp_path, monkeypatch):
    rows = r"zlib\t(none):1.2.11-40.el9\tx86_64\tlibz.so.1()(64bit), ksym(x) = 1, \nopenssl\t1:3.0.7-27.el9\tx86_64\t\n"
    rows += r"gpg-pubkey\t(none):1-2\t(none)\t\n"
    Path("rpm").write_text(f"#!{program('sh')}\nprintf '{rows}'\n", encoding="utf-8")
    os.chmod("rpm", 0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    expected = [["zlib", "1.2.11-40.el9", "x86_64", "libz.so.1()(64bit)"], ["openssl", "1:3.0.7-27.el9", "x86_64", ""]]
    assert server_side.system_packages() == ("rpm", expected)


def test_only_enabled_module_streams_count():
    module = "[{0}]\nname={0}\nstream={1}\nprofiles=\nstate={2}\n".format
    files = [module("nodejs", "18", "enabled"), module("php", "8.1", "disabled"), module("perl", "", ""), ""]
    assert server_side.module_streams(files) == {"nodejs": "18"}


def test_os_release_with_and_without_quotes():
    found = server_side.distribution('NAME="Rocky Linux"\nID=rocky\nID_LIKE="rhel centos"\nVERSION_ID=\'9.4\'\n')
    assert found == {"id": "rocky", "release": "9.4", "codename": "", "like": ["rhel", "centos"]}


@pytest.mark.parametrize(
    "saved",
    [
        TEXT,
        codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        f"[我@db ~]$ python probe.py -\n{TEXT}\nIf no file may leave:\n{NAME}\n".encode("gbk"),
        f"```json\n{TEXT}\n```",
        TEXT.replace(' "', "\xa0\u201c").replace('"', "\u201d"),
        json.dumps({**RECORD, "added_later": 1}),
    ],
    ids=["plain", "notepad", "powershell", "no-bom", "terminal", "chat", "mail", "further-key"],
)
def test_it_is_read_however_it_was_saved(saved):
    target = target_from(saved, "服务器 1.json.txt")
    assert (target.name, target.abi, target.probe.release) == (NAME, "cp27m", "7")
    assert target.probe.libraries == {"libGL.so.1", "libz.so.1"}


def test_a_site_may_strike_out_the_lists():
    target = target_from(json.dumps({key: RECORD[key] for key in ("format", "format_version", "machine")}))
    assert (target.name, target.probe.libraries, target.facts) == (NAME, None, Facts())


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "not a probe file"),
        ('{"port": 80}', "not a probe file"),
        (TEXT[:-40], "truncated"),
        (probe(), "the probe script"),
        (json.dumps({**RECORD, "format_version": 3}), "format version 3"),
        (json.dumps({**RECORD, "machine": 1, "libraries": [1]}), "(?s)machine.cpu is missing.*libraries is not"),
        (TEXT.replace("x86_64", "sparc"), "server.json: .*CPU sparc"),
        (" " * (16 * 2**20 + 1), "over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_file_is_explained(content, said):
    with pytest.raises(InputError, match=said):
        target_from(content)


def test_two_servers_of_one_kind_have_what_both_have():
    target_from(TEXT, "a.json")
    target_from(json.dumps({**RECORD, "libraries": ["libz.so.1"], "system_packages": []}), "b.json")
    (target,) = read_targets(["a.json", Path("b.json")])
    assert (target.probe.libraries, target.probe.system_packages) == ({"libz.so.1"}, ())


def test_two_servers_have_the_worse_of_each_fact():
    gpu = {"driver": "535.1", "gpus": [["T4", "7.5"]]}
    one = {"compiler": "gcc 4.8", "sqlite": "3.7.17", "page_size": 4096, "missing_modules": ["ssl"], "nvidia": gpu}
    other = {"compiler": None, "sqlite": "3.26.0", "page_size": 65536, "nvidia": {"driver": None, "gpus": []}}
    target_from(json.dumps(RECORD | one), "a.json")
    target_from(json.dumps(RECORD | other), "b.json")
    assert read_targets(["a.json", "b.json"])[0].facts == Facts(
        has_compiler=False,
        sqlite=(3, 7, 17),
        missing_modules=frozenset({"ssl"}),
        page_size=65536,
        nvidia_driver=(535, 1),
        gpus=(Gpu("T4", (7, 5)),),
    )


def test_no_mutation_gives_another_error():
    whole = {
        **server_side.examine(),
        **RECORD,
        "python_packages": {},
        "nvidia": {"driver": "1.2", "gpus": [["a", "7"]]},
    }
    values = [None, True, -1, 10**4000, 1.5, "", "9" * 5000, "\ud800", "\u0663.1", [], [[]], [None], {}, {"a": 1}]
    dice, read_well = random.Random(7), 0
    for _ in range(600):
        record = holder = json.loads(json.dumps(whole))
        while True:
            key = dice.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not isinstance(holder[key], dict | list) or not holder[key] or dice.random() < 0.2:
                break
            holder = holder[key]
        holder[key] = dice.choice(values)
        with contextlib.suppress(InputError):
            target = target_from(json.dumps(record))
            read_well += bool(target.markers() and target.package_manager != "")
    assert 0 < read_well < 600


def test_nothing_of_a_probe_reaches_the_bundle(index):
    index.add("app", "1.0")
    target_from(TEXT)
    probed = wheelhouse.bundle(["app"], output="a", targets=["server.json"])
    assert probed.digest == wheelhouse.bundle(["app"], output="b", targets=[NAME]).digest
