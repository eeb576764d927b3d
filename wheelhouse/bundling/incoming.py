"""A large wheel is copied for the bundle, and scanned, while it downloads.

Afterwards both would take seconds, with the link idle. Whatever goes wrong here only means that they are done then.
"""

import contextlib
import itertools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO

from wheelhouse.model.records import DistFile
from wheelhouse.network.transfer import Echo
from wheelhouse.wheels.scan import Scanned, scan_early

LARGE = 4 * 2**20
_BATCH = 2**18  # the scan wakes once for so many bytes, not for each small member


class IncomingWheels:
    def __init__(self, drafts: Path) -> None:
        self._drafts = drafts
        self._by_url: dict[str, Incoming] = {}
        self._names = map(str, itertools.count())

    def expect(self, file: DistFile) -> Echo | None:
        if not file.is_wheel or (file.size or LARGE) < LARGE:
            return None
        if abandoned := self._by_url.get(file.url):
            abandoned.abandon()
        self._by_url[file.url] = Incoming(self._drafts / next(self._names))
        return self._by_url[file.url].echo

    def take(self, file: DistFile, size: int) -> tuple[Path | None, Scanned]:
        """The copy, if it is whole, and what has been read of it."""
        incoming = self._by_url.pop(file.url, None)
        return (incoming.path, incoming.scanned) if incoming and incoming.finish() == size > 0 else (None, {})

    def close(self) -> None:
        while self._by_url:
            self._by_url.popitem()[1].abandon()


class Incoming:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.scanned: Scanned = {}
        self._changed = threading.Condition()
        self._file: IO[bytes] | None = None
        self._held: int | None = 0  # None once this is of no use
        self._is_whole = False
        self._scanner = threading.Thread(target=self._scan, daemon=True)

    def echo(self, offset: int, chunk: bytes) -> None:
        """Only one unbroken pass counts: any other may not be the one whose hash was checked."""
        with self._changed:
            unbroken, self._held = offset == self._held and not self._is_whole, None
            if unbroken:
                with contextlib.suppress(OSError):
                    self._append(chunk)
                    self._held = offset + len(chunk)
            self._changed.notify()

    def finish(self) -> int | None:
        """Waits for the scan, after which nothing has the file open. Returns how much of the file it holds."""
        with self._changed:
            self._is_whole = True
            self._changed.notify()
        if self._file:
            self._scanner.join()
            with contextlib.suppress(OSError):
                self._file.close()
                return self._held
        return None

    def abandon(self) -> None:
        with self._changed:
            self._held = None
        self.finish()

    def _append(self, chunk: bytes) -> None:
        if self._file is None:
            self._file = self.path.open("wb")
            self._scanner.start()
        self._file.write(chunk)
        self._file.flush()

    def _scan(self) -> None:
        with contextlib.suppress(OSError), self.path.open("rb", 2**16) as file:
            self.scanned = scan_early(_Growing(file, self._wait_for))

    def _wait_for(self, size: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._held is None or self._held >= size or self._is_whole)
            if self._held is None:
                raise EOFError


class _Growing:
    """A file whose reads wait for their bytes."""

    def __init__(self, file: IO[bytes], wait_for: Callable[[int], None]) -> None:
        self._file, self._wait_for, self._offset, self._arrived = file, wait_for, 0, 0

    def seek(self, offset: int, /) -> None:
        self._offset = self._file.seek(offset)

    def read(self, size: int, /) -> bytes:
        self._offset += size
        if self._offset > self._arrived:
            self._arrived = self._offset + _BATCH
            self._wait_for(self._arrived)
        return self._file.read(size)
