"""Against dependency confusion."""

import pytest

from tests.index.driving import lock, locked, versions
from tests.support.wheels import write_wheel
from wheelhouse.errors import FetchError, ResolutionError, UsageError


@pytest.fixture(autouse=True)
def _projects(index, other):
    """`other` is the company's own; `index` is the public one, where somebody has taken the name."""
    other.add("ours", "1.0", ["common"])
    index.add("ours", "99.0")
    index.add("common", "1.0")


def test_a_project_comes_from_the_first_index_that_has_it(index, other):
    found = locked(lock("ours", extra_index_urls=[other.url]))
    assert {name: (each["version"], each["index"]) for name, each in found.items()} == {
        "ours": ("1.0", other.url),
        "common": ("1.0", index.url),
    }
    assert not index.asked_for("/simple/ours/")


def test_merging_pools_them(other):
    assert versions("ours", extra_index_urls=[other.url], index_strategy="merge") == {"ours": "99.0"}


def test_a_pin_names_the_only_index(index, other):
    assert versions("ours", index_for=[f"Ours={other.url}"]) == {"ours": "1.0", "common": "1.0"}
    assert not other.asked_for("/simple/common/")
    with pytest.raises(ResolutionError):
        lock("common", index_for=[f"common={other.url}"])


def test_a_failure_that_pooling_would_cure_says_so(index, other):
    with pytest.raises(ResolutionError) as caught:
        lock("ours>=2", extra_index_urls=[other.url])
    assert f"--index-for 'ours={index.url}'" in caught.value.hint
    assert "--index-strategy merge" in caught.value.hint
    with pytest.raises(ResolutionError) as caught:
        lock("ours>=100", extra_index_urls=[other.url])
    assert "merge" not in str(caught.value)


@pytest.mark.parametrize("status", [400, 401, 403, 429, 500, 503])
def test_trouble_is_not_absence(index, other, status):
    other.intercept = lambda request: request.answer(status)
    with pytest.raises(FetchError, match=str(status)):
        lock("ours", extra_index_urls=[other.url], retries=1)
    assert not index.log


def test_an_index_may_be_said_to_answer_403_for_unknown_names(other):
    other.intercept = lambda request: "common" in request.path and request.answer(403)
    with pytest.raises(FetchError, match="--missing-if-403"):
        lock("ours", extra_index_urls=[other.url])
    assert versions("ours", extra_index_urls=[other.url], missing_if_403=[other.url.rstrip("/")])["common"] == "1.0"
    with pytest.raises(UsageError, match="not match any configured index"):
        lock("ours", missing_if_403=[other.url])


def test_an_empty_page_is_absence(other):
    other.intercept = lambda request: "common" in request.path and request.answer(200, b"<html></html>")
    assert versions("ours", extra_index_urls=[other.url])["common"] == "1.0"


def test_a_redirect_to_another_host_is_reported(index, other):
    away = {"Location": f"{index.url}common/"}
    other.intercept = lambda request: "common" in request.path and request.answer(303, headers=away)
    (warning,) = lock("ours", index_url=other.url).warnings
    assert "redirects common to another host" in warning


@pytest.mark.parametrize(
    "page",
    [
        b"",
        b"<html><head><title>Links for common</title><script src=/stats.js></script></head></html>",
        b'<meta name="pypi:repository-version" content="1.1"><p>Nothing here</p>',
        b"<title>root/dev: links for common</title><form action=refresh method=post></form>",
        b'<h1>Index of /simple/common/</h1><a href="../">../</a>',
        b'<a href="common-1.0-py2.7.egg">common-1.0-py2.7.egg</a>',
        b"<h1>Common</h1>",
    ],
)
def test_each_way_of_listing_nothing_is_absence(other, page):
    other.intercept = lambda request: "common" in request.path and request.answer(200, page)
    assert versions("ours", extra_index_urls=[other.url])["common"] == "1.0"


@pytest.mark.parametrize(
    ("page", "headers"),
    [
        (b'<html><script src="/sso.js"></script><div id="app"></div></html>', {}),
        (b'<meta http-equiv="refresh" content="0; url=/sso">', {}),
        (b"<body onload=\"location='/sso'\"></body>", {}),
        (b'<h1>Please sign in</h1><a href="/help/vpn-client.zip">VPN</a>', {}),
        (b"<title>Links for you</title><input type=password>", {}),
        (b"", {"Refresh": "0; url=/sso"}),
    ],
)
@pytest.mark.parametrize("option", ["extra_index_urls", "find_links"])
def test_a_sign_in_page_is_not_absence(other, option, page, headers):
    other.intercept = lambda request: request.answer(200, page, headers)
    with pytest.raises(FetchError, match="sign-in page"):
        lock("ours", **{option: [other.url]})


@pytest.mark.parametrize("page", [b"<h1>Blocked by policy</h1>", b"Down for maintenance", b'{"error": "expired"}'])
def test_nor_is_any_other_page(other, page):
    other.intercept = lambda request: request.answer(200, page)
    with pytest.raises(FetchError, match="other than a project page"):
        lock("ours", extra_index_urls=[other.url])
    assert "not a page of links" in lock("ours", find_links=[other.url]).warnings[0]


def test_patterns_tie_projects_to_an_index_or_keep_them_from_it(index, other):
    other.add("common", "0.1")
    assert versions("ours", index_for=[f"ou*={other.url}"]) == {"ours": "1.0", "common": "1.0"}
    assert versions("ours", index_for=[f"*={other.url}", f"common={index.url}"]) == {"ours": "1.0", "common": "1.0"}
    assert versions("ours", extra_index_urls=[other.url], index_not_for=[f"c*={other.url}"])["common"] == "1.0"


def test_a_supplemental_index_is_asked_only_for_what_the_others_lack(index, other):
    other.add("common", "2.0")
    other.add("rare", "1.0")
    index.add("app", "1.0")
    index.add("app", "2.0", ["common>=2"])
    options = {"supplemental_index_urls": [other.url], "index_strategy": "merge"}
    assert versions("common", "rare", **options) == {"common": "1.0", "rare": "1.0"}
    assert not other.asked_for("/simple/common/")
    assert versions("common>1", **options) == {"common": "2.0"}
    assert versions("app", **options) == {"app": "2.0", "common": "2.0"}
    with pytest.raises(ResolutionError, match="no release of common matches"):
        lock("common>2", **options)


def test_a_folder_of_links_that_is_named_as_an_index_takes_its_turn(tmp_path):
    flat = str(write_wheel(tmp_path / "flat", "ours", "2.0", ["common"]).parent)
    assert versions("ours", find_links=[flat]) == {"ours": "99.0"}
    assert versions("ours", find_links=[flat], extra_index_urls=[flat]) == {"ours": "2.0", "common": "1.0"}


def test_a_picture_or_a_missing_sign_in_page_is_not_absence(index, other):
    index.add("acme", "9")
    other.intercept = lambda request: request.answer(200, b'<a href="/start"><img src="b.png"></a>')
    with pytest.raises(FetchError, match="sign-in page"):
        lock("acme", extra_index_urls=[other.url])
    moved = {"/simple/acme/": "/sso/login?next=x"}
    other.intercept = lambda asked: asked.path in moved and asked.answer(302, headers={"Location": moved[asked.path]})
    with pytest.raises(FetchError, match="sign-in page"):
        lock("acme", extra_index_urls=[other.url])
    moved["/simple/acme/"] = "/not-found"
    assert versions("acme", extra_index_urls=[other.url]) == {"acme": "9"}
