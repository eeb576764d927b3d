"""Which proxy, if any, leads to a server."""

import contextlib
import os
import sys

from wheelhouse.errors import UsageError
from wheelhouse.job.network_options import NetworkOptions
from wheelhouse.model.url import Origin, Url

SOCKS = ("socks4", "socks4a", "socks5", "socks5h")


def proxy_for(origin: Origin, options: NetworkOptions) -> Url | None:
    proxy = options.proxy or (None if options.isolated else _from_environment(origin))
    if proxy is None:
        return None
    try:
        scheme, host, _ = proxy.origin
    except ValueError:
        raise UsageError("the proxy is not a valid URL", hint="Percent-encode / ? # in its password.") from None
    if scheme not in ("http", "https", *SOCKS) or not host:
        raise UsageError(f"the proxy {proxy} cannot be used", hint="Write it as http://proxy.example.com:3128.")
    return proxy


def _from_environment(origin: Origin) -> Url | None:
    if sys.platform == "linux" and not any(key.lower().endswith("_proxy") for key in os.environ):
        return None
    from urllib.request import getproxies, proxy_bypass

    (scheme, host, port), proxies = origin, getproxies()
    written = proxies.get(scheme) or proxies.get("all")
    if not written or proxy_bypass(f"{host}:{port}") or _in_networks(host, proxies.get("no", "")):
        return None
    return Url(written if "://" in written else f"http://{written}")


def _in_networks(host: str, no_proxy: str) -> bool:
    """Return whether the host is in one of the networks.

    pip also takes 10.0.0.0/8 in no_proxy.
    """
    import ipaddress

    for entry in no_proxy.split(","):
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False
