"""SHA256SUMS, and what a check against it can find."""

import hashlib
import os
import re

from ..system.failure import Failure
from ..system.filenames import from_utf8, utf8
from .gates import ADVICE, LITTER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

SUMS = "SHA256SUMS"


class Findings(object):
    def __init__(self, digest, files):
        # type: (str, int) -> None
        self.digest = digest
        self.files = files
        self.missing = []  # type: list[str]
        self.changed = []  # type: list[str]
        self.stray = []  # type: list[str]
        self.converted = []  # type: list[str]  # of the changed, those that differ only in their line ends
        self.renamed = {}  # type: dict[str, str]  # of the missing, those that are there in another case

    def damage(self):
        # type: () -> list[str]
        causes = dict.fromkeys(self.converted, " (its line endings were converted)")
        causes.update((name, " (the case of its name was changed: %s)" % self.renamed[name]) for name in self.renamed)
        kinds = (("missing: ", self.missing), ("changed: ", self.changed))
        return [kind + name + causes.get(name, "") for kind, names in kinds for name in names]

    def advice(self):
        # type: () -> str
        return (
            "These files were changed during the transfer. " + ADVICE
            if self.converted or self.renamed
            else "Copy it again."
        )

    def problems(self):
        # type: () -> list[str]
        """Return the damage, and any stray file where pip or the installer might pick it up."""
        return self.damage() + ["stray: " + name for name in self.stray if name.startswith(("wheels/", "tools/"))]


def sha256_of(path):
    # type: (str) -> str
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        for chunk in iter(lambda: file.read(2**20), b""):
            digest.update(chunk)
    return digest.hexdigest()


def parse_sums(raw, label):
    # type: (bytes, str) -> dict[str, str]
    """Return each member's name, with its sha256."""
    sums = {}
    for number, line in enumerate(raw.splitlines(), 1):
        if not re.match(b"[0-9a-f]{64} [ *][^\0]+$", line):
            raise Failure("line %d of %s is damaged" % (number, label), hint="Copy the bundle again.")
        text = from_utf8(line)
        sums[text[66:]] = text[:64]
    return sums


def render_sums(sums):
    # type: (dict[str, str]) -> bytes
    return utf8("".join("%s  %s\n" % (sums[name], name) for name in sorted(sums)))


def strays(bundle, listed):
    # type: (str, dict[str, str]) -> list[str]
    """Return what is in the bundle and not in its list. A folder of strays is named once."""
    folders = {name[:end] for name in listed for end, letter in enumerate(name) if letter == "/"}
    found = []
    for folder in [""] + sorted(folders):
        path = os.path.join(bundle, folder)
        for entry in os.listdir(path) if os.path.isdir(path) else []:
            name = folder + "/" + entry if folder else entry
            is_folder = os.path.isdir(os.path.join(path, entry))
            if name == "wheels" and is_folder and not os.listdir(os.path.join(path, entry)):
                continue  # a bundle with no packages
            name += "/" if is_folder and name not in folders else ""
            harmless = LITTER.search(name) or "__pycache__" in name.split("/")[:-1]
            if name not in listed and name not in folders and name != SUMS and not harmless:
                found.append(name)
    return sorted(found)


def refuse_unsound(members):
    # type: (Iterable[str]) -> None
    """Raise if there are any problems."""
    names = list(members)
    if names:
        hint = "Copy it again. If it is a delta, pass the earlier bundle to --base."
        raise Failure("files in the bundle are missing or changed; nothing was changed", names, hint)
