"""A pool of threads that takes the most urgent task first, and never holds up the end of the program."""

import functools
import itertools
import queue
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

from wheelhouse.errors import WheelhouseError, not_fetched

T = TypeVar("T")
R = TypeVar("R")

_AT_ONCE = 8


def settled(value: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(value)
    return future


class Workers:
    # Not ThreadPoolExecutor: it has no priorities, and at exit it waits for guesses that nobody needs any more.
    def __init__(self, limit: int) -> None:
        self._limit, self._threads, self._unfinished = limit, 0, 0
        self._lock = threading.Lock()
        self._tickets = itertools.count()
        self._tasks: queue.PriorityQueue[tuple[float, int, Future[Any] | None, Callable[[], Any]]]
        self._tasks = queue.PriorityQueue()
        self._closed = False

    def submit(self, task: Callable[[], T], urgency: float = 0) -> Future[T]:
        future: Future[T] = Future()
        with self._lock:
            if self._closed:
                future.cancel()
                return future
            self._tasks.put((-urgency, next(self._tickets), future, task))
            self._unfinished += 1
            grow = self._threads < min(self._unfinished, self._limit)
            self._threads += grow
        if grow:
            threading.Thread(target=self._work, daemon=True).start()
        return future

    def close(self) -> None:
        """Drop the tasks that have not begun; each thread ends after its present one."""
        with self._lock:
            self._closed = True
            for _ in range(self._threads):
                self._tasks.put((float("inf"), next(self._tickets), None, lambda: None))

    def _work(self) -> None:
        while True:
            _, _, future, task = self._tasks.get()
            if future is None:
                return
            if self._closed:
                future.cancel()
            if not future.set_running_or_notify_cancel():
                self._finished()
                continue
            try:
                result = task()
            except BaseException as error:
                self._finished()
                future.set_exception(error)
            else:
                self._finished()
                future.set_result(result)

    def _finished(self) -> None:
        with self._lock:
            self._unfinished -= 1


def fetch_all(wanted: Iterable[T], fetch: Callable[[T], R]) -> list[R]:
    """Several at once, with the results in order. Those that fail are reported together."""
    workers, results, errors = Workers(_AT_ONCE), [], []
    try:
        for future in [workers.submit(functools.partial(fetch, item)) for item in wanted]:
            try:
                results.append(future.result())
            except WheelhouseError as error:
                errors.append(error)
    finally:
        workers.close()
    if errors:
        raise not_fetched(list({str(error): error for error in errors}.values()))
    return results
