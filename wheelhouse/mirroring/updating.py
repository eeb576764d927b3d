"""Adds bundles to a mirror, all of them or none, and then prunes it."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.assets.kinds import KINDS, REPOSITORY_KINDS
from wheelhouse.contents.mirrors import insist_on_mirror, projects_in
from wheelhouse.errors import UsageError
from wheelhouse.job.options import MirrorOptions
from wheelhouse.mirroring.intake import Intake
from wheelhouse.mirroring.offers import offers_of, open_holders
from wheelhouse.mirroring.store import Store, check_root
from wheelhouse.observer import Recorder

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


def update_mirror(paths: Sequence[Path], chosen: MirrorOptions, recorder: Recorder) -> MirrorResult:
    root, prunes = chosen.into, bool(chosen.remove) or chosen.keep is not None
    _check(chosen, adds=bool(paths), prunes=prunes)
    with ExitStack() as stack:
        holders = open_holders(paths, chosen.signers, stack, recorder)
        offers = [offer for holder in holders for offer in offers_of(holder, recorder)]
        repositories = tuple(dict.fromkeys(offer.repository for offer in offers if offer.repository))
        store = None if chosen.dry_run else stack.enter_context(Store(root))
        intake = Intake(root, [offer for offer in offers if not offer.is_repodata], recorder)
        present = sum((root / place).is_file() for place in {offer.place for offer in offers} - intake.new.keys())
        if store:
            intake.publish(store, holders)
            for folder in repositories:
                files = [offer for offer in offers if offer.repository == folder]
                REPOSITORY_KINDS[folder.partition("/")[0]].update_repository(store, folder, files)
        removed, needed = [], []
        if prunes:
            from wheelhouse.mirroring.pruning import Pruning

            pruning = Pruning(root, chosen.remove, chosen.keep, recorder)
            removed, needed = pruning.places, [f"{name} {version}" for name, version in sorted(pruning.needed)]
            if store:
                pruning.carry_out(store)
        projects = len(projects_in(root))
    others = {(offer.holder, offer.member): offer.place for offer in offers if not (offer.package or offer.is_repodata)}
    settings = []
    for kind in KINDS:
        places = {item: others[holder, item.path] for holder in holders for item in kind.select(holder.assets).items}
        settings.append(kind.mirror_settings(places, chosen.url or _EXAMPLE))
    return MirrorResult(
        root,
        tuple(intake.new),
        present,
        projects,
        {member: place for (_, member), place in others.items()},
        "".join(settings),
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
