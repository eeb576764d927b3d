"""The distributions that are installed, read from their folders."""

import csv
import os
import re

from ..system.filenames import from_bytes, native, rebased
from ..system.packages import headers_of, metadata_places, named_by_path, requirements_of
from .receipt import read_receipt
from .record import read_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable


class Distribution(object):
    def __init__(self, info):
        # type: (str) -> None
        self.info = info
        self.site = os.path.dirname(info)
        self.name, version = named_by_path(info)
        self.version = version or native(headers_of(info).get("Version", ["unknown"])[0])  # type: str
        self._files = None  # type: dict[str, str] | None
        self._hashes = {}  # type: dict[str, str]

    def sha256(self):
        # type: () -> str | None
        """Return the hash of the bundle's file that this was installed from."""
        return (read_receipt(self.info) or {}).get("sha256")

    def files(self):
        # type: () -> dict[str, str]
        """Return each file with its recorded size, or "". Empty where whatever installed it kept no list."""
        if self._files is None:
            try:
                base, rows = self.site, read_rows(self.info)
            except (EnvironmentError, csv.Error):
                listed = _lines(os.path.join(self.info, "installed-files.txt"))
                base, rows = self.info, [[name, "", ""] for name in listed if name]
            self._files = {}
            for name, digest, size in rows:
                path = os.path.normpath(os.path.join(base, name))
                self._files[path], self._hashes[path] = size, digest
        return self._files

    def hashes(self):
        # type: () -> dict[str, str]
        """Return each file with its recorded hash, or ""."""
        self.files()
        return self._hashes

    def is_removable(self):
        # type: () -> bool
        """Return whether the distribution can be removed.

        One of ours or pip's that has lost its list is damaged, and has to be replaceable.
        """
        owner = _lines(os.path.join(self.info, "INSTALLER"))
        return bool(self.files()) or (self.info.endswith(".dist-info") and owner in ([], ["pip"], ["uv"]))

    def requirements(self):
        # type: () -> list[str]
        return list(native(requirements_of(self.info, headers_of(self.info))))


def distributions(folders):
    # type: (Iterable[str]) -> list[Distribution]
    """List the installed distributions, in the order in which Python finds them."""
    found = []  # type: list[Distribution]
    for folder in folders:
        found += _without_contents([Distribution(info) for info in metadata_places(folder)])
    return found


def _without_contents(dists):
    # type: (list[Distribution]) -> list[Distribution]
    """Drop the distributions that belong to another.

    Some wheels hold an .egg-info or an .egg, which is then no package of its own.
    """
    wheels = [dist for dist in dists if dist.info.endswith(".dist-info")]
    if len(wheels) == len(dists):
        return dists
    tops = {rebased(path, dist.site, "").split(os.sep)[0] for dist in wheels for path in dist.files()}
    return [dist for dist in dists if dist.info.endswith(".dist-info") or os.path.basename(dist.info) not in tops]


def _lines(path):
    # type: (str) -> list[str]
    try:
        with open(path, "rb") as file:
            return [
                from_bytes(re.sub(b"[\x80-\xff]", b"?", line) if os.name == "nt" else line)
                for line in file.read().replace(b"\0", b"").splitlines()
            ]
    except EnvironmentError:
        return []
