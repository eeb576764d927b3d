import hashlib
import json
import os
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.support import write
from tests.support.tools import lacking, program, python, run
from tests.support.wheels import metadata_of
from tests.transfer import servers
from tests.transfer.servers import JSON, get
from wheelhouse.api.merge import merge
from wheelhouse.api.mirror import mirror
from wheelhouse.errors import BundleError

either_server = pytest.mark.parametrize("server", [servers.nginx, servers.serve])
SIX = "six-1.10.0-py2.py3-none-any.whl"


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.full
@either_server
def test_old_pip_new_pip_and_uv_install_from_it(make, releases, server):
    releases.add("six", "1.17.0+site.1", python=">=3.8")
    make("old", "six==1.10.0")
    make("new")
    mirror(["old", "new"], into='my "镜像"')
    old_pip = Path(sys.prefix, "old-pip")
    if not old_pip.is_dir():
        lacking("the pip that .ci/setup.d/transfer.sh installs")
    clients = {
        "pip18": ([python("3.6"), "-m", "pip"], {"PYTHONPATH": str(old_pip), "PIP_NO_CACHE_DIR": "off"}, "1.10.0"),
        "pip": ([sys.executable, "-m", "pip"], {}, "1.17.0+site.1"),
        "uv": ([program("uv"), "pip"], {"UV_PYTHON": sys.executable}, "1.17.0+site.1"),
    }
    assert run(*clients["pip18"][0], "--version", env=clients["pip18"][1]).stdout.startswith("pip 18.1 ")
    with server('my "镜像"') as port:
        for name, (command, env, six) in clients.items():
            default = dict.fromkeys(["PIP_INDEX_URL", "UV_DEFAULT_INDEX"], f"http://127.0.0.1:{port}/simple/")
            run(*command, "install", "--target", name, "App", env={**env, **default})
            assert Path(name, "six/__init__.py").read_text("utf-8") == f"VERSION = {six!r}\n"
        again = wheelhouse.bundle(["app"], output="again", index_url=f"http://127.0.0.1:{port}/simple/")
    assert len(again.closures[0].packages) == 3 and not again.warnings


@either_server
def test_the_protocol(make, releases, server):
    make("bundle")
    mirror("bundle", into="m")
    content = releases.files[SIX].content
    with server("m") as port:
        page = get(port, "/simple/six/", Accept=f"{JSON}, text/html; q=0.01")
        assert (page.headers["Content-Type"], page.headers["Vary"]) == (JSON, "Accept")
        [file] = json.loads(page.body)["files"]
        assert (file["hashes"], file["size"]) == ({"sha256": hashlib.sha256(content).hexdigest()}, len(content))
        assert get(port, "/simple/six/", Accept=JSON, If_None_Match=page.headers["ETag"]).status == 304
        for accept in ("*/*", "text/html", f"{JSON};q=0, text/html"):
            assert b'data-requires-python="&gt;=2.7"' in get(port, "/simple/app/", Accept=accept).body
        metadata = get(port, f"/packages/six/{SIX}.metadata").body
        assert metadata == metadata_of(content)
        assert hashlib.sha256(metadata).hexdigest() == file["core-metadata"]["sha256"]
        tail = get(port, f"/packages/six/{SIX}", Range="bytes=-100")
        assert (tail.status, tail.body) == (206, content[-100:])
        assert get(port, f"/packages/six/{SIX}", "HEAD").headers["Content-Length"] == str(len(content))
        projects = json.loads(get(port, "/simple/", Accept=JSON).body)["projects"]
        assert [each["name"] for each in projects] == ["app", "lib", "pip", "six"]
        assert get(port, "/simple/six").headers["Location"].endswith("/simple/six/")
        assert b"index-url" in get(port, "/").body
        for path in ("/simple/none/", "/.wheelhouse/lock", "/packages/../../bundle/install.py", "/packages/%00"):
            assert get(port, path).status in (400, 404)


@either_server
def test_fifty_readers_meet_no_error_while_bundles_are_added(make, releases, server):
    make("0")
    mirror("0", into="m")
    for number in range(1, 6):
        releases.add("six", f"2.{number}")
        make(str(number))
    begun, done = threading.Barrier(51), threading.Event()

    def read(port, accept):
        begun.wait()
        for _ in range(200):
            last = done.is_set()
            page = get(port, "/simple/six/", Accept=accept)
            assert page.status == 200 and page.body.endswith((b"</html>\n", b"}\n"))
            path, sha256 = re.findall(r'"\.\./\.\.(/[^"#]+).*?([0-9a-f]{64})', page.body.decode(), re.DOTALL)[-1]
            assert hashlib.sha256(get(port, path).body).hexdigest() == sha256
            assert get(port, f"{path}.metadata").status == 200
            if last:
                return path
            done.wait(0.05)

    with server("m") as port, ThreadPoolExecutor(50) as pool:
        readers = [pool.submit(read, port, [JSON, "text/html"][number % 2]) for number in range(50)]
        begun.wait()
        try:
            for number in range(1, 6):
                mirror(str(number), into="m")
        finally:
            done.set()
        assert {reader.result() for reader in readers} <= {"/packages/six/six-2.5-py2.py3-none-any.whl", None}


def test_serve_takes_a_bundle_and_clears_up(make, tmp_path, monkeypatch):
    make("bundle")
    merge("bundle", output="x.zip", split="1MB")
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    with servers.serve("x.zip.001") as port:
        assert SIX.encode() in get(port, "/simple/six/").body
        assert get(port, "/simple/Six/").headers["Location"] == "../six/"
        assert get(port, "/simple/six/", Accept="image/png").status == 406
        front = get(port, "/", Host="mirror.example.com:81").body.decode()
        assert "index-url = http://mirror.example.com:81/simple/\ntrusted-host = mirror.example.com\n" in front
        taken = run(sys.executable, "-m", "wheelhouse", "serve", "bundle", "--port", str(port), status=1)
        assert "cannot listen" in taken.stderr
    assert not os.listdir("tmp")


def test_serve_names_its_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install starlette uvicorn" in cli("serve", ".", status=1).stderr


def test_adding_again_changes_nothing(make, cli):
    make("bundle")
    assert len(json.loads(cli("mirror", "bundle", "--into", "m", "--format=json").stdout)["added"]) == 4
    before = snapshot("m")
    assert json.loads(cli("mirror", "bundle", "--into", "m", "--format=json").stdout)["changed"] is False
    assert snapshot("m") == before


def test_a_known_name_with_other_bytes_is_refused(make, releases):
    make("first")
    releases.add("six", "1.10.0", files={"six/more.py": ""})
    releases.add("new", "1.0")
    make("second", "new", cache_dir="another")
    with pytest.raises(BundleError, match=SIX):
        mirror(["first", "second"], into="m")
    mirror("first", into="m")
    before = snapshot("m")
    with pytest.raises(BundleError, match=f"a different hash.*\n  {SIX}: the mirror has"):
        mirror("second", into="m")
    assert snapshot("m") == before


def test_a_damaged_bundle_adds_nothing(make):
    make("bundle")
    os.truncate(f"bundle/wheels/{SIX}", 10)
    with pytest.raises(BundleError, match=f"changed: wheels/{SIX}"):
        mirror("bundle", into="m")
    assert [path.name for path in snapshot("m")] == ["lock"]


def test_writers_at_once_lose_nothing(make, releases):
    for number in range(4):
        releases.add("six", f"2.{number}")
        make(str(number))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: mirror(str(number), into="m"), range(4)))
    assert json.loads(Path("m/simple/six/index.json").read_bytes())["versions"] == ["2.0", "2.1", "2.2", "2.3"]


def test_adding_again_restores_what_was_lost(make):
    make("bundle")
    mirror("bundle", into="m")
    before = {path: content for path, (content, _) in snapshot("m").items()}
    for place in ("simple/app/index.json", "simple/lib/index.html", f"packages/six/{SIX}"):
        os.unlink(f"m/{place}")
    mirror("bundle", into="m")
    assert {path: content for path, (content, _) in snapshot("m").items()} == before


def test_other_folders_and_newer_mirrors_are_left_alone(make):
    make("bundle")
    Path("site").mkdir()
    Path("site/index.html").write_bytes(b"mine")
    with pytest.raises(BundleError, match="not a mirror"):
        mirror("bundle", into="site")
    Path("site/mirror.json").write_bytes(b'{"format": "wheelhouse-mirror", "format_version": 3}')
    with pytest.raises(BundleError, match="newer format"):
        mirror("bundle", into="site")
    assert sorted(os.listdir("site")) == ["index.html", "mirror.json"]


def test_a_folder_of_wheels_with_a_lock_among_them(make):
    make("w1")
    wheels = sorted(os.listdir("w1/wheels"))
    wheelhouse.lock(requirement_files=[*Path("w1").glob("pylock.*.toml")], output="w1/wheels")
    assert sorted(Path(place).name for place in mirror(["w1/wheels"], into="m").added) == wheels


def test_what_a_desktop_leaves_is_no_part_of_a_mirror():
    write({"m/System Volume Information/IndexerVolumeGuid": "", "m/desktop.ini": "", "data": "data"})
    (place,) = mirror([wheelhouse.bundle(files=["data"], output="b").path], into="m").files.values()
    write({"._data": "fork", ".DS_Store": ""}, Path("m", place).parent)
    assert mirror(["m"], into="copy").added == (place,)
