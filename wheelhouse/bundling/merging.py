"""Makes the whole bundle that a delta stands for. Its manifest is copied unchanged, whatever its version."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.bundling.output import signing
from wheelhouse.bundling.output.destination import check_destination
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.contents.history import oldest_first
from wheelhouse.contents.merging import gather_whole
from wheelhouse.contents.paths import kind_of, open_bundle
from wheelhouse.errors import BundleError
from wheelhouse.job.options import PackingOptions
from wheelhouse.observer import Observer
from wheelhouse.offline.bundle.assembly import assemble
from wheelhouse.offline.bundle.opening import Bundle
from wheelhouse.offline.bundle.sums import render_sums


@dataclass(frozen=True, slots=True)
class MergeResult:
    path: Path
    files: tuple[Path, ...]  # the folder, the archive, or the volumes and their companions
    digest: str
    size: int
    signed: bool
    delta: bool = False  # a delta that was signed or split by itself is still a delta


def merge_bundles(paths: Sequence[Path], destination: Path, options: PackingOptions, observer: Observer) -> MergeResult:
    key = options.sign and signing.find_key(options.sign)
    check_destination(destination, split=options.split is not None)
    with Staging(destination, options.split) as staging:
        with ExitStack() as stack:  # closed before publishing, since the output may be one of them
            places = [*dict.fromkeys(paths)]
            folders = [path for path in places if kind_of(path) == "folder"]
            folders = folders if folders != places else []
            opened = [stack.enter_context(open_bundle(path)) for path in places if path not in folders]
            ordered = oldest_first(opened)
            *bases, newest = (contents.bundle for contents in ordered)
            staging.keep_private(ordered[-1].assets.private_members)
            if (bases or folders) and not newest.delta:
                raise BundleError(
                    f"{newest.path} is a complete bundle, so the other bundles would not be used",
                    hint="Specify a base bundle, then its deltas. To combine two complete bundles, run `wheelhouse "
                    "bundle` with both sets of requirements, or add both to a mirror with `wheelhouse mirror`.",
                )
            stays_delta = bool(newest.delta and not (bases or folders) and (key or options.split))
            if stays_delta:
                signature = _copy_delta(newest, staging, key)
            else:
                observer.stage(f"Merging {len(newest.whole)} files")
                signature = _make_whole(newest, bases, folders, staging, key)
            (staging.folder / "wheels").mkdir(exist_ok=True)
        digest, size = staging.publish(signature)
    return MergeResult(destination, staging.published, digest, size, bool(signature), stays_delta)


def _make_whole(
    newest: Bundle, bases: Sequence[Bundle], folders: Sequence[Path], staging: Staging, key: Path | None
) -> bytes:
    """Stage every file of the whole bundle. Returns its signatures."""
    if missing := gather_whole(newest, bases, folders, staging.folder):
        raise BundleError(
            f"{newest.path} needs files that none of these bundles has",
            [f"missing: {name}" for name in missing],
            "Also specify its base bundle, and every delta in between." if newest.delta else "Copy it again.",
        )
    staging.sums.update(newest.whole)
    earlier = newest.read_signatures() or b""
    if newest.delta:
        earlier = newest.delta.signature.encode() + signing.whole_signatures(earlier)
    return signing.joined(earlier, signing.sign(render_sums(staging.sums), key) if key else b"")


def _copy_delta(bundle: Bundle, staging: Staging, key: Path | None) -> bytes:
    """Stage a delta as it is. Returns its signatures."""
    if missing := sorted(bundle.sums.keys() - bundle.members.sizes.keys()):
        raise BundleError(f"{bundle.path} is damaged", [f"missing: {name}" for name in missing], "Copy it again.")
    assemble(str(staging.folder), bundle.sums, {name: (bundle.members, name) for name in bundle.sums})
    staging.sums.update(bundle.sums)
    earlier = bundle.read_signatures() or b""
    if not key:
        return earlier
    own = signing.joined(earlier, signing.sign(render_sums(bundle.sums), key))
    whole = signing.joined(signing.whole_signatures(earlier), signing.sign(render_sums(bundle.whole), key))
    return own + signing.labelled_as_whole(whole)
