"""Keeps to the limits of one server or proxy, which are learned from its refusals.

A refusal among several requests means too many connections. A refusal of a request that ran alone means too many
requests a second. Until the first refusal, nothing waits here.
"""

import contextlib
import threading
import time
from collections.abc import Iterator
from typing import Any

import msgspec

from wheelhouse.errors import FetchError
from wheelhouse.host.workers import Task, current_task

LONGEST_PAUSE = 60  # seconds, whatever Retry-After says

_NO_LIMIT = 1000
_LEAST_PATIENCE, _MOST_PATIENCE = 4, 64  # successes before one more connection is tried
_FIRST_GAP, _LONGEST_GAP = 0.05, 0.5  # seconds between the starts of two requests
_OUTAGE_ROUNDS, _OUTAGE_SECONDS = 3, 2
_LONG_GUESS = 1  # seconds, after which a guess gives its connection to a request that is needed
_POLL = 0.1  # seconds; a waiting guess may have become needed, or have been dropped


class AbandonedError(FetchError):
    """Nobody wants the result any more."""


class Turn(msgspec.Struct, eq=False):
    """One request's use of a connection."""

    task: Task[Any] | None
    began: float = 0

    @property
    def is_guess(self) -> bool:
        return self.task is not None and not self.task.is_needed


class Throttle:
    def __init__(self, closed: threading.Event) -> None:
        self._closed = closed
        self._changed = threading.Condition()
        self._running: list[Turn] = []
        self._waiting: list[Turn] = []
        self._limit = _NO_LIMIT
        self._patience, self._successes, self._has_grown = _LEAST_PATIENCE, 0, False
        self._gap = self._next_start = self._paused_until = 0.0
        self._last_success = self._first_failure = self._last_failure = 0.0
        self._failed_rounds = 0  # since the last success; requests that fail side by side are one round

    @property
    def is_limited(self) -> bool:
        return self._limit < _NO_LIMIT

    @property
    def room(self) -> int:
        """How many more connections may be open, idle or not. It is negative while too many requests run."""
        return self._limit - len(self._running)

    @contextlib.contextmanager
    def turn(self) -> Iterator[Turn]:
        """Wait until one more request may run."""
        turn = Turn(current_task())
        with self._changed:
            if self.is_limited:
                self._wait_for(turn)
            turn.began = time.perf_counter()
            self._next_start = turn.began + self._gap
            self._running.append(turn)
        try:
            yield turn
        finally:
            with self._changed:
                self._running.remove(turn)
                self._changed.notify_all()

    def succeeded(self) -> None:
        """Note a success, and slowly allow more."""
        with self._changed:
            self._last_success, self._failed_rounds = time.perf_counter(), 0
            self._gap *= 0.95
            self._successes += 1
            if self._waiting and self._successes >= self._patience:
                if self._has_grown:
                    self._patience = max(self._patience // 2, _LEAST_PATIENCE)
                self._limit, self._successes, self._has_grown = self._limit + 1, 0, True
            self._changed.notify_all()

    def failed(self, turn: Turn) -> None:
        """Note a failure of any kind."""
        with self._changed:
            if self._failed_rounds and turn.began < self._last_failure:
                return
            self._last_failure = time.perf_counter()
            if not self._failed_rounds:
                self._first_failure = self._last_failure
            self._failed_rounds += 1

    def refused(self, pause: float | None) -> None:
        """Allow less, after `failed`. `pause` is the server's Retry-After."""
        with self._changed:
            now, others = time.perf_counter(), len(self._running) - 1
            if self._has_grown:
                self._patience = min(self._patience * 2, _MOST_PATIENCE)
            self._limit, self._successes, self._has_grown = max(min(self._limit, others), 1), 0, False
            if pause and pause > 0:
                self._paused_until = max(self._paused_until, now + min(pause, LONGEST_PAUSE))
            elif not others:
                if self._failed_rounds == 1:  # only once, or a short outage would slow down the rest of the run
                    self._gap = min(max(self._gap * 1.25, _FIRST_GAP), _LONGEST_GAP)
                self._next_start = now + min(self._gap / 8 * 2 ** min(self._failed_rounds, 10), 1)

    def has_succeeded_since(self, moment: float, *, wait: bool) -> bool:
        """Return whether a request has succeeded since then.

        With `wait`, the requests that are running now count too: a refusal comes back sooner than an answer.
        """
        with self._changed:
            running = set(self._running)
            while wait and self._last_success <= moment and running.intersection(self._running):
                self._stop_if_unwanted(current_task())
                self._changed.wait(_POLL)
            return self._last_success > moment

    def should_yield(self, turn: Turn) -> bool:
        """Return whether this is a long guess that keeps a needed request waiting."""
        if not self._waiting or self.room > 0 or not turn.is_guess or time.perf_counter() - turn.began < _LONG_GUESS:
            return False
        with self._changed:
            return not all(waiting.is_guess for waiting in self._waiting)

    def _wait_for(self, turn: Turn) -> None:
        self._waiting.append(turn)
        try:
            while True:
                self._stop_if_unwanted(turn.task)
                # In an outage all make their tries side by side. One by one, a run would take hours to fail.
                is_down = self._is_down()
                start = self._paused_until if is_down else max(self._paused_until, self._next_start)
                delay = start - time.perf_counter()
                if delay > 0:
                    self._changed.wait(min(delay, _POLL))
                elif is_down or self._is_next(turn):
                    return
                else:
                    self._changed.wait(_POLL)
        finally:
            self._waiting.remove(turn)
            self._changed.notify_all()

    def _is_down(self) -> bool:
        return self._failed_rounds >= _OUTAGE_ROUNDS and self._last_failure - self._first_failure >= _OUTAGE_SECONDS

    def _is_next(self, turn: Turn) -> bool:
        if self.room <= 0 or turn is not min(self._waiting, key=lambda waiting: waiting.is_guess):
            return False
        # Guesses leave one connection free.
        return not turn.is_guess or sum(running.is_guess for running in self._running) < max(self._limit - 1, 1)

    def _stop_if_unwanted(self, task: Task[Any] | None) -> None:
        if self._closed.is_set() or (task and task.is_dropped):
            raise AbandonedError("the request is no longer needed")
