"""Pages in JSON and HTML, folders, and the ways of real mirrors."""

import gzip
import hashlib
import json
from pathlib import Path

import pytest

from tests.index.driving import html_pages, lock, locked, noise, repository, versions
from tests.support.index import JSON_TYPE
from tests.support.wheels import write_wheel
from wheelhouse.errors import FetchError, ResolutionError
from wheelhouse.index import pages


@pytest.fixture
def app(index):
    index.add("lib", "1.0")
    index.add("lib", "2.0", python=">=3.12")
    index.add("lib", "1.5", yanked=True)
    return index.add("app", "1.0", ["lib"], files={"app/data": noise(700_000)})


@pytest.mark.parametrize("as_json", [True, False])
def test_both_forms_give_the_same_answer(index, app, as_json):
    index.json = as_json
    found = locked(lock("app"))
    assert {name: entry["version"] for name, entry in found.items()} == {"app": "1.0", "lib": "1.0"}
    assert found["app"]["index"] == index.url
    assert found["app"]["wheels"][0]["url"] == f"{index.root}/files/{app}"
    assert found["app"]["wheels"][0]["hashes"] == {"sha256": index.files[app].sha256}


def test_metadata_comes_from_its_own_file(index, app):
    lock("app")
    assert (len(index.asked_for(f"{app}.metadata")), index.asked_for(app)) == (1, [])


@pytest.mark.parametrize("as_json", [True, False])
def test_metadata_comes_from_ranges(index, app, as_json):
    index.metadata, index.json = False, as_json
    assert versions("app")["lib"] == "1.0"
    assert index.sent < 100_000


def test_metadata_comes_from_the_whole_wheel_and_ranges_are_tried_once(index, app):
    index.metadata = index.ranges = False
    assert versions("app", "lib")["lib"] == "1.0"
    assert len([path for path, headers in index.log if headers["Range"]]) == 1


@pytest.mark.parametrize(("status", "body"), [(404, b""), (403, b""), (500, b""), (200, b"<html>Sign in</html>")])
def test_advertised_metadata_may_be_missing(index, app, status, body):
    index.intercept = lambda request: request.path.endswith(".metadata") and request.answer(status, body)
    assert versions("app", retries=1) == {"app": "1.0", "lib": "1.0"}


def test_metadata_that_fails_its_hash_is_not_believed(index, app):
    index.files[app].metadata = b"Name: app\nVersion: 1.0\n"
    index.intercept = html_pages(index, lambda each: f'#sha256={each.sha256}" data-core-metadata="sha256={"0" * 64}')
    assert "lib" in versions("app")


@pytest.mark.parametrize("status", [400, 416, 500, 501])
def test_ranges_may_be_refused(index, app, status):
    index.metadata = False
    index.intercept = lambda request: request.headers["Range"] and request.answer(status)
    assert "lib" in versions("app", retries=1)


def test_head_is_never_needed(index, app):
    index.metadata = False
    index.intercept = lambda request: request.command == "HEAD" and request.answer(405)
    assert "lib" in versions("app")


@pytest.mark.parametrize("fragment", [lambda entry: "", lambda entry: f"#md5={hashlib.md5(entry.content).hexdigest()}"])
def test_a_bare_page_still_gives_sha256_and_heeds_requires_python(index, app, fragment):
    del index.files["lib-1.5-py2.py3-none-any.whl"]
    index.intercept = html_pages(index, fragment)
    found = locked(lock("app"))
    assert found["lib"]["version"] == "1.0"
    assert found["app"]["wheels"][0]["hashes"] == {"sha256": index.files[app].sha256}


def test_a_wrong_md5_is_refused(index, app):
    index.intercept = html_pages(index, lambda entry: "#md5=" + "0" * 32)
    with pytest.raises(FetchError, match="expected md5:0000"):
        lock("lib")


def test_links_are_relative_to_where_a_redirect_ends(index, app):
    page = html_pages(index, link="../../files/{name}")
    index.intercept = lambda request: (
        request.answer(302, headers={"Location": f"/deep/er{request.path}"})
        if request.path.startswith("/simple/")
        else page(request)
    )
    result = lock("app")
    assert locked(result)["app"]["wheels"][0]["url"] == f"{index.root}/deep/er/files/{app}"
    assert not result.warnings


@pytest.mark.parametrize("as_json", [True, False])
def test_a_local_version_keeps_its_escape(index, as_json):
    index.json = as_json
    index.add("torch", "2.1.0+cpu")
    entry = locked(lock("torch==2.1.0"))["torch"]
    assert entry["version"] == "2.1.0+cpu"
    assert "torch-2.1.0%2Bcpu-" in entry["wheels"][0]["url"]
    assert any("%2Bcpu" in path for path, _ in index.log)


def test_a_cut_off_needs_upload_times(index, app):
    index.json = False
    with pytest.raises(FetchError, match="no upload time"):
        lock("app", exclude_newer="2024-01-01")


def test_an_archived_project_is_taken_with_a_warning(index, app):
    marker = (
        '<meta name="pypi:project-status" content="archived"><meta name=pypi:project-status-reason content="use b">'
    )
    page = f'{marker}<a href="/files/{app}">x</a>'.encode()
    index.intercept = lambda request: request.path == "/simple/app/" and request.answer(200, page)
    assert lock("app").warnings == ("app is marked as archived by its index: use b",)
    with repository() as found:
        assert (found.status("app"), found.status("lib"), found.status("none")) == (("archived", "use b"), None, None)


def test_a_quarantined_project_is_not_sought_elsewhere(index, other, app):
    page = json.dumps({"files": [], "project-status": {"status": "quarantined", "reason": "malware"}}).encode()
    other.intercept = lambda request: request.answer(200, page, {"Content-Type": JSON_TYPE})
    with pytest.raises(ResolutionError, match="app is marked as quarantined by its index: malware"):
        lock("app", extra_index_urls=[other.url])


@pytest.mark.parametrize(
    ("body", "kind", "complaint"),
    [
        (b'{"files": 3}', JSON_TYPE, "not a valid project page"),
        (b'{"files": [], "meta": {"api-version": "2.0"}}', JSON_TYPE, "version 2.0"),
        (b'<meta name="pypi:repository-version" content="2.0">', "text/html", "version 2.0"),
        (b'<form action="/login"></form>', "text/html", "sign-in page"),
        (b'<a href="file:///app-1-py3-none-any.whl">x</a>', "text/html", "unsafe or unsupported link"),
    ],
)
def test_a_bad_page_is_an_error(index, body, kind, complaint):
    index.intercept = lambda request: request.answer(200, body, {"Content-Type": kind})
    with pytest.raises(FetchError, match=complaint):
        lock("app")


def test_a_page_past_the_limit_is_refused_even_when_zipped(index, monkeypatch):
    monkeypatch.setattr(pages, "MAX_PAGE_BYTES", 2**20)
    index.intercept = lambda request: request.answer(200, gzip.compress(bytes(2**22)), {"Content-Encoding": "gzip"})
    with pytest.raises(FetchError, match="over the limit of 1 MiB"):
        lock("app")


def test_metadata_past_the_limit_is_refused_unread(index, app):
    huge = {"Content-Length": 2**30}
    index.intercept = lambda request: request.path.endswith(".metadata") and request.answer(200, headers=huge)
    with pytest.raises(FetchError, match="over the limit of 16 MiB"):
        lock("app")


def test_a_folder_and_a_page_of_links(index):
    wheel = write_wheel(Path("my wheels"), "app", "1.0", ["lib", "near"])
    lib = index.add("lib", "1.0")
    near = write_wheel(Path("site/files"), "near", "1.0")
    Path("site/links.html").write_text(f"<A HREF='files/{near.name}'>x</A>", encoding="utf-8")
    index.intercept = lambda request: request.path == "/links" and request.answer(200, f"<a href=files/{lib}>".encode())
    found = locked(lock("app", no_index=True, find_links=["my wheels", "site/links.html", f"{index.root}/links"]))
    assert found["app"]["wheels"][0]["path"] == f"../my wheels/{wheel.name}"
    assert found["near"]["wheels"][0]["path"] == f"../site/files/{near.name}"
    assert found["lib"]["wheels"][0]["url"] == f"{index.root}/files/{lib}"


def test_find_links_may_name_one_wheel():
    assert versions("app", no_index=True, find_links=[write_wheel(Path("w"), "app", "1.0")]) == {"app": "1.0"}


def test_a_missing_folder_is_an_error():
    with pytest.raises(FetchError, match="nowhere does not exist"):
        lock("app", no_index=True, find_links=["nowhere"])


def test_an_index_on_disk_with_pages_or_without():
    write_wheel(Path("simple/my-app"), "my-app", "1.0", ["lib"])
    lib = write_wheel(Path("pool"), "lib", "1.0")
    Path("simple/lib").mkdir()
    Path("simple/lib/index.html").write_text(f'<a href="../../pool/{lib.name}">x</a>', encoding="utf-8")
    assert versions("My_App", index_url=Path("simple").absolute().as_uri()) == {"my-app": "1.0", "lib": "1.0"}


@pytest.mark.parametrize("as_json", [True, False])
@pytest.mark.parametrize(("listed", "taken"), [("&gt;=3.8", "2"), ("3.4", "2"), ("py3", "2"), (">=3.99.*", "1")])
def test_a_requires_python_that_cannot_be_read_hides_nothing(index, as_json, listed, taken):
    index.json = as_json
    index.add("app", "1")
    index.files[index.add("app", "2")].python = listed
    assert versions("app") == {"app": taken}
