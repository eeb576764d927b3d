import json
import os
import shutil
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

import wheelhouse
from tests.support.tools import air_gap, python, run, target_of
from wheelhouse.api.merge import merge
from wheelhouse.api.mirror import mirror
from wheelhouse.bundling.output.deltas import crossed_before
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.model.records import Closure, DistFile, Package, ServerBuild
from wheelhouse.targets.names import parse_target

NEW_SIX = "six-1.17.0-py2.py3-none-any.whl"


def wheels(bundle):
    return sorted(name.removesuffix("-py2.py3-none-any.whl") for name in os.listdir(f"{bundle}/wheels"))


@pytest.fixture
def weeks(make, releases):
    """Makes the bundle w1; w2, with a new six; and w3, with a new lib."""

    def make_all(suffix="", **options):
        make(f"w1{suffix}", **options)
        releases.add("six", "1.17.0")
        releases.add("lib", "2.0")
        make(f"w2{suffix}", "six>1.10.0", since=f"w1{suffix}", **options)
        make(f"w3{suffix}", since=[f"w2{suffix}"], upgrade_packages=["lib"], **options)

    return make_all


@pytest.mark.full
@pytest.mark.parametrize(("version", "suffix"), [("2.7", ".zip"), ("3.6", "")])
def test_a_small_delta_moves_an_environment_on(weeks, versions, version, suffix):
    weeks(suffix, targets=[target_of(python(version))])
    delta = Path(f"w2{suffix}")
    assert sum(path.stat().st_size for path in (delta, *delta.rglob("*")) if path.is_file()) < 250_000
    for bundle in ("w1", "w2"):
        run(*air_gap(), python(version), f"{bundle}{suffix or '/install.py'}", "--venv", "env")
    assert versions("six", "lib") == "1.17.0 1.0"


def test_each_carries_what_is_new_and_the_full_lock(weeks):
    weeks()
    assert (wheels("w2"), wheels("w3")) == (["six-1.17.0"], ["lib-2.0"])
    run("sha256sum", "-c", "SHA256SUMS", cwd="w3")
    assert wheelhouse.verify("w3").ok
    [closure] = wheelhouse.show(next(Path("w3").glob("pylock.*"))).closures
    assert {each.name: each.version for each in closure.packages} == {"app": "1.0", "lib": "2.0", "six": "1.17.0"}


@pytest.mark.parametrize(
    ("old", "pips"), [("x.tar.001", 0), ("kept.json", 0), ("w1/manifest.json", 0), ("w1/LOCK", 0), ("LOCK", 1)]
)
def test_what_since_takes(make, releases, old, pips):
    make("w1")
    merge("w1", output="x.tar", split="1MB")
    shutil.copy("w1/manifest.json", "kept.json")
    lock = shutil.copy(next(Path("w1").glob("pylock.*")), ".")
    releases.add("six", "1.17.0")
    releases.add("lib", "2.0")
    made = make("w2", "six>1.10.0", since=[old.replace("LOCK", lock)])
    assert wheels("w2") == ["six-1.17.0"]
    assert len(list(Path("w2/tools").glob("pip-*"))) == len(made.warnings) == pips
    assert wheelhouse.verify(merge(["w1", "w2"], output="whole").path).ok


@pytest.mark.full
def test_the_wrong_base_changes_nothing_and_names_what_is_missing(weeks, cli, versions):
    weeks()
    refusal = cli("install", "w2", "--venv", "env", status=1).stderr
    assert "missing: app 1.0\n  missing: lib 1.0\n" in refusal and not Path("env").exists()
    cli("install", "w1", "--venv", "env")
    refusal = cli("install", "w3", "--venv", "env", status=1).stderr
    assert refusal.count("missing") == 1 and "missing: six 1.17.0 (1.10.0 is here)" in refusal
    assert versions("six", "lib") == "1.10.0 1.0"
    cli("install", "w3", "--venv", "env", "--base", "w2")
    assert versions("six", "lib") == "1.17.0 2.0"


@pytest.mark.full
def test_with_its_bases_it_installs_anywhere(weeks, versions):
    weeks(".tar")
    merge("w1.tar", output="w1")
    Path("w3").mkdir()
    run("tar", "-xf", "w3.tar", "-C", "w3")
    run(*air_gap(), sys.executable, "w3/install.py", "--venv", "env", "--base", "w1", "--base", "w2.tar")
    assert versions("app", "six", "lib") == "1.0 1.17.0 2.0"


@pytest.mark.full
def test_a_python_with_no_pip_gets_by_on_the_one_that_was_kept(weeks, cli, versions):
    weeks()
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    for bundle in ("w1", "w2"):
        cli("install", bundle, "--python", "env/bin/python")
    assert versions("six") == "1.17.0"
    shutil.rmtree("env/.wheelhouse/tools")
    assert "missing: pip " in cli("install", "w3", "--python", "env/bin/python", status=1).stderr


@pytest.mark.full
def test_an_environment_that_plain_pip_made_from_the_base_will_do(weeks, cli, versions):
    weeks()
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    places = ["--no-index", "--no-compile", "-f", "w1/wheels", "-f", "w1/tools"]
    run(sys.executable, "-m", "pip", "--python", "env/bin/python", "install", *places, "app", "pip")
    cli("install", "w2", "--venv", "env")
    assert versions("six") == "1.17.0"


def test_merging_gives_the_very_bundle(weeks, make):
    weeks()
    whole = make("whole")
    assert merge(["w3", "w1", "w2"], output="merged").digest == whole.digest
    run("diff", "-r", "whole", "merged")
    with pytest.raises(BundleError, match=f"missing: wheels/{NEW_SIX}"):
        merge(["w1", "w3"], output="short")
    with pytest.raises(BundleError, match="is a complete bundle"):
        merge(["w1", "whole"], output="short")
    merge(["w1", "w2"], output="w1")
    assert merge(["w1", "w3"], output="w1").digest == whole.digest


def test_a_mirror_takes_deltas_after_or_with_their_bases(weeks):
    weeks()
    with pytest.raises(BundleError, match=r"missing: wheels/lib-1\.0"):
        mirror("w2", into="m")
    mirror(["w2", "w1"], into="m")
    assert mirror("w3", into="m").added == ("packages/lib/lib-2.0-py2.py3-none-any.whl",)


def test_a_return_to_an_older_release_is_carried(weeks, make):
    weeks()
    make("w4", "six==1.10.0", since=["w1", "w2", "w3"])
    assert wheels("w4") == ["six-1.10.0"]


def test_a_wheel_is_carried_for_a_target_that_never_had_it(make, releases):
    releases.add("tint", "1.0")
    targets = ["debian12", "windows-py3.12"]
    make("w1", "tint; os_name == 'nt'", targets=targets)
    make("w2", "tint", targets=targets, since="w1")
    assert wheels("w2") == ["tint-1.0"]
    assert not make("w3", targets=["cp311-manylinux_2_36_x86_64"], since="w1").warnings and wheels("w3") == []
    assert "all of its files are included" in make("w4", targets=["centos7-py3.6"], since="w1").warnings[0]


@pytest.mark.parametrize("old", ["w1", "w1/manifest.json"])
def test_a_delta_never_replaces_its_base(make, old):
    make("w1")
    with pytest.raises(UsageError, match="its own base"):
        make("w1", since=old)


@pytest.mark.parametrize("member", ["delta.json", "tools/packed.zip", f"wheels/{NEW_SIX}"])
def test_damage_to_a_delta_is_named(weeks, cli, member):
    weeks()
    os.truncate(f"w2/{member}", 100)
    assert f"changed: {member}" in cli("verify", "w2", status=1).stderr
    assert f"changed: {member}" in cli("install", "w2", "--base", "w1", "--venv", "env", status=1).stderr
    assert not Path("env").exists()


def test_the_commands_say_that_it_is_a_delta(weeks, cli):
    weeks()
    assert "delta" in cli("verify", "w2").stdout and "delta" in cli("show", "w2").stdout
    made = json.loads(cli("bundle", "app", "--since", "w2", "-o", "w5", "--format=json").stdout)
    assert f"wheels/{NEW_SIX}" in made["omitted"]


def test_a_source_that_changed_brings_all_that_builds_it():
    def package(name, filename, sha256, **more):
        return Package(name, "1", DistFile(filename, "", {"sha256": sha256}), 0, **more)

    def target(version):
        build = ServerBuild((package("setuptools", "setuptools.whl", "s"),), compiles=False)
        closure = Closure(parse_target("centos7"), (package("a", f"a-{version}.zip", version, build=build),), (5,))
        return BundledTarget(closure, {"virtualenv": package("virtualenv", "virtualenv.whl", "v")})

    history = [SimpleNamespace(targets=[target("1")], members=target("1").members, loose=(), follows=lambda _: False)]
    assert len(crossed_before(history, [target("1")], target("1").members)) == 3
    assert crossed_before(history, [target("2")], target("2").members) == {}


def test_other_members_stay_behind_too(make):
    record = {
        "id": "PYSEC-0",
        "modified": "2024-01-01T00:00:00Z",
        "affected": [{"package": {"ecosystem": "PyPI", "name": "x"}}],
    }
    with zipfile.ZipFile("osv.zip", "w") as archive:
        archive.writestr("PYSEC-0.json", json.dumps(record))
    whole = make("w1", with_advisories="osv.zip")
    assert "advisories.zip" in make("w2", since="w1", with_advisories="osv.zip").shipment.omitted
    assert merge(["w1", "w2"], output="merged").digest == whole.digest
