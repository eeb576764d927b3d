"""Every form of a stand-in."""

import gzip
import lzma
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.sandbox.images import layer, printed, shell_members, write_image
from tests.support.tools import run
from wheelhouse.errors import OfflineError, UsageError
from wheelhouse.host.zstd import zstd
from wheelhouse.sandbox.layers import unpack_layer
from wheelhouse.sandbox.registry import is_image_name
from wheelhouse.sandbox.shell import SandboxError

LOOK = "echo $GREETING /app/* /app/cache/*; cat /app/version"
SEEN = "hello /app/cache /app/version /app/cache/new\n2"


def write_two_layers(folder, version=b"2"):
    first = {**shell_members(), "app/version": b"1", "app/gone": b"", "app/cache/old": b""}
    second = {"app/cache/new": b"", "app/cache/.wh..wh..opq": b"", "app/.wh.gone": b"", "app/version": version}
    write_image(folder, [layer(first), layer(second)], ["GREETING=hello", "PATH=/bin"])


@pytest.mark.full
@pytest.mark.parametrize("compress", [bytes, gzip.compress, lambda raw: lzma.compress(raw, preset=0), zstd.compress])
def test_a_root_in_a_tar(compress, only_programs):
    top = "rootfs" if compress is gzip.compress else "."
    members = {f"{top}/{name}": content for name, content in {**shell_members(), "etc/name": b"old"}.items()}
    Path("my root").write_bytes(compress(layer(members)))
    assert printed("my root", "cat /etc/name; echo new > /etc/name") == "old"
    assert printed("my root", "cat /etc/name") == "old"
    assert len([*Path("cache").glob("*/roots/*")]) == 1


@pytest.mark.full
@pytest.mark.parametrize("form", ["oci", "oci-archive", "docker-archive", "docker-archive, gzip", "oci-archive, zstd"])
def test_an_image_archive_as_skopeo_writes_it(form, only_programs):
    write_two_layers("made")
    only_programs("skopeo")
    layers = ["--dest-compress-format", "zstd"] if form.endswith("zstd") else []
    run("skopeo", "copy", *layers, "oci:made", f"{form.partition(',')[0]}:image")
    if form.endswith("gzip"):
        Path("image").write_bytes(gzip.compress(Path("image").read_bytes(), 1))
    assert printed("image", LOOK) == SEEN


@pytest.mark.full
def test_an_image_by_name_is_fetched_once_and_follows_its_tag(registry):
    name = f"{registry}/team/server:8"

    def push(version):
        shutil.rmtree("made", ignore_errors=True)
        write_two_layers("made", version)
        run("skopeo", "copy", "--dest-tls-verify=false", "oci:made", f"docker://{name}")

    def blobs_sent():
        return len(re.findall(r"GET \S+/blobs/", Path("registry.log").read_text(encoding="utf-8")))

    with pytest.raises(OfflineError):
        printed(name, LOOK, offline=True)
    with pytest.raises(SandboxError, match=r"skopeo cannot download the image .*\n.*(unknown|not found)"):
        printed(name, LOOK)
    push(b"2")
    assert printed(name, LOOK) == SEEN
    sent = blobs_sent()
    assert printed(f"docker://{name}", LOOK) == SEEN and blobs_sent() == sent > 0
    push(b"3")
    assert printed(name, LOOK, offline=True) == SEEN
    assert printed(name, "cat /app/version") == "3"


@pytest.mark.full
def test_what_cannot_stand_in_is_refused_with_the_cause(only_programs):
    Path("project").mkdir()
    Path("notes.txt").write_text("no tar", encoding="utf-8")
    Path("data.tar").write_bytes(layer({"data": b""}))
    Path("cut.tar.gz").write_bytes(gzip.compress(layer(shell_members()), 1)[:500_000])
    Path("foreign.tar").write_bytes(layer({"bin/sh": b"\x7fELF of another CPU"}))
    for name, cause in {
        "project": "not a root file system",
        "notes.txt": "cannot unpack notes.txt",
        "data.tar": "has no /bin/sh",
        "cut.tar.gz": "cannot unpack cut.tar.gz",
        "foreign.tar": "of the test system does not start",
        "registry.example.com/server:8": "Install skopeo, podman or docker",
    }.items():
        with pytest.raises(SandboxError, match=cause):
            printed(name, "true")
    with pytest.raises(UsageError, match="does not exist"):
        printed("roots/debian12", "true")


@pytest.mark.parametrize(
    "name", ["rockylinux:8", "a/b:1.2", "localhost/a", "example.com:5000/a", f"a@sha256:{'0' * 64}"]
)
def test_names_of_images(name):
    assert is_image_name(name)


@pytest.mark.parametrize("name", ["ubuntu", "roots/rhel", "./a:1", "/a:1", "root.tar", "C:\\root", "--help:1", "a:1 b"])
def test_a_mistyped_path_is_no_name_of_an_image(name):
    assert not is_image_name(name)


@pytest.mark.skipif(os.name == "nt", reason="Windows leaves unpacking to the engine")
def test_links_and_dots_stay_inside_the_root(tmp_path):
    outside, inside = tmp_path / "outside", tmp_path / "root"
    outside.mkdir()
    inside.mkdir()
    (outside / "kept").write_bytes(b"mine")
    members = {
        "run": ("symlink", str(outside)),
        "run/kept": b"through a link",
        "../outside/kept": b"through dots",
        "alias": ("symlink", str(outside / "kept")),
        "./alias": b"over a link",
        "twin": ("link", "run/kept"),
        ".wh...": b"",
    }
    Path("layer.tar").write_bytes(layer(members))
    with open("layer.tar", "rb") as file:
        unpack_layer(file, inside)
    assert [path.read_bytes() for path in outside.iterdir()] == [b"mine"]
    found = [(inside / name).read_bytes() for name in ("twin", "outside/kept", "alias")]
    assert found == [b"through a link", b"through dots", b"over a link"]
