"""Adds bundles to a mirror, all of them or none, and then prunes it."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.assets.kinds import KINDS, REPOSITORY_KINDS
from wheelhouse.auditing.reports.fix_command import typed
from wheelhouse.contents.mirrors import Release, insist_on_mirror, projects_in, removed_from
from wheelhouse.errors import UsageError
from wheelhouse.job.mirror_options import MirrorOptions
from wheelhouse.mirroring.admission import admit
from wheelhouse.mirroring.intake import Intake
from wheelhouse.mirroring.offers import Offer, offers_of, open_holders
from wheelhouse.mirroring.store import Store, check_root
from wheelhouse.model.specifiers import matches_pattern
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
    kept_out: tuple[str, ...] = ()  # the releases that were not added because --remove took them out before
    restored: tuple[str, ...] = ()  # those that may now be added again
    repository_lines: tuple[str, ...] = ()  # how dnf, conda and the like use the mirror


def update_mirror(paths: Sequence[Path], chosen: MirrorOptions, recorder: Recorder) -> MirrorResult:
    root, prunes = chosen.into, bool(chosen.remove) or chosen.keep is not None
    _check(chosen, adds=bool(paths), prunes=prunes)
    with ExitStack() as stack:
        holders = open_holders(paths, chosen.signers, stack, recorder)
        offers = [offer for holder in holders for offer in offers_of(holder, recorder)]
        repositories = tuple(dict.fromkeys(offer.repository for offer in offers if offer.repository))
        staying_out = removed_from(root) - _restored(root, chosen.restore, Observer())
        admit([offer for offer in offers if offer.release not in staying_out], chosen, recorder)
        is_new = not root.exists()
        store = None if chosen.dry_run else stack.enter_context(Store(root))
        if store and is_new:
            _warn_of_umask(root, recorder)
        restored = _restored(root, chosen.restore, recorder)
        kept_out = (removed_from(root) - restored) & {offer.release for offer in offers}
        _warn_of_kept_out(root, [offer for offer in offers if offer.release in kept_out], recorder)
        offers = [offer for offer in offers if offer.release not in kept_out]
        intake = Intake(root, [offer for offer in offers if not offer.is_repodata], recorder)
        present = sum((root / place).is_file() for place in {offer.place for offer in offers} - intake.new.keys())
        if store and holders:
            intake.publish(store, holders)
            for folder in repositories:
                files = [offer for offer in offers if offer.repository == folder]
                REPOSITORY_KINDS[folder.partition("/")[0]].update_repository(store, folder, files)
        if store:
            store.let_in(restored)
        removed, needed = [], []
        if prunes:
            from wheelhouse.mirroring.pruning import Pruning

            added = {offer.release for offer in offers if offer.release}
            pruning = Pruning(root, chosen.remove, chosen.keep, added, recorder)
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
        tuple(folder for folder in repositories if folder.startswith("rpms/")),
        recorder.warnings,
        tuple(f"{name} {version}" for name, version in sorted(kept_out)),
        tuple(f"{name} {version}" for name, version in sorted(restored)),
        tuple(_repository_lines(repositories, (chosen.url or _EXAMPLE).rstrip("/"))),
    )


def _repository_lines(repositories: Sequence[str], address: str) -> Iterator[str]:
    for top, kind in REPOSITORY_KINDS.items():
        if folders := [folder for folder in repositories if folder.startswith(f"{top}/")]:
            yield from kind.repository_lines(folders, address)


def _restored(root: Path, patterns: Sequence[str], observer: Observer) -> set[Release]:
    removed, found = removed_from(root), set[Release]()
    for pattern in patterns:
        matching = {(name, version) for name, version in removed if matches_pattern(pattern, name, str(version))}
        if not matching:
            observer.warn(f"--restore {pattern} matches no version that was removed from this mirror")
        found |= matching
    return found


def _warn_of_kept_out(root: Path, offers: Sequence[Offer], observer: Observer) -> None:
    if not offers:
        return
    pins = sorted({f"{offer.project}=={offer.package.version}" for offer in offers if offer.package})
    words = ["mirror", *dict.fromkeys(str(offer.holder.path) for offer in offers if offer.carried)]
    words += ["--into", str(root), *(word for pin in pins for word in ("--restore", pin))]
    observer.warn(
        f"these were removed from the mirror earlier, so they were not added: {', '.join(pins)}. Packages that need "
        "them cannot be installed. To allow them again, run:\n"
        f"{typed(words)}"
    )


def _warn_of_umask(root: Path, observer: Observer) -> None:
    if os.name == "posix" and not root.stat().st_mode & 0o055:
        top, pages, packages = (shlex.quote(str(root.absolute() / part)) for part in ("", "simple", "packages"))
        observer.warn(
            "because of your umask, only you can read this new mirror. If a web server must read it, run:\n"
            f"chmod go+rx {top} && chmod -R go+rX {top}/index.html {pages} {packages}"
        )


def _check(options: MirrorOptions, *, adds: bool, prunes: bool) -> None:
    if options.keep == 0:
        raise UsageError("--keep 0 would empty the mirror", hint="Keep at least one release, or use --remove '*'.")
    if adds and prunes and options.dry_run:
        raise UsageError(
            "--dry-run cannot preview adding and pruning together", hint="Add first, then prune with --dry-run."
        )
    if not adds and (prunes or options.restore):
        insist_on_mirror(options.into)
    check_root(options.into)
