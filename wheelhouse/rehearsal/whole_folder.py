"""Gives a rehearsal the whole bundle as a folder, whatever form it has."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from wheelhouse.cache.store import Cache
from wheelhouse.contents.forms import BundleContents
from wheelhouse.contents.merging import gather_whole
from wheelhouse.contents.paths import kind_of, open_bundle
from wheelhouse.errors import BundleError
from wheelhouse.host.text import some_of
from wheelhouse.offline.bundle.sums import SUMS, render_sums


@contextmanager
def whole_folder(contents: BundleContents, bases: Sequence[Path], cache: Cache) -> Iterator[Path]:
    bundle = contents.bundle
    if bundle.members.folder and not bundle.delta:
        yield contents.path
        return
    with cache.scratch() as folder, ExitStack() as stack:
        stores = [base for base in bases if kind_of(base) == "folder"]
        opened = [stack.enter_context(open_bundle(base)).bundle for base in bases if base not in stores]
        if missing := gather_whole(bundle, opened, stores, folder):
            hint = "It is a delta: pass its base bundle, and every delta in between, to --base."
            raise BundleError(
                f"{contents.path} lacks {some_of(missing)}", hint=hint if bundle.delta else "Copy it again."
            )
        (folder / SUMS).write_bytes(render_sums(bundle.whole))
        yield folder
