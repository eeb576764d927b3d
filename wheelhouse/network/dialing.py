"""Opens connections to one server, some of them before they are needed.

Each level of a dependency tree is wider than the last, and would begin by waiting for its own handshakes.
"""

import _thread
import socket
import ssl
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from wheelhouse.model.url import Origin

_FIRST_SPARES = 8
_SPARES_FOR_EACH_TAKEN = 3
_MOST_SPARES = 39  # in all, for one server
_LONGEST_WAIT = 3  # seconds; then a spare is dropped, as the server may be about to do


class Dialer:
    """For one server that is reached without a proxy."""

    def __init__(self, origin: Origin, context: Callable[[], ssl.SSLContext], timeout: float) -> None:
        self._origin, self._context, self._timeout = origin, context, timeout
        self._spares: deque[tuple[float, Future[socket.socket]]] = deque()
        self._dialled = 0
        self._keeps_open = False
        self._lock = threading.Lock()

    def expect_request(self) -> None:
        """Start the connection of a request that is about to be sent."""
        if self._origin[1].isascii():  # otherwise httpx decides how the name is encoded
            with self._lock:
                self._start(self._origin[1])

    def expect_more(self, host: str) -> None:
        """Allow more connections to be opened in advance.

        The server has shown that it keeps connections open, so one that stands idle holds up no other.
        """
        if not self._keeps_open:
            self._keeps_open = True
            self._dial_ahead(host, _FIRST_SPARES)

    def close(self) -> None:
        with self._lock:
            spares, self._spares, self._dialled = self._spares, deque(), _MOST_SPARES
        for _, spare in spares:
            spare.add_done_callback(_hang_up)

    def connect(self, host: str) -> socket.socket:
        """Return a connection, after its TLS handshake if it has one. `host` is in ASCII."""
        with self._lock:
            while self._spares and time.monotonic() - self._spares[0][0] > _LONGEST_WAIT:
                self._spares.popleft()[1].add_done_callback(_hang_up)
            spare = self._spares.popleft()[1] if self._spares else None
        if spare and not self._keeps_open:  # it was opened for this request, and its failure is this request's
            return spare.result()
        if spare:
            self._dial_ahead(host, _SPARES_FOR_EACH_TAKEN)
            if spare.exception() is None:
                return spare.result()
        return self._dial(host)

    def _dial_ahead(self, host: str, count: int) -> None:
        with self._lock:
            for _ in range(min(count, _MOST_SPARES - self._dialled)):
                self._dialled += 1
                self._start(host)

    def _start(self, host: str) -> None:
        connection = Future[socket.socket]()

        def dial() -> None:
            try:
                connection.set_result(self._dial(host))
            except Exception as error:
                connection.set_exception(error)

        _thread.start_new_thread(dial, ())  # threading would wait for it to begin
        self._spares.append((time.monotonic(), connection))

    def _dial(self, host: str) -> socket.socket:
        scheme, _, port = self._origin
        context = self._context() if scheme == "https" else None
        plain = open_socket(host, port or 0, self._timeout)
        return context.wrap_socket(plain, server_hostname=host) if context else plain


def open_socket(host: str, port: int, timeout: float) -> socket.socket:
    connection = socket.create_connection((host, port), timeout)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def _hang_up(connection: Future[socket.socket]) -> None:
    if connection.exception() is None:
        connection.result().close()
