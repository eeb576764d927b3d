"""The conda packages of a prefix, read from conda-meta. The transaction treats them like Python's own."""

import base64
import binascii
import json
import os

from ..environment.inventory import Distribution, distributions
from ..environment.record import LINK, hash_of
from ..system import trees
from ..system.failure import Failure
from ..system.filenames import from_bytes, from_portable, native, portable, utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

META = "conda-meta"
OURS = "wheelhouse"  # the key of our own notes in a package's record


def label_of(name):
    # type: (str) -> str
    """Return the name in reports and notes. A wheel and a conda package may share a name, as jq does."""
    return "conda:" + name


class CondaPackage(Distribution):
    """`info` is its record, and `root` the prefix or a tree that mirrors it."""

    def __init__(self, info):
        # type: (str) -> None
        self.info, self.site = info, os.path.dirname(info)
        self.root = os.path.dirname(self.site)
        try:
            with open(info, "rb") as file:
                self.record = native(json.loads(file.read().decode("utf-8")))  # type: dict[str, Any]
            self.name, self.version = label_of(self.record["name"]), self.record["version"]
        except (ValueError, KeyError, TypeError):
            raise Failure(info + " is damaged; nothing was changed", hint="Delete it, and install again.")
        self.notes = self.record.get(OURS, {})  # type: dict[str, Any]
        self._files, self._hashes = None, {}

    def sha256(self):
        # type: () -> str | None
        """Return its hash if a bundle installed it."""
        return self.record.get("sha256") if OURS in self.record else None

    def files(self):
        # type: () -> dict[str, str]
        if self._files is None:
            rows = {row["_path"]: row for row in self.record.get("paths_data", {}).get("paths", ())}
            links = self.notes.get("links", {})
            self._files, self._hashes = {self.info: ""}, {self.info: ""}
            for name in self.record.get("files", ()):
                path = os.path.normpath(os.path.join(self.root, from_bytes(utf8(name))))
                self._files[path] = ""
                self._hashes[path] = LINK + links[name] if name in links else _digest(rows.get(name, {}))
            for path, digest in self.generated().items():
                self._files[path], self._hashes[path] = "", digest
        return self._files

    def generated(self):
        # type: () -> dict[str, str]
        """Return the hash of each file that its post-link script made."""
        made = self.notes.get("generated", {})
        return {os.path.join(self.root, from_portable(name)): from_portable(made[name]) for name in made}

    def add_generated(self, paths):
        # type: (Iterable[str]) -> None
        """Record these files as the package's, so that they go and come back with it."""
        made = self.notes.setdefault("generated", {})
        for path in paths:
            digest = LINK + os.readlink(path) if os.path.islink(path) else hash_of(path)
            made[portable(os.path.relpath(path, self.root))] = portable(digest)
        trees.write_whole(self.info, json.dumps(self.record, sort_keys=True).encode("ascii"))
        self._files = None

    def is_removable(self):
        # type: () -> bool
        return True

    def requirements(self):
        # type: () -> list[str]
        return []

    def is_whole(self):
        # type: () -> bool
        own = set(self.files()).difference(self.generated())
        return all(os.path.lexists(path) for path in own if not path.endswith(".pyc"))


def conda_packages(root, only=""):
    # type: (str, str) -> list[CondaPackage]
    """Return all that a prefix has or, with `only`, the one of that name."""
    folder = os.path.join(root, META)
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    names = [name for name in names if only in ("", name.rsplit("-", 2)[0])]
    return [CondaPackage(os.path.join(folder, name)) for name in names if name.endswith(".json")]


def pip_packages(sites, packages):
    # type: (Iterable[str], list[CondaPackage]) -> list[Distribution]
    """Return the distributions in these folders that are no part of a conda package."""
    owned = set()
    for path in (path for package in packages for path in package.files() if "-info" in path or ".egg" in path):
        owned.update([path, os.path.dirname(path), os.path.dirname(os.path.dirname(path))])
    # One that a bundle has put over conda's has our install record.
    return [dist for dist in distributions(sites) if dist.info not in owned or dist.sha256()]


def _digest(row):
    # type: (dict[str, Any]) -> str
    """Return a file's hash as a RECORD spells it, or "" if that is not known."""
    digest = row.get("sha256_in_prefix")
    if not digest or row.get("path_type") == "softlink":
        return ""
    return "sha256=" + from_bytes(base64.urlsafe_b64encode(binascii.unhexlify(digest)).rstrip(b"="))
