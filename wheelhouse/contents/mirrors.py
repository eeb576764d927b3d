"""Reads a mirror's folder, and the inventory that lists one."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

import msgspec
from packaging.utils import is_normalized_name
from packaging.version import Version

from wheelhouse.contents.records import Machine
from wheelhouse.errors import BundleError
from wheelhouse.host.text import decode, some_of
from wheelhouse.model.specifiers import parse_version
from wheelhouse.offline.bundle.gates import LITTER
from wheelhouse.offline.bundle.members import MAX_TEXT_BYTES
from wheelhouse.offline.bundle.names import is_plain
from wheelhouse.offline.bundle.records import parse_record
from wheelhouse.offline.system.failure import Failure
from wheelhouse.targets.tags import platforms
from wheelhouse.targets.target import Target

MARKER = "mirror.json"
FORMAT = "wheelhouse-mirror"
FORMAT_VERSION = 2
INVENTORY = "# wheelhouse-inventory"
INVENTORY_VERSION = 2
REMOVED = "removed.txt"

Release = tuple[str, Version]  # a project and its version


class MirrorEntry(msgspec.Struct, frozen=True):
    """One published file."""

    place: str  # from the mirror's root
    sha256: str
    size: int
    version: str
    requires_python: str = ""
    metadata_sha256: str | None = None
    built_from: str = ""  # the sha256 of an sdist or a folder, or a commit
    requires: tuple[str, ...] | None = None  # of an sdist, with what builds it, where a bundle told them

    @property
    def filename(self) -> str:
        return self.place.rpartition("/")[2]


class Inventory(msgspec.Struct, frozen=True):
    """A mirror's list."""

    sums: Mapping[str, str]  # each place with its sha256
    removed: set[Release]
    targets: Sequence[str]


class _Hashes(msgspec.Struct):
    sha256: str


class _File(msgspec.Struct, rename="kebab"):
    url: str
    hashes: _Hashes
    size: int
    core_metadata: _Hashes | bool
    version: str = msgspec.field(name="_version")
    built_from: str = msgspec.field(name="_built-from", default="")
    requires: tuple[str, ...] | None = msgspec.field(name="_requires", default=None)
    requires_python: str = ""

    def entry(self, project: str) -> MirrorEntry:
        Version(self.version)
        place = unquote(self.url).removeprefix("../../")
        if not is_plain(place) or place.rpartition("/")[0] != f"packages/{project}":
            raise ValueError(place)
        metadata = self.core_metadata.sha256 if isinstance(self.core_metadata, _Hashes) else None
        facts = self.hashes.sha256, self.size, self.version, self.requires_python
        return MirrorEntry(place, *facts, metadata, self.built_from, self.requires)


class _Project(msgspec.Struct):
    files: list[_File]


class _Marker(msgspec.Struct):
    machines: list[Machine] = []


def is_mirror(root: Path) -> bool:
    """Return whether the folder is a mirror. Raises BundleError for a newer format."""
    if not (root / MARKER).is_file():
        return False
    with (root / MARKER).open("rb") as file:
        raw = file.read(2**20)
    try:
        return FORMAT.encode() in raw and bool(parse_record(raw, f"the mirror {root}", FORMAT, FORMAT_VERSION, {}))
    except Failure as failure:
        raise BundleError(failure.summary, hint=failure.hint) from None


def insist_on_mirror(root: Path) -> None:
    if not is_mirror(root):
        raise BundleError(f"{root} is not a mirror", hint="Make one with: wheelhouse mirror BUNDLE --into DIR")


def render_marker(machines: Sequence[Target]) -> str:
    records = (msgspec.convert(target, Machine, from_attributes=True) for target in machines)
    known = {"machines": [*map(json.loads, sorted(set(map(msgspec.json.encode, records))))]} if machines else {}
    return json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, **known}) + "\n"


def machines_of(root: Path) -> list[Target]:
    """Return the targets of all that was added. None is given unless all are known."""
    try:
        marker = msgspec.json.decode((root / MARKER).read_bytes(), type=_Marker)
    except (FileNotFoundError, msgspec.DecodeError):
        return []
    return [Target("the mirror's machine", **msgspec.structs.asdict(machine)) for machine in marker.machines]


def machine_tag(target: Target) -> str:
    """Return a name for -t that stands for the same machine."""
    kind = "pp" if target.implementation == "pypy" else "cp"
    patch = "" if target.patch is None else f".{target.patch}"
    return f"{kind}{target.python[0]}{target.python[1]}{patch}-{target.abi}-{next(platforms(target))}"


def projects_in(root: Path) -> list[str]:
    return sorted(path.parent.name for path in root.glob("simple/*/index.json") if is_normalized_name(path.parent.name))


def entries_of(root: Path, project: str) -> list[MirrorEntry]:
    path = root / "simple" / project / "index.json"
    try:
        return [file.entry(project) for file in msgspec.json.decode(path.read_bytes(), type=_Project).files]
    except FileNotFoundError:
        return []
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise BundleError(f"{path} is damaged", hint="Delete it, and add that project's bundles again.") from None


def other_places(root: Path) -> list[str]:
    """Return the places of the files that are not Python packages, by name."""
    paths = sorted(root.glob(f"files/{'[0-9a-f]' * 64}/*"), key=lambda path: (path.name, path))
    return [path.relative_to(root).as_posix() for path in paths if not LITTER.search(path.name)]


def removed_from(root: Path) -> set[Release]:
    """Return the releases that --remove took out, and that stay out."""
    path = root / REMOVED
    if not path.is_file():
        return set()
    return _read_lines(path, decode(path.read_bytes()).splitlines(), "Correct or delete those lines.").removed


def render_removed(releases: Iterable[Release]) -> str:
    return "".join(f"removed  {name}=={version}\n" for name, version in sorted(releases))


def render_inventory(inventory: Inventory) -> str:
    head = f"{INVENTORY} {INVENTORY_VERSION}\n# The files in a mirror. Pass this file to --since of stock or bundle.\n"
    targets = "".join(f"target  {name}\n" for name in inventory.targets)
    files = "".join(f"{sha256}  {place}\n" for place, sha256 in sorted(inventory.sums.items()))
    return head + targets + files + render_removed(inventory.removed)


def is_inventory(path: Path) -> bool:
    with path.open("rb") as file:
        return decode(file.read(256)).lstrip().startswith(INVENTORY)


def read_inventory(path: Path) -> Inventory:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise BundleError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MiB")
    lines = decode(path.read_bytes()).lstrip().splitlines()
    if lines[0].removeprefix(INVENTORY).strip() not in map(str, range(1, INVENTORY_VERSION + 1)):
        raise BundleError(
            f"{path} has a newer format version than {INVENTORY_VERSION}, which this wheelhouse reads",
            hint="Use a newer wheelhouse.",
        )
    return _read_lines(path, lines, "Write it again with: wheelhouse mirror --into DIR --list -o FILE")


def _read_lines(path: Path, lines: Iterable[str], hint: str) -> Inventory:
    sums, removed, targets, damaged = {}, set(), [], []
    for number, line in enumerate(map(str.strip, lines), 1):
        if match := re.fullmatch(r"([0-9a-f]{64})\s+((?:packages|files)/[^/]+/[^/]+)", line):
            sums[match[2]] = match[1]
        elif (match := re.fullmatch(r"removed\s+([a-z0-9-]+)==(\S+)", line)) and (version := parse_version(match[2])):
            removed.add((match[1], version))
        elif match := re.fullmatch(r"target\s+([cp]p[\w.-]+)", line):
            targets.append(match[1])
        elif line and not line.startswith("#"):
            damaged.append(str(number))
    if damaged:
        raise BundleError(f"{path} is damaged, at line {some_of(damaged)}", hint=hint)
    return Inventory(sums, removed, targets)


def privacy_mark(sha256: str) -> str:
    """Return the place of the empty file which says that only the mirror's owner may read these bytes."""
    return f"private/{sha256}"
