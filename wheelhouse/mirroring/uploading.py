"""Uploads the files that an index lacks."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from wheelhouse.errors import BundleError, FetchError
from wheelhouse.host.hashing import digest_of
from wheelhouse.host.text import counted, some_of
from wheelhouse.mirroring.offers import Offer, is_rebuild
from wheelhouse.mirroring.remote_index import RemoteIndex
from wheelhouse.model.records import DistFile
from wheelhouse.observer import Observer


def upload_missing(
    index: RemoteIndex, offers: Sequence[Offer], files: Mapping[str, Path], observer: Observer, *, dry_run: bool
) -> tuple[list[Offer], list[str]]:
    """Returns what was uploaded, or would be, and the names of what the index had."""
    observer.stage(f"Asking {index.url} what it has")
    due, present = _sorted_out(offers, files, _listed(index, offers), observer)
    if not dry_run:
        uploaded = _upload(index, due, files, observer)
        due, present = uploaded, [*present, *(offer.filename for offer in due if offer not in uploaded)]
        listed = _listed(index, due)
        if unlisted := [offer.filename for offer in due if offer.filename not in listed]:
            observer.warn(f"the index took these, and does not list them yet (see --check-url): {some_of(unlisted)}")
    return due, present


def _listed(index: RemoteIndex, offers: Iterable[Offer]) -> dict[str, DistFile]:
    projects = dict.fromkeys(offer.project for offer in offers)
    return {name: file for project in projects for name, file in index.files(project).items()}


def _sorted_out(
    offers: Sequence[Offer], files: Mapping[str, Path], listed: Mapping[str, DistFile], observer: Observer
) -> tuple[list[Offer], list[str]]:
    """What is to be uploaded, and the names of what is there."""
    due, present, problems = dict[str, Offer](), dict[str, None](), dict[str, None]()
    for offer in offers:
        name, path = offer.filename, files.get(offer.place_by_hash)
        if name in listed:
            present[name], holder, differs = None, "the index", _differs(listed[name], offer.sha256, path)
        elif path:
            first = due.setdefault(name, offer)
            holder, differs = str(first.holder.path), first.sha256 != offer.sha256
        else:
            problems |= {} if offer.is_tool else {f"missing: {name}, which {offer.holder.path} leaves out": None}
            continue
        if differs and offer.package and is_rebuild(offer.package):
            observer.warn(f"{name} was built again from its source; that of {holder} is kept")
        elif differs:
            problems[f"other bytes: {name} in {offer.holder.path} is not that of {holder}"] = None
    if problems:
        hint = "Name a delta's base too, or the index's listing with --check-url. Give a changed package a new version."
        raise BundleError("the index cannot be given these; nothing was uploaded", problems, hint)
    return [*due.values()], [*present]


def _differs(theirs: DistFile, sha256: str, ours: Path | None) -> bool:
    if theirs.sha256 or not ours:
        return theirs.sha256 not in (None, sha256)
    return any(digest_of(ours, algorithm) != digest for algorithm, digest in theirs.hashes.items())


def _upload(index: RemoteIndex, due: Sequence[Offer], files: Mapping[str, Path], observer: Observer) -> list[Offer]:
    """Stops at the first failure: what follows may need that file."""
    uploaded: list[Offer] = []
    for number, offer in enumerate(due, 1):
        observer.stage(f"Uploading {offer.filename} ({number} of {len(due)})")
        try:
            if offer.package and index.upload(files[offer.place_by_hash], offer.package, offer.sha256):
                uploaded.append(offer)
        except FetchError as error:
            advice = f"{counted(len(uploaded), 'file')} of {len(due)} went up; the same command goes on from there."
            hint = "\n".join(filter(None, [error.hint, advice]))
            raise FetchError(f"{offer.filename} was not uploaded", [error.summary, *error.problems], hint) from None
    return uploaded
