"""Describes an rpm file that no manifest lists, as in a mirror or a plain folder."""

import re
from pathlib import Path

from wheelhouse.assets.rpm.header import read_header
from wheelhouse.contents.assets import Asset, Assets, System
from wheelhouse.host.hashing import measure


def describe_rpm(path: Path, member: str) -> Assets:
    """Raises InputError. In a mirror, the folder's name gives the system, for example rpms/rocky9-x86_64."""
    file = measure(path)
    header = read_header(file, path)
    package = header.package
    item = Asset(
        "rpm",
        package.name,
        member,
        file.sha256,
        file.size,
        targets=("folder",),
        version=str(package.evr),
        architecture=package.arch,
        licence=header.licence,
        source_package=package.source,
        vendor=package.vendor,
    )
    release = re.match(r"rpms/([a-z]+)([\d.]+)-", member)
    systems = (System("folder", release[1], release[2], package.arch, (), "", "rpm"),) if release else ()
    return Assets((item,), systems)
