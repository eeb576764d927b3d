"""`wheelhouse.mirror`."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.assets.bazel.downloader import render_downloader_config
from wheelhouse.contents.mirrors import insist_on_mirror, projects_in
from wheelhouse.errors import UsageError
from wheelhouse.job.options import MirrorOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.mirroring.intake import Intake
from wheelhouse.mirroring.offers import offers_of, open_holders
from wheelhouse.mirroring.store import Store, check_root
from wheelhouse.model.records import StrPath, as_paths
from wheelhouse.model.url import Url, scheme_of
from wheelhouse.observer import Observer, Recorder

_EXAMPLE = "http://mirror.example.com:8080/"


@dataclass(frozen=True, slots=True)
class MirrorResult:
    path: Path
    added: tuple[str, ...]  # each file's place in the mirror
    present: int  # files that it had already
    projects: int  # in all
    files: Mapping[str, str]  # what is not a Python package: from its name in the bundle to its place
    bazel: str  # the downloader configuration that sends Bazel here; empty where there is no archive of its
    removed: tuple[str, ...] = ()  # places
    needed: tuple[str, ...] = ()  # the releases beyond `keep` that stay for another's sake
    rpm_repositories: tuple[str, ...] = ()  # the place of each that these bundles added to
    warnings: tuple[str, ...] = ()


def mirror(
    bundles: Iterable[StrPath] = (),
    *,
    into: StrPath,
    signers: StrPath | None = None,
    url: str | None = None,
    observer: Observer | None = None,
    **options: object,
) -> MirrorResult:
    """Add bundles, deltas and folders of wheels to a static simple index, all of them or none; then prune it.

    It may be in use meanwhile. The options are those of `MirrorOptions`.
    """
    paths = as_paths(bundles)
    recorder = Recorder(observer)
    if scheme_of(os.fspath(into)):
        raise UsageError(
            f"--into takes a folder, and {Url(os.fspath(into))} is a URL",
            hint="To upload to an index, use: wheelhouse publish BUNDLE --to URL",
        )
    chosen = read_options(MirrorOptions, {**options, "into": into, "signers": signers, "url": url}, recorder)
    root, prunes = chosen.into, bool(chosen.remove) or chosen.keep is not None
    _check(chosen, adds=bool(paths), prunes=prunes)
    with ExitStack() as stack:
        holders = open_holders(paths, chosen.signers, stack, recorder)
        offers = [offer for holder in holders for offer in offers_of(holder, recorder)]
        repositories = tuple(dict.fromkeys(offer.rpm_repository for offer in offers if offer.rpm_repository))
        store = None if chosen.dry_run else stack.enter_context(Store(root))
        intake = Intake(root, [offer for offer in offers if not offer.is_repodata], recorder)
        present = sum((root / place).is_file() for place in {offer.place for offer in offers} - intake.new.keys())
        if store:
            intake.publish(store, holders)
        if store and repositories:
            from wheelhouse.mirroring.rpm_repositories import update_repositories

            update_repositories(store, offers)
        removed, needed = [], []
        if prunes:
            from wheelhouse.mirroring.pruning import Pruning

            pruning = Pruning(root, chosen.remove, chosen.keep, recorder)
            removed, needed = pruning.places, [f"{name} {version}" for name, version in sorted(pruning.needed)]
            if store:
                pruning.carry_out(store)
        projects = len(projects_in(root))
    others = {(offer.holder, offer.member): offer.place for offer in offers if not (offer.package or offer.is_repodata)}
    archives = [(item, others[holder, item.path]) for holder in holders for item in holder.assets.of("archive")]
    return MirrorResult(
        root,
        tuple(intake.new),
        present,
        projects,
        {member: place for (_, member), place in others.items()},
        render_downloader_config(archives, chosen.url or _EXAMPLE),
        tuple(removed),
        tuple(needed),
        repositories,
        recorder.warnings,
    )


def _check(options: MirrorOptions, *, adds: bool, prunes: bool) -> None:
    if options.keep == 0:
        raise UsageError("--keep 0 would empty the mirror", hint="Keep at least one release, or use --remove '*'.")
    if adds and prunes and options.dry_run:
        raise UsageError("what is pruned depends on what is added", hint="Add first, then prune with --dry-run.")
    if prunes and not adds:
        insist_on_mirror(options.into)
    check_root(options.into)
