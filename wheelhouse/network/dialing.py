"""Opens connections before they are needed.

Each level of a dependency tree is wider than the last, and would begin by waiting for its own handshakes.
"""

import _thread
import contextlib
import ssl
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import httpcore
import httpx

from wheelhouse.model.url import Origin

_FIRST_SPARES = 8
_SPARES_FOR_EACH_TAKEN = 3
_MOST_SPARES = 39  # in all, for one server
_LONGEST_WAIT = 3  # seconds; then a spare is dropped, as the server may be about to do
_LARGEST_READ = 2**20


class BackendTransport(httpx.HTTPTransport):
    """httpx has no argument for the way in which connections are made."""

    def __init__(self, backend: httpcore.NetworkBackend, context: ssl.SSLContext) -> None:
        super().__init__(verify=context)
        self._pool = httpcore.ConnectionPool(ssl_context=context, keepalive_expiry=5, network_backend=backend)


class Dialer(httpcore.SyncBackend):
    """For one server that is reached without a proxy."""

    def __init__(self, origin: Origin, context: Callable[[], ssl.SSLContext], timeout: float) -> None:
        self._origin, self._context, self._timeout = origin, context, timeout
        self._spares: deque[tuple[float, Future[_Stream | None]]] = deque()
        self._dialled = 0
        self._lock = threading.Lock()

    def expect_more(self) -> None:
        """Allow more connections to be opened in advance.

        The server has shown that it keeps connections open, so one that stands idle holds up no other.
        """
        if not self._dialled:
            self._dial_ahead(_FIRST_SPARES)

    def close(self) -> None:
        with self._lock:
            spares, self._spares, self._dialled = self._spares, deque(), _MOST_SPARES
        for _, spare in spares:
            spare.add_done_callback(_hang_up)

    def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, *more: Any, **named: Any
    ) -> httpcore.NetworkStream:
        with self._lock:
            while self._spares and time.monotonic() - self._spares[0][0] > _LONGEST_WAIT:
                self._spares.popleft()[1].add_done_callback(_hang_up)
            spare = self._spares.popleft()[1] if self._spares else None
        if spare:
            self._dial_ahead(_SPARES_FOR_EACH_TAKEN)
            if stream := spare.result():
                return stream
        return _Stream(super().connect_tcp(host, port, timeout, *more, **named))

    def _dial_ahead(self, count: int) -> None:
        with self._lock:
            spares = [Future[_Stream | None]() for _ in range(min(count, _MOST_SPARES - self._dialled))]
            self._dialled += len(spares)
            self._spares += ((time.monotonic(), spare) for spare in spares)
        for spare in spares:
            _thread.start_new_thread(self._dial, (spare,))  # threading would wait for each to begin

    def _dial(self, spare: Future["_Stream | None"]) -> None:
        (scheme, host, port), ready = self._origin, None
        try:
            with contextlib.suppress(httpcore.NetworkError, httpcore.TimeoutException):  # a request will meet it too
                stream = super().connect_tcp(host, port or 0, self._timeout)
                if scheme == "https":
                    stream = stream.start_tls(self._context(), host, self._timeout)
                ready = _Stream(stream, is_secure=scheme == "https")
        finally:
            spare.set_result(ready)


def _hang_up(spare: Future["_Stream | None"]) -> None:
    if stream := spare.result():
        stream.close()


class _Stream(httpcore.NetworkStream):
    def __init__(self, inner: httpcore.NetworkStream, *, is_secure: bool = False) -> None:
        self._inner, self._is_secure, self._last = inner, is_secure, 0

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        # Larger pieces while they keep coming full: each piece waits its turn for the interpreter several times.
        data = self._inner.read(max(max_bytes, min(2 * self._last, _LARGEST_READ)), timeout)
        self._last = len(data)
        return data

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._inner.write(buffer, timeout)

    def close(self) -> None:
        self._inner.close()

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        return self._inner if self._is_secure else self._inner.start_tls(ssl_context, server_hostname, timeout)

    def get_extra_info(self, info: str) -> Any:
        return self._inner.get_extra_info(info)
