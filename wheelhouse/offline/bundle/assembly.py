"""Makes a whole bundle's folder from a bundle in any form and the bases that it leans on."""

import contextlib
import os

from ..system.failure import Failure
from .names import make_place, place_in
from .opening import Bundle
from .scratch import scratch
from .sums import SUMS, render_sums

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from .members import Members


def locate(bundle, bases):
    # type: (Bundle, list[Bundle]) -> dict[str, tuple[Members, str]]
    """Find which bundle has each member of the complete bundle, and under what name."""
    found = {}
    by_hash = {
        base.sums[name]: (base.members, name) for base in bases for name in base.members.names if name in base.sums
    }
    packed = bundle.delta and bundle.delta.open_packed()
    for name, sha256 in bundle.whole.items():
        if bundle.delta and packed and name in bundle.delta.packed:
            if name in packed.sizes:
                found[name] = (packed, name)
        elif name in bundle.sums and name in bundle.members.sizes:
            found[name] = (bundle.members, name)
        elif sha256 in by_hash:
            found[name] = by_hash[sha256]
    return found


def assemble(folder, sums, sources, link=False):
    # type: (str, dict[str, str], dict[str, tuple[Members, str]], bool) -> None
    """Copy or link the members into a folder.

    Whatever is copied is checked on the way; what is linked is left for the reader to check.
    """
    damage = []
    ranks = {
        holder: {name: rank for rank, name in enumerate(holder.names)}
        for holder in {holder for holder, _ in sources.values()}
    }
    for member in sorted(sources, key=lambda member: ranks[sources[member][0]][sources[member][1]]):
        holder, name = sources[member]
        path = make_place(folder, member)
        if not (link and _linked(holder, name, path)) and holder.copy(name, path) != sums[member]:
            damage.append("changed: %s in %s" % (name, holder.label))
    if damage:
        raise Failure("the bundle is damaged; nothing was changed", damage, "Copy it again.")


@contextlib.contextmanager
def assembled(bundle, bases, near=None):
    # type: (Bundle, list[Bundle], str | None) -> Iterator[tuple[Bundle, frozenset[str]]]
    """Yield the bundle as a folder to install from, and the members that a delta left out and no base has."""
    sources = locate(bundle, bases)
    size = sum(holder.sizes[name] for holder, name in sources.values() if holder.folder is None or os.name == "nt")
    with scratch(size, near) as folder:
        assemble(folder, bundle.whole, sources, link=True)
        with open(os.path.join(folder, SUMS), "wb") as file:
            file.write(render_sums(bundle.whole) if bundle.delta else bundle.listing)
        with _speaking_of(bundle.path, folder), Bundle(folder) as whole:
            yield whole, frozenset(bundle.delta.omitted if bundle.delta else ()) - frozenset(sources)


def _linked(holder, name, path):
    # type: (Members, str, str) -> bool
    if holder.folder is None or os.name == "nt":
        return False
    try:
        os.symlink(place_in(os.path.abspath(holder.folder), name), path)
    except OSError:
        return False
    return True


@contextlib.contextmanager
def _speaking_of(label, folder):
    # type: (str, str) -> Iterator[None]
    """Make failures name the user's file, and not the folder that it was unpacked to."""
    try:
        yield
    except Failure as failure:
        failure.summary, failure.hint = failure.summary.replace(folder, label), failure.hint.replace(folder, label)
        failure.problems = [problem.replace(folder, label) for problem in failure.problems]
        raise
