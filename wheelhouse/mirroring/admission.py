"""Checks what is offered to a mirror or an index against the policy, before anything changes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from wheelhouse.auditing.advisories.database import Database, read_database
from wheelhouse.auditing.binding import Candidate
from wheelhouse.auditing.findings import AuditError
from wheelhouse.auditing.policy_binding import PolicyBinding, read_policy
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.forms import BundleContents, Contents
from wheelhouse.contents.layout import ADVISORIES
from wheelhouse.job.mirror_options import AdmissionOptions
from wheelhouse.mirroring.offers import Offer, local_files
from wheelhouse.observer import Observer


def admit(offers: Sequence[Offer], options: AdmissionOptions, observer: Observer) -> None:
    """Raise PolicyError if the policy refuses a file that is offered. What a delta leaves out is not added."""
    offers = [offer for offer in offers if offer.carried]
    if not offers:
        return
    settings, policy = read_policy(options, observer)
    holders = [*dict.fromkeys(offer.holder for offer in offers)]
    with ExitStack() as stack:
        packages = [offer for offer in offers if offer.package]
        assets = _assets(holders, offers)
        names = None if assets else {offer.project for offer in packages}  # an asset may have Python packages inside
        if named := options.advisories or policy.advisories:
            databases = [read_database(named, names)]
        else:  # a bundle's own database can add a refusal, and cannot hide one
            usual = [settings.kept_advisories, *_bundled_databases(holders, stack)]
            databases = [*_readable(filter(Path.is_file, usual), names, observer)]
        files = local_files(packages, stack) if policy.has_licence_rules else {}
        candidates = (
            Candidate(offer.package, files.get(offer.place_by_hash), offer.is_tool or offer.member.startswith("build/"))
            for offer in packages
            if offer.package
        )
        PolicyBinding(policy, databases).insist(candidates, assets, "nothing was changed")


def _readable(paths: Iterable[Path], names: set[str] | None, observer: Observer) -> Iterator[Database]:
    for path in paths:
        try:
            yield read_database(path, names)
        except AuditError as error:
            observer.warn(f"these advisories were not used to look for malicious packages: {error.summary}")


def _bundled_databases(holders: Sequence[Contents], stack: ExitStack) -> Iterator[Path]:
    for holder in holders:
        if isinstance(holder, BundleContents) and ADVISORIES in holder.bundle.sums:
            holder.bundle.insist_intact([ADVISORIES])
            yield Path(stack.enter_context(holder.bundle.unpacked([ADVISORIES])), ADVISORIES)


def _assets(holders: Sequence[Contents], offers: Sequence[Offer]) -> list[Assets]:
    offering = {offer.holder for offer in offers if not offer.package}
    return [holder.assets for holder in holders if holder in offering]
