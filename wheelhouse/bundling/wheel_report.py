"""All that a bundle needs to know of one wheel, in a form that can be cached or sent between processes."""

import functools
import hashlib
import importlib.util
import sys
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from wheelhouse.version import __version__
from wheelhouse.wheels.metadata import Metadata
from wheelhouse.wheels.reader import open_wheel
from wheelhouse.wheels.refusals import refusals
from wheelhouse.wheels.scan import Scanned, WheelScan, scan_wheel

# All the code that a report depends on. A test compares this with what the scan really imports.
SCANNER_SOURCES = (
    "wheels",
    "targets",
    "model",
    "host",
    "offline/bundle/names.py",
    "offline/system",
    "bundling/wheel_report.py",
)


class WheelReport(Struct, frozen=True):
    raw: bytes
    metadata: Metadata
    files: Mapping[str, int]
    has_refusals: bool  # they are rare, and contain functions, so they are read again and not stored
    scan: WheelScan


def read_report(path: Path, filename: str, early: Scanned) -> WheelReport:
    """Read and check a wheel.

    Raises BadWheelError for a wheel that is damaged, or that no pip would take.
    """
    with open_wheel(path, filename) as wheel:
        wheel.check_installable()
        facts = wheel.raw_metadata, wheel.metadata, wheel.installed_files, bool(refusals(wheel))
        entries = wheel.archive.infolist()
    return WheelReport(*facts, scan_wheel(path, filename, entries, early))


@functools.cache
def scanner_version() -> str:
    """Return a text that changes with the code that makes reports, so that no cached report outlives that code."""
    digest, package = hashlib.sha256(), Path(__file__).parent.parent
    sources = [package / name for name in SCANNER_SOURCES]
    if (elftools := importlib.util.find_spec("elftools")) and elftools.origin:
        sources.append(Path(elftools.origin))  # this file states its version
    for source in sources:
        for path in sorted(source.rglob("*.*")) if source.is_dir() else [source]:
            if path.suffix in (".py", ".toml") and path.is_file():
                digest.update(path.read_bytes())
    return f"{__version__} {digest.hexdigest()} {sys.version}"
