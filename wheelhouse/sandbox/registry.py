"""Images by name, through skopeo, which has its own settings for logins, mirrors and certificates."""

import hashlib
import re
import subprocess

from wheelhouse.cache.store import Cache
from wheelhouse.errors import OfflineError
from wheelhouse.model.url import is_loopback
from wheelhouse.observer import Observer
from wheelhouse.sandbox.images import RootFolder, cached_root, own_architecture, unpack_root
from wheelhouse.sandbox.shell import SandboxError

_PART = r"[a-z0-9]+(?:[._-]+[a-z0-9]+)*"
_HOST = r"(?:localhost|[A-Za-z0-9][\w-]*(?:\.[\w-]+)+|[A-Za-z0-9][\w-]*(?=:\d+/))(?::\d+)?"
_NAME = re.compile(rf"(?P<host>{_HOST}/)?{_PART}(?:/{_PART})*(?P<tag>:\w[\w.-]*)?(?P<digest>@sha256:[0-9a-f]{{64}})?")


def is_image_name(text: str) -> bool:
    """Return whether the text is an image name.

    It needs a tag, a digest or a registry, so that a folder's mistyped name never fetches a stranger's image.
    """
    match = _NAME.fullmatch(text) if len(text) < 500 else None
    return bool(match and (match["host"] or match["tag"] or match["digest"]))


def pull(name: str, cache: Cache, observer: Observer, *, offline: bool, architecture: str | None = None) -> RootFolder:
    """Download an image.

    The registry is asked each time which image the name stands for, and the image is fetched once.
    """
    # An image for this machine's own CPU is cached under its plain name.
    cpu = [] if architecture in (None, own_architecture()) else [f"--override-arch={architecture}"]
    label = " ".join([name, *cpu])
    if offline:
        known = cache.read("images", label)
        if not (root := known and cached_root(known.decode(), cache)):
            raise OfflineError(f"the image {name}")
        return root
    # Docker, too, speaks plain HTTP to a registry on this machine.
    plain = ["tls-verify=false"] if "/" in name and is_loopback(name.partition("/")[0]) else []
    source = "docker://" + re.sub(r":[^/:@]+@", "@", name)  # skopeo takes a tag or a digest, not both
    listing = _skopeo(name, "inspect", "--raw", *(f"--{flag}" for flag in plain), source)
    key = hashlib.sha256(listing + "".join(cpu).encode()).hexdigest()
    if not (root := cached_root(key, cache)):
        observer.stage(f"Downloading the image {name}")
        with cache.scratch() as scratch:
            flags = ["--quiet", *(f"--src-{flag}" for flag in plain)]
            _skopeo(name, *cpu, "copy", *flags, source, "oci:image", cwd=str(scratch))
            root = unpack_root(scratch / "image", key, cache, name)
    cache.write("images", label, key.encode())
    return root


def _skopeo(name: str, *arguments: str, cwd: str | None = None) -> bytes:
    done = subprocess.run(["skopeo", *arguments], stdin=subprocess.DEVNULL, capture_output=True, cwd=cwd)
    if done.returncode:
        said = re.sub(r'(?m)^time=\S+ level=\w+ msg="(.*)"\s*$', r"\1", done.stderr.decode("utf-8", "replace"))
        hint = "Check its name. A private registry needs `skopeo login` first."
        raise SandboxError(f"skopeo cannot download the image {name}", said.replace('\\"', '"').splitlines()[-3:], hint)
    return done.stdout
