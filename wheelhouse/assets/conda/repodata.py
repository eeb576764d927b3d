"""Writes repodata.json, so that the conda folder of a bundle or a mirror is a channel."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from wheelhouse.assets.kind import MirroredFile, MirrorStore
from wheelhouse.contents.assets import Asset, CondaFacts
from wheelhouse.errors import BundleError

REPODATA = "repodata.json"
_SECTIONS = ("packages", "packages.conda")


def repodata_texts(items: Iterable[Asset]) -> Iterator[tuple[str, str]]:
    """Yield the list of each folder. conda insists on one for noarch."""
    listings = {"conda/noarch": _empty("noarch")}
    for item in items:
        folder, _, filename = item.path.rpartition("/")
        listing = listings.setdefault(folder, _empty(item.architecture))
        listing["packages.conda" if filename.endswith(".conda") else "packages"][filename] = _record(item)
    for folder, listing in listings.items():
        yield f"{folder}/{REPODATA}", _text(listing)


def update_channel(store: MirrorStore, folder: str, files: Sequence[MirroredFile]) -> None:
    """Add packages to one subdir of the mirror's channel. Its list keeps those of earlier bundles."""
    path = store.root / folder / REPODATA
    listing = json.loads(path.read_bytes()) if path.is_file() else _empty(folder.rpartition("/")[2])
    places = {(file.filename, file.sha256): file.place for file in files}
    for file in files:
        if file.member != f"{folder}/{REPODATA}" or not file.carried:  # a delta leaves out a list that is the same
            continue
        draft = store.drafts / REPODATA
        if fault := file.copy_to(draft):
            raise BundleError("a bundle is damaged, so its conda packages were not listed", [fault], "Copy it again.")
        offered = json.loads(draft.read_bytes())
        for section in _SECTIONS:
            for filename, record in offered[section].items():
                known = listing[section].get(filename, record)
                if known["sha256"] != record["sha256"]:
                    summary = f"the mirror has {folder}/{filename} with a different hash"
                    raise BundleError(summary, hint="Give the new package another build number.")
                if place := places.get((filename, record["sha256"])):
                    store.link(place, f"{folder}/{filename}")
                    listing[section][filename] = record
    store.write(f"{folder}/{REPODATA}", _text(listing))


def _empty(subdir: str) -> dict[str, Any]:
    return {"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}}


def _record(item: Asset) -> dict[str, Any]:
    facts = item.conda or CondaFacts()
    record = {"name": item.name, "version": item.version, "build": facts.build, "build_number": facts.build_number}
    record |= {"subdir": item.architecture, "depends": facts.depends, "sha256": item.sha256, "size": item.size}
    optional = {"constrains": facts.constrains, "license": item.licence, "noarch": facts.noarch}
    optional["python_site_packages_path"] = facts.site_packages
    return record | {key: value for key, value in optional.items() if value}


def _text(listing: dict[str, Any]) -> str:
    return json.dumps(listing, sort_keys=True) + "\n"
