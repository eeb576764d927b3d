"""A project folder of the user's, which is only ever read. Builds get a copy."""

import fnmatch
import hashlib
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from wheelhouse.host.hashing import sha256_of
from wheelhouse.model.records import SDIST_SUFFIXES
from wheelhouse.sources.literals import parse_script, strings_in
from wheelhouse.sources.traits import text_of

_LITTER = ("__pycache__", "*.egg-info", ".tox", ".nox", ".*_cache", ".*.wheelhouse", "pylock.*.toml", ".DS_Store")
# Each of these marks a folder as an environment, a cache or a bundle.
_FOREIGN = (("pyvenv.cfg",), ("conda-meta",), ("CACHEDIR.TAG",), ("manifest.json", "SHA256SUMS", "install.py"))
_BACKENDS = ("setuptools", "setuptools_scm", "hatch", "poetry", "pdm", "flit", "maturin", "scikit-build")
_NOT_FOR_BUILDS = {"envs", "group", "dev-dependencies", "scripts"}
_CLIMBS = re.compile(r"""parent\.parent|parents\[1\]|pardir|dirname\(\s*(?:os\.path\.)?dirname|["']\.\.["']""")


def project_files(root: Path, skip: Collection[Path] = ()) -> Iterator[Path]:
    """List the project's files in a fixed order, without .git, build output, environments, bundles or `skip`."""
    if root.is_file():
        yield root
    for folder, names, files in os.walk(root):
        here = Path(folder)
        names[:] = sorted(name for name in names if not _is_foreign(here / name, here == root, skip))
        links = [name for name in names if (here / name).is_symlink()]
        if here == root / "dist":  # earlier builds, perhaps beside the output of JavaScript's tools
            files = [name for name in files if not name.endswith((".whl", ".egg", ".gitignore", *SDIST_SUFFIXES))]
        yield from (here / name for name in sorted([*files, *links]) if not _is_litter(here / name, skip))


def _is_litter(path: Path, skip: Collection[Path]) -> bool:
    return path in skip or any(fnmatch.fnmatchcase(path.name, pattern) for pattern in (".git", *_LITTER))


def _is_foreign(folder: Path, at_top: bool, skip: Collection[Path]) -> bool:
    if _is_litter(folder, skip):
        return True
    if at_top and folder.name == "build" and not (folder / "__init__.py").exists():
        return any(folder.glob("lib*")) or any(folder.glob("bdist.*"))
    return any(all((folder / name).exists() for name in names) for names in _FOREIGN)


def places_outside(project: Path, pyproject: Mapping[str, Any]) -> list[Path]:
    """Return the files and folders beyond the project's own that its build names, as ../README.md."""
    tools = pyproject.get("tool")
    tables = [tools.get(name) for name in _BACKENDS] if isinstance(tools, dict) else []
    stated = list(_strings([pyproject.get("project"), pyproject.get("build-system"), *tables]))
    stated += re.findall(r"\.\./[^\s,]+", text_of(project / "setup.cfg"))
    script = text_of(project / "setup.py")
    literals = [text for text in strings_in(parse_script(script)) if text.strip("./") and len(text) < 200]
    stated += literals
    if _CLIMBS.search(script):
        # A guess, so it takes a whole folder only from the project's own repository.
        exists = os.path.exists if any((parent / ".git").exists() for parent in project.parents) else os.path.isfile
        guesses = (f"../{text}" for text in literals if not os.path.exists(project / text))
        stated += (guess for guess in guesses if exists(project / guess))
    places = {Path(os.path.normpath(project / text)) for text in stated if text == ".." or text.startswith("../")}
    return sorted(place for place in places if os.path.exists(place) and not place.is_relative_to(project))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings([list(pair) for pair in value.items() if pair[0] not in _NOT_FOR_BUILDS])
    elif isinstance(value, list):
        yield from (text for item in value for text in _strings(item))


def folder_digest(root: Path, files: Sequence[Path]) -> str:
    """Return the sha256 of a listing like sha256sum's."""
    digest = hashlib.sha256()
    for file in files:
        for path in project_files(file) if file.is_dir() else filter(Path.is_file, [file]):
            if path.is_file():
                line = f"{sha256_of(path)}  {path.relative_to(root).as_posix()}\n"
                digest.update(line.encode("utf-8", "surrogateescape"))
    return digest.hexdigest()


def copy_files(root: Path, files: Sequence[Path], folder: Path) -> None:
    """Copy the files. A link of either kind would let a build write to the original."""
    for path in files:
        copy = folder / path.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            copy_files(path, list(filter(Path.is_file, project_files(path))), copy)
        elif path.is_file():
            shutil.copy(path, copy)
