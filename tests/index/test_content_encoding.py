"""Files that a server sends with Content-Encoding: gzip, whatever was accepted."""

import dataclasses
import gzip
import hashlib

import pytest

from tests.index.driving import adding_headers, cutting, fetch, noise, served
from wheelhouse.errors import FetchError

PLAIN = noise(100_000).hex().encode()
PACKED = gzip.compress(PLAIN)
GZIP = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize(
    ("name", "hashed", "expected"),
    [
        ("rates.csv", None, PLAIN),
        ("rates.csv", PLAIN, PLAIN),
        ("rates.csv", PACKED, PACKED),
        ("rates.csv.gz", None, PACKED),
        ("rates.TGZ", None, PACKED),
        ("twice.gz", PLAIN, PLAIN),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("link", [adding_headers(GZIP), cutting(40_000, GZIP)], ids=["whole", "cut"])
def test_it_arrives_as_a_browser_would_save_it(index, name, hashed, expected, link):
    index.intercept = link
    hashes = {"sha256": hashlib.sha256(hashed).hexdigest()} if hashed else {}
    file = dataclasses.replace(served(index, PACKED, name=name), hashes=hashes, size=len(expected))
    assert fetch(file, retries=0) == expected


@pytest.mark.parametrize(
    ("sent", "size", "complaint"),
    [(PACKED[:-20], None, "cannot be unpacked"), (gzip.compress(bytes(2**23)), 10, "much larger")],
    ids=["damaged", "too large"],
)
def test_bad_compression_is_refused(index, sent, size, complaint):
    index.intercept = adding_headers(GZIP)
    with pytest.raises(FetchError, match=complaint):
        fetch(dataclasses.replace(served(index, sent, hashed=False), size=size))
