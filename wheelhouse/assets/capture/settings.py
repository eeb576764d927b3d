"""The variables that a captured command gets, and which of their values are secrets."""

import base64
import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

from wheelhouse.errors import UsageError
from wheelhouse.host.text import hide_values
from wheelhouse.job.options import BundleOptions

SHORTEST_SECRET = 8  # a shorter value, such as "1" or "prod", is in many files by chance
_PROXY = re.compile(r"(?i)(?:https?|ftp|all|no)_proxy")
_PASSWORD = re.compile(r"(?:\w+://)?[^:/]*:(.*)@[^@]*")
_BUNDLE_FILES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_CERTIFICATES = (*_BUNDLE_FILES, "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "AWS_CA_BUNDLE")
_HUB = re.compile(r"HF_ENDPOINT|HF_HUB_(?!CACHE|OFFLINE)\w+|HF_XET_(?!CACHE)\w+")
_OUR_OWN = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP", "PATH", "VIRTUAL_ENV")


@dataclass(frozen=True, slots=True, repr=False)
class Settings:
    named: Mapping[str, str]  # by --capture-env; both runs get these
    network: Mapping[str, str]  # only the online run gets these
    certificates: Mapping[str, Path]  # and these, as paths that the sandbox has to show
    secrets: Mapping[str, str]  # each with the name of its variable as the key

    def hide(self, text: str) -> str:
        return hide_values(text, self.secrets)

    def spellings(self) -> dict[bytes, str]:
        """Return the ways in which a file may hold a secret, each with the name of its variable."""
        return {spelling: name for name, value in self.secrets.items() for spelling in _spellings(value)}


def read_settings(options: BundleOptions) -> Settings:
    """Read the settings for a capture.

    Raises if a variable of --capture-env cannot be passed.
    """
    problems = [f"{name} is not set" for name in options.capture_env if name not in os.environ]
    problems += [f"{name} is set by wheelhouse for that command" for name in options.capture_env if name in _OUR_OWN]
    if problems:
        raise UsageError("--capture-env cannot pass these variables", problems)
    named = {name: os.environ[name] for name in options.capture_env}
    network = {name: value for name, value in os.environ.items() if _HUB.fullmatch(name)}
    if not options.isolated:
        network |= {name: value for name, value in os.environ.items() if _PROXY.fullmatch(name)}
    if options.proxy:
        network |= dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), options.proxy.revealed)
    secrets = dict(named)
    for name, value in network.items():
        if login := _PASSWORD.fullmatch(value):
            secrets[name] = unquote(login[1])
    if token := _hub_token():
        network["HF_TOKEN"] = token
        secrets["HF_TOKEN"] = token
    certificates = dict.fromkeys(_BUNDLE_FILES, options.cert) if options.cert else {}
    certificates |= {name: Path(os.environ[name]) for name in _CERTIFICATES if os.environ.get(name)}
    return Settings(
        named,
        network,
        {name: path for name, path in certificates.items() if path.exists()},
        {name: value for name, value in secrets.items() if len(value) >= SHORTEST_SECRET},
    )


def _hub_token() -> str:
    """Return the user's token for the hub.

    It is read from the places that huggingface_hub uses. The command cannot read it, as its home folder is empty.
    """
    env = os.environ
    if token := env.get("HF_TOKEN") or env.get("HUGGING_FACE_HUB_TOKEN"):
        return token.strip()
    home = env.get("HF_HOME") or os.path.join(env.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    with contextlib.suppress(OSError, ValueError):
        path = os.path.expanduser(env.get("HF_TOKEN_PATH") or os.path.join(home, "token"))
        return Path(path).read_text(encoding="utf-8").strip()
    return ""


def _spellings(value: str) -> Iterator[bytes]:
    raw = os.fsencode(value)
    yield from (raw, quote(raw, safe="").encode(), quote_plus(raw).encode())
    yield json.dumps(value)[1:-1].encode()
    yield value.encode("utf-16-le", "surrogatepass")
    # A saved login is often base64 of "user:secret", where the secret can start at three places in a group of bytes.
    for before in range(3):
        # These letters depend on the secret alone, and not on the bytes around it.
        start, end = (before * 8 + 5) // 6, (before + len(raw)) * 8 // 6
        yield base64.b64encode(bytes(before) + raw)[start:end]
