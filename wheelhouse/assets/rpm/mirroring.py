"""A repository for dnf or yum in the mirror, for each release, with the rpms of every bundle so far."""

import re
from collections.abc import Sequence
from pathlib import Path

from wheelhouse.assets.kind import MirroredFile, MirrorStore
from wheelhouse.assets.rpm.header import read_header
from wheelhouse.assets.rpm.repodata import render_repodata
from wheelhouse.errors import BundleError
from wheelhouse.host.text import decode
from wheelhouse.model.records import Fetched

_MODULES = "repodata/modules.yaml"


def update_repository(store: MirrorStore, root: str, offers: Sequence[MirroredFile]) -> None:
    modules = [_text(store.root / root / _MODULES)]
    for offer in offers:
        if offer.filename.endswith(".rpm"):
            store.link(offer.place, f"{root}/Packages/{offer.sha256}/{offer.filename}")
        elif offer.member.startswith(f"{root}/keys/"):
            store.link(offer.place, offer.member)
        elif offer.member.endswith(_MODULES):
            if fault := offer.copy_to(store.drafts / "modules"):
                raise BundleError("a bundle is damaged, so its rpms were not added", [fault], "Copy it again.")
            modules.append(_text(store.drafts / "modules"))
    headers = {}
    for path in sorted((store.root / root).glob("Packages/*/[!.]*.rpm")):
        file = Fetched(path, path.parent.name, path.stat().st_size)
        headers[path.relative_to(store.root / root).as_posix()] = read_header(file, path)
    for place, text in render_repodata(headers, _joined(modules)).items():  # repomd.xml comes last
        store.write(f"{root}/{place}", text)


def _text(path: Path) -> str:
    return decode(path.read_bytes()) if path.is_file() else ""


def _joined(texts: Sequence[str]) -> str:
    """Return each YAML document once."""
    documents = (document for text in texts for document in re.split(r"(?m)^---\n", text) if document.strip())
    return "".join(f"---\n{document}" for document in dict.fromkeys(documents))
