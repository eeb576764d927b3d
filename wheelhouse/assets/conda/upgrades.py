"""What -P means for conda packages."""

from collections.abc import Iterable, Iterator

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelhouse.contents.assets import Asset
from wheelhouse.job.options import BundleOptions


def names_of(item: Asset) -> Iterator[str]:
    """Yield the names that -P takes for a package: its own, and those of the Python packages in it."""
    yield canonicalize_name(item.name)
    yield from (canonicalize_name(one.name) for one in (item.conda.distributions if item.conda else ()))


def upgrades_of(options: BundleOptions, known: Iterable[Asset]) -> dict[str, str]:
    """Return each name that may move, with its range of versions or "". `known` are the earlier packages."""
    ranges = {one.name: str(one.specifier) for one in map(Requirement, options.upgrade_packages)}
    for item in known:
        for name in names_of(item):
            if item.conda and name in ranges:
                ranges.setdefault(canonicalize_name(item.name), ranges[name])
    return ranges
