"""Reads the packages of an installed conda prefix. None of its code runs."""

import re
from pathlib import Path

import msgspec

from wheelhouse.inputs.conda.environment import Environment, locked_package
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.model.url import as_url
from wheelhouse.targets.installed import read_installed, site_folders

_METADATA = re.compile(r"site-packages/([^/]+\.(?:dist-info|egg-info|egg))")


class _InstalledPath(msgspec.Struct):
    path: str = msgspec.field(name="_path")
    path_type: str = ""
    sha256_in_prefix: str | None = None
    prefix_placeholder: str | None = None


class _InstalledPaths(msgspec.Struct):
    paths: list[_InstalledPath] = []


class InstalledRecord(msgspec.Struct):
    name: str
    version: str
    build: str
    url: str | None = None
    subdir: str = ""
    sha256: str | None = None
    md5: str | None = None
    license: str | None = None
    depends: list[str] = []
    files: list[str] = []
    paths_data: _InstalledPaths = msgspec.field(default_factory=_InstalledPaths)
    wheelhouse: dict[str, object] | None = None  # our installer's notes


def is_prefix(place: str) -> bool:
    return Path(place).expanduser().joinpath("conda-meta").is_dir()


def installed_records(prefix: Path, reader: Reader) -> dict[Path, InstalledRecord]:
    records = {}
    for path in sorted(prefix.glob("conda-meta/*.json")):
        try:
            records[path] = msgspec.json.decode(path.read_bytes(), type=InstalledRecord)
        except (OSError, msgspec.DecodeError) as error:
            reader.fault(str(path), f"this is not a record of a conda package: {error}")
    return records


def read_prefix(prefix: Path, reader: Reader) -> Environment:
    """Return its conda packages as a lock, and what pip has added as pinned requirements."""
    environment, records = Environment(str(prefix), prefix), installed_records(prefix, reader)
    if not records:
        raise BadInputError("this conda environment has no packages")
    platform = next((record.subdir for record in records.values() if record.subdir not in ("", "noarch")), "")
    for path, record in records.items():
        hashes = {"sha256": record.sha256 or "", "md5": record.md5 or ""}
        with reader.at(str(path)):
            package = locked_package(record.url or "", str(path), prefix, platform, hashes, tuple(record.depends))
            environment.locked.append(package)
    files = (file for record in records.values() for file in record.files)
    owned = {match[1] for file in files if (match := _METADATA.search(file))}
    for name, added in read_installed(site_folders(prefix)).items():
        if Path(added.place).name not in owned:
            url = added.url and as_url(added.url)  # an index may have a stranger's package of that name
            environment.pip_lines.append((0, f"{name} @ {url}" if url else f"{name}=={added.version}"))
    return environment
