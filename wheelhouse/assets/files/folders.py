"""Lists a folder that `--file` names, without what its tools keep in it."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from wheelhouse.errors import InputError
from wheelhouse.host.text import some_of
from wheelhouse.observer import Observer

_TOOL_FOLDERS = {
    ".git",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".ipynb_checkpoints",
    ".tox",
    ".nox",
}


def files_in(top: Path, avoided: Collection[Path], named: Collection[Path], observer: Observer) -> list[Path]:
    """List the files in a folder.

    Warns of what it leaves out, unless that is among the `named` paths, which are included by themselves.
    """
    takes_all, left_out = _is_for_tools(top), []

    def walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        """Walk a folder.

        Links are followed, since a model in a download cache is a folder of links.
        """
        if folder.resolve() in above:
            raise InputError(f"{folder} is a link to one of its parent folders")
        try:
            entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
        except OSError as error:
            raise InputError(f"cannot read {folder}: {error.strerror}") from None
        for entry in entries:
            if Path(os.path.realpath(entry)) in avoided:
                continue
            if not takes_all and _is_for_tools(entry):
                left_out.append(entry)
            elif entry.is_dir():
                yield from walk(entry, (*above, folder.resolve()))
            elif entry.is_file():
                yield entry
            elif entry.exists():
                raise InputError(f"{entry} is not a regular file")
            else:
                raise InputError(f"{entry} is a broken link")

    files = list(walk(top, ()))
    left_out.sort(key=lambda path: path.name == "__pycache__")  # these would crowd out the others
    if names := [path.relative_to(top).as_posix() for path in left_out if path.resolve() not in named]:
        observer.warn(
            f"left out of {top}: {some_of(names, 10)}. These are virtual environments, .git or caches. To include "
            "one, pass it with its own --file"
        )
    return files


def _is_for_tools(path: Path) -> bool:
    if path.name in _TOOL_FOLDERS or os.path.isfile(path / "pyvenv.cfg") or os.path.isdir(path / "conda-meta"):
        return True
    # The model hub's client tags its cache too, and that is the data that the job needs.
    return os.path.isfile(path / "CACHEDIR.TAG") and not any(path.glob("*s--*/snapshots"))
