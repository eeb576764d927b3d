"""Credentials reach their own origin and nothing else; nor does the value of a variable get written."""

import dataclasses
import os
import sys
from pathlib import Path

import pytest

import wheelhouse
from tests.index.driving import (
    Heard,
    all_written,
    basic,
    demanding,
    fetch,
    html_pages,
    lock,
    locked,
    repository,
    served,
    versions,
    with_login,
)
from tests.support import tools
from wheelhouse.errors import FetchError, UsageError
from wheelhouse.model.records import DistFile
from wheelhouse.model.tokens import likely_tokens
from wheelhouse.model.url import Url
from wheelhouse.network.masking import Mask

SECRET = "s3cr3t-t0ken"


@pytest.fixture(autouse=True)
def wheel(index):
    return index.add("app", "1.0")


def assert_unwritten(heard, *folders):
    written = all_written("cache", *folders) + "\n".join(heard.details + heard.warnings).encode()
    assert SECRET.encode() not in written
    assert basic("me", SECRET)[6:].encode() not in written


def test_a_password_in_the_url_is_used_and_never_written(index):
    index.intercept, heard = demanding("me", f"{SECRET}@/"), Heard()
    url = with_login(index.url, "me", f"{SECRET}%40%2F")
    lock("app", index_url=url, observer=heard)
    wheelhouse.bundle(["app"], output="out", index_url=url, observer=heard)
    assert_unwritten(heard, "locks", "out")


def test_a_refusal_says_whether_credentials_were_sent(index):
    index.intercept = demanding("me", "right")
    with pytest.raises(FetchError, match="Put your credentials"):
        lock("app")
    with pytest.raises(FetchError, match="rejected your credentials") as caught:
        lock("app", index_url=with_login(index.url, "me", SECRET))
    assert SECRET not in str(caught.value)


def test_credentials_do_not_follow_a_redirect_or_a_link(index, other, wheel):
    other.files, index.metadata = index.files, False
    redirect = {"Location": f"{other.root}/files/{wheel}"}
    index.intercept = lambda request: "/files/" in request.path and request.answer(302, headers=redirect)
    lock("app", index_url=with_login(index.url, "me", SECRET))
    index.intercept = html_pages(index, link=other.root + "/files/{name}")
    lock("app", index_url=with_login(index.url, "me", SECRET), refresh=True)
    assert {headers["Authorization"] for _, headers in index.log} == {basic("me", SECRET)}
    assert [headers["Authorization"] for _, headers in other.log] == [None, None]


def test_a_signature_in_a_redirect_is_not_shown(index, other):
    redirect = {"Location": f"{other.root}/gone?signature={SECRET}"}
    index.intercept = lambda request: request.answer(302, headers=redirect)
    with pytest.raises(FetchError, match="/gone, answered 404") as caught:
        fetch(served(index, b"x"))
    assert SECRET not in str(caught.value)


def test_two_indexes_on_one_host_each_get_their_own(index):
    page = html_pages(index)
    index.intercept = lambda request: request.answer(404) if request.path.startswith("/a/") else page(request)
    first, second = (with_login(f"{index.root}/{each}/simple/", each, each) for each in "ab")
    lock("app", extra_index_urls=[first], index_url=second)
    assert [headers["Authorization"] for _, headers in index.log[:2]] == [basic("a", "a"), basic("b", "b")]


@pytest.mark.parametrize("form", ["http://me:{secret}@{host}/files/{{name}}", "/files/{{name}}?auth={secret}"])
def test_links_that_repeat_the_password_are_not_written(index, form):
    page, heard = html_pages(index, link=form.format(secret=SECRET, host=index.root[7:])), Heard()

    def intercept(request):
        request.path = request.path.removesuffix(f"?auth={SECRET}")
        return demanding("me", SECRET)(request) or page(request)

    index.intercept = intercept
    options = {"index_url": with_login(index.url, "me", SECRET), "observer": heard}
    online = lock("app", **options).paths[0].read_bytes()
    assert lock("app", offline=True, **options).paths[0].read_bytes() == online
    assert_unwritten(heard, "locks")


@pytest.fixture
def tokened(index):
    """The index under a secret path, with links that repeat it."""
    page = html_pages(index, link=f"{index.root}/{SECRET}/files/{{name}}")
    index.intercept = lambda request: page(request) if request.path.startswith(f"/{SECRET}/") else request.answer(401)
    return f"{index.root}/{SECRET}/simple/"


@pytest.mark.parametrize("whole", [False, True])
def test_a_token_in_the_path_is_written_as_its_variable(index, tokened, wheel, whole, monkeypatch):
    heard, value = Heard(), tokened if whole else SECRET
    options = {"index_url": tokened, "variables": {"TOKEN": value, "VERSION": "1.0"}, "observer": heard}
    result = lock("app", **options)
    url = locked(result)["app"]["wheels"][0]["url"]
    assert url == ("${TOKEN}../files/" if whole else index.root + "/${TOKEN}/files/") + wheel
    assert "${TOKEN} in place of its value" in result.warnings[0]
    wheelhouse.bundle(["app"], output="out", **options)
    assert_unwritten(heard, "locks", "out")
    with (
        repository(no_cache_dir=True) as later,
        pytest.raises(UsageError, match="needs the environment variable TOKEN"),
    ):
        later.adopt(url)
    monkeypatch.setenv("TOKEN", value)
    with repository(no_cache_dir=True) as later:
        listing = later.listing_of("app", (url,)).result()
        (file,) = listing.files(listing.versions[0])
        assert (file.url, later.fetch(file).result().sha256) == (url, index.files[wheel].sha256)


def test_a_token_in_a_query_stays_out_of_errors(index):
    heard = Heard()
    index.intercept = lambda request: request.answer(503)
    file = DistFile("x.zip", with_login(f"{index.root}/x.zip?key={SECRET}", "me", SECRET))
    with pytest.raises(FetchError, match=r"x\.zip\?key=\$\{KEY\}"):
        fetch(file, variables={"KEY": SECRET}, retries=1, observer=heard)
    assert index.log[0][0] == f"/x.zip?key={SECRET}"
    assert_unwritten(heard)


def test_a_link_cannot_ask_for_a_variable(index, other):
    other.files = index.files
    index.intercept = html_pages(index, link=other.root + "/${{TOKEN}}/{name}")
    result = lock("app", variables={"TOKEN": SECRET})
    assert other.log
    assert not [path for path, _ in other.log if SECRET in path]
    assert "${" not in result.paths[0].read_text(encoding="utf-8")


def test_a_dependency_cannot_ask_for_a_variable(index, other, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    index.add("asker", "1.0", [f"lib @ {other.root}/${{TOKEN}}/{other.add('lib', '1.0')}"])
    assert "lib" in versions("asker")
    assert not [path for path, _ in other.log if SECRET in path]


def test_a_short_value_is_masked_only_as_a_whole_part():
    mask = Mask({"N": "1"})
    assert mask.given("http://127.0.0.1/1/v1/a-1.zip?n=1") == "http://127.0.0.1/${N}/v1/a-1.zip?n=${N}"


@pytest.mark.parametrize("entry", ["machine 127.0.0.1", "default"])
def test_netrc(index, entry):
    index.intercept, heard = demanding("me", SECRET), Heard()
    Path("home/.netrc").write_text(f"{entry} login me password {SECRET}\n", encoding="utf-8")
    assert versions("app", observer=heard) == {"app": "1.0"}
    assert_unwritten(heard, "locks")
    with pytest.raises(FetchError, match="401"):
        lock("app", isolated=True, index_url=index.url)


def test_the_default_entry_of_netrc_goes_only_to_the_users_own_urls(index, other):
    other.files = index.files
    index.intercept = html_pages(index, link=other.root + "/files/{name}")
    Path("home/.netrc").write_text(f"default login me password {SECRET}\n", encoding="utf-8")
    lock("app", no_index=True, find_links=[f"{index.url}app/"])
    assert [headers["Authorization"] for _, headers in index.log + other.log] == [basic("me", SECRET), None]


def test_a_broken_netrc_is_a_warning():
    Path("home/.netrc").write_text(f"{SECRET} what\n", encoding="utf-8")
    (warning,) = lock("app").warnings
    assert ".netrc cannot be read" in warning
    assert SECRET not in warning


_BACKEND = """
import keyring.backend
class Ring(keyring.backend.KeyringBackend):
    priority = 1
    def get_password(self, service, user):
        return {secret!r} if (service, user) == ({service!r}, "me") else None
    def set_password(self, *_):
        raise NotImplementedError
"""


@pytest.mark.parametrize("provider", ["auto", "subprocess"])
def test_keyring(index, provider):
    Path("ring.py").write_text(_BACKEND.format(secret=SECRET, service=index.root[7:]), encoding="utf-8")
    index.intercept = demanding("me", SECRET)
    environment = {
        "PYTHON_KEYRING_BACKEND": "ring.Ring",
        "PYTHONPATH": os.pathsep.join([str(tools.ROOT), os.getcwd()]),
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
        "PIP_KEYRING_PROVIDER": provider,
    }
    done = tools.wheelhouse(
        "lock", "app", "-i", index.url.replace("://", "://me@"), "-o", "locks", "-v", env=environment
    )
    assert "from the keyring" in done.stderr
    assert SECRET.encode() not in all_written("cache", "locks") + (done.stdout + done.stderr).encode()


@pytest.mark.parametrize(
    "path",
    [
        "/Zq7madeUpToken91xK4mW2pR8/simple/",
        "/priv/0f3a9c1be47d20865a1c3e9f7b04d2c6/simple/",
        "/t/ab-12345678-9abc/simple/",
        "/3f2b8c1e-9d4a-4e7b-a1c5-0d6e2f9b7a34/simple/",
        "/xKqTbWnRmZpLdHvC/acme/simple/",
    ],
)
def test_a_likely_token_in_a_path_stays_out_of_a_bundle_and_of_a_lock(index, path):
    index.add("plain", "1.0")
    index.intercept = html_pages(index, link=f"{path.removesuffix('simple/')}files/{{name}}")
    token = max(path.split("/"), key=len)
    wheelhouse.bundle(["plain"], output="out", index_url=index.root + path)
    assert token.encode() not in all_written("out", "cache")
    (warning,) = lock("plain", index_url=index.root + path).warnings
    assert "${INDEX_TOKEN}" in warning and token not in warning and token.encode() not in all_written(".")


@pytest.mark.parametrize(
    "path",
    [
        "/artifactory/api/pypi/python-remote-cache2/simple/",
        "/api/v4/projects/12345678/packages/pypi/simple/",
        "/repository/MyCompanyPythonProxy/simple/",
        "/whl/nightly/cpu-cxx11-abi/cp311-manylinux2014_x86_64/",
        "/acme/3f2b8c1e-9d4a-4e7b-a1c5-0d6e2f9b7a34/_packaging/feed/pypi/simple/",
        "/snapshots/2024-06-30T12-00-00Z/simple/",
    ],
)
def test_an_ordinary_path_is_no_token(path):
    assert likely_tokens([Url(f"https://packages.example.com{path}")]) == []


def test_a_cookie_lasts_through_a_redirect_and_stays_with_its_host(index, other):
    def gateway(request):
        if "seen=1" not in request.headers.get("Cookie", ""):
            return request.answer(302, headers={"Location": request.path, "Set-Cookie": "seen=1; Path=/"})
        return request.answer(302, headers={"Location": f"http://localhost:{other.server.server_port}{request.path}"})

    index.intercept = gateway
    file = served(other, b"data")
    assert fetch(dataclasses.replace(file, url=file.url.replace(other.root, index.root))) == b"data"
    assert [headers["Cookie"] for _, headers in other.log] == [None]
