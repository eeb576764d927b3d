"""Whatever a server sends, the parsers give records that are safe, or a FetchError."""

import contextlib
import json
import random
from pathlib import PurePosixPath, PureWindowsPath
from urllib.parse import urljoin

import pytest

from tests.index.driving import repository
from wheelhouse.errors import FetchError
from wheelhouse.index.simple_api import parse_page
from wheelhouse.model.records import Listing
from wheelhouse.model.url import origin_of
from wheelhouse.network.freshness import freshness_of
from wheelhouse.network.masking import Mask

BASE = "https://example.com/simple/a/"
WHEEL = "a-1-py3-none-any.whl"
HTML = (
    '<meta name="pypi:project-status" content="archived"><base href="/b/"><!-- x -->'
    f'<a href="https://u:p@example.com:1/{WHEEL}#sha256={"a" * 64}" data-requires-python="&gt;=3" data-yanked>x</a>'
    "<a href='../a-2.tar.gz?x=1' data-core-metadata=md5=00>y</a>"
)
FILE = {"filename": WHEEL, "url": f"//example.com/{WHEEL}", "hashes": {"md5": "a" * 32}, "size": 1, "yanked": "x"}
JSON = json.dumps({"meta": {"api-version": "1.1"}, "project-status": {"status": "archived"}, "files": [FILE, FILE]})
PIECES = [*"<>\"'=/\\:@#?[]%&;{},- \n\0é℀", "..", "%2f", "&#", "9" * 5000, "null", "\\ud800", "file:", "<a ", "${A}"]


def mutated(chance, text):
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(PIECES) + text[at + chance.choice([0, 0, 1, 5]) :]
    return text


def files_in(text, kind):
    page = parse_page(text.encode(), kind, BASE, BASE)
    listing = Listing("a", [page])
    return [file for version in listing.versions for file in listing.files(version)]


def fuzz_pages(seed, rounds):
    chance, described = random.Random(seed), 0
    for _ in range(rounds):
        text, kind = chance.choice([(HTML, "text/html"), (JSON, "application/json")])
        with contextlib.suppress(FetchError):
            for file in files_in(mutated(chance, text), kind):
                described += 1
                assert PurePosixPath(file.filename).name == PureWindowsPath(file.filename).name == file.filename
                assert origin_of(file.url)[0] in ("http", "https")
                assert "@" not in file.url.partition("//")[2].partition("/")[0].partition("?")[0], file.url
                assert file.size is None or 0 < file.size < 2**63
    return described


def fuzz_headers(seed, rounds):
    chance = random.Random(seed)
    date = "Mon, 01 Jan 2024 00:00:00 +0100"
    for _ in range(rounds):
        headers = {"Cache-Control": "max-age=5", "Age": "1", "Expires": date, "Date": date, "ETag": '"x"'}
        found = freshness_of({name: mutated(chance, value) for name, value in headers.items()})
        assert found.is_fresh in (True, False)
        assert found.range_guard.isprintable()


def fuzz_masks(seed, rounds):
    chance = random.Random(seed)
    for _ in range(rounds):
        url = mutated(chance, "https://example.com/x/") + "t0ken-value/" + mutated(chance, "y?z")
        mask = Mask({"A": "t0ken-value"}, ["https://example.com/t0ken-value/"])
        hidden = mask.linked(url)
        assert "t0ken-value" not in hidden or url.startswith("file:")
        assert mask.reveal(hidden) == url.replace("${", "$%7B")


def test_mutated_pages():
    assert fuzz_pages(0, 2000) > 1000


def test_mutated_headers():
    fuzz_headers(0, 1000)


def test_mutated_links():
    fuzz_masks(0, 1000)


@pytest.mark.parametrize(
    "name", [f"../{WHEEL}", f"a-1-py3-none-x/../../{WHEEL}", "a-1-py3-none-..\\x.whl", f"C:{WHEEL}"]
)
def test_a_file_name_cannot_leave_its_folder(name):
    assert files_in(json.dumps({"files": [{**FILE, "filename": name}]}), "application/json") == []
    escaped = name.replace("/", "%2F")
    assert files_in(f'<a href="/{escaped}">', "text/html") == []
    with repository() as found, pytest.raises(FetchError, match="name of a wheel"):
        found.listing_of("a", (f"https://example.com/{escaped}",)).result()


@pytest.mark.parametrize(
    "link",
    ["http:x//u:p@example.com/", "http://[/", "http://example.com:x/", "http://exa℀mple.com/", "ftp://example.com/"],
)
def test_a_link_that_is_no_web_url_is_an_error(link):
    with pytest.raises(FetchError, match="unsafe or unsupported link"):
        files_in(f'<a href="{link}{WHEEL}">', "text/html")


def test_a_character_number_of_thousands_of_digits():
    (file,) = files_in(f'<a href="{WHEEL}" data-yanked="&#{"9" * 5000};">', "text/html")
    assert file.yanked is not None


def test_deep_nesting():
    with pytest.raises(FetchError):
        files_in('{"files": [], "meta": {"x": ' + "[" * 100_000, "application/json")


def test_a_hash_cannot_be_a_path():
    page = json.dumps({"files": [{**FILE, "hashes": {"sha256": "../" * 21 + "x"}, "size": -1}]})
    assert [(file.hashes, file.size) for file in files_in(page, "application/json")] == [({}, None)]


@pytest.mark.parametrize("base", ["https://example.com/simple/a/", "https://example.com/a.html?q=1", "file:///x/a/"])
@pytest.mark.parametrize("start", ["", "/", "./", "../../", "../../../../", "x/../y/", "x//y/", "//cdn.example.com/"])
def test_a_link_is_followed_as_a_browser_would(base, start):
    for link in (f"{start}a-1%2Bx.tar.gz", f"{start}f/a-1.tar.gz?k=/..", "https://example.org:8/f/a-1.tar.gz"):
        page = parse_page(f'<a href="{link}#md5=0">'.encode(), "text/html", base, None)
        assert page.describe(0).url == urljoin(base, link)
