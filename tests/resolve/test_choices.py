"""Which release and which file, through a real index."""

import json
from pathlib import Path

import pytest

import wheelhouse
from tests.support import tools
from wheelhouse.errors import ResolutionError

LINUX = "cp311-manylinux_2_28_x86_64"


def locked(*requirements, target=LINUX, **options):
    return wheelhouse.lock(requirements, output="out", targets=[target], **options)


def versions(*requirements, **options):
    return {each.name: each.version for each in locked(*requirements, **options).closures[0].packages}


@pytest.mark.parametrize(
    ("requirement", "options", "expected"),
    [
        ("a", {}, "1.0"),
        ("a", {"pre": True}, "2.0rc1"),
        ("a>=1.0b1", {}, "2.0rc1"),
        ("a>1.0", {}, "2.0rc1"),
        ("a==1.5", {}, "1.5"),
        ("a==1.*", {}, "1.0"),
    ],
)
def test_pre_releases_and_yanks(index, requirement, options, expected):
    index.add("a", "1.0")
    index.add("a", "1.5", yanked="broken")
    index.add("a", "2.0rc1")
    assert versions(requirement, **options) == {"a": expected}


@pytest.mark.parametrize(("special", "details"), [("2.0b1", {}), ("2.0", {"yanked": True})])
def test_a_pin_met_later_admits_what_an_earlier_range_would_not(index, special, details):
    index.add("first", "1", ["c>1"])
    index.add("second", "1", ["third"])
    index.add("third", "1", [f"c=={special}"])
    index.add("c", "1")
    index.add("c", special, **details)
    assert versions("first", "second")["c"] == special


def test_a_pre_release_is_no_way_out_of_a_conflict(index):
    index.add("a", "1", ["b==1"])
    index.add("a", "2b1")
    index.add("b", "1")
    index.add("b", "2")
    with pytest.raises(ResolutionError, match=r"(?s)a 2b1 is a pre-release.*--pre"):
        versions("a", "b==2")


def test_a_pre_release_goes_when_the_release_that_asked_for_it_goes(index):
    index.add("a", "2", ["b>=2b1", "d"])
    index.add("a", "1", ["b"])
    index.add("b", "1")
    index.add("b", "2b1")
    index.add("d", "1", ["a<2"])
    assert versions("a") == {"a": "1", "b": "1"}


def test_extras_are_normalised_merged_and_checked(index):
    index.add("a", "1", ["b; extra == 'Fast_IO'", "c; extra == 'cli'", "d; extra == 'doc'"], extras=["fast-io", "cli"])
    for name in "bcd":
        index.add(name, "1")
    result = locked("a[fast.io]", "a[CLI,typo]")
    assert [each.name for each in result.closures[0].packages] == ["b", "c", "a"]
    assert result.warnings == ("a 1 has no extra named typo; it has cli, fast-io",)


def test_the_best_fitting_wheel_is_the_one_whose_metadata_counts(index):
    index.add("a", "1", ["pure"])
    index.add("a", "1", ["old"], tag="cp311-cp311-manylinux2014_x86_64")
    index.add("a", "1", ["first"], tag="1-cp311-cp311-manylinux_2_28_x86_64")
    index.add("a", "1", ["rebuilt"], tag="2-cp311-cp311-manylinux_2_28_x86_64")
    index.add("rebuilt", "1")
    assert versions("a") == {"a": "1", "rebuilt": "1"}


def test_a_plain_linux_wheel_is_taken_from_an_index(index):
    index.add("a", "1")
    index.add("a", "2", tag="py3-none-linux_x86_64")
    assert versions("a") == {"a": "2"}


def test_requires_python_that_only_the_wheel_states(index):
    index.add("a", "1")
    index.files[index.add("a", "2", python=">=3.12")].python = None
    assert versions("a") == {"a": "1"}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("b (>=1.9.*)", "2.0"),
        ("b>dev", "2.0"),
        ("b<2.*", "1.10"),
        ("b (1.8)", "1.8"),
        ("b>=1 <1.9", "1.8"),
        ("b~=1", "1.10"),
    ],
)
def test_outdated_specifiers_are_repaired_with_a_warning(index, written, expected):
    index.add("a", "1", [written])
    for version in ("1.8", "1.10", "2.0"):
        index.add("b", version)
    result = locked("a")
    assert result.closures[0].packages[0].version == expected
    assert repr(written) in result.warnings[0]


def test_the_cut_off_is_the_start_of_that_day_in_utc(index):
    index.add("a", "1", uploaded="2020-05-31T23:59:59.999Z")
    index.add("a", "2", uploaded="2020-06-01T00:00:00Z")
    assert versions("a", exclude_newer="2020-06-01") == {"a": "1"}
    assert versions("a", exclude_newer="2020-06-01T02:00:01+02:00", upgrade=True) == {"a": "2"}


def test_a_bare_minor_version_covers_long_term_distributions_and_later(index):
    index.add(
        "a", "1", ["early; python_full_version < '3.11.3'", "late; python_full_version >= '3.11.8'"], python=">3.11.0"
    )
    index.add("a", "2", python=">=3.11.5")
    index.add("early", "1")
    index.add("late", "1")
    closure = locked("a").closures[0]
    assert {each.name for each in closure.packages} == {"a", "early", "late"}
    assert closure.patches == tuple(range(1, 100))
    assert "if the server has a later patch version," in closure.passed_over[0].reason
    exact = locked("a", target="cp3.11.7-manylinux_2_28_x86_64").closures[0]
    assert (exact.packages[0].version, exact.patches[0]) == ("2", 5)


def test_constraints_limit_without_adding(index):
    for name in "ab":
        index.add(name, "1")
        index.add(name, "2")
    Path("limits.txt").write_text("a<2\nb<2\na<1; os_name == 'nt'\n", encoding="utf-8")
    assert versions("a", constraint_files=["limits.txt"]) == {"a": "1"}


def test_locking_again_keeps_pins_until_told(index):
    index.add("a", "1", ["b"])
    index.add("b", "1")
    versions("a")
    index.add("a", "2", ["b"])
    index.add("b", "2")
    index.add("c", "1")
    assert versions("a", "c") == {"a": "1", "b": "1", "c": "1"}
    assert "--upgrade" in tools.wheelhouse("lock", "a", "-t", LINUX, "-o", "out").stdout
    assert versions("a", upgrade_packages=["B"]) == {"a": "1", "b": "2"}
    assert versions("a", "b<2") == {"a": "1", "b": "1"}
    assert versions("a", upgrade=True) == {"a": "2", "b": "2"}


def test_exclusions_and_overrides_are_recorded_and_pass_the_proof(index):
    index.add("a", "1", ["gui", "b<2"])
    index.add("b", "1")
    index.add("b", "2")
    tools.wheelhouse("bundle", "a", "--exclude", "GUI", "--override", "b>=2", "-o", "out")
    target = json.loads(tools.wheelhouse("show", "out", "--format", "json").stdout)["targets"][0]
    assert [(each["name"], each["version"]) for each in target["packages"]] == [("b", "2"), ("a", "1")]
    assert (target["excluded"], target["overrides"]) == (["gui"], ["b>=2"])
    assert '"b>=2"' in next(Path("out").glob("pylock.*")).read_text(encoding="utf-8")


def test_no_deps_names_what_it_leaves_out(index):
    index.add("a", "1", ["b>=2"])
    assert "a 1 needs b>=2, which is missing" in locked("a", no_deps=True).warnings[0]


@pytest.mark.parametrize("header", ["Requires-Dist: b>={}", "Requires-Python: >={}", "Requires-Dist: b; os_name>'{}'"])
def test_a_number_of_5000_digits_is_refused(index, header):
    index.add("a", "1", headers=[header.format("9" * 5000)])
    with pytest.raises(wheelhouse.WheelhouseError, match="over 300 digits"):
        locked("a")


def test_a_page_may_ask_for_a_python_of_5000_digits(index):
    index.add("a", "1")
    index.files[index.add("a", "2")].python = ">=" + "9" * 5000
    assert versions("a") == {"a": "1"}


def test_metadata_past_the_limit_of_lines_is_refused(index):
    index.add("a", "1", ["b"] * 50_001)
    with pytest.raises(wheelhouse.WheelhouseError, match="50,000 header lines"):
        locked("a")
