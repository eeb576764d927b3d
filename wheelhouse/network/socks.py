"""SOCKS proxies, as pip takes them.

httpx's own support has no version 4, always lets the proxy look names up, and waits for ever on a silent one.
"""

import socket
import ssl
from typing import Any

import httpcore
from socksio import SOCKSError, socks4, socks5

from wheelhouse.model.url import Url
from wheelhouse.network.dialing import open_socket

_DEFAULT_PORT = 1080


def connect_through(proxy: Url, host: str, port: int, context: ssl.SSLContext | None, timeout: float) -> socket.socket:
    """Return a connection to the server, with TLS if there is a `context`."""
    scheme, proxy_host, proxy_port = proxy.origin
    connection = open_socket(proxy_host, proxy_port or _DEFAULT_PORT, timeout)
    try:
        address = host
        if scheme in ("socks4", "socks5"):  # with "a" or "h", the proxy looks the name up
            family = socket.AF_INET if scheme == "socks4" else socket.AF_UNSPEC
            address = str(socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4][0])
        handshake = _version_4 if scheme.startswith("socks4") else _version_5
        handshake(proxy, connection, (address, port))
    except SOCKSError as error:
        connection.close()
        raise httpcore.ConnectError(error) from None
    except BaseException:
        connection.close()
        raise
    return context.wrap_socket(connection, server_hostname=host) if context else connection


def _version_4(proxy: Url, connection: socket.socket, address: tuple[str, int]) -> None:
    protocol = socks4.SOCKS4Connection(user_id=(proxy.login or ("", ""))[0].encode())
    request = socks4.SOCKS4ARequest if proxy.scheme == "socks4a" else socks4.SOCKS4Request
    protocol.send(request.from_address(socks4.SOCKS4Command.CONNECT, address))
    connection.sendall(protocol.data_to_send())
    reply = protocol.receive_data(connection.recv(8))
    if reply.reply_code != socks4.SOCKS4ReplyCode.REQUEST_GRANTED:
        raise httpcore.ConnectError(f"it said {reply.reply_code.name}")


def _version_5(proxy: Url, connection: socket.socket, address: tuple[str, int]) -> None:
    protocol, login, methods = socks5.SOCKS5Connection(), proxy.login, socks5.SOCKS5AuthMethod

    def ask(request: Any) -> Any:
        protocol.send(request)
        connection.sendall(protocol.data_to_send())
        return protocol.receive_data(connection.recv(512))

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
