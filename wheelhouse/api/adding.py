"""`--add`: joins a job to its bases' packages and other files."""

import dataclasses
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfile

from packaging.requirements import Requirement

from wheelhouse.bundling.output.staging import Staging
from wheelhouse.cache.store import Cache
from wheelhouse.contents.adding import fetch_kept, kept_request, latest, machine_marker
from wheelhouse.contents.assets import Asset, Assets, PackedPython
from wheelhouse.contents.forms import Contents, FolderContents
from wheelhouse.contents.history import copy_earlier
from wheelhouse.contents.layout import ADVISORIES
from wheelhouse.errors import BundleError, ResolutionError
from wheelhouse.job.options import BundleOptions
from wheelhouse.model.records import Closure, Line, Package
from wheelhouse.model.url import Url, is_remote, local_path
from wheelhouse.observer import Observer
from wheelhouse.offline.bundle.bazelrc import BAZELRC
from wheelhouse.planning.job import Job

_ALL_OF_IT = "--add resolves every project of a mirror or folder as one set. To carry only what is new, leave it out."
_NOT_ASSETS = ("", "tools", "wheels", "sources", "build")


@contextmanager
def added_to(history: Sequence[Contents], job: Job[BundleOptions]) -> Iterator[Job[BundleOptions]]:
    """The job with all that its bases asked for. The files that no index gave them last as long as the block."""
    if not job.options.add:
        yield job
        return
    with tempfile.TemporaryDirectory(prefix="wheelhouse-") as scratch:
        base = kept_request(history, job.targets, no_deps=job.request.no_deps)
        base = dataclasses.replace(base, constraints=tuple(_own_files(history, job.options, Path(scratch))))
        request = dataclasses.replace(job.request, base=base)
        pythons = _pythons(history, Path(scratch)) if job.stand_in or job.options.build_in else {}
        options = _kept_options(history, job.options, Path(scratch))
        try:
            yield dataclasses.replace(job, request=request, options=options, pythons=pythons)
        except ResolutionError as error:
            if not latest(history):
                error.hint = f"{error.hint}\n{_ALL_OF_IT}".strip()
            raise


def _pythons(history: Sequence[Contents], scratch: Path) -> dict[str, PackedPython]:
    """By target. A source must be built with the Python that will run it."""
    packed = [PackedPython(item, scratch / item.path) for base in latest(history) for item in base.assets.of("python")]
    fetch_kept(history, {python.path: python.asset.sha256 for python in packed})
    return {target: python for python in packed for target in python.asset.targets}


def _packages(history: Sequence[Contents]) -> list[Package]:
    return [package for base in latest(history) for bundled in base.targets for package in bundled.closure.packages]


def _kept_options(history: Sequence[Contents], options: BundleOptions, scratch: Path) -> BundleOptions:
    bases = latest(history)
    folders = (path.parent for base in history if isinstance(base, FolderContents) and not bases for path in base.files)
    # System packages are one closure, so new ones are resolved together with the old.
    systems = [system for base in bases for system in base.assets.systems]
    debs = [name for system in systems if options.apt and system.manager != "rpm" for name in system.wanted]
    rpms = [name for system in systems if options.rpm and system.manager == "rpm" for name in system.asked]
    own = {item.path: item.sha256 for base in bases for item in base.assets.of("rpm") if item.path in rpms}
    fetch_kept(history, {scratch / member: sha256 for member, sha256 in own.items()})
    rpms = [str(scratch / name) if name in own else name for name in rpms]
    return dataclasses.replace(
        options,
        find_links=(*options.find_links, *(Url(folder.absolute().as_uri()) for folder in dict.fromkeys(folders))),
        build_on_server=(*options.build_on_server, *(package.name for package in _packages(history) if package.build)),
        installer="uv" if any("uv" in one.tools for base in bases for one in base.targets) else options.installer,
        apt=(*debs, *options.apt),
        rpm=(*rpms, *options.rpm),
    )


def _own_files(history: Sequence[Contents], options: BundleOptions, scratch: Path) -> Iterator[Line]:
    """A constraint for each package that no index gave, so that none is looked for there by its name."""
    offered = _offered(options.find_links)
    packages, markers, origins = dict[Path, Package](), dict[Path, str](), dict[str, set[tuple[str, bool]]]()
    for closure in (bundled.closure for base in latest(history) for bundled in base.targets):
        for package in closure.packages:
            origins.setdefault(package.name, set()).add((package.version, is_own := _is_own(package, offered)))
            if is_own:
                path = scratch / str(len(packages)) / package.file.filename
                packages[path], markers[path] = package, f"; {machine_marker(closure.target)}"
    wanted = {path: package.file.sha256 or "" for path, package in packages.items()}
    found, cache = copy_earlier(history, wanted), Cache(options.cache_folder)
    for path, package in packages.items():
        if path not in found and not options.no_cache_dir and (cached := cache.get(wanted[path])):
            path.parent.mkdir(exist_ok=True)
            found.add(Path(copyfile(cached.path, path)))
        if url := f"{path.as_uri()}#sha256={wanted[path]}" if path in found else _last_resort(package):
            marker = markers[path] if len(origins[package.name]) > 1 else ""  # where the targets differ on it
            yield Line(Requirement(f"{package.name}=={package.version}{marker}"), "--add", url=url)


def _last_resort(package: Package) -> str | None:
    """Where no base carries it. A lock says where its file lies; a delta names a member that it has not."""
    source = package.source
    if source and source.kind == "git":
        within = f"#subdirectory={source.subdirectory}" if source.subdirectory else ""
        return f"git+{source.url.removeprefix('git+')}@{source.commit}{within}"
    return None if _is_remote_sdist(package) else package.file.url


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
    """The projects that --find-links has. None where a page may have any."""
    paths = [local_path(url.plain) for url in find_links]
    if not all(path and path.suffix != ".html" for path in paths):
        return None
    return {package.name for path in paths if path for package in FolderContents(path, Observer()).loose}


def with_sources(history: Sequence[Contents], closure: Closure) -> Closure:
    """A file that was taken from a base is still what was built from that base's source."""
    sources = {package.file.sha256: package.source for package in _packages(history) if package.file.sha256}
    packages = (
        dataclasses.replace(package, source=sources.get(package.file.sha256 or "") or package.source)
        for package in closure.packages
    )
    return dataclasses.replace(closure, packages=tuple(packages))


def with_kept_assets(history: Sequence[Contents], job: Job[BundleOptions], new: Assets, staging: Staging) -> Assets:
    """The bases' other files stay behind, so only their records and hashes are needed."""
    for base in reversed(latest(history)) if job.options.add else ():
        old, renewed = base.assets, {system.target for system in new.systems}
        known = {_identity(item) for item in new.items}
        replaced = {item for item in old.of("deb", "rpm") if renewed.issuperset(item.targets)}
        items = [item for item in old.items if _identity(item) not in known and item not in replaced]
        systems = [system for system in old.systems if system.target not in renewed]
        members = {item.path: item.sha256 for item in items}
        if clashes := [name for name, sha256 in members.items() if staging.sums.get(name, sha256) != sha256]:
            raise BundleError(f"{base.path} has other files under these names", clashes, "Rename the new ones.")
        recorded = {item.path for item in old.items}
        at_the_top = {ADVISORIES, BAZELRC, *(system.index for system in systems)}
        for name, sha256 in base.members.items():
            if sha256 and name not in recorded and (name in at_the_top or _folder_of(name) not in _NOT_ASSETS):
                members[name] = sha256
        staging.sums |= {name: sha256 for name, sha256 in members.items() if name not in staging.sums}
        gaps = tuple(dict.fromkeys((*old.gaps, *new.gaps)))
        new = dataclasses.replace(new, items=(*items, *new.items), systems=(*systems, *new.systems), gaps=gaps)
    return new


def _identity(item: Asset) -> tuple[object, ...]:
    """A new file takes the place of an old one that has the same. A model is replaced whole."""
    return item.kind, item.name if item.kind == "model" else item.label, item.targets


def _folder_of(member: str) -> str:
    return member.partition("/")[0] if "/" in member else ""
