"""Scans wheels in the background while others still download, and remembers the results by hash."""

from concurrent.futures import Future

from wheelhouse.bundling.libraries import outside_libraries
from wheelhouse.bundling.proof import WheelInfo
from wheelhouse.cache.store import Cache
from wheelhouse.errors import BadWheelError
from wheelhouse.host.workers import Workers
from wheelhouse.model.records import Closure, DistFile, Fetched, Library
from wheelhouse.wheels.scan import Scanned, WheelScan, scan_wheel

_READERS = 2
_CACHE_KEY = "scan-3:{}"  # raise the number when what is read changes


class WheelScans:
    def __init__(self) -> None:
        self._workers = Workers(_READERS)
        self._scans: dict[str, Future[WheelScan]] = {}  # by file name

    def close(self) -> None:
        self._workers.close()

    def add(self, file: DistFile, fetched: Fetched, info: WheelInfo, early: Scanned, cache: Cache) -> None:
        def scan() -> WheelScan:
            key = _CACHE_KEY.format(fetched.sha256)
            if (found := cache.read_record("metadata", key, WheelScan)) is None:
                found = scan_wheel(fetched.path, file.filename, info.entries, early)
                cache.write_record("metadata", key, found)
            return found

        if file.is_wheel and file.filename not in self._scans:
            self._scans[file.filename] = self._workers.submit(scan, urgency=fetched.size)

    def of(self, closure: Closure) -> dict[str, WheelScan]:
        """By project. Raises BadWheelError if any staged wheel is damaged."""
        errors = [future.exception() for future in self._scans.values()]
        if len(damaged := [error for error in errors if isinstance(error, BadWheelError)]) > 1:
            problems = sorted(error.summary for error in damaged)
            raise BadWheelError(f"{len(damaged)} wheels are damaged", problems, damaged[0].hint)
        scans = {filename: future.result() for filename, future in self._scans.items()}
        return {package.name: scans[package.file.filename] for package in closure.packages if package.file.is_wheel}

    def libraries(self, closure: Closure) -> tuple[tuple[Library, ...], tuple[Library, ...]]:
        return outside_libraries(closure, self.of(closure))
