"""Single requests through httpx, with no redirect, credential or retry. Its errors do not leave this module."""

import contextlib
import re
import ssl
import time
from collections.abc import Iterator, Mapping

import httpcore
import httpx

from wheelhouse.errors import FetchError
from wheelhouse.model.url import Origin
from wheelhouse.network.connection import Connection
from wheelhouse.network.credentials import basic
from wheelhouse.network.freshness import moment_of
from wheelhouse.network.peers import Peer, Peers
from wheelhouse.network.proxies import SOCKS
from wheelhouse.network.response import PROXY_LOGIN, Form, PausedGuessError, Response, Stream, TransientError
from wheelhouse.network.throttle import Throttle, Turn

_FAILURES = (
    httpx.TransportError,
    httpcore.NetworkError,
    httpcore.ProtocolError,
    httpcore.ProxyError,
    httpcore.TimeoutException,
    ssl.SSLError,
)
_WORTH_DRAINING = 2**14
_FAR = 0.02  # seconds to an answer, from which handshakes are worth making ahead


class Transports:
    """Each request has a transport to itself: a pool that threads share has races, and costs more for each request."""

    def __init__(self, peers: Peers, timeout: float) -> None:
        self._peers, self._timeout = peers, timeout
        self._extensions = {"timeout": httpx.Timeout(timeout).as_dict()}
        self._cookies = httpx.Cookies()  # for this run only: a gateway may set one, and redirect to see it
        self._has_cookies = False

    @contextlib.contextmanager
    def get(
        self, url: str, origin: Origin, headers: Mapping[str, str], shown: str, asked: str, form: Form | None = None
    ) -> Iterator[Response]:
        """Send a request.

        `url` is the real one. A `form` makes it a POST. Raises ValueError where it is not valid.
        """
        try:
            request = httpx.Request(
                "POST" if form else "GET",
                url,
                headers=httpx.Headers(headers, "utf-8"),
                data=form.fields if form else None,
                files=form.files if form else None,
                extensions=self._extensions,
            )
        except httpx.InvalidURL as error:
            raise ValueError(error) from None
        if self._has_cookies:
            self._cookies.set_cookie_header(request)
        peer = self._peers.get(origin)
        with self._exchange(peer, origin, request, asked) as (raw, turn):
            stream, logged_in = Stream(_chunks(raw, peer.throttle, turn)), "Authorization" in headers
            status, reason = raw.status_code, raw.reason_phrase
            response = Response(shown, status, reason, raw.headers, stream, asked, logged_in, peer.throttle)
            yield response
            if not raw.is_closed:
                _drain(response, raw.num_bytes_downloaded)

    @contextlib.contextmanager
    def _exchange(
        self, peer: Peer, origin: Origin, request: httpx.Request, asked: str
    ) -> Iterator[tuple[httpx.Response, Turn]]:
        """Send the request in its turn, and tell the throttle of a failure."""
        with peer.throttle.turn() as turn:
            reused = self._peers.take_idle(peer, origin)
            transport, raw = reused or self._new(origin, peer), None
            try:
                with contextlib.closing(transport.handle_request(request)) as raw:
                    self._keep_cookies(request, raw)
                    _check_status(raw, peer, turn)
                    is_far = time.perf_counter() - turn.began > _FAR
                    if is_far and peer.dialer and request.method == "GET" and _stays_open(raw):
                        peer.dialer.expect_more(request.url.raw_host.decode())
                    yield raw, turn
            except _FAILURES as failure:
                error = _unwrapped(failure)
                judged = _judged(asked, error, by_proxy=peer.proxy is not None)
                if isinstance(judged, TransientError):
                    peer.throttle.failed(turn)
                    if raw is None and _is_refusal(error, is_new=reused is None):
                        _note_refusal(judged, peer)
                raise judged from None
            finally:
                self._peers.put_back(peer, origin, transport, is_open=raw is not None and raw.is_stream_consumed)

    def _keep_cookies(self, request: httpx.Request, raw: httpx.Response) -> None:
        if "Set-Cookie" in raw.headers:
            raw.request, self._has_cookies = request, True
            self._cookies.extract_cookies(raw)

    def _new(self, origin: Origin, peer: Peer) -> httpx.BaseTransport:
        proxy = peer.proxy
        if proxy is None:
            assert peer.dialer
            return Connection(peer.dialer.connect)
        context = self._peers.context(origin) if origin[0] == "https" else None
        if proxy.scheme in SOCKS:
            from wheelhouse.network.socks import connect_through

            return Connection(lambda host: connect_through(proxy, host, origin[2] or 0, context, self._timeout))
        headers = {"Proxy-Authorization": basic(proxy.login)} if proxy.login else {}
        own = self._peers.contexts.get(verify=True) if proxy.scheme == "https" else None
        context = context or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # or httpx would load its own list of authorities
        return httpx.HTTPTransport(context, proxy=httpx.Proxy(str(proxy), ssl_context=own, headers=headers))


def _chunks(raw: httpx.Response, throttle: Throttle, turn: Turn) -> Iterator[bytes]:
    for chunk in raw.iter_raw():
        yield chunk
        if throttle.should_yield(turn):
            raise PausedGuessError("another request needs its connection")


def _check_status(raw: httpx.Response, peer: Peer, turn: Turn) -> None:
    """Raise for an answer that another try may cure."""
    status = raw.status_code
    if status in (408, 429) or (status >= 500 and status != 501):
        error = TransientError(f"it answered {status}", pause=_pause(raw.headers), status=status)
        peer.throttle.failed(turn)
        if status in (429, 503):
            _note_refusal(error, peer)
        raise error


def _note_refusal(error: TransientError, peer: Peer) -> None:
    error.refused_by = peer.throttle
    peer.throttle.refused(error.pause)


def _is_refusal(error: Exception, *, is_new: bool) -> bool:
    """Return whether an error that came before any response is a refusal."""
    if isinstance(error, httpcore.ProxyError):
        return str(error).startswith(("429", "503"))
    if isinstance(error, httpcore.ConnectError | httpcore.ConnectTimeout):
        return True
    # A full server may accept a connection and close it at once. An old connection may just have timed out.
    return is_new and not isinstance(error, httpcore.TimeoutException)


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
        with contextlib.suppress(*_FAILURES, PausedGuessError):
            response.stream.read(_WORTH_DRAINING)


def _unwrapped(error: Exception) -> Exception:
    """Return httpcore's error, which httpx's own transport wraps."""
    cause = error.__cause__
    return cause if isinstance(error, httpx.TransportError) and isinstance(cause, Exception) else error


def _judged(url: str, error: Exception, *, by_proxy: bool) -> Exception:
    """Return a FetchError where trying again is pointless."""
    cause = next((argument for argument in error.args if isinstance(argument, Exception)), error)  # the system's
    if isinstance(cause, ssl.SSLCertVerificationError):
        why = getattr(cause, "verify_message", None) or cause
        hint = "Pass your company's CA file to --cert, or add it to the system's trust store."
        return FetchError(f"the certificate of {url} is not trusted: {why}", hint=hint)
    if isinstance(cause, ssl.SSLError) and "CERTIFICATE_REQUIRED" in str(cause):
        return FetchError(f"{url} requires a client certificate", hint="Specify one with --client-cert.")
    if isinstance(error, httpcore.ProxyError):
        if refused := re.match(r"4(?!08|29)\d\d", str(error)):
            return FetchError(
                f"the proxy returned {refused[0]} for {url}", hint=PROXY_LOGIN if refused[0] == "407" else ""
            )
        return TransientError(f"the proxy failed: {error}")
    if isinstance(error, httpcore.TimeoutException):
        return TransientError("the connection timed out")
    if isinstance(cause, ssl.SSLError):
        return TransientError(str(cause))
    if isinstance(error, httpcore.ConnectError):
        return TransientError(f"{'the proxy failed: ' if by_proxy else ''}no connection ({cause})")
    return TransientError("the connection was lost")
