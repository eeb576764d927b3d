"""Progress on stderr: bars on a terminal, plain lines elsewhere."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from wheelhouse.cli.render import output
from wheelhouse.observer import Observer

if TYPE_CHECKING:
    from rich.progress import TaskID


class _Lines(Observer):
    def __init__(self, *, quiet: bool, verbose: bool) -> None:
        self._quiet, self._verbose = quiet, verbose
        self._lock = threading.Lock()
        self._received: dict[str, int] = {}
        self._open = True

    def close(self) -> None:
        """Stop showing progress.

        Abandoned guesses may still be running; nothing of theirs follows the summary.
        """
        with self._lock:
            self._open = False

    def stage(self, text: str) -> None:
        if not self._quiet:
            self._show(text)

    def warn(self, text: str) -> None:
        self._show(text, "warning: ")

    def detail(self, text: str) -> None:
        if self._verbose:
            self._show(text)

    def download_advanced(self, filename: str, received: int) -> None:
        self._received[filename] = received

    def download_ended(self, filename: str, *, complete: bool) -> None:
        from wheelhouse.host.text import human_size

        if complete:
            self.stage(f"  fetched {filename} ({human_size(self._received.get(filename, 0))})")

    def _show(self, text: str, label: str = "") -> None:
        with self._lock:
            if self._open:
                self._print(text, label)

    def _print(self, text: str, label: str) -> None:
        output.remark(text, label, "yellow")


class _Bars(_Lines):
    def __init__(self, *, verbose: bool) -> None:
        from rich import console, progress

        super().__init__(quiet=False, verbose=verbose)
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.DownloadColumn(),
            progress.TransferSpeedColumn(),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True),
            transient=True,
        )
        self._tasks: dict[str, TaskID] = {}
        self._sizes: dict[str, int] = {}
        self._all = self._bars.add_task("in all", total=None, visible=False)
        self._bars.start()

    def close(self) -> None:
        super().close()
        self._bars.stop()

    def download_started(self, filename: str, size: int | None) -> None:
        with self._lock:
            self._sizes[filename] = size or 0
            self._tasks[filename] = self._bars.add_task(output.printable("-".join(filename.split("-")[:2])), total=size)

    def download_advanced(self, filename: str, received: int) -> None:
        with self._lock:
            self._received[filename] = received
            self._sizes[filename] = max(self._sizes.get(filename, 0), received)
            if filename in self._tasks:
                self._bars.update(self._tasks[filename], completed=received)
            done, total = sum(self._received.values()), sum(self._sizes.values())
            self._bars.update(self._all, completed=done, total=total, visible=True)

    def download_ended(self, filename: str, *, complete: bool) -> None:
        with self._lock:
            self._sizes[filename] = self._received.get(filename, 0)
            if filename in self._tasks:
                self._bars.remove_task(self._tasks.pop(filename))

    def _print(self, text: str, label: str) -> None:
        from rich.text import Text

        self._bars.console.print(Text.assemble((label, "bold yellow"), output.printable(text)), soft_wrap=True)


@contextmanager
def progress(*, quiet: bool, verbose: bool) -> Iterator[Observer]:
    on_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    observer = _Bars(verbose=verbose) if on_terminal and not quiet else _Lines(quiet=quiet, verbose=verbose)
    try:
        yield observer
    finally:
        observer.close()
