"""--fix, and the command that an audit prints for it."""

import json
import shlex

import pytest

import wheelhouse
from tests.auditing.records import cli, database, record

JOB = {"targets": ["debian12"], "output": "locks"}


def pinned(result):
    return {package.name: package.version for package in result.closures[0].packages}


@pytest.fixture
def locked(index):
    """app 1.0 and lib 1.0 are locked; then the index gains `later`, each as the arguments of Index.add."""

    def lock(*later, needs="lib", asked=("app",)):
        index.add("app", "1.0", [needs, "other"])
        index.add("lib", "1.0")
        index.add("other", "1.0")
        wheelhouse.lock(asked, **JOB)
        index.add("other", "2.0")
        for name, version, *more in later:
            index.add(name, version, **(more[0] if more else {}))

    return lock


def fix(*records, asked=("app",)):
    return wheelhouse.lock(asked, fix=True, advisories=database(*records), refresh=True, **JOB)


def test_it_takes_the_lowest_release_that_fixes_all_and_moves_nothing_else(locked):
    locked(("lib", "1.1"), ("lib", "1.2"), ("lib", "1.3"), ("lib", "2.0"), ("app", "2.0"))
    result = fix(
        record("A", "lib", "introduced=0 fixed=1.1"),
        record("B", "lib", "introduced=1.1 fixed=1.2"),
        record("C", "lib", "introduced=0 last_affected=1.2"),
    )
    assert pinned(result) == {"app": "1.0", "lib": "1.3", "other": "1.0"} and not result.warnings
    assert [(one.name, one.old, one.new, one.fixed) for one in result.closures[0].fixes] == [
        ("lib", "1.0", "1.3", ("A", "C"))
    ]


def test_it_skips_what_the_target_cannot_take(locked):
    unfit = {"tag": "cp311-cp311-win_amd64"}, {"python": ">=3.12"}, {"yanked": True}
    locked(*(("lib", f"1.{n}", details) for n, details in enumerate(unfit, 1)), ("lib", "1.4rc1"), ("lib", "1.5"))
    assert pinned(fix(record("A", "lib", "introduced=0 fixed=1.1")))["lib"] == "1.5"


def test_a_parent_moves_as_little_as_it_must_and_what_it_brings_is_fixed_too(locked):
    locked(
        ("lib", "2.0"),
        ("app", "1.1", {"requires": ["lib<2", "other"]}),
        ("app", "1.2", {"requires": ["lib", "other"]}),
        ("app", "1.3", {"requires": ["lib", "other"]}),
        ("app", "1.4", {"requires": ["lib", "other"]}),
        needs="lib<2",
    )
    result = fix(record("A", "lib", "introduced=0 fixed=2.0"), record("B", "app", "introduced=1.2 fixed=1.3"))
    assert pinned(result) == {"app": "1.3", "lib": "2.0", "other": "1.0"}


def test_nothing_moves_down(locked):
    locked(("lib", "2.0"), ("app", "0.1", {"requires": ["lib"]}), needs="lib<2")
    result = fix(record("A", "lib", "introduced=0 fixed=2.0"))
    (left,) = result.closures[0].fixes
    assert pinned(result)["app"] == "1.0" and left.remaining == ("A",) and "lib<2" in left.reason
    assert "lib 1.0" in result.warnings[0]


def test_where_not_all_can_be_fixed_the_most_are(locked):
    locked(("lib", "1.1"), ("lib", "1.2"), ("lib", "2.0", {"python": ">=3.12"}))
    result = fix(record("A", "lib", "introduced=0 fixed=1.1"), record("B", "lib", "introduced=0 fixed=2.0"))
    (done,) = result.closures[0].fixes
    assert (done.new, done.fixed, done.remaining) == ("1.1", ("A",), ("B",)) and ">=3.12" in done.reason


@pytest.mark.parametrize(
    ("events", "asked", "reason"),
    [
        ("introduced=0", "lib", "no fixed release is known"),
        ("introduced=0 fixed=1.1", "lib==1.0", "lib==1.0"),
        ("introduced=0 fixed=3.0", "lib", "3.0 is fixed, but no index has that version"),
        ("introduced=0 fixed=2.0", "lib", "has no wheel"),
    ],
)
def test_it_says_why_not(locked, index, events, asked, reason):
    locked(("lib", "1.1"))
    index.add_file("lib", "lib-2.0.tar.gz", b"never opened")
    arguments = ["app", asked, "-t", "debian12", "-o", "locks", "--refresh"]
    said = cli("lock", *arguments, "--fix", "--advisories", database(record("A", "lib", events))).stdout
    assert "lib 1.0 cannot be fixed (A)" in said and reason in said


def test_a_malicious_release_is_no_fix(locked):
    locked(("lib", "1.1"), ("lib", "1.2"))
    flaws = [record(name, "lib", "introduced=0 fixed=1.1") for name in "AB"] + [record("C", "lib", "introduced=1.2")]
    flaws += [record("MAL-1", "lib", "", versions=["1.1"])]
    assert pinned(fix(*flaws))["lib"] == "1.2"


def test_it_needs_a_database(locked):
    locked()
    assert "advisories update" in cli("lock", "app", "-t", "debian12", "-o", "locks", "--fix", status=2).stderr


@pytest.mark.parametrize("verb", [wheelhouse.lock, wheelhouse.bundle])
@pytest.mark.parametrize("asked", ["app", "lib==1.0"])
def test_the_command_that_an_audit_prints_works(index, verb, asked):
    index.add("pip", "24.0")
    index.add("app", "1.0", ["lib"])
    index.add("lib", "1.0")
    verb(["app", asked], targets=["debian12", "windows-py3.12"], output="out dir")
    for version in ("1.1", "1.2", "1.3"):
        index.add("lib", version)
    database(record("A", "lib", "introduced=0 fixed=1.1"), record("B", "lib", "introduced=0 fixed=1.2"))
    said = cli("audit", "out dir", "--advisories", "db.zip", status=1).stdout
    cli(*shlex.split(said.partition("To fix the vulnerabilities:\n")[2].splitlines()[0])[1:], "--refresh")
    fixed = "out dir" if verb is wheelhouse.lock else "out dir-fixed.tar"
    report = json.loads(cli("audit", fixed, "--advisories", "db.zip", "--format=json").stdout)
    assert [(one["version"], len(one["targets"])) for one in report["packages"]] == [("1.0", 2), ("1.2", 2)]


def test_the_printed_command_keeps_a_marker(index):
    index.add_tools()
    index.add("lib", "1.0")
    wheelhouse.bundle(['lib==1.0; sys_platform == "win32"'], targets=["rhel9", "windows-py3.12"], output="b")
    report = wheelhouse.audit("b", advisories=database(record("X-1", "lib", "introduced=0 fixed=1.1")))
    assert 'lib>=1.0; sys_platform == "win32"' in shlex.split(report.fix_command)
