"""SOCKS 4 and 5, against a small proxy on loopback."""

import select
import socket
import socketserver
import threading

import pytest

from tests.index.driving import versions
from wheelhouse.errors import FetchError


class Socks(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        version = self.rfile.read(1)[0]
        if self.server.silent:
            self.rfile.read()
        elif host := self._version_4() if version == 4 else self._version_5():
            self.server.asked.add(host)
            with socket.create_connection(self.server.index) as upstream:
                while data := (source := select.select([self.connection, upstream], [], [])[0][0]).recv(2**16):
                    (upstream if source is self.connection else self.connection).sendall(data)

    def _version_4(self):
        address, user = self.rfile.read(7)[3:], self._until_zero()
        host = self._until_zero() if address.startswith(b"\0\0\0") else socket.inet_ntoa(address)
        self.wfile.write(bytes([0, 90 if user == "me" else 91]) + bytes(6))
        return user == "me" and host

    def _version_5(self):
        self._counted()
        self.wfile.write(b"\5\2")
        self.rfile.read(1)
        let_in = (self._counted(), self._counted()) == (b"me", b"p@ss")
        self.wfile.write(b"\1\0" if let_in else b"\1\1")
        if not let_in:
            return None
        host = self._counted().decode() if self.rfile.read(4)[3] == 3 else socket.inet_ntoa(self.rfile.read(4))
        self.rfile.read(2)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return host

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def _until_zero(self):
        return b"".join(iter(lambda: self.rfile.read(1).strip(b"\0"), b"")).decode()


@pytest.fixture
def socks(index):
    index.add("app", "1.0")
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as server:
        server.daemon_threads, server.silent, server.asked = True, False, set()
        server.index, server.address = index.server.server_address, f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("scheme", "host"),
    [
        ("socks4", "127.0.0.1"),
        ("socks5", "127.0.0.1"),
        ("socks4a", "index.example.com"),
        ("socks5h", "index.example.com"),
    ],
)
def test_each_version_reaches_the_index(socks, index, scheme, host):
    options = {"proxy": f"{scheme}://me:p%40ss@{socks.address}", "index_url": index.url.replace("127.0.0.1", host)}
    assert versions("app", **options) == {"app": "1.0"}
    assert host in socks.asked


def test_a_wrong_password_is_told(socks):
    with pytest.raises(FetchError, match="user and password"):
        versions("app", proxy=f"socks5://me:wrong@{socks.address}")


def test_a_silent_proxy_does_not_hang_the_job(socks):
    socks.silent = True
    with pytest.raises(FetchError, match="timed out"):
        versions("app", proxy=f"socks5://{socks.address}", timeout=0.2, retries=0)
