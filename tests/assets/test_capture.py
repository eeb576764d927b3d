"""`--capture`, with real runs in the sandbox and downloads from loopback."""

import base64
import importlib.util
import os
from pathlib import Path

import pytest

from tests.assets.support import contents, write
from tests.assets.test_models import in_environment, install, items
from tests.support.roots import on_server, root
from tests.support.tools import air_gap, run, wheelhouse
from wheelhouse.assets.capture.binaries import misfit
from wheelhouse.assets.capture.options import Command
from wheelhouse.assets.capture.screening import secret_in
from wheelhouse.assets.capture.settings import Settings
from wheelhouse.targets.reading import read_targets

LIBRARY = """
import os, sys, tempfile, urllib.request

def get(path, name):
    path = os.path.expanduser(path)
    if not os.path.exists(path):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        urllib.request.urlretrieve(ROOT + "/" + name, path)
    return open(path).read()

def load():
    cache = os.environ.get("TIKTOKEN_CACHE_DIR") or os.path.join(tempfile.gettempdir(), "data-gym-cache")
    places = ["~/.cache/app/weights", os.path.dirname(__file__) + "/data/words", sys.prefix + "/tool", cache + "/bpe"]
    return [get(place, "weights") for place in places]
"""
JOB = """
import app, os, pwd
assert pwd.getpwuid(os.getuid()).pw_dir == os.environ["HOME"]
print(*app.load())
os.chdir(os.path.expanduser("~/.cache/app"))
if not os.path.lexists("latest"):
    os.symlink(os.path.abspath("weights"), "latest")
    os.symlink("/etc/passwd", "outside")
    for name in ("run.log", "weights.lock", "half.tmp", "../../.netrc"):
        open(name, "w").close()
    open("session", "w").write("key=" + os.environ["APP_KEY"])
    open("mode", "w").write(os.environ["MODE"] + os.environ.get("NOT_PASSED", ""))
"""
SETTINGS = {"APP_KEY": "dummy-value-123", "MODE": "fast", "NOT_PASSED": "leaked"}


@pytest.fixture
def app(site):
    air_gap()
    site.add_tools()
    site.put("weights", b"w1")
    for version in ("1.0", "2.0"):
        site.add("app", version, files={"app/__init__.py": f"ROOT = {site.root!r}\n{LIBRARY}"})
    return site


def as_service(code):
    return run(*air_gap(), "env", "-i", f"HOME={Path('service').resolve()}", "env/bin/python", "-c", code).stdout


@pytest.mark.full
def test_a_job_s_downloads_cross_once_and_survive_an_upgrade_and_a_rollback(app):
    write({"job.py": JOB, "service/.cache/app/mode": "mine"})
    job = ["--capture", f"python job.py {SETTINGS['APP_KEY']} && touch made", "--capture-env", "APP_KEY"]
    made = wheelhouse("bundle", "app==1.0", *job, "--capture-env", "MODE", "-o", "one", env=SETTINGS)
    assert sorted(item["destination"] for item in items("one")) == [
        "caches/data-gym-cache/bpe",
        "environment/tool",
        *(f"home/.cache/app/{name}" for name in ("latest", "mode", "weights")),
        "site-packages/app/data/words",
    ]
    assert "~/.cache/app: 3 files" in made.stdout and not Path("made").exists()
    assert all(word in made.stderr for word in ("APP_KEY: ~/.cache/app/session", "~/.netrc", "app/outside"))
    assert not any(b"dummy-value" in content or b"fastleaked" in content for content in contents("one").values())

    said = install("one", "--venv", "env", "--home", "service", "--no-compile").stdout
    assert "captured file home/.cache/app/mode" in said and Path("service/.cache/app/mode").read_bytes() == b"mine"
    assert os.readlink("service/.cache/app/latest") == "weights"
    assert as_service("import app; print(*app.load())") == "w1 w1 w1 w1\n"

    callers = {"TORCH_HOME": "/other", "WHEELHOUSE_SET_TORCH_HOME": "/other", "WHEELHOUSE_ENVIRONMENT": "/other"}
    assert run("env/bin/python", "-c", "import os; print(os.getenv('TORCH_HOME'))", env=callers).stdout == "None\n"
    moving = install("one", "--venv", "env", "--relocatable", "--dry-run").stderr
    assert f"uses files in {Path('service').resolve()}, which is outside it" in moving

    os.remove("job.py")
    wheelhouse("bundle", "app==2.0", "--since", "one", "--add", "-o", "two")
    assert items("two") == items("one") and not Path("two/captured").exists()
    assert "job.py ${APP_KEY}" in wheelhouse("show", "two").stdout
    assert "home/.cache/app/weights" in wheelhouse("sbom", "one").stdout
    for options in ([], ["--rollback"]):
        install("two", "--venv", "env", "--no-compile", *options)  # the environment has kept --home
        assert as_service("import app; print(*app.load())") == "w1 w1 w1 w1\n"


@pytest.mark.full
@pytest.mark.slow
def test_a_new_version_that_includes_the_download_owns_its_path(app):
    code = f"ROOT = {app.root!r}\n{LIBRARY}"
    app.add("app", "3.0", files={"app/__init__.py": code, "app/data/words": "own"})
    wheelhouse("bundle", "app==1.0", "--capture", "python -c 'import app; app.load()'", "-o", "one")
    wheelhouse("bundle", "app==3.0", "--since", "one", "--add", "-o", "added")
    wheelhouse("bundle", "app==3.0", "-o", "plain")
    assert "site-packages/app/data/words" in wheelhouse("diff", "one", "plain", status=None).stdout
    Path("service").mkdir()
    for bundle, *options, expected in (
        ("one", b"w1"),
        ("plain", "--sync", b"own"),
        ("plain", "--rollback", b"w1"),
        ("added", "--base", "one", "--venv", "fresh", b"own"),
    ):
        install(bundle, "--venv", "env", "--home", "service", "--no-compile", *options)
        env = Path("fresh" if "fresh" in options else "env")
        assert next(env.glob("lib/*/site-packages/app/data/words")).read_bytes() == expected


@pytest.mark.full
def test_a_job_that_needs_the_network_every_time_gives_no_bundle(app):
    job = ["--capture", "python -c \"import app; app.get('~/m.part', 'weights'); app.get('./here', 'weights')\""]
    job += ["--capture-env", "TORCH_HOME"]
    said = wheelhouse("bundle", "app", *job, "-o", "b", status=1, env={"TORCH_HOME": os.getcwd()}).stderr
    assert "not included: ~/m.part" in said and "TORCH_HOME names a folder of this machine" in said
    assert f"tried to reach {app.root.removeprefix('http://')}" in said and not Path("b").exists()


@pytest.mark.full
def test_a_program_for_another_system_is_refused(app):
    app.put("driver", b"MZ" + bytes(58) + (64).to_bytes(4, "little") + b"PE\0\0\x64\x86")
    command = "python -c \"import app; app.urllib.request.urlretrieve(app.ROOT + '/driver', '$HOME/driver')\""
    said = wheelhouse("bundle", "app", "--capture", command, "-o", "b", status=1).stderr
    assert "home/driver is built for Windows" in said and not Path("b").exists()


@pytest.mark.full
@pytest.mark.slow
def test_a_test_system_runs_the_job_and_its_program_is_not_given_to_another_cpu(app):
    job = ["--capture", "python -c 'import app; app.load()'", "--capture", "test -x ~/tool || cp /bin/true ~root/tool"]
    wheelhouse("bundle", "app", "--like", root("debian12"), *job, "-o", "one")
    assert "w1" in on_server(
        "debian12", "python3 one/install.py --venv env --no-compile; ~/tool; cat ~/.cache/app/weights"
    )
    again = wheelhouse("bundle", "--since", "one", "--add", "-t", "windows-py3.12", "-o", "two", status=1).stderr
    assert "home/tool is built for glibc" in again


@pytest.mark.full
@pytest.mark.slow
def test_a_hub_cache_becomes_models_and_a_later_capture_adds_to_them(hub):
    commit = hub.push("acme/tiny", {"config.json": b"{}", "vocab.txt": b"v", "unused.bin": b""})
    hub.gated.add("acme/tiny")
    client = Path(importlib.util.find_spec("huggingface_hub").origin).parents[1]
    code = f"import sys; sys.path.append({str(client)!r}); import huggingface_hub as hub\n"
    write({"job.py": code + "hub.hf_hub_download('acme/tiny', sys.argv[1])", "hf-home/token": "hf_dummy"})
    wheelhouse("bundle", "--capture", f"python job.py config.json {client}", "-o", "one")
    (item,) = items("one")
    assert (item["kind"], item["version"], item["revision"], item["licence"]) == ("model", commit, "main", "apache-2.0")
    hub.push("acme/tiny", {"config.json": b"[]", "vocab.txt": b"new"})
    wheelhouse("bundle", "--capture", f"python job.py vocab.txt {client}", "--since", "one", "--add", "-o", "two")
    assert {(item["destination"], item["version"]) for item in items("two")} == {
        ("config.json", commit),
        ("vocab.txt", commit),
    }
    install("two", "--base", "one", "--venv", "env")
    assert (
        in_environment("import huggingface_hub as h; print(open(h.hf_hub_download('acme/tiny', 'vocab.txt')).read())")
        == "v"
    )


def test_bad_variables_are_refused_before_anything_runs():
    said = wheelhouse("bundle", "--capture", "true", "--capture-env", "NOT_SET_HERE", "-o", "b", status=2).stderr
    assert "NOT_SET_HERE is not set" in said
    said = wheelhouse("bundle", "--capture", "true", "--capture-env", "KEY=dummy-value", "-o", "b", status=2).stderr
    assert "only the name" in said and "dummy-value" not in said


def test_the_record_of_a_command_has_no_login_and_no_local_folder():
    command = Command("python /home/me/job.py --url=https://me:pw@example.com/a?key=1 data/x")
    assert str(command) == "python <local>/job.py --url=https://example.com/a?${QUERY} data/x"


@pytest.mark.parametrize("user", ["", "a", "ab", "abc"])
def test_a_secret_is_found_in_a_saved_login(user):
    spellings = Settings({}, {}, {}, {"KEY": "dummy-value"}).spellings()
    for content in (base64.b64encode(f"{user}:dummy-value!".encode()), f"{user}:dummy-value".encode("utf-16")):
        Path("login").write_bytes(content)
        assert secret_in("login", Path("login"), spellings) == "KEY"
    Path("login").write_bytes(base64.b64encode(f"{user}:dummy-other".encode()))
    assert not secret_in("login", Path("login"), spellings)


def test_a_secret_is_found_across_two_reads():
    write({"big": bytes(2**20 - 4) + b"dummy-value"})
    assert secret_in("big", Path("big"), {b"dummy-value": "KEY"}) == "KEY"
    assert secret_in("big", Path("big"), {b"other-value": "KEY"}) == ""


@pytest.mark.parametrize(
    ("content", "fits"),
    [
        (b"\x7fELF\2\1\1" + bytes(9) + b"\2\0\xb7\0" + bytes(44), "debian12-aarch64"),
        (b"\xcf\xfa\xed\xfe\x0c\0\0\x01" + bytes(56), "macos14-py311-arm64"),
    ],
)
def test_a_binary_fits_only_its_own_system(content, fits):
    write({"tool": content})
    own, other = read_targets([fits, "debian12"])
    assert misfit("tool", Path("tool"), own) == "" and "tool is built for" in misfit("tool", Path("tool"), other)
