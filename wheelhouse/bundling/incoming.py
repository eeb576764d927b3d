"""A large wheel is copied for the bundle, and scanned, while it downloads.

Afterwards both would take seconds, with the link idle. Whatever goes wrong here only means that they are done then.
"""

import contextlib
import itertools
import threading
from pathlib import Path
from typing import IO

from wheelhouse.bundling.wheel_scans import WheelScans
from wheelhouse.model.records import DistFile
from wheelhouse.network.transfer import Echo

LARGE = 4 * 2**20


class IncomingWheels:
    def __init__(self, drafts: Path, scans: WheelScans) -> None:
        self._drafts, self._scans = drafts, scans
        self._by_url: dict[str, _Incoming] = {}
        self._names = map(str, itertools.count())

    def expect(self, file: DistFile) -> Echo | None:
        if not file.is_wheel or (file.size or LARGE) < LARGE:
            return None
        if abandoned := self._by_url.get(file.url):
            abandoned.finish(None)
        # Of a wheel with no listed size, only the download shows whether it is large.
        incoming = _Incoming(self._drafts / next(self._names), self._scans, follow_from=0 if file.size else LARGE // 2)
        self._by_url[file.url] = incoming
        return incoming.echo

    def copy_of(self, file: DistFile, size: int) -> Path | None:
        """Return the copy of a wheel that has arrived, if it is whole."""
        incoming = self._by_url.get(file.url)
        return incoming.finish(size) if incoming else None

    def take(self, file: DistFile, size: int) -> Path | None:
        """Return that copy for the last time, since the caller moves it."""
        incoming = self._by_url.pop(file.url, None)
        return incoming.finish(size) if incoming else None

    def close(self) -> None:
        while self._by_url:
            self._by_url.popitem()[1].finish(None)


class _Incoming:
    def __init__(self, path: Path, scans: WheelScans, follow_from: int) -> None:
        self._path, self._scans, self._follow_from = path, scans, follow_from
        self._lock = threading.Lock()
        self._file: IO[bytes] | None = None
        self._held: int | None = 0  # None once this is of no use
        self._is_followed = self._is_finished = False

    def echo(self, offset: int, chunk: bytes) -> None:
        """Receive the bytes of a file while it downloads.

        Only one unbroken pass counts: any other may not be the one whose hash was checked.
        """
        with self._lock:
            is_unbroken, self._held = offset == self._held and not self._is_finished, None
            if not is_unbroken:
                return
            with contextlib.suppress(OSError):
                self._file = self._file or self._path.open("wb")
                self._file.write(chunk)
                self._file.flush()
                self._held = offset + len(chunk)
            if not self._is_followed and self._held and self._held > self._follow_from:
                self._is_followed = True
                self._scans.follow(self._path)

    def finish(self, size: int | None) -> Path | None:
        """Return the copy if it has this size. If not, it is given up."""
        with self._lock:
            self._is_finished = True
            try:
                if self._file:
                    self._file.close()
            except OSError:
                self._held = None
            if size and self._held == size:
                return self._path
            if self._is_followed:
                self._is_followed = False
                self._scans.unfollow(self._path)
            return None
