"""Reads a root's tar, and images as `docker save` and the OCI layout store them. Each is unpacked only once."""

import contextlib
import os
import platform
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import msgspec

from wheelhouse.cache.store import Cache
from wheelhouse.host.hashing import sha256_of
from wheelhouse.host.zstd import zstd
from wheelhouse.offline.system.trees import is_folder, remove
from wheelhouse.sandbox.layers import unpack_layer
from wheelhouse.sandbox.shell import SHELL, SandboxError
from wheelhouse.targets.root import resolve_in
from wheelhouse.targets.target import Target

OCI_INDEX, DOCKER_INDEX = "index.json", "manifest.json"
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "i686": "386", "armv7l": "arm", "loongarch64": "loong64"}
MAX_JSON_BYTES = 16 * 2**20
_MAX_INDEX_DEPTH = 4
_FORMS = "Specify a root file system (a folder or tar file), an archive from `docker save` or skopeo, or an image name."

Opener = Callable[[str], IO[bytes]]


@dataclass(frozen=True, slots=True)
class RootFolder:
    """A root file system on the host, with the variables that its image sets."""

    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)


class _Platform(msgspec.Struct):
    architecture: str = ""


class _Descriptor(msgspec.Struct):
    digest: str
    platform: _Platform | None = None

    @property
    def member(self) -> str:
        return "blobs/" + self.digest.replace(":", "/")


class _OciDocument(msgspec.Struct):
    """An index or a manifest."""

    manifests: list[_Descriptor] = []
    config: _Descriptor | None = None
    layers: list[_Descriptor] = []


class _Image(msgspec.Struct, rename="pascal"):
    """Names of members. This is also an entry of Docker's manifest.json."""

    config: str
    layers: list[str]


class _Settings(msgspec.Struct, rename="pascal"):
    env: list[str] | None = None


class _Config(msgspec.Struct):
    config: _Settings | None = None


def architecture_for(targets: Iterable[Target]) -> str | None:
    """Return the CPU to ask for, as images name it. This machine's own goes first, because it needs no emulator."""
    wanted = [_architecture(target.cpu) for target in targets if target.is_linux]
    if own_architecture() in wanted:
        return own_architecture()
    return next(iter(wanted), None)


def own_architecture() -> str:
    return _architecture(platform.machine().lower())


def _architecture(cpu: str) -> str:
    return _ARCHITECTURES.get(cpu, cpu)


def is_image_folder(path: Path) -> bool:
    return (path / "oci-layout").is_file()


def is_image_archive(path: Path) -> bool:
    """Return whether this is an image archive, and not the tar of a root."""
    with readable_image(path), path.open("rb") as file:
        if not tarfile.is_tarfile(file):  # zstd, or no tar at all
            return False
        with tarfile.open(fileobj=file) as archive:
            for top in (os.path.normpath(member.name).split(os.sep)[0] for member in archive):
                if top in (OCI_INDEX, DOCKER_INDEX, "bin", "usr"):
                    return top in (OCI_INDEX, DOCKER_INDEX)
    return False


def read_root(path: Path, cache: Cache) -> RootFolder:
    """Read a root file system from a folder or an archive."""
    if path.is_dir() and not is_image_folder(path):
        if not _has_shell(path.resolve()):
            raise SandboxError(f"{path} is not a root file system: it has no {SHELL}", hint=_FORMS)
        return RootFolder(path)
    with readable_image(path):
        key = sha256_of(path / OCI_INDEX if path.is_dir() else path)
    return cached_root(key, cache) or unpack_root(path, key, cache, str(path))


def cached_root(key: str, cache: Cache) -> RootFolder | None:
    place = cache.root / "roots" / key
    try:
        env = msgspec.json.decode((place / "env.json").read_bytes(), type=dict[str, str])
    except (OSError, msgspec.DecodeError):
        return None
    with contextlib.suppress(OSError):
        os.utime(place)  # pruning goes by the time of last use
    return RootFolder(place / "root", env)


def unpack_root(path: Path, key: str, cache: Cache, label: str) -> RootFolder:
    place = cache.root / "roots" / key
    with readable_image(label), cache.scratch() as scratch:
        draft = scratch / "draft"
        (draft / "root").mkdir(parents=True)
        env = _unpack(path, draft / "root")
        if len(inner := [*(draft / "root").iterdir()]) == 1 and _has_shell(inner[0]):  # a tar of the root's folder
            inner[0].rename(draft / "inner")
            (draft / "inner").replace(draft / "root")
        if not _has_shell(draft / "root"):
            raise SandboxError(f"{label} cannot be used as a test system: it has no {SHELL}", hint=_FORMS)
        (draft / "env.json").write_bytes(msgspec.json.encode(env))
        place.parent.mkdir(exist_ok=True)
        if not cached_root(key, cache):  # another run may have been quicker
            remove(str(place))
            draft.rename(place)
    return RootFolder(place / "root", env)


def _has_shell(folder: Path) -> bool:
    return is_folder(str(folder)) and resolve_in(folder, SHELL).is_file()


def _unpack(path: Path, root: Path) -> dict[str, str]:
    if path.is_dir():
        return _unpack_image(lambda name: resolve_in(path, name).open("rb"), root, is_oci=True)
    if not is_image_archive(path):
        with path.open("rb") as file:
            unpack_layer(file, root)
        return {}
    with tarfile.open(path) as archive:
        members = {os.path.normpath(member.name): member for member in archive}

        def opener(name: str) -> IO[bytes]:
            if name not in members or not (file := archive.extractfile(members[name])):
                raise tarfile.TarError(f"it lacks {name}")
            return file

        return _unpack_image(opener, root, is_oci=DOCKER_INDEX not in members)


def _unpack_image(opener: Opener, root: Path, *, is_oci: bool) -> dict[str, str]:
    def text(name: str) -> bytes:
        with opener(name) as file:
            return file.read(MAX_JSON_BYTES)

    images = _oci_images(text, OCI_INDEX) if is_oci else msgspec.json.decode(text(DOCKER_INDEX), type=list[_Image])
    if len({image.config for image in images}) != 1:
        raise tarfile.TarError(f"it contains {len(images)} images for this CPU, but exactly one is needed")
    for layer in images[0].layers:
        with opener(layer) as file:
            unpack_layer(file, root)
    settings = msgspec.json.decode(text(images[0].config), type=_Config).config or _Settings()
    return {name: value for name, _, value in (line.partition("=") for line in settings.env or ())}


def _oci_images(text: Callable[[str], bytes], name: str, depth: int = 0) -> list[_Image]:
    document = msgspec.json.decode(text(name), type=_OciDocument)
    if document.config:
        return [_Image(document.config.member, [layer.member for layer in document.layers])]
    own = own_architecture()
    listed = document.manifests if depth < _MAX_INDEX_DEPTH else []
    fitting = [
        entry for entry in listed if len(listed) == 1 or not entry.platform or entry.platform.architecture == own
    ]
    return [image for entry in fitting for image in _oci_images(text, entry.member, depth + 1)]


@contextlib.contextmanager
def readable_image(label: Path | str) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, msgspec.DecodeError, zlib.error, zstd.ZstdError, EOFError, OSError) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise SandboxError(f"cannot unpack {label}: {cause}", hint=_FORMS) from None
