"""The proof that a bundle will install. It trusts only the bundled wheels, not the index or the resolver."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import msgspec

from wheelhouse.bundling.wheel_report import WheelReport
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.layout import carried
from wheelhouse.errors import BundleError
from wheelhouse.host.hashing import sha256_of
from wheelhouse.host.text import some_of
from wheelhouse.model.closure import Rules, walk
from wheelhouse.model.records import Closure, DistFile, Fetched
from wheelhouse.model.specifiers import same_version
from wheelhouse.model.url import local_path
from wheelhouse.targets.tags import ranking_for
from wheelhouse.wheels.metadata import Metadata
from wheelhouse.wheels.reader import open_wheel
from wheelhouse.wheels.refusals import Refusal, refusals, unwritable


class WheelInfo(msgspec.Struct, frozen=True):
    """What a wheel says of itself."""

    raw: bytes
    metadata: Metadata
    files: Mapping[str, int] = {}  # what it installs, with checksums
    refusals: tuple[Refusal, ...] = ()


def check_unchanged(file: DistFile, fetched: Fetched, staged: Path) -> None:
    """Raise if a file changed after it was hashed.

    A file in the user's own folder is hashed first and copied later, and may be written in between.
    """
    if local_path(file.url) and sha256_of(staged) != fetched.sha256:
        raise BundleError(
            f"{file.filename} changed while it was being bundled",
            hint="Wait until the file is completely written, then run the command again.",
        )


def wheel_info(report: WheelReport, path: Path) -> WheelInfo:
    """Complete a wheel's report with the reasons why some pips refuse it. `faults` tells of those."""
    if not report.has_refusals:
        return WheelInfo(report.raw, report.metadata, report.files)
    with open_wheel(path, path.name) as wheel:
        return WheelInfo(report.raw, report.metadata, report.files, refusals(wheel))


def faults(closure: Closure, rules: Rules, wheels: Mapping[str, WheelInfo]) -> list[str]:
    """Return all that would go wrong on the target; `wheels` is keyed by file name."""
    found, ranking = [], ranking_for(closure.target)
    metadata = {package.name: wheels[package.file.filename].metadata for package in closure.packages}
    for package in closure.packages:
        file, own = package.file, metadata[package.name]
        if file.is_wheel and ranking.rank(file.filename) is None:
            found.append(f"{file.filename} is not compatible with the target")
        if own.name != package.name or not same_version(own.version, package.version):
            found.append(f"the metadata of {file.filename} says that it is {own.name} {own.version}")
    found += _refused(closure, wheels)
    reach = walk(rules, metadata)
    layers = {package.name: package.layer for package in closure.packages}
    found += map(str, reach.faults)
    found += [f"nothing needs {name}" for name in metadata if name not in reach.asked]
    found += [
        f"{name} would be installed before {need.name}"
        for name, needs in reach.needs.items()
        for need in needs
        if name in layers and layers.get(need.name, 0) > layers[name]
    ]
    return [f"{closure.target.name}: {fault}" for fault in found]


def absent_assets(assets: Assets, members: Collection[str]) -> list[str]:
    return sorted({*(item.path for item in assets.items), *assets.lists}.difference(members))


def _refused(closure: Closure, wheels: Mapping[str, WheelInfo]) -> Iterator[str]:
    for filename in dict.fromkeys(package.file.filename for _, package in carried(closure.packages)):
        reasons = [refusal.reason for refusal in wheels[filename].refusals if refusal.holds_on(closure.target)]
        if reasons:
            yield f"pip would refuse {filename}, so choose another version: {some_of(reasons)}"
    owners = {path: package.name for package in closure.packages for path in wheels[package.file.filename].files}
    yield from unwritable(owners, closure.target)
