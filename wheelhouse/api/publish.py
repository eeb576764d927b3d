"""`wheelhouse.publish`."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass

from wheelhouse.errors import UsageError
from wheelhouse.host.text import some_of
from wheelhouse.job.declaring import options_of
from wheelhouse.job.mirror_options import PublishOptions
from wheelhouse.job.network_options import IndexOptions, NetworkOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.mirroring.admission import admit
from wheelhouse.mirroring.offers import local_files, offers_of, open_holders
from wheelhouse.mirroring.remote_index import RemoteIndex
from wheelhouse.mirroring.upload_address import read_address
from wheelhouse.mirroring.uploading import upload_missing
from wheelhouse.model.records import StrPath, as_paths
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
        raise UsageError("specify at least one bundle")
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
            recorder.warn(f"an index accepts only Python packages, so these are skipped: {some_of(others)}")
        offers = [offer for offer in offers if offer.package]
        admit(offers, chosen, recorder)
        files = local_files(offers, stack)
        client = stack.enter_context(closing(Client(IndexOptions(**network, no_index=True), recorder)))
        index = RemoteIndex(client, address.url, chosen.check_url)
        due, present = upload_missing(index, offers, files, recorder, dry_run=chosen.dry_run)
    return PublishResult(index.url, tuple(offer.filename for offer in due), tuple(present), recorder.warnings)
