"""The versions that an earlier run chose, which a job keeps unless it is told to upgrade."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.version import Version

from wheelhouse.contents.forms import Contents, LockContents
from wheelhouse.contents.history import installed_before, read_history
from wheelhouse.contents.paths import open_contents
from wheelhouse.contents.pylock import lock_name
from wheelhouse.errors import BundleError, FetchError, InputError, WheelhouseError
from wheelhouse.host.hashing import sha256_of
from wheelhouse.index.repository import Repository
from wheelhouse.model.records import Closure, Package
from wheelhouse.model.specifiers import parse_version
from wheelhouse.model.url import is_remote
from wheelhouse.resolve.catalog import Pin
from wheelhouse.targets.target import Target

Pins = Callable[[Target], Mapping[str, Pin]]


def pins_of(output: Path, bases: Sequence[Contents] = ()) -> Pins:
    """Read the pins from the output that is being replaced. A delta's bases override them."""
    replaced: list[Contents] = []
    with contextlib.suppress(WheelhouseError):  # there is none yet, or it is damaged
        replaced = read_history([output])

    def pins(target: Target) -> Mapping[str, Pin]:
        if not bases and (lock := output / lock_name(target)).is_file() and not _is_unedited(lock, replaced):
            return _pins_in(lock)
        # A bundle is replaced whole. A folder of locks gains one, which owes nothing to those of other machines.
        before = [contents for contents in replaced if not isinstance(contents, LockContents) or _has(contents, target)]
        kept = installed_before([*before, *bases], target)
        return {name: pin_of(package) for name, package in kept.items()}

    return pins


def _is_unedited(lock: Path, replaced: Sequence[Contents]) -> bool:
    """Return whether a bundle's lock is unchanged. Its manifest then has the same pins, and is read faster."""
    return any(
        contents.kind == "bundle" and contents.members.get(lock.name) == sha256_of(lock) for contents in replaced
    )


def _has(contents: Contents, target: Target) -> bool:
    """Return whether it has the file, under any name."""
    return any(replace(bundled.closure.target, name=target.name) == target for bundled in contents.targets)


def _pins_in(lock: Path) -> dict[str, Pin]:
    """Read the pins from a lock file's entries, and not from its closure: the user may have edited it."""
    try:
        with open_contents(lock) as contents:
            locks = contents.locks if isinstance(contents, LockContents) else []
    except InputError as error:
        raise BundleError(f"{lock} is not a valid lock", error.problems, "Correct or delete it.") from None
    entries = (entry for read, _ in locks for entry in read.entries)
    pins = {}
    for entry in entries:
        if version := parse_version(entry.version):
            digests = [digest.removeprefix("sha256:") for digest in entry.hashes if digest.startswith("sha256:")]
            has_one_file = len(entry.filenames) == len(digests) == 1
            pins[entry.name] = Pin(version, entry.filenames[0], digests[0]) if has_one_file else Pin(version)
    # A bundle's lock names the wheel that was built, and not its source.
    built = (package for _, closure in locks if closure for package in closure.packages if package.source)
    return pins | {package.name: pin_of(package) for package in built if package.name in pins}


def pin_of(package: Package) -> Pin:
    """Return the pin for a package.

    What was built is known by its sdist. A folder or a repository is expected to change.
    """
    version, source = Version(package.version), package.source
    if source is None:
        return Pin(version, package.file.filename, package.file.sha256)
    return Pin(version, source.filename, source.sha256) if source.kind == "sdist" else Pin(version)


def check_pinned_files(repository: Repository, closure: Closure, kept: Mapping[str, Pin]) -> list[str]:
    """Find each package that has kept its version and not its bytes.

    Raises for a wheel that a server has changed. Returns warnings for the rest, such as the user's own rebuilt files.
    """
    both = [(package, pin_of(package), kept[package.name]) for package in closure.packages if package.name in kept]
    same = [(package, now, was) for package, now, was in both if was.sha256 and was.version == now.version]
    # The job fetches a file that is listed with no sha256 anyway.
    fetched = {
        package.name: repository.fetch(package.file) for package, now, _ in same if now.filename and not now.sha256
    }
    warnings, refused = [], {}
    for package, now, was in same:
        sha256 = fetched[package.name].result().sha256 if package.name in fetched else now.sha256
        if not sha256 or sha256 == was.sha256:
            continue
        place = package.file.index or package.file.url
        hashes = f"sha256:{sha256}, where the pin has sha256:{was.sha256}"
        if now.filename == was.filename and package.file.is_wheel and is_remote(package.file.url):
            refused[package.name] = f"{now.filename} from {place} has {hashes}"
        else:
            change = "has a different hash" if now.filename == was.filename else f"replaces {was.filename}"
            warnings.append(
                f"{package.name} {now.version} is not the file that was pinned: {now.filename} from {place} {change} "
                f"({hashes}). If you did not expect this, find the cause before you install it"
            )
    if refused:
        options = " ".join(f"-P {name}" for name in refused)
        hint = f"A published file should never change. Find the cause. To accept the new file, add {options}"
        raise FetchError("files have changed since an earlier run pinned them", refused.values(), hint)
    return warnings
