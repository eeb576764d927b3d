"""From the URL of an sdist, a folder or a git repository to its files. Nothing of the source runs."""

import functools
import os
import shutil
from pathlib import Path
from urllib.parse import parse_qs, quote

from wheelhouse.index.repository import Repository
from wheelhouse.index.simple_api import digests_in
from wheelhouse.job.options import BundleOptions
from wheelhouse.model.records import DistFile, Provenance
from wheelhouse.model.url import filename_in, local_path
from wheelhouse.sources import folders, git
from wheelhouse.sources.context import BuildContext
from wheelhouse.sources.declarations import read_pyproject
from wheelhouse.sources.project import SourceTree
from wheelhouse.sources.trees import Tree, project_in, unpack_sdist


def open_named(url: str, repository: Repository, context: BuildContext) -> tuple[SourceTree, DistFile]:
    """Open a source that the user named.

    With a record of its place, which has a file name only for an sdist.
    """
    plain, _, fragment = url.partition("#")
    subdirectory = parse_qs(fragment).get("subdirectory", [""])[0].strip("/")
    if url.startswith("git+"):
        project = _open_git(git.GitSource.parse(url), subdirectory, repository, context)
        return project, DistFile("", f"git+{project.provenance.url}@{project.provenance.commit}")
    if (path := local_path(plain)) and path.is_dir():
        project = _open_folder(path.resolve(), subdirectory, context)
        return project, DistFile("", project.provenance.url)
    file = DistFile(filename_in(plain), repository.adopt(plain), digests_in(fragment))
    return open_sdist(file, subdirectory, repository, context), file


def open_sdist(file: DistFile, subdirectory: str, repository: Repository, context: BuildContext) -> SourceTree:
    fetched = repository.fetch(file).result()
    root = unpack_sdist(fetched.path, file.filename, context.new_scratch() / "source")
    provenance = Provenance("sdist", file.url, fetched.sha256, subdirectory=subdirectory, filename=file.filename)
    label = file.filename + (f" from {file.index}" if file.index else "")
    place = f"{file.url}#sha256={fetched.sha256}&"
    return SourceTree(_own_tree(root, subdirectory, label, fetched.sha256, place), label, provenance, context)


def _open_git(source: git.GitSource, subdirectory: str, repository: Repository, context: BuildContext) -> SourceTree:
    root, label = context.new_scratch() / "source", repository.masked(source.address)
    commit = git.check_out(source, root, offline=repository.options.offline)
    provenance = Provenance("git", label, commit=commit, ref=source.ref, subdirectory=subdirectory)
    place = f"git+{source.remote.revealed}@{commit}#"
    tree = _own_tree(root, subdirectory, label, commit + git.description(root), place)
    return SourceTree(tree, label, provenance, context)


def _own_tree(root: Path, subdirectory: str, label: str, identity: str, place: str) -> Tree:
    """Return one that lies in a scratch folder. `place` is its URL, up to a subdirectory."""
    project = project_in(root, subdirectory, label)

    def url_of(path: str) -> str:
        return (root / path).as_uri() if (root / path).is_file() else f"{place}subdirectory={quote(path)}"

    copy_to = functools.partial(shutil.copytree, root, symlinks=True)
    return Tree(root, project, list(folders.project_files(project)), f"{identity} {subdirectory}", copy_to, url_of)


def _open_folder(path: Path, subdirectory: str, context: BuildContext) -> SourceTree:
    label, options = str(path), context.options
    project = project_in(path, subdirectory, label)
    bundles = [options.output, *options.since] if isinstance(options, BundleOptions) else []
    skip = {place.resolve() for place in (context.cache.root, *bundles) if place}
    places = [path, *folders.places_outside(project, read_pyproject(project, label))]
    root = Path(os.path.commonpath(places))
    files = list(dict.fromkeys(file for place in places for file in folders.project_files(place, skip)))
    sha256 = folders.folder_digest(root, files)

    def copy_to(copy: Path) -> None:
        folders.copy_files(root, files, copy)
        for place in places:
            git.copy_history(place, copy / place.relative_to(root))

    own = [file for file in files if file.is_relative_to(project)]
    programs = [file.relative_to(root).as_posix() for file in files if file.is_file() and file.stat().st_mode & 0o100]
    identity = f"{sha256} {project.relative_to(root).as_posix()} {[*map(git.description, places)]} {programs}"
    tree = Tree(root, project, own, identity, copy_to, lambda relative: (root / relative).resolve().as_uri())
    return SourceTree(tree, label, Provenance("folder", path.as_uri(), sha256, subdirectory=subdirectory), context)
