"""Writes what describes a closure: every file of a bundle but its packages and assets, or a folder of locks."""

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from wheelhouse.contents import texts
from wheelhouse.contents.asset_texts import readme_part
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.launchers import launcher_texts
from wheelhouse.contents.layout import INSTALLER_CODE, BundledTarget, wheel_member
from wheelhouse.contents.manifest import render_manifest
from wheelhouse.contents.pylock import lock_name, render_pylock, source_location
from wheelhouse.errors import BundleError
from wheelhouse.model.records import Closure
from wheelhouse.offline.bundle.manifest import MANIFEST
from wheelhouse.offline.system.renaming import replace

OFFLINE_CODE = Path(__file__).parents[1] / "offline"


def bundle_texts(targets: Sequence[BundledTarget], assets: Assets) -> Iterator[tuple[str, str]]:
    """Each member with its text."""
    yield MANIFEST, render_manifest(targets, assets)
    yield "README.txt", texts.render_readme(targets, assets) + readme_part(assets)
    for closure in (bundled.closure for bundled in targets):
        yield lock_name(closure.target), render_pylock(closure, lambda package: {"path": wheel_member(package)})
        yield texts.requirements_name(closure.target), texts.render_requirements(closure)
    yield from installer_texts()
    yield from launcher_texts([bundled.closure.target for bundled in targets], assets)


def installer_texts() -> Iterator[tuple[str, str]]:
    for source in OFFLINE_CODE.rglob("*.py"):
        name = source.relative_to(OFFLINE_CODE).as_posix()
        yield "install.py" if name == "launcher.py" else INSTALLER_CODE + name, source.read_text(encoding="utf-8")


def write_locks(folder: Path, closures: Sequence[Closure]) -> tuple[Path, ...]:
    """No lock is replaced until all are written, so that a full disk leaves the old ones as they were."""
    locate = functools.partial(source_location, folder=folder)
    locks = {folder / lock_name(closure.target): render_pylock(closure, locate) for closure in closures}
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}") for path in locks}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, draft in drafts.items():
            draft.write_bytes(locks[path].encode())
        for path, draft in drafts.items():
            replace(draft, path)
    except OSError as error:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()
        raise BundleError(f"cannot write the locks in {folder}: {error.strerror}") from None
    return tuple(locks)
