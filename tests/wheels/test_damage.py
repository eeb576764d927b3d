"""A damaged, encrypted or oversized wheel gets a clear error, at a bounded cost."""

import contextlib
import io
import random
import struct
import tracemalloc
import zipfile
from pathlib import Path

import pytest

import wheelhouse
from tests.wheels.odd import INFO, METADATA, NAME, ODD, odd
from wheelhouse.bundling.wheel_report import read_report
from wheelhouse.errors import BadWheelError
from wheelhouse.targets.names import parse_target
from wheelhouse.wheels.refusals import unwritable
from wheelhouse.wheels.scan import scan_early

METHODS = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
FLAGS, METHOD, SIZE = 8, 10, 24  # places in a directory entry


def read(content):
    Path(NAME).write_bytes(content)
    return read_report(Path(NAME), NAME, scan_early(io.BytesIO(content))).scan


@contextlib.contextmanager
def within_megabytes(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit * 2**20
    finally:
        tracemalloc.stop()


def claiming(content, member, place, value):
    at = content.rindex(member.encode()) - 46 + place
    packed = struct.pack("<I" if place == SIZE else "<H", value)
    return content[:at] + packed + content[at + len(packed) :]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (odd()[:-30], "not a readable wheel"),
        (
            claiming(odd(), "odd/__init__.py", FLAGS, 1),
            "is encrypted, and pip cannot open encrypted wheels: odd/__init__.py",
        ),
        (claiming(odd(), "odd/__init__.py", METHOD, 9), "uses a compression method that pip does not support"),
        (claiming(odd(), "odd/__init__.py", SIZE, 4 * 10**9), "unpacks to 4.00 GB, over the limit"),
        (ODD["wrong checksum"], "odd/__init__.py has a wrong checksum"),
    ],
    ids=["truncated", "encrypted", "deflate64", "oversized", "checksum"],
)
def test_bundle_names_the_wheel_and_the_cause(content, said):
    Path(NAME).write_bytes(content)
    with pytest.raises(wheelhouse.WheelhouseError, match=f"{NAME}.*{said}"):
        wheelhouse.bundle(["odd"], output="out", targets=["debian12"], find_links=["."], no_index=True)


@pytest.mark.parametrize("member", ["odd/zeros.py", f"{INFO}/METADATA"])
@pytest.mark.parametrize("method", METHODS[1:3])
def test_a_member_that_understates_its_size_is_not_unpacked_whole(member, method):
    content = claiming(odd({member: METADATA + bytes(48 * 2**20)}, method=method), member, SIZE, 100)
    with within_megabytes(40), pytest.raises(BadWheelError):
        read(content)


@pytest.mark.parametrize(
    "files",
    [{f"odd/m{n}.py": "import a\n" * 100_000 for n in range(20)}, {"a/" * 30_000 + "a": ""}],
    ids=["imports", "folders"],
)
def test_a_small_wheel_that_repeats_itself_takes_little_memory(files):
    content = odd(files)
    with within_megabytes(20):
        read(content)
        assert not list(unwritable(dict.fromkeys(files, "odd"), parse_target("debian12")))


def test_members_that_share_their_bytes_are_refused():
    with zipfile.ZipFile(buffer := io.BytesIO(odd({"odd/a": random.Random(0).randbytes(9999)})), "a") as archive:
        archive.filelist += [archive.getinfo("odd/a")] * 50
        archive.comment = b"written again"
    with pytest.raises(BadWheelError, match="overlap"):
        read(buffer.getvalue())


@pytest.mark.parametrize("method", METHODS)
def test_no_mutation_gives_another_error(method):
    whole = odd({f"{INFO}/entry_points.txt": "[console_scripts]\nodd = odd:main\n"}, method=method)
    dice, read_well = random.Random(method), 0
    for _ in range(400):
        content = bytearray(whole)
        for _ in range(dice.choice([1, 1, 3])):
            content[dice.randrange(len(content))] = dice.choice([0, 255, dice.randrange(256)])
        with contextlib.suppress(BadWheelError):
            read_well += bool(read(bytes(content)))
    assert 0 < read_well < 400
