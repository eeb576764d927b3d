"""What `--add` and `--fix` do to a resolution, once it has started."""

import contextlib
import functools
from collections.abc import Sequence

from packaging.version import Version

from wheelhouse.contents.forms import Contents
from wheelhouse.contents.history import installed_before, read_history
from wheelhouse.errors import BundleError, WheelhouseError
from wheelhouse.host.text import some_of
from wheelhouse.inputs.requirements.line import name_in
from wheelhouse.job.options import BundleOptions, LockOptions
from wheelhouse.model.records import Closure, Listing, Package
from wheelhouse.observer import Observer
from wheelhouse.planning.resolution import Resolution


def revise(resolution: Resolution, options: LockOptions, history: Sequence[Contents], observer: Observer) -> None:
    adds = isinstance(options, BundleOptions) and options.add
    if adds or options.fix:
        resolution.annotations.append(functools.partial(_without_namesakes, resolution, history or _replaced(options)))
    if adds:
        from wheelhouse.api.adding import with_sources

        resolution.annotations.append(functools.partial(with_sources, history))
        resolution.annotations.append(functools.partial(_telling_of_moves, history, options, observer))
    if options.fix:
        from wheelhouse.api.advisories import job_advisories
        from wheelhouse.auditing.advisories.database import read_database
        from wheelhouse.auditing.advisories.fixing import fix_all

        fix_all(resolution, read_database(job_advisories(options, observer), None), observer)


def _replaced(options: LockOptions) -> list[Contents]:
    with contextlib.suppress(WheelhouseError):  # there is none yet, or it is damaged
        return read_history([options.output] if options.output else [])
    return []


def _without_namesakes(resolution: Resolution, history: Sequence[Contents], closure: Closure) -> Closure:
    """These commands are short, and the private index is easily left out of them.

    Another index has the same project only if it also lists the file that was taken before.
    """
    catalog = next(catalog for catalog in resolution.catalogs if catalog.rules.target == closure.target)
    before, problems = installed_before(history, closure.target), []
    for package in (package for package in closure.packages if package.name in before):
        old, listing = before[package.name], catalog.listing(package.name)
        index = package.file.index or _index_of_source(package, listing)
        if index not in (None, old.file.index) and not _lists(listing, old):
            origin = old.file.index or "a source, a folder or the mirror"
            problems.append(f"{package.name} came from {origin}, and {index} lacks its {old.file.filename}")
    if problems:
        hint = (
            "Give the index options that you gave before, or --exclude what is inside already."
            " To change the index, leave --add and --fix out once."
        )
        raise BundleError("these may be strangers' packages of the same names", problems, hint)
    return closure


def _index_of_source(package: Package, listing: Listing) -> str | None:
    source = package.source
    files = listing.files(Version(package.version), source.filename.__eq__) if source else []
    return next((file.index for file in files), None)


def _lists(listing: Listing, old: Package) -> bool:
    """Whether it has that very file, or the sdist of which it was built."""
    files = [file for file in listing.files(Version(old.version)) if file.index]
    if old.source and old.source.kind == "sdist" and old.source.sha256:
        return any(file.sha256 in (None, old.source.sha256) for file in files if not file.is_wheel)
    if any(file.filename == old.file.filename for file in files):
        return any(None in (file.sha256, old.file.sha256) or file.sha256 == old.file.sha256 for file in files)
    # A list or a folder does not say what a wheel was built of. A release with no wheels has left no other way.
    return old.file.index is None and not old.source and bool(files) and not any(file.is_wheel for file in files)


def _telling_of_moves(
    history: Sequence[Contents], options: LockOptions, observer: Observer, closure: Closure
) -> Closure:
    """An earlier constraint or fix is not recorded, so a pin that gives way may have had a reason."""
    before = installed_before(history, closure.target)
    named = {name_in(text) for text in (*options.upgrade_packages, *(given.text for given in options.requirements))}
    for package in (package for package in closure.packages if package.name in before.keys() - named):
        old, new = Version(before[package.name].version), Version(package.version)
        if new < old or (new > old and not (options.upgrade or options.fix or package.requested)):
            askers = [
                f"{one.name} needs {one.requires[package.name]}"
                for one in closure.packages
                if package.name in one.requires
            ]
            observer.warn(f"--add moves {package.name} from {old} to {new}: {some_of([*package.requested, *askers])}")
    return closure
