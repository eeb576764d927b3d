"""`bundle --dry-run`: the size of a bundle, from what the indexes say of its files."""

import contextlib
import dataclasses
import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wheelhouse.bundling.output.deltas import crossed_before, warn_of_new_targets
from wheelhouse.bundling.output.destination import archive_suffix
from wheelhouse.bundling.output.publishing import Publisher, Shipment
from wheelhouse.bundling.output.volumes import check_count
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.contents.writer import installer_texts
from wheelhouse.errors import FetchError
from wheelhouse.job.network_options import IndexOptions
from wheelhouse.model.records import Closure, DistFile, Package
from wheelhouse.model.url import local_path
from wheelhouse.network.client import Client
from wheelhouse.observer import Observer

_TEXT_PER_PACKAGE = 1400  # bytes in the manifest, the two locks and the lists
_ARCHIVE_PER_MEMBER = {".tar": 768, ".zip": 150, None: 0}


def with_sizes(closures: Sequence[Closure], options: IndexOptions, observer: Observer) -> list[Closure]:
    """Fill in the size of each file.

    An HTML index states no sizes, so each file's server is asked for one byte.
    """
    unsized = {
        package.file.url: package.file
        for closure in closures
        for package in closure.packages
        if package.file.size is None
    }
    with contextlib.closing(Client(options, observer)) as client, ThreadPoolExecutor(8) as pool:
        for place in options.places:
            client.adopt(place)
        sizes = dict(zip(unsized, pool.map(lambda file: _size_of(file, client), unsized.values()), strict=True))

    def sized(package: Package) -> Package:
        size = sizes.get(package.file.url, package.file.size)
        return dataclasses.replace(package, file=dataclasses.replace(package.file, size=size))

    return [dataclasses.replace(closure, packages=tuple(map(sized, closure.packages))) for closure in closures]


def _size_of(file: DistFile, client: Client) -> int | None:
    def attempt() -> int | None:
        with client.get(file.url, {"Range": "bytes=0-0"}) as response:
            if response.status == 200:
                return response.length
            return response.span[1] if response.span else None

    try:
        return path.stat().st_size if (path := local_path(file.url)) else client.retrying(file.url, attempt)
    except (FetchError, OSError):
        return None


def estimate(
    closures: Sequence[Closure],
    tools: Sequence[Mapping[str, Closure]],
    publisher: Publisher,
    options: IndexOptions,
    observer: Observer,
    others: Sequence[Path] = (),
) -> tuple[tuple[Closure, ...], Shipment]:
    """Estimate the size of a bundle.

    `tools` has, for each closure, its tools by role. `others` are files on this host that go in too.
    """
    sized = with_sizes([*closures, *(tool for by_role in tools for tool in by_role.values())], options, observer)
    closures, sized_tools = sized[: len(closures)], iter(sized[len(closures) :])
    targets = [
        BundledTarget(closure, {role: next(sized_tools).packages[0] for role in roles})
        for closure, roles in zip(closures, tools, strict=True)
    ]
    packages = {member: package for bundled in targets for member, package in bundled.files()}
    omitted = None
    if publisher.history:
        warn_of_new_targets(publisher.history, targets, observer)
        hashes = {member: package.file.sha256 or "" for member, package in packages.items()}
        omitted = crossed_before(publisher.history, targets, hashes)
    carried = [package for member, package in packages.items() if member not in (omitted or ())]
    if unsized := [package.file.filename for package in carried if package.file.size is None]:
        observer.warn(f"the estimated size does not include these files, whose size is unknown: {', '.join(unsized)}")
    if sources := [package.name for package in carried if not package.file.is_wheel]:
        observer.warn(
            f"the estimated size counts these as source, and may change when they are built: {', '.join(sources)}"
        )

    code = [text.encode() for _, text in installer_texts()]
    size = sum(package.file.size or 0 for package in carried) + sum(
        path.stat().st_size for path in others if path.is_file()
    )
    size += sum(len(zlib.compress(text) if publisher.history else text) for text in code)
    size += _TEXT_PER_PACKAGE * sum(len(closure.packages) for closure in closures)
    size += _ARCHIVE_PER_MEMBER[archive_suffix(publisher.output)] * (len(carried) + len(code))
    volumes = 0
    if publisher.volume_size:
        check_count(size, publisher.volume_size)
        volumes = -(-size // publisher.volume_size)
    return tuple(closures), Shipment("", size, (), volumes, None if omitted is None else tuple(omitted))
