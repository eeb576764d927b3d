"""Through a proxy on loopback, which relays only to the test's own index."""

import select
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
import trustme

from tests.index.driving import Heard, basic, lock, versions, with_login
from wheelhouse.errors import FetchError


class Relay(BaseHTTPRequestHandler):
    """Like a proxy that inspects TLS, it ends each tunnel itself, with a certificate of its own CA."""

    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        if self._let_in():
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with self.server.tls.wrap_socket(self.connection, server_side=True) as inner:
                self._relay(inner)

    def do_GET(self):
        if self._let_in():
            head = f"GET {urlsplit(self.path).path} HTTP/1.1\r\nAccept: {self.headers['Accept']}\r\nConnection: close"
            with socket.create_connection(self.server.index) as upstream:
                upstream.sendall(f"{head}\r\n\r\n".encode())
                self.wfile.write(upstream.makefile("rb").read().replace(b"\r\n", b"\r\nConnection: close\r\n", 1))

    def _let_in(self):
        self.server.log.append(self.path)
        if self.headers["Proxy-Authorization"] == basic("me", "pass@word"):
            return True
        self.send_error(407)
        return False

    def _relay(self, client):
        with socket.create_connection(self.server.index) as upstream:
            while True:
                source = select.select([client, upstream], [], [])[0][0]
                if not (data := source.recv(2**16)):
                    return
                (upstream if source is client else client).sendall(data)


@pytest.fixture
def proxy(index):
    index.add("app", "1.0")
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        authority = trustme.CA()
        authority.cert_pem.write_to_path("ca.pem")
        server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(server.tls)
        server.index, server.log, server.handle_error = index.server.server_address, [], lambda *_: None
        server.bare = f"http://127.0.0.1:{server.server_port}"
        server.url = with_login(server.bare, "me", "pass%40word")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "all_proxy", "PIP_PROXY"])
def test_a_proxy_with_a_password(proxy, monkeypatch, variable):
    monkeypatch.setenv(variable, proxy.url.removeprefix("http://"))
    heard = Heard()
    assert versions("app", observer=heard) == {"app": "1.0"}
    assert len(proxy.log) == 2
    assert "word" not in "".join(heard.details)


@pytest.mark.parametrize("no_proxy", ["127.0.0.1", "example.com, 127.0.0.0/8", "*"])
def test_no_proxy(proxy, monkeypatch, no_proxy):
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", no_proxy)
    assert (versions("app"), proxy.log) == ({"app": "1.0"}, [])


def test_isolated_ignores_the_variables(index, proxy, monkeypatch):
    monkeypatch.setenv("http_proxy", proxy.url)
    assert (versions("app", isolated=True, index_url=index.url), proxy.log) == ({"app": "1.0"}, [])


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_wants_a_password_says_so_at_once(index, proxy, scheme):
    with pytest.raises(FetchError, match=r"(?s)407.*proxy's user and password"):
        lock("app", index_url=index.url.replace("http", scheme), proxy=proxy.bare)
    assert len(proxy.log) == 1


@pytest.mark.parametrize("variable", ["PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"])
def test_a_proxy_that_inspects_tls(index, proxy, monkeypatch, variable):
    monkeypatch.setenv("https_proxy", proxy.url)
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("http", "https"))
    with pytest.raises(FetchError, match=r"(?s)not trusted.*--cert"):
        lock("app")
    monkeypatch.setenv(variable, "ca.pem")
    assert versions("app") == {"app": "1.0"}
    assert not [headers for _, headers in index.log if headers["Proxy-Authorization"]]
