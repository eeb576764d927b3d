"""HTTP requests, with redirects, credentials and retries."""

import base64
import os
import ssl
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urljoin

import urllib3

from wheelhouse.errors import FetchError
from wheelhouse.index.settings import Settings
from wheelhouse.index.urls import Origin, origin_of, split_credentials
from wheelhouse.observer import Observer
from wheelhouse.version import __version__

T = TypeVar("T")

MAX_CONNECTIONS_PER_HOST = 40
_MAX_REDIRECTS = 10
_LONGEST_PAUSE = 60
_CHUNK = 2**20


class TransientError(Exception):
    """A failure that another try may cure."""

    def __init__(self, reason: str, *, pause: float | None = None) -> None:
        super().__init__(reason)
        self.pause = pause
        self.progressed = False


class AbandonedError(FetchError):
    """Nobody wants the result any more."""


@dataclass(frozen=True, slots=True)
class Response:
    url: str  # after redirects
    status: int
    headers: Mapping[str, str]
    raw: urllib3.BaseHTTPResponse

    def chunks(self) -> Iterator[bytes]:
        """The body as it arrives, so that nothing received is lost when the link drops."""
        while chunk := self.raw.read1(_CHUNK, decode_content=False):
            yield chunk

    def body(self, limit: int) -> bytes:
        """The whole body, unzipped."""
        found = bytearray()
        while chunk := self.raw.read(_CHUNK, decode_content=True):
            found += chunk
            if len(found) > limit:
                raise FetchError(f"{self.url} is over the limit of {limit >> 20} MiB")
        return bytes(found)

    def refusal(self) -> FetchError:
        hint = "Check the credentials for this index." if self.status in (401, 403) else ""
        return FetchError(f"{self.url} answered {self.status} {self.raw.reason or ''}".rstrip(), hint=hint)


class Client:
    def __init__(self, settings: Settings, observer: Observer) -> None:
        self._settings, self._observer = settings, observer
        self._credentials: dict[Origin, tuple[str, str]] = {}
        self._managers: dict[Origin, urllib3.PoolManager] = {}
        self._lock = threading.Lock()
        self.closed = threading.Event()

    def adopt(self, url: str) -> str:
        """Keep the URL's credentials for its own origin, and return it without them."""
        plain, credentials = split_credentials(url)
        if credentials:
            self._credentials[origin_of(plain)] = credentials
        return plain

    def close(self) -> None:
        self.closed.set()
        for manager in list(self._managers.values()):
            manager.clear()

    def retrying(self, url: str, attempt: Callable[[], T]) -> T:
        """Repeat `attempt` until it works. One that got further than the last is not counted against it."""
        failures = 0
        while not self.closed.is_set():
            try:
                return attempt()
            except TransientError as error:
                failures = 0 if error.progressed else failures + 1
                if failures > self._settings.retries:
                    hint = "Check the link and run the command again; what has arrived is kept."
                    raise FetchError(f"cannot fetch {url}: {error}", hint=hint) from None
                self._observer.detail(f"{url}: {error}; trying again")
                backoff = 0.125 * 2**failures if failures > 1 else 0
                self.closed.wait(min(backoff if error.pause is None else error.pause, _LONGEST_PAUSE))
        raise AbandonedError(url)

    @contextmanager
    def get(self, url: str, headers: Mapping[str, str]) -> Iterator[Response]:
        """One try. Network trouble, here or while the body is read, is a TransientError."""
        raw = None
        try:
            for _ in range(_MAX_REDIRECTS):
                raw = self._send(url, headers)
                location = raw.get_redirect_location()
                if not location:
                    break
                raw.drain_conn()
                url = split_credentials(urljoin(url, location))[0]
            else:
                raise FetchError(f"{url} redirects more than {_MAX_REDIRECTS} times")
            if raw.status in (408, 429) or (raw.status >= 500 and raw.status != 501):
                pause = raw.headers.get("Retry-After", "")
                raise TransientError(f"it answered {raw.status}", pause=int(pause) if pause.isdecimal() else None)
            yield Response(url, raw.status, raw.headers, raw)
        except urllib3.exceptions.SSLError as error:
            if error.args and isinstance(error.args[0], ssl.SSLCertVerificationError):
                raise FetchError(f"the certificate of {url} is not trusted: {error}") from None
            raise TransientError(str(error)) from None
        except urllib3.exceptions.LocationValueError:
            raise FetchError(f"{url} is not a URL that can be fetched") from None
        except urllib3.exceptions.HTTPError as error:
            raise TransientError(_in_words(error)) from None
        finally:
            if raw is not None:
                _release(raw)

    def _send(self, url: str, headers: Mapping[str, str]) -> urllib3.BaseHTTPResponse:
        origin = origin_of(url)
        sent = {"User-Agent": f"wheelhouse/{__version__}", "Accept-Encoding": "identity", **headers}
        if credentials := self._credentials.get(origin):
            sent["Authorization"] = "Basic " + base64.b64encode(":".join(credentials).encode()).decode()
        return self._manager(origin).urlopen(
            "GET", url, headers=sent, redirect=False, retries=False, preload_content=False, decode_content=False
        )

    def _manager(self, origin: Origin) -> urllib3.PoolManager:
        with self._lock:
            if origin not in self._managers:
                self._managers[origin] = self._new_manager(origin)
            return self._managers[origin]

    def _new_manager(self, origin: Origin) -> urllib3.PoolManager:
        scheme, host, port = origin
        context = None
        if scheme == "https":
            import truststore

            context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        proxy = None
        if sys.platform != "linux" or any(key.lower().endswith("_proxy") for key in os.environ):
            from urllib.request import getproxies, proxy_bypass

            proxy = None if proxy_bypass(f"{host}:{port}") else getproxies().get(scheme)
        size, timeout = MAX_CONNECTIONS_PER_HOST, self._settings.timeout
        if proxy:
            return urllib3.ProxyManager(proxy, maxsize=size, timeout=timeout, ssl_context=context)
        return urllib3.PoolManager(maxsize=size, timeout=timeout, ssl_context=context)


def _release(raw: urllib3.BaseHTTPResponse) -> None:
    """Keep the connection if little is left to read on it."""
    if raw.length_remaining is not None and raw.length_remaining < 2**14:
        raw.drain_conn()
    else:
        raw.close()
    raw.release_conn()


def _in_words(error: urllib3.exceptions.HTTPError) -> str:
    if isinstance(error, urllib3.exceptions.NewConnectionError):
        return f"no connection ({error.__cause__ or error})"
    if isinstance(error, urllib3.exceptions.TimeoutError):
        return "the server went silent"
    return "the connection broke" if isinstance(error, urllib3.exceptions.ProtocolError) else str(error)
