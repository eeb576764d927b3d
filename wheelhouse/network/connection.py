"""An httpx transport over one connection that we open ourselves. Its errors are httpcore's."""

import select
import socket
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast

import httpcore
import httpx

_KEEP_ALIVE = 5  # seconds


class Connection(httpx.BaseTransport):
    """Connects at the first request, and again if the server has closed the connection."""

    def __init__(self, connect: Callable[[str], socket.socket]) -> None:
        self._connect = connect
        self._http: httpcore.HTTP11Connection | None = None

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        address = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        if self._http is None or not self._http.is_available() or self._http.has_expired():
            self.close()
            self._http = httpcore.HTTP11Connection(address.origin, self._open(url.raw_host.decode()), _KEEP_ALIVE)
        content = None if request.method == "GET" else cast(httpx.SyncByteStream, request.stream)
        answer = self._http.handle_request(
            httpcore.Request(request.method, address, headers=request.headers.raw, content=content)
        )
        return httpx.Response(answer.status, headers=answer.headers, stream=_Body(answer), extensions=answer.extensions)

    def close(self) -> None:
        if self._http:
            self._http.close()

    def _open(self, host: str) -> "_SocketStream":
        try:
            return _SocketStream(self._connect(host))
        except TimeoutError as error:
            raise httpcore.ConnectTimeout(error) from error
        except OSError as error:
            raise httpcore.ConnectError(error) from error


class _Body(httpx.SyncByteStream):
    def __init__(self, answer: httpcore.Response) -> None:
        self._answer = answer

    def __iter__(self) -> Iterator[bytes]:
        return iter(cast(Iterable[bytes], self._answer.stream))

    def close(self) -> None:
        self._answer.close()


class _SocketStream(httpcore.NetworkStream):
    """The socket keeps the timeout that it was opened with. Each system call makes a thread wait for its turn again."""

    def __init__(self, connected: socket.socket) -> None:
        self._socket = connected

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        try:
            return self._socket.recv(max_bytes)
        except TimeoutError as error:
            raise httpcore.ReadTimeout(error) from error
        except OSError as error:
            raise httpcore.ReadError(error) from error

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        try:
            while buffer:  # not sendall, whose timeout is for the whole of it
                buffer = buffer[self._socket.send(buffer) :]
        except TimeoutError as error:
            raise httpcore.WriteTimeout(error) from error
        except OSError as error:
            raise httpcore.WriteError(error) from error

    def close(self) -> None:
        self._socket.close()

    def get_extra_info(self, info: str) -> Any:
        if info != "is_readable":
            return None
        if sys.platform == "win32":
            return bool(select.select([self._socket], [], [], 0)[0])
        poller = select.poll()  # elsewhere, select fails in a program with many open files
        poller.register(self._socket, select.POLLIN)
        return bool(poller.poll(0))
