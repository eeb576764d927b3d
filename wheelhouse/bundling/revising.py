"""What `--add` and `--fix` do to a resolution, once it has started."""

import contextlib
import functools
from collections.abc import Sequence

from packaging.version import Version

from wheelhouse.contents.forms import Contents
from wheelhouse.contents.history import installed_before, latest, read_history
from wheelhouse.errors import BundleError, WheelhouseError
from wheelhouse.host.text import some_of
from wheelhouse.inputs.requirements.line import name_in
from wheelhouse.job.options import LockOptions
from wheelhouse.model.records import Closure, Listing, Package
from wheelhouse.observer import Observer
from wheelhouse.planning.base_files import with_sources
from wheelhouse.planning.resolution import Resolution


def revise(resolution: Resolution, options: LockOptions, history: Sequence[Contents], observer: Observer) -> None:
    if options.add or options.fix:
        resolution.annotations.append(functools.partial(_without_namesakes, resolution, history or _replaced(options)))
    if options.add:
        resolution.annotations.append(functools.partial(with_sources, history))
    if history:
        resolution.annotations.append(functools.partial(_warn_of_version_changes, history, options, observer))
    if options.fix:
        from wheelhouse.auditing.advisories.database import read_database
        from wheelhouse.auditing.advisories.fixing import fix_all
        from wheelhouse.auditing.advisories.locating import job_advisories

        fix_all(resolution, read_database(job_advisories(options, observer), None), observer)


def _replaced(options: LockOptions) -> list[Contents]:
    with contextlib.suppress(WheelhouseError):  # there is none yet, or it is damaged
        return read_history([options.output] if options.output else [])
    return []


def _without_namesakes(resolution: Resolution, history: Sequence[Contents], closure: Closure) -> Closure:
    """Keep private packages from being replaced by index packages of the same name.

    These commands are short, and the private index is easily left out of them.

    Another index has the same project only if it also lists the file that was taken before.
    """
    catalog = next(catalog for catalog in resolution.catalogs if catalog.rules.target == closure.target)
    before, problems = installed_before(history, closure.target), []
    for package in (package for package in closure.packages if package.name in before):
        old, listing = before[package.name], catalog.listing(package.name)
        index = package.file.index or _index_of_source(package, listing)
        if index not in (None, old.file.index) and not lists_file(listing, old):
            origin = old.file.index or "a source, a folder or the mirror"
            problems.append(f"{package.name} came from {origin}, and {index} does not have its {old.file.filename}")
    if problems:
        hint = (
            "Pass the same index options as before, or --exclude the packages that the server already has. To change "
            "the index, run once without --add and --fix."
        )
        raise BundleError("these may be unrelated packages with the same names (dependency confusion)", problems, hint)
    return closure


def _index_of_source(package: Package, listing: Listing) -> str | None:
    source = package.source
    files = listing.files(Version(package.version), source.filename.__eq__) if source else []
    return next((file.index for file in files), None)


def lists_file(listing: Listing, old: Package) -> bool:
    """Whether it has that very file, or the sdist of which it was built."""
    files = [file for file in listing.files(Version(old.version)) if file.index]
    if old.source and old.source.kind == "sdist" and old.source.sha256:
        return any(file.sha256 in (None, old.source.sha256) for file in files if not file.is_wheel)
    if any(file.filename == old.file.filename for file in files):
        return any(None in (file.sha256, old.file.sha256) or file.sha256 == old.file.sha256 for file in files)
    # A list or a folder does not say what a wheel was built of. A release with no wheels has left no other way.
    return old.file.index is None and not old.source and bool(files) and not any(file.is_wheel for file in files)


def _warn_of_version_changes(
    history: Sequence[Contents], options: LockOptions, observer: Observer, closure: Closure
) -> Closure:
    """Warn of each downgrade from the base bundle, which may undo a fix, and of each upgrade that --add causes."""
    before = installed_before(history if options.add else latest(history), closure.target)
    named = {name_in(text) for text in options.upgrade_packages}
    for package in (package for package in closure.packages if package.name in before):
        old, new = Version(before[package.name].version), Version(package.version)
        is_asked = options.upgrade or options.fix or package.requested or package.name in named
        if new < old:
            observer.warn(
                f"{package.name} is downgraded from {old} in the base bundle to {new} ({_askers(package, closure)}). "
                f"If {old} was a security fix, this undoes it"
            )
        elif new > old and options.add and not is_asked:
            observer.warn(f"--add changes {package.name} from {old} to {new}: {_askers(package, closure)}")
    return closure


def _askers(package: Package, closure: Closure) -> str:
    needs = (
        f"{one.name} needs {one.requires[package.name]}" for one in closure.packages if package.name in one.requires
    )
    return some_of([*(f"you asked for {text}" for text in package.requested), *needs])
