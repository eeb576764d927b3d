import json
import shutil
from pathlib import Path

import pytest

from tests.auditing.records import SHA256, cli, database, digest, found, pins, record, write
from tests.support.index import JSON_TYPE
from tests.support.wheels import write_wheel
from wheelhouse.api.audit import audit
from wheelhouse.api.lock import lock

COMMIT = "0123456789" * 4
LINUX, WINDOWS = "cp311-manylinux_2_17_x86_64", "cp311-win_amd64"


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (f"a==1 --hash={SHA256}", []),
        ("a>=1", ["unhashed", "unpinned"]),
        (f"a==1.* --hash={SHA256}", ["unpinned"]),
        ("a==1", ["unhashed"]),
        ("-e ./my-project", []),
        (f"a @ https://example.com/a-1-py3-none-any.whl#md5={'0' * 32}", ["weak-hash"]),
        (f"a==1 --hash={SHA256}\nA==2 --hash={SHA256}", ["duplicate"]),
        (f"a==1; os_name=='nt' --hash={SHA256}\na==2; os_name!='nt' --hash={SHA256}", []),
        (f"-i http://example.com/simple\na==1 --hash={SHA256}\nb==1 --hash={SHA256}", ["plain-http"]),
        (f"-i http://127.0.0.1:1/simple\na==1 --hash={SHA256}", []),
        (f"-i https://me:${{TOKEN}}@example.com/simple\na==1 --hash={SHA256}", []),
        ("a @ git+https://example.com/a.git@main", ["moving-ref"]),
        ("a @ git+ssh://git@example.com/a.git", ["moving-ref"]),
        (f"a @ git+https://example.com/a.git@{COMMIT}", []),
        (f"a @ git+http://example.com/a.git@{COMMIT}", ["plain-http"]),
    ],
)
def test_the_lock_itself(text, rules):
    assert sorted(each.rule for each in audit(write(text)).findings) == rules


@pytest.mark.parametrize("style", ["text", "json", "sarif", "html"])
def test_credentials_are_reported_and_never_shown(style):
    lines = [
        "--extra-index-url https://me:hunter2@one.example.com/simple",
        "a @ https://hunter2@two.example.com/a-1-py3-none-any.whl",
        "https://three.example.com/archive.zip?token=hunter2",
        "git+https://me:hunter2@four.example.com/repo.git@main",
    ]
    result = cli("audit", write("\n".join(lines)), "--format", style, "-v", status=1)
    assert "hunter2" not in result.output
    assert all(f"{host}.example.com contains credentials" in result.stdout for host in ("one", "two", "three", "four"))


@pytest.mark.parametrize(("hashes", "rules"), [("md5 = '00'", ["weak-hash"]), ("md5 = '00', sha256 = '00'", [])])
def test_a_weak_hash_beside_a_strong_one_of_the_same_file_is_harmless(hashes, rules):
    wheel = f"{{url = 'https://example.com/a-1-py3-none-any.whl', hashes = {{{hashes}}}}}"
    write(f"lock-version = '1.0'\n[[packages]]\nname = 'a'\nversion = '1'\nwheels = [{wheel}]\n", "pylock.toml")
    assert [each.rule for each in audit("pylock.toml").findings] == rules


def test_checked_and_unchecked_are_counted_apart():
    write(f"a==1 --hash={SHA256}\nb @ git+https://example.com/b.git@{COMMIT}\n")
    report = audit("requirements.txt", advisories=database())
    assert (report.status, report.exit_status, report.checked, report.unchecked) == ("incomplete", 2, 1, ("b",))
    assert "1 package checked for vulnerabilities, 1 unchecked" in report.verdict


def test_a_locks_wheels_at_hand_are_held_to_its_hashes(bundled):
    [pylock], [requirements] = bundled.glob("pylock.*"), bundled.glob("requirements.*")
    write_wheel(bundled / "wheels", "lib", "1.0", files={"lib/extra.py": ""})
    assert found(audit(requirements)) == found(audit(pylock)) == [("changed-file", "lib")]
    next(bundled.glob("wheels/mid-*")).unlink()
    assert found(audit(pylock)) == [("changed-file", "lib"), ("missing-file", "mid")]
    assert audit(shutil.copy(pylock, "pylock.toml")).ok


def test_a_folder_of_locks(bundled):
    lock(["app"], output="locks", targets=[LINUX, WINDOWS])
    report = audit("locks", advisories=database(record("A-1", "lib")))
    assert (found(report), report.targets) == ([("A-1", "lib")], (LINUX, WINDOWS))
    assert audit("locks", targets=[WINDOWS], online=True).ok


def test_a_target_from_the_files_at_hand():
    wheels = [
        write_wheel(Path("wheels"), "app", "1.0", ["fast>=2", "tint; os_name == 'nt'"]),
        write_wheel(Path("wheels"), "fast", "2.0", tag="cp311-cp311-manylinux_2_17_x86_64"),
    ]
    write("".join(f"{'=='.join(each.name.split('-')[:2])} --hash={digest(each.read_bytes())}\n" for each in wheels))
    for path in ("requirements.txt", "wheels"):
        assert audit(path, targets=[LINUX]).findings == ()
        report = audit(path, targets=[WINDOWS])
        assert found(report) == [("incomplete", ""), ("no-wheel", "fast")]
        assert "app 1.0 needs tint, which is missing" in report.findings[0].message


def test_a_target_from_the_index(index):
    names = [index.add("app", "1.0", ["fast>=2"]), index.add("fast", "1.0", tag="cp311-cp311-win_amd64")]
    other = index.add("fast", "1.0", tag="cp311-cp311-manylinux_2_17_x86_64")
    write("".join(f"{'=='.join(name.split('-')[:2])} --hash={digest(index.files[name].content)}\n" for name in names))
    assert audit("requirements.txt", targets=[WINDOWS]).exit_status == 2
    [finding] = audit("requirements.txt", targets=[WINDOWS], online=True).findings
    assert "app 1.0 needs fast>=2, not 1.0" in finding.message
    # The index has a wheel for Linux, but the lock's hashes would refuse it.
    assert other in index.files and ("no-wheel", "fast") in found(
        audit("requirements.txt", targets=[LINUX], online=True)
    )


def test_a_bundle_for_another_machine(bundled):
    assert audit(bundled, targets=[LINUX]).ok
    for path in (bundled, *bundled.glob("pylock.*")):
        assert found(audit(path, targets=[WINDOWS])) == [("incomplete", "")]


def test_whether_a_lock_still_meets_its_requirements(bundled):
    assert audit(bundled, requirement_files=[write("App>=1\ntint; os_name == 'nt'\n", "in.txt")]).ok
    report = audit(*bundled.glob("pylock.*"), requirement_files=[write("app>=2\nnew\n", "in.txt")])
    assert [(each.package, each.place) for each in report.findings] == [("app", "in.txt:1"), ("new", "in.txt:2")]


def test_a_newly_required_extra():
    write_wheel(Path("wheels"), "app", "1.0", ["fast; extra == 'quick'"], extras=["quick"])
    [finding] = audit("wheels", requirement_files=[write("app[quick]")]).findings
    assert finding.message == "its extra quick needs fast"


def test_what_the_index_says_today(index):
    hashes = {
        name: digest(index.files[index.add(name, "1.0", yanked=name == "gone")].content)
        for name in ("fine", "gone", "old")
    }
    index.add("swapped", "1.0")
    states = {"/simple/held/": ("quarantined", []), "/simple/old/": ("archived", ["old-1.0-py2.py3-none-any.whl"])}

    def marked(request):
        if request.path in states:
            status, names = states[request.path]
            files = [{"filename": name, "url": name, "hashes": {"sha256": index.files[name].sha256}} for name in names]
            page = {"meta": {"api-version": "1.4"}, "project-status": {"status": status}, "files": files}
            return request.answer(200, json.dumps(page).encode(), {"Content-Type": JSON_TYPE})

    index.intercept = marked
    write(
        "".join(f"{name}==1.0 --hash={hashes.get(name, SHA256)}\n" for name in (*hashes, "swapped", "held", "absent"))
    )
    assert audit("requirements.txt").findings == () and not index.log
    assert found(audit("requirements.txt", online=True)) == [
        ("archived", "old"),
        ("index-hash", "swapped"),
        ("not-on-index", "absent"),
        ("quarantined", "held"),
        ("yanked", "gone"),
    ]


def test_a_bundled_file_that_the_index_has_replaced(bundled, index):
    assert audit(bundled, online=True).findings == ()
    index.add("lib", "1.0", files={"lib/new.py": ""})
    assert found(audit(bundled, online=True)) == [("index-hash", "lib")]


def test_an_index_that_does_not_answer_is_not_a_pass(index):
    index.intercept = lambda request: request.answer(500)
    assert "did not respond" in cli("audit", pins("a==1"), "--online", "--retries=0", status=2).stdout
