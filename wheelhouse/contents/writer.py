"""Writes a folder of locks, and gives the installer's code as a bundle holds it."""

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from wheelhouse.contents.layout import INSTALLER_CODE
from wheelhouse.contents.pylock import lock_name, render_pylock, source_location
from wheelhouse.errors import BundleError
from wheelhouse.model.job_record import JobRecord
from wheelhouse.model.records import Closure
from wheelhouse.offline.system.renaming import replace

OFFLINE_CODE = Path(__file__).parents[1] / "offline"


def installer_texts() -> Iterator[tuple[str, str]]:
    for source in OFFLINE_CODE.rglob("*.py"):
        name = source.relative_to(OFFLINE_CODE).as_posix()
        yield "install.py" if name == "launcher.py" else INSTALLER_CODE + name, source.read_text(encoding="utf-8")


def write_locks(folder: Path, closures: Sequence[Closure], job: JobRecord) -> tuple[Path, ...]:
    """Write the lock files.

    No lock is replaced until all are written, so that a full disk leaves the old ones as they were.
    """
    locate = functools.partial(source_location, folder=folder)
    locks = {folder / lock_name(closure.target): render_pylock(closure, job, locate) for closure in closures}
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
