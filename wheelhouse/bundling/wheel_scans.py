"""Scans wheels in the background while others still download, and caches the results by hash."""

import contextlib
import functools
import sys
import threading
from collections.abc import Iterable
from concurrent.futures import wait
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from wheelhouse.bundling.libraries import outside_libraries
from wheelhouse.bundling.wheel_report import WheelReport, read_report, scanner_version
from wheelhouse.cache.store import Cache
from wheelhouse.errors import BadWheelError
from wheelhouse.host.workers import Task, Workers
from wheelhouse.model.records import Closure, Fetched, Library
from wheelhouse.wheels.scan import WheelScan

if TYPE_CHECKING:
    from wheelhouse.bundling.scan_process import ScanProcess

_READERS = 2
_WORTH_A_PROCESS = 2**21  # bytes of wheels to scan. A smaller job is done before a process has started


class WheelScans:
    def __init__(self) -> None:
        self._workers = Workers(_READERS)
        self._reports: dict[tuple[str, str], Task[WheelReport]] = {}  # by file name and hash
        self._small: list[tuple[int, Task[WheelReport]]] = []
        self._waiter: threading.Thread | None = None
        self._staged: dict[str, WheelScan] = {}  # by file name
        self._lock = threading.Lock()
        self._process: ScanProcess | None = None
        self._may_start = bool(sys.executable) and not getattr(sys, "frozen", False)
        self._bytes = 0
        self._version = scanner_version()  # here, as each thread would read the code again

    def close(self) -> None:
        self._workers.close()
        with self._lock:
            self._may_start = False
        if self._process:
            self._process.close()

    def follow(self, draft: Path) -> None:
        """Start on a large wheel that is still arriving."""
        if process := self._process_for(_WORTH_A_PROCESS):
            process.follow(draft)

    def unfollow(self, draft: Path) -> None:
        if self._process:
            self._process.unfollow(draft)

    def add(self, filename: str, wheel: Fetched, draft: Path | None, cache: Cache) -> None:
        """Start on a wheel, which may be only a guess. `draft` is the copy that was followed, if it is whole."""
        with self._lock:
            if (filename, wheel.sha256) not in self._reports:
                read = functools.partial(self._report, filename, wheel, draft, cache)
                task = self._reports[filename, wheel.sha256] = self._workers.submit(read, urgency=wheel.size)
                if not draft and wheel.size < _WORTH_A_PROCESS:
                    self._small.append((wheel.size, task))

    def reports(self, wheels: Iterable[tuple[str, str]]) -> dict[str, WheelReport]:
        """Wait for the wheels with these names and hashes. Raises BadWheelError if any is damaged."""
        futures = {filename: self._reports[filename, sha256] for filename, sha256 in sorted(wheels)}
        self._scan_small_wheels()
        wait(futures.values())
        errors = [future.exception() for future in futures.values()]
        if len(damaged := [error for error in errors if isinstance(error, BadWheelError)]) > 1:
            problems = sorted("; ".join([error.summary, *error.problems]) for error in damaged)
            raise BadWheelError(f"{len(damaged)} wheels are damaged", problems, damaged[0].hint)
        reports = {filename: future.result() for filename, future in futures.items()}
        self._staged |= {filename: report.scan for filename, report in reports.items()}
        return reports

    def of(self, closure: Closure) -> dict[str, WheelScan]:
        """Return the scans of a staged closure, by project."""
        wheels = (package for package in closure.packages if package.file.is_wheel)
        return {package.name: self._staged[package.file.filename] for package in wheels}

    def libraries(self, closure: Closure) -> tuple[tuple[Library, ...], tuple[Library, ...]]:
        return outside_libraries(closure, self.of(closure))

    def _scan_small_wheels(self) -> None:
        """Scan in this process too, which is idle now. The other one takes the largest wheels first."""
        with self._lock:
            small, self._small, self._waiter = self._small, [], threading.current_thread()
        for _, task in sorted(small, key=lambda pair: pair[0]):
            task.run()

    def _report(self, filename: str, wheel: Fetched, draft: Path | None, cache: Cache) -> WheelReport:
        key = f"scan {self._version} {filename} {wheel.sha256}"
        if cached := cache.read_record("metadata", key, WheelReport):
            if draft:
                self.unfollow(draft)
            return cached
        process = None if threading.current_thread() is self._waiter else self._process_for(wheel.size)
        if process and (encoded := process.report(wheel.path, filename, draft)):
            cache.write("metadata", key, encoded)
            return msgspec.msgpack.decode(encoded, type=WheelReport)
        report = read_report(wheel.path, filename, {})
        cache.write_record("metadata", key, report)
        return report

    def _process_for(self, size: int) -> "ScanProcess | None":
        with self._lock:
            self._bytes += size
            if self._may_start and self._bytes >= _WORTH_A_PROCESS:
                from wheelhouse.bundling.scan_process import ScanProcess

                self._may_start = False
                with contextlib.suppress(OSError):
                    self._process = ScanProcess()
            return self._process
