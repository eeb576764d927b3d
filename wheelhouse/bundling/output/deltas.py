"""`--since`: a staged bundle cut down to what has not crossed before."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence

from wheelhouse.assets.kinds import HASHED_FOLDERS, by_kind
from wheelhouse.bundling.output.archives import write_zip
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.contents.forms import Contents, InventoryContents, MirrorContents
from wheelhouse.contents.history import earlier_builds, earlier_targets, fetch_kept, installed_before, latest
from wheelhouse.contents.layout import INSTALLER_CODE, BundledTarget, carried, tool_member
from wheelhouse.host.text import counted, some_of
from wheelhouse.model.records import Package
from wheelhouse.observer import Observer
from wheelhouse.offline.bundle.delta import DELTA, DELTA_FORMAT, DELTA_FORMAT_VERSION, PACKED
from wheelhouse.offline.bundle.manifest import FORMAT, FORMAT_VERSION, IS_PACKED, MANIFEST, files_in

_ALWAYS = (INSTALLER_CODE, MANIFEST, "README.txt", "install.", "pylock.", "requirements.")
LONG_MANIFEST = 2_000_000  # bytes; a longer one is packed
_NOTICE = """This is a delta: it leaves out the files that an earlier bundle contains, and delta.json lists them.
It installs onto an environment made from that bundle, or anywhere with:  --base EARLIER
The rest of this text describes the complete bundle that the two make together.

"""


def crossed_before(
    history: Sequence[Contents], targets: Sequence[BundledTarget], members: Mapping[str, str]
) -> dict[str, str]:
    """Return the members that can be omitted, because every server that needs them already has them.

    A mirror or a folder serves any server, so all that it has may stay behind.
    """
    crossed = {name: sha256 for earlier in history for name, sha256 in earlier.members.items()}
    needed: set[str] = set()
    for bundled in targets:
        target = bundled.closure.target
        before = installed_before(latest(history), target)
        had = {name: sha256 for earlier in earlier_targets(history, target) for name, sha256 in earlier.members.items()}
        new = [package for package in bundled.closure.packages if not _same_file(before.get(package.name), package)]
        needed |= {member for member, _ in carried(new)}  # with what builds them, which no environment keeps
        if any(package.build for package in new):  # a build gets an environment of its own
            needed |= set(map(tool_member, bundled.tools.values()))
        needed |= {name for name, sha256 in bundled.members.items() if had.get(name) != sha256}
    payload = {name: sha256 for name, sha256 in members.items() if not name.startswith(_ALWAYS)}
    hashes, stores = set(crossed.values()), [earlier for earlier in history if not earlier.targets]

    def has_crossed(name: str, sha256: str) -> bool:
        if any(sha256 in store.hashes_of(name.rpartition("/")[2]) for store in stores):
            return True
        if name.endswith(".whl") and not name.startswith(HASHED_FOLDERS) and _mirrors(history):
            return False  # it may have been pruned since it crossed
        return name not in needed and (
            sha256 in hashes if name.startswith(HASHED_FOLDERS) else crossed.get(name) == sha256
        )

    return {name: sha256 for name, sha256 in payload.items() if has_crossed(name, sha256)}


def _mirrors(history: Sequence[Contents]) -> list[Contents]:
    return [earlier for earlier in history if isinstance(earlier, MirrorContents | InventoryContents)]


def warn_of_pruned(history: Sequence[Contents], targets: Sequence[BundledTarget], observer: Observer) -> None:
    for bundled in targets if (mirrors := _mirrors(history)) else ():
        before = installed_before(latest(history), bundled.closure.target)
        for package in bundled.closure.packages:
            is_listed = any(mirror.hashes_of(package.file.filename) for mirror in mirrors)
            if _same_file(before.get(package.name), package) and not is_listed:
                cure = f"If it was removed for a reason, pass -P {package.name}"
                observer.warn(
                    f"the mirror does not have {package.name} {package.version}, so it is included again. {cure}"
                )


def _same_file(one: Package | None, other: Package) -> bool:
    return one is not None and (one.file.filename, one.file.sha256) == (other.file.filename, other.file.sha256)


def warn_of_new_targets(history: Sequence[Contents], targets: Sequence[BundledTarget], observer: Observer) -> None:
    if not all(earlier.targets for earlier in history):
        return
    for target in (bundled.closure.target for bundled in targets):
        before = earlier_targets(history, target)
        if not before:
            observer.warn(f"--since has nothing for {target.name}, so all of its files are included")
        elif all(earlier.from_lock for earlier in before):
            observer.warn(
                "a lock file does not record which pip the server has, so pip is included; pass the bundle to --since "
                "to avoid that"
            )


def warn_of_drops(
    history: Sequence[Contents], targets: Sequence[BundledTarget], assets: Assets, observer: Observer
) -> None:
    """Warn of whatever the base bundle has and this delta drops."""
    hint = "To keep them and add to them, use --add."
    for bundled in targets:
        name, now = bundled.closure.target.name, {package.name for package in bundled.closure.packages}
        before = earlier_targets(history, bundled.closure.target)
        if gone := [package for last in before[-1:] for package in last.closure.packages if package.name not in now]:
            is_by_chance = any(package.requested and package.name not in bundled.closure.excluded for package in gone)
            names = some_of([package.name for package in sorted(gone, key=lambda package: not package.requested)], 10)
            observer.warn(
                f"{name}: this delta drops {counted(len(gone), 'package')} of its base bundle, which install.py "
                f"--sync would remove: {names}" + (f". {hint}" if is_by_chance else "")
            )
    for last in [earlier for earlier in history if earlier.targets][-1:]:
        names_now = {bundled.closure.target.name for bundled in targets}
        had = Assets(tuple(item for item in last.assets.items if not item.targets or names_now & set(item.targets)))
        dropped = (name for kind, old in by_kind(had) for name in kind.dropped(old, kind.select(assets)))
        if named := [*dict.fromkeys(dropped)]:
            observer.warn(f"this delta drops other files of its base bundle: {some_of(named, 10)}. {hint}")


def warn_of_other_bytes(history: Sequence[Contents], targets: Sequence[BundledTarget], observer: Observer) -> None:
    for bundled in targets:
        for _, package in bundled.files():
            file = package.file
            known = {sha256 for earlier in history for sha256 in earlier.hashes_of(file.filename)}
            if known and file.sha256 and file.sha256 not in known:
                if package.source and earlier_builds(history, package.source):
                    cure = (
                        "it was rebuilt, because no --since bundle contains that build. A mirror keeps its existing "
                        "copy"
                    )
                else:
                    cure = (
                        "a mirror or an index that has the earlier file may reject it. Use a new version number for a "
                        "changed package"
                    )
                observer.warn(f"{file.filename} has a different hash in the base bundle; {cure}")


def cut_to_delta(
    staging: Staging,
    history: Sequence[Contents],
    targets: Sequence[BundledTarget],
    assets: Assets,
    signature: bytes | None,
    observer: Observer,
) -> dict[str, str]:
    """Turn a staged whole bundle, whose signature this is, into a delta. Returns what was left out."""
    omitted = crossed_before(history, targets, staging.sums)
    for name in assets.lists:
        omitted.pop(name, None)
    for item in _new_to_a_target(history, targets, assets):
        omitted.pop(item.path, None)
    fetch_kept(history, {staging.folder / name: sha256 for name, sha256 in staging.sums.items() if name not in omitted})
    packed = {
        name: staging.sums[name] for name in sorted(staging.sums) if name.startswith((INSTALLER_CODE, "README.txt"))
    }
    listed = omitted
    if (staging.folder / MANIFEST).stat().st_size > LONG_MANIFEST:
        packed[MANIFEST] = staging.sums[MANIFEST]
        named = files_in(json.loads((staging.folder / MANIFEST).read_bytes()))
        listed = {name: sha256 for name, sha256 in omitted.items() if name not in named}
    code = io.BytesIO()
    write_zip(code, ((name, staging.folder / name) for name in packed), zipfile.ZIP_DEFLATED)
    readme = (staging.folder / "README.txt").read_bytes()
    for name in (*omitted, *packed):
        staging.discard(name)
    record = {
        "format": DELTA_FORMAT,
        "format_version": DELTA_FORMAT_VERSION,
        # With their own bases, so that one from far back is known to be older.
        "since": sorted({digest for earlier in history for digest in earlier.digests | earlier.bases}),
        "omitted": dict(sorted(listed.items())),
        "packed": packed,
        "signature": signature and signature.decode("ascii"),
    }
    staging.write("README.txt", _NOTICE.encode() + readme)
    if MANIFEST in packed:
        pointer = {"format": FORMAT, "format_version": FORMAT_VERSION, IS_PACKED: PACKED, "targets": []}
        staging.write(MANIFEST, json.dumps(pointer, indent=1) + "\n")
        observer.warn(f"this delta's long {MANIFEST} is packed in {PACKED}. Keep the delta itself for the next --since")
    staging.write(PACKED, code.getvalue())
    staging.write(DELTA, json.dumps(record, indent=1) + "\n")
    return omitted


def _new_to_a_target(history: Sequence[Contents], targets: Sequence[BundledTarget], assets: Assets) -> Iterator[Asset]:
    """Yield those of a target whose servers have had no bundle."""
    for target in (bundled.closure.target for bundled in targets):
        if all(earlier.targets for earlier in history) and not earlier_targets(history, target):
            yield from assets.for_target(target.name).items
