"""The servers and proxies that connections are made to, with their limits and their idle connections."""

import ssl
import threading
from typing import TYPE_CHECKING

import msgspec

from wheelhouse.job.network_options import NetworkOptions
from wheelhouse.model.url import Origin, Url
from wheelhouse.network.dialing import Dialer
from wheelhouse.network.proxies import proxy_for
from wheelhouse.network.throttle import Throttle
from wheelhouse.network.tls import Contexts
from wheelhouse.observer import Observer

if TYPE_CHECKING:
    import httpx


class Peer(msgspec.Struct):
    """A server, or a proxy with all the servers behind it."""

    throttle: Throttle
    proxy: Url | None = None
    dialer: Dialer | None = None
    idle: list[tuple[Origin, "httpx.BaseTransport"]] = []  # the oldest first


class Peers:
    def __init__(self, options: NetworkOptions, observer: Observer, closed: threading.Event) -> None:
        self._options, self._observer, self._closed = options, observer, closed
        self.contexts = Contexts(options)
        self._by_server: dict[Origin, Peer] = {}
        self._proxies: dict[Origin, Peer] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        for peer in list(self._by_server.values()):
            self._close_idle(peer)

    def get(self, origin: Origin) -> Peer:
        with self._lock:
            if origin not in self._by_server:
                peer = Peer(Throttle(self._closed), proxy_for(origin, self._options))
                if peer.proxy:
                    self._observer.detail(f"{origin[1]} is reached through the proxy {peer.proxy}")
                    peer = self._proxies.setdefault(peer.proxy.origin, peer)
                else:
                    peer.dialer = Dialer(origin, lambda: self.context(origin), self._options.timeout)
                self._by_server[origin] = peer
            return self._by_server[origin]

    def context(self, origin: Origin) -> ssl.SSLContext:
        return self.contexts.get(verify=not self._options.trusts(origin))

    def take_idle(self, peer: Peer, origin: Origin) -> "httpx.BaseTransport | None":
        with self._lock:
            places = (place for place in reversed(range(len(peer.idle))) if peer.idle[place][0] == origin)
            newest = next(places, None)
            transport = None if newest is None else peer.idle.pop(newest)[1]
        self._close_idle(peer)  # a proxy may have room for a new connection only in place of an idle one
        return transport

    def put_back(self, peer: Peer, origin: Origin, transport: "httpx.BaseTransport", *, is_open: bool) -> None:
        """Keep the transport for the next request, if the peer has room. Its own request still counts as running."""
        self._close_idle(peer)
        with self._lock:
            if is_open and not self._closed.is_set() and peer.throttle.room >= 0:
                peer.idle.append((origin, transport))
            else:
                transport.close()

    def _close_idle(self, peer: Peer) -> None:
        """Close those that the peer has no room for."""
        is_closed = self._closed.is_set()
        if not (is_closed or peer.throttle.is_limited):
            return
        if peer.dialer:
            peer.dialer.close()
        with self._lock:
            while len(peer.idle) > (0 if is_closed else max(peer.throttle.room, 0)):
                peer.idle.pop(0)[1].close()
