"""Keeps secrets out of URLs. Inside the program a URL says ${NAME}; only the request itself gets the value."""

import os
import posixpath
import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, quote_plus, urlsplit

from wheelhouse.errors import UsageError
from wheelhouse.model.records import release_stem
from wheelhouse.model.url import PLACEHOLDER, Url, is_remote, without_logins

_DISTINCTIVE = 6  # a shorter value, such as "3", counts only where it is a whole part of a URL


class Mask:
    def __init__(self, variables: Mapping[str, str], places: Iterable[str] = ()) -> None:
        """Set up the masking.

        `places` are the indexes and pages of links; what they link to may repeat the values that they hold.
        """
        self._values = {name: without_logins(value) for name, value in variables.items() if value}
        remote = [place for place in places if is_remote(place)]
        self._echoed = {name for name, value in self._values.items() if any(_holds(url, value) for url in remote)}

    def add_secret(self, secret: str, label: str = "INDEX_PASSWORD") -> None:
        """Register a secret that came from no variable. Some indexes repeat it in each link."""
        if len(secret) >= _DISTINCTIVE:
            if secret not in self._values.values():
                names = (f"{label}_{n}" if n > 1 else label for n in range(1, len(self._values) + 2))
                name = next(name for name in names if name not in self._values)
                self._values = {**self._values, name: secret}
            self._echoed = self._echoed | {name for name, value in self._values.items() if value == secret}

    def from_environment(self, url: str) -> str:
        """Return a URL that the user gave, with the values of any ${NAME} that a lock left in it."""
        if unset := [name for name in PLACEHOLDER.findall(url) if not (name in self._values or os.environ.get(name))]:
            raise UsageError(
                f"{self.text(url)} needs the environment variable {unset[0]}",
                hint="Set it, then run the command again.",
            )
        found = {name: os.environ[name] for name in PLACEHOLDER.findall(url) if name not in self._values}
        self._values = {**self._values, **{name: without_logins(value) for name, value in found.items()}}
        return self.reveal(PLACEHOLDER.sub(lambda match: found.get(match[1], match[0]), url))

    def given(self, url: str) -> str:
        """Mask a URL from the user, whose credentials have been removed."""
        return self._url(url, self._values)

    def linked(self, url: str) -> str:
        """Mask a URL from a server. Any ${NAME} in it is disabled, or it could ask for any value."""
        url = url.replace("${", "$%7B")
        return self._url(url, {name: self._values[name] for name in self._echoed}) if self._echoed else url

    def reveal(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda match: self._values.get(match[1], match[0]), text) if "${" in text else text

    def text(self, text: str) -> str:
        """Mask the secrets in a message."""
        values = {name: value for name, value in self._values.items() if len(value) >= _DISTINCTIVE}
        return _replace(without_logins(text), values)

    def page(self, body: bytes) -> bytes | None:
        """Return the page without its secrets; None if it has none."""
        if not self._echoed and b"@" not in body:
            return None
        text = body.decode("utf-8", "surrogateescape").replace("${", "$%7B")
        hidden = _replace(without_logins(text), self._in_pages())
        return None if hidden == text else hidden.encode("utf-8", "surrogateescape")

    def restore_page(self, body: bytes) -> bytes:
        values, text = self._in_pages(), body.decode("utf-8", "surrogateescape")
        return PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text).encode("utf-8", "surrogateescape")

    def _in_pages(self) -> dict[str, str]:
        """Return the secrets that a page may contain.

        Where a value is a whole URL, a link may repeat any part of its path, or its query.
        """
        values = {name: self._values[name] for name in self._echoed}
        return values | {
            f"{name}__{position}": part
            for name, value in values.items()
            for position, part in enumerate(re.split(r"[/?&=]", value.partition("://")[2])[1:])
            if len(part) >= _DISTINCTIVE
        }

    @staticmethod
    def _url(url: str, values: Mapping[str, str]) -> str:
        if not values or url[:5].lower() == "file:":
            return url
        path, mark, query = url.partition("?")
        folder, slash, filename = path.rpartition("/")
        if not release_stem(filename) or any(filename in value for value in values.values()):
            return _replace(_beside(url, values), values)
        # The name of the file is in the bundle anyway, and may well hold a version that came from a variable.
        return _replace(_beside(folder + slash, values), values) + filename + mark + _replace(query, values)


def _spellings(value: str) -> set[str]:
    raw = value.encode("utf-8", "surrogateescape")
    return {value, quote(raw), quote(raw, safe=""), quote_plus(raw)}


def _pattern(spelling: str) -> str:
    escaped = re.escape(spelling)
    return escaped if len(spelling) >= _DISTINCTIVE else rf"(?<![\w.%+-]){escaped}(?![\w.%+-])"


def _holds(url: str, value: str) -> bool:
    return re.search(_pattern(value), Url(url).plain) is not None


def _replace(text: str, values: Mapping[str, str]) -> str:
    names = {
        spelling: name
        for name in sorted(values, reverse=True)
        for spelling in _spellings(values[name])
        if spelling in text
    }
    if not names:
        return text
    pattern = "|".join([PLACEHOLDER.pattern, *map(_pattern, sorted(names, key=len, reverse=True))])
    return re.sub(pattern, lambda match: match[0] if match[1] else f"${{{names[match[0]]}}}", text)


def _beside(url: str, values: Mapping[str, str]) -> str:
    """Mask a URL that is next to one of the values.

    Where a value is a whole URL, any part of its path may be the token: reach its neighbours through it.
    """
    bases = sorted(value for value in values.values() if re.fullmatch(r"https?://[^/?#]+/[^?#]+", value))
    if any(url.startswith(base) for base in bases):
        return url
    for base in bases:
        root = "/".join(base.split("/")[:4]) + "/"
        if url.startswith(root):
            path, mark, query = url.partition("?")
            way = posixpath.relpath(urlsplit(path).path, urlsplit(base).path) + ("/" if path.endswith("/") else "")
            return base + ("/" if not base.endswith("/") else "") + way + mark + query
    return url
