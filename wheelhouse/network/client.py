"""HTTP requests, with redirects, credentials and retries."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urljoin

from wheelhouse.errors import FetchError, OfflineError, UnreachableError
from wheelhouse.job.options import IndexOptions
from wheelhouse.model.url import Login, Url
from wheelhouse.network.credentials import Credentials, basic
from wheelhouse.network.freshness import moment_of
from wheelhouse.network.masking import Mask
from wheelhouse.network.response import Form, Response, TransientError
from wheelhouse.observer import Observer
from wheelhouse.version import __version__

if TYPE_CHECKING:
    from wheelhouse.network.transports import Transports

T = TypeVar("T")

_MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_LONGEST_PAUSE = 60


class ServerFaultError(UnreachableError):
    """The server is there, but keeps failing at this request."""


class AbandonedError(FetchError):
    """Nobody wants the result any more."""


class Client:
    """Takes and gives URLs that are fit to print: see `adopt`."""

    def __init__(self, options: IndexOptions, observer: Observer) -> None:
        self.options, self._observer = options, observer
        self.mask = Mask(options.variables or {}, (url.revealed for url in options.places))
        self._credentials = Credentials(options, self.mask, observer)
        self._transports: Transports | None = None
        self._lock = threading.Lock()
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
        """The same for a URL that a server gave. Raises ValueError for one that is not valid."""
        admitted = self.mask.linked(self._credentials.adopt_link(Url(url)))
        self._admitted.add(admitted)
        return admitted

    def close(self) -> None:
        self.closed.set()
        if self._transports:
            self._transports.close()

    def retrying(self, url: str, attempt: Callable[[], T]) -> T:
        """Repeat `attempt` until it works. One that got further than the last is not counted against it."""
        failures = 0
        while not self.closed.is_set():
            try:
                return attempt()
            except TransientError as error:
                failures = 0 if error.progressed else failures + 1
                reason = self.mask.text(str(error))
                if failures > self.options.retries:
                    hint = "Check the link and run the command again; what has arrived is kept."
                    kind = ServerFaultError if error.status == 500 else UnreachableError
                    raise kind(f"cannot fetch {url}: {reason}", hint=hint) from None
                self._observer.detail(f"{url}: {reason}; trying again")
                backoff = 0.125 * 2 ** min(failures, 10) if failures > 1 else 0
                self.closed.wait(min(max(backoff, error.pause or 0), _LONGEST_PAUSE))
        raise AbandonedError(url)

    @contextmanager
    def get(
        self, url: str, headers: Mapping[str, str], *, form: Form | None = None, redirects: bool = True
    ) -> Iterator[Response]:
        """One try; with a `form`, a POST. Network trouble, here or while the body is read, is a TransientError."""
        if self.options.offline:
            raise OfflineError(url)
        with ExitStack() as exchange:
            response = self._follow(url, headers, exchange, form, redirects=redirects and not form)
            if response.status in (408, 429) or (response.status >= 500 and response.status != 501):
                pause = _pause(response.headers)
                raise TransientError(f"it answered {response.status}", pause=pause, status=response.status)
            yield response

    def _follow(
        self, asked: str, headers: Mapping[str, str], exchange: ExitStack, form: Form | None, *, redirects: bool
    ) -> Response:
        url, shown = self.mask.reveal(asked), asked

        def send(login: Login | None) -> Response:
            exchange.close()
            sent = {"User-Agent": f"wheelhouse/{__version__}", "Accept-Encoding": "identity", **headers}
            if login:
                sent["Authorization"] = basic(login)
            return exchange.enter_context(self._started().get(url, sent, shown, asked, form))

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
            raise FetchError(f"{shown} is not a URL that can be fetched, or leads to one that is not") from None
        raise FetchError(f"{asked} redirects more than {_MAX_REDIRECTS} times")

    def _started(self) -> "Transports":
        """httpx is slow to import, and a job on folders or on a fresh cache does without it."""
        with self._lock:
            if self._transports is None:
                from wheelhouse.network.transports import Transports

                self._transports = Transports(self.options, self._observer)
            return self._transports


def _pause(headers: Mapping[str, str]) -> float | None:
    given = headers.get("Retry-After", "").strip()
    if re.fullmatch(r"\d{1,9}", given):
        return int(given)
    moment = moment_of(given)
    return moment and moment - (moment_of(headers.get("Date", "")) or time.time())
