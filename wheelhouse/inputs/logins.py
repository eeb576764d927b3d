"""The credentials that a project's tool would send to an index."""

import os
import re
from urllib.parse import quote

from wheelhouse.model.url import PLACEHOLDER, Login, Url


def bare(url: str) -> str:
    """Return an index URL for comparing: without its scheme, credentials and last slash."""
    return Url(url).plain.partition("//")[2].rstrip("/") or url.rstrip("/")


def with_login(url: str, login: Login) -> str:
    scheme, slashes, rest = Url(url).plain.partition("://")
    user, password = (quote(os.fsencode(part), safe="") for part in login)
    return f"{scheme}://{user}:{password}@{rest}" if slashes and scheme in ("http", "https") else url


def from_variables(prefix: str, index_name: str) -> Login | None:
    """Read an index's credentials from variables such as UV_INDEX_MY_INDEX_USERNAME."""
    stem = prefix + re.sub(r"[^A-Za-z0-9]", "_", index_name).upper()
    login = os.environ.get(f"{stem}_USERNAME", ""), os.environ.get(f"{stem}_PASSWORD", "")
    return login if index_name and any(login) else None


def filled_in(login: Login | None) -> Login | None:
    """Expand each ${NAME}. Unlike pip, PDM and Pipenv do not treat a value as percent-encoded."""
    if login is None or any(name not in os.environ for name in PLACEHOLDER.findall(" ".join(login))):
        return None
    user, password = (PLACEHOLDER.sub(lambda match: os.environ[match[1]], part) for part in login)
    if not password:  # one variable may hold both
        user, _, password = user.partition(":")
    return user, password
