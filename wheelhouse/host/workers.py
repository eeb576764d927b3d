"""A pool of threads that takes the most urgent task first, and never holds up the end of the program."""

import functools
import itertools
import queue
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any, TypeVar

from wheelhouse.errors import WheelhouseError, not_fetched

T = TypeVar("T")
R = TypeVar("R")

_AT_ONCE = 8


def settled(value: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(value)
    return future


class Task(Future[T]):
    """Work that is only a guess until somebody asks for its result."""

    def __init__(self, work: Callable[[], T]) -> None:
        super().__init__()
        self._work = work
        self._taken = threading.Lock()
        self._is_needed = False
        self._askers: list[Task[Any]] = []
        self.is_dropped = False  # a running task may look at this, and stop

    @property
    def is_needed(self) -> bool:
        return self._is_needed or any(asker.is_needed for asker in self._askers)

    def need(self) -> None:
        self._is_needed = True

    def cancel(self) -> bool:
        self.is_dropped = True
        return super().cancel()

    def result(self, timeout: float | None = None) -> T:
        self._ask(timeout)
        return super().result(timeout)

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self._ask(timeout)
        return super().exception(timeout)

    def _ask(self, timeout: float | None) -> None:
        """Run a task that has not begun in the thread that waits for it, ahead of the guesses."""
        if self.done():
            return
        if asker := current_task():
            self._askers.append(asker)
        else:
            self.need()
        if timeout is None:
            self.run()

    def run(self, before_result: Callable[[], None] = lambda: None) -> None:
        """Do the work, unless another thread has taken it. `before_result` is called in any case."""
        if not self._taken.acquire(blocking=False) or not self.set_running_or_notify_cancel():
            before_result()
            return
        outer = _current.set(self)
        try:
            finish = functools.partial(self.set_result, self._work())
        except BaseException as error:
            finish = functools.partial(self.set_exception, error)
        _current.reset(outer)
        before_result()
        finish()


_current: ContextVar[Task[Any] | None] = ContextVar("task", default=None)


def current_task() -> Task[Any] | None:
    return _current.get()


class Workers:
    # Not ThreadPoolExecutor: it has no priorities, and at exit it waits for guesses that nobody needs any more.
    def __init__(self, limit: int) -> None:
        self._limit, self._threads, self._unfinished = limit, 0, 0
        self._lock = threading.Lock()
        self._tickets = itertools.count()
        self._tasks: queue.PriorityQueue[tuple[float, int, Task[Any] | None]] = queue.PriorityQueue()
        self._closed = False

    def submit(self, work: Callable[[], T], urgency: float = 0) -> Task[T]:
        task = Task(work)
        with self._lock:
            if self._closed:
                task.cancel()
                return task
            self._tasks.put((-urgency, next(self._tickets), task))
            self._unfinished += 1
            grow = self._threads < min(self._unfinished, self._limit)
            self._threads += grow
        if grow:
            threading.Thread(target=self._work, daemon=True).start()
        return task

    def close(self) -> None:
        """Drop the tasks that have not begun; each thread ends after its present one."""
        with self._lock:
            self._closed = True
            for _ in range(self._threads):
                self._tasks.put((float("inf"), next(self._tickets), None))

    def _work(self) -> None:
        while task := self._tasks.get()[2]:
            if self._closed:
                task.cancel()
            task.run(self._finished)

    def _finished(self) -> None:
        with self._lock:
            self._unfinished -= 1


def fetch_all(wanted: Iterable[T], fetch: Callable[[T], R]) -> list[R]:
    """Fetch several things at once, and return the results in order. Failures are reported together."""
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
