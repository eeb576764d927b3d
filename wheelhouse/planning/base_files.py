"""`--add`: the packages that no index can give again, so that their files are taken from the bases."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from shutil import copyfile
from typing import TypeVar

import msgspec
from packaging.requirements import Requirement

from wheelhouse.cache.store import Cache
from wheelhouse.contents.forms import Contents, FolderContents
from wheelhouse.contents.history import copy_earlier, latest
from wheelhouse.job.network_options import UNKNOWN_INDEX
from wheelhouse.job.options import BundleOptions, LockOptions
from wheelhouse.model.job_record import is_unrecorded
from wheelhouse.model.records import Closure, Line, Package, Request
from wheelhouse.model.url import Url, filename_in, is_remote, local_path
from wheelhouse.observer import Observer
from wheelhouse.planning.job_lines import machine_marker

R = TypeVar("R", bound=LockOptions)


def with_base_files(
    request: Request, base: Request, history: Sequence[Contents], options: R, scratch: Path
) -> tuple[Request, R]:
    """Return the base with a constraint for each such file, and options under which no index is asked
    for those names.
    """
    folders = (
        []
        if latest(history)
        else [path.parent for one in history if isinstance(one, FolderContents) for path in one.files]
    )
    links = (*options.find_links, *(Url(folder.absolute().as_uri()) for folder in dict.fromkeys(folders)))
    offered = _offered(links)
    recorded = (line for line in (*base.roots, *base.constraints, *base.overrides) if line.recorded)
    places = {line.name: line.recorded.place for line in recorded if line.recorded and line.recorded.place}
    files = tuple(_own_files(history, options, offered, places, scratch))
    # A project that had a place of its own may be needed for the first time now, as on a new target.
    anew = {line.name for line in request.overrides} | {one.name for one in request.roots if one.requirement.specifier}
    barred = [
        name for name in places if offered is not None and name not in offered | anew and not _ties(name, options)
    ]
    index_for = (*((name, UNKNOWN_INDEX) for name in barred), *options.index_for)
    base = msgspec.structs.replace(base, constraints=(*base.constraints, *files))
    return base, dataclasses.replace(options, find_links=links, index_for=index_for)


def _ties(name: str, options: LockOptions) -> list[Url]:
    """Return the indexes to which --index-for ties the project."""
    exact = [url for pattern, url in options.index_for if pattern == name]
    return exact[-1:] or [url for pattern, url in options.index_for if fnmatchcase(name, pattern)]


def _packages(history: Sequence[Contents]) -> list[Package]:
    return [package for base in latest(history) for bundled in base.targets for package in bundled.closure.packages]


def _own_files(
    history: Sequence[Contents],
    options: LockOptions,
    offered: set[str] | None,
    places: Mapping[str, str],
    scratch: Path,
) -> Iterator[Line]:
    """Yield a constraint for each package that no index gave, so that none is looked for there by its name."""
    packages, markers, origins = dict[Path, Package](), dict[Path, str](), dict[str, set[tuple[str, bool]]]()
    for closure in (bundled.closure for base in latest(history) for bundled in base.targets):
        for package in closure.packages:
            is_own = UNKNOWN_INDEX in _ties(package.name, options) or _is_own(package, offered)
            origins.setdefault(package.name, set()).add((package.version, is_own))
            if is_own:
                path = scratch / str(len(packages)) / package.file.filename
                packages[path], markers[path] = package, f"; {machine_marker(closure.target)}"
    wanted = {path: package.file.sha256 or "" for path, package in packages.items()}
    found, cache = copy_earlier(history, wanted), Cache(options.cache_folder)
    uses_cache = isinstance(options, BundleOptions) and not options.no_cache_dir  # a lock would name the copy
    for path, package in packages.items():
        if path not in found and uses_cache and (cached := cache.get(wanted[path])):
            path.parent.mkdir(exist_ok=True)
            found.add(Path(copyfile(cached.path, path)))
        url = path.as_uri() if path in found else _other_copy(package, places.get(package.name, ""))
        marker = markers[path] if len(origins[package.name]) > 1 else ""  # where the targets differ on it
        requirement = Requirement(f"{package.name}=={package.version}{marker}")
        yield Line(requirement, "--add", url=f"{url or path.as_uri()}#sha256={wanted[path]}", is_derived=True)


def _other_copy(package: Package, place: str) -> str | None:
    """Return the URL that the job or a lock gives for the file.

    Its hash is known, so the base gains nothing by naming it.
    """
    for url in (place, package.file.url):
        is_same_file = package.file.sha256 and filename_in(url) == package.file.filename
        if is_same_file and package.file.is_wheel and not is_unrecorded(url):
            return Url(url).plain
    return None


def _is_own(package: Package, offered: set[str] | None) -> bool:
    if package.file.index is not None:
        return False
    if _is_remote_sdist(package):  # only its pin tells a URL that the user gave from an index's
        return package.requested == (f"{package.name}=={package.version}",)
    is_tree = package.source is not None and package.source.kind != "sdist"
    return is_tree or (offered is not None and package.name not in offered)


def _is_remote_sdist(package: Package) -> bool:
    return package.source is not None and package.source.kind == "sdist" and is_remote(package.source.url)


def _offered(find_links: Sequence[Url]) -> set[str] | None:
    """Return the projects that --find-links has. None where a page may have any."""
    paths = [local_path(url.plain) for url in find_links]
    if not all(path and path.suffix != ".html" for path in paths):
        return None
    return {package.name for path in paths if path for package in FolderContents(path, Observer()).loose}


def with_sources(history: Sequence[Contents], closure: Closure) -> Closure:
    """Restore the index or source of each file that was taken from a base bundle."""
    earlier = {package.file.sha256: package for package in _packages(history) if package.file.sha256}
    packages = []
    for package in closure.packages:
        if old := earlier.get(package.file.sha256 or ""):
            file = dataclasses.replace(package.file, index=package.file.index or old.file.index)
            package = dataclasses.replace(package, file=file, source=old.source or package.source)
        packages.append(package)
    return dataclasses.replace(closure, packages=tuple(packages))
