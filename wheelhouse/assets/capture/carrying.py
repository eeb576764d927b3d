"""Turns what the runs captured into records, and joins those to the bundle's other assets."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from wheelhouse.assets.asset_set import AssetSet, portable
from wheelhouse.assets.capture.binaries import is_binary, misfit
from wheelhouse.assets.capture.downloads import CapturedFile, Downloads
from wheelhouse.assets.capture.kind import CaptureKind, system_of
from wheelhouse.assets.fetching import Fetcher, pin_of
from wheelhouse.assets.hub import Repo, Snapshot
from wheelhouse.assets.models.carrying import add_model
from wheelhouse.assets.models.kind import ModelKind
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.errors import BundleError, FetchError
from wheelhouse.model.records import Fetched
from wheelhouse.offline.bundle.assets import CAPTURED
from wheelhouse.targets.target import Target


def without_captured(assets: Assets) -> Assets:
    return dataclasses.replace(assets, items=tuple(item for item in assets.items if item.kind != CAPTURED))


def join_captured(
    assets: Assets, by_target: Mapping[Target, Downloads], fetcher: Fetcher, *, upgrade: bool
) -> tuple[AssetSet, Assets]:
    """Return the new members, and the records of all assets. Raises if a file does not fit its target."""
    if problems := [problem for target, downloads in by_target.items() for problem in _misfits(downloads, target)]:
        hint = "Capture on the server's own system: add --like IMAGE, and make one bundle for each system."
        raise BundleError("captured files would not work on the server, so no bundle was written", problems, hint)
    members, replaced = AssetSet(), set[Asset]()
    for item in assets.items:
        members.keep(item)
    _add_files(by_target, members)
    old, new = CaptureKind().select(assets), members.cargo
    for repo, (commit, files) in _models(list(by_target.values())).items():
        models = ModelKind().select(assets).items
        present = [item for item in models if (item.name, item.revision) == (repo.name, repo.revision)]
        pinned = present[0].version if present and not upgrade else fetcher.held(pin_of(str(repo)), "version")
        chosen = pinned or commit
        replaced.update(item for item in present if item.version != chosen)
        names = {*files, *(item.destination for item in present)}
        names -= {item.destination for item in present if item.version == chosen}
        if chosen != commit:
            fetcher.observer.warn(
                f"{repo.name} stays at {chosen[:12]}. The hub has {commit[:12]}; --upgrade updates to it"
            )
        _add_model(repo, chosen, sorted(names), files if chosen == commit else {}, fetcher, members)
    others = [item for item in without_captured(assets).items if item not in replaced]
    items = (*others, *CaptureKind().kept(old, new).items, *members.cargo.items)
    return members, dataclasses.replace(assets, items=items)


def _add_files(by_target: Mapping[Target, Downloads], members: AssetSet) -> None:
    users: dict[tuple[str, CapturedFile], list[Target]] = {}
    for target, downloads in by_target.items():
        for entry in downloads.files.items():
            users.setdefault(entry, []).append(target)
    # A member is not named for a link.
    for (destination, file), targets in sorted(users.items(), key=lambda pair: bool(pair[0][1].link)):
        members.items.append(
            Asset(
                CAPTURED,
                destination.rpartition("/")[2],
                members.add_once(f"captured/{destination}", file.content),
                file.content.sha256,
                file.content.size,
                destination,
                file.executable,
                tuple(target.name for target in targets) if len(targets) < len(by_target) else (),
                architecture=system_of(targets[0]) if is_binary(file.content.path) else "",
                link=file.link,
                variable=file.variable,
            )
        )


def _models(by_target: Sequence[Downloads]) -> dict[Repo, tuple[str, dict[str, Fetched]]]:
    """Collect the captured models.

    A model serves every target, so it gets the files that any run asked for.
    """
    found: dict[Repo, tuple[str, dict[str, Fetched]]] = {}
    for downloads in by_target:
        for repo, (commit, files) in downloads.models.items():
            first, known = found.setdefault(repo, (commit, {}))
            if first != commit:
                raise BundleError(f"{repo.name} changed on the hub between two runs", hint="Run the command again.")
            known.update(files)
    return found


def _add_model(
    repo: Repo, commit: str, names: Sequence[str], local: Mapping[str, Fetched], fetcher: Fetcher, members: AssetSet
) -> None:
    """Add a captured model to the bundle.

    The hub is asked for the licence, and for files that the run did not download at this commit.
    """
    if not names:
        return
    absent, pinned = [name for name in names if name not in local], Repo(repo.name, commit)
    try:
        snapshot, _ = fetcher.snapshot(pinned)
    except FetchError as error:
        if absent:
            raise
        fetcher.observer.warn(f"the licence of {repo.name} is not recorded: {error.summary}")
        snapshot = Snapshot(pinned, "", {})
    absent = [name for name in absent if name in snapshot.files]
    files = {name: local[name] for name in names if name in local}
    files |= zip(absent, fetcher.hub_files(snapshot, absent), strict=True)
    add_model(snapshot, repo.revision, dict(sorted(files.items())), members)


def _misfits(downloads: Downloads, target: Target) -> Iterator[str]:
    for destination, file in downloads.files.items():
        if any("\ud800" <= letter <= "\udfff" for letter in destination):
            yield f"the name of {destination!a} is not UTF-8"
        elif target.system == "windows" and portable(f"/{destination}") != f"/{destination}":
            yield f"Windows does not allow the name {destination}"
        elif not file.link and (reason := misfit(destination, file.content.path, target)):
            yield reason
