"""The install record: in each package's .dist-info, which file of a bundle it came from.

As one of the package's own files, it is swapped and rolled back with it, and goes if pip replaces the package.
"""

import json
import os

from ..bundle.records import TEXT, parse_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RECEIPT = "wheelhouse.json"
_FORMAT, _VERSION = "wheelhouse-receipt", 2


def render_receipt(package):
    # type: (dict[str, Any]) -> bytes
    """For a package as the manifest has it."""
    receipt = {key: package[key] for key in ("name", "version", "sha256")}
    # Version 2 adds `built_from`. A receipt without it stays version 1, which the installers of older bundles read.
    receipt.update(format=_FORMAT, format_version=1, file=package["path"].split("/")[-1])
    source = package.get("source") or {}
    if source.get("kind") == "sdist" and source.get("sha256") not in (None, package["sha256"]):
        receipt.update(format_version=_VERSION, built_from=source["sha256"])
    return (json.dumps(receipt, sort_keys=True) + "\n").encode("ascii")


def read_receipt(info):
    # type: (str) -> dict[str, Any] | None
    path = os.path.join(info, RECEIPT)
    try:
        with open(path, "rb") as file:
            return parse_record(file.read(), path, _FORMAT, _VERSION, {"sha256": TEXT})
    except EnvironmentError:
        return None
