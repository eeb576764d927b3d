"""Each way into a root, as root and as a plain user."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.sandbox.images import entered
from tests.support.roots import as_plain_user, root
from tests.support.tools import ROOT, program, run
from wheelhouse.sandbox import linux
from wheelhouse.sandbox.shell import MAX_LINE_BYTES, Bind

pytestmark = pytest.mark.full

VISIT = """
import json, sys
from pathlib import Path
from wheelhouse.cache.store import Cache
from wheelhouse.observer import Observer
from wheelhouse.sandbox.shell import Bind
from wheelhouse.sandbox.stand_in import open_stand_in

binds = [Bind(Path("a, b:c"), f"/wheelhouse/{mode}", mode) for mode in ("read", "view")]
with open_stand_in(sys.argv[1], Cache(Path("cache")), Observer()) as stand_in:
    with stand_in.enter([*binds, Bind(Path("out"), "/wheelhouse/write", "write")], changes_system=True) as sandbox:
        done = [sandbox.run(["sh", "-ec", script], cwd="/wheelhouse") for script in sys.argv[2:]]
print(json.dumps([sandbox.way, *([each.status, each.output] for each in done)]))
"""
LOOPBACK = "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
OWN_NAMES = "socket.gethostbyname('localhost'); socket.gethostbyname(socket.gethostname())"
STEPS = {
    "id -u; ls -A $HOME /tmp; echo ${SECRET:-clean}": "0\n/tmp:\n\n/wheelhouse/home:\nclean\n",
    "echo made > /etc/made; chown 5:5 /etc/made; rm /etc/debian_version; sleep 600 &": "",
    "cat /etc/made": "made\n",
    "echo more >> view/data; cat view/data": "data\nmore\n",
    "if echo more 2>/dev/null >> read/data; then echo written; fi 2>/dev/null": "",
    "echo result > write/result": "",
    "grep -o '^ *[a-z0-9]*:' /proc/net/dev | tr -d ' '": "lo:\n",
    f'python3 -c "{LOOPBACK}; {OWN_NAMES}; import multiprocessing; multiprocessing.Lock()"': "",
}


@pytest.mark.parametrize("user", ["as it is", "plain"])
@pytest.mark.parametrize("way", ["bubblewrap", "namespaces"])
def test_a_sandbox_has_no_network_and_changes_only_what_it_is_given(way, user, only_programs):
    server = root("debian12")
    Path("out").mkdir()
    Path("a, b:c").mkdir()
    Path("a, b:c/data").write_text("data\n", encoding="utf-8")
    path = only_programs("bwrap", "setpriv", "env")
    before = as_plain_user() if user == "plain" else ()
    start = [*before, "env", f"PATH={path if way == 'bubblewrap' else 'nowhere'}", sys.executable, "-c", VISIT]
    found, *results = json.loads(run(*start, server, *STEPS, env={"PYTHONPATH": str(ROOT), "SECRET": "x"}).stdout)
    assert results == [[0, output] for output in STEPS.values()]
    assert found == way or "--tmp-overlay" not in run("bwrap", "--help").stdout
    assert (server / "etc/debian_version").exists() and not (server / "etc/made").exists()
    assert Path("a, b:c/data").read_text(encoding="utf-8") == "data\n" and os.listdir("out") == ["result"]
    assert not [*Path("cache").glob("*/partial/*")]


def test_without_overlays_a_view_is_a_copy(only_programs, monkeypatch):
    monkeypatch.setattr(linux, "_namespaces", linux._bubblewrap)
    bwrap, old = only_programs("bwrap") / "bwrap", Path("programs/bwrap")
    script = (
        f'#!/bin/sh\ncase "$*" in *--tmp-overlay*) echo "Unknown option"; exit 1;; esac\nexec {bwrap.resolve()} "$@"\n'
    )
    old.unlink()
    old.write_text(script, encoding="utf-8")
    old.chmod(0o755)
    Path("data").write_text("data", encoding="utf-8")
    with entered(root("debian12-nopython"), [Bind(Path(), "/work", "view")]) as sandbox:
        assert sandbox.run(["sh", "-c", "cat data; rm data /etc/debian_version"], cwd="/work").output == "data"
    assert Path("data").exists() and (root("debian12-nopython") / "etc/debian_version").exists()


def test_words_stay_words_and_a_missing_program_is_status_127():
    words = ["a b", "$HOME", "`id`", "it's", "line\nbreak", "é"]
    with entered(root("debian12")) as sandbox:
        done = sandbox.run(["sh", "-c", 'printf "%s|" "$@" "$WORD"', "sh", *words], env={"WORD": "$(id)"})
        assert done.output == "|".join([*words, "$(id)", ""])
        endless = sandbox.run(["head", "-c", str(4 * MAX_LINE_BYTES - 10), "/dev/zero"])
        assert endless.status == 0 and len(endless.output) < MAX_LINE_BYTES
        assert sandbox.run(["absent"]).status == 127
        assert sandbox.run(["cat"]).output == ""
        assert (sandbox.which("python3"), sandbox.which("gcc")) == ("/usr/bin/python3", None)


def test_a_host_that_allows_no_sandbox_is_told_what_to_install(only_programs):
    only_programs("bwrap")
    forbidding = [program("bwrap"), "--dev-bind", "/", "/", "--unshare-user", "--disable-userns", "--uid", "1000"]
    command = [sys.executable, "-m", "wheelhouse", "bundle", "app", "--like", root("debian12"), "-o", "out"]
    said = run(*forbidding, *command, status=1, env={"PYTHONPATH": str(ROOT)}).stderr
    assert "cannot create a sandbox" in said and "Install bubblewrap" in said
    assert not Path("out").exists()
