"""Against dependency confusion."""

import pytest

from tests.index.driving import lock, locked, versions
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
    with pytest.raises(UsageError, match="none of the indexes"):
        lock("ours", missing_if_403=[other.url])


def test_an_empty_page_is_absence(other):
    other.intercept = lambda request: "common" in request.path and request.answer(200, b"<html></html>")
    assert versions("ours", extra_index_urls=[other.url])["common"] == "1.0"


def test_a_redirect_to_another_host_is_reported(index, other):
    away = {"Location": f"{index.url}common/"}
    other.intercept = lambda request: "common" in request.path and request.answer(303, headers=away)
    (warning,) = lock("ours", index_url=other.url).warnings
    assert "redirects common to another host" in warning
