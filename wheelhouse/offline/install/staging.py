"""Has pip or uv unpack wheels beside the destination, which it neither reads nor changes.

So it cannot leave the destination half-changed, nor choke on the legacy metadata of a package that is there.
"""

import itertools
import os
import re
import stat

from ..environment.inventory import distributions
from ..environment.receipt import RECEIPT, render_receipt
from ..environment.record import hash_of, read_rows, row_for, write_rows
from ..system import trees
from ..system.failure import Failure
from ..system.filenames import rebased
from .bytecode import Compilers
from .overlaps import separate
from .pip_runs import run_pips, share_out
from .pips import as_requirement
from .shebangs import interpreter_of, needs_shell, started_by
from .target_folder import adopt_unpacked
from .uv import Uv

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..environment.destination import Destination
    from .pips import Pips
    from .report import Report

_OPTIONS = "install --quiet --isolated --no-index --no-deps --ignore-installed --no-compile --no-cache-dir"
_HASH = re.compile(r"sha256=[\w-]{43}$")


class _Batch(object):
    """One call of an installer, with a folder of its own. In that, `tree` mirrors the destination's anchor."""

    def __init__(self, destination, folder, wheels):
        # type: (Destination, str, list[tuple[dict[str, Any], str]]) -> None
        self._destination = destination
        self._sites = destination.sites + list(destination.aliases)
        self.wheels = wheels
        if destination.is_flat:  # pip passes over what is in its --target already, such as our bytecode
            place, self.tree = ["--target", folder + "-pip"], folder
        elif os.name == "nt" and not destination.user:  # --root would double the length of each path
            place, self.tree = ["--prefix", folder], folder
        else:
            place = ["--root", folder, "--user"] if destination.user else ["--root", folder]
            self.tree = os.path.join(folder, os.path.splitdrive(destination.anchor)[1].lstrip(os.sep)).rstrip(os.sep)
        self.requirements = [as_requirement(path) for _, path in wheels]
        self.arguments = _OPTIONS.split() + ["--disable-pip-version-check"] + place + self.requirements

    def staged(self, path):
        # type: (str) -> str
        return rebased(path, self._destination.anchor, self.tree)

    def count_begun(self):
        # type: () -> int
        sites = filter(os.path.isdir, map(self.staged, self._sites))
        return len({name for site in sites for name in os.listdir(site) if name.endswith(".dist-info")})

    def unpacked(self):
        # type: () -> list[tuple[dict[str, Any], str]]
        """Return each package with its .dist-info folder."""
        if self._destination.is_flat:
            adopt_unpacked(self.tree + "-pip", self.tree, self._destination)
        sites = [self.staged(site) for site in self._sites]
        infos = {dist.name: dist.info for dist in distributions(sites) if dist.info.endswith(".dist-info")}
        missing = [package["name"] for package, _ in self.wheels if package["name"] not in infos]
        if missing:
            raise Failure("the installer reported success, but did not install these in " + sites[0], missing)
        return [(package, infos[package["name"]]) for package, _ in self.wheels]


def stage(destination, wheels, pips, uv_wheel, work, report, compiled):
    # type: (Destination, list[tuple[dict[str, Any], str]], Pips, str | None, str, Report, bool) -> str
    """Unpack and compile the wheels, dependencies first. Gives a tree that mirrors the destination's anchor."""
    if uv_wheel and wheels and destination.virtual:  # uv can stage no other layout
        scratch = os.path.join(work, "uv")
        os.mkdir(scratch)
        try:
            uv = Uv(uv_wheel, destination.python, scratch)
            batches = _unpack(destination, wheels, pips, uv, scratch, report, compiled)
        except Failure as failure:  # uv is stricter than pip, and asks more of the system
            report.warn("using pip instead of uv: " + "\n".join(failure.problems or [failure.summary]))
            trees.remove(scratch)
        else:
            report.facts["installer"] = "uv"
            return _merged(destination, batches, work)
    report.facts["installer"] = "pip" if wheels else None
    return _merged(destination, _unpack(destination, wheels, pips, None, work, report, compiled), work)


def _unpack(destination, wheels, pips, uv, work, report, compiled):
    # type: (Destination, list[tuple[dict[str, Any], str]], Pips, Uv | None, str, Report, bool) -> list[_Batch]
    shares = {} if uv else share_out([path for _, path in wheels], compiled)
    by_role = {}  # type: dict[str, dict[int, list[_Batch]]]
    batches = []  # type: list[_Batch]
    for role, group in _groups(wheels, pips):
        for share in sorted({shares.get(path, 0) for _, path in group}):
            part = [(package, path) for package, path in group if shares.get(path, 0) == share]
            batches.append(_Batch(destination, os.path.join(work, str(len(batches))), part))
            by_role.setdefault(role, {}).setdefault(share, []).append(batches[-1])
    compilers = Compilers(destination.python, work)

    def measure():
        # type: () -> str
        unpacked = "%d of %d wheels unpacked" % (sum(batch.count_begun() for batch in batches), len(wheels))
        return unpacked + (", %d%% compiled" % compilers.percent_done() if compiled else "")

    report.follow(measure)
    try:
        # A new environment's pip compiles itself, if it is ever used.
        own = [(path, batch.tree) for batch in batches for package, path in batch.wheels if not package.get("seed")]
        compilers.begin(own if compiled else [], destination, max(len(set(shares.values())), 1))
        for role in sorted(by_role):
            if uv and role == "pip":
                for batch in by_role[role][0]:
                    uv.unpack(batch.requirements, batch.tree)
            else:
                calls = [[batch.arguments for batch in part] for part in by_role[role].values()]
                run_pips(destination.python, pips.unpacked(role, work), calls, work)
        compilers.use_every_core()
        if destination.is_flat:
            compilers.finish()  # as they write into the folders that are about to be merged
        for batch in batches:
            for package, info in batch.unpacked():
                _finish_package(package, info, destination, compilers.stamp)
        pips.discard(work)
        compilers.finish()
        report.follow(lambda: "%d wheels unpacked" % len(wheels))  # the folders that `measure` counts will move
    finally:
        compilers.stop()
    return batches


def _groups(wheels, pips):
    # type: (list[tuple[dict[str, Any], str]], Pips) -> Iterator[tuple[str, list[tuple[dict[str, Any], str]]]]
    """Cut the wheels into groups, each with the role of its pip. Within a group, the order does not matter."""
    for _, layer in itertools.groupby(wheels, lambda wheel: wheel[0]["layer"]):
        by_role = {}  # type: dict[str, list[tuple[dict[str, Any], str]]]
        for wheel in layer:
            by_role.setdefault(pips.role_for(wheel[0]), []).append(wheel)
        for role in sorted(by_role):
            for group in separate(by_role[role]):
                yield role, group


def _merged(destination, batches, work):
    # type: (Destination, list[_Batch], str) -> str
    tree = os.path.join(work, "new")
    trees.make_folder(tree)
    for batch in batches:
        for alias, site in destination.aliases.items():
            _fold(batch.staged(alias), batch.staged(site))
        trees.move(batch.tree, tree)
    return tree


def _finish_package(package, info, destination, stamp):
    # type: (dict[str, Any], str, Destination, int) -> None
    """Add the receipt, and make the RECORD true: later runs tell damage and edits by it, and wheels do get it wrong."""
    site, folder = os.path.split(info)
    # With this, `pip freeze` would give the path of the stick that the bundle came on, and no version.
    trees.remove(os.path.join(info, "direct_url.json"))
    trees.remove(os.path.join(info, "uv_cache.json"))
    receipt = render_receipt(package)
    with open(os.path.join(info, RECEIPT), "wb") as file:
        file.write(receipt)
    awkward = needs_shell(destination)
    scripts = os.path.normpath(os.path.join(site, os.path.relpath(destination.scripts, destination.sites[0])))
    rows = [row_for(folder + "/" + RECEIPT, receipt)]
    for name, digest, size in read_rows(info):
        path = os.path.join(site, name)
        length = _size_of(path)
        if name == rows[0][0] or length is None:
            continue
        if awkward and name.startswith("..") and interpreter_of(path) == destination.python:
            trees.write_whole(path, started_by(path, destination), flushed=False)
            length = _size_of(path)
        if name.startswith("..") and os.path.normpath(os.path.dirname(path)) == scripts:
            mode = stat.S_IMODE(os.stat(path).st_mode)
            os.chmod(path, mode | (mode & 0o444) >> 2)  # a wheel that was built on Windows marks nothing as executable
        if name.endswith(".py"):
            os.utime(path, (stamp, stamp))
        if name != folder + "/RECORD":
            digest, size = digest if size == str(length) and _HASH.match(digest) else hash_of(path), str(length)
        rows.append([name, digest, size])
    os.remove(os.path.join(info, "RECORD"))  # ext4 writes a file to disk at once if it is renamed over another
    write_rows(info, sorted(rows))


def _size_of(path):
    # type: (str) -> int | None
    """Return the size of a file, or None if it is not a file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _fold(alias, site):
    # type: (str, str) -> None
    if os.path.isdir(alias):
        trees.move(alias, site)
        os.removedirs(os.path.dirname(alias))
