"""What an install says while it runs, when it ends, and afterwards."""

import itertools
import re
import threading

import pytest
from packaging.version import Version

from tests.installer.servers import NEW, install, report, seen, site
from wheelhouse.offline.install import progress
from wheelhouse.offline.install.report import version_order


@pytest.mark.full
def test_the_last_line_and_the_history_tell_each_change(old, new, env):
    digests = [install(bundle, "--verify").stdout.split("sha256:")[1].strip() for bundle in (old, new)]
    last = install(new, "--venv", env, "--no-compile").stdout.splitlines()[-1]
    assert "1 added (added), 2 upgraded (app, lib), 1 unchanged" in last
    assert (seen(), [*site().glob("added/**/*.pyc")]) == (NEW, [])
    assert "2 downgraded (app, lib), 1 removed (added)" in install(new, "--venv", env, "--rollback").stdout
    events = report(old, "--venv", env, "--history")["history"]
    assert [(event["action"], event["digest"]) for event in events] == [
        *(("install", digest) for digest in digests),
        ("rollback", None),
    ]
    with (env / ".wheelhouse/history.jsonl").open("a", encoding="utf-8") as file:
        file.write('{"format": "wheelhouse-his')
    done = install(old, "--venv", env, "--history")
    assert re.search(
        rf"\dZ install: 1 added .*\n  bundle sha256:{digests[1]}\n.*  \+ app 2.0 \(was 1.0\)", done.stdout, re.S
    )
    assert "(1 in all)" in done.stderr


def test_upgrades_are_told_from_downgrades_as_pep_440_does():
    endings = itertools.product(["", "a1", "b2", "rc1", "rc10"], ["", ".post0", ".post2"], ["", ".dev0", ".dev3"])
    versions = [start + "".join(end) for end in endings for start in ("0", "1.9", "1.10", "1.10.1", "1!0.1")]
    assert sorted(versions, key=version_order) == sorted(versions, key=Version)
    assert version_order("1.0") == version_order("1.0.0+local")


@pytest.mark.parametrize(("is_terminal", "ending"), [(True, "\r"), (False, "\n")])
def test_a_long_step_shows_how_far_it_is(is_terminal, ending, monkeypatch):
    for name in ("_TICK", "_SOONEST_LINE"):
        monkeypatch.setattr(progress, name, 0.01)
    written, twice = [], threading.Event()

    def write(text, end):
        written.append(text + end)
        if sum("3 of 9" in line for line in written) > 1:
            twice.set()

    with progress.Progress(write, is_terminal) as shown:
        shown.begin("Installing")
        shown.follow(lambda: "3 of 9")
        assert twice.wait(60)
    assert written[0] == "Installing\n"
    assert all(line.endswith(ending) for line in written[1:])
    assert written[-1].isspace() == is_terminal
