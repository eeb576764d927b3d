"""How the library reports progress without printing."""

import re


class Observer:
    """Override what you want to hear. Methods may be called from any thread."""

    def stage(self, text: str) -> None:
        """Report that a step of the job begins or ends."""

    def warn(self, text: str) -> None:
        """Report a warning. The job continues."""

    def detail(self, text: str) -> None:
        """Report something that only `-v` shows."""

    def download_started(self, filename: str, size: int | None) -> None:
        """Report that a download has started."""

    def download_advanced(self, filename: str, received: int) -> None:
        """Report that `received` bytes of the file have arrived in all."""

    def download_ended(self, filename: str, *, complete: bool) -> None:
        """Report that the download has finished or, if not `complete`, was abandoned."""


class Recorder(Observer):
    """Passes everything on, but each warning only once, and keeps the warnings."""

    def __init__(self, listener: Observer | None) -> None:
        self._listener = listener or Observer()
        self._warnings: dict[str, None] = {}

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self._warnings)

    def stage(self, text: str) -> None:
        self._listener.stage(text)

    def warn(self, text: str) -> None:
        text = re.sub(r"\n(?!  )", "\n  ", text)  # so that a package's own text cannot pass for a line of ours
        if text not in self._warnings:
            self._warnings[text] = None
            self._listener.warn(text)

    def detail(self, text: str) -> None:
        self._listener.detail(text)

    def download_started(self, filename: str, size: int | None) -> None:
        self._listener.download_started(filename, size)

    def download_advanced(self, filename: str, received: int) -> None:
        self._listener.download_advanced(filename, received)

    def download_ended(self, filename: str, *, complete: bool) -> None:
        self._listener.download_ended(filename, complete=complete)
