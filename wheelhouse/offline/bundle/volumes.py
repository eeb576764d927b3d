"""An archive cut into x.tar.001, x.tar.002 and so on, read as one file."""

import bisect
import hashlib
import io
import os
import re

from ..system.failure import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_VOLUMES = 999  # beyond three digits, `cat x.tar.*` would put them in the wrong order


def volume_path(archive, number):
    # type: (str, int) -> str
    return "%s.%03d" % (archive, number)


def companions(archive):
    # type: (str) -> tuple[str, str]
    """Return the checksums and the join script. They are named so that x.tar.* matches only the volumes."""
    stem, suffix = os.path.splitext(archive)
    return "%s-%s.sha256" % (stem, suffix[1:]), "%s-%s-join.py" % (stem, suffix[1:])


def volumes_present(archive):
    # type: (str) -> list[int]
    folder, name = os.path.split(archive)
    entries = os.listdir(folder or ".") if os.path.isdir(folder or ".") else []
    return sorted(int(entry[-3:]) for entry in entries if re.match(re.escape(name) + r"\.(?!000)[0-9]{3}$", entry))


def split_archive(path):
    # type: (str) -> str | None
    """Return the archive's name, if `path` is one of its volumes or is the name itself and only volumes exist."""
    if re.search(r"\.(tar|zip)\.[0-9]{3}$", path, re.IGNORECASE) and not os.path.isdir(path):
        return path[:-4] if volumes_present(path[:-4]) or os.path.exists(companions(path[:-4])[0]) else None
    return path if not os.path.exists(path) and volumes_present(path) else None


def read_checksums(archive):
    # type: (str) -> list[str] | None
    """Return the sha256 of each volume, in order; None where that file did not come along."""
    path = companions(archive)[0]
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        lines = file.read(2**20).decode("utf-8-sig", "replace").strip().splitlines()
    if not lines or not all(re.match(r"[0-9a-f]{64} [ *].*\.%03d$" % n, line) for n, line in enumerate(lines, 1)):
        raise Failure("%s is damaged" % path, hint="Copy it again.")
    return [str(line[:64]) for line in lines]


def check_volumes(archive, checksums, thorough=True):
    # type: (str, list[str] | None, bool) -> list[str]
    """Return the volumes' paths. Each that is missing or, if `thorough`, damaged is named in the Failure."""
    count = len(checksums) if checksums else max([1] + volumes_present(archive))
    paths = [volume_path(archive, number) for number in range(1, count + 1)]
    thorough = thorough or not all(map(os.path.isfile, paths))  # one more trip should bring all that is needed
    problems = []
    for position, path in enumerate(paths):
        if not os.path.isfile(path):
            problems.append("missing: " + os.path.basename(path))
        elif checksums and thorough and _volume_sha256(path) != checksums[position]:
            problems.append("damaged: " + os.path.basename(path))
    if problems:
        summary = "%d of the %d volumes of %s cannot be used" % (len(problems), count, archive)
        raise Failure(summary, problems, "Only those need to be copied again.")
    return paths


def _volume_sha256(path):
    # type: (str) -> str | None
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        try:
            for chunk in iter(lambda: file.read(2**20), b""):
                digest.update(chunk)
        except EnvironmentError:  # a bad sector
            return None
    return digest.hexdigest()


class _Chain(io.RawIOBase):
    def __init__(self, paths):
        # type: (list[str]) -> None
        self._paths = paths
        self._starts = [0]
        self._position = 0
        for path in paths:
            self._starts.append(self._starts[-1] + os.path.getsize(path))

    def readable(self):
        # type: () -> bool
        return True

    seekable = readable

    def seek(self, offset, whence=0):
        # type: (int, int) -> int
        position = (0, self._position, self._starts[-1])[whence] + offset
        if position < 0:
            raise IOError("cannot seek to before the start")
        self._position = position
        return position

    def readinto(self, buffer):
        # type: (Any) -> int
        if self._position >= self._starts[-1]:
            return 0
        index = bisect.bisect_right(self._starts, self._position) - 1
        with io.open(self._paths[index], "rb", buffering=0) as file:
            file.seek(self._position - self._starts[index])
            count = file.readinto(buffer) or 0
        self._position += count
        return count


def joined(paths):
    # type: (list[str]) -> io.BufferedReader[Any]
    """Return these files as one seekable file, which takes no room on disk."""
    return io.BufferedReader(_Chain(paths), 2**16)
