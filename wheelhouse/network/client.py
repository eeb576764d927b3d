"""HTTP requests, with redirects, credentials and retries."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urljoin

from wheelhouse.errors import FetchError, OfflineError, UnreachableError
from wheelhouse.job.network_options import IndexOptions
from wheelhouse.model.url import Login, Origin, Url, origin_of
from wheelhouse.network.credentials import Credentials, basic
from wheelhouse.network.masking import Mask
from wheelhouse.network.response import Form, PausedGuessError, Response, TransientError
from wheelhouse.network.throttle import LONGEST_PAUSE, AbandonedError, Throttle
from wheelhouse.observer import Observer
from wheelhouse.version import __version__

if TYPE_CHECKING:
    from wheelhouse.network.peers import Peers
    from wheelhouse.network.transports import Transports

T = TypeVar("T")

_MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)


class ServerFaultError(UnreachableError):
    """The server is there, but keeps failing at this request."""


class Client:
    """Takes and gives URLs that are fit to print: see `adopt`."""

    def __init__(self, options: IndexOptions, observer: Observer) -> None:
        self.options, self._observer = options, observer
        self.mask = Mask(options.variables or {}, (url.revealed for url in options.places))
        self._credentials = Credentials(options, self.mask, observer)
        self._transports: Transports | None = None
        self._peers: Peers | None = None
        self._peers_lock, self._transports_lock = threading.Lock(), threading.Lock()
        self._admitted: set[str] = set()
        self.closed = threading.Event()

    def adopt(self, url: Url) -> str:
        """Keep the URL's credentials for its own origin, and return it without them and with its secrets masked."""
        if url.revealed in self._admitted:  # a server's link gains nothing by coming back through the caller
            return url.revealed
        try:
            return self.mask.given(self._credentials.adopt(url))
        except ValueError:
            hint = "Percent-encode any / ? # [ ] in its password."
            raise FetchError(
                f"the URL ending in {self.mask.text(str(url)).rpartition('/')[2]} is not valid", hint=hint
            ) from None

    def admit(self, url: str) -> str:
        """Make a server's URL safe to record. Raises ValueError if it is not valid."""
        admitted = self.mask.linked(self._credentials.adopt_link(Url(url)))
        self._admitted.add(admitted)
        return admitted

    def close(self) -> None:
        self.closed.set()
        if self._peers:
            self._peers.close()

    def is_limited(self, url: str) -> bool:
        """Return whether the server of this URL, or its proxy, has refused requests."""
        return self._peers is not None and self._peers.get(origin_of(self.mask.reveal(url))).throttle.is_limited

    def retrying(self, url: str, attempt: Callable[[], T]) -> T:
        """Repeat `attempt` until it works.

        A try is not counted if it got further than the last, or if it was refused while other requests succeeded.
        """
        failures, refusals, since = 0, 0, time.perf_counter()
        while not self.closed.is_set():
            try:
                return attempt()
            except PausedGuessError:
                continue
            except TransientError as error:
                failures = 0 if error.progressed else failures + 1
                refusals = refusals + 1 if error.refused_by else 0
                is_last = failures > self.options.retries
                if error.refused_by and error.refused_by.has_succeeded_since(since, wait=is_last):
                    failures = 0
                since, reason = time.perf_counter(), self.mask.text(str(error))
                if failures > self.options.retries:
                    hint = "Check the network connection and run the command again. Completed downloads are kept."
                    kind = ServerFaultError if error.status == 500 else UnreachableError
                    raise kind(f"cannot fetch {url}: {reason}", hint=hint) from None
                self._observer.detail(f"{url}: {reason}; trying again")
                tries = max(failures, min(refusals, 3))  # one address that is always refused must not be hammered
                backoff = 0.125 * 2 ** min(tries, 10) if tries > 1 else 0
                self.closed.wait(min(max(backoff, error.pause or 0), LONGEST_PAUSE))
        raise AbandonedError(url)

    @contextmanager
    def get(
        self, url: str, headers: Mapping[str, str], *, form: Form | None = None, redirects: bool = True
    ) -> Iterator[Response]:
        """Send one request, with no retry.

        A `form` makes it a POST. A network failure, here or while the body is read, raises TransientError.
        """
        if self.options.offline:
            raise OfflineError(url)
        with ExitStack() as exchange:
            passed: set[Throttle] = set()
            yield self._follow(url, headers, exchange, form, passed, redirects=redirects and not form)
            # Only now: a redirect that leads to a refusal must not excuse that refusal.
            for throttle in passed:
                throttle.succeeded()

    def _follow(
        self,
        asked: str,
        headers: Mapping[str, str],
        exchange: ExitStack,
        form: Form | None,
        passed: set[Throttle],
        *,
        redirects: bool,
    ) -> Response:
        url, shown = self.mask.reveal(asked), asked

        def send(login: Login | None) -> Response:
            exchange.close()
            sent = {"User-Agent": f"wheelhouse/{__version__}", "Accept-Encoding": "identity", **headers}
            if login:
                sent["Authorization"] = basic(login)
            origin = origin_of(url)
            if origin[0] not in ("http", "https") or not origin[1]:
                raise ValueError(origin[0])
            transports = self._transports or self._start(origin)
            response = exchange.enter_context(transports.get(url, origin, sent, shown, asked, form))
            passed.add(response.throttle)
            return response

        try:
            for _ in range(_MAX_REDIRECTS + 1):
                response = send(login := self._credentials.login_for(url))
                if response.status == 401 and (better := self._credentials.after_refusal(url)) != login:
                    response = send(better)
                location = response.headers.get("Location")
                if not (redirects and response.status in _REDIRECTS and location):
                    return response
                url = self._credentials.adopt_link(Url(urljoin(url, location)))
                shown = self.mask.given(self.mask.linked(str(Url(url))))
        except ValueError:
            raise FetchError(f"{shown} is not a URL that can be downloaded, or redirects to one that cannot") from None
        raise FetchError(f"{asked} redirects more than {_MAX_REDIRECTS} times")

    def _start(self, origin: Origin) -> "Transports":
        """Start the HTTP client on first use.

        httpx is slow to import. A job on folders or on a fresh cache does without it, and others connect meanwhile.
        """
        from wheelhouse.network.peers import Peers

        with self._peers_lock:
            self._peers = self._peers or Peers(self.options, self._observer, self.closed)
        if dialer := self._peers.get(origin).dialer:
            dialer.expect_request()
        with self._transports_lock:
            from wheelhouse.network.transports import Transports

            self._transports = self._transports or Transports(self._peers, self.options.timeout)
            return self._transports
