"""What is said when there is no answer, or when the answer is not the newest."""

from pathlib import Path

import pytest

from tests.support.tools import wheelhouse

OLD = "cp39-manylinux_2_17_x86_64"


def refusal(*arguments, target=OLD):
    said = wheelhouse("lock", *arguments, "-t", target, "-o", "out", "-q", status=1).stderr
    assert not Path("out").exists()
    return said


@pytest.mark.parametrize(
    ("details", "target", "reason"),
    [
        ({"tag": "cp39-cp39-manylinux_2_28_x86_64"}, OLD, "needs glibc 2.28, and the target has 2.17"),
        ({"tag": "cp37-abi3-macosx_14_0_arm64"}, "macos12-py3.9", "needs macOS 14.0, and the target has 12.0"),
        ({"tag": "cp27-cp27m-manylinux1_x86_64"}, "centos7", "has wheels for cp27m, not cp27mu"),
        ({"tag": "cp310-cp310-manylinux1_x86_64"}, OLD, "has wheels for cp310, not cp39"),
        ({"tag": "cp39-cp39-win_amd64"}, OLD, "has no wheel for manylinux_2_17_x86_64, only for win_amd64"),
        ({"python": ">=3.10"}, OLD, "needs Python >=3.10, and the target has 3.9"),
        ({"yanked": "it eats files\x1b[2J"}, OLD, r"is yanked (it eats files\x1b[2J)"),
        ({"uploaded": "2024-02-03T00:00:00Z"}, OLD, "is newer than the --exclude-newer date (uploaded 2024-02-03)"),
    ],
)
def test_no_wheel_says_why(index, details, target, reason):
    index.add("a", "1.0", **details)
    assert f"a 1.0 {reason}" in refusal("a", "--exclude-newer", "2024-01-01", target=target)


def test_source_only(index):
    index.add_file("a", "a-1.0.tar.gz", b"")
    assert "a 1.0 has only a source distribution" in refusal("a", "--only-binary", ":all:")


def test_a_conflict_is_traced_from_the_users_own_lines(index):
    index.add("web", "1.0", ["router"])
    index.add("router", "3.0", ["codec>=2"])
    index.add("db", "1.0", ["codec<2"])
    index.add("db", "1.1", ["codec<2"])
    index.add("codec", "1")
    index.add("codec", "2")
    index.add("bystander", "1")
    Path("in.txt").write_text("web\nbystander\ndb>=1\n", encoding="utf-8")
    assert refusal("-r", "in.txt").splitlines()[:7] == [
        f"error: the requirements cannot be met on {OLD}",
        "  in.txt:1 asks for web",
        "    web 1.0 needs router",
        "      router 3.0 needs codec>=2",
        "  in.txt:3 asks for db>=1",
        "    each of 2 releases of db, 1.0 to 1.1, needs codec<2",
        "  but no release of codec satisfies all of these requirements",
    ]


def test_a_constraint_in_the_way_is_named(index):
    index.add("a", "1", ["b>=2"])
    index.add("b", "1")
    index.add("b", "2")
    Path("limits.txt").write_text("b<2\n", encoding="utf-8")
    said = refusal("a", "-c", "limits.txt")
    assert "limits.txt:1 allows only b<2" in said
    assert "Loosen b<2" in said


def test_all_missing_projects_are_named_at_once(index):
    index.add("a", "1", ["deep", "deeper"])
    said = refusal("typo", "a", "slip")
    assert all(f"{name} was not found in any index or folder" in said for name in ("typo", "slip", "deep", "deeper"))


def test_every_failing_target_is_named_at_once(index):
    index.add("a", "1", tag="cp312-cp312-win_amd64")
    said = refusal("a", "-t", "debian12", "-t", "windows-py3.12")
    assert ("debian12" in said, OLD in said, "windows-py3.12" in said) == (True, True, False)


def test_no_downgrade_is_silent(index):
    index.add("a", "1")
    index.add("a", "2", tag="cp39-cp39-manylinux_2_28_x86_64")
    index.add("b", "1")
    index.add("b", "2", ["helper"])
    index.add("helper", "5", tag="cp39-cp39-win_amd64")
    index.add("c", "1")
    index.add("c", "2", python=">=3.10")
    said = wheelhouse("lock", "a", "b", "c", "-t", OLD, "-o", "out").stdout
    assert "a 1 is not the newest: 2 needs glibc 2.28, and the target has 2.17" in said
    assert "b 1 is not the newest: 2 needs helper, but helper 5 has no wheel for" in said
    assert "c 1 is not the newest: 2 needs Python >=3.10" in said


def test_a_failed_fetch_is_never_taken_for_an_older_release(index):
    index.add("a", "1")
    index.add("a", "2")
    index.intercept = lambda request: "a-2-" in request.path and request.answer(404)
    assert "404" in refusal("a")
