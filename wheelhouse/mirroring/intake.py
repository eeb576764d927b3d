"""Adds files to a mirror: everything is checked before anything is published."""

import hashlib
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from wheelhouse.contents.forms import Contents
from wheelhouse.contents.history import source_identity
from wheelhouse.contents.mirrors import MirrorEntry, entries_of, other_places, privacy_mark
from wheelhouse.errors import BadWheelError, BundleError
from wheelhouse.host.hashing import sha256_of
from wheelhouse.mirroring.offers import Offer, is_rebuild
from wheelhouse.mirroring.store import Store
from wheelhouse.model.records import Package
from wheelhouse.observer import Observer
from wheelhouse.wheels.metadata import parse_metadata
from wheelhouse.wheels.reader import raw_metadata_of


class Intake:
    """Making one reads the mirror and checks the offers against it. `new` has those that it lacks, by place."""

    def __init__(self, root: Path, offers: Sequence[Offer], observer: Observer) -> None:
        self._root, self._observer = root, observer
        projects = dict.fromkeys(offer.project for offer in offers if offer.package)
        self._listed = {project: {entry.place: entry for entry in entries_of(root, project)} for project in projects}
        known = {place: entry for entries in self._listed.values() for place, entry in entries.items()}
        lacking = [
            offer
            for offer in self._without_rebuilds(offers, known)
            if not ((root / offer.place).is_file() and (offer.place in known or not offer.package))
        ]
        self._private = {offer.sha256 for offer in offers if offer.is_private}
        # The same bytes cross once, so a delta leaves out a file that has only changed its name.
        self._twins: dict[str, Offer | Path] = {offer.sha256: offer for offer in offers if offer.carried}
        self._twins |= {place.split("/")[1]: root / place for place in other_places(root)}
        self.new = {offer.place: offer for offer in lacking if offer.sha256 in self._twins}
        if absent := [offer for offer in lacking if offer.place not in self.new and not offer.is_tool]:
            raise BundleError(
                "a delta leaves out files that this mirror does not have; nothing was changed",
                dict.fromkeys(f"missing: {offer.member}" for offer in absent),
                "Also add its base bundle, and every delta in between.",
            )

    def publish(self, store: Store, holders: Sequence[Contents]) -> None:
        moves, damage, private = [], [], set()
        store.drafts.mkdir(exist_ok=True)
        for number, (place, offer) in enumerate(self.new.items()):
            self._observer.detail(f"  copying {offer.member}")
            moves.append((draft := store.drafts / str(number), place))
            try:
                if offer.sha256 in self._private or (self._root / privacy_mark(offer.sha256)).exists():
                    private.add(draft)
                    draft.touch(0o600)
                if fault := self._copy(offer, draft):
                    damage.append(fault)
                elif offer.package:
                    self._listed[offer.project][place] = entry = _describe(offer, offer.package, draft)
                    moves += [(draft.with_suffix(".metadata"), f"{place}.metadata")] if entry.metadata_sha256 else []
            except BadWheelError as error:
                damage.append(error.summary)
        if damage:
            raise BundleError("some files are damaged; nothing was changed", damage, "Copy them again.")
        store.mark(holders)
        for sha256 in self._private:
            store.write(privacy_mark(sha256), "")
            for path in self._root.glob(f"files/{sha256}/*"):  # an earlier bundle had the same bytes
                path.chmod(0o600)
        for draft, place in moves:
            store.move_in(draft, place, is_private=draft in private)
        for project, entries in self._listed.items():  # dependencies first, so that all a client sees can be installed
            store.write_project(project, entries.values())
        store.write_overview()

    def _copy(self, offer: Offer, draft: Path) -> str | None:
        source = offer if offer.carried else self._twins[offer.sha256]
        if isinstance(source, Offer):
            return source.copy_to(draft)
        return None if sha256_of(Path(shutil.copyfile(source, draft))) == offer.sha256 else f"changed: {source}"

    def _without_rebuilds(self, offers: Sequence[Offer], known: Mapping[str, MirrorEntry]) -> list[Offer]:
        """Drop rebuilt files, and refuse any other file whose hash has changed.

        A name keeps its bytes. Other bytes are refused, unless they are only a second build of one source.
        """
        # Names are compared without case, as some file systems do.
        holders = {place.lower(): ("the mirror", entry.sha256, entry.built_from) for place, entry in known.items()}
        taken, clashes = [], []
        for offer in offers:
            if package := offer.package:
                key, path = offer.place.lower(), self._root / offer.place
                if key not in holders and path.is_file():
                    holders[key] = "the mirror", sha256_of(path), ""
                own = str(offer.holder.path), offer.sha256, source_identity(package.source)
                holder, sha256, built_from = holders.setdefault(key, own)
                if sha256 != offer.sha256:
                    if is_rebuild(package, built_from):
                        self._observer.warn(f"{path.name} was rebuilt from source; the copy in {holder} is kept")
                    else:
                        clashes.append(f"{path.name}: {holder} has sha256:{sha256}, {own[0]} has sha256:{own[1]}")
                    continue
            taken.append(offer)
        if clashes:
            raise BundleError(
                "a file has the same name as an existing file, but a different hash; nothing was changed",
                clashes,
                "Lock files and caches expect that a file never changes. Use a new version number, or first remove "
                "the old file with --remove, and then add the new one with --restore.",
            )
        return taken


def _describe(offer: Offer, package: Package, draft: Path) -> MirrorEntry:
    """Describe a file for the mirror's list.

    A wheel's metadata file is drafted on the way.
    """
    entry = MirrorEntry(offer.place, offer.sha256, draft.stat().st_size, package.version, package.requires_python)
    if not package.file.is_wheel:
        tools = [tool.name for tool in package.build.requires] if package.build else None
        return entry if tools is None else msgspec.structs.replace(entry, requires=(*package.requires.values(), *tools))
    raw = raw_metadata_of(draft, offer.member)
    draft.with_suffix(".metadata").write_bytes(raw)
    return msgspec.structs.replace(
        entry,
        requires_python=parse_metadata(raw, offer.member).requires_python,
        metadata_sha256=hashlib.sha256(raw).hexdigest(),
        built_from=source_identity(package.source),
    )
