"""`stock`: roots that conflict, roots that fail, and a mirror that is filled week by week."""

import json
import shlex
import sys
from pathlib import Path

import pytest

import wheelhouse
from tests.auditing.records import database, record
from tests.support.projects import quick_project, sdist_bytes
from tests.support.tools import run
from tests.support.wheels import wheel_bytes, wheel_name, write_wheel


@pytest.fixture
def teams(index):
    index.add("pip", "24.0")
    for version in ("4.1", "4.2", "5.1", "5.2"):
        index.add("web", version, ["lib"])
    index.add("old", "1.0", ["web<5"])
    index.add("new", "1.0", ["web>=5"])
    index.add("any", "1.0", ["web"])
    index.add("lib", "1.0")
    return index


def wheels(folder):
    return " ".join(
        sorted(path.name.rsplit("-", 3)[0] for path in Path(folder).rglob("*.whl") if "pip" not in path.name)
    )


def fill(*roots, **options):
    wheelhouse.mirror(wheelhouse.stock(roots, output="first", **options).path, into="m")
    Path("inside.txt").write_text(wheelhouse.inventory("m"), "utf-8")


def test_roots_may_conflict_and_the_result_is_an_ordinary_bundle(teams, cli):
    result = wheelhouse.stock(["old", "new", "any"], targets=["debian12", "windows-py3.12"], output="out")
    assert wheels("out") == "any-1.0 lib-1.0 new-1.0 old-1.0 web-4.2 web-5.2" and not result.warnings
    assert wheelhouse.verify("out").ok
    tree = cli("show", "out", "--tree", "-t", "debian12").stdout
    assert "old 1.0\n    web 4.2" in tree and "new 1.0\n    web 5.2" in tree
    bill = json.loads(cli("sbom", "out").stdout)
    needs = {entry["ref"]: entry.get("dependsOn") for entry in bill["dependencies"]}
    assert needs["pkg:pypi/old@1.0"] == ["pkg:pypi/web@4.2"]
    cli("audit", "out", "-t", "debian12", "--advisories", database(record("PYSEC-1", "other", "introduced=0")))
    assert "mirror" in run(sys.executable, "out/install.py", "--venv", "env", status=1).stderr
    assert not Path("env").exists()
    wheelhouse.mirror("out", into="m")
    for root, version in (("old", "4.2"), ("new", "5.2")):
        run(sys.executable, "-m", "pip", "install", "-i", Path("m/simple").absolute().as_uri(), "-t", root, root)
        assert Path(root, f"web-{version}.dist-info").is_dir()


@pytest.mark.parametrize("roots", [["any", "web==4.1"], ["web==4.1", "any"]])
def test_a_version_that_is_already_chosen_is_preferred(teams, roots):
    wheelhouse.stock(roots, output="out")
    assert wheels("out") == "any-1.0 lib-1.0 web-4.1"


def test_latest_takes_several_versions_of_each_root_and_no_pre_release(teams):
    teams.add("web", "6.0rc1")
    teams.add("lib", "2.0")
    wheelhouse.stock(["web", "web<5", "lib==1.0"], latest=2, output="out")
    assert wheels("out") == "lib-1.0 web-4.1 web-4.2 web-5.1 web-5.2"


def test_each_lock_is_whole_and_keeps_its_own_index(teams):
    wheelhouse.lock(["old", "web==4.1"], output="a")
    write_wheel(Path("private"), "secret", "1.0")
    Path("b.txt").write_text("-f private\nsecret\nweb==5.1\nweb==5.2\n", "utf-8")
    result = wheelhouse.stock(["secret"], requirement_files=[*Path("a").glob("*.toml"), "b.txt"], output="out")
    assert wheels("out") == "lib-1.0 old-1.0 secret-1.0 web-4.1 web-5.1 web-5.2"
    assert [refusal.root for refusal in result.refused] == ["secret"]


def test_a_bad_line_costs_only_itself_and_a_bad_option_costs_its_file(teams):
    Path("a.txt").write_text("old\nnot a name!\n", "utf-8")
    Path("b.txt").write_text("-i ${NOT_SET}\nnew\n", "utf-8")
    result = wheelhouse.stock(requirement_files=["a.txt", "b.txt"], output="out")
    assert wheels("out") == "lib-1.0 old-1.0 web-4.2" and [one.root for one in result.refused] == ["a.txt:2", "b.txt"]


def test_a_lock_is_stocked_for_the_targets_that_it_covers(teams):
    (lock,) = wheelhouse.lock(["old"], targets=["debian12"], output="a").paths
    result = wheelhouse.stock(requirement_files=[lock], targets=["debian12", "windows-py3.12"], output="out")
    assert wheels("out") == "lib-1.0 old-1.0 web-4.2" and [one.target for one in result.refused] == ["windows-py3.12"]


def test_bad_roots_are_listed_and_the_rest_is_written(teams, cli):
    teams.add("linux", "1.0", tag="py3-none-manylinux_2_17_x86_64")
    teams.add("needy", "1.0", ["extra", "cut"])
    teams.add("extra", "1.0")
    whole = wheel_bytes("cut", "1.0", files={"cut/data": "abcdefgh"})
    teams.add_file("cut", wheel_name("cut", "1.0"), whole[:40] + bytes(30) + whole[70:])
    roots = ["typo", "needy", "a b c", "cut", "linux", "new", "-r", "absent.txt"]
    said = cli("stock", *roots, "-t", "debian12", "-t", "windows-py3.12", "-o", "out", status=1).stderr
    for text in ("typo (debian12, windows-py3.12)", "needy (", "a b c", "linux (windows-py3.12)", "absent.txt:"):
        assert text in said
    assert wheels("out") == "lib-1.0 linux-1.0 new-1.0 web-5.2" and wheelhouse.verify("out").ok
    cli("stock", "typo", "-o", "nothing", status=1)
    assert not Path("nothing").exists()


@pytest.mark.parametrize("since", ["m", "inside.txt", "first", "first/manifest.json"])
def test_since_brings_only_new_roots_and_keeps_the_targets(teams, since):
    fill("old", "new", targets=["windows-py3.12"])
    teams.add("lib", "2.0")
    again = wheelhouse.stock(["old", "new"], since=since, output="same", refresh=True)
    assert not [*Path("same").rglob("*.whl")] and again.closures[0].target.system == "windows" and not again.warnings
    teams.add("new", "2.0", ["web>=5"])
    wheelhouse.stock(["old", "new", "any"], since=since, output="next", refresh=True)
    assert wheels("next") == "any-1.0 new-2.0" and len(wheelhouse.mirror("next", into="m").added) == 2


@pytest.mark.parametrize("since", ["m", "inside.txt"])
def test_since_resolves_around_what_was_removed(teams, since):
    fill("old")
    wheelhouse.mirror(into="m", remove=["web==4.2"])
    Path("inside.txt").write_text(wheelhouse.inventory("m"), "utf-8")
    (refusal,) = wheelhouse.stock(["old", "web==4.2"], since=since, output="out").refused
    assert wheels("out") == "web-4.1" and "--restore web==4.2" in refusal.reason


def test_upgrade_package_renews_one_dependency(teams):
    teams.add("free", "1.0")
    fill("new")
    teams.add("lib", "2.0")
    result = wheelhouse.stock(["new", "free"], since="m", upgrade_packages=["lib"], output="out", refresh=True)
    assert wheels("out") == "free-1.0 lib-2.0" and not result.warnings


def test_sources_are_built_and_a_failed_build_costs_only_its_root(teams):
    for name, code in (("good", "requires.append('lib')"), ("bad", "raise SystemExit(1)")):
        teams.add_file(name, f"{name}-1.0.tar.gz", sdist_bytes(name, "1.0", quick_project(name, code)))
    Path("own").mkdir()
    for name, text in quick_project("own", "requires.append('good')").items():
        Path("own", name).write_text(text, "utf-8")
    result = wheelhouse.stock(["bad", "good", "./own"], output="out")
    assert wheels("out") == "good-1.0 lib-1.0 own-1.0" and [refusal.root for refusal in result.refused] == ["bad"]
    wheelhouse.mirror("out", into="m")
    wheelhouse.stock(["good", "./own"], since="m", output="again")
    assert wheels("again") == ""


def test_a_file_that_the_mirror_would_refuse_is_refused_before_the_trip(teams):
    write_wheel(Path("ours"), "lib", "1.0", files={"lib/patched.py": ""})
    wheelhouse.mirror("ours", into="m")
    teams.add("free", "1.0")
    (refusal,) = wheelhouse.stock(["new", "free"], since="m", output="out").refused
    assert wheels("out") == "free-1.0" and "different hash" in refusal.reason


def test_the_fix_that_audit_prints_reaches_each_line_and_then_removes_it(teams, cli):
    fill("web==4.1", "web==5.1", targets=["debian12"])
    teams.add("web", "4.3")
    flaws = database(record("PYSEC-1", "web", "introduced=4 fixed=4.2 introduced=5 fixed=5.2"))
    report = wheelhouse.audit("m", advisories=flaws)
    said = cli(*shlex.split(report.fix_command)[1:], "--refresh").stdout
    for line in said.splitlines()[-2:]:
        cli(*shlex.split(line)[1:])
    assert wheels("m") == "lib-1.0 web-4.2 web-5.2"


def test_fix_leaves_what_has_no_replacement_and_takes_no_namesake(teams):
    write_wheel(Path("ours"), "web", "3.0")
    write_wheel(Path("ours"), "lib", "1.0")
    wheelhouse.mirror("ours", into="m")
    teams.add("free", "1.0")
    flaws = database(record("PYSEC-1", "web", "introduced=0 fixed=4.2"), record("PYSEC-2", "lib", "introduced=0"))
    result = wheelhouse.stock(["free"], since="m", fix=True, advisories=flaws, output="out")
    assert wheels("out") == "free-1.0" and not result.removable and "another project" in result.refused[0].reason
    assert any("lib 1.0 is vulnerable" in warning for warning in result.warnings)


def test_bundle_fix_on_a_mirror_names_what_it_leaves(teams, cli):
    fill("old", "new")
    flaws = database(record("PYSEC-1", "web", "introduced=4 fixed=4.3"))
    said = cli("bundle", "--since", "inside.txt", "--add", "--fix", "--advisories", flaws, "-o", "out", status=1).stderr
    assert "web 4.2" in said and "wheelhouse stock --since inside.txt --fix" in said


@pytest.mark.parametrize(
    ("roots", "advice"),
    [
        (["frames", "numpy"], "'numpy<2'"),
        (["numpy<2", "frames", "numpy"], "'numpy<2'"),
        (["bounded", "numpy"], None),
        (["modern"], "'modern<=1'"),
    ],
)
def test_a_version_that_pip_would_take_and_could_not_import_is_told(teams, roots, advice):
    native = {"tag": "cp36-cp36m-manylinux1_x86_64", "files": {"frames/_core.abi3.so": b"_ARRAY_API not found"}}
    teams.add("frames", "1", ["numpy"], **native)
    teams.add("bounded", "1", ["frames", "numpy<2"])
    for name, version in (("numpy", "1.19"), ("numpy", "2.0"), ("modern", "1")):
        teams.add(name, version)
    teams.add("modern", "2", files={"modern/__init__.py": "a = (b := 1)"})
    warnings = wheelhouse.stock(roots, targets=["centos7-py3.6"], output="out").warnings
    assert [advice in warning for warning in warnings] == [True] * bool(advice), warnings


def test_a_report_does_not_overwrite_a_file_of_a_mirror(teams, cli):
    fill("lib")
    assert "mirror" in cli("sbom", "first", "-o", "m/mirror.json", status=2).stderr
    assert wheelhouse.inventory("m") == Path("inside.txt").read_text("utf-8")
