"""The cache saves time and never changes an answer."""

import hashlib
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import wheelhouse
from tests.index.driving import adding_headers, fetch, html_pages, lock, locked, noise, repository, served, versions
from tests.support import tools
from wheelhouse.api.cache import cache_info, prune_cache
from wheelhouse.cache import store
from wheelhouse.errors import FetchError, ResolutionError

FRESH = {"Cache-Control": "public, max-age=600"}


@pytest.fixture(autouse=True)
def app(index):
    index.add("lib", "1.0")
    return index.add("app", "1.0", ["lib"], files={"app/data": noise(100_000)})


@pytest.mark.parametrize(
    ("headers", "asks_again"),
    [
        (FRESH, False),
        ({"Expires": "Fri, 01 Jan 2100 00:00:00 GMT"}, False),
        ({}, True),
        ({**FRESH, "Age": "600"}, True),
        ({"Cache-Control": "max-age=600, No-Cache"}, True),
        ({"Cache-Control": "max-age=600, no-store"}, True),
        ({"Cache-Control": "s-maxage=600"}, True),
        ({"Expires": "0"}, True),
    ],
)
def test_freshness(index, headers, asks_again):
    index.intercept = adding_headers(headers)
    lock("lib")
    index.add("lib", "2.0")
    assert versions("lib") == {"lib": "2.0" if asks_again else "1.0"}
    assert versions("lib", refresh=True) == {"lib": "2.0"}


def test_a_failure_on_cached_pages_suggests_refresh(index):
    index.intercept = adding_headers(FRESH)
    lock("lib")
    with pytest.raises(ResolutionError, match="--refresh"):
        lock("lib>1")


@pytest.mark.parametrize(("header", "condition"), [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")])
def test_a_stale_page_or_unhashed_file_is_revalidated(index, header, condition):
    value, page = "Mon, 01 Jan 2024 00:00:00 GMT", html_pages(index)
    index.intercept = adding_headers(
        {header: value}, lambda request: request.answer(304) if request.headers[condition] == value else page(request)
    )
    cold, index.sent = lock("app").paths[0].read_bytes(), 0
    assert (lock("app").paths[0].read_bytes(), index.sent) == (cold, 0)


@pytest.mark.parametrize("kind", ["json", "html", "md5", "no hashes", "no ranges"])
def test_cold_warm_and_offline_give_the_same_lock(index, kind):
    index.json, index.metadata, index.ranges = kind == "json", kind == "json", kind != "no ranges"
    if kind in ("md5", "no hashes"):
        index.intercept = html_pages(
            index, lambda each: f"#md5={hashlib.md5(each.content).hexdigest()}" * (kind == "md5")
        )
    cold, index.sent = lock("app").paths[0].read_bytes(), 0
    assert lock("app").paths[0].read_bytes() == cold
    assert index.sent < 10_000
    digest = wheelhouse.bundle(["app"], output="online").digest
    assert lock("app").paths[0].read_bytes() == cold
    index.log.clear()
    assert lock("app", offline=True).paths[0].read_bytes() == cold
    assert wheelhouse.bundle(["app"], output="offline", offline=True).digest == digest
    assert not index.log


def test_a_walk_through_many_releases_is_cached_in_few_files(index):
    for number in range(40):
        index.add("sdk", f"1.{number}", ["lib>1"] if number else [])
    assert versions("sdk") == {"sdk": "1.0"}
    assert len(list(Path("cache").glob("*/metadata/*"))) < 15
    index.log.clear()
    assert versions("sdk") == {"sdk": "1.0"}
    assert len(index.log) == 2  # the two pages
    assert versions("sdk", offline=True) == {"sdk": "1.0"}


def test_refresh_corrects_metadata_that_was_cached_in_a_walk(index):
    names = [index.add("sdk", f"1.{number}", ["lib>1"] if number else []) for number in range(40)]
    assert versions("sdk") == {"sdk": "1.0"}
    index.files[names[1]].metadata = b"Name: sdk\nVersion: 1.1\n"
    assert versions("sdk", refresh=True) == {"sdk": "1.1"}
    assert versions("sdk") == {"sdk": "1.1"}


def test_a_bundle_that_catches_false_metadata_does_not_change_later_locks(index, app):
    index.files[app].metadata = b"Name: app\nVersion: 1.0\n"
    cold = lock("app").paths[0].read_bytes()
    assert len(wheelhouse.bundle(["app"], output="out").closures[0].packages) == 2
    assert lock("app").paths[0].read_bytes() == cold


def test_an_unhashed_file_that_was_replaced_is_fetched_again(index, app):
    index.intercept = html_pages(index)
    lock("app")
    index.add("app", "1.0", ["lib"], files={"app/data": noise(100_000, seed=1)})
    assert locked(lock("app", upgrade_packages=["app"]))["app"]["wheels"][0]["hashes"] == {
        "sha256": index.files[app].sha256
    }


def test_offline_remembers_which_index_lacks_a_project_and_names_what_it_lacks(index, other):
    lock("app", extra_index_urls=[other.url])
    assert "lib" in versions("app", extra_index_urls=[other.url], offline=True)
    with pytest.raises(FetchError, match="/simple/new/ is not in the cache"):
        lock("new", offline=True)


def test_a_bad_page_is_not_kept(index):
    index.intercept = adding_headers(FRESH, lambda request: request.answer(200, b"<form>Sign in</form>"))
    with pytest.raises(FetchError):
        lock("app")
    index.intercept = lambda request: False
    assert "lib" in versions("app")


@pytest.mark.parametrize("damage", [lambda content: b"", lambda content: content[:-1] + bytes([content[-1] ^ 1])])
def test_damage_heals(index, damage):
    index.intercept = adding_headers(FRESH)
    digest = wheelhouse.bundle(["app"], output="first").digest
    for path in Path("cache").rglob("*"):
        if path.is_file() and path.stat().st_size:
            path.write_bytes(damage(path.read_bytes()))
    assert wheelhouse.bundle(["app"], output="second").digest == digest
    assert wheelhouse.bundle(["app"], output="third", offline=True).digest == digest


def test_runs_at_once_fetch_a_file_once(index):
    file = served(index, content := noise(2**22))
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(fetch, [file] * 4)) == {content}
    assert len(index.log) == 1


def test_no_cache_dir_leaves_nothing(tmp_path):
    Path("temp").mkdir()
    tools.wheelhouse("lock", "app", "-o", "locks", "--no-cache-dir", env={"TMPDIR": str(tmp_path / "temp")})
    assert (sorted(os.listdir()), os.listdir("temp")) == (["home", "locks", "temp"], [])


def test_a_cache_that_cannot_be_made_is_a_clear_error():
    Path("file").touch()
    with pytest.raises(FetchError, match="--cache-dir"):
        lock("app", cache_dir="file")


def test_pruning_goes_by_last_use_and_keeps_to_its_own_folder(index):
    old, used = served(index, b"old", name="old"), served(index, b"in use", name="used")
    for file in (old, used):
        fetch(file)
    shutil.copytree("cache", "cache/mine")
    for path in Path("cache").rglob("*"):
        os.utime(path, (0, 0))
    fetch(used)
    assert prune_cache().sizes["files"] == len(b"old")
    assert cache_info().sizes == {"files": len(b"in use")}
    assert len(list(Path("cache/mine").glob("*/files/*"))) == 2


def test_a_cache_in_use_is_not_pruned():
    with repository(), pytest.raises(FetchError, match="another wheelhouse process is using"):
        prune_cache(unused_days=0)
    assert prune_cache(unused_days=0).size == 0


def test_the_commands(index):
    fetch(served(index, bytes(5000)))
    assert json.loads(tools.wheelhouse("cache", "info", "--format=json").stdout)["kinds"]["files"] == {
        "count": 1,
        "size": 5000,
    }
    assert tools.wheelhouse("cache", "prune", "--all").stdout.startswith("Removed 5 kB from")
    assert cache_info().size == 0


def test_a_large_file_is_hashed_again_only_after_a_change(monkeypatch):
    cache, hashed, measure = store.Cache(Path("cache")), [], store.measure
    monkeypatch.setattr(store, "measure", lambda path: hashed.append(path) or measure(path))
    Path("large").write_bytes(noise(2**20))
    added = cache.add(Path("large"))
    assert cache.get(added.sha256) == added
    assert not hashed
    added.path.write_bytes(noise(2**20, seed=1))
    assert cache.get(added.sha256) is None
    added.path.write_bytes(noise(2**20))
    assert cache.get(added.sha256) == added
    assert len(hashed) == 2
    if os.name == "posix":  # where ctime shows a change that hides behind the old mtime
        before = added.path.stat()
        time.sleep(0.02)
        added.path.write_bytes(noise(2**20, seed=1))
        os.utime(added.path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert cache.get(added.sha256) is None
