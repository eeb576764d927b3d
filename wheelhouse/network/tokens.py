"""Finds the parts of an index's URL that are probably a token, though nothing marks them as one."""

import re
from collections.abc import Iterable

from wheelhouse.model.records import release_stem
from wheelhouse.model.url import Url, filename_in, is_remote

_LABELLED = re.compile(r"(?:/(?:t|priv|tokens?)/|[?&][\w-]{0,40}(?:token|key|secret|sig)=)([^/?&]{8,})", re.IGNORECASE)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")


def likely_tokens(places: Iterable[Url]) -> list[str]:
    found = []
    for place in places:
        # The folders above a single file are often its hash, and Azure names projects and feeds by UUID.
        if is_remote(url := place.plain) and not release_stem(filename_in(url)):
            rest = url.partition(place.host)[2]
            found += [token for token in _LABELLED.findall(rest) if "${" not in token and re.search(r"\d", token)]
            if "/_packaging/" not in rest:
                found += [part for part in re.split(r"[/?&=]", rest) if _looks_random(part)]
    return list(dict.fromkeys(found))


def _looks_random(part: str) -> bool:
    """Whether digits, capitals and small letters take turns more often than they do in a name."""
    words = re.findall(r"[A-Za-z0-9]+", part) if len(part) >= 16 and "${" not in part else []
    return any(len(word) >= 12 for word in words) and sum(len(_PIECE.findall(word)) - 1 for word in words) >= 5
