"""Who the user is to each server: from its URL, from .netrc, or from a keyring once the server has asked."""

import base64
import os
import threading
from itertools import takewhile
from pathlib import Path
from urllib.parse import urlsplit

from wheelhouse.job.network_options import NetworkOptions
from wheelhouse.model.url import Login, Origin, Url, is_remote, origin_of
from wheelhouse.network.masking import Mask
from wheelhouse.observer import Observer


class Credentials:
    """Every URL here is the real one, not the masked one."""

    def __init__(self, options: NetworkOptions, mask: Mask, observer: Observer) -> None:
        self._options, self._mask, self._observer = options, mask, observer
        self._named: dict[Origin, dict[str, Login | None]] = {}  # by URL: one host may have a token for each index
        self._linked: dict[Origin, Login] = {}
        self._from_netrc: dict[Origin, Login | None] = {}
        self._from_keyring: dict[tuple[Origin, str], Login | None] = {}
        self._lock, self._keyring_lock = threading.Lock(), threading.Lock()

    def adopt(self, url: Url) -> str:
        """Keep the credentials of a URL that the user gave, and return it without them."""
        plain, login = url.plain, url.login
        if is_remote(plain):
            with self._lock:
                known = self._named.setdefault(url.origin, {})
                known[plain] = login or known.get(plain)
                if login:
                    self._mask.add_secret(login[1] or (login[0] if len(login[0]) >= 20 else ""))
        return plain

    def adopt_link(self, url: Url) -> str:
        """Adopt a server's link. Its credentials never replace the user's."""
        if url.login:
            self._linked.setdefault(url.origin, url.login)
        return url.plain

    def login_for(self, url: str) -> Login | None:
        origin = origin_of(url)
        with self._lock:
            place, login = self._nearest(url)
            if login and login[1]:
                return login
            if origin not in self._from_netrc:
                self._from_netrc[origin] = self._noted(self._netrc(origin), origin, ".netrc")
            stored = self._from_keyring.get((origin, place)) or self._from_netrc[origin]
            return stored or login or self._linked.get(origin)

    def after_refusal(self, url: str) -> Login | None:
        """Return what to try after a 401. A keyring is slow and may prompt, so it is asked only now, and once."""
        origin = origin_of(url)
        with self._keyring_lock:
            with self._lock:
                place, login = self._nearest(url)
            if (origin, place) not in self._from_keyring and not (login and login[1]):
                found = self._keyring([place, place.rstrip("/"), urlsplit(url).netloc], login[0] if login else None)
                with self._lock:
                    self._from_keyring[origin, place] = self._noted(found, origin, "the keyring")
        return self.login_for(url)

    def _nearest(self, url: str) -> tuple[str, Login | None]:
        """Return the user's URL on this origin that is most like `url`, preferring one with credentials."""
        scheme, host, port = origin = origin_of(url)
        upgraded = self._named.get(("http", host, 80), {}) if (scheme, port) == ("https", 443) else {}
        places = self._named.get(origin) or upgraded
        if len(places) < 2:
            return next(iter(places.items()), ("", None))
        path = urlsplit(url).path.split("/")

        def likeness(named: tuple[str, Login | None]) -> tuple[bool, int]:
            pairs = zip(urlsplit(named[0]).path.split("/"), path, strict=False)
            return named[1] is not None, sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

        return max(places.items(), key=likeness)

    def _noted(self, login: Login | None, origin: Origin, source: str) -> Login | None:
        if login:
            self._mask.add_secret(login[1])
            self._observer.detail(self._mask.text(f"credentials for {origin[1]}: from {source}"))
        return login

    def _netrc(self, origin: Origin) -> Login | None:
        scheme, host, _ = origin
        # A link or a redirect must not bring the password onto plain HTTP.
        if self._options.isolated or (
            scheme == "http" and all(named_origin[:2] != (scheme, host) for named_origin in self._named)
        ):
            return None
        names = [os.environ["NETRC"]] if os.environ.get("NETRC") else ["~/.netrc", "~/_netrc"]
        path = next((path for name in names if os.path.isfile(path := Path(os.path.expanduser(name)))), None)
        if path is None:
            return None
        import netrc

        try:
            hosts = netrc.netrc(path).hosts
        except (netrc.NetrcParseError, OSError, UnicodeError):  # its message may quote a password
            self._observer.warn(f"{path} cannot be read, so its credentials are not used")
            return None
        is_users = origin in self._named and origin not in self._options.foreign_origins
        entry = hosts.get(host) or (hosts.get("default") if is_users else None)
        return (entry[0] or entry[1] or "", entry[2] or "") if entry else None

    def _keyring(self, services: list[str], user: str | None) -> Login | None:
        provider = self._options.keyring_provider or ("disabled" if self._options.isolated else "auto")
        ways = {"auto": (_imported, _run), "import": (_imported,), "subprocess": (_run,)}.get(provider, ())
        for way in ways:
            try:
                return next(filter(None, (way(service, user) for service in dict.fromkeys(services) if service)), None)
            except (ImportError, FileNotFoundError):
                continue
            except Exception as error:  # a backend may raise anything
                self._observer.detail(f"the keyring is skipped: {type(error).__name__}")
        return None


def _imported(service: str, user: str | None) -> Login | None:
    import keyring

    found = keyring.get_credential(service, user)
    return (found.username, found.password) if found else None


def _run(service: str, user: str | None) -> Login | None:
    import json
    import subprocess

    command = (
        ["keyring", "get", service, user] if user else ["keyring", "--mode=creds", "--output=json", "get", service]
    )
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8"}
    asked = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment, check=False)
    if asked.returncode or not asked.stdout.strip():
        return None
    if user:
        return user, asked.stdout.decode().rstrip("\r\n")
    found = json.loads(asked.stdout)
    return found["username"], found["password"]


def basic(login: tuple[str, str]) -> str:
    text = ":".join(login)
    try:
        raw = text.encode("latin-1")  # as pip sends it
    except UnicodeError:
        raw = text.encode("utf-8", "surrogateescape")
    return "Basic " + base64.b64encode(raw).decode()
