"""Finds the parts of a URL that are probably a token, though nothing marks them as one."""

import re
from collections.abc import Iterable, Mapping

from wheelhouse.model.url import Url, is_remote

_LABELLED = re.compile(r"(?:/(?:t|priv|tokens?)/|[?&][\w-]{0,40}(?:token|key|secret|sig)=)([^/?&#]{8,})", re.IGNORECASE)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_HASH = re.compile(r"(?:sha\d+[:-])?[0-9a-f]{40,128}")  # or a commit
_FILE_NAME = re.compile(r"/[^/?]+\.[A-Za-z]\w{0,10}(?=\?|$)")


def likely_tokens(places: Iterable[Url]) -> list[str]:
    found = []
    for place in places:
        if is_remote(url := place.plain.removeprefix("git+")):
            rest = _FILE_NAME.sub("/", url.partition("#")[0].partition(place.host)[2])
            found += [token for token in _LABELLED.findall(rest) if "${" not in token and re.search(r"\d", token)]
            if "/_packaging/" not in rest:  # Azure names projects and feeds by UUID
                found += [part for part in re.split(r"[/?&=@]", rest) if _looks_random(part)]
    return list(dict.fromkeys(found))


def without_tokens(url: str) -> str:
    for token in likely_tokens([Url(url)]):
        url = url.replace(token, "${TOKEN}")
    return url


def with_tokens(variables: Mapping[str, str], places: Iterable[Url], label: str) -> dict[str, str]:
    """Return the variables, with one more for each token in these URLs, so that it is masked as their values are."""
    found = dict(variables)
    for token in likely_tokens(places):
        if not any(token in value for value in found.values()):
            names = (f"{label}_{number}" if number > 1 else label for number in range(1, len(found) + 2))
            found[next(name for name in names if name not in found)] = token
    return found


def _looks_random(part: str) -> bool:
    """Return whether digits, capitals and small letters take turns more often than they do in a name."""
    if len(part) < 16 or "${" in part or _HASH.fullmatch(part):
        return False
    words = re.findall(r"[A-Za-z0-9]+", part)
    return any(len(word) >= 12 for word in words) and sum(len(_PIECE.findall(word)) - 1 for word in words) >= 5
