"""Single requests through httpx, with no redirect, credential or retry. Its errors do not leave this module."""

import contextlib
import re
import ssl
import threading
import time
from collections.abc import Iterator, Mapping

import httpx
import msgspec

from wheelhouse.errors import FetchError
from wheelhouse.job.network_options import NetworkOptions
from wheelhouse.model.url import Origin, Url, origin_of
from wheelhouse.network.credentials import basic
from wheelhouse.network.dialing import BackendTransport, Dialer
from wheelhouse.network.freshness import moment_of
from wheelhouse.network.proxies import SOCKS, proxy_for
from wheelhouse.network.response import PROXY_LOGIN, Form, PausedGuessError, Response, Stream, TransientError
from wheelhouse.network.throttle import Throttle, Turn
from wheelhouse.network.tls import Contexts
from wheelhouse.observer import Observer

_WORTH_DRAINING = 2**14
_FAR = 0.02  # seconds to an answer, from which handshakes are worth making ahead


class _Peer(msgspec.Struct):
    """What connections are made to: a server, or a proxy with all the servers behind it."""

    throttle: Throttle
    proxy: Url | None = None
    dialer: Dialer | None = None
    idle: list[tuple[Origin, httpx.HTTPTransport]] = []  # the oldest first


class Transports:
    """Each request has a transport to itself: a pool that threads share has races, and costs more for each request."""

    def __init__(self, options: NetworkOptions, observer: Observer, closed: threading.Event) -> None:
        self._options, self._observer, self._closed = options, observer, closed
        self._contexts = Contexts(options)
        self._no_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # or httpx would load its own list of authorities
        self._timeouts = {"timeout": httpx.Timeout(options.timeout).as_dict()}
        self._peers: dict[Origin, _Peer] = {}  # by server
        self._proxies: dict[Origin, _Peer] = {}
        self._lock = threading.Lock()
        self._cookies = httpx.Cookies()  # for this run only: a gateway may set one, and redirect to see it
        self._has_cookies = False

    def close(self) -> None:
        for peer in list(self._peers.values()):
            self._close_idle(peer)

    def is_limited(self, origin: Origin) -> bool:
        return self._peer(origin).throttle.is_limited

    @contextlib.contextmanager
    def get(
        self, url: str, headers: Mapping[str, str], shown: str, asked: str, form: Form | None = None
    ) -> Iterator[Response]:
        """Send a request.

        `url` is the real one. A `form` makes it a POST. Raises ValueError where it is not valid.
        """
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
        peer = self._peer(origin)
        with self._exchange(peer, origin, request, asked) as (raw, turn):
            stream, logged_in = Stream(_chunks(raw, peer.throttle, turn)), "Authorization" in headers
            status, reason = raw.status_code, raw.reason_phrase
            response = Response(shown, status, reason, raw.headers, stream, asked, logged_in, peer.throttle)
            yield response
            _drain(response, raw.num_bytes_downloaded)

    @contextlib.contextmanager
    def _exchange(
        self, peer: _Peer, origin: Origin, request: httpx.Request, asked: str
    ) -> Iterator[tuple[httpx.Response, Turn]]:
        """Send the request in its turn, and tell the throttle of a failure."""
        with peer.throttle.turn() as turn:
            reused = self._take_idle(peer, origin)
            transport, raw = reused or self._new(origin, peer), None
            try:
                with contextlib.closing(transport.handle_request(request)) as raw:
                    self._keep_cookies(request, raw)
                    _check_status(raw, peer, turn)
                    is_far = time.perf_counter() - turn.began > _FAR
                    if is_far and peer.dialer and request.method == "GET" and _stays_open(raw):
                        peer.dialer.expect_more()
                    yield raw, turn
            except (httpx.TransportError, ssl.SSLError) as error:
                judged = _judged(asked, error, by_proxy=peer.proxy is not None)
                if isinstance(judged, TransientError):
                    peer.throttle.failed(turn)
                    if raw is None and _is_refusal(error, is_new=reused is None):
                        _note_refusal(judged, peer)
                raise judged from None
            finally:
                self._put_back(peer, origin, transport, is_open=raw is not None and raw.is_stream_consumed)

    def _put_back(self, peer: _Peer, origin: Origin, transport: httpx.HTTPTransport, *, is_open: bool) -> None:
        """Keep the transport for the next request, if the peer has room. Its own request still counts as running."""
        self._close_idle(peer)
        with self._lock:
            if is_open and not self._closed.is_set() and peer.throttle.room >= 0:
                peer.idle.append((origin, transport))
            else:
                transport.close()

    def _keep_cookies(self, request: httpx.Request, raw: httpx.Response) -> None:
        if "Set-Cookie" in raw.headers:
            raw.request, self._has_cookies = request, True
            self._cookies.extract_cookies(raw)

    def _peer(self, origin: Origin) -> _Peer:
        with self._lock:
            if origin not in self._peers:
                peer = _Peer(Throttle(self._closed), proxy_for(origin, self._options))
                if peer.proxy:
                    self._observer.detail(f"{origin[1]} is reached through the proxy {peer.proxy}")
                    peer = self._proxies.setdefault(peer.proxy.origin, peer)
                else:
                    peer.dialer = Dialer(origin, lambda: self._context(origin), self._options.timeout)
                self._peers[origin] = peer
            return self._peers[origin]

    def _take_idle(self, peer: _Peer, origin: Origin) -> httpx.HTTPTransport | None:
        with self._lock:
            places = [place for place, (server, _) in enumerate(peer.idle) if server == origin]
            transport = peer.idle.pop(places[-1])[1] if places else None
        self._close_idle(peer)  # a proxy may have room for a new connection only in place of an idle one
        return transport

    def _close_idle(self, peer: _Peer) -> None:
        """Close those that the peer has no room for."""
        is_closed = self._closed.is_set()
        if peer.dialer and (is_closed or peer.throttle.is_limited):
            peer.dialer.close()
        with self._lock:
            while len(peer.idle) > (0 if is_closed else max(peer.throttle.room, 0)):
                peer.idle.pop(0)[1].close()

    def _context(self, origin: Origin) -> ssl.SSLContext:
        return self._contexts.get(verify=not self._options.trusts(origin)) if origin[0] == "https" else self._no_tls

    def _new(self, origin: Origin, peer: _Peer) -> httpx.HTTPTransport:
        context, proxy = self._context(origin), peer.proxy
        if proxy is None:
            assert peer.dialer
            return BackendTransport(peer.dialer, context)
        if proxy.scheme in SOCKS:
            from wheelhouse.network.socks import SocksBackend

            return BackendTransport(SocksBackend(proxy), context)
        headers = {"Proxy-Authorization": basic(proxy.login)} if proxy.login else {}
        own = self._contexts.get(verify=True) if proxy.scheme == "https" else None
        return httpx.HTTPTransport(context, proxy=httpx.Proxy(str(proxy), ssl_context=own, headers=headers))


def _chunks(raw: httpx.Response, throttle: Throttle, turn: Turn) -> Iterator[bytes]:
    for chunk in raw.iter_raw():
        yield chunk
        if throttle.should_yield(turn):
            raise PausedGuessError("another request needs its connection")


def _check_status(raw: httpx.Response, peer: _Peer, turn: Turn) -> None:
    """Raise for an answer that another try may cure."""
    status = raw.status_code
    if status in (408, 429) or (status >= 500 and status != 501):
        error = TransientError(f"it answered {status}", pause=_pause(raw.headers), status=status)
        peer.throttle.failed(turn)
        if status in (429, 503):
            _note_refusal(error, peer)
        raise error


def _note_refusal(error: TransientError, peer: _Peer) -> None:
    error.refused_by = peer.throttle
    peer.throttle.refused(error.pause)


def _is_refusal(error: Exception, *, is_new: bool) -> bool:
    """Return whether an error that came before any response is a refusal."""
    if isinstance(error, httpx.ProxyError):
        return str(error).startswith(("429", "503"))
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return True
    # A full server may accept a connection and close it at once. An old connection may just have timed out.
    return is_new and not isinstance(error, httpx.TimeoutException)


def _pause(headers: Mapping[str, str]) -> float | None:
    given = headers.get("Retry-After", "").strip()
    if re.fullmatch(r"\d{1,9}", given):
        return int(given)
    moment = moment_of(given)
    return moment and moment - (moment_of(headers.get("Date", "")) or time.time())


def _stays_open(raw: httpx.Response) -> bool:
    return raw.http_version == "HTTP/1.1" and raw.status_code < 400 and raw.headers.get("Connection") != "close"


def _drain(response: Response, received: int) -> None:
    """Read the response to its end, so that the connection can be reused."""
    length = 0 if response.status in (204, 304) else response.length
    if length is not None and length - received < _WORTH_DRAINING:
        with contextlib.suppress(httpx.TransportError, ssl.SSLError, PausedGuessError):
            response.stream.read(_WORTH_DRAINING)


def _judged(url: str, error: Exception, *, by_proxy: bool) -> Exception:
    """Return a FetchError where trying again is pointless."""
    wrapped = error.__cause__ or error  # httpx wraps httpcore's error, whose argument is the system's
    cause = next((argument for argument in wrapped.args if isinstance(argument, Exception)), error)
    if isinstance(cause, ssl.SSLCertVerificationError):
        why = getattr(cause, "verify_message", None) or cause
        hint = "Pass your company's CA file to --cert, or add it to the system's trust store."
        return FetchError(f"the certificate of {url} is not trusted: {why}", hint=hint)
    if isinstance(cause, ssl.SSLError) and "CERTIFICATE_REQUIRED" in str(cause):
        return FetchError(f"{url} requires a client certificate", hint="Specify one with --client-cert.")
    if isinstance(error, httpx.ProxyError):
        if refused := re.match(r"4(?!08|29)\d\d", str(error)):
            return FetchError(
                f"the proxy returned {refused[0]} for {url}", hint=PROXY_LOGIN if refused[0] == "407" else ""
            )
        return TransientError(f"the proxy failed: {error}")
    if isinstance(error, httpx.TimeoutException):
        return TransientError("the connection timed out")
    if isinstance(cause, ssl.SSLError):
        return TransientError(str(cause))
    if isinstance(error, httpx.ConnectError):
        return TransientError(f"{'the proxy failed: ' if by_proxy else ''}no connection ({cause})")
    return TransientError("the connection was lost")
