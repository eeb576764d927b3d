"""Fetches conda packages, and converts between their records in a bundle, in a channel and in the solver."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import rattler

from wheelhouse.assets.conda.options import without_secrets
from wheelhouse.assets.conda.package_files import Index, Survey, survey
from wheelhouse.assets.conda.solving import Record
from wheelhouse.assets.fetching import Fetcher
from wheelhouse.contents.assets import Asset, CondaFacts
from wheelhouse.errors import FetchError
from wheelhouse.inputs.conda.environment import LockedPackage
from wheelhouse.model.records import Fetched
from wheelhouse.model.url import filename_in, is_remote


@dataclass(frozen=True, slots=True)
class Chosen:
    """A package of the environment."""

    asset: Asset
    fetched: Fetched | None  # None if it stays in the base bundle


def fetch_solved(record: Record, places: Sequence[str], fetcher: Fetcher) -> Chosen:
    """Download a package that the solver selected.

    Its dependencies are the channel's, which may have been corrected since the package was built.
    """
    digests = {"sha256": record.sha256, "md5": record.md5}
    hashes = {name: digest.hex() for name, digest in digests.items() if digest}
    if not hashes:
        raise FetchError(f"the channel lists {record.file_name} with no hash", hint="Index the channel again.")
    fetched, held = _fetch(record.file_name, places, hashes, fetcher)
    listed = Index(record.name.normalized, str(record.version), str(record.build), record.build_number, record.subdir)
    listed.license, listed.depends, listed.constrains = record.license, record.depends, record.constrains
    if held.index:
        listed.noarch, listed.python_site_packages_path = held.index.noarch, held.index.python_site_packages_path
    if record.noarch.python:
        listed.noarch = "python"
    return Chosen(_asset(listed, record.file_name, places[0], fetched, held), fetched)


def fetch_locked(package: LockedPackage, places: Sequence[str], fetcher: Fetcher) -> Chosen:
    filename = filename_in(package.url)
    fetched, held = _fetch(filename, places, package.hashes, fetcher)
    if not held.index:
        raise FetchError(f"{filename} is not a conda package: it has no info/index.json")
    index = held.index
    index.subdir = index.subdir or package.subdir
    if package.depends is not None:
        index.depends = [*package.depends]
    return Chosen(_asset(index, filename, places[0], fetched, held), fetched)


def _fetch(filename: str, places: Sequence[str], hashes: Mapping[str, str], fetcher: Fetcher) -> tuple[Fetched, Survey]:
    strongest = {"sha256": hashes["sha256"]} if "sha256" in hashes else hashes
    fetched = fetcher.fetch(filename, places, strongest)[0]
    return fetched, survey(filename, fetched, fetcher.cache)


def _asset(index: Index, filename: str, url: str, fetched: Fetched, held: Survey) -> Asset:
    facts = CondaFacts(
        build=index.build,
        build_number=index.build_number,
        depends=tuple(index.depends),
        constrains=tuple(index.constrains),
        noarch="generic" if index.noarch is True else index.noarch or "",
        site_packages=index.python_site_packages_path or "",
        distributions=tuple(held.distributions),
        post_link=held.post_link,
        unpacked_size=held.size,
    )
    return Asset(
        "conda",
        index.name.lower(),
        f"conda/{index.subdir}/{filename}",
        fetched.sha256,
        fetched.size,
        sources=(without_secrets(url),) if is_remote(url) else (),
        version=index.version,
        architecture=index.subdir,
        licence=index.license or "",
        libraries=tuple(sorted(held.libraries)),
        conda=facts,
    )


def solver_record(item: Asset, *, with_depends: bool = True) -> Record:
    """Return a package of a base or a lock as a candidate, whether or not a channel still lists it."""
    facts, filename = item.conda or CondaFacts(), item.path.rpartition("/")[2]
    details: dict[str, Any] = {"sha256": bytes.fromhex(item.sha256), "size": item.size}
    if with_depends:
        details |= {"depends": [*facts.depends], "constrains": [*facts.constrains]}
    build = rattler.BuildString(facts.build)
    package = rattler.PackageRecord(item.name, item.version, build, facts.build_number, item.architecture, **details)
    return Record(package, filename, f"file:///bundle/{item.architecture}/{filename}", "file:///bundle/")


def with_request(item: Asset, specs: Sequence[str], *, is_locked: bool) -> Asset:
    """Note what asked for it, for `why` and for --add."""
    facts = dataclasses.replace(item.conda or CondaFacts(), requested=tuple(specs), is_locked=is_locked)
    return dataclasses.replace(item, conda=facts)
