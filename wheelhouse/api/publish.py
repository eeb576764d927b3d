"""`wheelhouse.publish`."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.errors import BundleError, FetchError, UsageError
from wheelhouse.host.hashing import digest_of
from wheelhouse.host.text import counted, some_of
from wheelhouse.job.declaring import options_of
from wheelhouse.job.options import IndexOptions, NetworkOptions, PublishOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.mirroring.offers import Offer, is_rebuild, local_files, offers_of, open_holders
from wheelhouse.mirroring.remote_index import RemoteIndex
from wheelhouse.mirroring.upload_address import read_address
from wheelhouse.model.records import DistFile, StrPath, as_paths
from wheelhouse.network.client import Client
from wheelhouse.observer import Observer, Recorder

_PATIENCE = 300  # seconds: an index answers only once it has stored and read a large wheel


@dataclass(frozen=True, slots=True)
class PublishResult:
    url: str  # without credentials
    uploaded: tuple[str, ...]  # file names, in the order in which they went
    present: tuple[str, ...]  # those that the index had already
    warnings: tuple[str, ...]


def publish(
    bundles: Iterable[StrPath], *, to: str, observer: Observer | None = None, **options: object
) -> PublishResult:
    """Verify bundles, deltas or folders of wheels, and upload the packages that an index lacks, dependencies first.

    The options are those of `PublishOptions`.
    """
    paths = as_paths(bundles)
    if not paths:
        raise UsageError("name at least one bundle")
    recorder = Recorder(observer)
    chosen = read_options(PublishOptions, {**options, "to": to}, recorder, NetworkOptions)
    address = read_address(chosen.to)
    network = {key: getattr(chosen, key) for key in options_of(NetworkOptions)}
    network["timeout"] = chosen.timeout if options.get("timeout") else max(chosen.timeout, _PATIENCE)
    # pip's certificates may be meant for another index, so twine's go before them.
    network |= {
        key: path for key in ("cert", "client_cert") if (path := getattr(address, key)) and not options.get(key)
    }
    with ExitStack() as stack:
        holders = open_holders(paths, chosen.signers, stack, recorder)
        offers = [offer for holder in holders for offer in offers_of(holder, recorder)]
        if others := [offer.member for offer in offers if not offer.package]:
            recorder.warn(f"an index takes only Python packages, so these are left out: {some_of(others)}")
        offers = [offer for offer in offers if offer.package]
        files = local_files(offers, stack)
        client = stack.enter_context(closing(Client(IndexOptions(**network, no_index=True), recorder)))
        index = RemoteIndex(client, address.url, chosen.check_url)
        recorder.stage(f"Asking {index.url} what it has")
        due, present = _sorted_out(offers, files, _listed(index, offers), recorder)
        if not chosen.dry_run:
            uploaded = _upload(index, due, files, recorder)
            due, present = uploaded, [*present, *(offer.filename for offer in due if offer not in uploaded)]
            listed = _listed(index, due)
            if unlisted := [offer.filename for offer in due if offer.filename not in listed]:
                recorder.warn(
                    f"the index took these, and does not list them yet (see --check-url): {some_of(unlisted)}"
                )
    return PublishResult(index.url, tuple(offer.filename for offer in due), tuple(present), recorder.warnings)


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
