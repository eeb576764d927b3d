"""What wheels hold, read once for all that ask."""

import os
import re
import zipfile

from .failure import Failure
from .filenames import from_utf8

_listings = {}  # type: dict[tuple[str, int, float], Listing]


class Listing(object):
    def __init__(self, archive):
        # type: (zipfile.ZipFile) -> None
        self.members = [(member.filename, member.file_size) for member in archive.infolist()]
        described = [name for name, _ in self.members if name.endswith(".dist-info/WHEEL") and name.count("/") == 1]
        self.is_pure = False
        self.commands = []  # type: list[str]
        if described:
            with archive.open(described[0]) as file:
                self.is_pure = bool(re.search(b"(?im)^Root-Is-Purelib: *true", file.read(2**16)))
            points = described[0][: -len("WHEEL")] + "entry_points.txt"
            if any(name == points for name, _ in self.members):
                with archive.open(points) as file:
                    sections = re.findall(
                        r"(?s)\[(?:console|gui)_scripts\](.*?)(?:\n\s*\[|$)", from_utf8(file.read(2**20))
                    )
                self.commands = re.findall(r"(?m)^\s*([^\s=#]+)\s*=", "\n".join(sections))


def listing_of(wheel):
    # type: (str) -> Listing
    key = wheel, os.path.getsize(wheel), os.path.getmtime(wheel)
    if key not in _listings:
        try:
            with zipfile.ZipFile(wheel) as archive:
                _listings[key] = Listing(archive)
        except Exception as error:  # zipfile and its codecs raise many kinds
            raise Failure("%s is not a wheel; nothing was changed" % wheel, [str(error)], "Create the bundle again.")
    return _listings[key]
