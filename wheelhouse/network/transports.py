"""Single requests through httpx, with no redirect, credential or retry. Its errors do not leave this module."""

import contextlib
import re
import ssl
import threading
import time
from collections.abc import Iterator, Mapping

import httpx

from wheelhouse.errors import FetchError
from wheelhouse.job.options import NetworkOptions
from wheelhouse.model.url import Origin, Url, origin_of
from wheelhouse.network.credentials import basic
from wheelhouse.network.dialing import BackendTransport, Dialer
from wheelhouse.network.proxies import SOCKS, proxy_for
from wheelhouse.network.response import PROXY_LOGIN, Form, Response, Stream, TransientError
from wheelhouse.network.tls import Contexts
from wheelhouse.observer import Observer

_WORTH_DRAINING = 2**14
_FAR = 0.02  # seconds to an answer, from which handshakes are worth making ahead


class Transports:
    """Each request has a transport to itself: a pool that threads share has races, and costs more for each request."""

    def __init__(self, options: NetworkOptions, observer: Observer) -> None:
        self._options, self._observer = options, observer
        self._contexts = Contexts(options)
        self._no_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # or httpx would load its own list of authorities
        self._timeouts = {"timeout": httpx.Timeout(options.timeout).as_dict()}
        self._proxies: dict[Origin, Url | None] = {}
        self._idle: dict[Origin, list[httpx.HTTPTransport]] = {}
        self._dialers: dict[Origin, Dialer] = {}
        self._lock = threading.Lock()
        self._closed = False
        self._cookies = httpx.Cookies()  # for this run only: a gateway may set one, and redirect to see it
        self._has_cookies = False

    def close(self) -> None:
        with self._lock:
            idle, self._idle, self._closed = self._idle, {}, True
        for transports in idle.values():
            for transport in transports:
                transport.close()
        for dialer in list(self._dialers.values()):
            dialer.close()

    @contextlib.contextmanager
    def get(
        self, url: str, headers: Mapping[str, str], shown: str, asked: str, form: Form | None = None
    ) -> Iterator[Response]:
        """`url` is the real one. A `form` makes it a POST. Raises ValueError where it is not valid."""
        origin = origin_of(url)
        if origin[0] not in ("http", "https") or not origin[1]:
            raise ValueError(origin[0])
        try:
            request = httpx.Request(
                "POST" if form else "GET",
                url,
                headers=httpx.Headers(headers, "utf-8"),
                data=form.fields if form else None,
                files=form.files if form else None,
                extensions=self._timeouts,
            )
        except httpx.InvalidURL as error:
            raise ValueError(error) from None
        if self._has_cookies:
            self._cookies.set_cookie_header(request)
        with self._transport(origin) as transport:
            try:
                began = time.monotonic()
                with contextlib.closing(transport.handle_request(request)) as raw:
                    if time.monotonic() - began > _FAR and origin in self._dialers and not form and _stays_open(raw):
                        self._dialers[origin].expect_more()
                    if "Set-Cookie" in raw.headers:
                        raw.request, self._has_cookies = request, True
                        self._cookies.extract_cookies(raw)
                    stream, logged_in = Stream(raw.iter_raw()), "Authorization" in headers
                    response = Response(
                        shown, raw.status_code, raw.reason_phrase, raw.headers, stream, asked, logged_in
                    )
                    yield response
                    _drain(response, raw.num_bytes_downloaded)
            except (httpx.TransportError, ssl.SSLError) as error:
                raise _judged(asked, error, by_proxy=self._proxies[origin] is not None) from None

    @contextlib.contextmanager
    def _transport(self, origin: Origin) -> Iterator[httpx.HTTPTransport]:
        with self._lock:
            if origin not in self._proxies:
                self._proxies[origin] = proxy = proxy_for(origin, self._options)
                if proxy:
                    self._observer.detail(f"{origin[1]} is reached through the proxy {proxy}")
                else:
                    self._dialers[origin] = Dialer(origin, lambda: self._context(origin), self._options.timeout)
            idle = self._idle[origin].pop() if self._idle.get(origin) else None
        transport = idle or self._new(origin, self._proxies[origin])
        try:
            yield transport
        finally:
            with self._lock:
                if self._closed:
                    transport.close()
                else:
                    self._idle.setdefault(origin, []).append(transport)

    def _context(self, origin: Origin) -> ssl.SSLContext:
        return self._contexts.get(verify=not self._options.trusts(origin)) if origin[0] == "https" else self._no_tls

    def _new(self, origin: Origin, proxy: Url | None) -> httpx.HTTPTransport:
        context = self._context(origin)
        if proxy is None:
            return BackendTransport(self._dialers[origin], context)
        if proxy.scheme in SOCKS:
            from wheelhouse.network.socks import SocksBackend

            return BackendTransport(SocksBackend(proxy), context)
        headers = {"Proxy-Authorization": basic(proxy.login)} if proxy.login else {}
        own = self._contexts.get(verify=True) if proxy.scheme == "https" else None
        return httpx.HTTPTransport(context, proxy=httpx.Proxy(str(proxy), ssl_context=own, headers=headers))


def _stays_open(raw: httpx.Response) -> bool:
    return raw.http_version == "HTTP/1.1" and raw.status_code < 400 and raw.headers.get("Connection") != "close"


def _drain(response: Response, received: int) -> None:
    """A connection can be used again only once its answer has been read to the end."""
    length = 0 if response.status in (204, 304) else response.length
    if length is not None and length - received < _WORTH_DRAINING:
        with contextlib.suppress(httpx.TransportError, ssl.SSLError):
            response.stream.read(_WORTH_DRAINING)


def _judged(url: str, error: Exception, *, by_proxy: bool) -> Exception:
    """A FetchError where trying again is pointless."""
    wrapped = error.__cause__ or error  # httpx wraps httpcore's error, whose argument is the system's
    cause = next((argument for argument in wrapped.args if isinstance(argument, Exception)), error)
    if isinstance(cause, ssl.SSLCertVerificationError):
        why = getattr(cause, "verify_message", None) or cause
        hint = "Name your company's CA file with --cert, or add it to the system's trust store."
        return FetchError(f"the certificate of {url} is not trusted: {why}", hint=hint)
    if isinstance(cause, ssl.SSLError) and "CERTIFICATE_REQUIRED" in str(cause):
        return FetchError(f"{url} wants a client certificate", hint="Name one with --client-cert.")
    if isinstance(error, httpx.ProxyError):
        if refused := re.match(r"4(?!08|29)\d\d", str(error)):
            return FetchError(
                f"the proxy answered {refused[0]} for {url}", hint=PROXY_LOGIN if refused[0] == "407" else ""
            )
        return TransientError(f"the proxy failed: {error}")
    if isinstance(error, httpx.TimeoutException):
        return TransientError("the server went silent")
    if isinstance(cause, ssl.SSLError):
        return TransientError(str(cause))
    if isinstance(error, httpx.ConnectError):
        return TransientError(f"{'the proxy failed: ' if by_proxy else ''}no connection ({cause})")
    return TransientError("the connection broke")
