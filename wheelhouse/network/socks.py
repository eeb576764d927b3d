"""SOCKS proxies, as pip takes them.

httpx's own support has no version 4, always lets the proxy look names up, and waits for ever on a silent one.
"""

import socket
from typing import Any

import httpcore
from socksio import SOCKSError, socks4, socks5

from wheelhouse.model.url import Url

_DEFAULT_PORT = 1080


class SocksBackend(httpcore.SyncBackend):
    def __init__(self, proxy: Url) -> None:
        self._proxy = proxy

    def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, *more: Any, **named: Any
    ) -> httpcore.NetworkStream:
        scheme, proxy_host, proxy_port = self._proxy.origin
        stream = super().connect_tcp(proxy_host, proxy_port or _DEFAULT_PORT, timeout, *more, **named)
        try:
            if scheme in ("socks4", "socks5"):  # with "a" or "h", the proxy looks the name up
                family = socket.AF_INET if scheme == "socks4" else socket.AF_UNSPEC
                host = str(socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4][0])
            handshake = self._version_4 if scheme.startswith("socks4") else self._version_5
            handshake(stream, (host, port), timeout)
        except (SOCKSError, OSError) as error:
            stream.close()
            raise httpcore.ConnectError(error) from None
        except BaseException:
            stream.close()
            raise
        return stream

    def _version_4(self, stream: httpcore.NetworkStream, address: tuple[str, int], timeout: float | None) -> None:
        connection = socks4.SOCKS4Connection(user_id=(self._proxy.login or ("", ""))[0].encode())
        request = socks4.SOCKS4ARequest if self._proxy.scheme == "socks4a" else socks4.SOCKS4Request
        connection.send(request.from_address(socks4.SOCKS4Command.CONNECT, address))
        stream.write(connection.data_to_send(), timeout)
        reply = connection.receive_data(stream.read(8, timeout))
        if reply.reply_code != socks4.SOCKS4ReplyCode.REQUEST_GRANTED:
            raise httpcore.ConnectError(f"it said {reply.reply_code.name}")

    def _version_5(self, stream: httpcore.NetworkStream, address: tuple[str, int], timeout: float | None) -> None:
        connection, login, methods = socks5.SOCKS5Connection(), self._proxy.login, socks5.SOCKS5AuthMethod

        def ask(request: Any) -> Any:
            connection.send(request)
            stream.write(connection.data_to_send(), timeout)
            return connection.receive_data(stream.read(512, timeout))

        offered = [methods.NO_AUTH_REQUIRED, methods.USERNAME_PASSWORD] if login else [methods.NO_AUTH_REQUIRED]
        method = ask(socks5.SOCKS5AuthMethodsRequest(offered)).method
        let_in = method == methods.NO_AUTH_REQUIRED
        if login and method == methods.USERNAME_PASSWORD:
            let_in = ask(socks5.SOCKS5UsernamePasswordRequest(login[0].encode(), login[1].encode())).success
        if not let_in:
            raise httpcore.ProxyError("407")  # what an HTTP proxy would say
        reply = ask(socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, address))
        if reply.reply_code != socks5.SOCKS5ReplyCode.SUCCEEDED:
            raise httpcore.ConnectError(f"it said {reply.reply_code.name}")
