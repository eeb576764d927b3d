"""Run by test_stores.py, in a process of its own that has fsspec and s3fs on its path."""

import os
from pathlib import Path

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from tests.assets.support import load, sha256
from wheelhouse.assets import stores
from wheelhouse.cache.store import Cache
from wheelhouse.errors import FetchError
from wheelhouse.observer import Observer


def carried(*files, **options):
    assets, _ = load(files=files, **options)
    return {item.destination: assets.files[item.path].path.read_bytes() for item in assets.items}


@pytest.fixture
def bucket(request):
    name = sha256(request.node.name.encode())[:12]
    store = fsspec.filesystem("s3")
    store.mkdir(name)
    objects = {"bert/config.json": b"c", "bert/sub/a b::c#1.bin": b"w", "bert/empty": b"", "bert-large/x": b"x"}
    store.pipe({f"{name}/{key}": content for key, content in objects.items()})
    return store, name


def test_objects_prefixes_and_patterns(bucket):
    url = f"s3://{bucket[1]}"
    whole = {"bert/config.json": b"c", "bert/empty": b"", "bert/sub/a b::c#1.bin": b"w"}
    assert carried(f"{url}/bert") == carried(f"{url}/bert/") == whole
    assert carried(f"{url}/bert/*.json", f"{url}/bert-large/x") == {"bert/config.json": b"c", "x": b"x"}
    assert carried({"url": f"{url}/no", "mirrors": [f"{url}/bert-large/x"], "sha256": sha256(b"x")}) == {"no": b"x"}
    for absent in ("ber", "none/"):
        with pytest.raises(FetchError, match="prefix must end"):
            carried(f"{url}/{absent}")


def test_a_changed_object_stops_the_bundle(bucket):
    store, name = bucket
    base = load(files=[f"s3://{name}/bert"])[0].cargo
    store.pipe(f"{name}/bert/config.json", b"d")
    assert carried(f"s3://{name}/bert/config.json", offline=True) == {"config.json": b"c"}
    with pytest.raises(FetchError, match=r"bert/config\.json has changed since"):
        carried(f"s3://{name}/bert", earlier=base)
    assert carried(f"s3://{name}/bert", earlier=base, upgrade=True)["bert/config.json"] == b"d"


def test_a_download_resumes_and_is_then_in_the_cache(bucket, monkeypatch):
    (store, name), content, heard = bucket, os.urandom(3000), []
    store.pipe(f"{name}/big", content)
    monkeypatch.setattr(stores, "_CHUNK", 1000)

    class Interrupter(Observer):
        def download_advanced(self, filename, received):
            heard.append(received)
            if len(heard) == 2:
                raise KeyboardInterrupt

    arguments = f"s3://{name}/big", Cache(Path("cache")), Interrupter()
    with pytest.raises(KeyboardInterrupt):
        stores.fetch(*arguments)
    assert stores.fetch(*arguments).sha256 == stores.fetch(*arguments).sha256 == sha256(content)
    assert heard == [1000, 2000, 3000]


def test_a_wrong_key_is_explained(bucket, monkeypatch):
    monkeypatch.setitem(fsspec.config.conf, "s3", {"key": "dummy-user", "secret": "not-the-password"})
    with pytest.raises(FetchError, match=r"(?s)cannot read s3://.*Check the credentials"):
        carried(f"s3://{bucket[1]}/bert/")


@pytest.mark.parametrize("scheme", ["gs", "oss"])
def test_other_schemes_go_to_their_fsspec_class(scheme):
    class StandIn(MemoryFileSystem):
        protocol = scheme

        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(path.removeprefix(f"{scheme}://"))

    fsspec.register_implementation(scheme, StandIn, clobber=True)
    StandIn().pipe(f"/{scheme}/model/sub/a", scheme.encode())
    assert carried(f"{scheme}://{scheme}/model") == {"model/sub/a": scheme.encode()}
