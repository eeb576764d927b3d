"""Debs, rpms, a Python and the parts of wheels: what is looked up, and what the verdict says of the rest."""

import itertools
import json
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.pythons import add_package
from tests.assets.support import AptArchive
from tests.auditing.records import cli, database, found, record, write
from tests.rpm.support import Maker
from tests.support.tools import program, run
from tests.support.wheels import wheel_bytes, wheel_name
from wheelhouse.auditing.advisories import orders

PYTHON = record("OTHER-1", "something-else")


def counts(report):
    return {count.kind: (count.looked_up, count.not_looked_up) for count in report.coverage}


@pytest.fixture(scope="module")
def debs(tmp_path_factory):
    program("apt-get")
    folder, out = Path(tempfile.mkdtemp()), tmp_path_factory.mktemp("debs")  # short, for gpg's socket
    archive = AptArchive(folder)
    try:
        write("The terms of draw", folder / "libdraw++2-1:2.0-1+b1-all/usr/share/doc/libdraw++2/copyright")
        archive.add("libdraw++2", "1:2.0-1+b1", Source="draw (2.0-1)")
        options = {"apt_sources": [archive.folder], "apt_keyrings": [archive.keyring], "cache_dir": out / "cache"}
        for name, origin in (("b", "Debian"), ("vendor", "Example, Inc.")):
            archive.publish(origin=origin)
            wheelhouse.bundle(apt=["libdraw++2"], targets=["debian12"], output=out / name, no_index=True, **options)
    finally:
        archive.close()
        shutil.rmtree(folder, ignore_errors=True)
    return out / "b"


def debian(id, fixed, name="draw", release="12", **more):
    return record(id, name, f"introduced=0 fixed={fixed}", ecosystem=f"Debian:{release}", **more)


@pytest.mark.full
def test_a_deb_is_looked_up_by_its_source_package_and_release(debs):
    records = debian("A", "2.0-1+deb12u1"), debian("B", "2.0-1~bpo"), debian("C", "3", release="13")
    report = wheelhouse.audit(debs, advisories=database(PYTHON, *records))
    assert found(report) == [("A", "libdraw++2")] and report.findings[0].fix == "2.0-1+deb12u1"
    report = wheelhouse.audit(debs, advisories=database(PYTHON, records[1]))
    assert (report.status, counts(report)["deb"]) == ("passed", (1, 0))


@pytest.mark.full
def test_a_deb_that_may_not_be_the_distributions_does_not_pass(debs):
    fixed, unrelated = debian("A", "1"), debian("B", "1", name="other")
    report = wheelhouse.audit(debs.with_name("vendor"), advisories=database(PYTHON, fixed))
    assert report.status == "partial" and "it is from example," in report.omissions[0].reason
    advisories = database(PYTHON, unrelated)
    assert wheelhouse.audit(debs, advisories=advisories).status == "passed"
    assert wheelhouse.audit(debs / "debs", advisories=advisories, targets=["debian12"]).status == "partial"


@pytest.mark.full
def test_a_deb_in_a_folder_is_looked_up_for_the_target(debs):
    advisories, folder = database(PYTHON, debian("A", "3")), debs / "debs"
    assert wheelhouse.audit(folder, advisories=advisories).status == "partial"
    assert found(wheelhouse.audit(folder, advisories=advisories, targets=["debian12"])) == [("A", "libdraw++2")]


@pytest.mark.full
def test_a_bundle_warns_if_its_advisories_lack_its_system(debs):
    job = {"since": debs, "add": True, "no_index": True, "output": "next"}
    assert any("Debian:12" in text for text in wheelhouse.bundle(advisories=database(), **job).warnings)
    assert not wheelhouse.bundle(advisories=database(PYTHON, debian("A", "3")), **job).warnings
    assert ("A", "libdraw++2") in found(wheelhouse.audit("next"))


@pytest.mark.full
def test_an_older_manifest_gets_the_source_package_from_the_list_for_apt(debs):
    import dataclasses

    from wheelhouse.assets.kinds import with_details

    assets = wheelhouse.show(debs).cargo
    older = dataclasses.replace(assets, items=(dataclasses.replace(assets.items[0], source_package=""),))
    assert with_details(older, {name: debs / name for name in assets.lists}) == assets


@pytest.mark.full
def test_a_database_without_the_release_has_not_checked_a_deb(debs):
    both = debian("MIXED", "1")
    both["affected"] += PYTHON["affected"]
    advisories = database(PYTHON, debian("C", "3", release="13"), both)
    report = wheelhouse.audit(debs, advisories=advisories)
    assert (report.status, report.exit_status, counts(report)["deb"]) == ("partial", 0, (0, 1))
    said = cli("audit", debs, "--advisories", advisories, "--fail-on", "high", status=2).stdout
    assert "no records for Debian:12" in said and "wheelhouse advisories update" in said and "PARTIAL" in said


@pytest.mark.full
@pytest.mark.parametrize(
    ("rule", "fails"),
    [
        ({"deny_packages": ["libdraw++2"]}, True),
        ({"deny_packages": ["draw<2.1"]}, True),
        ({"deny_packages": ["draw<2"]}, False),
        ({"allow_packages": ["other"]}, True),
        ({"allow_packages": ["libdraw*"]}, False),
    ],
)
def test_the_policy_names_a_deb(debs, rule, fails):
    assert (wheelhouse.audit(debs, **rule).status == "failed") is fails


@pytest.mark.full
def test_a_licence_that_cannot_be_judged_is_no_pass(debs):
    advisories = database(PYTHON, debian("B", "1"))
    assert wheelhouse.audit(debs, advisories=advisories, deny_licences=["GPL"]).status == "partial"
    assert "The terms of draw" in cli("sbom", debs, "--format", "notices").stdout


@pytest.mark.full
def test_an_advisory_about_two_flaws_needs_a_waiver_for_both(debs):
    options = ["--advisories", database(PYTHON, debian("DSA-1", "3", upstream=["CVE-2030-1", "CVE-2030-2"]))]
    options += ["--waive", "CVE-2030-1", "2999-01-01", "Not reached"]
    cli("audit", debs, *options, status=1)
    assert "Not built" in cli("audit", debs, *options, "--waive", "CVE-2030-2", "2999-01-01", "Not built").stdout


@pytest.mark.full
def test_an_update_fetches_what_its_subjects_need_and_the_next_one_keeps_it(debs):
    for family, one in {"PyPI": PYTHON, "Debian": debian("A", "3"), "npm": record("N", "x", ecosystem="npm")}.items():
        Path("osv", family).mkdir(parents=True)
        database(one, path=f"osv/{family}/all.zip")
    for subjects in ([debs], []):
        assert wheelhouse.update_advisories(subjects, url="osv/PyPI/all.zip").families == ["Debian", "PyPI"]
    assert found(wheelhouse.audit(debs)) == [("A", "libdraw++2")]
    Path("osv/Debian/all.zip").unlink()
    cli("advisories", "update", debs, "--url", "osv", status=1)
    assert found(wheelhouse.audit(debs)) == [("A", "libdraw++2")]


@pytest.mark.full
def test_rpms_in_a_bundle_and_in_a_mirror():
    folder = Path(tempfile.mkdtemp())
    maker = Maker(folder)
    try:
        maker.build("base", "draw", "1:2-1.el9", files=["/usr/share/licenses/draw/COPYING"], Vendor="AlmaLinux")
        maker.build("base", "extra", "1-1.el9", Vendor="Fedora Project")
        options = {"rpm_repos": [str(maker.publish("base"))], "rpm_keys": [maker.key], "no_index": True}
        wheelhouse.bundle(rpm=["draw", "extra"], targets=["rhel9"], output="b", **options)
    finally:
        maker.close()
        shutil.rmtree(folder, ignore_errors=True)
    alma = {"ecosystem": "AlmaLinux:9", "summary": "Important: draw security update", "related": ["CVE-2030-1"]}
    later, earlier = (
        record(id, "draw", f"introduced=0 fixed={to}", **alma) for id, to in (("A", "1:2-2"), ("B", "9-1"))
    )
    advisories = database(PYTHON, later, earlier, record("R", "x", ecosystem="Red Hat:enterprise_linux:9::baseos"))
    wheelhouse.mirror(["b"], into="m")
    for subject in ("b", "m"):
        report = wheelhouse.audit(subject, advisories=advisories)
        assert [(one.id, one.severity, one.aliases) for one in report.findings if one.fails] == [
            ("A", "high", ("CVE-2030-1",))
        ]
        assert counts(report)["rpm"] == (1, 1) and "from fedora" in report.omissions[0].reason
    assert "COPYING ---\n\n1:2-1.el9" in cli("sbom", "b", "--format", "notices").stdout


@pytest.mark.full
def test_a_python_and_its_parts(index):
    for name in ("pip", "app"):
        index.add(name, "24.0")
    add_package("pip", "24.0", subdir="noarch", noarch="python")
    add_package("libsqlite", "3.40.0")
    add_package("ncurses", "6.4")
    add_package("python", "3.12.1", ["libsqlite", "ncurses"])
    wheelhouse.bundle(["app"], targets=["centos7"], with_python="3.12", python_from="./channel", output="b")

    def audit(*records):
        return wheelhouse.audit("b", advisories=database(PYTHON, *records), fail_on="high")

    def flaw(name, fixed):
        return record(f"BIT-{name}", name, f"introduced=0 fixed={fixed}", kind="SEMVER", ecosystem="Bitnami")

    assert (audit().status, audit().exit_status) == ("partial", 2)
    report = audit(flaw("python", "3.12.1"))
    assert (report.status, report.exit_status) == ("partial", 0) and "ncurses" in " ".join(report.unchecked)
    report = audit(flaw("python", "3.12.2"), flaw("sqlite", "3.41.0"))
    assert [one for one in found(report) if one[1]] == [("BIT-python", "python"), ("BIT-sqlite", "libsqlite")]


def test_what_a_wheel_lists_in_its_own_sbom_is_looked_up_and_data_is_only_listed(index):
    crates = [{"name": "ring", "version": "0.17.0", "purl": "pkg:cargo/ring@0.17.0"}, {"name": "odd"}]
    sbom = json.dumps({"bomFormat": "CycloneDX", "components": crates})
    index.add("pip", "24.0")
    index.add("app", "1.0", files={"app-1.0.dist-info/sboms/a.json": sbom, "app-1.0.dist-info/sboms/b.json": "<"})
    wheelhouse.bundle(["app"], files=[write("1,2", "table.csv")], targets=["debian12"], output="b")
    report = wheelhouse.audit("b", advisories=database(), fail_on="low")
    assert report.status == "passed" and (counts(report)["inside a wheel"], counts(report)["data file"]) == (
        (0, 3),
        (0, 1),
    )
    flaw = record("RUST-1", "ring", "introduced=0.17.0-alpha.2 fixed=0.17.12", kind="SEMVER", ecosystem="crates.io")
    report = wheelhouse.audit("b", advisories=database(PYTHON, flaw))
    assert [(one.id, one.chain) for one in report.findings if one.fails] == [("RUST-1", ("app 1.0", "ring 0.17.0"))]
    assert ("package", "table.csv") in found(wheelhouse.audit("b", deny_packages=["*.csv"]))
    wheelhouse.bundle(["app"], targets=["debian12"], output="plain")
    difference = wheelhouse.diff("plain", "b")
    assert difference.new_size - difference.old_size == 3


def test_notices_have_each_text_and_name_what_has_none():
    Path("wheels").mkdir()
    files = {"app-1.dist-info/licenses/LICENSE": "Own\tterms\r\n\x1b[2J", "app/_vendor/zip/COPYING": "Zip terms"}
    for name, more in (("app", {"files": files}), ("bare", {})):
        Path("wheels", wheel_name(name, "1")).write_bytes(wheel_bytes(name, "1", **more))
    result = cli("sbom", "wheels", "--format", "notices", "-o", "NOTICES")
    text = Path("NOTICES").read_text(encoding="utf-8")
    assert "Own     terms\n[2J" in text and "Zip terms" in text and "found for:\n  bare 1\n" in text
    assert "bare 1" in result.stderr


def test_a_large_database_is_read_in_full_only_once(monkeypatch):
    from tests.auditing.records import pins
    from wheelhouse.auditing.advisories import database as module

    advisories = database(*(record(f"A-{number}", f"p{number}") for number in range(2000)))
    first = wheelhouse.audit(pins("p7==1"), advisories=advisories)
    with monkeypatch.context() as patched:
        patched.delattr(module, "list_contents")
        second = wheelhouse.audit(pins("p8==1"), advisories=advisories)
    assert (found(first), found(second), second.database) == ([("A-7", "p7")], [("A-8", "p8")], first.database)
    advisories = database(*(record(f"B-{number}", f"p{number}") for number in range(2000)))
    assert found(wheelhouse.audit(pins("p8==1"), advisories=advisories)) == [("B-8", "p8")]


def sign(one, other):
    return (one > other) - (one < other)


def random_versions(pieces, count):
    chance = random.Random(1)

    def part():
        return chance.choice("01") + "".join(chance.choices(pieces, k=chance.randint(0, 3)))

    return [chance.choice(["", "", "", "0:", "1:"]) + part() + "-" + part() for _ in range(count)]


@pytest.mark.full
def test_debian_versions_are_in_dpkgs_order():
    versions = random_versions(["0", "1", "01", "10", "9", "a", "B", "z", ".", "+", "~"], 300)
    versions = sorted([*versions, *(version.partition("-")[0] for version in versions[:100])], key=orders.debian_order)
    for one, other in itertools.pairwise(versions):
        relation = "eq" if orders.debian_order(one) == orders.debian_order(other) else "lt"
        assert subprocess.call([program("dpkg"), "--compare-versions", one, relation, other]) == 0, (one, other)


@pytest.mark.full
def test_rpm_versions_with_epochs_are_in_rpms_order():
    versions = sorted(
        random_versions(["0", "1", "01", "10", "a", "B", ".", "_", "+", "~", "^"], 400), key=orders.rpm_order
    )
    pairs = [*itertools.pairwise(versions)]
    script = "".join(f"print(rpm.vercmp('{one}', '{other}') .. ' ');" for one, other in pairs)
    theirs = run(program("rpm"), "--eval", f"%{{lua: {script}}}").stdout.split()
    assert [*map(int, theirs)] == [sign(*map(orders.rpm_order, pair)) for pair in pairs]


def test_semantic_versions():
    versions = ["0.9.0", "1.0.0-2", "1.0.0-10", "1.0.0-a", "1.0.0-a.1", "1.0.0-a.b", "v1.0.0+build", "1.10.0"]
    assert sorted(random.Random(1).sample(versions, len(versions)), key=orders.semver_order) == versions
