"""Copies an image archive under a name of our own.

An engine gives a loaded image the names in its archive, and takes them away from the user's images of those names.
"""

import io
import json
import os
import tarfile
from pathlib import Path
from typing import Any

from wheelhouse.sandbox.images import DOCKER_INDEX, MAX_JSON_BYTES, OCI_INDEX

_OLD_NAMES = "repositories"  # the list of names for Docker before 1.10
_NAME_KEYS = ("org.opencontainers.image.ref.name", "io.containerd.image.name")


def copy_renamed(archive: Path, copy: Path, name: str) -> None:
    """Give the first image this name, and the others none."""
    with tarfile.open(archive) as source, tarfile.open(copy, "w") as packing:
        for member in source:
            member.name = os.path.normpath(member.name).replace(os.sep, "/")
            member.pax_headers = {}
            file = source.extractfile(member) if member.isfile() else None
            if file and member.name in (DOCKER_INDEX, OCI_INDEX):
                content = _renamed(member.name, file.read(MAX_JSON_BYTES), name)
                member.size, file = len(content), io.BytesIO(content)
            if member.name != _OLD_NAMES:
                packing.addfile(member, file)


def _renamed(member: str, content: bytes, name: str) -> bytes:
    rename = _rename_for_docker if member == DOCKER_INDEX else _rename_for_oci
    try:
        listing = json.loads(content)
        rename(listing, name)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise tarfile.TarError(f"its {member} lists no image") from None
    return json.dumps(listing).encode()


def _rename_for_docker(images: list[dict[str, Any]], name: str) -> None:
    for image in images:
        image["RepoTags"] = []
    images[0]["RepoTags"] = [name]


def _rename_for_oci(index: dict[str, Any], name: str) -> None:
    for manifest in index["manifests"]:
        manifest.pop("annotations", None)
    index["manifests"][0]["annotations"] = dict.fromkeys(_NAME_KEYS, name)
