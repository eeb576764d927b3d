"""The members that assets add to a bundle, named so that any file system on the way can store them."""

import dataclasses
import re
from pathlib import Path

import msgspec

from wheelhouse.contents.assets import Asset, Assets, System
from wheelhouse.model.records import Fetched
from wheelhouse.targets.target import Target

_UNPORTABLE = re.compile(
    r'[\x00-\x1f\x7f<>:"\\|?*]|[. ](?=/|$)|(?i:(?<=/)(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:[./]|$)).)'
)


def portable(path: str) -> str:
    return _UNPORTABLE.sub(lambda match: f"%{ord(match[0]):02X}", path)


def folders_of(path: str) -> list[str]:
    return [path[: match.start()] for match in re.finditer("/", path)]


class AssetSet(msgspec.Struct):
    files: dict[str, Fetched] = {}  # by member
    kept: dict[str, str] = {}  # members that stay in the base, each with its sha256
    texts: dict[str, str] = {}
    items: list[Asset] = []
    systems: list[System] = []
    gaps: list[str] = []
    moved: dict[str, Target] = {}  # by name, each target with the Python that was chosen
    builders: dict[str, Path] = {}  # by target, a packed Python that is only for builds
    _by_hash: dict[str, str] = {}
    libraries: dict[str, dict[str, str]] = {}
    _taken: dict[str, str] = {}  # in lower case, to the member or folder as it is spelt

    @property
    def cargo(self) -> Assets:
        return Assets(
            tuple(dict.fromkeys(self.items)), tuple(self.systems), tuple(dict.fromkeys(self.gaps)), self.libraries
        )

    def add(self, path: str, fetched: Fetched) -> str:
        """Add a member, and return its path. If other content has that path, it goes into a subfolder."""
        member = self._free_member(portable(path), fetched.sha256)
        self.files[member] = fetched
        return member

    def add_once(self, path: str, fetched: Fetched) -> str:
        """Add content once, so that one member can serve several names that the installer places by their records."""
        if fetched.sha256 not in self._by_hash:
            self._by_hash[fetched.sha256] = self.add(path, fetched)
        return self._by_hash[fetched.sha256]

    def keep(self, item: Asset) -> Asset:
        """Reserve a member for a file of the base. It gets another name where new bytes have taken its own."""
        member = self._free_member(item.path, item.sha256)
        if member not in self.files:
            self.kept[member] = item.sha256
        return dataclasses.replace(item, path=member)

    def _free_member(self, path: str, sha256: str) -> str:
        top, _, rest = path.partition("/")
        member, number = path, 1
        while not self._is_free(member, sha256):
            number += 1
            member = f"{top}/more-{number}/{rest}"
        self._taken |= {name.casefold(): name for name in (member, *(f"{folder}/" for folder in folders_of(member)))}
        return member

    def _is_free(self, member: str, sha256: str) -> bool:
        if member in self.files:
            return self.files[member].sha256 == sha256
        if member in self.kept:
            return self.kept[member] == sha256
        folders = folders_of(member)
        if any(name.casefold() in self._taken for name in (member, f"{member}/", *folders)):
            return False
        return all(self._taken.get(f"{folder}/".casefold(), f"{folder}/") == f"{folder}/" for folder in folders)
