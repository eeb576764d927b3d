"""`publish`, to real pypiserver and devpi, and to a stand-in for the answers of others."""

import base64
import contextlib
import hashlib
import re
import sys
from pathlib import Path

import httpx
import pytest

import wheelhouse
from tests.index.test_real_servers import free_port, running, server_program
from tests.support.index import Index, Request
from tests.support.tools import run
from tests.support.wheels import write_wheel

PASSWORD = "c0rrect/horse@%"


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("TWINE_USERNAME", "TWINE_PASSWORD", "TWINE_CERT"):
        monkeypatch.delenv(name, raising=False)


@contextlib.contextmanager
def pypiserver(fallback):
    port, digest = free_port(), base64.b64encode(hashlib.sha1(PASSWORD.encode()).digest()).decode()
    Path("htpasswd").write_text(f"root:{{SHA}}{digest}\n", "ascii")
    Path("site").mkdir()
    options = ["-i", "127.0.0.1", "-p", port, "-P", "htpasswd", "--fallback-url", fallback]
    with running(port, server_program("pypi-server"), "run", *options, "site"):
        yield f"http://127.0.0.1:{port}", "/simple/"


@contextlib.contextmanager
def devpi(fallback):
    port = free_port()
    cheap = ["--serverdir", "devpi", "--argon2-memory-cost", 8, "--argon2-parallelism", 1, "--argon2-time-cost", 1]
    run(server_program("devpi-init"), "--serverdir", "devpi", "--no-root-pypi", "--root-passwd", PASSWORD)
    with running(port, server_program("devpi-server"), *cheap, "--host", "127.0.0.1", "--port", port):
        asking = {"headers": {"Accept": "application/json"}, "auth": ("root", PASSWORD), "timeout": 60}
        indexes = {"public": {"type": "mirror", "mirror_url": fallback}, "team": {"bases": ["root/public"]}}
        for name, settings in indexes.items():
            httpx.put(f"http://127.0.0.1:{port}/root/{name}", json=settings, **asking).raise_for_status()
        yield f"http://127.0.0.1:{port}/root/team", "/+simple/"


@pytest.mark.full
@pytest.mark.parametrize("server", [pypiserver, devpi])
def test_two_weeks_reach_a_real_index_that_falls_back_on_a_public_one(make, releases, server, monkeypatch, cli):
    releases.add("local", "1.0+cpu")
    make("w1.tar")
    make("w2.zip", "local", since="w1.tar")
    with server(releases.url) as (url, simple):
        monkeypatch.setenv("TWINE_USERNAME", "root")
        monkeypatch.setenv("TWINE_PASSWORD", "wrong-one")
        refused = cli("publish", "w1.tar", "--to", url, status=1).stderr
        assert "TWINE_PASSWORD" in refused and "wrong-one" not in refused
        monkeypatch.setenv("TWINE_PASSWORD", PASSWORD)
        assert "missing: app-1.0" in cli("publish", "w2.zip", "--to", url, status=1).stderr
        first = wheelhouse.publish("w1.tar", to=url)
        assert [name.split("-")[0] for name in first.uploaded] == ["pip", "lib", "six", "app"] and not first.warnings
        second = wheelhouse.publish(["w2.zip", "w1.tar"], to=url + simple)
        assert second.uploaded == ("local-1.0+cpu-py2.py3-none-any.whl",) and len(second.present) == 4
        write_wheel(Path("changed"), "six", "1.10.0", files={"six/more.py": ""})
        assert "different hash: six-1.10.0" in cli("publish", "changed", "--to", url, status=1).stderr
        releases.files.clear()
        run(sys.executable, "-m", "pip", "install", "-i", url + simple, "--target", "there", "app", "local")
    assert len([*Path("there").glob("*.dist-info")]) == 4


@pytest.fixture
def inside(monkeypatch):
    """Lists nothing. `answers` has its reply to a project's upload, if that is not 200."""

    def post(request):
        body = request.rfile.read(int(request.headers["Content-Length"]))
        name = re.search(rb'name="name"\r\n\r\n(\w+)', body)[1].decode()
        server.posts.append((name, request.headers.get("Authorization"), body))
        answer = server.answers.get(name, (200,))
        request.answer(*answer)
        request.wfile.write(b"".join(answer[1:2]))

    monkeypatch.setattr(Request, "do_POST", post, raising=False)
    write_wheel(Path("wheels"), "app", "1.0", ["lib"], python=">=3.9")
    write_wheel(Path("wheels"), "lib", "1.0")
    with Index() as server:
        server.posts, server.answers = [], {}
        yield server


@pytest.mark.parametrize(
    "answer",
    [
        (409,),
        (400, b"Repository does not allow updating assets: python"),
        (403, b"Not enough permissions to delete/overwrite artifact"),
    ],
)
def test_a_file_that_is_refused_as_known_and_is_not_listed_is_a_failure(inside, answer):
    inside.answers["app"] = answer
    with pytest.raises(wheelhouse.WheelhouseError, match=rf"(?s)app-1\.0.*{answer[0]}.*does not list") as caught:
        wheelhouse.publish("wheels", to=inside.url)
    assert b"".join(answer[1:]).decode() in str(caught.value)
    assert b'name="requires_python"\r\n\r\n>=3.9' in inside.posts[-1][2]


@pytest.mark.parametrize("answer", [(401,), (403,), (302, b"", {"Location": "/login"}), (200, b"<form action=/login>")])
def test_nothing_goes_up_where_the_listing_may_not_be_read(inside, monkeypatch, answer):
    def get(request):
        request.answer(*answer)
        request.wfile.write(b"".join(answer[1:2]))

    monkeypatch.setattr(Request, "do_GET", get)
    with pytest.raises(wheelhouse.WheelhouseError, match="--check-url"):
        wheelhouse.publish("wheels", to=inside.url)
    assert not inside.posts


@pytest.mark.parametrize("is_same", [True, False])
def test_a_file_that_is_listed_with_no_hash_beside_the_upload_address_is_compared(inside, monkeypatch, is_same):
    ours = next(Path("wheels").glob("lib-*"))
    pages = {
        "/feed/simple/lib/": f'<a href="/{ours.name}">{ours.name}</a>'.encode(),
        f"/{ours.name}": ours.read_bytes() if is_same else b"theirs",
    }

    def get(request):
        request.answer(200 if request.path in pages else 404, pages.get(request.path, b""))

    monkeypatch.setattr(Request, "do_GET", get)
    upload = inside.url.rstrip("/").removesuffix("/simple") + "/feed/upload"
    if is_same:
        assert wheelhouse.publish("wheels", to=upload).present == (ours.name,)
    else:
        with pytest.raises(wheelhouse.WheelhouseError, match=r"lib-1\.0"):
            wheelhouse.publish("wheels", to=upload)
    assert [name for name, _, _ in inside.posts] == (["app"] if is_same else [])


@pytest.mark.parametrize(
    "answer", [(500,), (400, b"no"), (302, b"", {"Location": "/login"}), (200, b"<html><form action=/login>")]
)
def test_nothing_goes_up_after_what_it_needs_has_failed(inside, answer):
    inside.answers["lib"] = answer
    with pytest.raises(wheelhouse.WheelhouseError, match=r"(?s)lib-1\.0.* was not uploaded.*same command"):
        wheelhouse.publish("wheels", to=inside.url, retries=1)
    assert {name for name, _, _ in inside.posts} == {"lib"} and len({len(body) for _, _, body in inside.posts}) == 1


@pytest.mark.parametrize("by_name", [True, False])
def test_credentials_come_from_pypirc(inside, by_name):
    root = inside.url.rstrip("/").removesuffix("/simple")
    sections = f"[other]\nrepository = https://example.com/\npassword = no\n[team]\nrepository = {root}\n"
    Path(".pypirc").write_text(f"{sections}username = me\npassword = {PASSWORD}\n", "utf-8-sig")
    wheelhouse.publish("wheels", to="team" if by_name else root + "/")
    assert inside.posts[0][1] == "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()


def test_nothing_goes_up_from_a_damaged_bundle_or_in_a_dry_run(make, inside, cli):
    make("w1")
    assert "Would upload 4 files" in cli("publish", "w1", "--to", inside.url, "--dry-run").stdout
    next(Path("w1/wheels").glob("app-*")).write_bytes(b"other")
    assert "changed: wheels/app" in cli("publish", "w1", "--to", inside.url, status=1).stderr and not inside.posts
