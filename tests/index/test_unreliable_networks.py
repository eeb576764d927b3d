"""Retries, resuming, and files that arrive changed."""

import dataclasses
import gzip
import hashlib
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.index.driving import Heard, adding_headers, cutting, fetch, noise, served, settle, versions
from tests.support.tools import ROOT, run, wheelhouse
from wheelhouse.errors import FetchError
from wheelhouse.network.client import Client

CONTENT = noise(400_000)
TAG = {"ETag": '"one"'}


def ranges(index):
    return [headers["Range"] for _, headers in index.log]


@pytest.mark.parametrize(("hashed", "headers"), [(True, {}), (False, TAG), (False, {})])
def test_a_download_goes_on_for_as_long_as_it_progresses(index, hashed, headers):
    index.intercept = cutting(50_000, headers)
    assert fetch(served(index, CONTENT, hashed=hashed), retries=0) == CONTENT
    assert index.sent < 1.1 * len(CONTENT)
    assert index.log[-1][1]["If-Range"] == headers.get("ETag")


def test_the_date_is_used_instead_of_a_weak_tag(index):
    date = "Mon, 01 Jan 2024 00:00:00 GMT"
    index.intercept = cutting(300_000, {"ETag": 'W/"one"', "Last-Modified": date})
    assert fetch(served(index, CONTENT)) == CONTENT
    assert index.log[-1][1]["If-Range"] == date


def test_a_link_that_gets_no_further_is_given_up(index):
    index.ranges, index.intercept = False, cutting(50_000)
    with pytest.raises(FetchError, match="the connection was lost"):
        fetch(served(index, CONTENT), retries=1)
    assert len(index.log) == 3


def test_a_stalled_download_is_resumed(index):
    over = threading.Event()

    def stall(request):
        if len(index.log) == 1:
            request.answer(200, CONTENT[:100_000], {"Content-Length": len(CONTENT)})
            return over.wait(30)
        return False

    index.intercept = stall
    assert fetch(served(index, CONTENT), timeout=0.5) == CONTENT
    over.set()
    assert ranges(index)[-1] == "bytes=100000-"


def test_an_early_end_with_no_stated_length_is_noticed(index):
    def end_early(request):
        if len(index.log) == 1:
            request.close_connection = True
            return request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + CONTENT[:100_000])
        return False

    index.intercept = end_early
    assert fetch(dataclasses.replace(served(index, CONTENT, hashed=False), size=len(CONTENT))) == CONTENT


def test_a_wrong_listed_size_does_not_matter(index):
    assert fetch(dataclasses.replace(served(index, CONTENT), size=len(CONTENT) + 5)) == CONTENT


def test_a_file_far_past_its_listed_size_is_refused(index):
    with pytest.raises(FetchError, match="much larger"):
        fetch(dataclasses.replace(served(index, bytes(2**22)), size=10))


@pytest.mark.parametrize("tagged", [True, False])
def test_a_file_that_changes_between_tries_is_not_spliced(index, tagged):
    new, cut = noise(len(CONTENT), seed=1), cutting(100_000, TAG if tagged else {})

    def change(request):
        if len(index.log) == 1:
            return cut(request)
        index.files["data.bin"].content = new
        return request.headers["If-Range"] == TAG["ETag"] and request.answer(200, new, {"ETag": '"two"'})

    index.intercept = change
    assert fetch(served(index, CONTENT, hashed=False)) == new


def test_servers_that_disagree_on_the_tag_do_not_stop_a_hashed_download(index):
    cut = cutting(100_000, TAG)
    index.intercept = lambda request: cut(request) or (request.headers["If-Range"] and request.answer(200, CONTENT))
    assert fetch(served(index, CONTENT)) == CONTENT


def test_ranges_of_a_wheel_are_resumed_too(index):
    index.add("app", "1.0", ["lib"], files={f"app/{'m' * 100}{n}.py": "" for n in range(1000)})
    index.add("lib", "1.0")
    index.metadata, index.intercept = False, cutting(30_000)
    assert "lib" in versions("app", retries=0)
    assert all(headers["Range"] for headers in index.asked_for(".whl"))


@pytest.mark.parametrize("tag", ['"one"', 'W/"one"'])
def test_a_long_page_is_resumed_under_a_strong_tag(index, tag):
    page = f'<!-- {CONTENT.hex()} --><a href="/files/{index.add("app", "1.0")}">'
    index.add_file("page", "links", gzip.compress(page.encode()))
    index.intercept = cutting(100_000, {"ETag": tag, "Content-Encoding": "gzip"}, lambda each: "links" in each.path)
    options = {"no_index": True, "find_links": [f"{index.root}/links"], "retries": 0}
    if tag.startswith("W/"):
        with pytest.raises(FetchError, match="the connection was lost"):
            versions("app", **options)
    else:
        assert versions("app", **options) == {"app": "1.0"}


def test_pages_and_metadata_are_tried_again(index):
    index.add("app", "1.0")
    index.intercept = cutting(10, only=lambda request: len(index.asked_for(request.path)) == 1)
    assert versions("app") == {"app": "1.0"}
    assert len(index.log) == 4


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({}, [0, 0.5, 1, 2, 4]),
        ({"Retry-After": "3"}, [3, 3, 3, 3, 4]),
        ({"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, [60] * 5),
        ({"Retry-After": "soon"}, [0, 0.5, 1, 2, 4]),
    ],
)
def test_pauses_grow_and_heed_retry_after(index, headers, expected):
    index.intercept = lambda request: request.answer(502, headers=headers)
    client, pauses = Client(settle({}, Heard()), Heard()), []
    client.closed.wait = pauses.append
    with pytest.raises(FetchError, match="answered 502"):
        client.retrying(index.url, lambda: client.get(index.url, {}).__enter__())
    assert pauses == expected


@pytest.mark.parametrize(("location", "complaint"), [("/again", "redirects more"), ("file:///x", "not a URL")])
def test_bad_redirects(index, location, complaint):
    index.intercept = lambda request: request.answer(302, headers={"Location": location})
    with pytest.raises(FetchError, match=complaint):
        fetch(served(index, b"x"))


def test_a_mismatch_is_fetched_afresh_once(index):
    index.intercept = lambda request: len(index.log) == 1 and request.answer(200, b"damaged")
    assert fetch(served(index, CONTENT)) == CONTENT
    assert index.log[1][1]["Cache-Control"] == "no-cache"


def test_a_second_mismatch_is_refused_with_both_hashes_and_leaves_no_bundle(index):
    name = index.add("app", "1.0")
    changed = index.files[name].content + b"\0"
    index.intercept = lambda request: request.path.endswith(".whl") and request.answer(200, changed)
    said = wheelhouse("bundle", "app", "-o", "out", status=1).stderr
    assert index.files[name].sha256 in said
    assert hashlib.sha256(changed).hexdigest() in said
    assert sorted(os.listdir()) == ["cache", "home"]


_FETCH = """
import sys
from tests.index.driving import fetch
from wheelhouse.errors import FetchError
from wheelhouse.model.records import DistFile
try:
    fetch(DistFile("data.bin", sys.argv[1], {"sha256": sys.argv[2]} if sys.argv[2] else {}))
except FetchError as error:
    sys.exit(str(error))
"""


@pytest.mark.parametrize("hashed", [True, False])
def test_a_killed_run_is_resumed(index, hashed):
    file, over = served(index, CONTENT, hashed=hashed), threading.Event()
    half = {"Content-Length": len(CONTENT)}
    index.intercept = adding_headers(
        TAG, lambda request: request.answer(200, CONTENT[:200_000], half) and over.wait(60)
    )
    with subprocess.Popen([sys.executable, "-c", _FETCH, file.url, file.sha256 or ""], cwd=ROOT) as first:
        while first.poll() is None and sum(path.stat().st_size for path in _partials()) < 190_000:
            time.sleep(0.01)
        first.kill()
    over.set()
    index.sent, index.intercept = 0, adding_headers(TAG)
    assert fetch(file) == CONTENT
    assert index.sent <= 210_000
    assert index.log[-1][1]["If-Range"] == TAG["ETag"]


def _partials():
    return [path.with_suffix("") for path in Path("cache").glob("*/partial/*.lock") if path.with_suffix("").exists()]


@pytest.mark.parametrize("left", [b"rubbish", CONTENT, CONTENT + b"more"], ids=["damaged", "whole", "too long"])
def test_whatever_a_killed_run_left_is_repaired(index, left):
    file, index.intercept = served(index, CONTENT), lambda request: request.answer(404)
    with pytest.raises(FetchError):
        fetch(file)
    _partials()[0].write_bytes(left)
    index.intercept = lambda request: False
    assert fetch(file) == CONTENT
    assert (index.sent == 0) == (left == CONTENT)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on file size to set")
def test_a_full_disk_is_a_clear_error_and_loses_nothing(index):
    file = served(index, CONTENT)
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))" + _FETCH
    said = run(sys.executable, "-B", "-c", limited, file.url, file.sha256, cwd=ROOT, status=1).stderr
    assert "is full (fetching data.bin)" in said
    assert fetch(file) == CONTENT
    assert ranges(index) == [None, "bytes=200000-"]
