"""Uploads the files that an index lacks."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from wheelhouse.errors import BundleError, FetchError
from wheelhouse.host.hashing import digests_of
from wheelhouse.host.text import counted, some_of
from wheelhouse.mirroring.offers import Offer, is_rebuild
from wheelhouse.mirroring.remote_index import NameTakenError, RemoteIndex
from wheelhouse.model.records import DistFile, Fetched
from wheelhouse.observer import Observer


def upload_missing(
    index: RemoteIndex, offers: Sequence[Offer], files: Mapping[str, Path], observer: Observer, *, dry_run: bool
) -> tuple[list[Offer], list[str]]:
    """Upload what the index lacks. Return those files, and the names of those that it had."""
    observer.stage(f"Checking which files {index.url} already has")
    due, present = _sorted_out(index, offers, files, observer)
    if not dry_run:
        uploaded = _upload(index, due, files, observer)
        due, present = uploaded, [*present, *(offer.filename for offer in due if offer not in uploaded)]
        listed = _listed(index, due)
        if unlisted := [offer.filename for offer in due if offer.filename not in listed]:
            observer.warn(
                f"the index accepted these, but does not list them yet (see --check-url): {some_of(unlisted)}"
            )
    return due, present


def _listed(index: RemoteIndex, offers: Iterable[Offer]) -> dict[str, DistFile]:
    projects = dict.fromkeys(offer.project for offer in offers)
    return {name: file for project in projects for name, file in index.files(project).items()}


def _sorted_out(
    index: RemoteIndex, offers: Sequence[Offer], files: Mapping[str, Path], observer: Observer
) -> tuple[list[Offer], list[str]]:
    """Return what is to be uploaded, and the names of what is there."""
    listed = _listed(index, offers)
    due, present, problems = dict[str, Offer](), dict[str, None](), dict[str, None]()
    for offer in offers:
        name, path = offer.filename, files.get(offer.place_by_hash)
        if name in listed:
            present[name], holder, differs = None, "the index", _differs(index, listed[name], offer.sha256, path)
        elif path:
            first = due.setdefault(name, offer)
            holder, differs = str(first.holder.path), first.sha256 != offer.sha256
        else:
            problems |= {} if offer.is_tool else {f"missing: {name}, which {offer.holder.path} leaves out": None}
            continue
        if differs and offer.package and is_rebuild(offer.package):
            observer.warn(f"{name} was rebuilt from source; the copy in {holder} is kept")
        elif differs:
            problems[f"different hash: {name} in {offer.holder.path} differs from the copy in {holder}"] = None
    if problems:
        hint = (
            "For a delta, also pass its base bundle, or pass the simple index URL to --check-url. Use a new version "
            "number for a changed package."
        )
        raise BundleError("these files cannot be added to the index; nothing was uploaded", problems, hint)
    return [*due.values()], [*present]


def _differs(index: RemoteIndex, theirs: DistFile, sha256: str, ours: Path | None) -> bool:
    """Return whether the index has different content under this name.

    A name alone proves nothing, so a file that is listed with no usable hash is downloaded.
    """
    if theirs.sha256:
        return theirs.sha256 != sha256
    if ours and (digests := digests_of(Fetched(ours, sha256, 0), theirs.hashes)):
        return any(theirs.hashes[algorithm] != digest for algorithm, digest in digests.items())
    try:
        return index.download_hash(theirs) != sha256
    except FetchError as error:
        summary = f"the index lists {theirs.filename} with no hash, and it cannot be downloaded to compare it"
        raise FetchError(summary, [error.summary, *error.problems], error.hint) from None


def _upload_one(index: RemoteIndex, offer: Offer, path: Path) -> bool:
    """Upload one file. Return False if the same file has arrived meanwhile, for example after a lost response."""
    assert offer.package, "only packages are offered"
    try:
        index.upload(path, offer.package, offer.sha256)
    except NameTakenError as error:
        theirs = index.files(offer.project).get(offer.filename)
        if theirs and not _differs(index, theirs, offer.sha256, path):
            return False
        if theirs:
            error.hint = "The index has a file of this name with a different hash. Give the package a new version."
        else:
            error.hint = "The index does not list this file. If its listing is elsewhere, pass that URL to --check-url."
        raise
    return True


def _upload(index: RemoteIndex, due: Sequence[Offer], files: Mapping[str, Path], observer: Observer) -> list[Offer]:
    """Upload the files, stopping at the first failure, because later files may need that one."""
    uploaded: list[Offer] = []
    for number, offer in enumerate(due, 1):
        observer.stage(f"Uploading {offer.filename} ({number} of {len(due)})")
        try:
            if _upload_one(index, offer, files[offer.place_by_hash]):
                uploaded.append(offer)
        except FetchError as error:
            advice = (
                f"{counted(len(uploaded), 'file')} of {len(due)} uploaded. Run the same command again to upload the "
                "rest."
            )
            hint = "\n".join(filter(None, [error.hint, advice]))
            raise FetchError(f"{offer.filename} was not uploaded", [error.summary, *error.problems], hint) from None
    return uploaded
