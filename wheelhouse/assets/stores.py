"""Object stores, through fsspec. Credentials and endpoints are those of each store's own client."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wheelhouse.cache.store import Cache
from wheelhouse.errors import FetchError
from wheelhouse.model.records import Fetched
from wheelhouse.model.url import scheme_of
from wheelhouse.observer import Observer
from wheelhouse.offline.system.locking import FileLock

STORE_PACKAGES = {"s3": "s3fs", "gs": "gcsfs", "oss": "ossfs", "hf": "huggingface_hub"}
_CHUNK = 2**23
_VERSION_KEYS = ("ETag", "etag", "generation", "blob_id", "LastModified", "mtime")  # as the stores' clients name them


def objects_below(url: str) -> dict[str, str] | None:
    """List the objects under a prefix or pattern.

    Returns each object's URL by its relative path, or None if the URL names a single object.
    """
    with _opened(url) as (store, path):
        if pattern := re.search(r"[^/]*\*", path):
            base, found = path[: pattern.start()], store.glob(path, detail=True)
        elif not url.endswith("/") and store.info(path)["type"] == "file":
            return None
        else:
            base, found = path.rstrip("/") + "/", store.find(path, detail=True)
    # Some clients keep the revision or a leading slash in their names, and some do not.
    depth, prefix = len(base.strip("/").split("/")), re.sub(r"[^/]*\*.*", "", url).rstrip("/")
    names = ["/".join(name.lstrip("/").split("/")[depth:]) for name, info in found.items() if info["type"] == "file"]
    if below := {name: f"{prefix}/{name}" for name in sorted(names) if name and not name.endswith("/")}:
        return below
    raise FetchError(
        f"{url} contains no objects", hint="A prefix must end with a slash. To match part of a name, end it with *."
    )


def fetch(url: str, cache: Cache, observer: Observer) -> Fetched:
    """Download an object.

    What has arrived of an object is kept for as long as the store gives it the same version.
    """
    with _opened(url) as (store, path):
        size, version = _identity(store.info(path))
        key = f"{url} {size} {version}"
        partial, name = cache.partial(key), url.rpartition("/")[2]
        with FileLock(f"{partial}.lock"):
            known = (version and cache.read("metadata", key)) or b""
            if kept := cache.get(known.decode()):
                return kept
            observer.download_started(name, size)
            complete = False
            try:
                with (
                    partial.open("ab" if version else "wb") as sink,
                    store.open(path, "rb", block_size=_CHUNK, cache_type="none") as source,
                ):
                    source.seek(sink.tell())
                    while sink.tell() < size and (chunk := source.read(_CHUNK)):
                        sink.write(chunk)
                        observer.download_advanced(name, sink.tell())
                store.invalidate_cache()
                if partial.stat().st_size != size or _identity(store.info(path)) != (size, version):
                    partial.unlink()
                    raise FetchError(f"{url} changed while it was being downloaded", hint="Run the command again.")
                fetched = cache.add(partial)
                complete = True
            finally:
                observer.download_ended(name, complete=complete)
    cache.write("metadata", key, fetched.sha256.encode())
    return fetched


def _identity(info: dict[str, Any]) -> tuple[int, str]:
    return info["size"], next((str(info[key]) for key in _VERSION_KEYS if info.get(key)), "")


@contextmanager
def _opened(url: str) -> Iterator[tuple[Any, str]]:
    scheme = scheme_of(url)
    try:
        from fsspec.core import url_to_fs  # type: ignore[import-not-found,import-untyped,unused-ignore]

        store = url_to_fs(url.partition("::")[0])[0]  # to fsspec, two colons would begin another URL
        yield store, store._strip_protocol(url)
    except FetchError:
        raise
    except ImportError:
        raise FetchError(
            f"{scheme}:// needs fsspec and {STORE_PACKAGES[scheme]}, which are not both installed",
            hint=f"Run: pip install fsspec {STORE_PACKAGES[scheme]}",
        ) from None
    except FileNotFoundError:
        raise FetchError(f"{url} does not exist", hint="Check the name; a prefix must end with a slash or *.") from None
    except Exception as error:  # each store's client has errors of its own
        hint = (
            f"Check the credentials and the endpoint that {STORE_PACKAGES[scheme]} uses. Completed downloads are kept."
        )
        raise FetchError(f"cannot read {url}: {error or type(error).__name__}", hint=hint) from None
