"""Puts each target's rpms into a bundle, as a repository."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from wheelhouse.assets.asset_set import AssetSet
from wheelhouse.assets.fetching import Fetcher
from wheelhouse.assets.rpm.catalog import RpmCatalog
from wheelhouse.assets.rpm.closure import RpmClosure, rpm_closure
from wheelhouse.assets.rpm.header import Header, read_header
from wheelhouse.assets.rpm.package import Rpm
from wheelhouse.assets.rpm.repodata import REPOMD, render_repodata
from wheelhouse.assets.rpm.repository import RpmRepository
from wheelhouse.assets.rpm.signatures import SignatureCheck
from wheelhouse.assets.rpm.sources import RpmRelease, RpmSource, no_repository, release_of, sources_for
from wheelhouse.assets.rpm.wanted import read_wanted, rules_for
from wheelhouse.contents.assets import Asset, System
from wheelhouse.errors import FetchError, ResolutionError, UsageError
from wheelhouse.host.hashing import measure
from wheelhouse.host.text import some_of
from wheelhouse.host.workers import fetch_all
from wheelhouse.job.options import BundleOptions
from wheelhouse.model.records import Fetched
from wheelhouse.observer import Observer
from wheelhouse.targets.target import Target


@dataclass(frozen=True, slots=True)
class _Request:
    """As in a System."""

    target: str
    wanted: tuple[str, ...]
    unchecked: tuple[str, ...]
    asked: tuple[str, ...]


@dataclass(slots=True)
class _Folder:
    """Targets of one release share a repository."""

    headers: dict[str, Header] = field(default_factory=dict)  # by place in the folder
    modules: dict[str, None] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)
    requests: list[_Request] = field(default_factory=list)


class RpmLoader:
    """Making one checks the options, so that a slip shows before any download."""

    def __init__(self, options: BundleOptions, targets: Sequence[Target], observer: Observer) -> None:
        self._options, self._observer = options, observer
        self._wanted = read_wanted(options.rpm)
        releases = [(target, release_of(target)) for target in targets]
        if self._wanted and not any(release for _, release in releases):
            raise UsageError(
                "--rpm needs a target that is known to use dnf or yum",
                hint="Use -t with a system name, such as rocky9 or amazonlinux2023, or with a probe file.",
            )
        for target in (target for target, release in releases if self._wanted and not release):
            observer.warn(f"{target.name} is not known to use dnf or yum, so it gets none of the --rpm packages")
        self._targets = [
            (target, release, sources_for(release, options.rpm_repos)) for target, release in releases if release
        ]

    def load(self, fetcher: Fetcher, assets: AssetSet) -> None:
        folders: dict[RpmRelease, _Folder] = {}
        for target, release, sources in self._targets:
            self._observer.stage(f"Downloading system packages for {target.name}")
            with contextlib.ExitStack() as stack:
                own, *repositories = (
                    stack.enter_context(
                        contextlib.closing(RpmRepository(source, release, self._options, fetcher.cache, self._observer))
                    )
                    for source in (RpmSource("--rpm-key", gpgkeys=self._options.rpm_keys), *sources)
                )
                catalog = RpmCatalog(repositories, release.arch, target.probe, self._wanted)
                assets.libraries[target.name] = {name: package.name for name, package in catalog.libraries().items()}
                if self._wanted:
                    shared = RpmRelease(release.distribution, release.version, release.arch)
                    self._carry(target, shared, catalog, own, folders.setdefault(shared, _Folder()), assets)
        for release, folder in folders.items():
            _describe(release, folder, assets)

    def _carry(
        self,
        target: Target,
        release: RpmRelease,
        catalog: RpmCatalog,
        own: RpmRepository,
        folder: _Folder,
        assets: AssetSet,
    ) -> None:
        wanted, closure = self._choose(release, catalog)
        packages = sorted((*closure.answer, *closure.alternatives), key=str)
        signatures = SignatureCheck(catalog, own, self._observer)
        asked = self._wanted.names
        for package, (file, header) in zip(
            packages, fetch_all(packages, lambda one: self._fetch(one, catalog)), strict=True
        ):
            place = _place(package, file, folder)
            folder.headers[place] = header
            member = f"{_root(release)}/{place}"
            assets.files[member] = file
            if package in self._wanted.files:
                asked.append(member)
            assets.items.append(
                Asset(
                    "rpm",
                    package.name,
                    member,
                    file.sha256,
                    file.size,
                    targets=(target.name,),
                    version=str(package.evr),
                    architecture=package.arch,
                    licence=header.licence,
                    source_package=header.package.source,
                    vendor=header.package.vendor,
                )
            )
            signatures.add(package, header)
        signatures.refuse_unsigned()
        folder.keys |= {f"keys/{sha256(key.encode()).hexdigest()[:16]}.asc": key for key in signatures.key_texts()}
        folder.modules[catalog.modules.render(packages, catalog.streams)] = None
        folder.requests.append(_Request(target.name, tuple(wanted), tuple(signatures.unchecked), tuple(asked)))
        signatures.warn()
        carried = {
            provided.name.partition("(")[0]: package.name for package in closure.answer for provided in package.provides
        }
        assets.libraries[target.name] |= {name: holder for name, holder in carried.items() if ".so" in name}
        if closure.assumed_files:
            self._observer.warn(
                f"no repository has {some_of(closure.assumed_files)}; {target.name} must have them already"
            )
        if not catalog.pool.installed:
            self._observer.warn(
                f"{target.name} has no probe, so all {len(packages)} rpms are included, even the C library. The "
                "server installs only the missing ones, and stops if that would upgrade a package whose related "
                "packages are not in the bundle"
            )

    def _choose(self, release: RpmRelease, catalog: RpmCatalog) -> tuple[list[str], RpmClosure]:
        try:
            rules = rules_for(self._wanted, catalog.pool, catalog.modules, catalog.streams)
            return [*rules], rpm_closure(catalog.pool, [*rules.values()], trusts_server=catalog.has_unlisted)
        except ResolutionError as error:
            hint = "Check the names, and that --rpm-repo lists all repositories of the release, including updates."
            hint = hint if catalog.homes or self._options.rpm_repos else no_repository(release)
            raise ResolutionError(f"{error.summary} for {release}", error.problems, hint) from None
        except ValueError as error:
            raise FetchError(f"the packages for {release} cannot be read: {error}") from None

    def _fetch(self, package: Rpm, catalog: RpmCatalog) -> tuple[Fetched, Header]:
        assert package.location
        path = self._wanted.files.get(package)
        file = measure(path) if path else catalog.homes[package].fetch(package.location)
        header = read_header(file, path or package.location.href)
        if str(header.package) != str(package):
            raise FetchError(f"{package.location.href} is {header.package}, and its repository lists it as {package}")
        return file, header


def _root(release: RpmRelease) -> str:
    return "rpms/" + _portable(f"{release.distribution}{release.version}-{release.arch}")


def _portable(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.+-]|^\.", "_", name)


def _place(package: Rpm, file: Fetched, folder: _Folder) -> str:
    """Two packages may differ only in their epoch, or in the case of their names."""
    stem = "Packages/" + _portable(f"{package.name}-{package.evr.version}-{package.evr.release}.{package.arch}")
    for place, header in folder.headers.items():
        if header.package.location and header.package.location.checksum == file.sha256:
            return place
    is_taken = f"{stem}.rpm".lower() in map(str.lower, folder.headers)
    return f"{stem}.{file.sha256[:8]}.rpm" if is_taken else f"{stem}.rpm"


def _describe(release: RpmRelease, folder: _Folder, assets: AssetSet) -> None:
    root = _root(release)
    texts = {**render_repodata(folder.headers, "".join(folder.modules)), **folder.keys}
    assets.texts |= {f"{root}/{place}": text for place, text in texts.items()}
    metadata = tuple(f"{root}/{place}" for place in sorted(texts) if place != REPOMD)
    system, index = (release.distribution, release.version, release.arch), f"{root}/{REPOMD}"
    for request in folder.requests:
        assets.systems.append(
            System(request.target, *system, request.wanted, index, "rpm", metadata, request.unchecked, request.asked)
        )
