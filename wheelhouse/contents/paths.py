"""Says what a path is, checks it and opens it, for every verb."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from wheelhouse.contents.forms import (
    BundleContents,
    Contents,
    FolderContents,
    InventoryContents,
    LockContents,
    ManifestContents,
    MirrorContents,
    pylocks_in,
)
from wheelhouse.contents.layout import INSTALLER_CODE
from wheelhouse.contents.mirrors import is_inventory, is_mirror
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.host.text import decode
from wheelhouse.observer import Observer
from wheelhouse.offline.bundle.manifest import FORMAT, MANIFEST, parse_manifest
from wheelhouse.offline.bundle.members import MAX_TEXT_BYTES
from wheelhouse.offline.bundle.opening import Bundle, is_packed
from wheelhouse.offline.bundle.sums import SUMS
from wheelhouse.offline.system.failure import Failure

Kind = Literal["bundle", "manifest", "inventory", "lock", "folder"]

_WORDS = {
    "manifest": "a manifest alone",
    "inventory": "a list of files",
    "lock": "a lock or other text",
    "folder": "a plain folder or a wheel",
}


def kind_of(path: Path) -> Kind | None:
    """Return what kind of thing is at a path, or None. A file of no other kind counts as a lock file."""
    if path.suffix == ".whl" and path.is_file():
        return "folder"
    if is_packed(str(path)):
        return "bundle"
    if not path.is_dir():
        if not path.is_file():
            return "lock" if path.exists() else None
        return "manifest" if _is_manifest(path) else "inventory" if is_inventory(path) else "lock"
    # A bundle that has lost its manifest must not pass as a plain folder of wheels.
    marks = sum((path / name).exists() for name in (MANIFEST, SUMS, "install.py", INSTALLER_CODE))
    if marks > 1 or _is_manifest(path / MANIFEST):
        return "bundle"
    below = (wheel for wheel in path.glob("*/*.whl") if wheel.parent.name != "dist")  # which a project builds into
    return "lock" if pylocks_in(path) and not (any(path.glob("*.whl")) or any(below)) else "folder"


@contextmanager
def open_contents(
    path: Path, observer: Observer | None = None, *, thorough: bool = False, reports_damage: bool = False
) -> Iterator[Contents]:
    """Open whatever is at a path.

    A bundle's manifest is checked against its hash, unless the caller `reports_damage` itself.

    `thorough` first reads every volume of a split archive.
    """
    kind = kind_of(path)
    if kind is None:
        raise UsageError(f"{path} does not exist")
    with as_bundle_error(), ExitStack() as stack:
        if kind == "bundle":
            bundle = stack.enter_context(Bundle(str(path), thorough))
            if not reports_damage and bundle.check([MANIFEST]).damage():
                stack.enter_context(Bundle(str(path), thorough=True))  # names the volume, where there are volumes
                bundle.insist_intact([MANIFEST])
            yield BundleContents(path, bundle)
        elif kind == "manifest":
            if path.stat().st_size > MAX_TEXT_BYTES:
                raise BundleError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MiB")
            yield ManifestContents(path, parse_manifest(decode(path.read_bytes()).encode(errors="replace"), str(path)))
        elif kind == "inventory":
            yield InventoryContents(path)
        else:
            form = LockContents if kind == "lock" else MirrorContents if is_mirror(path) else FolderContents
            yield form(path, observer or Observer())


@contextmanager
def open_bundle(path: Path, *, thorough: bool = True, reports_damage: bool = False) -> Iterator[BundleContents]:
    """Open a bundle, for a command that needs the files themselves."""
    if kind_of(path) is None:
        raise BundleError(f"{path} does not exist")
    with open_contents(path, thorough=thorough, reports_damage=reports_damage) as contents:
        if not isinstance(contents, BundleContents):
            raise BundleError(f"{path} is not a bundle: it is {_WORDS[contents.kind]}")
        yield contents


@contextmanager
def as_bundle_error() -> Iterator[None]:
    """Turn the installer's failures into the library's errors."""
    try:
        yield
    except Failure as failure:
        raise BundleError(failure.summary, failure.problems, failure.hint) from None


def _is_manifest(path: Path) -> bool:
    """Return whether a file is a manifest, by its content, since it may have any name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if not decode(file.read(64)).lstrip().startswith("{"):
            return False
        file.seek(0)
        return f'"{FORMAT}"' in decode(file.read(MAX_TEXT_BYTES))
