"""The members that assets add to a bundle, named so that any file system on the way can store them."""

import re
from dataclasses import dataclass, field

from wheelhouse.contents.assets import Asset, Assets, PackedPython, System
from wheelhouse.model.records import Fetched

_UNPORTABLE = re.compile(
    r'[\x00-\x1f\x7f<>:"\\|?*]|[. ](?=/|$)|(?i:(?<=/)(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:[./]|$)).)'
)


def portable(path: str) -> str:
    return _UNPORTABLE.sub(lambda match: f"%{ord(match[0]):02X}", path)


def folders_of(path: str) -> list[str]:
    return [path[: match.start()] for match in re.finditer("/", path)]


@dataclass(slots=True)
class AssetSet:
    files: dict[str, Fetched] = field(default_factory=dict)  # by member
    texts: dict[str, str] = field(default_factory=dict)
    items: list[Asset] = field(default_factory=list)
    systems: list[System] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    _by_hash: dict[str, str] = field(default_factory=dict)
    libraries: dict[str, dict[str, str]] = field(default_factory=dict)
    _taken: dict[str, str] = field(default_factory=dict)  # in lower case, to the member or folder as it is spelt

    @property
    def cargo(self) -> Assets:
        return Assets(
            tuple(dict.fromkeys(self.items)), tuple(self.systems), tuple(dict.fromkeys(self.gaps)), self.libraries
        )

    def add(self, path: str, fetched: Fetched) -> str:
        """Returns its member: `path` or, where other content has that name, the same name in a further folder."""
        top, _, rest = portable(path).partition("/")
        member, number = f"{top}/{rest}", 1
        while not self._is_free(member, fetched):
            number += 1
            member = f"{top}/more-{number}/{rest}"
        self.files[member] = fetched
        self._taken |= {name.casefold(): name for name in (member, *(f"{folder}/" for folder in folders_of(member)))}
        return member

    def add_once(self, path: str, fetched: Fetched) -> str:
        """For what the installer puts in place by its record, so that one member can serve several names."""
        if fetched.sha256 not in self._by_hash:
            self._by_hash[fetched.sha256] = self.add(path, fetched)
        return self._by_hash[fetched.sha256]

    def add_python(self, python: PackedPython) -> None:
        self.items.append(python.asset)
        self.files[python.asset.path] = Fetched(python.path, python.asset.sha256, python.asset.size)

    def _is_free(self, member: str, fetched: Fetched) -> bool:
        if member in self.files:
            return self.files[member].sha256 == fetched.sha256
        folders = folders_of(member)
        if any(name.casefold() in self._taken for name in (member, f"{member}/", *folders)):
            return False
        return all(self._taken.get(f"{folder}/".casefold(), f"{folder}/") == f"{folder}/" for folder in folders)
