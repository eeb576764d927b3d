"""Tells what is being done, and how far a long step has come."""

import threading
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

_TICK = 0.5
_SOONEST_LINE, _LATEST_LINE = 3.0, 30.0  # seconds between lines in a log


class Progress(object):
    """A terminal gets one line that is drawn again and again. A log gets a new one, less often as time goes by."""

    def __init__(self, write, is_terminal):
        # type: (Callable[[str, str], None], bool) -> None
        """Set up the progress output.

        `write` takes a text and its ending.
        """
        self._write, self._is_terminal = write, is_terminal
        self._step = ""
        self._measure = None  # type: Callable[[], str] | None
        self._began = self._last_line = time.time()
        self._drawn = 0
        self._lock, self._ended = threading.Lock(), threading.Event()
        self._clock = threading.Thread(target=self._tick)

    def __enter__(self):
        # type: () -> Progress
        self._clock.daemon = True
        self._clock.start()
        return self

    def __exit__(self, *_):
        # type: (*object) -> None
        self._ended.set()
        self._clock.join()
        self._erase()

    def begin(self, step):
        # type: (str) -> None
        self.tell(step)
        self._step, self._measure, self._began = step, None, time.time()

    def follow(self, measure):
        # type: (Callable[[], str]) -> None
        """Report progress with `measure` until the next step."""
        self._measure = measure

    def tell(self, line):
        # type: (str) -> None
        with self._lock:
            self._erase()
            self._write(line, "\n")
            self._last_line = time.time()

    def _tick(self):
        # type: () -> None
        while not self._ended.wait(_TICK):
            measure, now = self._measure, time.time()
            pause = _TICK if self._is_terminal else min(max((now - self._began) / 5, _SOONEST_LINE), _LATEST_LINE)
            if self._step and now - self._last_line >= pause:
                try:
                    self._show("  %s (%d s)" % (measure() if measure else "still working", now - self._began))
                except EnvironmentError:  # a folder that was being counted has gone, or nobody reads on
                    continue

    def _show(self, line):
        # type: (str) -> None
        if not self._is_terminal:
            return self.tell(line)
        with self._lock:
            self._write(line[:79].ljust(self._drawn), "\r")
            self._drawn = len(line[:79])
        return None

    def _erase(self):
        # type: () -> None
        if self._drawn:
            self._write(" " * self._drawn, "\r")
            self._drawn = 0
