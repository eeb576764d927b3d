"""Reads manifest.json."""

from ..system.failure import Failure
from ..system.filenames import native
from .records import parse_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FORMAT = "wheelhouse-bundle"
FORMAT_VERSION = 3
MANIFEST = "manifest.json"
IS_PACKED = "packed"  # its key in the short manifest.json of a delta whose real one is in tools/packed.zip
IS_STOCK = "stock"  # its key in a bundle for a mirror, whose packages may conflict
ASSETS = "cargo"  # its key for what is not a Python package


def parse_manifest(raw, label):
    # type: (bytes, str) -> dict[str, Any]
    manifest = parse_record(raw, label, FORMAT, FORMAT_VERSION, {"targets": [dict]})
    if manifest is None:
        raise Failure("%s is damaged, or is not a bundle's manifest" % label, hint="Copy the bundle again.")
    if manifest.get(IS_PACKED):
        hint = "Pass the delta itself, or the manifest.json inside its tools/packed.zip."
        raise Failure("%s only points to the packed manifest of a large delta" % label, hint=hint)
    return dict(native(manifest))


def files_in(record):
    # type: (Any) -> dict[str, str]
    """Return every member that some part of a manifest names, with its sha256."""
    found = {}
    if isinstance(record, dict) and isinstance(record.get("path"), str) and record.get("sha256"):
        found[record["path"]] = record["sha256"]
    for part in record.values() if isinstance(record, dict) else record if isinstance(record, list) else ():
        found.update(files_in(part))
    return found
