import json
import random
import sys
import zipfile
from pathlib import Path

import pytest
from packaging.version import Version

from tests.auditing.records import HIGH, LOW, cli, database, found, pins, record, write
from tests.support.tools import ROOT, air_gap, run
from tests.support.wheels import write_wheel
from wheelhouse.api.audit import audit
from wheelhouse.errors import WheelhouseError


def covered(versions, *records):
    report = audit(pins(*(f"lib=={each}" for each in versions)), advisories=database(*records))
    return sorted({each.version for each in report.findings if each.is_advisory}, key=versions.index)


@pytest.mark.parametrize(
    ("events", "inside", "outside"),
    [
        ("introduced=1.0 fixed=2.0", ["1", "1.10", "2.0rc1", "1.0+cu121"], ["0.9", "1.0a1", "2", "2.0+cu121", "10"]),
        ("introduced=0 fixed=1", ["0.0a1", "0", "0.9"], ["1.0", "1!0.1"]),
        ("introduced=1 last_affected=2", ["1", "2.0", "2.0+cu121"], ["0.9", "2.0.post1", "2.0.1"]),
        ("introduced=2 last_affected=2", ["2.0"], ["1.9", "2.1"]),
        ("introduced=3", ["3", "99"], ["2.9"]),
        ("fixed=3.1 introduced=3 fixed=2 introduced=1", ["1", "3.0.5"], ["2", "2.5", "3.1"]),
        ("introduced=1 fixed=2 introduced=2 fixed=3", ["1", "2", "2.5"], ["3"]),
        ("introduced=0 limit=2", ["1"], ["2", "3"]),
        ("introduced=1 limit=*", ["1", "3"], ["0.5"]),
    ],
)
def test_ranges(events, inside, outside):
    assert covered([*inside, *outside], record("A-1", "lib", events)) == inside


def test_ranges_agree_with_the_spans_that_they_were_made_from():
    rng, numbers = random.Random(7), [f"{major}.{minor}" for major in range(1, 4) for minor in (0, 2, 10)]
    for _ in range(40):
        edges, events, expected = sorted(rng.sample(range(len(numbers)), 4)), [], []
        for low, high in (edges[:2], edges[2:]):
            end = rng.choice(["fixed", "last_affected"])
            events += [f"introduced={numbers[low]}", f"{end}={numbers[high]}"]
            expected += numbers[low : high + (end == "last_affected")]
        rng.shuffle(events)
        assert covered(numbers, record("A-1", "lib", " ".join(events))) == sorted(expected, key=Version)


def test_listed_versions_count_and_commits_do_not():
    listed = record("A-1", "lib", "introduced=0 fixed=0123abc", kind="GIT", versions=["2.0", "odd-one"])
    assert covered(["1.0", "2.0.0", "2.0+cu121", "2.1"], listed) == ["2.0.0", "2.0+cu121"]


def test_names_ecosystems_and_withdrawals():
    records = [
        record("A-1", "My_Lib.Core"),
        record("A-2", "my-lib-core", ecosystem="npm"),
        record("A-3", "my-lib-core", withdrawn="2020-01-01T00:00:00Z"),
    ]
    assert found(audit(pins("my.lib_core==1"), advisories=database(*records))) == [("A-1", "my-lib-core")]


def test_aliases_merge_and_the_fix_is_free_of_them_all():
    records = [
        record("GHSA-1", "lib", "introduced=0 fixed=1.5", aliases=["CVE-1"], severity=HIGH),
        record("PYSEC-1", "lib", "introduced=0 fixed=1.2 introduced=2 fixed=2.1", aliases=["CVE-1"], severity=LOW),
        record("X-1", "lib", "introduced=0 fixed=1.2", aliases=["GHSA-1"]),
    ]
    [finding] = audit(pins("lib==1.0"), advisories=database(*records)).findings
    assert (finding.id, finding.aliases) == ("PYSEC-1", ("CVE-1", "GHSA-1", "X-1"))
    assert (finding.severity, finding.score, finding.fix) == ("high", 7.5, "1.5")


@pytest.mark.parametrize(
    ("more", "severity"),
    [
        ({}, "unknown"),
        ({"severity": [{"type": "CVSS_V3", "score": "nonsense"}]}, "unknown"),
        ({"database_specific": {"severity": "MODERATE"}}, "medium"),
        ({"severity": [{"type": "CVSS_V2", "score": "AV:N/AC:L/Au:N/C:C/I:C/A:C"}]}, "high"),
        (
            {
                "severity": [
                    {"type": "CVSS_V4", "score": "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N"}
                ]
            },
            "critical",
        ),
    ],
)
def test_severity(more, severity):
    [finding] = audit(pins("lib==1"), advisories=database(record("A-1", "lib", **more))).findings
    assert finding.severity == severity


def test_a_malicious_package_is_found_at_any_version_even_unpinned():
    report = audit(write("evil\n"), advisories=database(record("MAL-2024-1", "evil")), fail_on="critical")
    [finding] = [each for each in report.findings if each.fails]
    assert (finding.rule, finding.severity, finding.remedy) == ("malicious", "critical", "remove it")


def test_a_record_that_cannot_be_compared_is_not_a_pass():
    report = audit(
        pins("lib==1", "other==1"), advisories=database(record("A-1", "lib", "introduced=0 fixed=2019-09-12x"))
    )
    assert (report.exit_status, report.checked, report.unchecked) == (2, 1, ("lib 1",))


def test_a_folder_of_yaml_and_json_as_people_save_them():
    events = "    events:\n    - introduced: 0\n    - fixed: 1.10\n"
    text = (
        "id: Y-1\nmodified: 2024-01-02T03:04:05Z\nwithdrawn: null\naffected:\n- package: {name: lib, ecosystem: PyPI}\n"
    )
    write(f"{text}  ranges:\n  - type: ECOSYSTEM\n{events}", "db/vulns/lib/Y-1.yaml")
    write("{broken", "db/.github/workflow.yml")
    write("site_name: docs\n", "db/mkdocs.yml")
    Path("db/J-1.json").write_text(json.dumps(record("J-1", "lib")), encoding="utf-8-sig")
    Path("db/J-2.json").write_text(json.dumps([record("J-2", "lib")]), encoding="utf-16")
    report = audit(pins("lib==1.9"), advisories="db")
    assert [(each.id, each.fix) for each in report.findings] == [("J-1", None), ("J-2", None), ("Y-1", "1.10")]
    assert report.database.records == 3


@pytest.mark.parametrize("text", ["{broken", json.dumps(record("N-1", "lib", schema_version="2.0.0"))])
def test_an_unreadable_record_is_not_a_pass(text):
    with zipfile.ZipFile(database(), "a") as archive:
        archive.writestr("bad.json", text)
    assert "bad.json" in cli("audit", pins("lib==1"), "--advisories", "db.zip", status=2).stdout


@pytest.mark.parametrize("name", ["absent.zip", "empty", "empty.zip", "text.zip", "npm.zip"])
def test_a_missing_or_empty_database_exits_2(name):
    Path("empty").mkdir()
    zipfile.ZipFile("empty.zip", "w").close()
    write("<html>", "text.zip")
    database(record("A-1", "lib", ecosystem="npm"), path="npm.zip")
    result = cli("audit", pins("lib==1"), "--advisories", name, status=2)
    assert name in result.stderr and not result.stdout


def test_with_no_database_the_verdict_says_so():
    report = audit(pins("lib==1"))
    assert (report.status, report.checked, report.unchecked) == ("partial", 0, ("lib 1",))
    assert "Vulnerabilities were not checked" in cli("audit", "requirements.txt", "-q").stdout
    assert audit("requirements.txt", fail_on="high").exit_status == 2


@pytest.mark.parametrize("path", ["empty", "empty.txt", "absent", "binary.txt"])
def test_nothing_to_check_is_never_clean(path):
    Path("empty").mkdir()
    write("# nothing\n", "empty.txt")
    write("not a requirement !\n", "binary.txt")
    with pytest.raises(WheelhouseError) as caught:
        audit(path, advisories=database())
    assert caught.value.exit_status == 2


@pytest.mark.full
def test_a_bundle_its_locks_and_its_wheels_agree_with_no_network(bundled):
    database(record("A-1", "lib", "introduced=0 fixed=2.0"), record("P-1", "pip"))
    for path in (bundled, *bundled.glob("pylock.*"), *bundled.glob("requirements.*"), bundled / "wheels"):
        report = json.loads(cli("audit", path, "--advisories", "db.zip", "--format=json", status=1).stdout)
        [finding] = report["findings"]
        assert (finding["id"], finding["fix"], finding["chain"]) == ("A-1", "2.0", ["app 1.0", "mid 1.0", "lib 1.0"])
        assert [each["id"] for each in report["tool_findings"]] == ["P-1"] * (path == bundled)
        assert report["checked"] == 3
    done = run(
        *air_gap(),
        sys.executable,
        "-m",
        "wheelhouse",
        "audit",
        bundled,
        "--advisories",
        "db.zip",
        status=1,
        env={"PYTHONPATH": str(ROOT)},
    )
    assert done.stdout.index("A-1") < done.stdout.index("In bundled tools") < done.stdout.index("P-1")


def test_carried_tools_fail_only_on_request(bundled):
    advisories = database(record("P-1", "pip"))
    assert audit(bundled, advisories=advisories).ok
    assert not audit(bundled, advisories=advisories, fail_on_tools=True).ok
    assert not audit(bundled, advisories=database(record("MAL-1", "pip"))).ok


def test_whether_the_fix_exists_for_the_target(bundled, index):
    target, advisories = "cp311-manylinux_2_17_x86_64", database(record("A-1", "lib", "introduced=0 fixed=2.0"))

    def fixes(**options):
        return audit(bundled, advisories=advisories, **options).findings[0].fix_for_targets

    index.add("lib", "2.0", python=">=3.12")
    index.add("lib", "2.1", tag="cp311-cp311-win_amd64")
    index.add("lib", "2.2", yanked=True)
    asked = len(index.log)
    assert fixes() == {} and len(index.log) == asked
    assert fixes(online=True) == {target: None}
    index.add("lib", "2.4")
    assert fixes(online=True) == {target: "2.4"}
    write_wheel(Path("more"), "lib", "2.3")
    assert fixes(find_links=["more"]) == {target: "2.3"}
