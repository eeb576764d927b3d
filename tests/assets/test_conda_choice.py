"""Which conda packages a bundle gets. Their Python is made up, and nothing is installed."""

import json
import os
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.conda_channel import add_conda, python_package
from tests.assets.support import contents, sha256, write
from tests.auditing.records import database, found, record
from tests.support.tools import wheelhouse as command
from tests.support.wheels import write_wheel
from wheelhouse.errors import FetchError, InputError, ResolutionError, UsageError


@pytest.fixture(autouse=True)
def channel(monkeypatch, index):
    """The default channel is this folder too, so that nothing is asked of the real one."""
    write({"condarc": "mirrored_channels: {conda-forge: [channel]}"})
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.setenv("CONDARC", "condarc")
    index.add_tools()
    add_conda("zstd", "1.5", files={"lib/libzstd.so.1": ""})
    for version in ("3.11.9", "3.12.1"):
        add_conda("python", version, ["zstd"], {"bin/python": version})
    for version in ("1.26.4", "2.3.0"):
        add_conda("matrix", version, ["python"], python_package("matrix", version), noarch=True)
        index.add("matrix", version)
    add_conda("tool", "1", ["__glibc >=2.17"], timestamp=1_600_000_000_000)
    add_conda("tool", "2", ["__glibc >=2.28"], timestamp=1_700_000_000_000)


def bundle(*conda, targets=("centos7",), output="b", **options):
    return wheelhouse.bundle(conda=conda, targets=targets, output=output, retries=0, **options)


def chosen(result, target=None):
    assets = result.cargo.for_target(target) if target else result.cargo
    return " ".join(sorted(f"{item.name}-{item.version}" for item in assets.of("conda") if item.name != "zstd"))


def wheels(result):
    return [f"{package.name}-{package.version}" for package in result.closures[0].packages]


def test_the_pip_part_is_resolved_on_condas_packages(index):
    index.add("solver", "1.0", ["matrix>=1"])
    index.add("solver", "2.0", ["matrix>=2"])
    write({"environment.yml": "dependencies:\n- python=3.11\n- matrix=1.26\n- pip:\n  - solver\n"})
    result = bundle("environment.yml")
    assert (chosen(result), wheels(result)) == ("matrix-1.26.4 python-3.11.9", ["solver-1.0"])
    assert result.closures[0].target.name == "centos7-py3.11" and not result.warnings
    assert wheels(bundle("environment.yml", dry_run=True)) == ["solver-1.0"]
    with pytest.raises(ResolutionError, match=r"matrix 1\.26\.4"):
        bundle("environment.yml", requirements=["solver>=2"])
    with pytest.raises(ResolutionError, match="a conda package has matrix, and a path or URL"):
        bundle("environment.yml", requirements=[str(write_wheel(Path(), "matrix", "3.0").absolute())])


def test_each_target_is_solved_with_its_own_glibc():
    result = bundle("tool", "matrix", targets=["rhel9", "centos7"])
    assert chosen(result, "centos7-py3.12") == "matrix-2.3.0 python-3.12.1 tool-1"
    assert chosen(result, "rhel9-py3.12") == "matrix-2.3.0 python-3.12.1 tool-2"
    assert chosen(bundle("tool", targets=["rhel9"], exclude_newer="2021-01-01")) == "tool-1"


def test_a_conflict_names_who_asked_and_what_the_server_has(monkeypatch):
    write({"environment.yml": "dependencies:\n- tool=2\n"})
    with pytest.raises(ResolutionError, match=r"(?s)environment\.yml:2 asks for tool=2.*centos7 has __glibc 2\.17"):
        bundle("environment.yml")
    with pytest.raises(ResolutionError, match=r"(?s)no such conda packages.*tol \(from --conda\)"):
        bundle("tol")
    with pytest.raises(InputError, match="is not a conda match spec"):
        bundle("tool >=>1")
    add_conda("gpu", "1", ["__cuda >=12"])
    with pytest.raises(ResolutionError, match="give its probe to -t"):
        bundle("gpu")
    monkeypatch.setenv("CONDA_OVERRIDE_CUDA", "12.2")
    assert chosen(bundle("gpu")) == "gpu-1"


def test_a_lock_is_followed_with_its_hashes():
    files = [Path("channel/linux-64/tool-1-h0_0.conda"), Path("channel/linux-64/python-3.11.9-h0_0.conda")]
    lines = [f"https://example.com/ours/linux-64/{file.name}#{sha256(file.read_bytes())}" for file in files]
    write({"lock.txt": "\n".join(["@EXPLICIT", *lines])})
    result = bundle("lock.txt", targets=["rhel9"], channels=["./channel"])
    assert chosen(result) == "python-3.11.9 tool-1" and "python 3.11.9 needs zstd" in result.warnings[0]
    assert chosen(bundle("lock.txt", "matrix", channels=["./channel"])) == "matrix-2.3.0 python-3.11.9 tool-1"
    files[0].write_bytes(b"other")
    with pytest.raises(FetchError, match="does not match its hash"):
        bundle("lock.txt", channels=["./channel"])
    write({"lock.txt": "@EXPLICIT\nchannel/linux-64/tool-2-h0_0.conda\n"})
    with pytest.raises(ResolutionError, match=r"needs __glibc >=2\.28, and the server has 2\.17"):
        bundle("lock.txt")


def test_a_delta_has_only_the_new_package_and_keeps_the_rest():
    write({"environment.yml": "dependencies:\n- python=3.11\n- matrix\n"})
    bundle("environment.yml", output="one")
    Path("environment.yml").unlink()
    add_conda("matrix", "2.4.0", ["python"], python_package("matrix", "2.4.0"), noarch=True)
    again = {"since": ["one"], "add": True, "targets": ()}
    with pytest.raises(UsageError, match="again with --channel"):
        bundle("tool", **again)
    assert chosen(bundle("tool", channels=["./channel"], **again)) == "matrix-2.3.0 python-3.11.9 tool-1"
    assert [name for name in contents("b") if name.endswith((".conda", ".gz"))] == ["conda/linux-64/tool-1-h0_0.conda"]
    moved = bundle(upgrade_packages=["matrix"], channels=["./channel"], **again)
    assert chosen(moved) == "matrix-2.4.0 python-3.11.9" and not moved.warnings
    assert wheels(bundle(requirements=["matrix"], **again)) == []
    wider = bundle(channels=["./channel"], **again | {"targets": ["rhel9"]})
    assert chosen(wider, "rhel9-py3.11") == "matrix-2.4.0 python-3.11.9"


def test_an_existing_prefix_gives_its_exact_files_and_what_pip_added(index):
    index.add("solver", "1.0", ["matrix"])
    index.add("solver", "2.0")
    site = "lib/python3.11/site-packages"
    for file in ("linux-64/python-3.11.9-h0_0", "linux-64/zstd-1.5-h0_0", "noarch/matrix-1.26.4-h0_0"):
        name, version, build = file.partition("/")[2].split("-")
        record = {"name": name, "version": version, "build": build, "subdir": file.partition("/")[0]}
        record |= {
            "url": Path(f"channel/{file}.conda").absolute().as_uri(),
            "files": [f"{site}/{name}-{version}.dist-info/x"],
        }
        write({f"prefix/conda-meta/{name}.json": json.dumps(record)})
    write(python_package("matrix", "1.26.4") | python_package("solver", "1.0"), "prefix/lib/python3.11")
    result = bundle("prefix")
    assert (chosen(result), wheels(result)) == ("matrix-1.26.4 python-3.11.9", ["solver-1.0"])


def test_an_extra_of_a_conda_package_brings_its_wheels(index):
    index.add("sheets", "1.0")
    files = python_package("frames", "1.0", requires=["unlisted", "sheets; extra == 'excel'"])
    add_conda("frames", "1.0", ["python"], files, noarch=True)
    assert wheels(bundle("frames", requirements=["frames[excel]"])) == ["sheets-1.0"]


def test_condarc_gives_the_channel_and_its_token_stays_out(site, monkeypatch):
    for name, content in contents("channel").items():
        site.put(f"t/secret/ours/{name}", content)
    write({"condarc": f"channels: [ours]\nchannel_alias: {site.root}/t/${{THE_TOKEN}}\n"})
    monkeypatch.setenv("THE_TOKEN", "secret")
    bundle("tool", "python")
    bundle("tool", "python", channels=[f"{site.root}/t/secret/ours"], output="c")
    for folder in "bc":
        assert not [name for name, content in contents(folder).items() if b"/t/secret" in content]
    assert {path.split("/")[3] for path, _ in site.log if path.startswith("/t/")} == {"ours"}
    assert "matrix-2.3.0" in chosen(bundle("matrix", since=["b"], add=True, targets=(), output="d"))


def test_reports_and_the_mirror_cover_conda_packages():
    bundle("matrix=1.26", output="one")
    bundle("matrix=2", "tool", since=["one"], output="two")
    assert "you asked for matrix=1.26; matrix 1.26.4 needs python" in command("why", "python", "one").stdout
    assert "matrix 1.26.4" in command("show", "one").stdout
    assert "2.3.0" in command("diff", "one", "two").stdout
    listed = command("sbom", "one").stdout
    assert "pkg:conda/matrix@1.26.4" in listed and "pkg:pypi/matrix@1.26.4" in listed
    for name in ("one", "two"):
        assert "/conda" in command("mirror", name, "--into", "mirror").stdout
    listing = json.loads(Path("mirror/conda/noarch/repodata.json").read_bytes())
    assert sorted(listing["packages.conda"]) == ["matrix-1.26.4-h0_0.conda", "matrix-2.3.0-h0_0.conda"]
    assert chosen(bundle("matrix<2", "tool", channels=["mirror/conda"])) == "matrix-1.26.4 python-3.12.1 tool-1"


@pytest.mark.parametrize(
    ("general", "exception", "expected"),
    [
        ("2021-01-01", "tool=false", "other-1 tool-2"),
        ("2021-01-01", "tool=2024-01-01", "other-1 tool-2"),
        ("2024-01-01", "tool=2021-01-01", "other-2 tool-1"),
        (None, "tool=2021-01-01", "other-2 tool-1"),
    ],
)
def test_a_conda_package_can_have_its_own_cooldown(general, exception, expected):
    add_conda("other", "1", ["tool"], timestamp=1_600_000_000_000)
    add_conda("other", "2", ["tool"], timestamp=1_700_000_000_000)
    options = {"targets": ["rhel9"], "exclude_newer": general, "exclude_newer_package": [exception]}
    assert chosen(bundle("other", **options)) == expected
    later = bundle("zstd", since=["b"], add=True, output="next", targets=["rhel9"], channels=["conda-forge"])
    assert chosen(later) == expected


@pytest.mark.parametrize("spec", ["tool=1=h0_0", "tool==1=h0*", "tool=1.*", "conda-forge::tool=1=h0_0", "tool=0|1.*"])
def test_specs_as_conda_and_people_write_them(spec):
    assert chosen(bundle(spec, targets=["rhel9"])) == "tool-1"


def test_a_cooldown_does_not_let_in_a_later_channel():
    add_conda("tool", "9", channel="later", timestamp=1_500_000_000_000)
    with pytest.raises(ResolutionError, match="builds of tool after 2019-01-01"):
        bundle("tool", channels=["./channel", "./later"], exclude_newer_package=["tool=2019-01-01"])


def test_a_row_of_conda_list_keeps_its_channel():
    own = add_conda("tool", "1", files={"share/ours": ""}, channel="ours")
    write({"condarc": "mirrored_channels: {conda-forge: [channel], company: [ours]}"})
    write({"list.txt": "# Name  Version  Build  Channel\ntool  1  h0_0  company\nzstd  1.5  h0_0  conda-forge\n"})
    assert sha256(own.read_bytes()) in {item.sha256 for item in bundle("list.txt").cargo.of("conda")}


@pytest.mark.parametrize("upgrade", ["py_grid==2", "grid<3"])
def test_fix_names_a_vulnerable_conda_package_and_an_upgrade_takes_its_range(upgrade):
    add_conda("py_grid", "1", ["python"], python_package("grid", "1"), noarch=True)
    bundle("py_grid")
    for version in "23":
        add_conda("py_grid", version, ["python"], python_package("grid", version), noarch=True)
    options = {"since": ["b"], "add": True, "output": "next", "channels": ["conda-forge"], "fix": True}
    options["advisories"] = database(record("A", "grid", "introduced=0 fixed=2"), record("P", "x", ecosystem="Bitnami"))
    assert "are vulnerable: grid 1." in "".join(bundle(**options).warnings)
    result = bundle(upgrade_packages=[upgrade], **options)
    assert (chosen(result), result.warnings) == ("py_grid-2 python-3.12.1", ())


def test_an_exclusion_does_not_seem_to_leave_a_conda_package_out():
    assert "still has tool" in bundle("tool", exclude=["tool"]).warnings[0]


def test_an_audit_compares_the_conda_packages_of_an_environment():
    bundle("tool")
    hashes = {"tool": sha256(Path("channel/linux-64/tool-1-h0_0.conda").read_bytes())}

    def audit(content="1", **changes):
        paths = {"paths": [{"_path": "share/tool", "sha256_in_prefix": sha256(b"1")}]}
        known = {"name": "tool", "version": "1", "build": "h0_0", "sha256": hashes["tool"], "paths_data": paths}
        write({"env/conda-meta/tool.json": json.dumps(known | changes), "env/share/tool": content})
        return found(wheelhouse.audit("b", python="env", advisories=database()))

    assert audit() == []
    assert audit("edited") == [("changed-file", "tool")]
    assert audit(sha256="0" * 64) == audit(version="2") == [("drift", "tool")]
    assert sorted(audit(name="other")) == [("drift", "other"), ("drift", "tool")]


def test_an_audit_of_a_channel_looks_inside_its_packages():
    report = wheelhouse.audit("channel", advisories=database(record("A", "matrix", "introduced=0 fixed=2")))
    assert [finding.release for finding in report.findings if finding.fails] == ["matrix 1.26.4"]
