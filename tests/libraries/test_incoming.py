"""A large wheel is copied and read while it arrives. That must change nothing but the time."""

import io
import random
import zipfile
from pathlib import Path

import pytest

import wheelhouse
from tests.support.wheels import wheel_bytes, wheel_name
from wheelhouse.bundling.incoming import LARGE

pytestmark = pytest.mark.full

TAG = "cp311-cp311-manylinux2014_x86_64"
NAME = wheel_name("vision", "1.0", TAG)


class Unseekable(io.BytesIO):
    """A zip written to this has each member's size after it, not before."""

    def seek(self, *_):
        raise OSError


def listed(index, compiled, sink=io.BytesIO):
    far = compiled("libodd.so.3", code="const char padding[5000000] = {1};")
    files = {
        "vision/near.abi3.so": compiled("libGL.so.1"),
        "vision/far.abi3.so": far,
        "vision/weights": random.Random(0).randbytes(LARGE),
    }
    with (
        zipfile.ZipFile(io.BytesIO(wheel_bytes("vision", "1.0", tag=TAG, files=files))) as stored,
        zipfile.ZipFile(buffer := sink(), "w", zipfile.ZIP_DEFLATED) as deflated,
    ):
        for member in stored.namelist():
            deflated.writestr(member, stored.read(member))
    index.add_file("vision", NAME, buffer.getvalue())
    return buffer.getvalue()


def check_bundle(content):
    result = wheelhouse.bundle(["vision"], output="out", targets=["debian12"])
    assert [each.soname for each in result.libraries["debian12"]] == ["libGL.so.1", "libodd.so.3"]
    assert Path("out/wheels", NAME).read_bytes() == content
    assert Path("out/wheels", NAME).stat().st_nlink == 1
    assert not list(Path().glob(".out*"))
    return result.digest


@pytest.mark.parametrize("sink", [io.BytesIO, Unseekable])
def test_the_bundle_is_the_same_as_from_the_cache(index, compiled, sink):
    content = listed(index, compiled, sink)
    digest = check_bundle(content)
    for entry in Path("cache").glob("*/metadata/*"):
        entry.unlink()
    assert check_bundle(content) == digest
    assert len(index.asked_for(NAME)) == 1


@pytest.mark.parametrize("cut", [False, True])
def test_a_first_try_that_went_wrong_leaves_no_trace(index, compiled, cut):
    content = listed(index, compiled)
    wrong = content[:-100_000] + bytes(10) + content[-99_990:]

    def first_time(request):
        if request.path.endswith(NAME) and len(index.asked_for(NAME)) == 1:
            request.close_connection = True
            request.answer(200, wrong[:-1000] if cut else wrong, {"Content-Length": len(wrong)})
            return True
        return False

    index.intercept = first_time
    check_bundle(content)


def test_damage_that_the_index_hashed_is_found_in_a_large_wheel(index, compiled):
    content = listed(index, compiled)
    index.add_file("vision", NAME, content[:-100_000] + bytes(10) + content[-99_990:])
    with pytest.raises(wheelhouse.WheelhouseError, match="vision/weights has a wrong checksum"):
        wheelhouse.bundle(["vision"], output="out", targets=["debian12"])
